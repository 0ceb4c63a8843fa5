"""Terms: the named blocks into which a design's columns fall."""

from collections.abc import Hashable, Sequence
from typing import NamedTuple

import numpy as np

from companion._types import Array, Indices


class Term(NamedTuple):
    """Adjacent columns that belong together: a factor, an input's lags, or a set of inputs.

    ``positions`` gives the places of the columns along an axis: their lags, or else 0, 1, 2 and so
    on. A set of several inputs repeats those positions once for each input.
    """

    name: Hashable
    columns: slice
    positions: Indices

    @property
    def width(self) -> int:
        """The number of columns."""
        return int(self.columns.stop - self.columns.start)


class Columns(NamedTuple):
    """What a design knows about its p columns."""

    names: Sequence[Hashable]
    eps: Array  # the relative rounding of the dtype that each came in
    terms: Sequence[Term]  # in order; to a solver, a table is one term with positions 0, 1, …

    @property
    def positions(self) -> Indices:
        """The position of each column within its term."""
        return np.concatenate([np.resize(term.positions, term.width) for term in self.terms])
