"""The numbers behind a diagnosis: the fit, the rank, and each predictor's inflation."""

from functools import cached_property

import numpy as np
import pandas as pd
from scipy import special

from companion._design.summaries import column_squares
from companion._solvers.directions import Directions, directions
from companion._solvers.least_squares import least_squares
from companion._solvers.rank import column_rank
from companion._solvers.stepwise import INFLATED
from companion._types import Array, Mask
from companion._validation import check_level
from companion.diagnosis._exact_dependencies import Circuits, find_circuits
from companion.diagnosis._table import Table

#: The verdicts, worst first.
VERDICTS = (
    "constant",
    "not identifiable",
    "imprecise",
    "inflated",
    "inflated but precise",
    "not inflated",
)
LEVEL = 0.95
#: A weight is precise if its margin is under half of its size, or under a tenth of a standard
#: deviation of y per standard deviation of its column.
_OF_ITSELF, _OF_Y = 0.5, 0.1


class Analysis:
    """Least squares on a table, with or without a target."""

    def __init__(self, table: Table) -> None:
        self.table, self.design = table, table.design
        design = self.design
        self.fit = least_squares(design) if design.k else None
        self.basis = column_rank(design) if self.fit is None else self.fit.basis
        self.df = design.n - 1 - len(self.basis.independent)
        self.sigma = (
            np.nan if self.fit is None or not self.df else (self.fit.rss[0] / self.df) ** 0.5
        )
        self.constant: Mask = np.zeros(design.p, dtype=bool)
        self.constant[self.basis.dependent] = ~self.basis.recipes.any(axis=0)
        self.norms: Array = np.where(self.constant, 1, design.factor.norms)
        self.means: Array = design.factor.x_mean
        #: Whether the rows are too few for the columns that vary to be independent.
        self.wide = bool((~self.constant).sum() >= design.n)

    @cached_property
    def circuits(self) -> Circuits:
        """The exact dependencies."""
        basis, design = self.basis, self.design
        if self.wide:
            return Circuits(
                [], [np.flatnonzero(~basis.identified & ~self.constant)], basis.dependent
            )
        by_name = np.argsort(np.argsort([str(name) for name in design.columns.names]))
        return find_circuits(design, basis, self.norms, self.table.owner, by_name)

    @cached_property
    def directions(self) -> Directions:
        """The columns that remain when one is left out of each exact dependency."""
        redundant = self.circuits.redundant
        kept = np.setdiff1d(np.flatnonzero(~self.constant), redundant)
        spare = redundant[:0] if self.wide else redundant
        return directions(self.basis, self.norms, self.table.owner, kept, spare)

    @cached_property
    def spread(self) -> float:
        """The length of the centred target: zero if there is none, or if it is constant."""
        length = float((self.basis.target**2).sum() + self.basis.rss.sum()) ** 0.5
        level = float(np.linalg.norm(self.design.factor.y_mean)) * self.design.n**0.5
        return length if length > 1e-14 * level else 0.0

    def margin(self, length: Array | float, level: float = LEVEL) -> Array:
        """Half the width of the interval of an estimate whose standard error is σ·length."""
        return special.stdtrit(self.df, (1 + check_level(level)) / 2) * self.sigma * length

    def weights(self) -> pd.DataFrame:
        """A row per column of the design, with NaN where the weight is not identified."""
        known = np.where(self.basis.identified, 1, np.nan)
        estimate = known * (np.nan if self.fit is None else self.fit.coef[:, 0])
        length = known * np.sqrt(self.basis.variances)
        margin = self.margin(length)
        columns = {
            "estimate": estimate,
            "stderr": self.sigma * length,
            "lower": estimate - margin,
            "upper": estimate + margin,
        }
        return pd.DataFrame(columns, pd.Index(self.design.columns.names, tupleize_cols=False))

    def predictors(self) -> pd.DataFrame:
        """A row per predictor: its inflation, its verdict, and its weight if it has just one."""
        owner, sizes, turned = self.table.owner, self.table.sizes, self.directions
        holder, vifs = (
            owner[turned.columns[: len(turned.inverse)]],
            column_squares(turned.inverse.T),
        )

        def any_of(marked: Mask, holder: np.ndarray) -> Mask:
            return np.bincount(holder[marked], minlength=len(sizes)) > 0

        lost, inflated = any_of(~self.basis.identified, owner), vifs >= INFLATED
        logs = np.bincount(holder, np.log(np.maximum(vifs, 1)), minlength=len(sizes))
        logs = np.where(lost, np.inf, logs)
        margin, size = self.margin(np.sqrt(vifs)), abs(turned.inverse @ turned.target).sum(axis=1)
        precise = (margin <= _OF_ITSELF * size) | (margin <= _OF_Y * self.spread)
        judged = bool(self.spread)
        cases = [
            ~any_of(~self.constant, owner),
            lost,
            any_of(inflated & ~precise, holder) & judged,
            any_of(inflated, holder) & (not judged),
            any_of(inflated, holder),
        ]
        with np.errstate(over="ignore"):
            columns = {"df": sizes, "vif": np.exp(logs), "se_factor": np.exp(logs / (2 * sizes))}
        if self.fit is not None:
            first = self.weights().iloc[np.cumsum(sizes) - sizes]
            columns |= {key: np.where(sizes == 1, first[key], np.nan) for key in first}
        columns["verdict"] = np.select(cases, VERDICTS[:-1], VERDICTS[-1])
        return pd.DataFrame(columns, pd.Index(self.table.names, tupleize_cols=False))
