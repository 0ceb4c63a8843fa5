"""Choose a model of the noise for a least-squares fit, and say why.

Rows with ``groups`` are clustered. Otherwise ``errors="auto"`` asks two questions. Does the order
of the rows mean anything? If so, is serial noise plausible? Two yeses give serial errors, and
anything else gives robust ones, which cost little if the noise is classical. Rows that are merely
sorted by their target count as shuffled, and the many levels of an absorbed factor as clusters.
"""

from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from companion._design import Design
from companion._solvers.least_squares import LeastSquares
from companion._types import Array
from companion.inference._clusters import clustered_meats
from companion.inference._influence import DecidingRow, deciding_row
from companion.inference._least_squares import LeastSquaresEstimate, Meat
from companion.inference._order import (
    Order,
    merely_sorted,
    read_order,
    repeats_times,
    stands_out,
    time_order,
)
from companion.inference._robust import robust_meats
from companion.inference._rows import Rows
from companion.inference._serial import SerialNoise

ERRORS = ("classical", "robust", "serial", "auto")
#: With this many clusters or more, clustering widens an interval by under 3% if it is not needed.
_MANY_CLUSTERS = 50
#: Ignoring serial noise costs coverage, and allowing for it costs only width. So it is ruled out
#: only if white noise is this many times as likely.
_ODDS_AGAINST = 3


class Noise(NamedTuple):
    """What was assumed about one target's noise, and what followed."""

    estimate: LeastSquaresEstimate
    kind: str  # "classical", "robust", "clustered" or "serial"
    reason: str  # one line on what was assumed, and why
    drift: bool = False  # whether the residuals and some column both wander like random walks
    deciding: DecidingRow | None = None


def check_errors(errors: object) -> str:
    """The name of a kind of standard errors."""
    if not isinstance(errors, str) or errors not in ERRORS:
        raise ValueError(
            f"errors must be 'classical', 'robust', 'serial' or 'auto'; got {errors!r:.40}. "
            "For clustered errors, pass groups."
        )
    return errors


def assess_noise(
    design: Design,
    fit: LeastSquares,
    errors: str = "auto",
    *,
    dispersion: float | None = None,
    by_target: bool = False,
) -> Noise:
    """The noise of a design's one target, with word of drift and of a row that decides a weight.

    ``dispersion`` is the variance of classical noise where it is known, as in a Poisson model.
    ``by_target`` says that the rows are known to be merely sorted by the outcome.
    """
    models = NoiseModels(design, fit, dispersion, by_target)
    (estimate,) = models.estimates(check_errors(errors))
    noise = Noise(estimate, estimate.kind, estimate.reason)
    if estimate.meat is None and dispersion is not None:
        estimate.sigma, estimate.df, estimate.df_resid = dispersion**0.5, np.inf, np.inf
        noise = noise._replace(reason="Classical errors, which assume the model's own variance.")
    if models.rows.df <= 0:
        return noise
    drift = models.order.drifts(0) and not models.sorted_by(0)
    return noise._replace(drift=drift, deciding=deciding_row(models.rows))


class NoiseModels:
    """The models of one fit's noise. Each is computed when first needed, for all the targets."""

    def __init__(
        self,
        design: Design,
        fit: LeastSquares,
        dispersion: float | None = None,
        by_target: bool = False,
    ) -> None:
        self.dispersion, self._by_target = dispersion, by_target
        self.design, self.fit, self.rows = design, fit, Rows(design, fit)

    def estimates(self, errors: str) -> list[LeastSquaresEstimate]:
        """Each target's estimate under the model that ``errors`` asks for."""
        rows, fit, k = self.rows, self.fit, self.design.k
        classical = rows.df <= 0 or (errors == "classical" and self.design.groups is None)
        return [
            LeastSquaresEstimate(
                fit.coef[:, j],
                fit.intercept[j],
                rows.bread,
                rows.sigma[j],
                rows.df,
                None if classical else self._choose(errors, j),
            )
            for j in range(k)
        ]

    def _choose(self, errors: str, target: int) -> Meat:
        design, levels = self.design, self.design.n - self.rows.df - len(self.fit.basis.independent)
        if design.groups is not None or (errors == "auto" and levels >= _MANY_CLUSTERS):
            return self._clustered[target]
        if errors != "auto":
            return (self._robust if errors == "robust" else self._serial)[target]

        echoes, serial = self.order.echoes[target], False
        if not self.rows.sigma[target]:
            why = "the fit is exact"
        elif not (self._timed or echoes or stands_out(self.order.columns, design.n)):
            why = "neighbouring rows are no more alike than others"
        elif self.sorted_by(target):
            why = "the rows look merely sorted by the target"
        elif not echoes and self._log_odds[target] < -np.log(_ODDS_AGAINST):
            why = "the residuals show no serial correlation"
        elif echoes:
            why, serial = "the residuals are serially correlated", True
        else:
            why, serial = "the rows are in order and serial noise cannot be ruled out", True
        meat = (self._serial if serial else self._robust)[target]
        panel = ". Rows share their times: for a panel, pass groups" * repeats_times(design)
        meat = replace(meat, assumption=f"{meat.assumption}, as {why}{panel}")
        if serial or (self.dispersion is None and not self.order.tied[target]):
            return meat
        return _at_least(meat, self.dispersion or self.rows.sigma[target] ** 2)

    def sorted_by(self, target: int) -> bool:
        """Whether the rows owe their order to this target alone."""
        monotone = not self._timed and self.order.monotone[target]
        return self._by_target or bool(monotone and merely_sorted(self.design, target))

    @cached_property
    def order(self) -> Order:
        """How alike neighbouring rows are."""
        design, chosen = self.design, time_order(self.design)
        return read_order(self.rows, design if chosen is None else design.take(chosen))

    @cached_property
    def _timed(self) -> bool:
        design = self.design
        return design.trials is not None or (design.times is not None and not repeats_times(design))

    @cached_property
    def _robust(self) -> list[Meat]:
        return robust_meats(self.rows, self.rows.blocks())

    @cached_property
    def _clustered(self) -> list[Meat]:
        codes = self.rows.absorbed if self.design.groups is None else self.design.groups
        assert codes is not None
        return clustered_meats(self.rows, codes)

    @cached_property
    def _in_time(self) -> SerialNoise:
        return SerialNoise(self.rows)

    @cached_property
    def _log_odds(self) -> Array:
        return self._in_time.log_odds()

    @cached_property
    def _serial(self) -> list[Meat]:
        return self._in_time.meats()


def _at_least(meat: Meat, variance: float) -> Meat:
    """Raise the meat to the classical one in every direction in which it is smaller.

    When y records events, a small group of rows may have none. Its residuals are then close to
    zero, although its mean is far from certain.
    """
    values, vectors = np.linalg.eigh(meat.matrix)
    matrix = vectors * np.maximum(values, variance) @ vectors.T
    words = ". They are kept no smaller than classical ones, as rare events can hide noise"
    return replace(meat, matrix=matrix, assumption=meat.assumption + words)
