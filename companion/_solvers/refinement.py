"""Polish a least-squares solution until only the rounding of the input limits it.

Each step solves ``RᵀR·step = Xᵀ(y − b − Xw)`` with the factor R at hand. Both the residual and
its product with Xᵀ are compensated: rounding either one would cost as many digits as the
residual is large and X ill conditioned.
"""

import math
from collections.abc import Iterator

import numpy as np
from scipy import linalg

from companion._design import GRAM_LIMIT, Block, Design
from companion._design.summaries import column_squares
from companion._solvers import compensated
from companion._solvers.rank import ColumnRank
from companion._types import EPS, Array

_MOST_STEPS = 8


def refine(design: Design, basis: ColumnRank, coef: Array) -> tuple[Array, Array, Array]:
    """Better weights (r, k) of the independent columns, with their intercepts and RSS."""
    rows = _ExactRows(design, basis)
    norms = design.factor.norms[basis.independent, None]
    condition = float(column_squares(norms * basis.inverse).sum())
    contraction = EPS * len(coef) * max(condition**0.5, min(condition, GRAM_LIMIT))
    mean = rows.mean
    solution, previous = np.vstack([design.factor.y_mean - mean @ coef, coef]), np.inf
    for _ in range(_MOST_STEPS):
        gradient, rss = rows.residuals(solution)
        total = gradient[0] * design.intercept
        half = linalg.solve_triangular(basis.root, gradient[1:] - mean[:, None] * total, trans="T")
        change = linalg.solve_triangular(basis.root, half)
        step = np.vstack([total / design.total_weight - mean @ change, change])
        rss -= column_squares(half) + total**2 / design.total_weight
        solution, remainder = compensated.two_sum(solution, step)
        size, sizes = abs(norms * change).max(axis=0), abs(norms * solution[1:])
        enough = EPS * np.maximum(sizes.min(axis=0), EPS * sizes.max(axis=0))
        if ((contraction * size <= enough) | (size > previous / 2)).all():
            break
        previous = size
    return solution[1:], rows.intercept(solution, remainder), np.maximum(rss, 0)


class _ExactRows:
    """The independent columns, shifted towards zero with no rounding."""

    def __init__(self, design: Design, basis: ColumnRank) -> None:
        self._design, self._columns = design, basis.independent
        mean, spread = design.factor.x_mean, design.factor.norms / design.total_weight**0.5
        # Subtracting numbers within a factor of two is exact; other columns need no shift.
        far = np.flatnonzero(spread < abs(mean) / 2)
        sums = np.zeros(design.p)
        for X, _, weights in design.blocks() if far.size else ():
            used = (X if weights is None else X[weights > 0])[:, far] - mean[far]
            sums[far] += used.sum(axis=0) if weights is None else weights[weights > 0] @ used
            far = far[(abs(used) < abs(mean[far]) / 2).all(axis=0)]
        shift = np.zeros(design.p)
        shift[far] = mean[far]
        self._shift = shift[self._columns]
        self.mean = np.where(shift, sums / design.total_weight, mean)[self._columns]

    def residuals(self, solution: Array) -> tuple[Array, Array]:
        """The gradient (1 + r, k) and RSS at a solution."""
        high = low = np.zeros(solution.T.shape)
        rss = np.zeros(solution.shape[1])
        for X, Y, weights in self._blocks():
            scale = compensated.power_of_two_above(np.sqrt(column_squares(X)))
            leading, rest = compensated.split(X, scale)
            fitted, fitted_low = compensated.split_product(solution[1:].T, leading.T, rest.T, scale)
            centred, centred_low = compensated.two_sum(Y.T, -solution[:1].T)
            residual, error = compensated.two_sum(centred, -fitted)
            residual, error = compensated.two_sum(residual, error + centred_low - fitted_low)
            weighted = residual
            if weights is not None:
                weighted, lost = compensated.two_product(weights, residual)
                error = weights * error + lost
            rss += np.vecdot(weighted, residual)
            total = np.array(compensated.exact_sum(np.hstack([weighted, error]).T))[..., None]
            product = compensated.split_product(weighted, leading, rest, trace=error)
            own_high, own_low = np.concatenate([total, product], axis=2)
            high, carry = compensated.two_sum(high, own_high)
            low = low + (carry + own_low)
        return (high + low).T, rss

    def intercept(self, solution: Array, remainder: Array) -> Array:
        """The intercepts for the unshifted columns, where ``solution + remainder`` is exact."""
        row = np.append(1.0, -self._shift)[:, None]
        terms = np.concatenate([*compensated.two_product(row, solution), row * remainder])
        return np.array([math.fsum(own) for own in terms.T])

    def _blocks(self) -> Iterator[Block]:
        """The rows of positive weight, copied only if they must change."""
        as_given = np.array_equal(self._columns, np.arange(self._design.p))
        for X, Y, weights in self._design.blocks():
            if weights is not None:
                X, Y, weights = X[weights > 0], Y[weights > 0], weights[weights > 0]
            X = X if as_given else X[:, self._columns]
            if len(X):
                yield Block(X - self._shift if self._shift.any() else X, Y, weights)
