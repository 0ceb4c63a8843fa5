"""Ridge regression at one positive penalty."""

from scipy.linalg import lapack

from companion._design import GRAM_LIMIT, Design
from companion._design.summaries import cholesky
from companion._solvers.spectrum import spectrum
from companion._types import EPS, Array


def ridge(design: Design, alpha: float) -> tuple[Array, Array]:
    """The weights (p, k) and intercepts (k,) that minimise ``RSS/weight + alpha·‖w‖²``."""
    penalty = design.total_weight * alpha
    if not design.wide:
        root, condition = cholesky(design.moments.xx, penalty)
        if condition <= GRAM_LIMIT**2:
            coef = lapack.dpotrs(root, design.moments.xy)[0]
            # Each pass over the rows wins back as many digits as the first solve had right.
            error = EPS * condition
            while error > EPS * GRAM_LIMIT:
                coef += lapack.dpotrs(root, design.residuals(coef)[0] - penalty * coef)[0]
                error *= EPS * condition
            return coef, design.moments.intercept(coef)
    elif len(design.qr.root):
        factor = design.qr
        root, condition = cholesky(factor.root @ factor.root.T, penalty)
        if condition <= GRAM_LIMIT:
            coef = factor.root.T @ lapack.dpotrs(root, factor.target)[0]
            return coef, factor.intercept(coef)
    directions = spectrum(design, penalty)
    coef = directions.ridge(penalty)
    return coef, directions.means.intercept(coef)


def ridge_sequence(design: Design, alphas: Array) -> tuple[Array, Array]:
    """The weights (alphas, p, k) and intercepts (alphas, k) for many positive penalties."""
    penalties = design.total_weight * alphas
    directions = spectrum(design, float(penalties.min()))
    coefs = directions.ridge_sequence(penalties)
    return coefs, directions.means.intercept(coefs)
