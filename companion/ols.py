"""Least squares, and how far correlation inflates its variance (chapters 3, 4 and 12)."""

from collections.abc import Hashable, Iterable
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import special
from sklearn.utils.validation import check_is_fitted

from companion._design import Columns, Design, design_of
from companion._estimator import Fitted, LinearModel, per_target
from companion._limits import row_blocks
from companion._solvers.inflation import inflation_factors
from companion._solvers.least_squares import least_squares
from companion._solvers.rank import column_rank
from companion._tables import pair_rows, read_table
from companion._threads import one_scipy_thread
from companion._types import Array
from companion._validation import listed
from companion._warnings import warn_dependent
from companion.inference import (
    ContrastMixin,
    FTest,
    Interval,
    LeastSquaresEstimate,
    NoiseModels,
    check_errors,
    per_target_result,
)
from companion.inference._estimate import t_interval
from companion.inference._least_squares import Bread
from companion.inference._summary import Summary

__all__ = ["OLS", "vif"]

#: The number of targets whose fit is described under a summary.
_NOTED = 10


class OLS(ContrastMixin, LinearModel):
    """Ordinary least squares: minimise ``‖y − b − Xw‖²``.

    The answer does not depend on the units of the columns. If some are exactly dependent, to
    within the rounding of their dtype, the fit names them in a ``NotUniqueWarning`` and returns
    the shortest solution on columns of unit length.

    Parameters
    ----------
    fit_intercept : bool
        Whether the model has the intercept b.
    errors : {"classical", "robust", "serial", "auto"}
        What standard errors, intervals and tests assume of the noise (chapter 12). It never
        changes the weights. ``"classical"`` takes the rows as independent, with a variance that
        is constant, or inversely proportional to ``sample_weight``. ``"robust"`` lets each row
        have its own variance. ``"serial"`` also lets the noise be correlated in time, with the
        rows in the order of their time index, or else as given. ``"auto"`` chooses between
        those two, as ``diagnose`` does. If ``fit`` is given ``groups``, the errors are clustered
        instead: rows with the same label may be correlated in any way.

    Attributes
    ----------
    coef_, stderr_ : ndarray of shape (columns,) or (targets, columns)
        The weights and their standard errors. A standard error is NaN if its weight is not
        identifiable, if no degrees of freedom are left, or if it rests on one cluster alone.
    intercept_, intercept_stderr_ : float or ndarray of shape (targets,)
        The same for the intercept; 0 and NaN without one.
    sigma_ : float or ndarray of shape (targets,)
        The estimated standard deviation of the noise, in a row of weight one.
    rank_ : int
        The number of independent columns, not counting the intercept.
    df_resid_ : int
        The rows of positive weight, less the rank and the intercept.

    Examples
    --------
    >>> X, y = cp.datasets.load_diabetes()
    >>> fit = cp.OLS().fit(X[["bmi", "bp"]], y)
    >>> fit.summary()[["estimate", "stderr", "lower", "upper"]].round(2)
                 estimate  stderr   lower   upper
    (intercept)   -203.62   22.23 -247.32 -159.93
    bmi              8.52    0.70    7.13    9.90
    bp               1.38    0.23    0.94    1.83
    n = 442, R² = 0.396, F(2, 439) = 143.9, p = 8.7e-49.
    Classical errors, which assume independent rows with equal noise.
    """

    _shared = ("rank_", "df_resid_")

    stderr_: Array
    intercept_stderr_: Any
    sigma_: Any
    rank_: Any
    df_resid_: Any
    _columns: Any

    def __init__(self, *, fit_intercept: bool = True, errors: str = "classical") -> None:
        self.fit_intercept, self.errors = fit_intercept, errors

    def _solve(self, design: Design) -> Fitted:
        fit = least_squares(design)
        warn_dependent(design, fit.basis)
        sigma = np.sqrt(fit.rss / fit.df) if fit.df > 0 else np.full(design.k, np.nan)
        if self.errors == "classical" and design.groups is None:
            bread = Bread(design, fit.basis)
            stderr = sigma[:, None] * bread.lengths  # σ/‖xⱼ⊥‖, as in chapter 4
            estimates = [
                LeastSquaresEstimate(fit.coef[:, j], fit.intercept[j], bread, sigma[j], fit.df)
                for j in range(design.k)
            ]
        else:  # a sandwich, as in chapter 12
            estimates = NoiseModels(design, fit).estimates(check_errors(self.errors))
            stderr = np.array([estimate.all_stderr for estimate in estimates])
        return {
            "coef_": fit.coef.T,
            "intercept_": fit.intercept,
            "stderr_": stderr[:, :-1],
            "intercept_stderr_": stderr[:, -1],
            "sigma_": sigma,
            "rank_": np.array([len(fit.basis.independent)] * design.k),
            "df_resid_": np.array([fit.df] * design.k),
            "_estimates": np.fromiter(estimates, dtype=object),
            "_columns": per_target(design.columns, design.k),
        }

    @property
    def errors_(self) -> Any:
        """The kind of errors used: "classical", "robust", "clustered" or "serial".

        If the targets differ, it is an array with an entry for each.
        """
        check_is_fitted(self)
        kinds = [estimate.kind for estimate in self._estimates]
        return kinds[0] if len(set(kinds)) == 1 else np.array(kinds)

    @property
    def r2_(self) -> Any:
        """R² of each target. Without an intercept, y's sum of squares is taken about zero."""
        check_is_fitted(self)
        shares = np.array([estimate.r2 for estimate in self._estimates])
        return shares[0] if self._targets is None else shares

    @property
    def n_samples_(self) -> Any:
        """The number of rows of positive weight."""
        return self.df_resid_ + self.rank_ + bool(self._estimates[0].bread.height)

    def conf_int(self, level: float = 0.95) -> Array:
        """The t interval of each weight: ``coef_``'s shape, and a last axis of (lower, upper)."""
        check_is_fitted(self)
        limits = np.array([estimate.band(level) for estimate in self._estimates])
        return limits.swapaxes(1, 2).reshape(*self.coef_.shape, 2)

    def test(self, columns: Iterable[Hashable] | None = None) -> FTest:
        """The joint F test that the weights of some columns are all zero.

        ``columns`` lists them by label or, for an array, by position. A factor's name stands for
        all its levels, and the default is every column. The result has ``statistic`` and ``p``.
        """
        check_is_fitted(self)
        known: Columns = self._columns[0]
        chosen = np.arange(len(known.names)) if columns is None else known.find(columns, "columns")
        if not chosen.size:
            raise ValueError("columns is empty. Name at least one column to test.")
        tests = [estimate.test(np.unique(chosen)) for estimate in self._estimates]
        return per_target_result(tests, self._targets is None)

    def prediction_interval(
        self,
        X: ArrayLike,
        level: float = 0.95,
        *,
        mean: bool = False,
        sample_weight: ArrayLike | None = None,
    ) -> Interval:
        """The interval of a new observation at each row of X, or with ``mean``, of its mean.

        A new observation is given Gaussian noise of the fit's average variance, divided by its
        ``sample_weight``, whatever ``errors`` is. The result has ``estimate``, ``stderr``,
        ``lower`` and ``upper``, each shaped like ``predict(X)``. The limits are NaN at a row
        that breaks an exact dependency of the fit.
        """
        table = self._new_rows(X)
        weights = pair_rows(
            table, (), np.zeros(len(table.values)), sample_weight, None
        ).sample_weight
        if weights is not None and not weights.all():
            raise ValueError(f"sample_weight must be positive; row {weights.argmin()} is 0.")
        noise = (not mean) / (np.ones(len(table.values)) if weights is None else weights)
        stderr, df = np.empty((2, len(table.values), len(self._estimates)))
        for rows in row_blocks(*table.values.shape):
            block = np.asarray(table.values[rows], dtype=float)
            for j, estimate in enumerate(self._estimates):
                stderr[rows, j], df[rows, j] = estimate.prediction_error(block, noise[rows])
        fitted = self._predict(table)
        return t_interval(fitted, stderr.reshape(fitted.shape), df.reshape(fitted.shape), level)

    def summary(self, level: float = 0.95) -> pd.DataFrame:
        """A row per weight: its estimate, standard error, t statistic, p-value and interval.

        With several targets, the index has a level for the target. Beneath the table stand n, R²,
        the F test of all the columns, and what the errors assume; ``attrs["notes"]`` holds them.
        """
        check_is_fitted(self)
        own = np.arange(-int(self.fit_intercept), len(self._names))  # the intercept is kept last
        estimate = np.array([np.append(e.coef, e.intercept)[own] for e in self._estimates]).ravel()
        stderr = np.array([e.all_stderr[own] for e in self._estimates]).ravel()
        df = np.array([e.all_df[own] for e in self._estimates]).ravel()
        with np.errstate(divide="ignore", invalid="ignore"):
            t = estimate / stderr
        limits = t_interval(estimate, stderr, df, level)
        columns = {
            "estimate": estimate,
            "stderr": stderr,
            "t": t,
            "p": 2 * special.stdtr(df, -abs(t)),
            "lower": limits.lower,
            "upper": limits.upper,
        }
        index = pd.Index(["(intercept)"] * self.fit_intercept + [*self._names], tupleize_cols=False)
        if self._targets is not None:
            index = pd.MultiIndex.from_product([self._targets, index], names=["target", None])
        table = Summary(columns, index)
        table.attrs["notes"] = tuple(self._notes())
        return table

    def _notes(self) -> Iterable[str]:
        """The lines under the summary, for as many targets as a screen can show."""
        shown = self._estimates[:_NOTED]
        for j, estimate in enumerate(shown):
            name = "" if self._targets is None else f"Target {listed([self._targets[j]])}: "
            n = np.broadcast_to(self.n_samples_, len(self._estimates))[j]
            test = estimate.test(np.arange(len(self._names)))
            df = f"{test.df_num}, {round(test.df_denom, 1):.10g}"
            p = "p < 1e-300" if test.p < 1e-300 else f"p = {test.p:.2g}"
            joint = f", F({df}) = {test.statistic:.4g}, {p}" if test.p >= 0 else ""
            yield f"{name}n = {n:,}, R² = {estimate.r2:.4g}{joint}."
            if j == len(shown) - 1 or estimate.reason != shown[j + 1].reason:
                yield estimate.reason


@one_scipy_thread()
def vif(X: ArrayLike) -> pd.Series:
    """The variance inflation factors, ``‖xⱼ‖²/‖xⱼ⊥‖² = 1/(1 − Rⱼ²)`` for centred columns.

    They are those of a model with an intercept, so X needs no column of ones.

    Parameters
    ----------
    X : array or DataFrame of shape (rows, columns)

    Returns
    -------
    Series
        A factor per column: ``inf`` for a constant one, and for those in an exact dependency.
        A column of text or categories gets the generalised VIF of its dummies.

    Examples
    --------
    >>> X, _ = cp.datasets.load_diabetes()
    >>> cp.vif(X[["bmi", "tc", "ldl"]]).round(1)
    bmi    1.1
    tc     5.1
    ldl    5.1
    Name: vif, dtype: float64
    """
    table = read_table(X)
    design = design_of(table)
    factors = inflation_factors(design, column_rank(design))
    return pd.Series(factors, pd.Index(table.names, tupleize_cols=False), name="vif")
