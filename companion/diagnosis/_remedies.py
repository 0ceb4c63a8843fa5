"""Recognise what caused a dependency, and say what to do about it.

A column is to be dropped only for bookkeeping: if it repeats others by definition, the model is
the same without it. Dropping any other column changes what the remaining weights mean, and
whether that is wanted depends on the question, which the table does not hold.
"""

from collections import Counter
from collections.abc import Iterable

import numpy as np

from companion._types import Indices
from companion._validation import listed
from companion.diagnosis import _recipes
from companion.diagnosis._analysis import Analysis
from companion.diagnosis._consequences import Consequences, join
from companion.diagnosis._equations import Equation
from companion.diagnosis._words import figures

#: Below this share of unexplained variance, an equation is a definition and not a tendency.
_DEFINITION = 1e-4
_RIDGE = "cp.RidgeRegression(standardize=True)"
#: Powers and products are looked for among at most this many columns.
_MOST_TERMS = 16

Advice = tuple[str, str]  # the kind of dependency, and its remedy


class Adviser:
    """Advice on the dependencies of one table."""

    def __init__(self, analysis: Analysis, consequences: Consequences) -> None:
        self.analysis, self.layout, self.consequences = analysis, analysis.layout, consequences

    @property
    def _sample(self) -> np.ndarray:
        return self.analysis.problem.sample

    def _name(self, column: int) -> str:
        return listed([self.layout.name(column)])

    def _names(self, columns: Iterable[int]) -> str:
        return listed(list(dict.fromkeys(self.layout.name(j) for j in sorted(columns))), most=8)

    def _in_block(self, columns: Indices) -> np.ndarray:
        """Whether each column is one of several that code a factor or a term."""
        return self.layout.sizes[self.layout.owner[columns]] > 1

    def _main(self, equation: Equation) -> set[int]:
        """The columns that weigh at least a quarter as much as any other."""
        loadings = abs(equation.weights * self.analysis.norms[equation.columns])
        return set(equation.columns[loadings >= loadings.max() / 4].tolist())

    def on_equation(self, equation: Equation, dimensions: int) -> Advice:
        """For an equation, one of ``dimensions`` that hold among the same predictors."""
        columns, main = equation.columns, self._main(equation)
        if not equation.exact and (built := self._formula(columns, main)):
            return built
        if self._in_block(columns).any():
            return self._slopes(equation) or self._factors(equation, dimensions)
        return (
            self._dummies(equation)
            or self._powers(columns, main)
            or self._products(equation)
            or self._linear(equation)
        )

    def on_crowd(self, columns: Indices, leader: int | None = None) -> Advice:
        """For columns that are too entangled for equations. An exact crowd has no ``leader``."""
        if self.analysis.wide:
            return "wide", (
                f"Many sets of weights fit equally well. To predict, regularize with {_RIDGE} "
                "or use cp.LassoRegression. To read weights, pick a few columns without looking "
                "at y, or collect more rows."
            )
        first = set(columns[:_MOST_TERMS].tolist())
        if leader is not None and (built := self._formula(columns, set(columns.tolist()))):
            return built
        if self._in_block(columns).all():
            return "levels", self._shared_levels(columns, exact=leader is None)
        if not self._in_block(columns).any() and (curve := self._powers(columns, first)):
            return curve
        if leader is None:
            state = "None of their weights is determined, and dropping one column will not help."
        elif self.consequences.harmless(columns):
            return "crowd", self.consequences.describe(columns, "")
        else:
            state = self.consequences.describe(columns, self.consequences.together(columns, leader))
        if self.analysis.noise and self.analysis.noise.drift:  # the report has said what to do
            return "crowd", state
        if self._trending(columns):
            return "crowd", (
                f"{state} They all drift along the rows: if rows are times, try their changes from "
                "one row to the next, and those of y."
            )
        remedy = f"{state} To predict, use {_RIDGE}"
        if len(columns) > 5 and np.ptp(columns) == len(columns) - 1:
            remedy += ", or cp.SmoothRegression if they are in order, as wavelengths or lags are"
        return "crowd", f"{remedy}."

    def _trending(self, columns: Indices) -> bool:
        """Whether the row number explains most of the variance of every column."""
        values = self._sample[:, columns] - self._sample[:, columns].mean(axis=0)
        time = np.linspace(-1, 1, len(values))
        return bool(((time @ values) ** 2 > 0.7 * (time @ time) * (values**2).sum(axis=0)).all())

    def _formula(self, columns: Indices, main: set[int]) -> Advice | None:
        """If the formula itself makes the main terms alike, by computing them from each other."""
        terms = {j: self.layout.predictors[self.layout.owner[j]] for j in columns.tolist()}
        distinct = {one.name: one.variables for one in terms.values()}
        uses = Counter(variable for variables in distinct.values() for variable in variables)
        shared = {variable for variable in uses if uses[variable] > 1}
        if not all(terms[j].variables & shared for j in main):
            return None
        made = [j for j in terms if terms[j].variables & shared and len(terms[j].variables) > 1]
        if not made:
            if len(shared) > 1 or self._in_block(columns).any() or not self._powers(columns, main):
                return "powers", (
                    f"The formula computes these from {listed(sorted(shared))}, so they describe "
                    f"one curve, and no single weight has a meaning. {self._joint_test(columns)}"
                ).strip()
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
        cure += "that point to the mean; the fit stays the same."
        return "product", join(
            f"This comes from the interaction {self._names(made)} and not from the data, so keep "
            "every term. The weight of each of its parts is an effect where the others are zero, "
            "or at their first level.",
            cure if numbers else "",
        )

    def _off_centre(self, j: int) -> bool:
        """Whether a column's mean is over half a standard deviation from zero."""
        analysis = self.analysis
        return bool(abs(analysis.means[j]) * analysis.design.n**0.5 >= analysis.norms[j] / 2)

    def _joint_test(self, columns: Indices) -> str:
        test = self.consequences.test(columns)
        return "" if test is None else f"Together they have {figures(test)}."

    def _slopes(self, equation: Equation) -> Advice | None:
        """If a main column is a number times a factor's dummy, as an interaction's columns are."""
        layout, columns = self.layout, equation.columns
        factors = {
            j for j in layout.owner[columns[self._in_block(columns)]] if layout.predictors[j].levels
        }
        if equation.exact or len(columns) > _MOST_TERMS:
            return None
        numbers = np.flatnonzero(layout.sizes[layout.owner] == 1)
        for factor in sorted(factors):
            made = {
                j: base
                for j in sorted(self._main(equation) & set(numbers))
                if (
                    base := _recipes.slope_by_level(
                        self._sample, j, layout.columns(factor), numbers
                    )
                )
                is not None
            }
            if made:
                base = made[max(made, key=lambda j: (self._sample[:, j] == 0).sum())]
                name = listed([layout.names[factor]])
                return "product", (
                    f"These come from the interaction of {self._name(base)} and {name}, so keep "
                    f"them all. Centre {self._name(base)} before multiplying: the fit stays the "
                    f"same, and the weights of {name} compare its levels at the mean."
                )
        return None

    def _factors(self, equation: Equation, dimensions: int) -> Advice:
        columns, layout = equation.columns, self.layout
        owners, sizes = layout.owner[columns], layout.sizes.copy()
        if layout.absorbed is not None:
            sizes[layout.absorbed] = layout.absorbed_levels - 1
        small, large = columns[equation.subject], columns[sizes[owners].argmax()]
        subject, factor, pair = self._name(small), self._name(large), len(set(owners)) == 2
        blocks = [layout.predictors[j] for j in set(owners[sizes[owners] > 1]) - {layout.absorbed}]
        if not all(one.levels for one in blocks):
            if equation.exact:
                return (
                    "combination",
                    "Part of one of these terms repeats the others. Drop or simplify it.",
                )
            return "combination", self.consequences.describe(columns, "")
        if pair and equation.exact and dimensions == sizes[owners[equation.subject]]:
            if sizes[owners].min() == sizes[owners].max():
                return "nested", "These are one grouping under two sets of labels. Drop either."
            return "nested", (
                f"{subject} never varies within a level of {factor}, which therefore absorbs its "
                f"effect. Drop {subject}; or, to study it, pass {factor} as groups and not as a "
                "predictor."
            )
        numbers = columns[sizes[owners] == 1]
        if not numbers.size:
            return "levels", self._shared_levels(columns, equation.exact)
        if equation.exact:
            spare = self._name(small if small in numbers else numbers[-1])
            return (
                "levels",
                f"{spare} is computed from the others. Drop it: they then carry its effect.",
            )
        if self.consequences.harmless(numbers):
            return "levels", (
                f"Nothing needs doing: {self._names(numbers)} still varies enough within levels "
                f"of {factor}."
            )
        varies = (
            self._names(numbers)
            if len(numbers) == 1
            else f"A combination of {self._names(numbers)}"
        )
        given = ", given the rest" * (len(set(owners[sizes[owners] > 1])) > 1)
        return "levels", join(
            f"{varies} varies little within a level of {factor}{given}, and only that variation "
            f"informs its weight. Keep {factor} if you want to compare within levels.",
            self.consequences.without(int(layout.owner[large]), numbers),
        )

    def _shared_levels(self, columns: Indices, exact: bool) -> str:
        if not exact and self.consequences.harmless(columns):
            return self.consequences.describe(columns, "")
        return join(
            f"Some levels of these factors pick out {'the' if exact else 'nearly the'} same rows, "
            "so their effects cannot be told apart. Merge those levels with others, or combine the "
            "factors into one.",
            self._joint_test(columns),
        )

    def _dummies(self, equation: Equation) -> Advice | None:
        values = self._sample[:, equation.columns]
        exclusive = np.isin(values, (0, 1)).all() and values.sum(axis=1).max() == 1
        if not exclusive or (equation.weights < 0).any():
            return None
        common = self._name(equation.columns[self.analysis.means[equation.columns].argmax()])
        if equation.exact:
            return "dummies", (
                "A full set of dummies repeats the intercept. Drop one level, such as the "
                f"commonest, {common}: each other weight is then a difference from that level."
            )
        return "dummies", (
            "These are dummies whose omitted level is rare, so every comparison with it is "
            f"noisy. Omit {common} instead, or pass the factor as one column of labels."
        )

    def _powers(self, columns: Indices, main: set[int]) -> Advice | None:
        """If the ``main`` columns are one column and its powers."""
        bases = _recipes.powers(self._sample, columns[:_MOST_TERMS])
        if not bases:
            return None
        base = min(bases.values())
        raised = {power for power in bases if bases[power] == base}
        if not (main & raised and main <= {base, *raised}):
            return None
        name, analysis = self._name(base), self.analysis
        values = len(np.unique(self._sample[:, base]))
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
            f"{self._names(raised)} {are} of {name}. Centre before taking powers: subtract "
            f"{self._centre(base)} from {name} first. The fitted curve stays the same if every "
            "lower power is in the model."
        )

    def _products(self, equation: Equation) -> Advice | None:
        """If the main columns are products and their factors. Centring cures no exact equation."""
        columns = equation.columns
        if equation.exact or len(columns) > _MOST_TERMS:
            return None
        made = _recipes.products(self._sample, columns)
        parts, main = {j for pair in made.values() for j in pair}, self._main(equation)
        if not (main & set(made) and main <= {*made, *parts} and parts - set(made)):
            return None
        if len(made) == 1:
            first, second = map(self._name, sorted(parts))
            return "product", (
                f"{self._names(made)} is the product of {first} and {second}. Centre them before "
                "multiplying: the fit stays the same, and each one's weight becomes its effect at "
                "the other's mean."
            )
        return "product", (
            f"{self._names(made)} are products of other columns. Centre "
            f"{self._names(parts - set(made))} before multiplying. The fit stays the same if every "
            "lower-order product is in the model."
        )

    def _centre(self, column: int) -> str:
        """The mean, rounded to about a tenth of a standard deviation."""
        deviation = self.analysis.norms[column] / self.analysis.design.n**0.5
        decimals = -int(np.floor(np.log10(deviation / 2)))
        return f"{round(self.analysis.means[column], decimals):.12g}"

    def _linear(self, equation: Equation) -> Advice:
        columns, column = equation.columns, int(equation.columns[equation.subject])
        subject, pair = self._name(column), len(columns) == 2
        # A trace of noise is no mere rounding if y depends on it.
        if equation.unexplained >= _DEFINITION or self.consequences.clearly_needed(column):
            kind = "shares" if equation.is_total else "pair" if pair else "combination"
            return kind, self.consequences.describe(columns, self.consequences.along(equation))
        blurred = "" if equation.exact else ", apart from rounding or a trace of noise"
        if equation.is_total:
            return "shares", (
                "These add up to a constant, so none can rise unless another falls. Drop one: each "
                "other weight is then the effect of a shift from that one."
            )
        if pair:
            same = abs(equation.weights.prod() + 1) < 1e-5 and not equation.constant
            what = "the same column twice" if same else "one quantity on two scales"
            return "duplicate", f"These are {what}{blurred}. Drop either."
        plain = np.allclose(abs(equation.weights), 1, atol=equation.slack, rtol=0)
        return "sum" if plain else "combination", (
            f"{subject} is computed from the others{blurred}, so it cannot change while they stay "
            f"fixed. Drop {subject}: the fit stays the same, and each other weight then includes "
            f"what acts through {subject}."
        )
