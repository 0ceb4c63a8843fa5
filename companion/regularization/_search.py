"""What the searches for ridge's and lasso's penalty share: their result, and how it is kept."""

from typing import NamedTuple

import numpy as np

from companion._design import Design
from companion._estimator import Fitted
from companion._limits import row_blocks
from companion._solvers.held_out import Fits
from companion._types import EPS, Array, Mask
from companion._validation import listed
from companion._warnings import warn
from companion.regularization._curve import ErrorCurve, SearchEdgeWarning, choose
from companion.regularization._problem import Problem


class Scores:
    """Ascending penalties (alphas, k), the error at each, and the best that is ``allowed``."""

    def __init__(
        self, alphas: Array, errors: Array, stderr: Array, allowed: Mask | bool = True
    ) -> None:
        self.alphas = np.broadcast_to(alphas.reshape(len(alphas), -1), errors.shape)
        self.errors, self.stderr = errors, stderr
        self.first, self.best, self.last = choose(errors, stderr, allowed)
        self.chosen = self.alphas[self.best, np.arange(len(self.best))]


class Choice(NamedTuple):
    """The outcome of a search: the fit on the problem's design, and the user's weights' range."""

    scores: Scores
    coef: Array
    intercept: Array
    low: Array
    high: Array


def sweep(problem: Problem, scores: Scores, fits: Fits) -> Choice:
    """Fit at every penalty that predicts as well as the best, and note each weight's extremes."""
    design = problem.design
    coef, intercept = np.empty((design.p, design.k)), np.empty(design.k)
    high = np.full((problem.original.p, design.k), -np.inf)
    low = -high
    start = int(scores.first.min())
    for some in row_blocks(int(scores.last.max()) + 1 - start, coef.size):
        places = np.arange(start + some.start, start + some.stop)[:, None]
        coefs, intercepts = fits(slice(start + some.start, start + some.stop))
        inside = ((scores.first <= places) & (places <= scores.last))[:, None]
        restored = problem.restore(coefs, intercepts)[0]
        low = np.minimum(low, restored.min(axis=0, where=inside, initial=np.inf))
        high = np.maximum(high, restored.max(axis=0, where=inside, initial=-np.inf))
        place, target = (places == scores.best).nonzero()
        coef[:, target], intercept[target] = coefs[place, :, target].T, intercepts[place, target]
    return Choice(scores, coef, intercept, low, high)


def fitted(problem: Problem, choice: Choice, rule: str) -> Fitted:
    """The attributes of an estimator, in the user's units."""
    coef, intercept = problem.restore(choice.coef, choice.intercept)
    design, scores, coef = problem.original, choice.scores, coef.T
    low, high = np.minimum(choice.low.T, coef), np.maximum(choice.high.T, coef)
    curves = np.empty(design.k, dtype=object)
    for j, alphas in enumerate(scores.alphas.T):
        curves[j] = ErrorCurve(
            rule,
            alphas.copy(),
            scores.errors[:, j],
            scores.stderr[:, j],
            float(scores.chosen[j]),
            (float(alphas[scores.first[j]]), float(alphas[scores.last[j]])),
            coef[j].copy(),
            low[j],
            high[j],
            design.columns.names,
        )
    return {
        "coef_": coef,
        "intercept_": intercept,
        "alpha_": scores.chosen,
        "error_curve_": curves,
    }


def warn_largest(design: Design, choice: Choice, automatic: bool) -> None:
    """Say so if the largest penalty won, unless there was nothing to fit or nothing to choose."""
    scores = choice.scores
    won = scores.best == len(scores.alphas) - 1
    if not won.any() or len(scores.alphas) == 1:
        return
    summary = design.summary
    won &= scores.errors[-1] > (16 * EPS * summary.y_mean) ** 2
    won &= (summary.norms > design.rounding(summary)).any()
    exhausted = automatic | ~choice.coef.any(axis=0)
    _warn_edge(
        won & exhausted,
        "largest",
        "Nothing predicted better than weights of zero, so the weights returned are zero or "
        "nearly so. These data show no linear signal.",
    )
    _warn_edge(
        won & ~exhausted,
        "largest",
        "A larger one may predict better. Extend alphas upwards, or leave it out.",
    )


def warn_smallest(unsettled: Mask, automatic: bool) -> None:
    """Say so for the targets whose smallest penalty won while their weights were still moving."""
    cure = "Try OLS or ridge." if automatic else "Extend alphas downwards, or leave it out."
    _warn_edge(unsettled, "smallest", f"A smaller one would change the weights. {cure}")


def _warn_edge(won: Mask, edge: str, advice: str) -> None:
    if won.any():
        which = f" for target(s) {listed(won.nonzero()[0].tolist())}" if len(won) > 1 else ""
        warn(f"The {edge} alpha searched was the best{which}. {advice}", SearchEdgeWarning)
