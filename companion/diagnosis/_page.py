"""What the printed report says, and in what order, whatever its medium."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from companion._validation import listed
from companion.diagnosis._consequences import ASK_FOR_Y, YOUR_QUESTION
from companion.diagnosis._dependencies import Dependency, repeated
from companion.diagnosis._problem import Layout
from companion.diagnosis._verdicts import VERDICTS
from companion.diagnosis._weights import LEVEL, Weights
from companion.diagnosis._words import count, interval, number, p_value

_MOST_FINDINGS, _MOST_ROWS, _WORST_ROWS = 12, 30, 15
_MEANINGS = {
    "constant": "Constant",
    "not identifiable": "Not identifiable, so no amount of such data can determine their weights",
    "imprecise": "Imprecise, because other columns nearly repeat them",
    "inflated": "Inflated, with a VIF of 10 or more",
    "inflated but precise": "Inflated, but still estimated precisely",
}
_AS_A_WHOLE = "Inflated, but clear in a joint test; see .weights for the single weights"
_SMALL = "Inflated and possibly zero, but known to be small beside the noise"


class Finding(NamedTuple):
    """A dependency as it is printed."""

    equation: str
    strength: str
    remedy: str


class Remarks(NamedTuple):
    """What a report says besides its table and its dependencies."""

    alerts: list[str]
    assumptions: list[str]
    notes: list[str]
    estimated: bool  # whether there is a target that varies


class Page(NamedTuple):
    """The parts of a report from top to bottom, as plain text."""

    title: str
    alerts: list[str]
    assumptions: list[str]
    summary: list[tuple[str, str]]  # a verdict, and a sentence on the predictors that have it
    findings: list[Finding]
    more: str  # on the findings that are left out
    header: list[str]
    rows: list[list[str]]  # the name, the verdict, then numbers
    notes: list[str]


def lay_out(
    weights: Weights,
    table: pd.DataFrame,
    dependencies: list[Dependency],
    remarks: Remarks,
    condition: tuple[float, bool] | None,
) -> Page:
    """Arrange a report. ``condition`` is the largest condition index, and whether it is centred."""
    title = f"Diagnosis of {count(len(table), 'predictor')} on {count(weights.n, 'row')}"
    distinct = len(dependencies) - len(repeated(dependencies))
    summary, findings = _summary(table), list(_findings(dependencies[:distinct][:_MOST_FINDINGS]))
    hidden = len(dependencies) - len(findings)
    cured = ", which the same remedies cure" if len(findings) == distinct else ""
    more = f"… and {hidden:,} more in .dependencies{cured}." if hidden else ""

    shown, notes = table, list(remarks.notes)
    if weights.wide:
        shown = table[np.isfinite(table["vif"])]
    elif len(table) > _MOST_ROWS:
        badness = table["verdict"].map(VERDICTS.index)
        shown = table.iloc[np.lexsort((-table["se_factor"], badness))[:_WORST_ROWS]]
        notes.insert(0, f"These are the worst {len(shown)} of the {len(table):,} rows of .table.")
    if len(shown):
        notes += _key(weights.layout, remarks.estimated, findings, condition)
    header = ["predictor", "verdict", "VIF", "SE ×"]
    header += ["estimate", "95% interval"] * remarks.estimated
    rows = list(_rows(weights.layout, shown, remarks.estimated))
    return Page(
        title, remarks.alerts, remarks.assumptions, summary, findings, more, header, rows, notes
    )


def _summary(table: pd.DataFrame) -> list[tuple[str, str]]:
    verdicts, factors = table["verdict"].to_numpy(), table["se_factor"].to_numpy()
    meanings = np.array([_MEANINGS.get(verdict, "") for verdict in verdicts], dtype=object)
    if "p" in table:
        clear, several = table["p"].to_numpy() < 1 - LEVEL, table["df"].to_numpy() > 1
        meanings[(verdicts == "inflated but precise") & ~clear] = _SMALL
        meanings[(verdicts == "inflated but precise") & several & clear] = _AS_A_WHOLE
    if troubles := [
        (verdicts[own][0], f"{meaning}: {listed(list(table.index[own]), most=8)}.")
        for meaning in [*_MEANINGS.values(), _AS_A_WHOLE, _SMALL]
        if (own := meanings == meaning).any()
    ]:
        return troubles
    calm = "No predictor is seriously inflated by correlation, so none needs a remedy for it."
    if factors.max() >= 2:
        worst = listed([table.index[factors.argmax()]])
        calm += f" The worst is {worst}, with {number(factors.max(), 2)} times the standard error."
    return [(VERDICTS[-1], calm)]


def _findings(dependencies: list[Dependency]) -> Iterator[Finding]:
    """Each remedy is written out once."""
    first: dict[str, int] = {}
    for k, one in enumerate(dependencies, 1):
        remedy = one.remedy
        for closing in (ASK_FOR_Y, YOUR_QUESTION):
            if any(said.endswith(closing) for said in first):
                remedy = remedy.removesuffix(f" {closing}")
        earlier = first.setdefault(one.remedy, k)
        yield Finding(
            one.equation, _strength(one), remedy if earlier == k else f"As for {earlier}."
        )


def _strength(dependency: Dependency) -> str:
    left = 1 - dependency.r_squared
    if dependency.exact or np.isnan(left):
        return "exact" * (dependency.exact and dependency.kind != "wide")
    if left < 1e-6:
        return "R² > 0.999999"
    return f"R² = {dependency.r_squared:.{1 - int(np.floor(np.log10(left)))}f}"


def _rows(layout: Layout, shown: pd.DataFrame, estimated: bool) -> Iterator[list[str]]:
    predictors = {one.name: one for one in layout.predictors}
    for name, row in zip(shown.index, shown.itertuples(index=False), strict=True):
        one, label = predictors[name], f"{name} ({row.df:,} columns)"
        if row.df == 1:
            label = str(one.labels[0])
        elif one.levels or row.df != len(one.labels):
            label = f"{name} ({row.df + 1:,} levels)"
        cells = [label, row.verdict, number(row.vif), number(row.se_factor)]
        if estimated and row.df > 1 and not np.isnan(row.p):
            cells += [f"F = {number(row.F)}", p_value(row.p)]
        elif estimated:
            cells += interval(row.estimate, row.lower, row.upper)
        yield cells


def _key(
    layout: Layout, estimated: bool, findings: list[Finding], condition: tuple[float, bool] | None
) -> Iterator[str]:
    key = "SE × is how many times wider an interval is than if the columns were uncorrelated."
    if layout.sizes.max() > 1:
        key += (
            " A predictor of several columns has a generalised VIF, which grows with their number"
        )
        weighted = estimated and layout.sizes[: layout.absorbed].max() > 1
        key += ", and a joint test; its estimates are in .weights." if weighted else "."
        if any("f(" in finding.equation for finding in findings):
            key += " f(…) is a combination of its columns: for a factor, one value for each level."
    if condition:
        form = "centred" if condition[1] else "uncentred"
        key += f" The largest condition index is {number(condition[0])} ({form})."
    yield key
