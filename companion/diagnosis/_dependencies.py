"""Gather a table's dependencies, exact ones first, in terms of the user's predictors."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass

import numpy as np

from companion._types import Indices
from companion._validation import listed
from companion.diagnosis._analysis import Analysis
from companion.diagnosis._equations import Equation, exact_equation, near_equation, write
from companion.diagnosis._near_dependencies import find_near
from companion.diagnosis._remedies import Adviser
from companion.diagnosis._words import count, number


@dataclass(frozen=True)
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
        What to do about it.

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

    def __str__(self) -> str:
        return self.equation


def find_dependencies(analysis: Analysis) -> list[Dependency]:
    """Every dependency once: the exact ones, then the near ones from the tightest down.

    Those that are ``repeated`` come last.
    """
    adviser, circuits = Adviser(analysis), analysis.circuits
    exact = [exact_equation(analysis, combination) for combination in circuits.combinations]
    found = [_crowd(adviser, columns, exact=True) for columns in circuits.crowds]
    found += _from_equations(adviser, sorted(exact, key=lambda equation: equation.columns[-1]))
    if not analysis.wide:
        turned = analysis.directions
        sets, crowds = find_near(turned, analysis.design.n, list(_identities(analysis, exact)))
        near = [near_equation(analysis, places) for places in sets]
        found += [_crowd(adviser, turned.columns[places], exact=False) for places in crowds]
        found += _from_equations(adviser, sorted(near, key=lambda equation: equation.unexplained))
        found += _constants(analysis)
    repeats = repeated(found)
    return sorted(found, key=lambda one: (not one.exact, one in repeats))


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
    return tuple(analysis.table.names[j] for j in np.unique(analysis.table.owner[columns]))


def _identities(analysis: Analysis, exact: list[Equation]) -> Iterator[tuple[int, list[int]]]:
    """Each left-out number that is a combination of kept ones, by place among the directions."""
    turned, table = analysis.directions, analysis.table
    place = {column: k for k, column in enumerate(turned.columns.tolist())}
    for equation in exact:
        *parts, total = sorted(place[column] for column in equation.columns.tolist())
        numbers = (table.sizes[table.owner[equation.columns]] == 1).all()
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
            owners = analysis.table.owner[first.columns]
            subject = analysis.table.names[owners[first.subject]]
            text = f"{subject} = f({names[names[0] == subject]})"
        yield Dependency(names, first.exact, text, 1 - first.unexplained, kind, remedy)


def _constants(analysis: Analysis) -> Iterator[Dependency]:
    table = analysis.table
    for column in np.flatnonzero(analysis.constant).tolist():
        name, levels = table.label(column), table.levels.get(int(table.owner[column]))
        value = listed(levels) if levels else number(analysis.means[column], 6, trim=True)
        remedy = "It never varies, and the model already has an intercept. Drop it."
        yield Dependency((name,), True, f"{name} = {value}", 1.0, "constant", remedy)


def _crowd(adviser: Adviser, columns: Indices, exact: bool) -> Dependency:
    analysis = adviser.analysis
    names, design = _names(analysis, columns), analysis.design
    these = f"{count(len(columns), 'column')} ({listed(names, most=8 if len(names) <= 8 else 4)})"
    if analysis.wide:
        text = (
            f"More weights than rows: {count(design.n, 'row')} cannot determine "
            f"{count(design.p, 'weight')} and an intercept"
        )
    elif exact:
        rank = int(np.isin(analysis.basis.independent, columns).sum())
        text = f"{these} vary in only {count(rank, 'direction')}"
    else:
        turned = analysis.directions
        root = turned.root[:, np.isin(turned.columns, columns)]
        shares = np.cumsum(np.linalg.eigvalsh(root.T @ root)[::-1]) / len(columns)
        needed = int(np.searchsorted(shares, 0.95)) + 1
        share = np.floor(1000 * shares[needed - 1]) / 10
        text = f"{these} move together: {share:g}% of their variance lies in "
        text += count(needed, "direction")
    return Dependency(
        names, exact, text, 1.0 if exact else np.nan, *adviser.on_crowd(columns, exact)
    )
