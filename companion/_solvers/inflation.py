"""Variance inflation factors, of single columns and of the blocks that code a factor.

With G the Gram matrix of the centred columns, column j has the factor ``Gⱼⱼ·(G⁻¹)ⱼⱼ``. A block J
has the generalised factor ``det G_JJ · det (G⁻¹)_JJ``, whichever way the block was coded.
"""

import numpy as np

from companion._design import Design
from companion._solvers.rank import ColumnRank
from companion._types import Array, Indices


def inflation_factors(design: Design, basis: ColumnRank) -> Array:
    """The factor of each predictor: ``inf`` if any of its weights is not identified."""
    squares = np.where(basis.identified, design.factor.norms**2, 1)
    factors, predictors = squares * basis.variances, design.columns.predictors
    if predictors:
        factors = np.array([factors[term.columns].max() for term in predictors])
    for k, term in enumerate(predictors):
        if term.width > 1 and np.isfinite(factors[k]):
            with np.errstate(over="ignore"):
                factors[k] = block_inflations(basis, term.columns.start + term.positions).prod()
    return np.maximum(factors, 1)


def block_inflations(basis: ColumnRank, columns: Indices) -> Array:
    """The VIFs of the blends of a block's columns whose estimates are uncorrelated.

    They are the eigenvalues of ``G_JJ·(G⁻¹)_JJ``, so their product is the generalised factor.
    """
    own = np.isin(basis.independent, columns)
    product = np.linalg.qr(basis.root[:, own], mode="r") @ basis.inverse[own]
    return np.maximum(np.linalg.svdvals(product) ** 2, 1)
