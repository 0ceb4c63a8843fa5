"""A shortcut for the elastic net on wide data, whose non-zero weights can outnumber the rows.

The optimality conditions give every weight from the residual. With ``v = (y − Xw)/alpha``,

    wⱼ(v) = soft(xⱼᵀv, l1ⱼ)/l2ⱼ,

where soft is chapter 7's soft threshold. That leaves one equation for each row,
``alpha·v + X·w(v) = y``. They set a convex function's gradient to zero and are piecewise linear, so
Newton's method ends as soon as it has the signs of the weights right.
"""

import numpy as np
from scipy import linalg, optimize
from scipy.linalg import lapack

from companion._types import EPS, Array

#: A penalty takes about five steps. Ten times as many means that rounding has the upper hand.
_MOST_STEPS = 50


class Dual:
    """The problem on ``columns`` (p, rows) of at most unit length; l1 and l2 are per alpha."""

    def __init__(self, columns: Array, y: Array, l1: Array, l2: Array, v: Array) -> None:
        self._columns, self._y, self._l1, self._v = columns, y, l1, v
        self._give = 1 / np.where(l2 > 0, l2, np.inf)
        self._active, self._kernel = np.zeros(len(l1), dtype=bool), np.zeros((len(y), len(y)))

    def solve(self, alpha: float) -> Array | None:
        """The weights, from a start at the last v; or None if the method does not converge."""
        weights = self._weights(z := self._columns @ self._v)
        root = None
        for _ in range(_MOST_STEPS):
            error = self._y - alpha * self._v - weights @ self._columns
            if linalg.norm(error) <= 2 * EPS * (linalg.norm(self._y) + abs(weights).sum()):
                return None if (weights * z < 0).any() else weights
            if root is None:
                root, failed = lapack.dpotrf(self._hessian(weights, alpha), overwrite_a=True)
                if failed:
                    break
            step = lapack.dpotrs(root, error)[0]
            change, share = self._columns @ step, 1.0
            if (np.sign(self._weights(z + change)) == np.sign(weights)).all():
                # Moving the weights themselves avoids the cancellation in the threshold.
                z, weights = z + change, weights + self._active * self._give * change
            else:
                share, root = self._length(z, change, alpha * step @ step, error @ step), None
                weights = self._weights(z := z + share * change)
            self._v = self._v + share * step
        return None

    def _weights(self, z: Array) -> Array:
        return (z - z.clip(-self._l1, self._l1)) * self._give

    def _hessian(self, weights: Array, alpha: float) -> Array:
        """``alpha·I + Σ xⱼxⱼᵀ/l2ⱼ`` over the active columns, updated for those that changed."""
        active = weights != 0
        changed = np.flatnonzero(active != self._active)
        own, signed = self._columns[changed], np.where(active, self._give, -self._give)[changed]
        self._kernel += (own.T * signed) @ own
        self._active, hessian = active, self._kernel.copy()
        hessian.flat[:: len(hessian) + 1] += alpha
        return hessian.T

    def _length(self, z: Array, change: Array, curvature: float, fall: float) -> float:
        """The share of a step, at most all of it, at which the convex function is least."""
        start = self._weights(z)

        def slope(share: float) -> float:
            moved = self._weights(z + share * change) - start
            return share * curvature - fall + float(change @ moved)

        return optimize.brentq(slope, 0, 1, xtol=EPS, rtol=0.01) if slope(1) > 0 < fall else 1.0
