"""Exact dependencies, each with as few columns as can be found.

``column_rank`` decides which combinations vanish. Where these overlap, it writes them in one of
many ways, which depends on the columns' order and origins. Here they are rewritten in a way that
does not, and then shortened. A predictor that a single factor absorbs is taken out first.
"""

from dataclasses import replace
from itertools import permutations
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from companion._design import Design
from companion._design.summaries import column_squares
from companion._solvers.rank import ColumnRank, column_rank
from companion._types import Array, Indices

#: More overlapping dependencies than this are one crowd of columns, not a list of equations.
MOST_OVERLAPPING = 24


class Circuits(NamedTuple):
    """The exact dependencies among columns that are not constant."""

    combinations: list[Array]  # each (p,): it vanishes on the centred columns of unit length
    crowds: list[Indices]
    redundant: Indices  # without these columns and the constant ones, the rest are independent


def components(links: sparse.sparray | np.ndarray) -> list[Indices]:
    """The sets of two or more vertices that a square matrix of links connects."""
    if isinstance(links, np.ndarray) and len(links) > 1:
        reached = links[0] | links[:, 0]
        if (reached | links[reached].any(axis=0)).all():  # in a crowd, two steps reach everything
            return [np.arange(len(links))]
    labels = connected_components(sparse.csr_array(links), directed=False)[1]
    return [np.flatnonzero(labels == label) for label in np.flatnonzero(np.bincount(labels) > 1)]


def find_circuits(
    design: Design, basis: ColumnRank, norms: Array, owner: Indices, rank: Indices
) -> Circuits:
    """Separate the dependencies of a design's basis.

    Columns with the same ``owner`` code one factor and count as one. ``rank`` breaks ties between
    columns.
    """
    if not basis.recipes.any():
        return Circuits([], [], basis.dependent[:0])
    blur = design.rounding(design.factor) / norms
    nested = _nested(basis, norms, blur, owner, rank)
    if nested:
        root = design.factor.root.copy()
        root[:, list(nested)] = 0
        reduced = column_rank(design, replace(design.factor, root=root))
        same_rank = len(reduced.independent) == len(basis.independent)
        basis, nested = (reduced, nested) if same_rank else (basis, {})
    rest = _separate(basis, norms, blur, owner, rank)
    redundant = np.array([*nested, *rest.redundant], dtype=np.intp)
    return Circuits([*nested.values(), *rest.combinations], rest.crowds, redundant)


def _nested(
    basis: ColumnRank, norms: Array, blur: Array, owner: Indices, rank: Indices
) -> dict[int, Array]:
    """The combination for each column of a predictor that never varies within a factor's levels."""
    root, sizes, nested = basis.full_root() / norms, np.bincount(owner), {}
    free = ~basis.identified & root.any(axis=0)
    order = np.lexsort((rank, -sizes[owner]))
    for factor in dict.fromkeys(owner[order[sizes[owner[order]] > 1]].tolist()):
        own, others = owner == factor, np.flatnonzero(free & (owner != factor))
        if not free[own].any():
            continue
        recipes = np.linalg.lstsq(root[:, own], root[:, others])[0]
        slack = blur[others] + blur[own] @ abs(recipes)
        inside = column_squares(root[:, others] - root[:, own] @ recipes) <= (10 * slack) ** 2
        whole = np.bincount(owner[others[inside]], minlength=len(sizes)) == sizes
        for k in np.flatnonzero(whole[owner[others]]):
            combination = np.zeros(len(norms))
            combination[own] = -recipes[:, k] * (abs(recipes[:, k]) > 100 * slack[k])
            combination[others[k]], free[others[k]] = 1, False
            nested[int(others[k])] = combination
    return nested


def _separate(
    basis: ColumnRank, norms: Array, blur: Array, owner: Indices, rank: Indices
) -> Circuits:
    p, sizes = len(norms), np.bincount(owner)[owner]
    givers, takers = np.nonzero(basis.recipes)
    ends = (basis.independent[givers], basis.dependent[takers])
    combinations, crowds, redundant = [], [], []
    for columns in components(sparse.coo_array((np.ones(len(givers)), ends), shape=(p, p))):
        own = np.isin(basis.dependent, columns)
        dependent = basis.dependent[own]
        if len(set(owner[dependent])) > MOST_OVERLAPPING:
            crowds.append(columns)
            redundant += list(dependent)
            continue
        rows = np.zeros((len(dependent), p))
        rows[:, basis.independent] = -basis.recipes[:, own].T
        rows[np.arange(len(dependent)), dependent] = 1
        rows *= norms
        # Solve for numbers before factors, and for the columns that weigh most before the rest.
        share = (np.linalg.qr(rows[:, columns].T)[0] ** 2).sum(axis=1)
        columns = columns[np.lexsort((rank[columns], -share.round(4), sizes[columns]))]
        tolerance = float(np.clip(100 * blur[columns].max(), 1e-9, 1e-3))
        reduced, pivots = _echelon(rows[:, columns], tolerance)
        if len(reduced) <= MOST_OVERLAPPING:
            _shorten(reduced, owner[columns], tolerance)
        rows[:, columns] = reduced
        combinations += list(rows)
        redundant += list(columns[pivots]) if len(pivots) == len(rows) else list(dependent)
    kept = [row for row in combinations if row.any()]
    return Circuits(kept, crowds, np.array(redundant, dtype=np.intp))


def _eliminate(rows: Array, pivot_row: Array, column: int, tolerance: float) -> Array:
    """Clear a column of some rows; entries that cancel to within rounding become zero."""
    result = rows - rows[..., column, None] / pivot_row[column] * pivot_row
    return np.where(abs(result) > tolerance * abs(rows), result, 0)


def _echelon(rows: Array, tolerance: float) -> tuple[Array, list[int]]:
    """The reduced row echelon form, which depends on the rows' span alone, and its pivots."""
    rows = rows / abs(rows).max(axis=1, keepdims=True)
    pivots: list[int] = []
    for column in range(rows.shape[1]):
        k = len(pivots)
        if not rows[k:, column].any():
            continue
        best = k + abs(rows[k:, column]).argmax()
        rows[[k, best]] = rows[[best, k]]
        others = np.setdiff1d(np.flatnonzero(rows[:, column]), k)
        rows[others] = _eliminate(rows[others], rows[k], column, tolerance)
        pivots.append(column)
    return rows, pivots


def _shorten(rows: Array, owner: Indices, tolerance: float) -> None:
    """Subtract one row from another, in place, for as long as that leaves fewer predictors."""
    improved = True
    while improved:
        improved = False
        for i, k in permutations(range(len(rows)), 2):
            shared = np.flatnonzero(rows[i] * rows[k])
            # A swap can gain only if two entries cancel at once, and so have the same ratio.
            ratios = rows[i, shared] / rows[k, shared]
            alike = abs(ratios - ratios[:, None]) <= tolerance * abs(ratios)
            for column in shared[np.triu(alike, 1).any(axis=1) & ~np.tril(alike, -1).any(axis=1)]:
                trial = _eliminate(rows[i], rows[k], column, tolerance)
                if len(set(owner[trial != 0])) < len(set(owner[rows[i] != 0])):
                    rows[i], improved = trial, True
                    break
