"""Least squares, and how far correlation inflates its variance (chapters 3 and 4)."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import special
from sklearn.utils.validation import check_is_fitted

from companion._design import Design
from companion._design.table import predictor_design
from companion._estimator import Fitted, LinearModel, per_target
from companion._solvers.least_squares import least_squares
from companion._solvers.rank import column_rank
from companion._threads import few_threads
from companion._types import Array
from companion._validation import as_table, check_level
from companion._warnings import takes_intercept, warn_dependent
from companion.inference import ContrastMixin, LeastSquaresEstimate
from companion.inference._least_squares import Bread

__all__ = ["OLS", "vif"]


class OLS(ContrastMixin, LinearModel):
    """Ordinary least squares: minimise ``‖y − b − Xw‖²``.

    The answer does not depend on the units of the columns. If some are exactly dependent, to
    within the rounding of their dtype, the fit names them in a ``NotUniqueWarning`` and returns
    the shortest solution on columns of unit length.

    Parameters
    ----------
    fit_intercept : bool
        Whether the model has the intercept b.

    Attributes
    ----------
    coef_, stderr_ : ndarray of shape (columns,) or (targets, columns)
        The weights and their standard errors, which assume uncorrelated noise whose variance
        is constant, or inversely proportional to ``sample_weight``. A standard error is NaN if
        its weight is not identifiable, or if no degrees of freedom are left.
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
    """

    _shared = ("rank_", "df_resid_")

    stderr_: Array
    intercept_stderr_: Any
    sigma_: Any
    rank_: Any
    df_resid_: Any

    def __init__(self, *, fit_intercept: bool = True) -> None:
        self.fit_intercept = fit_intercept

    def _solve(self, design: Design) -> Fitted:
        coef, intercept, rss, df, basis = least_squares(design)
        warn_dependent(design, basis)
        sigma = np.sqrt(rss / df) if df > 0 else np.full(design.k, np.nan)
        spread = np.sqrt(np.where(basis.identified, basis.variances, np.nan))
        reach = design.factor.x_mean[basis.independent] @ basis.inverse
        level = float(1 / design.total_weight + reach @ reach) ** 0.5
        if not design.intercept or (basis.dependent.size and takes_intercept(design, basis).any()):
            level = np.nan
        bread = Bread(design, basis)
        estimates = [
            LeastSquaresEstimate(coef[:, j], intercept[j], bread, sigma[j], df)
            for j in range(design.k)
        ]
        return {
            "_estimates": np.array(estimates),
            "coef_": coef.T,
            "intercept_": intercept,
            "stderr_": sigma[:, None] * spread,
            "intercept_stderr_": sigma * level,
            "sigma_": sigma,
            "rank_": np.array([len(basis.independent)] * design.k),
            "df_resid_": np.array([df] * design.k),
            "_basis": per_target(basis, design.k),
        }

    def conf_int(self, level: float = 0.95) -> Array:
        """The t interval of each weight: ``coef_``'s shape, and a last axis of (lower, upper)."""
        check_is_fitted(self)
        margin = self._quantile(level) * self.stderr_
        return np.stack([self.coef_ - margin, self.coef_ + margin], axis=-1)

    def summary(self, level: float = 0.95) -> pd.DataFrame:
        """A row per weight: its estimate, standard error, t statistic, p-value and interval.

        With several targets, the index has a level for the target.
        """
        check_is_fitted(self)
        names, first = ["(intercept)", *self._names], 0 if self.fit_intercept else 1
        estimate = np.column_stack([np.ravel(self.intercept_), np.atleast_2d(self.coef_)])
        stderr = np.column_stack([np.ravel(self.intercept_stderr_), np.atleast_2d(self.stderr_)])
        with np.errstate(divide="ignore", invalid="ignore"):
            t = estimate / stderr
        margin = self._quantile(level) * stderr
        columns = {
            "estimate": estimate,
            "stderr": stderr,
            "t": t,
            "p": 2 * special.stdtr(np.asarray(self.df_resid_)[..., None], -abs(t)),
            "lower": estimate - margin,
            "upper": estimate + margin,
        }
        index = pd.Index(names[first:], tupleize_cols=False)
        if self._targets is not None:
            index = pd.MultiIndex.from_product([self._targets, index], names=["target", None])
        return pd.DataFrame({key: part[:, first:].ravel() for key, part in columns.items()}, index)

    def _quantile(self, level: float) -> Array:
        return special.stdtrit(np.asarray(self.df_resid_)[..., None], (1 + check_level(level)) / 2)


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

    Examples
    --------
    >>> X, _ = cp.datasets.load_diabetes()
    >>> cp.vif(X[["bmi", "tc", "ldl"]]).round(1)
    bmi    1.1
    tc     5.1
    ldl    5.1
    Name: vif, dtype: float64
    """
    table = as_table(X)
    design = predictor_design(table, intercept=True)
    with few_threads(design.p):
        basis = column_rank(design)
    squares = np.where(basis.identified, design.factor.norms**2, 1)
    return pd.Series(np.maximum(squares * basis.variances, 1), index=table.names, name="vif")
