"""Ridge regression at given penalties: ``w = (XᵀX + n·alpha·I)⁻¹·Xᵀy``.

One penalty needs one Cholesky factor. For wide data the same weights come from a smaller system,
``w = Xᵀ(XXᵀ + n·alpha·I)⁻¹·y``. Many penalties, or a system too close to singular, use the SVD.
"""

import numpy as np
from scipy.linalg import cho_solve

from companion._design import GRAM_LIMIT, Design
from companion._design.summaries import cholesky, column_squares
from companion._solvers.spectrum import spectrum
from companion._types import EPS, Array


def ridge(design: Design, alpha: float) -> tuple[Array, Array]:
    """The weights (p, k) and intercepts (k,) that minimise ``RSS/weight + alpha·‖w‖²``."""
    penalty = design.total_weight * alpha
    if not design.wide:
        root, condition = cholesky(design.moments.xx, penalty)
        if condition <= GRAM_LIMIT**2:
            coef = _solve(root, design.moments.xy)
            for _ in range(refinements(condition)):
                coef += _solve(root, design.residuals(coef)[0] - penalty * coef)
            return coef, design.moments.intercept(coef)
    elif len(design.qr.root):
        factor = design.qr
        root, condition = cholesky(factor.root @ factor.root.T, penalty)
        if condition <= GRAM_LIMIT**2:
            coef = factor.root.T @ (dual := _solve(root, factor.target))
            for _ in range(refinements(condition)):
                step = _solve(root, factor.target - factor.root @ coef - penalty * dual)
                coef, dual = coef + factor.root.T @ step, dual + step
            # Rows that repeat with other targets get huge multipliers, which cancel in that sum.
            terms = column_squares(factor.root.T) @ dual**2
            if (terms <= GRAM_LIMIT**2 * column_squares(coef)).all():
                return coef, factor.intercept(coef)
    directions = spectrum(design, penalty)
    coef = directions.ridge(penalty)
    return coef, directions.means.intercept(coef)


def ridge_sequence(design: Design, alphas: Array) -> tuple[Array, Array]:
    """The weights (alphas, p, k) and intercepts (alphas, k) for many positive penalties."""
    penalties = design.total_weight * alphas
    return spectrum(design, float(penalties.min())).ridge_fits(penalties)


def refinements(condition: float) -> int:
    """The passes over the rows that a solution from a Gram matrix needs.

    Each wins back as many digits as the first solve had right.
    """
    if condition <= GRAM_LIMIT:
        return 0
    return int(np.log(EPS * GRAM_LIMIT) / np.log(EPS * condition))


def _solve(root: Array, right: Array) -> Array:
    return cho_solve((root, False), right, check_finite=False)
