"""What the data say about some weights, in the forms from which the evidence is quickly found.

The evidence needs ``A = I + XKXᵀ``, which has a row for each sample. But the data bear on the
weights only through ``XᵀX`` and ``Xᵀy``, so a matrix with a row for each weight does as well.
"""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from companion._linalg import whiten
from companion._types import EPS, Array
from companion.bayes.evidence import NOISE_FLOOR

#: ``XᵀX`` may be singular, so before it is inverted its diagonal is nudged up by this share of its
#: mean. The inverse then keeps about six of the sixteen digits.
_NUDGE = 1e-10
#: The nudge moves the log evidence by about its size times ``tr K``. Where that product would
#: exceed this, the singular vectors are used, which need no nudge.
_UNNOTICED = 0.01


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
        return Spectrum(s[:, :, None] * Vt, z, self._left(np.vecdot(z, z)))

    @cached_property
    def _least_squares(self) -> LeastSquares | None:
        if self.curvature.inverse is None:
            return None
        whitener, N, log_det = self.curvature.inverse
        z = (np.vecdot(whitener, self.xy[:, None])[:, None] @ whitener)[:, 0]
        # The loss is least at z, so evaluating it there hides the rounding errors of the inverse.
        fitted = np.vecdot(self.curvature.xx, z[:, None]) + self.curvature.nudge[:, None] * z
        return LeastSquares(N, z, self._left(np.vecdot(z, 2 * self.xy - fitted)), log_det)

    def _left(self, explained: Array) -> Array:
        """The residual sum of squares, which is never less than the Gram matrix can resolve."""
        return np.maximum(self.yy - explained, 0) + NOISE_FLOOR * self.df
