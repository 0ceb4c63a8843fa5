"""The covariance of a filter whose noise is not what the estimator assumed.

An estimator's covariance is ``σ²B``, where ``B·Xᵀε`` is the part of its error that the noise
causes. That takes the variance of ``Xᵀε`` to be ``σ²XᵀX``. If it is really M, the covariance is

    σ²B + B·(M − σ²XᵀX)·B,

which for least squares is the sandwich ``B·M·B`` of chapter 12. For unequal noise
``M = Σ u[t]²·x[t]x[t]ᵀ``, with the residuals u. If the residuals are autoregressive, u is what
drives them, and x is filtered backwards in time by the same autoregression.
"""

from collections.abc import Sequence

import numpy as np
from scipy.signal import lfilter

from companion._design import Design, LaggedDesign
from companion._design.summaries import column_squares
from companion._types import Array, Mask
from companion.bayes.estimate import ShrunkenEstimate
from companion.filters._autoregression import Autoregression, with_past
from companion.inference import Estimate, LeastSquaresEstimate

#: A variance that is wrong by this share takes a 95% band down to 92%, which is worth mending.
_MATERIAL = 0.2
#: Among thousands of weights, chance alone seldom reaches this many standard errors.
_BEYOND_CHANCE = 4


def unequal_noise(design: LaggedDesign, errors: Array, models: Sequence[Autoregression]) -> Mask:
    """Whether each target's noise is larger just where some column is large.

    That compares the diagonals of M and of ``σ²XᵀX``, which are correlations of squares.
    """
    runs = with_past(design, max(len(model.coef) for model in models))
    rows = runs.times(np.arange(0, len(runs), len(runs) // 2**14 + 1))
    for series, model in zip(errors.T, models, strict=True):
        series[:] = np.convolve(series, model.taps)[: len(series)] ** 2
    x = design.recording.x
    squares = np.square(x - design.origin[0])
    squared = LaggedDesign(
        design.recording._replace(x=squares, y=errors), design.inputs, runs, False
    )
    xy, x_sum, y_sum, xx = squared.cross_products()
    level = y_sum / len(runs)
    excess = xy - np.outer(x_sum, level)
    chance = np.outer(np.sqrt(np.maximum(xx - x_sum**2 / len(runs), 0)), errors[rows].std(axis=0))
    return (excess > np.maximum(_MATERIAL * np.outer(x_sum, level), _BEYOND_CHANCE * chance)).any(
        axis=0
    )


def sandwich(
    estimate: Estimate, sigma: float, design: Design, target: int, noise: Autoregression
) -> Estimate:
    """The estimate with the covariance above, for a target whose residuals follow ``noise``."""
    known = np.isfinite(estimate.stderr)
    if not (sigma > 0 and known.any()):
        return estimate
    covariance = np.where(np.outer(known, known), estimate.covariance, 0)
    if isinstance(estimate, LeastSquaresEstimate):
        bread = estimate.bread.of_weights[:-1] @ estimate.bread.of_weights[:-1].T
        covariance = sigma**2 * bread
    else:
        bread = (covariance - np.outer(estimate.bias, estimate.bias)) / sigma**2
    meat, rss, driving, fourth = np.zeros_like(bread), 0.0, 0.0, np.zeros(design.p)
    for X, Y, _ in design.centred_blocks():
        errors = Y[:, target] - X @ estimate.coef
        u, fourth = lfilter(noise.taps, 1, errors), fourth + column_squares(X * X)
        if len(noise.coef):
            X = lfilter([1], noise.taps, X[::-1], axis=0)[::-1]
        X = X * u[:, None]
        meat += X.T @ X
        rss, driving = rss + float(errors @ errors), driving + float(u @ u)
    if not driving:  # the fit is exact
        return estimate
    xx = design.moments.xx
    covariance += bread @ (sigma**2 * (meat * design.rows / rss - xx)) @ bread
    np.fill_diagonal(
        covariance, np.where(known, np.maximum(covariance.diagonal(), 0), estimate.stderr**2)
    )
    # M rests on the few rows where a column is large, and on as many as the noise's memory allows.
    rows = xx.diagonal() ** 2 / np.where(fourth > 0, fourth, 1)
    spells = design.rows * noise.taps.sum() ** 2 * rss / driving
    df = np.maximum(np.minimum(np.minimum(rows, spells), estimate.df), 2)
    return ShrunkenEstimate(estimate.coef, covariance, df, estimate.bias)
