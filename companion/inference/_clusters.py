"""The sandwich for clusters, within which the noise may be correlated in any way: CR2.

Cluster g has the rows ``Q_g``, the residuals ``e_g`` and the block ``H_g = Q_gQ_gᵀ`` of the hat
matrix. Its score is ``s_g = Q_gᵀ(I − H_g)^(−1/2)·e_g``, and the meat is ``M = Σ s_gs_gᵀ``. This is
HC2 with clusters in place of rows, and the degrees of freedom follow in the same way:

    df = (Σ ‖a_g‖²)² / (Σ ‖a_g‖⁴ + Σ (b_gᵀb_f)²),    b_g = Q_gᵀ(I − H_g)^(−1/2)·a_g,

where the last sum is over pairs of different clusters. If every ``H_g`` is small, a bound on it
will do. Otherwise it is taken exactly: among all the clusters or, if they are many, the heaviest.
Those include light ones, whose pairs with a heavy cluster are not covered by their own bounds.

A cluster with more rows than columns uses the smaller matrix ``Q_gᵀQ_g`` in place of ``H_g``, as
``Qᵀf(QQᵀ) = f(QᵀQ)Qᵀ``. Clusters of about the same size are padded with zeros, and stacked.
"""

from collections.abc import Iterator
from itertools import count
from typing import NamedTuple

import numpy as np

from companion._design.summaries import column_squares
from companion._limits import row_blocks
from companion._types import Array, Indices, Mask
from companion.inference._least_squares import Meat, product, unit_rows
from companion.inference._robust import PAIRED, satterthwaite
from companion.inference._rows import EXACT, Rows, inflation

#: While H is below this size, a power series gives ``(I − H)^(−1/2)`` sooner than eigenvectors do.
_LIGHT = 0.5
#: The bounds may add this much to ``1/df``, and so widen a 95% interval by about 0.1% at most.
_SLACK = 1e-3
#: Up to this many clusters the exact sum costs next to nothing, so it is always taken.
_FEW = 64
#: Padding with this many entries costs less than another stack does.
_PADDING = 2**14
#: The vectors b of the clusters whose pairs are summed exactly take at most this many entries.
_KEPT = 2**24


class _Stack(NamedTuple):
    """What the degrees of freedom need to know of some clusters, which run along the first axis."""

    slack: Array  # the most that the bound adds to 1/df, for each unit of a cluster's share
    shares: Array  # ‖a_g‖² for each weight
    bounds: Array  # at least a_gᵀ(I − H_g)⁻¹a_g
    H: Array
    a: Array  # or Q_gᵀa_g, if the clusters are tall
    Q: Array | None  # None if they are tall
    root: Array | None  # (I − H)^(−1/2), if it was needed for the scores

    def take(self, chosen: Mask) -> "_Stack":
        """The same of the chosen clusters."""
        if chosen.all():
            return self
        return _Stack._make(part if part is None else part[chosen] for part in self)

    def restored(self) -> Array:
        """``(I − H)^(−1/2)·a``. The pairs are a small part of df, so a few digits will do."""
        root = _series(self.H, np.eye(self.H.shape[1]), 5) if self.root is None else self.root
        return root @ self.a

    def b(self) -> Array:
        """The vectors b (clusters, weights, 1 + r)."""
        return self.restored().mT if self.Q is None else self.restored().mT @ self.Q


def clustered_meats(rows: Rows, groups: Indices) -> list[Meat]:
    """The meat of each target, for rows with these cluster codes."""
    used = np.flatnonzero(rows.weights > 0)
    sizes = np.bincount(groups[used])
    if (clusters := int(np.count_nonzero(sizes))) < 2:
        raise ValueError(
            "groups puts every row in one cluster. Clustered errors compare clusters with one "
            "another, so they need at least two, and are of little use with fewer than five."
        )
    u = unit_rows(rows.bread.of_weights)
    matrices = np.zeros((rows.design.k, u.shape[1], u.shape[1]))
    total, squares = np.zeros(len(u)), np.zeros(len(u))
    room, heaviest, unseen = min(PAIRED, _KEPT // u.size), list[_Stack](), []
    for Q, E in _stacks(rows, groups, used, sizes):
        if tall := Q.shape[1] > Q.shape[2]:
            H, E = Q.mT @ Q, Q.mT @ E
        else:
            H = Q @ Q.mT
        a = product(u, (H if tall else Q).reshape(-1, u.shape[1]).T).T.reshape(len(Q), -1, len(u))
        size, root = np.sqrt(np.einsum("gij,gij->g", H, H)), None  # no eigenvalue exceeds it
        if size.max() > _LIGHT:
            values, vectors = np.linalg.eigh(H)
            root = vectors * np.sqrt(inflation(values))[:, None] @ vectors.mT
            if (lost := inflation(values) == 0).any():
                unseen.append((vectors.mT if tall else vectors.mT @ Q)[lost])
                a = vectors * ~lost[:, None] @ vectors.mT @ a
        scores = _series(H, E, 9) if root is None else root @ E
        scores = scores if tall else Q.mT @ scores
        matrices += scores.T @ scores.transpose(2, 0, 1)

        shares = np.einsum("gij,ji->gj", a, u) if tall else np.einsum("gij,gij->gj", a, a)
        excess = size / np.maximum(1 - size, EXACT)
        bounds, slack = shares * (1 + excess[:, None]), excess * shares.max(axis=1)
        stack = _Stack(slack, shares, bounds, H, a, None if tall else Q, root)
        if clusters > room and (heavy := slack > _SLACK).any():  # these may find no room
            b = stack.take(heavy).restored()
            bounds[heavy] = np.einsum("gij,gij->gj", b, b) + tall * shares[heavy]
        total += shares.sum(axis=0)
        squares += np.einsum("gj,gj->j", shares, bounds)
        heaviest = _heaviest([*heaviest, stack], room)
    if any(clusters <= _FEW or stack.slack.max() > _SLACK for stack in heaviest):
        squares += _pairs_less_bound(heaviest)
    df = satterthwaite(total, squares, clusters - 1)
    units = "levels of the absorbed factor" if groups is rows.absorbed else "groups"
    words = f"Clustered errors (CR2), which allow any correlation within {clusters:,} {units}"
    hidden = np.concatenate(unseen) if unseen else None
    return [Meat(matrix, df, clusters - 1, "clustered", words, hidden) for matrix in matrices]


def _stacks(
    rows: Rows, groups: Indices, used: Indices, sizes: Indices
) -> Iterator[tuple[Array, Array]]:
    """Stacks of Q (clusters, rows, 1 + r) and of residuals (clusters, rows, k), largest first."""
    order = np.sort(groups[used].astype(np.int64) * len(groups) + used) % len(groups)
    starts, left = np.cumsum(sizes) - sizes, np.argsort(-sizes)[: np.count_nonzero(sizes)]
    width = rows.design.p + rows.design.k
    while left.size:
        height = sizes[left[0]]
        chosen = left[: next(row_blocks(len(order) * height, width)).stop // height or 1]
        padding = np.cumsum(height - sizes[chosen]) * width
        chosen = chosen[(padding < _PADDING) | (sizes[chosen] > 0.7 * height)]
        left, steps = left[len(chosen) :], np.arange(height)
        filled = (steps < sizes[chosen, None]).ravel()
        places = starts[chosen, None] + np.minimum(steps, sizes[chosen, None] - 1)
        numbers, Q, E, _ = rows.gather(order[places.ravel()])
        Q *= filled[:, None]
        E *= filled[:, None]
        if rows.absorbed is not None:
            E[filled] += _absorbed_part(rows, groups, numbers[filled], E[filled])
        yield Q.reshape(len(chosen), height, -1), E.reshape(len(chosen), height, -1)


def _absorbed_part(rows: Rows, groups: Indices, numbers: Indices, residuals: Array) -> Array:
    """What an absorbed factor took from the mean residual of each level within each cluster."""
    assert rows.absorbed is not None
    pairs = groups[numbers].astype(np.int64) * len(groups) + rows.absorbed[numbers]
    cells, share = np.unique(pairs, return_inverse=True)[1], rows.level_share[numbers]
    leverage, roots = np.bincount(cells, share).astype(float), np.sqrt(share)
    gain = (np.sqrt(inflation(leverage)) - 1) / leverage
    return np.transpose(
        [roots * (gain * np.bincount(cells, roots * e))[cells] for e in residuals.T]
    )


def _series(H: Array, E: Array, digits: int) -> Array:
    """``(I − H)^(−1/2)·E = E + ½HE + ⅜H²E + …`` for each cluster, to so many digits."""
    term = H @ E / 2
    result, k = E + term, E.shape[-1]
    small = 100.0**-digits * column_squares(result.reshape(-1, k))
    for power in count(2):
        if (column_squares(term.reshape(-1, k)) <= small).all():
            break
        term = H @ term * (1 - 0.5 / power)
        result += term
    return result


def _heaviest(stacks: list[_Stack], room: int) -> list[_Stack]:
    """The clusters whose bounds are the slackest, as many as there is room for."""
    slack = np.concatenate([stack.slack for stack in stacks])
    if len(slack) <= room:
        return stacks
    kept = np.zeros(len(slack), dtype=bool)
    kept[np.argpartition(-slack, room)[:room]] = True
    parts = np.split(kept, np.cumsum([len(stack.slack) for stack in stacks[:-1]], dtype=int))
    return [stack.take(own) for stack, own in zip(stacks, parts, strict=True) if own.any()]


def _pairs_less_bound(stacks: list[_Stack]) -> Array:
    """The exact sum over these clusters' pairs, less the bound that was counted for them."""
    b = np.concatenate([stack.b() for stack in stacks]).swapaxes(0, 1)
    products = b @ b.mT if b.shape[1] <= b.shape[2] else b.mT @ b
    pairs = np.einsum("jab,jab->j", products, products) - (np.vecdot(b, b) ** 2).sum(axis=1)
    return pairs - sum(np.vecdot(one.shares.T, (one.bounds - one.shares).T) for one in stacks)
