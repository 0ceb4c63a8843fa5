"""The sandwich for clusters, within which the noise may be correlated in any way: CR2.

Cluster g has the rows ``Q_g``, the residuals ``e_g`` and the block ``H_g = Q_gQ_gᵀ`` of the hat
matrix. Its score is ``s_g = Q_gᵀ(I − H_g)^(−1/2)·e_g``, and the meat is ``M = Σ s_gs_gᵀ``. This is
HC2 with clusters in place of rows, and the degrees of freedom follow in the same way:

    df = (Σ ‖a_g‖²)² / (Σ ‖a_g‖⁴ + Σ (b_gᵀb_f)²),    b_g = Q_gᵀ(I − H_g)^(−1/2)·a_g,

where the last sum is over pairs of different clusters. Clusters of about the same size are
padded with rows of zeros, and handled together.
"""

from collections.abc import Iterator
from itertools import count

import numpy as np

from companion._limits import row_blocks
from companion._types import Array, Indices, Mask
from companion.inference._least_squares import Meat, unit_rows
from companion.inference._robust import PAIRED, satterthwaite
from companion.inference._rows import Rows, inflation

#: Below this total leverage, a power series gives ``(I − H)^(−1/2)`` sooner than eigenvectors do.
_LIGHT = 0.1
#: The vectors b of the clusters whose pairs are summed exactly take at most this many entries.
_KEPT = 2**24


def clustered_meats(rows: Rows, groups: Indices) -> list[Meat]:
    """The meat of each target, for rows with these cluster codes."""
    sizes = np.bincount(groups, rows.weights > 0).astype(np.intp)
    if (clusters := int(np.count_nonzero(sizes))) < 2:
        raise ValueError(
            "groups puts every row in one cluster. Clustered errors compare clusters with one "
            "another, so they need at least two, and are of little use with fewer than five."
        )
    u = unit_rows(rows.bread.of_weights)
    matrices = np.zeros((rows.design.k, u.shape[1], u.shape[1]))
    total, squares = np.zeros(len(u)), np.zeros(len(u))
    room, paired, unseen = min(PAIRED, _KEPT // u.size), [], [u[:0]]
    for Q, E in _stacks(rows, groups, sizes):
        leverage = np.einsum("gij,gij->g", Q, Q)
        if clusters > PAIRED and leverage.max() < _LIGHT:
            scores = Q.mT @ _series(Q, E)
            a = (Q.reshape(-1, u.shape[1]) @ u.T).reshape(len(Q), -1, len(u))
            shares = np.einsum("gij,gij->gj", a, a)
            bounds = shares * inflation(leverage)[:, None]
        else:
            Q, E = _orthogonal_rows(Q, E)
            restore = inflation(np.vecdot(Q, Q))[..., None]
            unseen.append(Q[restore[..., 0] == 0])
            scores, a = Q.mT @ (np.sqrt(restore) * E), (Q @ u.T) * (restore > 0)
            shares, bounds = (a**2).sum(axis=1), (restore * a**2).sum(axis=1)
            exact = np.argsort(-leverage)[:room]
            paired.append((np.sqrt(restore) * a)[exact].mT @ Q[exact])
            bounds[exact], room = shares[exact], room - len(exact)
        matrices += scores.T @ scores.transpose(2, 0, 1)
        total += shares.sum(axis=0)
        squares += (shares * bounds).sum(axis=0)
    if paired:
        squares += _pairs(np.concatenate(paired).swapaxes(0, 1))
    df = satterthwaite(total, squares, clusters - 1)
    units = "levels of the absorbed factor" if groups is rows.absorbed else "groups"
    words = f"Clustered errors (CR2), which allow any correlation within {clusters:,} {units}"
    return [Meat(m, df, clusters - 1, "clustered", words, np.concatenate(unseen)) for m in matrices]


def _stacks(rows: Rows, groups: Indices, sizes: Indices) -> Iterator[tuple[Array, Array]]:
    """Stacks of Q (clusters, rows, 1 + r) and of residuals (clusters, rows, k), largest first."""
    order = np.flatnonzero(rows.weights > 0)
    order = order[np.argsort(groups[order], kind="stable")]
    starts, kinds = np.cumsum(sizes) - sizes, np.frexp(sizes**2.0)[1]
    for kind in np.unique(kinds[sizes > 0])[::-1]:
        alike = np.flatnonzero(kinds == kind)
        height = sizes[alike].max()
        step = next(row_blocks(len(order), rows.design.p + rows.design.k)).stop // height + 1
        for chosen in np.split(alike, range(step, len(alike), step)):
            filled = np.arange(height) < sizes[chosen, None]
            block = rows.gather(order[(starts[chosen, None] + np.arange(height))[filled]])
            residuals = block.residuals
            if rows.absorbed is not None:
                residuals = residuals + _absorbed_part(rows, groups, block.numbers, residuals)
            yield _padded(block.Q, filled), _padded(residuals, filled)


def _padded(values: Array, filled: Mask) -> Array:
    if filled.all():
        return values.reshape(*filled.shape, -1)
    stack = np.zeros((*filled.shape, values.shape[1]))
    stack[filled] = values
    return stack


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


def _orthogonal_rows(Q: Array, E: Array) -> tuple[Array, Array]:
    """Rotate each cluster's rows until they are orthogonal, which makes its ``H_g`` diagonal."""
    if Q.shape[1] <= Q.shape[2]:
        rotation = np.linalg.eigh(Q @ Q.mT)[1].mT
        return rotation @ Q, rotation @ E
    values, vectors = np.linalg.eigh(Q.mT @ Q)
    lengths = np.sqrt(np.maximum(values, 1e-30))[..., None]
    return lengths * vectors.mT, vectors.mT @ (Q.mT @ E) / lengths


def _series(Q: Array, E: Array) -> Array:
    """``(I − H)^(−1/2)·E = E + ½HE + ⅜H²E + …`` for each cluster, to ten digits."""
    term, result, small = E, E.copy(), 1e-9 * abs(E).max(axis=(0, 1))
    for power in count(1):
        term = Q @ (Q.mT @ term) * (1 - 0.5 / power)
        result += term
        if (abs(term) <= small).all():
            break
    return result


def _pairs(b: Array) -> Array:
    """For each weight, the sum of squared inner products between its clusters' vectors b."""
    products = b @ b.mT if b.shape[1] <= b.shape[2] else b.mT @ b
    return np.einsum("jab,jab->j", products, products) - (np.vecdot(b, b) ** 2).sum(axis=1)
