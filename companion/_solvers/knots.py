"""A shortcut for the lasso: follow its piecewise linear path.

Between two knots, the active weights and the gradients of the other columns are linear in alpha.
A column that enters or leaves swaps its weight and gradient between the known and the unknown,
which is one sweep of a symmetric tableau. Sweeps let rounding errors build up, so a solution is
final only if it passes the optimality conditions. The active-set method starts from the others.
"""

import math

import numpy as np
from scipy.linalg import blas

from companion._design import GRAM_LIMIT
from companion._solvers.active_set import LEAST_PIVOT
from companion._types import Array, Mask

#: The largest error in the optimality conditions, as a share of the largest gradient at zero.
_TOLERANCE = 1e-12
#: So many sweeps are saved up, and then applied to the tableau by one matrix product.
_DELAY = 32


def follow_knots(gram: Array, c: Array, l1: Array, alphas: Array) -> tuple[Array, Mask]:
    """Weights (alphas, p) for descending alphas, and whether each is the one exact solution.

    The loss is ``½·wᵀGw − cᵀw + alpha·Σ l1ⱼ·|wⱼ|``, for columns of at most unit length.
    """
    weights, separated = _walk(gram, c, l1, alphas)
    gradient, bound = c - weights @ gram, alphas[:, None] * l1
    tolerance = _TOLERANCE * abs(c).max()
    balanced = abs(gradient - np.copysign(bound, weights)) <= tolerance
    # A column at the point of entering may be tied with an active one.
    optimal = np.where(weights != 0, balanced, abs(gradient) < bound - tolerance)
    return weights, separated & optimal.all(axis=1) | (abs(c) <= bound).all(axis=1)


def _walk(gram: Array, c: Array, l1: Array, alphas: Array) -> tuple[Array, Mask]:
    """The weights along the path, and whether its columns have been far from dependent so far.

    The weights are left at zero from where rounding alone keeps the columns apart.
    """
    p, count, falling = len(c), len(alphas), -alphas
    # The unknowns are level − alpha·slope: an idle column's gradient, or minus an active weight.
    level, slope = c.copy(), np.zeros(p)
    # The gradient of an active column is alpha·known; that of an idle one is within alpha·room.
    known, room = np.zeros(p), l1.copy()
    # The tableau is base − left[:saved]ᵀ·right[:saved].
    base, saved, sweeps = gram.copy(), 0, np.empty((2, _DELAY, p))
    left, right = sweeps
    weights, done, separated = np.zeros((count, p)), 0, np.ones(count, dtype=bool)
    with np.errstate(divide="ignore", invalid="ignore"):
        for _ in range(20 * p):
            knots = level / (slope + np.copysign(room, level))
            knots[level * known < 0] = 0
            j = int(knots.argmax())
            if not knots.item(j) > alphas.item(done):
                stop = falling.searchsorted(-knots[j], "right")
                weights[done:stop] = np.where(known, alphas[done:stop, None] * slope - level, 0)
                if (done := int(stop)) == count:
                    break
            row = np.subtract(base[j], left[:saved, j].dot(right[:saved]), right[saved])
            pivot, was = row.item(j), known.item(j)
            size = -pivot if was else pivot
            if size * GRAM_LIMIT < 1:
                separated[done:] = False
                if size < LEAST_PIVOT:
                    break
            height, bound = level.item(j), l1.item(j)
            now = 0.0 if was else math.copysign(bound, height)
            known[j], room[j], rise = now, bound - abs(now), slope.item(j) + now
            column = np.divide(row, pivot, left[saved])
            blas.daxpy(column, level, p, -height)
            blas.daxpy(column, slope, p, -rise)
            level[j], slope[j] = -height / size, -rise / size - was
            base[j] = base[:, j] = column if was else -column
            base[j, j], sweeps[:, :, j] = -1 / pivot, 0
            if (saved := (saved + 1) % _DELAY) == 0:
                base -= left.T @ right
    return weights, separated
