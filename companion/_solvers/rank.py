"""Which columns are independent, judged against their own rounding and never their units.

A combination ``Σ vⱼxⱼ`` is an exact dependency when its length is at most ``Σ |vⱼ|·dⱼ``, where
``dⱼ`` is how far rounding may have moved column j.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import linalg
from scipy.linalg import lapack

from companion._design import Design, Factor
from companion._design.summaries import column_squares
from companion._types import Array, Indices, Mask


@dataclass
class ColumnRank:
    """A largest independent set of r columns, and every other column in terms of them."""

    independent: Indices  # (r,)
    dependent: Indices  # (p − r,)
    root: Array  # (r, r) the triangular factor of the independent columns
    inverse: Array  # (r, r) its inverse
    target: Array  # (r, k) the targets' coordinates in the span of those columns
    rss: Array  # (k,) and what lies outside it
    recipes: Array  # (r, p − r) X[:, dependent] = X[:, independent] @ recipes, once centred

    @cached_property
    def identified(self) -> Mask:
        """Whether each column takes part in no dependency."""
        identified = np.zeros(len(self.independent) + len(self.dependent), dtype=bool)
        identified[self.independent] = ~self.recipes.any(axis=1) if self.dependent.size else True
        return identified

    @cached_property
    def variances(self) -> Array:
        """``1/‖xⱼ⊥‖²`` for each column: inf for those in a dependency."""
        variances = np.empty(len(self.identified))
        variances[self.independent] = column_squares(self.inverse.T)
        variances[~self.identified] = np.inf
        return variances

    def full_root(self) -> Array:
        """A factor (r, p) of all the columns, in which the dependencies hold exactly."""
        root = np.empty((len(self.root), len(self.identified)))
        root[:, self.independent], root[:, self.dependent] = self.root, self.root @ self.recipes
        return root


def column_rank(design: Design, factor: Factor | None = None) -> ColumnRank:
    """Split a design's columns into independent and dependent ones."""
    factor = factor or design.factor
    rounding, p = design.rounding(factor), design.p
    if len(factor.root) == p:
        inverse, singular = lapack.dtrtri(factor.root)
        # Column j of the inverse is the combination, of length one, that ends at column j.
        if not singular and np.abs(inverse).max() < 1e150 and (rounding @ abs(inverse)).max() < 1:
            order, none = np.arange(p), np.empty((p, 0))
            return ColumnRank(
                order, order[:0], factor.root, inverse, factor.target, factor.rss, none
            )
    return _pivoted_rank(factor, rounding)


def _pivoted_rank(factor: Factor, rounding: Array) -> ColumnRank:
    """The same test in the order of a pivoted QR, on columns in units of their rounding."""
    rotation, root, order = linalg.qr(
        factor.root / rounding, mode="economic", pivoting=True, check_finite=False
    )
    rank = _leading(abs(root.diagonal()) > 1)
    inverse = linalg.solve_triangular(root[:rank, :rank], np.eye(rank), check_finite=False)
    rank = _leading(abs(inverse).sum(axis=0) < 1)
    triangle, inverse, rest = root[:rank, :rank], inverse[:rank, :rank], root[:rank, rank:]
    recipes = linalg.solve_triangular(triangle, rest, check_finite=False)

    # A column takes no part in a dependency that holds without it.
    slack = 1 + abs(recipes).sum(axis=0)
    idle = abs(recipes) <= np.sqrt(column_squares(inverse.T))[:, None] * slack
    for j in np.flatnonzero(column_squares(triangle @ (recipes * idle)) > slack**2):
        recipes[:, j], idle[:, j] = _prune(recipes[:, j], inverse, slack[j]), False
    recipes[idle] = 0

    independent, dependent = order[:rank], order[rank:]
    target, unit = rotation.T @ factor.target, rounding[independent]
    return ColumnRank(
        independent,
        dependent,
        triangle * unit,
        inverse / unit[:, None],
        target[:rank],
        factor.rss + column_squares(target[rank:]),
        recipes / unit[:, None] * rounding[dependent],
    )


def _prune(recipe: Array, inverse: Array, slack: float) -> Array:
    """Drop idle columns one by one and refit, for when they can stand in for each other."""
    recipe, inverse, room = recipe.copy(), inverse.copy(), slack**2
    while (kept := np.flatnonzero(recipe)).size:
        costs = recipe[kept] ** 2 / column_squares(inverse[kept].T)
        if (room := room - costs.min()) < 0:
            break
        row = inverse[idle := kept[costs.argmin()]].copy()
        share = inverse @ row / (row @ row)
        share[idle], share[recipe == 0] = 1, 0
        recipe -= share * recipe[idle]
        inverse -= np.outer(share, row)
    return recipe


def _leading(mask: Mask) -> int:
    """How many entries are true before the first that is false."""
    return int(np.append(mask, False).argmin())
