"""The weights to predict with, when the lags hold only part of the response."""

from collections.abc import Sequence

import numpy as np
from scipy.signal import lfilter

from companion._design import LaggedDesign
from companion._estimator import LinearModel
from companion._types import Array
from companion.bayes.evidence import NOISE_FLOOR
from companion.filters._pipeline import Outcome, fit_filter

#: A loss of fit matters if it is this share of the signal or of the noise, whichever is less.
_MATERIAL = 0.05


def prediction_weights(
    estimator: LinearModel, design: LaggedDesign, coef: Array, wider: Sequence[Outcome]
) -> Array:
    """The weights (p, k) cut from a wider filter, or others that make up for the part cut off.

    Those others are the plain fit to the same lags. They are taken where they predict clearly
    better, by more than their degrees of freedom would gain by chance, which is more in slow noise.
    ``wider`` holds the fits that ``coef`` was cut from.
    """
    plain = fit_filter(estimator, design, "white")
    other = np.transpose([own.coef for own in plain])
    cut, best = (design.residuals(weights)[1] for weights in (coef, other))
    changes = (design.errors(coef) - design.errors(other)).T
    noise = np.maximum(best / design.n, list(map(_noise_along, changes, wider)))
    chance = 2 * noise * [own.fitted["df_"][0] for own in plain]
    chance += design.n * NOISE_FLOOR * design.moments.yy
    worse = cut - best > _MATERIAL * np.minimum(best, design.moments.yy - best) + chance
    return np.where(worse, other, coef)


def _noise_along(series: Array, fit: Outcome) -> float:
    """The variance of the noise at the frequencies of a series. Slow noise imitates a slow one."""
    pulled = lfilter([1], fit.finding.noise.taps, series[::-1])
    return float(fit.fitted["sigma_"][0] ** 2 * (pulled @ pulled) / (series @ series or 1))
