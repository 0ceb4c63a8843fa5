"""The sandwich for independent rows with unequal noise: HC2, with Bell and McCaffrey's df.

With residuals e and leverages h, which the book writes Pᵢᵢ, the meat is
``M = Σ qᵢqᵢᵀ·eᵢ²/(1 − hᵢ)``.

A weight's error is ``Σ aᵢεᵢ``. If a few rows hold most of ``Σ aᵢ²``, its variance is estimated
from a few residuals, and has few degrees of freedom:

    df = (Σ aᵢ²)² / (Σ aᵢ⁴ + Σ vᵢvⱼHᵢⱼ²),    vᵢ = aᵢ²/(1 − hᵢ),

where the last sum is over pairs of different rows and H is the hat matrix. That sum is taken
exactly among the rows of highest leverage. Every other row adds ``aᵢ²vᵢhᵢ``, which bounds its part.
"""

from collections.abc import Iterable

import numpy as np

from companion._types import Array
from companion.inference._least_squares import Meat, product, unit_rows
from companion.inference._rows import RowBlock, Rows, inflation, joined

#: The number of rows or clusters among which pairs are summed exactly. It sets only the cost.
PAIRED = 256
#: The rows that are remembered for contrasts. One that leans on more has at least this many df.
_LEVERS = 10
_ASSUMPTION = "Robust errors (HC2), which assume independent rows and allow unequal noise"


def robust_meats(rows: Rows, blocks: Iterable[RowBlock]) -> list[Meat]:
    """The meat of each target, from one pass over the blocks."""
    u = unit_rows(rows.bread.of_weights)
    matrices = np.zeros((rows.design.k, u.shape[1], u.shape[1]))
    total, squares = np.zeros(len(u)), np.zeros(len(u))
    highest: list[RowBlock] = []
    for block in blocks:
        restore = inflation(block.leverage)
        # A row that is fitted exactly shows nothing of its noise, and is given the average.
        sizes = np.where(restore[:, None] > 0, block.residuals, rows.sigma)
        for matrix, size in zip(matrices, sizes.T * np.sqrt(np.maximum(restore, 1)), strict=True):
            scores = block.Q * size[:, None]
            matrix += scores.T @ scores
        own, own_squares = sums_of_shares(u, block.Q, restore)
        total += own
        squares += own_squares
        highest = [_highest(joined([*highest, _highest(block)]))]
    top = highest[0]
    squares += _pairs_less_bound(rows, top, u)
    df = satterthwaite(total, squares, rows.df)
    levers = top.Q[np.argsort(inflation(top.leverage))[-_LEVERS:]]
    return [Meat(matrix, df, rows.df, "robust", _ASSUMPTION, levers=levers) for matrix in matrices]


def sums_of_shares(u: Array, Q: Array, restore: Array) -> tuple[Array, Array]:
    """``Σ aᵢ²`` and ``Σ aᵢ⁴·restoreᵢ`` for each weight, over the rows that show their noise."""
    shares = product(u, Q.T)
    shares *= shares
    total = shares @ (restore > 0)
    shares *= shares
    return total, shares @ restore


def satterthwaite(total: Array, squares: Array, most: float) -> Array:
    """The degrees of freedom ``total²/squares``, which lie between one and ``most``."""
    df = np.divide(total**2, squares, out=np.full(len(total), float(most)), where=squares > 1e-20)
    return np.clip(df, 1, most)


def _highest(block: RowBlock) -> RowBlock:
    if len(block.Q) <= PAIRED:
        return block
    chosen = np.argpartition(block.leverage, -PAIRED)[-PAIRED:]
    return RowBlock._make(part[chosen] for part in block)


def _pairs_less_bound(rows: Rows, block: RowBlock, u: Array) -> Array:
    """The exact sum over these rows' pairs, less the bound that was counted for them."""
    hat = block.Q @ block.Q.T.copy()  # the symmetric product is slower with few columns
    if rows.absorbed is not None:
        levels, roots = rows.absorbed[block.numbers], np.sqrt(rows.level_share[block.numbers])
        hat += (levels[:, None] == levels) * np.outer(roots, roots)
    hat *= hat
    np.fill_diagonal(hat, 0)
    shares = (block.Q @ u.T) ** 2
    v = shares * inflation(block.leverage)[:, None]
    return (v * (hat @ v - shares * block.leverage[:, None])).sum(axis=0)
