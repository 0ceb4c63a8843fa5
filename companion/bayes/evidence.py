"""The evidence, or marginal likelihood, of a prior on the weights.

Let ``y = Xw + ε``, with white noise of variance σ² and the prior ``w ~ N(0, σ²K)``. Then
``y ~ N(0, σ²A)``, where ``A = I + XKXᵀ``. On m degrees of freedom the likeliest σ² is ``loss/m``,
where ``loss = yᵀA⁻¹y`` is also the least value of ``‖y − Xw‖² + wᵀK⁻¹w``. What remains is

    log evidence = −½·log det A − (m/2)·log(2πe·loss/m).
"""

import numpy as np

from companion._types import Array

#: A Gram matrix cannot resolve a noise variance below this share of the target's sum of squares.
NOISE_FLOOR = 1e-13
#: Ridge's variance is sought from where every direction is shrunk this many times to where none is
#: shrunk by more than one part in so many.
_REACH = 1e3


def log_evidence(log_det: Array | float, loss: Array | float, df: float) -> Array:
    """The formula above, given ``log det A``, the loss and the degrees of freedom."""
    return -(log_det + df * np.log(2 * np.pi * np.e / df * loss)) / 2


def ridge_evidence(squares: Array, z: Array, rss: Array, df: float, variance: Array) -> Array:
    """The log evidence of ``K = variance·I``, for which A is diagonal: ``1 + variance·s²``.

    The last axis of ``squares`` and of ``z`` runs over the directions. All other axes broadcast.
    """
    diagonal = 1 + variance[..., None] * squares
    return log_evidence(np.log(diagonal).sum(axis=-1), rss + (z * z / diagonal).sum(axis=-1), df)


def best_ridge(squares: Array, z: Array, rss: Array, df: float) -> tuple[float, float]:
    """The variance that maximises ridge's evidence, summed over problems, and that maximum.

    The evidence may have several peaks, so a grid covers every variance that makes a difference,
    and finer grids close in on its best point.
    """
    seen = squares[squares > 0] if squares.any() else np.ones(1)
    exact = float((1 + np.vecdot(z, z) / rss).max()) * df
    low, high = -np.log(_REACH * seen.max()), np.log(max(_REACH, exact) / seen.min())
    for points in 64, 16, 16:
        grid = np.linspace(low, high, points)
        heights = ridge_evidence(squares, z, rss, df, np.exp(grid)[:, None]).sum(axis=1)
        best = int(heights.argmax())
        low, high = grid[max(best - 1, 0)], grid[min(best + 1, points - 1)]
    return float(np.exp(grid[best])), float(heights[best])
