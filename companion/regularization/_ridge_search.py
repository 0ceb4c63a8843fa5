"""The search for ridge regression's penalty.

In the singular directions of X, ridge at any penalty is a division (chapter 7). So one spectrum,
or one for each fold, scores a whole grid of penalties by any of chapter 8's rules.
"""

from dataclasses import dataclass

import numpy as np

from companion._design import GRAM_LIMIT, Design
from companion._design.summaries import column_squares
from companion._solvers import criteria
from companion._solvers.held_out import Fits, cross_validate, normal_stderr
from companion._solvers.leave_one_out import leave_one_out
from companion._solvers.ridge import refinements
from companion._solvers.spectrum import Spectrum, compact_spectrum, gram_spectrum, rounding_square
from companion._types import EPS, Array
from companion.regularization._fits import penalised_fits
from companion.regularization._folds import Folds
from companion.regularization._luck import believed
from companion.regularization._problem import Problem
from companion.regularization._search import Choice, Scores, sweep, warn_smallest

#: A Gram matrix of this condition number still gives weights to four digits: enough to rank them.
_ROUGH_LIMIT = GRAM_LIMIT**2
#: The last few penalties, as shares of the least s². They close in on least squares.
_TAIL = 10.0 ** np.array([-13, -10, -8, -7, -6, -5, -4.5, -4, -3.5])


@dataclass
class RidgeSearch:
    """A search among ``alphas``, or among all penalties if that is None."""

    problem: Problem
    rule: str
    alphas: Array | None
    folds: Folds | None

    def run(self) -> Choice:
        """The best penalty for each target, and the fit there."""
        choice = self._from_gram_matrix() or self._exactly()
        zero = choice.scores.chosen == 0
        if zero.any():  # among ties, least squares has a convention of its own
            coefs, intercepts = penalised_fits(self.problem.design, np.zeros(1), 0.0)
            choice.coef[:, zero], choice.intercept[zero] = coefs[0][:, zero], intercepts[0, zero]
        return choice

    def _exactly(self) -> Choice:
        """Search with a spectrum that is accurate down to no penalty at all."""
        design = self.problem.design
        spectrum = compact_spectrum(design)
        rss = (spectrum.basis or design.factor).rss
        return self._fitted(spectrum, self._scores(spectrum, rss, self._grid(spectrum), GRAM_LIMIT))

    def _from_gram_matrix(self) -> Choice | None:
        """Search a series from its Gram matrix alone, since QR costs a hundred times as much.

        The search stops at the least penalty that the Gram matrix resolves. It gives None if
        the answer may lie beyond: that penalty wins, or the fit is exact to within rounding.
        """
        design = self.problem.design
        if design.trials is None or design.wide:
            return None
        moments = design.moments
        if not moments.norms.max() ** 2 < GRAM_LIMIT * moments.norms.min() ** 2:
            return None
        spectrum = gram_spectrum(design)
        squares = np.maximum(spectrum.squares, EPS * spectrum.squares[0])
        spectrum = spectrum._replace(squares=squares)
        floor = max(squares[0] / _ROUGH_LIMIT, 4 * rounding_square(design)) - squares[-1]
        alphas = self._grid(spectrum)
        resolved = alphas[design.total_weight * alphas >= floor]
        if len(resolved) < (2 if self.alphas is None else len(alphas)):
            return None
        explained = column_squares(spectrum.products / np.sqrt(squares)[:, None])
        rss = np.maximum(moments.yy - explained, 0)
        scores = self._scores(spectrum, rss, resolved, 10 * _ROUGH_LIMIT)
        exact = design.total_weight * scores.errors.min(axis=0) < moments.yy / (100 * GRAM_LIMIT)
        if exact.any() or (len(resolved) < len(alphas) and not scores.best.all()):
            return None
        return _refined(design, spectrum, self._fitted(spectrum, scores))

    def _grid(self, spectrum: Spectrum) -> Array:
        """The user's penalties, or a range from least squares to a thousandth of its fit."""
        if self.alphas is not None:
            return self.alphas
        largest, least = spectrum.squares[[0, -1]] if len(spectrum.squares) else (1.0, 1.0)
        low, high = np.log10(least) - 3, np.log10(largest) + 3
        count = max(100 - len(_TAIL), int(5 * (high - low)))
        body = 10 ** (low + (high - low) / (count - 1) * np.arange(count))
        return np.concatenate([least * _TAIL, body]) / self.problem.design.total_weight

    def _scores(self, spectrum: Spectrum, rss: Array, alphas: Array, limit: float) -> Scores:
        """The rule's error at each penalty. ``limit`` is the accuracy asked of a fold's fits."""
        design, n = self.problem.design, self.problem.original.n
        penalties = design.total_weight * alphas

        def train(rows: Design) -> Fits:
            own, totals = self.problem.on(rows), rows.total_weight * alphas
            fold = compact_spectrum(own.design, totals[0], limit)
            return lambda some: own.restore(*fold.ridge_fits(totals[some]))

        if self.folds is not None:
            errors, stderr = cross_validate(self.folds, train, len(alphas))
        elif self.rule == "loo":
            errors, stderr = leave_one_out(design, spectrum, penalties)
        elif self.rule == "gcv":
            errors = criteria.gcv(design, spectrum, rss, penalties, n)
            stderr = normal_stderr(errors, n)
        else:
            return self._evidence(spectrum, rss, alphas)
        if self.alphas is not None:
            return Scores(alphas, errors, stderr)

        def coefs(some: slice) -> Array:
            return spectrum.ridge_fits(penalties[some])[0]

        allowed = believed(design, errors, stderr, coefs, (spectrum, rss))
        return Scores(alphas, errors, stderr, allowed)

    def _evidence(self, spectrum: Spectrum, rss: Array, alphas: Array) -> Scores:
        """The evidence's scores. In an automatic grid, the best point moves onto the peak."""
        design = self.problem.design
        errors = criteria.evidence(design, spectrum, rss, design.total_weight * alphas)
        grid = np.tile(alphas[:, None], design.k)
        for target, best in enumerate(errors.argmin(axis=0) if self.alphas is None else ()):
            penalty = criteria.most_probable_penalty(design, spectrum, rss, target)
            alpha = penalty / design.total_weight
            if 0 < best < len(alphas) - 1 and alphas[best - 1] < alpha < alphas[best + 1]:
                peak = criteria.evidence(design, spectrum, rss, np.array([penalty]))
                grid[best, target], errors[best, target] = alpha, peak[0, target]
        return Scores(grid, errors, normal_stderr(errors, design.n))

    def _fitted(self, spectrum: Spectrum, scores: Scores) -> Choice:
        """Fit at the chosen penalties, with word if the user's grid stopped too soon."""
        penalties = self.problem.design.total_weight * scores.alphas
        if self.alphas is not None and len(penalties) > 1 and len(spectrum.squares):
            shrinking = penalties[0] > 0.01 * spectrum.squares[-1]
            warn_smallest((scores.best == 0) & shrinking, automatic=False)
        return sweep(self.problem, scores, lambda some: spectrum.ridge_fits(penalties[some]))


def _refined(design: Design, spectrum: Spectrum, choice: Choice) -> Choice:
    """Win back the digits that a rough spectrum lost, by passes over the rows."""
    penalties, coef = design.total_weight * choice.scores.chosen, choice.coef
    for _ in range(refinements(spectrum.squares[0] / (spectrum.squares[-1] + penalties.min()))):
        gradient = spectrum.directions.T @ (design.residuals(coef)[0] - penalties * coef)
        coef = coef + spectrum._replace(products=gradient).ridge(penalties)
    return choice._replace(coef=coef, intercept=spectrum.means.intercept(coef))
