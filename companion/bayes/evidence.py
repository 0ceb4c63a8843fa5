"""The evidence, or marginal likelihood, of a prior on the weights.

Let ``y = Xw + ε``, with white noise of variance σ² and the prior ``w ~ N(0, σ²K)``. Then
``y ~ N(0, σ²A)``, where ``A = I + XKXᵀ``. On m degrees of freedom the likeliest σ² is ``loss/m``,
where ``loss = yᵀA⁻¹y`` is also the least value of ``‖y − Xw‖² + wᵀK⁻¹w``. What remains is

    log evidence = −½·log det A − (m/2)·log(2πe·loss/m).
"""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from companion._linalg import whiten
from companion._types import EPS, Array

#: A Gram matrix cannot resolve a noise variance below this share of the target's sum of squares.
NOISE_FLOOR = 1e-13
#: Ridge's variance is sought from where every direction is shrunk this many times to where none is
#: shrunk by more than one part in so many.
_REACH = 1e3
#: This share of its mean diagonal is added to ``XᵀX`` before inverting it, which leaves six digits.
_NUDGE = 1e-10
#: The nudge moves the log evidence by about its size times ``tr K``, which may not exceed this.
_UNNOTICED = 0.01


def log_evidence(log_det: Array | float, loss: Array | float, df: float) -> Array:
    """The formula above, given ``log det A``, the loss and the degrees of freedom."""
    return -(log_det + df * np.log(2 * np.pi * np.e / df * loss)) / 2


class Spectrum(NamedTuple):
    """The data in the basis of the singular vectors of X, which suits any X.

    With ``X = U·diag(s)·Vᵀ``, the residual sum of squares is ``‖z − Rw‖² + rss``, where
    ``R = diag(s)·Vᵀ`` and ``z = Uᵀy``. Under the prior, z has the covariance ``σ²(I + RKRᵀ)``.
    """

    R: Array  # (problems, directions, weights)
    z: Array  # (problems, directions)
    rss: Array  # (problems,)

    @property
    def squares(self) -> Array:
        """The squared singular values (problems, directions)."""
        return np.vecdot(self.R, self.R)

    def whitened(self, K: Array) -> tuple[Array, Array, Array]:
        """R and z, multiplied so that z has the covariance ``σ²I``, and ``log det A``."""
        A = self.R @ K @ self.R.mT
        diagonal = np.einsum("ijj->ij", A)
        diagonal += 1 + len(K) * EPS * diagonal  # the second part outweighs rounding errors
        whitener, log_det = whiten(A)
        return whitener @ self.R, np.vecdot(whitener, self.z[:, None]), log_det


class LeastSquares(NamedTuple):
    """The data as their least-squares weights z, which spares three quarters of the work.

    They are the true weights plus an error of covariance ``σ²N``, where ``N = (XᵀX)⁻¹``. So under
    the prior they have the covariance ``σ²(K + N)``, and ``det A = det(K + N)·det(XᵀX)``.
    """

    N: Array  # (problems, weights, weights)
    z: Array  # (problems, weights)
    rss: Array  # (problems,)
    log_det: Array  # of XᵀX

    def whitened(self, K: Array) -> tuple[Array, Array, Array]:
        """The same as for a ``Spectrum``, with the identity for R."""
        whitener, log_det = whiten(self.N + K)
        return whitener, np.vecdot(whitener, self.z[:, None]), log_det + self.log_det


class Curvature:
    """``XᵀX`` for one or more problems, and its factors, which any number of targets may share."""

    def __init__(self, xx: Array) -> None:
        self.xx, self.power = xx, np.maximum(np.trace(xx, axis1=1, axis2=2), 0)
        self._rounding = 4 * xx.shape[-1] * EPS
        self.nudge = _NUDGE * self.power / xx.shape[-1] + self._rounding

    @cached_property
    def singular(self) -> tuple[Array, Array]:
        """The singular values of X that rounding has not swamped, and ``Vᵀ``."""
        squares, V = np.linalg.eigh(self.xx)
        resolved = squares > self._rounding * np.maximum(squares[:, -1:], 1)
        kept = slice(-max(resolved.sum(axis=1).max(), 1), None)
        return np.sqrt(squares * resolved)[:, kept], V[:, :, kept].mT

    @cached_property
    def inverse(self) -> tuple[Array, Array, Array] | None:
        """``L⁻¹``, the inverse and the log determinant of the nudged ``XᵀX = LLᵀ``."""
        nudged = self.xx + self.nudge[:, None, None] * np.eye(self.xx.shape[-1])
        try:
            whitener, log_det = whiten(nudged)
        except np.linalg.LinAlgError:  # rounding has outweighed the nudge
            return None
        return whitener, whitener.mT @ whitener, log_det


class Likelihood:
    """What the data say about some weights: ``XᵀX``, ``Xᵀy`` and ``yᵀy``, with y of length near 1.

    The first axis runs over one or more such problems, whose weights are independent draws from
    the same prior, so that their log evidences add up.
    """

    def __init__(self, curvature: Curvature, xy: Array, yy: Array, df: int) -> None:
        self.curvature, self.xy, self.yy, self.df = curvature, xy, yy, df

    @classmethod
    def from_root(cls, root: Array, targets: Array, rss: Array, df: int) -> list["Likelihood"]:
        """One for each loss ``‖targets[:, j] − root·w‖² + rss[j]``, which keeps more digits."""
        U, s, Vt = np.linalg.svd(root, full_matrices=False)
        s *= s > max(root.shape) * EPS * s[:1]
        curvature, R, each = Curvature((root.T @ root)[None]), (s[:, None] * Vt)[None], []
        for y, left in zip(targets.T[:, None], rss[:, None], strict=True):
            each.append(cls(curvature, y @ root, np.vecdot(z := y @ U, z) + left, df))
            each[-1].spectrum = Spectrum(R, z, left + NOISE_FLOOR * df)
        return each

    def summary(self, K: Array) -> Spectrum | LeastSquares:
        """The cheapest form of the data that is accurate under the prior K."""
        tall, harmless = self.df > len(K), self.curvature.nudge.max() * K.trace() < _UNNOTICED
        return (tall and harmless and self._least_squares) or self.spectrum

    @cached_property
    def spectrum(self) -> Spectrum:
        """The data along the singular vectors."""
        s, Vt = self.curvature.singular
        z = np.vecdot(Vt, self.xy[:, None]) / np.where(s > 0, s, np.inf)
        return Spectrum(s[:, :, None] * Vt, z, self._left(z))

    @cached_property
    def _least_squares(self) -> LeastSquares | None:
        if self.curvature.inverse is None:
            return None
        whitener, N, log_det = self.curvature.inverse
        rotated = np.vecdot(whitener, self.xy[:, None])
        return LeastSquares(N, (rotated[:, None] @ whitener)[:, 0], self._left(rotated), log_det)

    def _left(self, explained: Array) -> Array:
        return np.maximum(self.yy - np.vecdot(explained, explained), 0) + NOISE_FLOOR * self.df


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
