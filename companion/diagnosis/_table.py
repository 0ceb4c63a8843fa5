"""Turn a table as users have it into a design, and remember where each column came from."""

from collections.abc import Hashable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from companion._design import TableDesign, design_of
from companion._tables import read_model
from companion._types import Array, Indices

_SAMPLE = 500


@dataclass
class Table:
    """A design, and the user's predictors behind its columns.

    A number is one column. A factor is one column for each level but its first.
    """

    design: TableDesign
    names: list[Hashable]  # of the predictors
    levels: dict[int, list[Hashable]]  # of those that are factors
    owner: Indices  # the predictor of each column
    missing: pd.Series  # the count of missing values, for each predictor that has any
    dropped: int  # rows
    notes: list[str]

    @cached_property
    def sizes(self) -> Indices:
        """How many columns each predictor has."""
        return np.bincount(self.owner)

    def label(self, column: int) -> Hashable:
        """A number's name, or ``factor[level]``."""
        return self.design.columns.names[column]

    @cached_property
    def sample(self) -> Array:
        """A few hundred rows, spread over the table, for recognising how a column was made."""
        rows = np.unique(np.linspace(0, self.design.rows - 1, _SAMPLE).astype(np.intp))
        return np.concatenate([block.X for block in self.design.take(rows).blocks()])


def read_table(X: Any, y: Any, missing: str) -> Table:
    """Validate and encode the arguments of ``diagnose``."""
    model = read_model(X, y, missing=missing)
    table = model.table
    levels = {j: list(one.levels) for j, one in enumerate(table.predictors) if one.levels}
    owner = np.repeat(
        np.arange(len(table.names)), [len(one.labels) for one in table.predictors] or 1
    )
    design, names = design_of(table), list(table.names)
    return Table(design, names, levels, owner, model.missing, model.dropped, model.notes)
