"""What a report keeps of its fit: enough for any interval or test, and none of the rows."""

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from companion._design import Columns
from companion._tables.coding import level_label
from companion._types import Array, Indices
from companion._validation import check_level, check_number, listed
from companion.diagnosis._contrast import Contrast
from companion.diagnosis._problem import Layout
from companion.diagnosis._words import signed_sum
from companion.inference import FTest, LeastSquaresEstimate
from companion.inference._least_squares import Bread

LEVEL = 0.95


@dataclass(frozen=True)
class Weights:
    """The weights of every column but those of an absorbed factor."""

    layout: Layout
    columns: Columns
    n: int
    wide: bool
    norms: Array  # of the centred columns, before any factor is absorbed
    offsets: np.ndarray  # whether each exact dependency needs a constant
    bread: Bread
    estimate: LeastSquaresEstimate | None  # None without a target

    @property
    def p(self) -> int:
        """The number of weights."""
        return len(self.columns.names)

    def fitted(self) -> LeastSquaresEstimate:
        """The estimate, for a caller that cannot do without one."""
        if self.estimate is None:
            raise ValueError("There are no weights without a target. Call diagnose(X, y).")
        return self.estimate

    def table(self) -> pd.DataFrame:
        """A row per weight."""
        return pd.DataFrame(self.figures, pd.Index(self.columns.names, tupleize_cols=False))

    @cached_property
    def figures(self) -> dict[str, Array]:
        """Each weight's estimate, standard error and limits; NaN where it is not identified."""
        estimate = self.fitted()
        known = np.where(self.bread.rank.identified, 1, np.nan)
        lower, upper = estimate.band(LEVEL)
        values = {
            "estimate": estimate.coef,
            "stderr": estimate.stderr,
            "lower": lower,
            "upper": upper,
        }
        return {key: known * part for key, part in values.items()}

    def contrast(self, coefficients: Mapping[Hashable, float], level: float) -> Contrast:
        """The combination that a dict by column describes."""
        c = self._vector(coefficients)
        terms = [(float(value), f"w[{name}]") for name, value in coefficients.items() if value]
        return self.combination(c, signed_sum(terms, exact=True), level)

    def combination(self, c: Array, expression: str, level: float = LEVEL) -> Contrast:
        """Estimate ``cᵀw``. It is estimable if c is orthogonal to every exact dependency."""
        level, figures = check_level(level), [np.nan] * 4
        if not self.bread.estimable(c):
            return Contrast(expression, False, np.inf, np.nan, np.nan, np.nan, np.nan, level)
        if self.estimate is not None:
            found = self.estimate.contrast(c, level)
            figures = [float(x) for x in (found.estimate, found.stderr, found.lower, found.upper)]
        factor = np.linalg.norm(self.bread.coordinates(c)) / np.linalg.norm(
            c / self.norms[: self.p]
        )
        value, stderr, lower, upper = figures
        return Contrast(expression, True, float(factor), value, stderr, lower, upper, level)

    def test(self, labels: Iterable[Hashable]) -> FTest:
        """The joint test of the predictors or columns with these names."""
        estimate, columns = self.fitted(), np.unique(self._find(labels, "columns"))
        if not columns.size:
            raise ValueError("columns is empty. Name at least one predictor to test.")
        return estimate.test(columns)

    def _find(self, labels: Iterable[Hashable], argument: str) -> Indices:
        labels = (
            list(labels)
            if isinstance(labels, Iterable) and not isinstance(labels, str)
            else [labels]
        )
        if self.layout.absorbed is not None and (name := self.layout.names[-1]) in labels:
            raise ValueError(
                f"{listed([name])} has {self.layout.absorbed_levels:,} levels and was absorbed, so "
                "it has no weights to combine or test."
            )
        return self.columns.find(labels, argument)

    def _vector(self, coefficients: Mapping[Hashable, float]) -> Array:
        if not isinstance(coefficients, Mapping | pd.Series):
            raise TypeError(
                "coefficients must map column names to numbers, such as {'a': 1, 'b': -1}; "
                f"got {coefficients!r:.60}."
            )
        blocks = {
            one.name: [level_label(one.name, level) for level in one.levels] or one.labels
            for one in self.layout.predictors
            if one.levels or len(one.labels) > 1
        }
        # The weight of a factor's first level is zero by definition.
        references = {
            level_label(one.name, one.levels[0]) for one in self.layout.predictors if one.levels
        }
        c = np.zeros(self.p)
        for name, value in coefficients.items():
            value = check_number(value, f"The coefficient of {listed([name])}", -np.inf)
            if name in references and name in self.columns.names:
                raise ValueError(
                    f"{listed([name])} is ambiguous: a column and a factor's level have that name. "
                    "Rename one of them."
                )
            if name in references:
                continue
            columns = self._find([name], "coefficients")
            if len(columns) > 1 or name in blocks:
                labels = blocks.get(name) or [self.columns.names[j] for j in columns]
                raise ValueError(
                    f"{listed([name])} is a factor or a term of several columns. Name them one "
                    f"by one: {listed(labels)}."
                )
            c[columns] += value
        if not c.any():
            raise ValueError(
                "coefficients must give a number other than zero to at least one column, besides "
                "the first level of a factor, whose weight is zero by definition."
            )
        return c
