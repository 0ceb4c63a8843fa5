"""The design whose columns are fixed combinations of another design's columns."""

from collections.abc import Hashable, Iterator, Sequence
from functools import cached_property

import numpy as np

from companion._design.base import Block, Design
from companion._design.summaries import Factor, Moments, column_squares
from companion._design.terms import Columns, Term
from companion._types import Array, Indices

#: The combined rows are kept between passes if they have no more entries than this (64 MB).
_KEPT = 2**23
#: How far a combination's square may cancel before the parent's Gram matrix is too coarse.
_CANCELLATION = 100
#: Columns are combined this many at a time, by those functions alone that are not zero on them.
_PANEL = 64


class CombinedDesign(Design):
    """The columns of ``X·matrix``, where X is the parent's and ``matrix`` is (p, m)."""

    def __init__(self, parent: Design, matrix: Array, names: Sequence[Hashable]) -> None:
        peaks, old = abs(matrix).argmax(axis=0), parent.columns
        columns = Columns(
            names, old.eps[peaks], [Term(None, slice(0, len(peaks)), np.arange(len(peaks)))]
        )
        super().__init__(
            columns, parent.k, parent.rows, parent.n, parent.total_weight, parent.intercept
        )
        self.parent, self.matrix, self.trials = parent, matrix, parent.trials
        self.groups, self.times = parent.groups, parent.times
        # The Gram matrix of lags is cheap. For a table it is cheaper to combine the rows first.
        self._from_gram = parent.trials is not None and not parent.wide

    def blocks(self) -> Iterator[Block]:
        return iter(self._kept) if self.rows * (self.p + self.k) <= _KEPT else self._combined()

    def take(self, rows: slice | Indices) -> "CombinedDesign":
        return CombinedDesign(self.parent.take(rows), self.matrix, self.columns.names)

    def _combined(self) -> Iterator[Block]:
        panels = [slice(start, start + _PANEL) for start in range(0, self.parent.p, _PANEL)]
        users = [np.flatnonzero(self.matrix[panel].any(axis=0)) for panel in panels]
        for X, Y, weights in self.parent.blocks():
            combined = np.zeros((self.p, len(X)))
            for panel, used in zip(panels, users, strict=True):
                combined[used] += self.matrix[panel, used].T @ X[:, panel].T
            yield Block(combined.T, Y, weights)

    @cached_property
    def _kept(self) -> list[Block]:
        return list(self._combined())

    def _moments(self) -> Moments:
        if self._from_gram:
            old, matrix = self.parent.moments, self.matrix
            xx = matrix.T @ old.xx @ matrix
            if (_CANCELLATION * xx.diagonal() >= old.xx.diagonal() @ matrix**2).all():
                return Moments(old.x_mean @ matrix, old.y_mean, xx, matrix.T @ old.xy, old.yy)
        return super()._moments()

    def residuals(self, coef: Array) -> tuple[Array, Array]:
        if not self._from_gram:
            return super().residuals(coef)
        gradient, rss = self.parent.residuals(self.matrix @ coef)
        return self.matrix.T @ gradient, rss

    def rounding(self, summary: Moments | Factor) -> Array:
        """A combination inherits the rounding of all its terms, however far they cancel."""
        return super().rounding(summary) + self._inherited

    @cached_property
    def _inherited(self) -> Array:
        if self._from_gram:
            moments = self.parent.moments
            squares = moments.norms**2 + self.total_weight * moments.x_mean**2
        else:
            squares = np.zeros(self.parent.p)
            for X, _, weights in self.parent.blocks():
                squares += column_squares(X) if weights is None else weights @ X**2
        return (self.parent.columns.eps * np.sqrt(squares)) @ abs(self.matrix)
