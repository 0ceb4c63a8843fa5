"""What all estimators share: they hand a design to a solver and keep the result."""

from collections.abc import Hashable, Sequence
from typing import Any, ClassVar, Self, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, MultiOutputMixin, RegressorMixin
from sklearn.utils.validation import check_is_fitted

from companion._design import Design, table_design
from companion._limits import row_blocks
from companion._threads import few_threads
from companion._types import Array, Indices
from companion._validation import as_table, check_same_columns

#: Fitted attributes by name. Each is an array with one entry per target along its first axis.
Fitted: TypeAlias = dict[str, NDArray[Any]]


class LinearModel(MultiOutputMixin, RegressorMixin, BaseEstimator):
    """The base of every estimator. A subclass defines ``__init__`` and ``_solve``."""

    #: Attributes that become one number when all targets agree on them.
    _shared: ClassVar[tuple[str, ...]] = ()

    #: With scikit-learn's metadata routing on, ``groups`` reaches ``fit`` unasked.
    __metadata_request__fit: ClassVar[dict[str, bool]] = {"groups": True}

    fit_intercept: bool
    coef_: Array
    intercept_: Any

    def _solve(self, design: Design) -> Fitted:
        """Check the parameters and solve: ``coef_`` (k, p), ``intercept_`` (k,) and any more."""
        raise NotImplementedError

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
        design, targets = table_design(X, y, sample_weight, self.fit_intercept, groups)
        names = targets.names if targets.shape else None
        self._fit_designs([(design, np.arange(design.k))], names)
        if not isinstance(X, np.ndarray) and all(isinstance(n, str) for n in self._names):
            self.feature_names_in_ = np.array(self._names, dtype=object)
        return self

    def _fit_designs(
        self, designs: Sequence[tuple[Design, Indices]], targets: Sequence[Hashable] | None
    ) -> Self:
        """Fit designs with the same columns, each for the targets listed beside it.

        ``targets`` names them all, or is None for one target that has no axis of its own.
        Public attributes then have no such axis either; private ones always do.
        """
        with few_threads(designs[0][0].p):
            parts = [self._solve(design) for design, _ in designs]
        fitted = parts[0]
        if len(parts) > 1:
            order = np.argsort(np.concatenate([own for _, own in designs]))
            fitted = {key: np.concatenate([part[key] for part in parts])[order] for key in fitted}
        state = self.__dict__
        for stale in [key for key in state if key[-1] == "_"]:
            del state[stale]
        for key, values in fitted.items():
            agreed = key in self._shared and (len(values) == 1 or (values == values[0]).all())
            state[key] = values[0] if agreed or (targets is None and key[0] != "_") else values
        design = designs[0][0]
        self.n_features_in_, self._names, self._targets = design.p, design.columns.names, targets
        return self

    def predict(self, X: ArrayLike) -> Array:
        """The fitted model's values at the rows of X."""
        check_is_fitted(self)
        table = as_table(X)
        check_same_columns(table.names, self._names, "X")
        if len(table.names) != self.n_features_in_:
            raise ValueError(
                f"X has {len(table.names)} features, but {type(self).__name__} is expecting "
                f"{self.n_features_in_} features as input."
            )
        blocks = row_blocks(*table.values.shape)
        fitted = [np.asarray(table.values[rows], dtype=float) @ self.coef_.T for rows in blocks]
        return np.concatenate(fitted) + self.intercept_


def per_target(value: object, k: int) -> NDArray[Any]:
    """One Python object, as an entry of ``Fitted`` that all k targets share."""
    values = np.empty(k, dtype=object)
    values.fill(value)
    return values
