"""The design of a table that the user holds, in memory or mapped from a file."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from companion._design.base import Block, Design
from companion._design.terms import Columns, Term
from companion._limits import row_blocks
from companion._rows import read_groups, time_ranks
from companion._types import Array, Indices
from companion._validation import Numbers, as_numbers, as_table, as_vector, check_same_rows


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


def table_columns(table: Numbers) -> Columns:
    """A table's columns: one term, in the order given."""
    p = len(table.eps)
    return Columns(table.names, table.eps, [Term(None, slice(0, p), np.arange(p))])


def predictor_design(table: Numbers, intercept: bool) -> TableDesign:
    """The design of predictors alone, with no target."""
    nothing = np.empty((len(table.values), 0))
    return TableDesign(table.values, nothing, None, table_columns(table), intercept)


def table_design(
    X: Any, y: Any, sample_weight: Any = None, intercept: bool = True, groups: Any = None
) -> tuple[TableDesign, Numbers]:
    """Validate a user's regression problem. Returns its design, and y as it was read."""
    if not isinstance(intercept, bool | np.bool_):
        raise TypeError(f"fit_intercept must be True or False; got {intercept!r}.")
    table = as_table(X)
    if y is None:
        raise ValueError("A fit requires y to be passed, but the target y is None.")
    targets = as_numbers(y, "y")
    if len(targets.shape) > 1:
        raise ValueError(f"y must have one or two axes; got {1 + len(targets.shape)}.")
    check_same_rows(table, targets, ("X", "y"))
    weights = None if sample_weight is None else _weights(sample_weight, table, targets)
    columns = table_columns(table)
    design = TableDesign(table.values, targets.values, weights, columns, bool(intercept))
    design.groups = None if groups is None else read_groups(groups, table, targets)
    design.times = time_ranks(targets.labels if table.labels is None else table.labels)
    return design, targets


def _weights(sample_weight: Any, table: Numbers, targets: Numbers) -> Array:
    if np.isscalar(sample_weight):
        sample_weight = np.full(len(table.values), sample_weight)
    given = as_vector(sample_weight, "sample_weight")
    check_same_rows(table, given, ("X", "sample_weight"))
    check_same_rows(targets, given, ("y", "sample_weight"))
    weights = np.asarray(given.values[:, 0], dtype=float)
    if weights.min() < 0:
        raise ValueError(
            f"sample_weight must not be negative; row {weights.argmin()} is {weights.min():g}."
        )
    if not weights.any():
        raise ValueError("Every sample_weight is zero. At least one must be positive.")
    return weights
