"""What a reader should know besides the dependencies."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from companion._tables.missing import tally
from companion._validation import listed
from companion.diagnosis._analysis import Analysis
from companion.diagnosis._dependencies import Dependency
from companion.diagnosis._stepwise import INFLATED
from companion.diagnosis._words import count, number

#: A leak is suspected if one column, or all together, leave less than this share of y's variance.
_LEAK_ALONE, _LEAK_TOGETHER = 2e-3, 1e-4
_FEWEST_SPARE_ROWS = 5


def alerts(analysis: Analysis) -> Iterator[str]:
    """What changes the meaning of the whole report: lost rows, or a doubtful target or fit."""
    model = analysis.problem.model
    if model.dropped:
        yield (
            f"Dropped {model.dropped:,} of {analysis.design.rows + model.dropped:,} rows for "
            f"missing values: {tally(model.missing)}."
        )
    if analysis.noise is None:
        return
    if not analysis.spread:
        within = " within each absorbed level" * (analysis.layout.absorbed is not None)
        yield f"y is constant{within}, so there is nothing for the weights to explain."
        return
    if analysis.noise.drift:
        yield (
            "The residuals and some columns drift over the rows, as unrelated random walks do, so "
            "a close fit is no evidence of a relation. Diagnose the changes from one row to the "
            "next, as with .diff().dropna(), before reading any weight."
        )
    elif analysis.noise.kind != "serial" and not (model.fit and model.fit.family):
        # Series that share a trend reproduce each other with no leak at all.
        yield from _leak(analysis)
    yield from _deciding_row(analysis)


def _leak(analysis: Analysis) -> Iterator[str]:
    n, basis, estimate = analysis.design.n, analysis.basis, analysis.weights.fitted()
    if n <= _FEWEST_SPARE_ROWS + 2:
        return
    p, norms = analysis.weights.p, analysis.norms
    alone = (basis.target[:, 0] @ basis.full_root() / norms / analysis.spread)[:p] ** 2
    together = estimate.sigma**2 * (n - 1) / analysis.spread**2
    if alone.max() > 1 - _LEAK_ALONE:
        sources = alone > 1 - _LEAK_ALONE
    elif estimate.df_resid >= _FEWEST_SPARE_ROWS and together < _LEAK_TOGETHER:
        effects = abs(estimate.coef) * norms[:p]
        sources = effects >= 0.02 * effects.max()
    else:
        return
    names = list(dict.fromkeys(analysis.layout.name(j) for j in np.flatnonzero(sources)))
    yield (
        f"y can be reproduced almost perfectly from {listed(names)}. Check that the target has "
        "not leaked into X: leave out any column that was computed from it."
    )


def _deciding_row(analysis: Analysis) -> Iterator[str]:
    assert analysis.noise is not None
    deciding, estimate = analysis.noise.deciding, analysis.noise.estimate
    if deciding is None or estimate.df_resid < _FEWEST_SPARE_ROWS:
        return
    row = listed([analysis.problem.row_name(deciding.row)])
    name, weight = listed([analysis.layout.labels[deciding.column]]), estimate.coef[deciding.column]
    predictor = analysis.layout.predictors[analysis.layout.owner[deciding.column]]
    if np.isnan(deciding.without):
        if not predictor.levels or predictor.variables:  # a table's lone levels have their own note
            yield f"Row {row} alone determines the weight of {name}. Check that row."
    else:
        yield (
            f"Row {row} decides the weight of {name}, which is {number(weight)} with it and "
            f"{number(deciding.without)} without. Check that row."
        )


def assumptions(analysis: Analysis) -> Iterator[str]:
    """What model the figures are for, where that is not plain, and what its errors assume."""
    model, layout = analysis.problem.model, analysis.layout
    if model.fit and model.fit.family:
        yield (
            f"The model is a {model.fit.family}. Its weights are on the scale of its link, and its "
            "rows are weighted as in its fit."
        )
    elif model.table.y is not None and _is_binary(model.table.y.values):
        yield (
            "y is 0 or 1, so this is a linear probability model: a weight is a change in "
            "probability. For log odds, pass a logit that statsmodels has fitted."
        )
    if layout.absorbed is not None:
        yield (
            f"{listed([layout.names[-1]])} has {layout.absorbed_levels:,} levels and is absorbed: "
            "the other weights compare rows within a level, and it has none of its own."
        )
    if analysis.noise is not None and analysis.spread and analysis.noise.estimate.df_resid > 0:
        yield analysis.noise.reason


def _is_binary(y: np.ndarray) -> bool:
    return bool(y.min() == 0 and y.max() == 1 and ((y == 0) | (y == 1)).all())


def notes(
    analysis: Analysis,
    rows: pd.DataFrame,
    dependencies: list[Dependency],
    centred: dict[int, float],
) -> Iterator[str]:
    """Inflation that no equation accounts for, and how the columns were read.

    ``centred`` has the VIFs, once centred, of the products that centring would leave uninflated.
    """
    if centred:
        each = ", ".join(f"{listed([rows.index[j]])} ({number(centred[j])})" for j in centred)
        yield f"A product is judged by its VIF once centred, as its interval is the same: {each}."
    n, rank, estimate = (
        analysis.design.n,
        len(analysis.basis.independent),
        analysis.weights.estimate,
    )
    named = {name for dependency in dependencies for name in dependency.columns}
    verdicts = zip(analysis.layout.names, rows["verdict"].tolist(), strict=True)
    inflated = [name for name, verdict in verdicts if verdict.startswith(("inflated", "imprecise"))]
    if unexplained := [name for name in inflated if name not in named]:
        yield (
            f"Inflated by several columns together, with no equation of their own: "
            f"{listed(unexplained)}."
        )
    chance = (n - 1) / (n - rank)
    if not analysis.wide and inflated and chance > INFLATED / 4:
        yield (
            f"With {count(n, 'row')} for {count(rank, 'weight')}, even unrelated columns have "
            f"VIFs of about {number(chance, 2)} or more. Use fewer columns or more rows."
        )
    if estimate is not None and estimate.df_resid <= 0 and not analysis.wide:
        yield "There are as many weights as rows, so the fit is perfect and has no intervals."
    elif analysis.noise is not None and analysis.noise.kind == "clustered" and analysis.spread:
        untested = (rows["p"].isna() & np.isfinite(rows["se_factor"])).iloc[
            : analysis.layout.absorbed
        ]
        if untested.any():
            yield (
                f"No test is possible for {listed(list(untested.index[untested]))}: clustered "
                "errors need more groups than weights, and say nothing about a weight that rests "
                "on one group."
            )
    yield from analysis.problem.model.notes
