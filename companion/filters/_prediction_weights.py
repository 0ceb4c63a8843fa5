"""The weights to predict with, when the lags hold only part of the response."""

from collections.abc import Sequence

import numpy as np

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
    along = [_noise_along(own, fit, design) for own, fit in zip(changes, wider, strict=True)]
    noise = np.maximum(best / design.n, along)
    chance = 2 * noise * [own.fitted["df_"][0] for own in plain]
    chance += design.n * NOISE_FLOOR * design.moments.yy
    worse = cut - best > _MATERIAL * np.minimum(best, design.moments.yy - best) + chance
    return np.where(worse, other, coef)


def _noise_along(series: Array, fit: Outcome, design: LaggedDesign) -> float:
    """The variance of the noise's component along a series, which is large if both are slow.

    The noise is ``C·white``, where C colours it. So along a unit vector v it has the variance
    ``σ²‖Cᵀv‖²``, and Cᵀ is the same filter run backwards in time.
    """
    starts, stops = design.unbroken()
    back = fit.finding.noise.coloured(series[::-1], len(series) - stops, len(series) - starts)
    return float(fit.fitted["sigma_"][0] ** 2 * (back @ back / (series @ series or 1)))
