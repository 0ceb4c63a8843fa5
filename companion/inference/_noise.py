"""Choose a model of the noise for a least-squares fit, and say why."""

from typing import NamedTuple

import numpy as np

from companion._design import Design
from companion._solvers.least_squares import LeastSquares
from companion.inference._clusters import clustered_meats
from companion.inference._influence import DecidingRow, deciding_row
from companion.inference._least_squares import LeastSquaresEstimate
from companion.inference._robust import robust_meats
from companion.inference._rows import Rows

ERRORS = ("classical", "robust", "serial", "auto")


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
) -> Noise:
    """The estimate of a design's one target under a model of its noise."""
    rows, meat = Rows(design, fit), None
    sigma, df = rows.sigma[0], float(rows.df)
    kind, reason = "classical", "Classical errors assume independent rows with equal noise."
    check_errors(errors)
    if df > 0 and design.groups is not None:
        kind, meat = "clustered", clustered_meats(rows, design.groups)[0]
        reason = "Clustered errors allow any correlation within a group."
    elif df > 0 and errors != "classical":
        kind, meat = "robust", robust_meats(rows, rows.blocks())[0]
        reason = "Robust errors allow unequal noise in independent rows."
    elif dispersion is not None:
        sigma, df = dispersion**0.5, np.inf
    estimate = LeastSquaresEstimate(fit.coef[:, 0], fit.intercept[0], rows.bread, sigma, df, meat)
    return Noise(estimate, kind, reason, False, deciding_row(rows, rows.blocks()))
