"""The numbers behind a diagnosis: the fit, the rank, the noise and the exact dependencies."""

from functools import cached_property

import numpy as np

from companion._solvers.least_squares import least_squares
from companion._solvers.rank import column_rank
from companion._types import Array, Mask
from companion._warnings import takes_intercept
from companion.diagnosis._directions import Directions, directions
from companion.diagnosis._errors import choose_noise
from companion.diagnosis._exact_dependencies import Circuits, find_circuits
from companion.diagnosis._problem import Problem
from companion.diagnosis._weights import Weights
from companion.inference._least_squares import Bread


class Analysis:
    """Least squares on a table, with or without a target."""

    def __init__(self, problem: Problem, errors: str) -> None:
        self.problem, self.layout = problem, problem.layout
        self.design = design = problem.design
        self.fit = least_squares(design) if design.k else None
        self.basis = column_rank(design) if self.fit is None else self.fit.basis
        self.constant: Mask = np.zeros(design.p, dtype=bool)
        self.constant[self.basis.dependent] = ~self.basis.recipes.any(axis=0)
        self.norms: Array = np.where(self.constant, 1, design.factor.norms)
        self.means: Array = design.factor.x_mean
        #: Whether the rows are too few for the columns that vary to be independent.
        self.wide = bool((~self.constant).sum() >= design.n)

        within, self.noise = problem.within, None
        if self.fit is None:
            bread = Bread(within, self.basis if within is design else column_rank(within))
        else:
            fit = self.fit if within is design else least_squares(within)
            self.noise = choose_noise(problem, fit, errors)
            bread = self.noise.estimate.bread
        offsets = takes_intercept(within, bread.rank) if bread.rank.dependent.size else np.zeros(0)
        estimate = None if self.noise is None else self.noise.estimate
        self.weights = Weights(
            self.layout, within.columns, design.n, self.wide, self.norms, offsets, bread, estimate
        )

    @cached_property
    def alphabetical(self) -> np.ndarray:
        """The rank of each column's name, which breaks ties whatever the columns' order."""
        return np.argsort(np.argsort([str(label) for label in self.layout.labels], kind="stable"))

    @cached_property
    def circuits(self) -> Circuits:
        """The exact dependencies."""
        basis, design = self.basis, self.design
        if self.wide:
            return Circuits(
                [], [np.flatnonzero(~basis.identified & ~self.constant)], basis.dependent
            )
        return find_circuits(design, basis, self.norms, self.layout.owner, self.alphabetical)

    @cached_property
    def directions(self) -> Directions:
        """The columns that remain when one is left out of each exact dependency."""
        redundant = self.circuits.redundant
        kept = np.setdiff1d(np.flatnonzero(~self.constant), redundant)
        return directions(self.design, self.basis, self.norms, self.layout.owner, kept, redundant)

    @cached_property
    def spread(self) -> float:
        """The length of the centred target: zero if there is none, or if it never varies."""
        if self.layout.absorbed is not None and not self.problem.within.moments.yy.any():
            return 0.0
        length = float((self.basis.target**2).sum() + self.basis.rss.sum()) ** 0.5
        level = float(np.linalg.norm(self.design.factor.y_mean)) * self.design.n**0.5
        return length if length > 1e-14 * level else 0.0
