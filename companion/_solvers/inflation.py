"""Variance inflation factors, of single columns and of the blocks that code a factor.

With G the Gram matrix of the centred columns, column j has the factor ``Gⱼⱼ·(G⁻¹)ⱼⱼ``. A block J
has the generalised factor ``det G_JJ · det (G⁻¹)_JJ``, whichever way the block was coded.
"""

import numpy as np

from companion._design import Design
from companion._solvers.rank import ColumnRank
from companion._types import Array


def inflation_factors(design: Design, basis: ColumnRank) -> Array:
    """The factor of each predictor: ``inf`` if any of its weights is not identified."""
    squares = np.where(basis.identified, design.factor.norms**2, 1)
    factors, predictors = squares * basis.variances, design.columns.predictors
    if predictors:
        factors = np.array([factors[term.columns].max() for term in predictors])
    for k, term in enumerate(predictors):
        if term.width > 1 and np.isfinite(factors[k]):
            own = (term.columns.start <= basis.independent) & (
                basis.independent < term.columns.stop
            )
            roots = (
                np.linalg.qr(part, mode="r") for part in (basis.root[:, own], basis.inverse[own].T)
            )
            with np.errstate(over="ignore"):
                factors[k] = np.exp(2 * sum(np.linalg.slogdet(root).logabsdet for root in roots))
    return np.maximum(factors, 1)
