"""Weights with their covariance, and the intervals that follow from them.

A combination ``cᵀw`` of weights with covariance V has the variance ``cᵀVc``. Its interval is
``cᵀw ± t·√(cᵀVc)``, where t is a quantile of Student's distribution.
"""

from dataclasses import dataclass

import numpy as np
from scipy import special

from companion._types import Array


@dataclass(frozen=True)
class Interval:
    """Combinations of weights, their standard errors, and the limits of their intervals."""

    estimate: Array
    stderr: Array
    lower: Array
    upper: Array


@dataclass(frozen=True)
class Estimate:
    """One target's weights (p,), their covariance (p, p), and its degrees of freedom."""

    coef: Array
    covariance: Array
    df: float

    @property
    def stderr(self) -> Array:
        """The standard error of each weight."""
        return np.sqrt(self.covariance.diagonal())

    def contrast(self, c: Array, level: float) -> Interval:
        """The interval of ``cᵀw``, for each vector c along the last axis."""
        value, stderr = c @ self.coef, np.sqrt(np.vecdot(c @ self.covariance, c))
        margin = special.stdtrit(self.df, (1 + level) / 2) * stderr
        return Interval(value, stderr, value - margin, value + margin)
