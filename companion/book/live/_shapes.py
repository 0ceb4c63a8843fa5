"""Data and curves that several figures share."""

import numpy as np
from numpy.typing import ArrayLike

from companion._types import Array


def direction(angle: ArrayLike) -> Array:
    """The unit vector at each angle, in radians."""
    return np.stack([np.cos(angle), np.sin(angle)], axis=-1)


def ellipse(covariance: ArrayLike, radius: float) -> Array:
    """The points ``z`` with ``zᵀ·covariance⁻¹·z = radius²``, as a closed line."""
    variances, axes = np.linalg.eigh(np.asarray(covariance, dtype=float))
    return radius * direction(np.linspace(0, 2 * np.pi, 73)) * np.sqrt(variances) @ axes.T


def correlated_pair(r: float, n: int) -> Array:
    """Two standardised columns with a sample correlation of exactly ``r``.

    The same random numbers serve every ``r``, so that the points glide as it changes.
    """
    noise = np.random.default_rng(3).standard_normal((n, 2))
    first, across = np.sqrt(n) * np.linalg.qr(noise - noise.mean(axis=0))[0].T
    return np.column_stack([first, r * first + np.sqrt(1 - r**2) * across])
