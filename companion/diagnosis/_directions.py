"""Independent columns of unit length, with each factor turned to its principal directions.

A factor's dummies are replaced by orthonormal combinations whose estimates are uncorrelated.
These do not depend on how the factor was coded, and the product of their VIFs is its
generalised VIF.
"""

from typing import NamedTuple

import numpy as np
from scipy import linalg

from companion._design import Design
from companion._solvers.rank import ColumnRank
from companion._types import Array, Indices


class Directions(NamedTuple):
    """The r columns that are kept, followed by the spare ones that depend on them."""

    columns: Indices  # the place of each in the design
    root: Array  # (r, r + spare) their coordinates
    inverse: Array  # (r, r) of the kept part: a row's squared length is that column's VIF
    gram: Array  # (r + spare, r + spare) their correlations


def directions(
    design: Design, basis: ColumnRank, norms: Array, owner: Indices, kept: Indices, spare: Indices
) -> Directions:
    """Rewrite a basis on the columns ``kept``; those with the same ``owner`` are a factor."""
    columns, r = np.r_[kept, spare], len(kept)
    factors = np.flatnonzero(np.bincount(owner[kept]) > 1)
    if np.array_equal(basis.independent, np.arange(design.p)):
        root, inverse = basis.root / norms, basis.inverse * norms[:, None]
        if not factors.size:
            gram = design.moments.xx / norms
            gram /= norms[:, None]
            return Directions(columns, root, inverse, gram)
    else:
        root = linalg.qr(basis.full_root()[:, columns] / norms[columns], mode="r")[0]
        inverse = linalg.solve_triangular(root[:, :r], np.eye(r))
    for factor in factors:
        own = np.flatnonzero(owner[kept] == factor)
        axes, coding = np.linalg.qr(root[:, own])
        turn, lengths, rows = np.linalg.svd(coding @ inverse[own], full_matrices=False)
        root[:, own], inverse[own] = axes @ turn, lengths[:, None] * rows
    return Directions(columns, root, inverse, root.T @ root)
