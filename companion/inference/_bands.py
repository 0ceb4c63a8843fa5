"""How many standard errors a band must reach, for one weight or for a whole run of them.

A simultaneous band fails if its first weight is outside, or if some later weight is outside while
the one before it is not. The sum of those chances bounds the chance of failure, and the band is
made just wide enough for the sum to be ``1 − level``. The bound is tight for smooth weights, and
never worse than Bonferroni's.
"""

import numpy as np
from scipy import special

from companion._types import Array, Indices

#: Halvings of the search interval, which leave the multiplier right to eleven digits.
_BISECTIONS = 40


def neighbour_correlations(covariance: Array, runs: Indices) -> Array:
    """The correlations (filters, lags − 1) between consecutive weights; zero where unknown."""
    stderr = np.sqrt(covariance[runs, runs])
    with np.errstate(divide="ignore", invalid="ignore"):
        correlations = covariance[runs[:, 1:], runs[:, :-1]] / (stderr[:, 1:] * stderr[:, :-1])
    return np.where(np.isfinite(correlations), correlations, 0)


def multiplier(level: float, df: float | Array, neighbours: Array | None = None) -> Array:
    """The reach of a pointwise band or, given the neighbours' correlations, a simultaneous one."""
    tail = np.asarray((1 - level) / 2)
    if neighbours is not None:
        slopes = np.tan(np.arccos(np.minimum(abs(neighbours), 1)) / 2)
        low = np.zeros((*slopes.shape[:-1], 1))
        high = low - special.ndtri(tail / (slopes.shape[-1] + 1))
        for _ in range(_BISECTIONS):
            middle = (low + high) / 2
            crossings = 2 * special.owens_t(middle, slopes).sum(axis=-1, keepdims=True)
            narrow = special.ndtr(-middle) + crossings > tail
            low, high = np.where(narrow, middle, low), np.where(narrow, high, middle)
        tail = special.ndtr(-high)
    return -special.stdtrit(df, tail)
