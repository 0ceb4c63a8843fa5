"""The VIF that a product of columns would have if they were centred before multiplying.

Since ``(x − x̄)(z − z̄) = xz − z̄x − x̄z + x̄z̄``, the centred product differs from the raw one only by
lower-order terms. If the model has them all, the two have one residual column, and so one weight
and one interval. The raw VIF then tells where zero lies, and the centred one is that to judge by.

So a column counts as a product if it is one but for lower-order terms. That holds whatever the
columns' units and origins, and is read from a sample of the rows.
"""

import numpy as np

from companion._design.summaries import unit_columns
from companion._types import Array, Mask
from companion.diagnosis._analysis import Analysis

#: Two vectors are in line, or perpendicular, if they are so to this angle in radians. It leaves
#: room for the rounding of float32, which centring magnifies.
_ANGLE = 1e-4
#: Among more columns, the search would double a report's cost, so a formula must call for it.
_MOST_COLUMNS = 100


def centred_inflations(analysis: Analysis, inflated: Mask) -> dict[int, float]:
    """The worst VIF, once centred, of each ``inflated`` predictor that is a highest product."""
    basis, found = analysis.basis, {}
    crossed = any(len(one.variables) > 1 for one in analysis.layout.predictors)
    if not inflated.any() or (analysis.design.p > _MOST_COLUMNS and not crossed):
        return {}
    kept = basis.independent
    norms, owner = analysis.norms[kept], analysis.layout.owner[kept]
    Z = (analysis.problem.sample[:, kept] - analysis.means[kept]) / norms
    parts = _parts(Z)
    products = [j for j, own in enumerate(parts) if len(own) > 1]
    highest = {j for j in products if not any(parts[j] < parts[k] for k in products)}
    for predictor in {int(owner[j]) for j in highest if inflated[owner[j]]}:
        own = np.flatnonzero(owner == predictor)
        if not highest.issuperset(own.tolist()):
            continue
        terms = [k for k in range(len(kept)) if any(parts[k] <= parts[j] for j in own)]
        centred = np.column_stack([Z[:, list(parts[j])].prod(axis=1) for j in own])
        if (np.linalg.norm(_residual(unit_columns(centred), Z[:, terms]), axis=0) > _ANGLE).any():
            continue  # a lower-order term is missing, so centring would change the model
        recipe = np.zeros((len(kept), len(own)))
        recipe[terms] = np.linalg.lstsq(_centre(Z[:, terms]), centred)[0] / norms[terms, None]
        root = np.linalg.qr(basis.root @ recipe).R
        inverse = np.linalg.lstsq(recipe[own], basis.inverse[own])[0]
        found[predictor] = float(np.linalg.norm(root @ inverse, 2) ** 2)
    return found


def _parts(Z: Array) -> list[frozenset[int]]:
    """For each column, those that were multiplied to make it, or else itself."""
    parts = [frozenset([j]) for j in range(Z.shape[1])]
    pairs = []
    for a, b in _candidates(Z):
        left = _residual(unit_columns(np.column_stack([Z[:, a] * Z[:, b], Z])), Z[:, [a, b]])
        new = np.linalg.norm(left, axis=0) > _ANGLE**2
        same = new & (1 - (unit_columns(left).T @ unit_columns(left[:, :1]))[:, 0] ** 2 < _ANGLE**2)
        if new[0]:
            pairs += [(j, a, b) for j in np.flatnonzero(same[1:]).tolist()]
    before = None
    while before != parts:  # a product of products takes a round for each
        before = list(parts)
        for j, a, b in pairs:
            joined = parts[a] | parts[b]
            if parts[a].isdisjoint(parts[b]) and j not in joined and len(joined) > len(parts[j]):
                parts[j] = joined
    return parts


def _candidates(Z: Array) -> list[list[int]]:
    """The pairs of columns whose product may lie in the span of the table.

    Such a product is perpendicular to any residual, so one residual tries all the pairs at once.
    """
    rows, p = Z.shape
    if rows <= p + 1:
        return []
    probe = _residual(np.random.default_rng(0).normal(size=(rows, 1)), Z)
    # From its median a dummy is mostly zero, so levels that never meet have no product at all.
    Z = Z - np.median(Z, axis=0)
    lengths = np.sqrt((Z**2).T @ Z**2)
    return np.argwhere(np.triu(abs(Z.T @ (probe * Z)) < _ANGLE * lengths, 1)).tolist()


def _residual(values: Array, columns: Array) -> Array:
    """What a constant and some columns leave of each of the values."""
    axes = np.linalg.qr(np.column_stack([np.ones(len(columns)), columns])).Q
    return values - axes @ (axes.T @ values)


def _centre(columns: Array) -> Array:
    return columns - columns.mean(axis=0)
