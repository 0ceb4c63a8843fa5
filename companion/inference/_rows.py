"""The rows of a least-squares fit, as the sandwiches need them: Q, and the residuals."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import groupby
from typing import NamedTuple

import numpy as np

from companion._design import Design
from companion._solvers.least_squares import LeastSquares
from companion._types import Array, Indices
from companion.inference._least_squares import Bread, product

#: A row whose leverage is within this of one is fitted exactly, to within the rounding of Q.
EXACT = 1e-7
#: The share of the information, and the shift in standard errors, at which a row decides a weight.
DECIDING_SHARE, DECIDING_SHIFT = 0.5, 2.0


class RowBlock(NamedTuple):
    """Some rows of positive weight, each multiplied by the root of its sample weight."""

    numbers: Indices  # (m,) their places in the design
    Q: Array  # (m, 1 + r) the intercept's column, or zeros, and then the others
    residuals: Array  # (m, k)
    leverage: Array  # (m,) including that of an absorbed factor


class Rows:
    """Reads a fit's rows in blocks, and allows for a factor that the design has absorbed."""

    def __init__(self, design: Design, fit: LeastSquares) -> None:
        self.design, self.fit, self.absorbed = design, fit, design.absorbed
        self.bread, self.df = Bread(design, fit.basis), fit.df
        if self.absorbed is not None:
            levels = int(np.count_nonzero(np.bincount(self.absorbed, self.weights)))
            self.df -= levels - design.intercept
        self.sigma = np.sqrt(fit.rss / self.df) if self.df > 0 else np.full(design.k, np.nan)
        #: Whether each row has been read, and has too little leverage and residual to decide a
        #: weight of the first target. The search for such a row need not read these again.
        self.harmless = np.zeros(design.rows, dtype=bool)

    @cached_property
    def weights(self) -> Array:
        """The sample weight of every row."""
        blocks = self.design.blocks()
        return np.concatenate([np.ones(len(X)) if w is None else w for X, _, w in blocks])

    @cached_property
    def level_share(self) -> Array:
        """Each row's share of its absorbed level, which is the leverage that the factor adds."""
        assert self.absorbed is not None
        totals = np.bincount(self.absorbed, self.weights)[self.absorbed]
        return self.weights / np.where(totals > 0, totals, 1)

    def blocks(self, chosen: Indices | None = None) -> Iterator[RowBlock]:
        """All the rows in order, or those that are chosen."""
        design, rank, start = self.design, self.fit.basis, 0
        x_mean, y_mean = design.factor.x_mean, design.factor.y_mean
        to_q = self.bread.of_weights[:-1]
        height = self.bread.height if self.absorbed is None else 0  # the levels span the ones
        for X, Y, weights in (design if chosen is None else design.take(chosen)).blocks():
            numbers = np.arange(start, start := start + len(X))
            numbers = numbers if chosen is None else chosen[numbers]
            Q = product(to_q.T, (X - x_mean).T).T
            residuals = Y - y_mean - Q[:, 1:] @ rank.target
            Q[:, 0] = height
            if weights is not None:
                if not (used := weights > 0).all():
                    numbers, Q, residuals = numbers[used], Q[used], residuals[used]
                roots = np.sqrt(weights[used, None])
                Q *= roots
                residuals *= roots
            leverage = np.einsum("ij,ij->i", Q, Q)
            if self.absorbed is not None:
                leverage += self.level_share[numbers]
            most = 1 / (1 - DECIDING_SHARE)  # the inflation of a row with less leverage than that
            reach = leverage * self.df * (most / DECIDING_SHIFT) ** 2 + most
            slight = residuals[:, 0] ** 2 * reach <= self.fit.rss[0]
            self.harmless[numbers] = slight & (leverage < DECIDING_SHARE)
            if len(numbers):
                yield RowBlock(numbers, Q, residuals, leverage)

    def gather(self, chosen: Indices | None = None) -> RowBlock:
        """The same rows in one block."""
        return joined(list(self.blocks(chosen)))


def joined(blocks: list[RowBlock]) -> RowBlock:
    """The rows of several blocks."""
    if len(blocks) == 1:
        return blocks[0]
    return RowBlock(*(np.concatenate(parts) for parts in zip(*blocks, strict=True)))


def stretches(blocks: Iterable[tuple[Array, ...]], n: int, count: int) -> Iterator[list[Array]]:
    """Join blocks of n rows in all into ``count`` stretches of about equal length."""
    seen = 0

    def stretch_of(block: tuple[Array, ...]) -> int:
        nonlocal seen
        seen += len(block[0])
        return (seen - len(block[0])) * count // n

    for _, own in groupby(blocks, stretch_of):
        yield [np.concatenate(parts) for parts in zip(*own, strict=True)]


def inflation(leverage: Array) -> Array:
    """``1/(1 − h)``, which restores the variance that the fit took from a residual.

    It is zero for a row that is fitted exactly, whose residual holds nothing to restore.
    """
    return (leverage < 1 - EXACT) / np.maximum(1 - leverage, EXACT)
