"""Polish a least-squares solution until only the rounding of the input limits it.

Each step solves ``RᵀR·step = Xᵀ(y − b − Xw)`` with the factor R at hand. Both the residual and
its product with Xᵀ are compensated: rounding either one would cost as many digits as the
residual is large and X ill conditioned.
"""

import numpy as np
from scipy.linalg import lapack

from companion._design import GRAM_LIMIT, Design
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
    level = design.factor.y_mean - rows.mean @ coef
    solution, previous = np.vstack([level, coef]), np.inf
    for _ in range(_MOST_STEPS):
        gradient, rss, mean = rows.residuals(solution)
        total = gradient[0] * design.intercept
        half = lapack.dtrtrs(basis.root, gradient[1:] - mean[:, None] * total, trans=1)[0]
        change = lapack.dtrtrs(basis.root, half)[0]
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
    """A column of ones and the independent columns, shifted and scaled with no rounding."""

    def __init__(self, design: Design, basis: ColumnRank) -> None:
        self._design, self._columns = design, basis.independent
        low, high = np.full(design.p, np.inf), np.full(design.p, -np.inf)
        for X, _, weights in design.blocks():
            used = X if weights is None else X[weights > 0]
            low = np.minimum(low, used.min(axis=0, initial=np.inf))
            high = np.maximum(high, used.max(axis=0, initial=-np.inf))
        low, high, mean = (a[self._columns] for a in (low, high, design.factor.x_mean))
        # Subtracting numbers within a factor of two is exact; other columns need no shift.
        self._shift = np.where(np.maximum(high - mean, mean - low) < abs(mean) / 2, mean, 0)
        size = np.maximum(high - self._shift, self._shift - low)
        self._scale = compensated.power_of_two_above(np.append(1.0, size))[:, None]
        self.mean = mean - self._shift

    def residuals(self, solution: Array) -> tuple[Array, Array, Array]:
        """The gradient (1 + r, k) and RSS at a solution, and the shifted columns' means."""
        high = low = np.zeros(solution.shape)
        rss, sums = np.zeros(solution.shape[1]), np.zeros(len(solution))
        for X, Y, weights in self._design.blocks():
            if weights is not None:
                X, Y, weights = X[weights > 0], Y[weights > 0], weights[weights > 0]
                if not len(X):
                    continue
            unit = np.ones((len(solution), len(X)))
            np.subtract(X.T[self._columns], self._shift[:, None], out=unit[1:])
            unit /= self._scale
            sums += unit.sum(axis=1) if weights is None else unit @ weights
            parts = compensated.slices(unit)
            fitted, fitted_low = compensated.sliced_product(
                tuple(part.T for part in parts), solution * self._scale
            )
            residual, error = compensated.two_sum(Y, -fitted)
            residual, error = compensated.two_sum(residual, error - fitted_low)
            weighted = residual
            if weights is not None:
                weighted, lost = compensated.two_product(weights[:, None], residual)
                error = weights[:, None] * error + lost
            rss += np.einsum("ij,ij->j", weighted, residual)
            product, product_low = compensated.sliced_product(parts, weighted)
            high, carry = compensated.two_sum(high, product)
            low = low + (carry + product_low + unit @ error)
        mean = (sums * self._scale[:, 0])[1:] / self._design.total_weight
        return (high + low) * self._scale, rss, mean * self._design.intercept

    def intercept(self, solution: Array, remainder: Array) -> Array:
        """The intercepts for the unshifted columns, where ``solution + remainder`` is exact."""
        row = np.append(1.0, -self._shift)
        scale = compensated.power_of_two_above(abs(row))
        parts = compensated.slices(row[None] / scale)
        high, low = compensated.sliced_product(parts, solution * (scale * (row != 0))[:, None])
        return high[0] + (low[0] + row @ remainder)
