"""Independent columns of unit length, with each factor turned to its principal directions.

A factor's dummies are replaced by orthonormal combinations whose estimates are uncorrelated.
These do not depend on how the factor was coded, and the product of their VIFs is its
generalised VIF.
"""

from typing import NamedTuple

import numpy as np
from scipy import linalg
from scipy.linalg import lapack

from companion._solvers.rank import ColumnRank
from companion._types import Array, Indices


class Directions(NamedTuple):
    """The r columns that are kept, followed by the spare ones that depend on them."""

    columns: Indices  # the place of each in the design
    root: Array  # (r, r + spare) their coordinates
    inverse: Array  # (r, r) of the kept part: a row's squared length is that column's VIF
    target: Array  # (r, k)


def directions(
    basis: ColumnRank, norms: Array, owner: Indices, kept: Indices, spare: Indices
) -> Directions:
    """Rewrite a basis on the columns ``kept``; those with the same ``owner`` are a factor."""
    columns, r = np.r_[kept, spare], len(kept)
    root, target = basis.full_root()[:, columns] / norms[columns], basis.target
    if np.array_equal(kept, basis.independent):
        inverse = basis.inverse * norms[kept, None]
    else:
        joined = linalg.qr(np.hstack([root, target]), mode="r", check_finite=False)[0]
        root, target = np.hsplit(joined, [len(columns)])
        inverse = lapack.dtrtri(root[:, :r])[0]
    for factor in np.flatnonzero(np.bincount(owner[kept]) > 1):
        own = np.flatnonzero(owner[kept] == factor)
        axes, coding = np.linalg.qr(root[:, own])
        turn, lengths, rows = np.linalg.svd(coding @ inverse[own], full_matrices=False)
        root[:, own], inverse[own] = axes @ turn, lengths[:, None] * rows
    return Directions(columns, np.asfortranarray(root), inverse, target)
