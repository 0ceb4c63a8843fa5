"""Whether the data determine a combination of weights, and how well."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from companion._tables.coding import level_label
from companion._types import Array
from companion._validation import check_number, listed
from companion.diagnosis._analysis import Analysis
from companion.diagnosis._table import Table
from companion.diagnosis._words import interval, number, signed_sum

#: Coefficients that are typed to seven digits match a dependency.
_TYPED = 1e-6


@dataclass(frozen=True, repr=False)
class Contrast:
    """A combination ``cᵀw`` of the weights, from ``Diagnosis.contrast``.

    Attributes
    ----------
    expression : str
        The combination in words, with ``w[a]`` for the weight of column a.
    estimable : bool
        Whether every least-squares solution gives it the same value.
    se_factor : float
        Its standard error over what uncorrelated columns would give. It can be below 1.
    estimate, stderr, lower, upper : float
        Its value and t interval: NaN without y, or if it is not estimable.
    level : float
        The probability that the interval covers.

    Examples
    --------
    >>> report = cp.diagnose(*cp.datasets.load_diabetes())
    >>> report.contrast({"tc": 1, "ldl": 1})
    w[tc] + w[ldl] = -0.344 (95% interval -0.654 to -0.0329)
    """

    expression: str
    estimable: bool
    se_factor: float
    estimate: float
    stderr: float
    lower: float
    upper: float
    level: float

    def __repr__(self) -> str:
        if not self.estimable:
            return f"{self.expression} is not estimable: equally good fits give it any value"
        if np.isnan(self.estimate):
            return (
                f"{self.expression} is estimable, with {number(self.se_factor)} times the "
                "standard error that uncorrelated columns would give"
            )
        value, limits = interval(self.estimate, self.lower, self.upper)
        bounds = (
            f"{100 * self.level:g}% interval {limits}" if limits else "no rows left for an interval"
        )
        return f"{self.expression} = {value} ({bounds})"


def contrast(analysis: Analysis, coefficients: Mapping[Hashable, float], level: float) -> Contrast:
    """Estimate ``cᵀw``. It is estimable if c is orthogonal to every exact dependency."""
    basis, design, c = analysis.basis, analysis.design, _vector(analysis.table, coefficients)
    free, tied = c[basis.independent], c[basis.dependent]
    used = np.flatnonzero(free)
    length = float(np.linalg.norm(free[used] @ basis.inverse[used]))
    # Rounding in the columns moves the recipes as noise moves the weights of a regression.
    rounding = design.rounding(design.factor)
    blur = rounding[basis.dependent] + rounding[basis.independent] @ abs(basis.recipes)
    size = abs(tied) + abs(free) @ abs(basis.recipes)
    slack = _TYPED * size + np.minimum(length * blur, 1e-2 * size)
    estimable = bool((abs(tied - free @ basis.recipes) <= slack).all())

    estimate = np.nan
    if not estimable:
        length = np.nan
    elif analysis.fit is not None:
        estimate = float(c @ analysis.fit.coef[:, 0])
    margin = float(analysis.margin(length, level))
    terms = [(float(value), f"w[{name}]") for name, value in coefficients.items() if value]
    return Contrast(
        signed_sum(terms, exact=True),
        estimable,
        length / float(np.linalg.norm(c / analysis.norms)) if estimable else np.inf,
        estimate,
        float(analysis.sigma * length),
        estimate - margin,
        estimate + margin,
        level,
    )


def _vector(table: Table, coefficients: Mapping[Hashable, float]) -> Array:
    if not isinstance(coefficients, Mapping | pd.Series):
        raise TypeError(
            "coefficients must map column names to numbers, such as {'a': 1, 'b': -1}; "
            f"got {coefficients!r:.60}."
        )
    labels = list(table.design.columns.names)
    places, c = {label: j for j, label in enumerate(labels)}, np.zeros(len(labels))
    factors = {
        table.names[j]: [level_label(table.names[j], level) for level in levels]
        for j, levels in table.levels.items()
    }
    references = {own[0] for own in factors.values()}  # whose weight is zero by definition
    for name, value in coefficients.items():
        value = check_number(value, f"The coefficient of {listed([name])}", -np.inf)
        if name in places:
            c[places[name]] = value
        elif name in factors:
            raise ValueError(
                f"{listed([name])} is a factor. Name its levels: {listed(factors[name])}."
            )
        elif name not in references:
            raise ValueError(f"X has no column {listed([name])}. It has {listed(labels)}.")
    if not c.any():
        raise ValueError(
            "coefficients must give a number other than zero to at least one column, besides "
            "the first level of a factor, whose weight is zero by definition."
        )
    return c
