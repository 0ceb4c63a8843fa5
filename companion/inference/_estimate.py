"""Weights with their covariance, and the intervals, bands and tests that follow from them.

A combination ``cᵀw`` of weights with covariance V has the variance ``cᵀVc``. Its interval is
``cᵀw ± t·√(cᵀVc)``, where t is a quantile of Student's distribution. The test that q weights
are all zero refers ``wᵀV⁻¹w/q``, taken over those weights, to the F distribution.
"""

from dataclasses import dataclass

import numpy as np
from scipy import special

from companion._types import Array, Indices
from companion._validation import check_level
from companion.inference._bands import multiplier, neighbour_correlations


@dataclass(frozen=True)
class Interval:
    """An estimate, its standard error, and the limits of its interval.

    Each field is a number, or an array if there are several targets or combinations.

    Examples
    --------
    >>> fit = cp.OLS().fit(*cp.datasets.load_diabetes())
    >>> both = fit.contrast({"tc": 1, "ldl": 1})
    >>> print(f"{both.estimate:.2f}, from {both.lower:.2f} to {both.upper:.2f}")
    -0.34, from -0.65 to -0.03
    """

    estimate: Array
    stderr: Array
    lower: Array
    upper: Array


@dataclass(frozen=True)
class FTest:
    """The joint test that some weights are all zero.

    Attributes
    ----------
    statistic, p : float, or ndarray with an entry per target
        The F statistic and its p-value. They are NaN if the data allow no test.
    df_num, df_denom : float, or ndarray with an entry per target
        The number of independent restrictions, and the degrees of freedom of the covariance.

    Examples
    --------
    >>> fit = cp.OLS().fit(*cp.datasets.load_diabetes())
    >>> print(f"{fit.test(['tc', 'ldl', 'hdl', 'tch']).statistic:.1f}")
    6.5
    """

    statistic: float
    p: float
    df_num: float
    df_denom: float


class Estimate:
    """One target's weights (p,), their covariance (p, p), and its degrees of freedom.

    ``df`` is a number, or one number for each weight. A weight about which nothing is known has
    a variance that is NaN or infinite, and it affects only the combinations that use it.
    ``bias`` is the distance to a more cautious estimate, if there is one. Its outer product is
    already part of the covariance.
    """

    bias: Array | float = 0.0

    def __init__(
        self, coef: Array, covariance: Array, df: float | Array, bias: Array | float = 0.0
    ) -> None:
        self.coef, self.covariance, self.df, self.bias = coef, covariance, df, bias

    @property
    def stderr(self) -> Array:
        """The standard error of each weight."""
        return np.sqrt(self.covariance.diagonal())

    def contrast(self, c: Array, level: float) -> Interval:
        """The interval of ``cᵀw``, for each vector c along the last axis."""
        value = c @ np.where(np.isfinite(self.coef), self.coef, 0)
        value = np.where((c != 0) @ ~np.isfinite(self.coef), np.nan, value)[()]
        return t_interval(value, np.sqrt(self.variance_of(c)), self.df_of(c), level)

    def band(self, level: float, runs: Indices | None = None) -> tuple[Array, Array]:
        """The lower and upper limits of every weight, each shaped like ``coef``.

        The limits hold for one weight at a time. If ``runs`` (filters, lags) lists column numbers
        in order of lag, the limits of each of its rows hold for all those weights at once.
        """
        df = np.broadcast_to(self.df, self.coef.shape)
        reach = multiplier(check_level(level), df)
        if runs is not None:
            reach[runs] = multiplier(level, df[runs], neighbour_correlations(self.covariance, runs))
        margin = reach * self.stderr
        return self.coef - margin, self.coef + margin

    def test(self, columns: Indices) -> FTest:
        """Test that the weights of these columns are all zero."""
        coef, covariance = self.coef[columns], self.covariance[np.ix_(columns, columns)]
        q, df = len(columns), float(np.broadcast_to(self.df, self.coef.shape)[columns].min())
        known = np.isfinite(covariance).all()
        statistic = float(coef @ np.linalg.solve(covariance, coef)) / q if known else np.nan
        return FTest(statistic, f_tail(statistic, q, df), q, df)

    def variance_of(self, c: Array) -> Array:
        """The variance ``cᵀVc``, for each vector c along the last axis."""
        own = self.covariance.diagonal()
        known = np.isfinite(own)
        part = c[..., known]
        variance = np.maximum(np.vecdot(part @ self.covariance[np.ix_(known, known)], part), 0)
        return variance + np.where(c[..., ~known] != 0, own[~known], 0).sum(axis=-1)

    def df_of(self, c: Array) -> float | Array:
        """The degrees of freedom of ``cᵀw``: the fewest among the weights that it uses."""
        return np.where(c != 0, self.df, np.inf).min(axis=-1) if np.ndim(self.df) else self.df


def f_tail(statistic: float, q: int, df: float) -> float:
    """The p-value of an F statistic. With a known variance, q times it is chi-squared."""
    tail = special.chdtrc(q, q * statistic) if df == np.inf else special.fdtrc(q, df, statistic)
    return float(tail)


def t_interval(value: Array, stderr: Array, df: float | Array, level: float) -> Interval:
    """The interval that reaches Student's quantile of standard errors on each side."""
    margin = multiplier(check_level(level), df) * stderr
    return Interval(value, stderr, value - margin, value + margin)
