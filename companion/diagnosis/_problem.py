"""The designs behind a diagnosis, and the user's predictors behind their columns."""

from collections.abc import Hashable, Iterable, Sequence
from functools import cached_property

import numpy as np

from companion._design import Design, design_of
from companion._tables import Model, Predictor
from companion._types import Array, Indices, Mask
from companion._validation import listed
from companion.diagnosis._absorption import absorb

_SAMPLE = 500


class Layout:
    """Which columns belong to which predictor. An absorbed factor comes last."""

    def __init__(self, predictors: Sequence[Predictor], absorbed_levels: int) -> None:
        self.predictors, self.absorbed_levels = predictors, absorbed_levels
        self.names = [one.name for one in predictors]
        #: For each column: a number's name, or ``factor[level]``.
        self.labels: list[Hashable] = [label for one in predictors for label in one.labels]
        #: How many columns each predictor has, and the predictor of each column.
        self.sizes: Indices = np.array([len(one.labels) for one in predictors])
        self.owner: Indices = np.repeat(np.arange(len(predictors)), self.sizes)
        self.starts: Indices = np.cumsum(self.sizes) - self.sizes
        #: The place of the absorbed factor among the predictors, if there is one.
        self.absorbed = len(predictors) - 1 if absorbed_levels else None

    def columns(self, predictor: int | np.integer) -> Indices:
        """The columns of one predictor."""
        return self.starts[predictor] + np.arange(self.sizes[predictor])

    def name(self, column: int | np.integer) -> Hashable:
        """The name of the predictor to which a column belongs."""
        return self.names[self.owner[column]]

    def quoted(self, columns: Iterable[int]) -> str:
        """The predictors of some columns, for a sentence."""
        return listed(list(dict.fromkeys(self.name(j) for j in sorted(columns))), most=8)

    def in_block(self, columns: Indices) -> Mask:
        """Whether each column is one of several that code a factor or a term."""
        return self.sizes[self.owner[columns]] > 1


class Problem:
    """A model's rows, which only live for as long as the report is being written.

    Dependencies are sought in ``design``, and the weights are estimated from ``within``. They are
    one design unless a factor is absorbed.
    """

    def __init__(self, model: Model) -> None:
        table, absorbed = model.table, model.absorbed
        #: Sample weights are divided by this, to average one, so that their total is n.
        self.weight_unit = 1.0
        if (sample_weight := table.sample_weight) is not None:
            self.weight_unit = float(sample_weight[sample_weight > 0].mean())
            table = table._replace(sample_weight=sample_weight / self.weight_unit)
        predictors = list(table.predictors) or [Predictor(name, [name]) for name in table.names]
        self.model, self.design = model, design_of(table)
        self.within: Design = self.design
        levels = 0
        if absorbed:
            self.design, self.within = absorb(table, absorbed)
            predictors.append(Predictor(absorbed.name, self.design.columns.names[self.within.p :]))
            levels = int(np.count_nonzero(np.bincount(absorbed.codes, table.sample_weight)))
        self.layout = Layout(predictors, levels)

    @cached_property
    def sample(self) -> Array:
        """A few hundred rows, in order of any times, that show how a column was made."""
        design = self.design
        rows = np.unique(np.linspace(0, design.rows - 1, _SAMPLE).astype(np.intp))
        if design.times is not None:
            rows = np.argsort(design.times, kind="stable")[rows]
        return np.concatenate([block.X for block in design.take(rows).blocks()])

    def row_name(self, row: int) -> Hashable:
        """A row's label in the user's table, or else its position."""
        labels = self.model.table.X.labels
        return row if labels is None else labels[row : row + 1].tolist()[0]
