"""Designs made from other designs, whose summaries follow with no new pass over the rows."""

from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np

from companion._design.base import Block, Design
from companion._design.partialled import select_columns
from companion._design.summaries import Factor, Moments, column_squares, triangularise
from companion._types import Array, Indices

#: Beside the Gram matrix of so many columns, a pass over the rows costs next to nothing.
_MANY = 1000


class ScaledDesign(Design):
    """A design with column j multiplied by ``scale[j]``."""

    def __init__(self, parent: Design, scale: Array) -> None:
        super().__init__(
            parent.columns, parent.k, parent.rows, parent.n, parent.total_weight, parent.intercept
        )
        self.parent, self.scale, self.trials = parent, scale, parent.trials
        self.groups, self.times = parent.groups, parent.times

    @classmethod
    def standardized(cls, parent: Design) -> "ScaledDesign":
        """Columns of unit variance, or unit mean square without an intercept.

        A column that is constant but for rounding becomes zero.
        """
        spared = parent.p >= _MANY and not (parent.wide or parent.summarised)
        summary = lengths(parent)[0] if spared else parent.summary
        varies = summary.norms > parent.rounding(summary)
        return cls(parent, varies * parent.total_weight**0.5 / np.where(varies, summary.norms, 1))

    def blocks(self) -> Iterator[Block]:
        return (Block(X * self.scale, Y, weights) for X, Y, weights in self.parent.blocks())

    def take(self, rows: slice | Indices) -> "ScaledDesign":
        return ScaledDesign(self.parent.take(rows), self.scale)

    @property
    def summarised(self) -> bool:
        return self.parent.summarised

    @cached_property
    def means(self) -> tuple[Array, Array]:
        x_mean, y_mean = self.parent.means
        return x_mean * self.scale, y_mean

    def _moments(self) -> Moments:
        old, scale = self.parent.moments, self.scale[:, None]
        xx = old.xx * scale
        xx *= self.scale
        return Moments(old.x_mean * self.scale, old.y_mean, xx, old.xy * scale, old.yy)

    def _qr(self) -> Factor:
        old = self.parent.qr
        root = old.root * self.scale
        return Factor(old.x_mean * self.scale, old.y_mean, root, old.target, old.rss)

    def residuals(self, coef: Array) -> tuple[Array, Array]:
        gradient, rss = self.parent.residuals(self.scale[:, None] * coef)
        return self.scale[:, None] * gradient, rss


def lengths(design: Design) -> tuple[Factor, Array]:
    """A stand-in for a summary, with the right means and norms; and ``XᵀY``."""
    (squares, sums), y_sum = np.zeros((2, design.p)), np.zeros(design.k)
    products = np.zeros((design.p, design.k))
    for X, Y, roots in design.centred_blocks():
        squares, products = squares + column_squares(X), products + X.T @ Y
        sums, y_sum = sums + roots @ X, y_sum + roots @ Y
    step = design.intercept * sums / design.total_weight  # the error of the first means
    norms, (x_mean, y_mean) = np.sqrt(np.maximum(squares - step * sums, 0)), design.means
    summary = Factor(x_mean + step, y_mean, norms[None], np.zeros((1, design.k)), 0 * y_mean)
    return summary, products - step[:, None] * y_sum


class SelectedDesign(Design):
    """Some of the columns of a table, in ascending order."""

    def __init__(self, parent: Design, chosen: Indices) -> None:
        self.parent, self.chosen = parent, chosen
        columns, weight = select_columns(parent.columns, chosen), parent.total_weight
        super().__init__(columns, parent.k, parent.rows, parent.n, weight, parent.intercept)

    def blocks(self) -> Iterator[Block]:
        return (Block(X[:, self.chosen], Y, weights) for X, Y, weights in self.parent.blocks())

    def take(self, rows: slice | Indices) -> "SelectedDesign":
        return SelectedDesign(self.parent.take(rows), self.chosen)

    @cached_property
    def means(self) -> tuple[Array, Array]:
        return self.parent.means[0][self.chosen], self.parent.means[1]


class StackedDesign(Design):
    """The rows of several designs with the same columns, each of positive total weight."""

    def __init__(self, parts: Sequence[Design]) -> None:
        first = parts[0]
        self.parts, self._weights = parts, np.array([part.total_weight for part in parts])
        self._starts = np.cumsum([0, *(part.rows for part in parts)])
        rows, n = int(self._starts[-1]), sum(part.n for part in parts)
        super().__init__(first.columns, first.k, rows, n, self._weights.sum(), first.intercept)
        self.trials = None if first.trials is None else self._starts

    def blocks(self) -> Iterator[Block]:
        return (block for part in self.parts for block in part.blocks())

    def take(self, rows: slice | Indices) -> "StackedDesign":
        chosen = np.sort(np.arange(self.rows)[rows])
        shares = np.split(chosen, np.searchsorted(chosen, self._starts[1:-1]))
        pieces = zip(self.parts, shares, self._starts[:-1], strict=True)
        return StackedDesign([part.take(own - start) for part, own, start in pieces if own.size])

    def _pooled(self, means: list[Array]) -> tuple[Array, Array]:
        """The overall mean, and one row per part that carries the spread between the parts."""
        offsets = np.array(means) - means[0]
        centre = self._weights @ offsets / self.total_weight
        return means[0] + centre, np.sqrt(self._weights)[:, None] * (offsets - centre)

    def _moments(self) -> Moments:
        own = [part.moments for part in self.parts]
        x_mean, X = self._pooled([moments.x_mean for moments in own])
        y_mean, Y = self._pooled([moments.y_mean for moments in own])
        total = Moments(x_mean, y_mean, X.T @ X, X.T @ Y, column_squares(Y))
        for moments in own:
            total.xx += moments.xx
            total.xy += moments.xy
            total.yy += moments.yy
        return total

    def _qr(self) -> Factor:
        if self.wide:
            return super()._qr()
        own = [part.qr for part in self.parts]
        x_mean, X = self._pooled([factor.x_mean for factor in own])
        y_mean, Y = self._pooled([factor.y_mean for factor in own])
        blocks = [(X, Y), *((factor.root, factor.target) for factor in own if len(factor.root))]
        root, target, rss = triangularise(blocks, self.p, self.k)
        return Factor(x_mean, y_mean, root, target, rss + sum(factor.rss for factor in own))
