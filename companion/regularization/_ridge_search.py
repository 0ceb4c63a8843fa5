"""The search for ridge regression's penalty."""

import numpy as np

from companion._design import GRAM_LIMIT, Design
from companion._design.summaries import column_squares
from companion._solvers import criteria
from companion._solvers.held_out import Fits, cross_validate, normal_stderr
from companion._solvers.leave_one_out import leave_one_out
from companion._solvers.spectrum import Spectrum, compact_spectrum, gram_spectrum, rounding_square
from companion._types import EPS, Array
from companion.regularization._fits import in_penalty_units, penalised_fits
from companion.regularization._folds import Folds
from companion.regularization._search import Choice, Scores, sweep, warn_smallest

#: A Gram matrix of this condition number still gives weights to four digits: enough to rank them.
_ROUGH_LIMIT = GRAM_LIMIT**2
#: The last few penalties, as shares of the least s². They close in on least squares.
_TAIL = 10.0 ** np.array([-13, -10, -8, -7, -6, -5, -4.5, -4, -3.5])


def search_ridge(
    design: Design, rule: str, alphas: Array | None, folds: Folds | None, standardize: bool
) -> Choice:
    """The best of the given penalties, or of all. ``design`` is in the units that are penalised."""
    search = _Search(design, rule, alphas, folds, standardize)
    choice = search.roughly() or search.exactly()
    zero = choice.scores.chosen == 0
    if zero.any():  # among ties, least squares has a convention of its own
        coefs, intercepts = penalised_fits(design, np.zeros(1), 0.0)
        choice.coef[:, zero], choice.intercept[zero] = coefs[0][:, zero], intercepts[0, zero]
    return choice


def _grid(largest: float, least: float) -> Array:
    """Total penalties from none, in effect, to one that leaves a thousandth of the fit."""
    low, high = np.log10(least) - 3, np.log10(largest) + 3
    count = max(100 - len(_TAIL), int(5 * (high - low)))
    return np.concatenate(
        [least * _TAIL, 10 ** (low + (high - low) / (count - 1) * np.arange(count))]
    )


def _fits(directions: Spectrum, penalties: Array, scale: Array | None = None) -> Fits:
    def fits(some: slice) -> tuple[Array, Array]:
        coefs = directions.ridge_sequence(penalties[some])
        intercepts = directions.means.intercept(coefs)
        return coefs if scale is None else coefs * scale[:, None], intercepts

    return fits


class _Search:
    def __init__(
        self,
        design: Design,
        rule: str,
        alphas: Array | None,
        folds: Folds | None,
        standardize: bool,
    ) -> None:
        self.design, self.rule, self.alphas = design, rule, alphas
        self.folds, self.standardize = folds, standardize

    def exactly(self) -> Choice:
        """Search with a spectrum that is accurate down to no penalty at all."""
        design, alphas = self.design, self.alphas
        directions = compact_spectrum(design)
        if alphas is None:
            ends = directions.squares[[0, -1]] if len(directions.squares) else (1.0, 1.0)
            alphas = _grid(*ends) / design.total_weight
        if self.rule == "loo":
            scores = Scores(
                alphas, *leave_one_out(design, directions, design.total_weight * alphas)
            )
        elif self.folds is not None:
            scores = self._cross_validated(self.folds, alphas, GRAM_LIMIT)
        else:
            scores = self._estimated(directions, (directions.basis or design.factor).rss, alphas)
        return self._settled(directions, scores)

    def roughly(self) -> Choice | None:
        """Search a series from its Gram matrix alone, since QR costs a hundred times as much.

        The search stops at the least penalty that the Gram matrix resolves. It gives None if
        the answer may lie beyond: that penalty wins, or the fit is exact to within rounding.
        """
        design = self.design
        if design.trials is None or design.wide:
            return None
        moments = design.moments
        if not moments.norms.max() ** 2 < GRAM_LIMIT * moments.norms.min() ** 2:
            return None
        directions = gram_spectrum(design)
        largest = directions.squares[0]
        directions = directions._replace(squares=np.maximum(directions.squares, EPS * largest))
        least = directions.squares[-1]
        floor = max(largest / _ROUGH_LIMIT, 4 * rounding_square(design)) - least
        alphas = _grid(largest, least) / design.total_weight if self.alphas is None else self.alphas
        resolved = alphas[design.total_weight * alphas >= floor]
        if len(resolved) < (2 if self.alphas is None else len(alphas)):
            return None
        if self.folds is not None:
            scores = self._cross_validated(self.folds, resolved, 10 * _ROUGH_LIMIT)
        else:
            explained = column_squares(directions.products / np.sqrt(directions.squares)[:, None])
            scores = self._estimated(directions, np.maximum(moments.yy - explained, 0), resolved)
        exact = design.total_weight * scores.errors.min(axis=0) < moments.yy / (100 * GRAM_LIMIT)
        if exact.any() or (len(resolved) < len(alphas) and not scores.best.all()):
            return None
        return self._refined(directions, self._settled(directions, scores))

    def _cross_validated(self, folds: Folds, alphas: Array, limit: float) -> Scores:
        def train(rows: Design) -> Fits:
            scaled, scale = in_penalty_units(rows, self.standardize)
            penalties = rows.total_weight * alphas
            directions = compact_spectrum(scaled, penalties[0], limit)
            return _fits(directions, penalties, scale if self.standardize else None)

        return Scores(alphas, *cross_validate(folds, train, len(alphas)))

    def _estimated(self, directions: Spectrum, rss: Array, alphas: Array) -> Scores:
        criterion = criteria.gcv if self.rule == "gcv" else criteria.evidence
        errors = criterion(self.design, directions, rss, self.design.total_weight * alphas)
        return Scores(alphas, errors, normal_stderr(errors, self.design.n))

    def _settled(self, directions: Spectrum, scores: Scores) -> Choice:
        """Fit at the chosen penalties, with word if the user's grid stopped too soon."""
        penalties = self.design.total_weight * scores.alphas[:, 0]
        if self.alphas is not None and len(penalties) > 1 and len(directions.squares):
            shrinking = penalties[0] > 0.01 * directions.squares[-1]
            warn_smallest((scores.best == 0) & shrinking, automatic=False)
        return sweep(self.design, scores, _fits(directions, penalties))

    def _refined(self, directions: Spectrum, choice: Choice) -> Choice:
        """Win back the digits that a rough spectrum lost, by passes over the rows."""
        penalties, coef = self.design.total_weight * choice.scores.chosen, choice.coef
        error = loss = EPS * directions.squares[0] / (directions.squares[-1] + penalties.min())
        while error > EPS * GRAM_LIMIT:
            pull = directions.directions.T @ (self.design.residuals(coef)[0] - penalties * coef)
            coef = coef + directions._replace(products=pull).ridge(penalties)
            error *= loss
        return choice._replace(coef=coef, intercept=directions.means.intercept(coef))
