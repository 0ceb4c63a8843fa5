"""What all estimators share: they hand a design to a solver and keep the result."""

from collections.abc import Hashable, Sequence
from typing import Any, ClassVar, Self, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, MultiOutputMixin, RegressorMixin
from sklearn.metrics import r2_score
from sklearn.utils.validation import check_is_fitted

from companion._design import Design, design_of
from companion._limits import row_blocks
from companion._tables import Predictor, pair_rows, read_table, recode
from companion._threads import one_scipy_thread
from companion._types import EPS, Array, Indices
from companion._validation import Numbers, check_same_columns, listed
from companion._warnings import NotUniqueWarning, warn

#: Fitted attributes by name. Each is an array with one entry per target along its first axis.
Fitted: TypeAlias = dict[str, NDArray[Any]]


class LinearModel(MultiOutputMixin, RegressorMixin, BaseEstimator):
    """The base of every estimator. A subclass defines ``__init__`` and ``_solve``."""

    #: Attributes that become one number when all targets agree on them.
    _shared: ClassVar[tuple[str, ...]] = ()

    #: Whether a filter should by default whiten the series, and widen its window, for this one.
    _models_noise: ClassVar[bool] = False

    #: With scikit-learn's metadata routing on, ``groups`` reaches ``fit`` unasked.
    __metadata_request__fit: ClassVar[dict[str, bool]] = {"groups": True}

    fit_intercept: bool
    coef_: Array
    intercept_: Any
    _predictors: Sequence[Predictor]

    def _check(self, design: Design) -> None:
        """Refuse what ``_solve`` would refuse, before a filter spends any time on the design."""

    def _solve(self, design: Design) -> Fitted:
        """Check the parameters and solve: ``coef_`` (k, p), ``intercept_`` (k,) and any more."""
        raise NotImplementedError

    @one_scipy_thread()
    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
    ) -> Self:
        """Fit to X (rows, columns) and y (rows,) or (rows, targets).

        ``sample_weight`` holds the relative precision of each row. Rows with the same label in
        ``groups`` belong together: they share their noise, and are left out together.
        """
        table = read_table(X, y, sample_weight, groups, self.fit_intercept)
        design, targets = design_of(table, self.fit_intercept), table.targets
        if self.fit_intercept:
            _warn_rounded_away(table.X)
        solved = [(self._solve(design), np.arange(design.k))]
        self._keep(solved, design.columns.names, targets.names if targets.shape else None)
        self._predictors, self._inputs = table.predictors, table.names
        self.n_features_in_ = len(table.names)
        if not isinstance(X, np.ndarray) and all(isinstance(name, str) for name in table.names):
            self.feature_names_in_ = np.array(table.names, dtype=object)
        return self

    @property
    def coef_names_(self) -> list[Hashable]:
        """The name of each weight: that of its column, or ``factor[level]`` for a dummy."""
        check_is_fitted(self)
        return list(self._names)

    def _keep(
        self,
        parts: Sequence[tuple[Fitted, Indices]],
        names: Sequence[Hashable],
        targets: Sequence[Hashable] | None,
    ) -> Self:
        """Store solutions for the columns ``names``, each for the targets listed beside it.

        ``targets`` names them all, or is None for one target that has no axis of its own.
        Public attributes then have no such axis either; private ones always do.
        """
        fitted = parts[0][0]
        if len(parts) > 1:
            order = np.argsort(np.concatenate([own for _, own in parts]))
            fitted = {key: np.concatenate([one[key] for one, _ in parts])[order] for key in fitted}
        state = self.__dict__
        for stale in [key for key in state if key[-1] == "_"]:
            del state[stale]
        for key, values in fitted.items():
            agreed = key in self._shared and (len(values) == 1 or (values == values[0]).all())
            state[key] = values[0] if agreed or (targets is None and key[0] != "_") else values
        self.n_features_in_, self._names, self._targets = len(names), names, targets
        self._predictors, self._inputs = (), self._names
        return self

    def predict(self, X: ArrayLike) -> Array:
        """The fitted model's values at the rows of X."""
        return self._predict(self._new_rows(X))

    def score(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """R² on the rows of X and y, which are paired as in ``fit``; the mean over targets."""
        table = pair_rows(self._new_rows(X), (), y, sample_weight, None)
        targets, fitted = table.targets, self._targets
        if fitted is not None and len(fitted) > 1:
            check_same_columns(targets.names, fitted, "y")
        predicted = self._predict(table.X)
        truth = np.asarray(targets.values, dtype=float)
        return float(r2_score(truth, predicted, sample_weight=table.sample_weight))

    def _new_rows(self, X: ArrayLike) -> Numbers:
        """X in the columns of the fit, with its factors coded as they were then."""
        check_is_fitted(self)
        table = recode(X, self._predictors, self._inputs)
        if not self._predictors and len(table.names) != self.n_features_in_:
            raise ValueError(
                f"X has {len(table.names)} features, but {type(self).__name__} is expecting "
                f"{self.n_features_in_} features as input."
            )
        return table

    def _predict(self, table: Numbers) -> Array:
        blocks = row_blocks(*table.values.shape)
        fitted = [np.asarray(table.values[rows], dtype=float) @ self.coef_.T for rows in blocks]
        return np.concatenate(fitted) + self.intercept_


def _warn_rounded_away(table: Numbers) -> None:
    """Name the columns of low precision that vary, but by no more than their rounding."""
    if table.eps.max() == EPS:
        return
    # Such a column spans a few of the smallest steps of its dtype, which its first rows betray.
    head = np.asarray(table.values[:16], dtype=float)
    suspects = np.flatnonzero(np.ptp(head, axis=0) < 16 * table.eps * abs(head[0]))
    lost = [
        table.names[j]
        for j in suspects.tolist()
        if np.ptp(column := table.values[:, j].astype(float))
        and column.std() <= table.eps[j] * abs(column.mean())
    ]
    if lost:
        warn(
            f"These columns vary by no more than the rounding of their dtype, so the fit may take "
            f"them for constants: {listed(lost)}. If the differences are real, convert them to "
            "float64.",
            NotUniqueWarning,
        )


def per_target(value: object, k: int) -> NDArray[Any]:
    """One Python object, as an entry of ``Fitted`` that all k targets share."""
    values = np.empty(k, dtype=object)
    values.fill(value)
    return values
