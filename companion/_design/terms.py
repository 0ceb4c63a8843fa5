"""Terms: the named blocks into which a design's columns fall."""

from collections.abc import Hashable, Iterable, Sequence
from numbers import Integral
from typing import NamedTuple

import numpy as np

from companion._types import Array, Indices
from companion._validation import listed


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

    @property
    def inputs(self) -> int:
        """The number of inputs, which is one unless the term is a set."""
        return self.width // len(self.positions)


class Columns(NamedTuple):
    """What a design knows about its p columns."""

    names: Sequence[Hashable]
    eps: Array  # the relative rounding of the dtype that each came in
    terms: Sequence[Term]  # in order; to a solver, a table is one term with positions 0, 1, …
    predictors: Sequence[Term] = ()  # of a table with factors; else each column is a predictor

    def find(self, labels: Iterable[Hashable], argument: str) -> Indices:
        """The columns that some labels name. A factor's name stands for all of its dummies."""
        places: dict[Hashable, list[Sequence[int]]] = {}
        for j, name in enumerate(self.names):
            places.setdefault(name, []).append([j])
        for name, own, _ in self.predictors:
            if name != self.names[own.start]:
                places.setdefault(name, []).append(range(own.start, own.stop))
        spelled = {_spelling(name): name for name in places}
        found: list[int] = []
        for label in [labels] if isinstance(labels, str | Integral) else labels:
            name = label if label in places else spelled.get(_spelling(label), label)
            if name not in places:
                known = [term.name for term in self.predictors if term.width > 1] + [*self.names]
                raise ValueError(
                    f"X has no column {listed([label])}, which {argument} names. It has "
                    f"{listed(known)}."
                )
            if len(places[name]) > 1:
                raise ValueError(
                    f"{listed([label])} in {argument} is ambiguous: several columns, or a column "
                    "and a factor's level, have that name. Rename one of them."
                )
            found += places[name][0]
        return np.array(found, dtype=np.intp)

    @property
    def positions(self) -> Indices:
        """The position of each column within its term."""
        return np.concatenate([np.resize(term.positions, term.width) for term in self.terms])


def _spelling(name: Hashable) -> Hashable:
    """What is left of a name without the marks that formulas add: spaces, and T. before a level."""
    return name.replace(" ", "").replace("[T.", "[") if isinstance(name, str) else name
