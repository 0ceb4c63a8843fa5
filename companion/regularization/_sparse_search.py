"""The search for the penalty of lasso and elastic net, by cross-validation.

The grid runs down from the least penalty at which every weight is zero. Where the columns are
close to dependent the path has a long tail, which is searched only while it may hold the best.
"""

from contextlib import suppress

import numpy as np

from companion._design import GRAM_LIMIT, Design
from companion._solvers.elastic_net import UnresolvedError, elastic_net
from companion._solvers.held_out import Fits, cross_validate
from companion._types import Array
from companion._warnings import warn_tied
from companion.regularization._fits import penalised_fits, silent_fits
from companion.regularization._folds import Folds
from companion.regularization._luck import believed
from companion.regularization._problem import Problem
from companion.regularization._search import Choice, Scores, sweep, warn_smallest

_PER_DECADE, _MOST = 12, 100
#: Decades below the first range. The short tail is for columns that are far from dependent,
#: whose path is by then a straight line to least squares.
_SHORT_TAIL = 10.0 ** -np.array([[7], [4], [2], [1], [0.5]])
_LONG_TAIL = 10.0 ** -np.array([[6], [5], [4], [3.5], *np.arange(3, 0, -0.25)[:, None]])
_DEEP_TAIL = 10.0 ** -np.array([[12], [10], [9], [8], [7]])


def search_sparse(problem: Problem, l1_ratio: float, alphas: Array | None, folds: Folds) -> Choice:
    """The best of the given penalties, or of all if ``alphas`` is None."""
    design = problem.design

    def score(grid: Array) -> tuple[Array, Array]:
        def train(rows: Design) -> Fits:
            own = problem.on(rows)
            return lambda some: own.restore(*silent_fits(own.design, grid[some], l1_ratio)[:2])

        return cross_validate(folds, train, len(grid))

    complete = alphas is None and design.n > 2 * design.p and design.condition <= GRAM_LIMIT
    grid = _grid(design, l1_ratio, complete) if alphas is None else alphas
    scores = Scores(grid, *score(grid))
    if alphas is None and not complete:
        # A series goes on a decade at a time, since the last few may call for QR.
        stages = np.split(_LONG_TAIL * grid[0], [] if design.trials is None else [2, 4, 8, 12])
        if l1_ratio < 1:  # a squared penalty fades as s², not s, so it has twice as far to go
            stages.insert(0, _DEEP_TAIL * grid[0])
        with suppress(UnresolvedError):  # the search then ends early, which is reported below
            while stages and _open_below(design, scores):
                errors, stderr = score(stages[-1])
                grid = np.vstack([stages.pop(), grid])
                scores = Scores(
                    grid, np.vstack([errors, scores.errors]), np.vstack([stderr, scores.stderr])
                )

        def coefs_at(some: slice) -> Array:
            return silent_fits(design, grid[some], l1_ratio).coefs

        allowed = believed(design, scores.errors, scores.stderr, coefs_at)
        scores = Scores(grid, scores.errors, scores.stderr, allowed)
    choice = _fitted(problem, l1_ratio, grid, scores)
    if not complete and len(grid) > 1 and not scores.best.all() and grid[0].all():
        # The path is close to a line here, so its slope tells how far is left to go.
        coefs = silent_fits(design, grid[:2], l1_ratio).coefs
        left = abs(coefs[1] - coefs[0]).max(axis=0) * grid[0] / (grid[1] - grid[0])
        warn_smallest(
            (scores.best == 0) & (left > 0.01 * abs(coefs[0]).max(axis=0)), alphas is None
        )
    return choice


def _grid(design: Design, l1_ratio: float, complete: bool) -> Array:
    """Ascending penalties (alphas, k), up to the least at which every weight is zero."""
    summary = design.summary
    products = design.qr.root.T @ design.qr.target if design.wide else design.moments.xy
    varies = summary.norms > design.rounding(summary)
    variances = summary.norms[varies] ** 2 / design.total_weight if varies.any() else np.ones(1)
    top = 2 * abs(products[varies]).max(axis=0, initial=0) / (design.total_weight * l1_ratio)
    top = np.where(top > 0, top * (1 + 1e-12), 1.0)
    # Columns in small units, and those nearly spanned by others, enter the path late.
    depth = (variances.min() / variances.max()) ** 0.5 * (1e-2 if design.wide else 1e-3)
    if complete:
        depth = min(depth, 100 * depth / design.condition**0.5)
    bottom = top * depth * l1_ratio
    count = min(int(_PER_DECADE * -np.log10(depth) + 1.5), _MOST)
    if l1_ratio < 1:  # the squared penalty has a scale of its own, which y does not set
        top = np.minimum(top, 1e3 * variances.sum() / (1 - l1_ratio))
        bottom = np.minimum(bottom, depth * variances.min() / (1 - l1_ratio))
        count = max(count, _MOST // 2)
    grid = top * (bottom / top) ** (np.arange(count - 1, -1, -1)[:, None] / (count - 1))
    return np.concatenate([_SHORT_TAIL * bottom, grid]) if complete else grid


def _open_below(design: Design, scores: Scores) -> bool:
    """Whether to search on. A tall table does so even on a level stretch, which may hide a drop."""
    cheap = design.trials is None and design.n > 2 * design.p
    return not (scores.first if cheap else scores.best).all()


def _fitted(problem: Problem, l1_ratio: float, grid: Array, scores: Scores) -> Choice:
    """Fit at the chosen penalties, with word only if those very fits are arbitrary."""
    design, tied = problem.design, list[int]()

    def fits(some: slice) -> tuple[Array, Array]:
        coefs, intercepts, _, ties = silent_fits(design, grid[some], l1_ratio)
        tied.extend(ties)
        return coefs, intercepts

    choice, chosen = sweep(problem, scores, fits), scores.chosen
    if not chosen.all():
        penalised_fits(design, np.zeros(1), l1_ratio)
    elif tied:
        warn_tied(design, elastic_net(design, chosen[None], l1_ratio).ties)
    return choice
