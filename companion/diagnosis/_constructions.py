"""Advice on dependencies that the analyst made, by taking powers and products of columns.

They come from where zero happens to lie, and not from the data. Centring removes them and leaves
the fit as it was, so no term is to be dropped.
"""

from collections import Counter

import numpy as np

from companion._types import Indices
from companion._validation import listed
from companion.diagnosis import _recipes
from companion.diagnosis._analysis import Analysis
from companion.diagnosis._consequences import Consequences, join
from companion.diagnosis._equations import Equation, main_columns

#: Powers and products are looked for among at most this many columns.
MOST_TERMS = 16

Advice = tuple[str, str]  # the kind of dependency, and its remedy


class Constructions:
    """Each method gives its advice if the dependency is of its kind, and None otherwise."""

    def __init__(self, analysis: Analysis, consequences: Consequences) -> None:
        self.analysis, self.layout, self.consequences = analysis, analysis.layout, consequences
        self._quoted = analysis.layout.quoted

    def formula(self, columns: Indices, main: set[int]) -> Advice | None:
        """If the formula itself makes the main terms alike, by computing them from each other."""
        terms = {j: self.layout.predictors[self.layout.owner[j]] for j in columns.tolist()}
        distinct = {one.name: one.variables for one in terms.values()}
        uses = Counter(variable for variables in distinct.values() for variable in variables)
        shared = {variable for variable in uses if uses[variable] > 1}
        if not all(terms[j].variables & shared for j in main):
            return None
        made = [j for j in terms if terms[j].variables & shared and len(terms[j].variables) > 1]
        if not made:
            if (
                len(shared) > 1
                or self.layout.in_block(columns).any()
                or not self.powers(columns, main)
            ):
                return "powers", join(
                    f"The formula computes these from {listed(sorted(shared))}, so they describe "
                    "one curve, and no single weight has a meaning.",
                    self.consequences.jointly(columns),
                )
            return None
        parts = {part for j in made for part in str(terms[j].name).split(":")}
        numbers = [
            one.name
            for one, start in zip(self.layout.predictors, self.layout.starts, strict=True)
            if one.name in parts
            and len(one.labels) == 1
            and not one.levels
            and self._off_centre(start)
        ]
        cure = f"Write {', '.join(f'center({name})' for name in numbers)} in the formula to move "
        cure += (
            "that point to the mean. The fit stays the same, as does the interaction's interval."
        )
        return "product", join(
            f"This comes from the interaction {self._quoted(made)} and not from the data, so keep "
            "every term. The weight of each of its parts is a slope where the others are zero, "
            "or at their first level.",
            cure if numbers else "",
        )

    def slopes(self, equation: Equation) -> Advice | None:
        """If a main column is a number times a factor's dummy, as an interaction's columns are."""
        layout, columns = self.layout, equation.columns
        factors = {
            j
            for j in layout.owner[columns[self.layout.in_block(columns)]]
            if layout.predictors[j].levels
        }
        if equation.exact or len(columns) > MOST_TERMS:
            return None
        numbers = np.flatnonzero(layout.sizes[layout.owner] == 1)
        for factor in sorted(factors):
            made = {
                j: base
                for j in sorted(main_columns(self.analysis, equation) & set(numbers))
                if (
                    base := _recipes.slope_by_level(
                        self.analysis.problem.sample, j, layout.columns(factor), numbers
                    )
                )
                is not None
            }
            if made:
                base = made[
                    max(made, key=lambda j: (self.analysis.problem.sample[:, j] == 0).sum())
                ]
                number, name = self._quoted([base]), listed([layout.names[factor]])
                return "product", (
                    f"These come from the interaction of {number} and {name}, so keep "
                    f"them all. Centre {number} before multiplying: the fit stays the "
                    f"same, and the weights of {name} compare its levels at the mean."
                )
        return None

    def powers(self, columns: Indices, main: set[int]) -> Advice | None:
        """If the ``main`` columns are one column and its powers."""
        bases = _recipes.powers(self.analysis.problem.sample, columns[:MOST_TERMS])
        if not bases:
            return None
        base = min(bases.values())
        raised = {power for power in bases if bases[power] == base}
        if not (main & raised and main <= {base, *raised}):
            return None
        name, analysis = self._quoted([base]), self.analysis
        values = len(np.unique(self.analysis.problem.sample[:, base]))
        if values <= 1 + len(raised) and not analysis.basis.identified[base]:
            return "powers", (
                f"{name} takes only {values} values, which determine at most {values - 1} "
                "weights. Drop the highest powers, or treat it as a factor."
            )
        if not self._off_centre(base):
            return "powers", (
                f"These are powers of {name}, which is already centred. Read them together "
                "as one curve, or use orthogonal polynomials or splines."
            )
        are = "is a power" if len(raised) == 1 else "are powers"
        return "powers", (
            f"{self._quoted(raised)} {are} of {name}. Centre before taking powers: subtract "
            f"{self._centre(base)} from {name} first. The fitted curve stays the same if every "
            "lower power is in the model."
        )

    def products(self, equation: Equation) -> Advice | None:
        """If the main columns are products and their factors. Centring cures no exact equation."""
        columns = equation.columns
        if equation.exact or len(columns) > MOST_TERMS:
            return None
        made = _recipes.products(self.analysis.problem.sample, columns)
        parts, main = (
            {j for pair in made.values() for j in pair},
            main_columns(self.analysis, equation),
        )
        raised = _recipes.powers(self.analysis.problem.sample, np.array([*parts | main]))
        related = {*made, *parts, *(power for power in raised if raised[power] in parts)}
        if not (main & set(made) and main <= related and parts - set(made)):
            return None
        if len(made) == 1:
            first, second = (self._quoted([j]) for j in sorted(parts))
            return "product", (
                f"{self._quoted(made)} is the product of {first} and {second}. Centre them before "
                "multiplying: the fit stays the same, and each one's weight becomes its slope at "
                "the other's mean."
            )
        return "product", (
            f"{self._quoted(made)} are products of other columns. Centre "
            f"{self._quoted(parts - set(made))} before multiplying. The fit stays the same if "
            "every lower-order product is in the model."
        )

    def _off_centre(self, j: int) -> bool:
        """Whether a column's mean is over half a standard deviation from zero."""
        analysis = self.analysis
        return bool(abs(analysis.means[j]) * analysis.design.n**0.5 >= analysis.norms[j] / 2)

    def _centre(self, column: int) -> str:
        """The mean, rounded to about a tenth of a standard deviation."""
        deviation = self.analysis.norms[column] / self.analysis.design.n**0.5
        decimals = -int(np.floor(np.log10(deviation / 2)))
        return f"{round(self.analysis.means[column], decimals):.12g}"
