"""Recognise what caused a dependency, and say what to do about it.

A column is to be dropped only for bookkeeping: if it repeats others by definition, the model is
the same without it. Dropping any other column changes what the remaining weights mean, and
whether that is wanted depends on the question, which the table does not hold.
"""

import numpy as np

from companion._types import Indices
from companion._validation import listed
from companion.diagnosis._analysis import Analysis
from companion.diagnosis._consequences import NO_REMEDY, Consequences, join
from companion.diagnosis._constructions import MOST_TERMS, Advice, Constructions
from companion.diagnosis._equations import Equation, main_columns

#: Below this share of unexplained variance, an equation is a definition and not a tendency.
_DEFINITION = 1e-4
_RIDGE = "cp.RidgeRegression(standardize=True)"


class Adviser:
    """Advice on the dependencies of one table."""

    def __init__(self, analysis: Analysis, consequences: Consequences) -> None:
        self.analysis, self.layout, self.consequences = analysis, analysis.layout, consequences
        self._quoted = analysis.layout.quoted
        self._made = Constructions(analysis, consequences)

    def on_equation(self, equation: Equation, dimensions: int) -> Advice:
        """For an equation, one of ``dimensions`` that hold among the same predictors."""
        columns, main = equation.columns, main_columns(self.analysis, equation)
        if not equation.exact and (built := self._made.formula(columns, main)):
            return built
        if self.layout.in_block(columns).any():
            return self._made.slopes(equation) or self._factors(equation, dimensions)
        return (
            self._dummies(equation)
            or self._made.powers(columns, main)
            or self._made.products(equation)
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
        first = set(columns[:MOST_TERMS].tolist())
        if leader is not None and (built := self._made.formula(columns, set(columns.tolist()))):
            return built
        if self.layout.in_block(columns).all():
            return "levels", self._shared_levels(columns, exact=leader is None)
        if not self.layout.in_block(columns).any() and (curve := self._made.powers(columns, first)):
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
        values = self.analysis.problem.sample[:, columns] - self.analysis.problem.sample[
            :, columns
        ].mean(axis=0)
        time = np.linspace(-1, 1, len(values))
        return bool(((time @ values) ** 2 > 0.7 * (time @ time) * (values**2).sum(axis=0)).all())

    def _factors(self, equation: Equation, dimensions: int) -> Advice:
        columns, layout = equation.columns, self.layout
        owners, sizes = layout.owner[columns], layout.sizes.copy()
        if layout.absorbed is not None:
            sizes[layout.absorbed] = layout.absorbed_levels - 1
        small, large = columns[equation.subject], columns[sizes[owners].argmax()]
        subject, factor, pair = (
            self._quoted([small]),
            self._quoted([large]),
            len(set(owners)) == 2,
        )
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
            labels = listed(sorted(layout.predictors[layout.owner[large]].variables)) or factor
            return "nested", (
                f"{subject} never varies within a level of {factor}, which therefore absorbs its "
                f"effect. Drop {subject}; or, to study it, leave out {factor} and pass "
                f"groups={labels}."
            )
        numbers = columns[sizes[owners] == 1]
        if not numbers.size:
            return "levels", self._shared_levels(columns, equation.exact)
        if equation.exact:
            spare = self._quoted([small if small in numbers else numbers[-1]])
            return (
                "levels",
                f"{spare} is computed from the others. Drop it: they then carry its weight.",
            )
        if self.consequences.harmless(numbers):
            return "levels", join(
                f"{NO_REMEDY}: {self._quoted(numbers)} still varies enough within levels of "
                f"{factor}.",
                self.consequences.reversal(layout.owner[[large]], numbers),
            )
        varies = (
            self._quoted(numbers)
            if len(numbers) == 1
            else f"A combination of {self._quoted(numbers)}"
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
            self.consequences.jointly(columns),
        )

    def _dummies(self, equation: Equation) -> Advice | None:
        values = self.analysis.problem.sample[:, equation.columns]
        exclusive = np.isin(values, (0, 1)).all() and values.sum(axis=1).max() == 1
        if not exclusive or (equation.weights < 0).any():
            return None
        common = self._quoted([equation.columns[self.analysis.means[equation.columns].argmax()]])
        if equation.exact:
            return "dummies", (
                "A full set of dummies repeats the intercept. Drop one level, such as the "
                f"commonest, {common}: each other weight is then a difference from that level."
            )
        return "dummies", (
            "These are dummies whose omitted level is rare, so every comparison with it is "
            f"noisy. Omit {common} instead, or pass the factor as one column of labels."
        )

    def _linear(self, equation: Equation) -> Advice:
        columns, column = equation.columns, int(equation.columns[equation.subject])
        subject, pair = self._quoted([column]), len(columns) == 2
        # A trace of noise is no mere rounding if y depends on it.
        if equation.unexplained >= _DEFINITION or self.consequences.clearly_needed(column):
            kind = "shares" if equation.is_total else "pair" if pair else "combination"
            return kind, self.consequences.describe(columns, self.consequences.along(equation))
        blurred = "" if equation.exact else ", apart from rounding or a trace of noise"
        if equation.is_total:
            return "shares", (
                "These add up to a constant, so none can rise unless another falls. Drop one: each "
                "other weight is then the slope for a shift from that one."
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
