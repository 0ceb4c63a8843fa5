"""What a reader should know besides the dependencies."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from companion._solvers.stepwise import INFLATED
from companion._tables.missing import tally
from companion._validation import listed
from companion.diagnosis._analysis import Analysis
from companion.diagnosis._dependencies import Dependency
from companion.diagnosis._words import count, number

#: A leak is suspected if one column, or all together, leave less than this share of y's variance.
_LEAK_ALONE, _LEAK_TOGETHER = 2e-3, 1e-4
_FEWEST_SPARE_ROWS = 5


def alerts(analysis: Analysis) -> Iterator[str]:
    """What changes the meaning of the whole report: lost rows, or a target that is no target."""
    table, design, basis = analysis.table, analysis.design, analysis.basis
    if table.dropped:
        yield (
            f"Dropped {table.dropped:,} of {design.n + table.dropped:,} rows for missing values: "
            f"{tally(table.missing)}."
        )
    if analysis.fit is None:
        return
    if not analysis.spread:
        yield "y is constant, so there is nothing for the weights to explain."
        return
    if design.n <= _FEWEST_SPARE_ROWS + 2:
        return
    alone = (basis.target[:, 0] @ basis.full_root() / analysis.norms / analysis.spread) ** 2
    together = analysis.sigma**2 * (design.n - 1) / analysis.spread**2
    if alone.max() > 1 - _LEAK_ALONE:
        sources = alone > 1 - _LEAK_ALONE
    elif analysis.df >= _FEWEST_SPARE_ROWS and together < _LEAK_TOGETHER:
        effects = abs(analysis.fit.coef[:, 0]) * analysis.norms
        sources = effects > 0.02 * effects.max()
    else:
        return
    names = [table.names[j] for j in np.unique(table.owner[sources])]
    yield (
        f"y can be reproduced almost perfectly from {listed(names)}. Check that the target has "
        "not leaked into X: leave out any column that was computed from it."
    )


def notes(analysis: Analysis, rows: pd.DataFrame, dependencies: list[Dependency]) -> Iterator[str]:
    """Inflation that no equation accounts for, and how the columns were read."""
    n, rank = analysis.design.n, len(analysis.basis.independent)
    named = {name for dependency in dependencies for name in dependency.columns}
    inflated = rows.index[rows["verdict"].isin(["inflated", "imprecise", "inflated but precise"])]
    if unexplained := [name for name in inflated if name not in named]:
        yield (
            f"Inflated by several columns together, with no equation of their own: "
            f"{listed(unexplained)}."
        )
    chance = (n - 1) / (n - rank)
    if not analysis.wide and len(inflated) and chance > INFLATED / 4:
        yield (
            f"With {count(n, 'row')} for {count(rank, 'weight')}, even unrelated columns have "
            f"VIFs of about {number(chance, 2)} or more. Use fewer columns or more rows."
        )
    if analysis.fit is not None and not analysis.df and not analysis.wide:
        yield "There are as many weights as rows, so the fit is perfect and has no intervals."
    yield from analysis.table.notes
