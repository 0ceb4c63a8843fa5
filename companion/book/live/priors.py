"""A Gaussian process prior on a filter, against its length."""

import numpy as np

import companion as cp
from companion._types import Array
from companion.bayes.likelihood import Curvature, Likelihood
from companion.bayes.search import Fit

from ._marks import axis, curve, key, number, plane
from ._slider import Panel, SliderFigure

_LAGS = np.arange(40)
_TRUTH = np.exp(-((_LAGS - 10) ** 2) / 18) - 0.5 * np.exp(-((_LAGS - 19) ** 2) / 32)
_LENGTHS = [0.3, 0.7, 1, 1.5, 2, 2.5, 3, 4, 5, 6, 8, 10, 14, 20, 30]
_SIZE = 0.4


def prior_against_length() -> SliderFigure:
    """Draws from a squared-exponential prior beside the estimate that it gives."""
    x, y = cp.datasets.make_filtered(_TRUTH, 2000, smoothing=2, noise=1, rng=0)
    X, y = cp.lag_matrix(x, _LAGS)[_LAGS[-1] :], y[_LAGS[-1] :]
    X, y = X - X.mean(axis=0), y - y.mean()
    data = Likelihood(Curvature((X.T @ X)[None]), (X.T @ y)[None], np.array([y @ y]), len(y) - 1)
    squares = (_LAGS[:, None] - _LAGS) ** 2
    fits = {length: Fit(data, _SIZE**2 * np.exp(-squares / (2 * length**2))) for length in _LENGTHS}
    best = max(fit.evidence for fit in fits.values())
    normal = np.random.default_rng(3).standard_normal((3, len(_LAGS)))

    def draw(fit: Fit) -> list[Panel]:
        h = fit.coef[0]
        error = np.linalg.norm(h - _TRUTH) / np.linalg.norm(_TRUTH)
        drawn = [curve(_LAGS, own, "data", width=1.5) for own in normal @ _square_root(fit.K)]
        filters = [
            curve(_LAGS, h, "smooth", width=3.5),
            curve(_LAGS, _TRUTH, "truth", width=1.5, dash="dot"),
        ]
        evidence = number(fit.evidence - best, ".1f")
        return [
            Panel(f"{key('data')} three draws from the prior<br>log evidence {evidence}", drawn),
            Panel(
                f"{key('smooth')} estimate, {key('truth', '┅')} truth<br>"
                f"relative error {error:.2f}",
                filters,
            ),
        ]

    return SliderFigure(
        "Three filters drawn from a prior, beside the estimate under that prior. At short lengths "
        "the draws are jagged and the estimate ripples. At long ones the draws are nearly straight "
        "and the estimate is too stiff. The evidence is greatest near a length of four lags, where "
        "the estimate is close to the truth.",
        slider="Length ℓ, in lags",
        frames={f"{length:g}": draw(fit) for length, fit in fits.items()},
        start="1",
        axes=[plane(axis("lag (samples)", -1, len(_LAGS)), axis("weight", -1.3, 1.3))] * 2,
    )


def _square_root(K: Array) -> Array:
    """The symmetric root, with which the same normal numbers give draws that change gradually."""
    values, vectors = np.linalg.eigh(K)
    return vectors * np.sqrt(np.maximum(values, 0)) @ vectors.T
