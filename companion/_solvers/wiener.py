"""The filter that fits estimated spectra best and is zero outside the given lags.

Setting the gradient of ``Σ_f |Y − H·X|² + alpha·|H|²`` to zero at each lag gives the Wiener–Hopf
equations, whose coefficients are the inverse transforms of the spectra.
"""

import numpy as np
from scipy import fft, linalg

from companion._design.summaries import GRAM_LIMIT
from companion._design.welch import CrossSpectra
from companion._solvers.criteria import gcv_ratio
from companion._types import Array, Indices

#: The floors that are tried, as shares of the strongest direction's variance.
_SHARES = np.logspace(-13, 6, 191)


def wiener(spectra: CrossSpectra, lags: Indices, scale: Array, alpha: float | None) -> Array:
    """The filters (targets, channels, lags), penalised on the channels times ``scale``.

    With no ``alpha``, each target takes the largest that predicts about as well as the best.
    """
    xx = fft.irfft(spectra.xx, spectra.size, axis=0) * np.outer(scale, scale)
    xy = fft.irfft(spectra.xy, spectra.size, axis=0) * scale[:, None]
    p = len(scale) * len(lags)
    covariance = xx[lags[:, None] - lags].transpose(2, 0, 3, 1).reshape(p, p)
    cross = xy[lags].transpose(1, 0, 2).reshape(p, -1)
    if alpha and alpha * GRAM_LIMIT > 1:  # the variances are one, so this is far from singular
        coef = linalg.cho_solve((np.linalg.cholesky(covariance + alpha * np.eye(p)), True), cross)
    else:
        variances, directions = np.linalg.eigh(covariance)
        variances, products = np.maximum(variances, 0), directions.T @ cross
        floors = alpha or _highest_floor(variances, products, spectra.yy, spectra.samples)
        coef = directions @ (products / (variances[:, None] + floors))
    # Shifting two tapers apart shrinks their product, and the estimate at that lag with it.
    return coef.T.reshape(-1, len(scale), len(lags)) * scale[:, None] / spectra.overlap[lags]


def _highest_floor(variances: Array, products: Array, yy: Array, samples: float) -> Array:
    """The highest floor (targets,) whose GCV score is within chance of the least.

    On the scale used here, the fitted noise has the standard deviation ``√(2·df)``, and two of
    those count as chance. The least score itself is unsafe: in a flat valley it may lie anywhere.
    """
    floors = _SHARES * (variances[-1] or 1)
    variances = np.maximum(variances, floors[0] / 100)
    shares, signal = (
        floors[:, None] / (variances + floors[:, None]),
        products**2 / variances[:, None],
    )
    rss = np.maximum(yy - signal.sum(axis=0), _SHARES[0] * yy) + np.finfo(float).tiny ** 0.5
    score = samples * np.log(gcv_ratio(shares, signal, rss, samples - 1 - len(variances)))
    df = (1 - shares).sum(axis=1)
    good = score <= score.min(axis=0) + 2 * np.sqrt(2 * df[score.argmin(axis=0)])
    return (floors[:, None] * good).max(axis=0)
