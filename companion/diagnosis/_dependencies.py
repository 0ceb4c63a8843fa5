"""Gather a table's dependencies, exact ones first, in terms of the user's predictors."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from companion._types import EPS, Indices
from companion._validation import listed
from companion.diagnosis._analysis import Analysis
from companion.diagnosis._consequences import Consequences
from companion.diagnosis._equations import Equation, exact_equation, near_equation, write
from companion.diagnosis._near_dependencies import find_near
from companion.diagnosis._remedies import Adviser
from companion.diagnosis._words import count, number, printable
from companion.inference import FTest


@dataclass(frozen=True, repr=False)
class Dependency:
    """Predictors of which one is, exactly or nearly, a combination of the others and a constant.

    Attributes
    ----------
    columns : tuple
        The names of the predictors that take part, in the order of the table.
    exact : bool
        Whether it holds to within the rounding of the columns' dtypes.
    equation : str
        The dependency in the columns' units. ``f(a)`` is a number for each level of a factor.
        Where there are too many equations to read, it is one sentence about them all.
    r_squared : float
        The share of the left side's variance that the right side explains; NaN for a sentence
        about near dependencies.
    kind : str
        The cause: "constant", "duplicate", "sum", "shares", "dummies", "nested", "levels",
        "powers", "product", "pair", "combination", "crowd" or "wide".
    remedy : str
        What it means for the weights, and what to do about it. A column is only to be dropped if
        it repeats others by definition.
    test : FTest or None
        The joint test that none of these predictors matters; None without y, or if the data
        allow no test.

    Examples
    --------
    >>> X = pd.DataFrame({"celsius": [3, 11, 18, 25], "fahrenheit": [37.4, 51.8, 64.4, 77]})
    >>> (dependency,) = cp.diagnose(X).dependencies
    >>> dependency.equation, dependency.exact
    ('fahrenheit = 1.8·celsius + 32', True)
    """

    columns: tuple[Hashable, ...]
    exact: bool
    equation: str
    r_squared: float
    kind: str
    remedy: str
    test: FTest | None = field(default=None, compare=False)

    def __str__(self) -> str:
        return printable(self.equation)

    def __repr__(self) -> str:
        return printable(f"Dependency({self.equation!r}, kind={self.kind!r})")


def find_dependencies(analysis: Analysis, rows: pd.DataFrame) -> list[Dependency]:
    """Every dependency once: the exact ones, then the near ones from the tightest down.

    Those that are ``repeated`` come last. ``rows`` holds the predictors' verdicts.
    """
    adviser, circuits = Adviser(analysis, Consequences(analysis, rows)), analysis.circuits
    exact = [exact_equation(analysis, combination) for combination in circuits.combinations]
    found = [_exact_crowd(adviser, columns) for columns in circuits.crowds]
    found += _from_equations(adviser, sorted(exact, key=lambda equation: equation.columns[-1]))
    if not analysis.wide:
        found += _near(adviser, exact)
        found += _constants(analysis)
    repeats = repeated(found)
    return sorted(found, key=lambda one: (not one.exact, one in repeats))


def _near(adviser: Adviser, exact: list[Equation]) -> Iterator[Dependency]:
    analysis = adviser.analysis
    if analysis.constant.all():
        return
    turned = analysis.directions
    identities, rank = list(_identities(analysis, exact)), analysis.alphabetical[turned.columns]
    sets, crowds = find_near(turned, analysis.design.n, identities, rank)
    for members, leaders in crowds:
        yield _near_crowd(adviser, turned.columns[members], turned.columns[leaders])
    near = [near_equation(analysis, places) for places in sets]
    yield from _from_equations(adviser, sorted(near, key=lambda equation: equation.unexplained))


def repeated(dependencies: list[Dependency]) -> set[Dependency]:
    """The near dependencies among powers or products that the remedy for a larger one cures."""
    made = {one: set(one.columns) for one in dependencies if one.kind in ("powers", "product")}
    return {
        one
        for one in made
        if not one.exact
        and any(one.kind == other.kind and made[one] < made[other] for other in made)
    }


def _names(analysis: Analysis, columns: Indices) -> tuple[Hashable, ...]:
    return tuple(analysis.layout.names[j] for j in np.unique(analysis.layout.owner[columns]))


def _identities(analysis: Analysis, exact: list[Equation]) -> Iterator[tuple[int, list[int]]]:
    """Each left-out number that is a combination of kept ones, by place among the directions."""
    turned, layout = analysis.directions, analysis.layout
    place = {column: k for k, column in enumerate(turned.columns.tolist())}
    for equation in exact:
        *parts, total = sorted(place[column] for column in equation.columns.tolist())
        numbers = (layout.sizes[layout.owner[equation.columns]] == 1).all()
        if numbers and parts[-1] < len(turned.inverse) <= total:
            yield total, parts


def _from_equations(adviser: Adviser, equations: list[Equation]) -> Iterator[Dependency]:
    analysis = adviser.analysis
    groups: dict[tuple[Hashable, ...], list[Equation]] = {}
    for equation in equations:
        groups.setdefault(_names(analysis, equation.columns), []).append(equation)
    for names, (first, *others) in groups.items():
        kind, remedy = adviser.on_equation(first, 1 + len(others))
        text = write(analysis, first)
        if kind == "nested" and others:
            owners = analysis.layout.owner[first.columns]
            subject = analysis.layout.names[owners[first.subject]]
            text = f"{subject} = f({names[names[0] == subject]})"
        test = adviser.consequences.test(first.columns)
        yield Dependency(names, first.exact, text, 1 - first.unexplained, kind, remedy, test)


def _constants(analysis: Analysis) -> Iterator[Dependency]:
    layout = analysis.layout
    for column in np.flatnonzero(analysis.constant).tolist():
        name, levels = layout.labels[column], layout.predictors[layout.owner[column]].levels
        value = listed(levels) if len(levels) == 1 else number(analysis.means[column], 6, trim=True)
        remedy = "It never varies, and the model already has an intercept. Drop it."
        if layout.sizes[layout.owner[column]] > 1:
            remedy = "No row has this combination, so it has no weight. Merge it with another."
        elif _rounded_away(analysis, column):
            remedy = (
                "It varies by no more than the rounding of its dtype, so it counts as constant. If "
                "the differences are real, convert it to float64."
            )
        yield Dependency((layout.name(column),), True, f"{name} = {value}", 1.0, "constant", remedy)


def _rounded_away(analysis: Analysis, column: int) -> bool:
    """Whether a column that counts as constant has low precision, and differing values."""
    X, weights = analysis.problem.model.table.X, analysis.problem.model.table.sample_weight
    if column >= len(X.eps) or X.eps[column] == EPS:
        return False
    return bool(np.ptp(X.values[slice(None) if weights is None else weights > 0, column]))


def _these(analysis: Analysis, columns: Indices) -> str:
    names = _names(analysis, columns)
    return f"{count(len(names), 'predictor')} ({listed(names, most=8 if len(names) <= 8 else 4)})"


def _exact_crowd(adviser: Adviser, columns: Indices) -> Dependency:
    analysis, design = adviser.analysis, adviser.analysis.design
    if analysis.wide:
        text = (
            f"More weights than rows: {count(design.n, 'row')} cannot determine "
            f"{count(design.p, 'weight')} and an intercept"
        )
    else:
        rank = int(np.isin(analysis.basis.independent, columns).sum())
        text = f"{_these(analysis, columns)} vary in only {count(rank, 'direction')}"
    test = None if analysis.wide else adviser.consequences.test(columns)
    return Dependency(_names(analysis, columns), True, text, 1.0, *adviser.on_crowd(columns), test)


def _near_crowd(adviser: Adviser, columns: Indices, leaders: Indices) -> Dependency:
    analysis = adviser.analysis
    names, few = _names(analysis, columns), _names(analysis, leaders)
    text = f"{_these(analysis, columns)} move together"
    if len(names) == len(columns):
        explain = f"{listed(few)} explains" if len(few) == 1 else f"{len(few):,} of them explain"
        text += f": {explain} at least 90% of each of the rest"
    advice, test = adviser.on_crowd(columns, int(leaders[0])), adviser.consequences.test(columns)
    return Dependency(names, False, text, np.nan, *advice, test)
