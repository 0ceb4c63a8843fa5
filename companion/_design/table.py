"""The design of a table that the user holds, in memory or mapped from a file."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from companion._design.base import Block, Design
from companion._design.terms import Columns, Term
from companion._limits import row_blocks
from companion._tables import Predictor, Table, read_table
from companion._types import Array, Indices
from companion._validation import Numbers


class TableDesign(Design):
    """The rows of X (rows, p) and Y (rows, k), or only those listed in ``chosen``."""

    def __init__(
        self,
        X: NDArray[Any],
        Y: NDArray[Any],
        weights: Array | None,
        columns: Columns,
        intercept: bool,
        chosen: Indices | None = None,
    ) -> None:
        self._X, self._Y, self._weights, self._chosen = X, Y, weights, chosen
        rows = len(X if chosen is None else chosen)
        n, weight = rows, float(rows)
        if weights is not None:
            used = weights if chosen is None else weights[chosen]
            n, weight = int(np.count_nonzero(used)), float(used.sum())
        super().__init__(columns, Y.shape[1], rows, n, weight, intercept)

    def blocks(self) -> Iterator[Block]:
        for block in row_blocks(self.rows, self.p + self.k):
            rows = block if self._chosen is None else self._chosen[block]
            yield Block(
                np.asarray(self._X[rows], dtype=float),
                np.asarray(self._Y[rows], dtype=float),
                None if self._weights is None else self._weights[rows],
            )

    @property
    def summarised(self) -> bool:
        return "moments" in vars(self)

    def take(self, rows: slice | Indices) -> "TableDesign":
        part = self._on_rows(rows)
        part.groups = None if self.groups is None else self.groups[rows]
        part.times = None if self.times is None else self.times[rows]
        return part

    def _on_rows(self, rows: slice | Indices) -> "TableDesign":
        X, Y, weights = self._X, self._Y, self._weights
        if isinstance(rows, slice) and self._chosen is None:
            weights = None if weights is None else weights[rows]
            return TableDesign(X[rows], Y[rows], weights, self.columns, self.intercept)
        chosen = np.asarray(rows) if self._chosen is None else self._chosen[rows]
        return TableDesign(X, Y, weights, self.columns, self.intercept, chosen)


def table_columns(table: Numbers, predictors: Sequence[Predictor] = ()) -> Columns:
    """A table's columns, in the order given."""
    p, terms, start = len(table.eps), [], 0
    for one in predictors:
        width = len(one.labels)
        terms.append(Term(one.name, slice(start, start + width), np.arange(width)))
        start += width
    return Columns(table.names, table.eps, [Term(None, slice(0, p), np.arange(p))], terms)


def predictor_design(table: Numbers, intercept: bool) -> TableDesign:
    """The design of numeric predictors alone, with no target."""
    nothing = np.empty((len(table.values), 0))
    return TableDesign(table.values, nothing, None, table_columns(table), intercept)


def design_of(table: Table, intercept: bool = True) -> TableDesign:
    """The design of a table that has been read. It has no targets if the table has none."""
    if not isinstance(intercept, bool | np.bool_):
        raise TypeError(f"fit_intercept must be True or False; got {intercept!r}.")
    X, columns = table.X.values, table_columns(table.X, table.predictors)
    Y = np.empty((len(X), 0)) if table.y is None else table.y.values
    design = TableDesign(X, Y, table.sample_weight, columns, bool(intercept))
    design.groups, design.times = table.groups, table.times
    return design


def table_design(
    X: Any, y: Any, sample_weight: Any = None, intercept: bool = True, groups: Any = None
) -> tuple[TableDesign, Numbers]:
    """Validate a user's regression problem. Returns its design, and y as it was read."""
    table = read_table(X, y, sample_weight, groups, intercept)
    return design_of(table, intercept), table.targets
