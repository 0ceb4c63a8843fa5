"""Ordinary least squares of any rank (chapter 3).

Centre X and y, and write ``X = QR`` with orthonormal Q. The weights solve the triangular system
``Rw = Qᵀy``, and the intercept is ``ȳ − x̄ᵀw``. Two further steps run only when they are needed.
If rounding has cost digits, refinement wins them back. If some columns are exactly dependent, the
system is solved for the others, and the weight is then shared out so as to be shortest.
"""

from typing import NamedTuple

import numpy as np
from scipy import linalg
from scipy.linalg import lapack

from companion._design import GRAM_LIMIT, Design
from companion._design.summaries import column_squares
from companion._solvers.rank import ColumnRank, column_rank
from companion._solvers.refinement import refine
from companion._types import Array

#: Up to this many entries refinement takes milliseconds, and a loss of four digits calls for it.
_SMALL, _SMALL_LOSS = 2**17, 1e4


class LeastSquares(NamedTuple):
    """A solution, and what inference needs to know about it."""

    coef: Array  # (p, k)
    intercept: Array  # (k,)
    rss: Array  # (k,)
    df: int  # of the residuals
    basis: ColumnRank


def least_squares(design: Design) -> LeastSquares:
    """Minimise the RSS; among ties, take the shortest weights on columns of unit length."""
    factor, basis = design.factor, column_rank(design)
    rank, rss = len(basis.independent), basis.rss
    df = design.n - design.intercept - rank
    coef = np.zeros((design.p, design.k))
    if not rank:
        return LeastSquares(coef, factor.y_mean, rss, df, basis)
    # This is scipy.linalg.solve_triangular without its checks, which add a tenth to a tiny fit.
    coef[basis.independent] = lapack.dtrtrs(basis.root, basis.target)[0]
    intercept = factor.intercept(coef)
    if _lost_digits(design, basis):
        coef[basis.independent], intercept, rss = refine(design, basis, coef[basis.independent])
    if basis.dependent.size:
        shortest = _shortest(coef, basis, factor.norms)
        coef, intercept = shortest, intercept + factor.x_mean @ (coef - shortest)
    return LeastSquares(coef, intercept, rss, df, basis)


def _lost_digits(design: Design, basis: ColumnRank) -> bool:
    """Whether the columns are so entangled, or the fit so close, that refinement pays."""
    if design.rows * design.p > _SMALL:
        inverse = design.factor.norms[basis.independent, None] * basis.inverse
        entangled = bool(column_squares(inverse).sum() > GRAM_LIMIT)
        return entangled or (not basis.dependent.size and design.condition > GRAM_LIMIT)
    size = column_squares(basis.target) + design.total_weight * design.factor.y_mean**2
    return design.condition > _SMALL_LOSS or bool((size > _SMALL_LOSS * basis.rss).any())


def _shortest(coef: Array, basis: ColumnRank, norms: Array) -> Array:
    """Share each dependency's weight among its columns, and leave the others untouched."""
    givers, takers = basis.recipes.any(axis=1), basis.recipes.any(axis=0)
    if not givers.any():
        return coef
    shared = basis.independent[givers]
    columns = np.concatenate([shared, basis.dependent[takers]])
    # Every solution w has [I, recipes]·w equal to the weights found.
    constraints = np.hstack([np.eye(len(shared)), basis.recipes[np.ix_(givers, takers)]])
    scaled = constraints * norms[shared, None] / norms[columns]
    rotation, root = linalg.qr(scaled.T, mode="economic", check_finite=False)
    coordinates = linalg.solve_triangular(root, coef[shared] * norms[shared, None], trans="T")
    shortest = coef.copy()
    shortest[columns] = rotation @ coordinates / norms[columns, None]
    return shortest
