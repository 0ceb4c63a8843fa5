"""An estimated filter, against the input's smoothness and against the penalty."""

import numpy as np
from scipy.signal import welch

import companion as cp
from companion._types import Array

from ._marks import axis, curve, dots, key, plane
from ._slider import Panel, SliderFigure

_TRUTH = cp.datasets.damped_cosine()
_LAGS = range(_TRUTH.size)
_FILTER_AXES = plane(axis("lag (samples)", -1, _TRUTH.size), axis("weight", -1.5, 1.5))


def filter_against_smoothness() -> SliderFigure:
    """The input's spectrum beside the least-squares and ridge filters, as the input is blurred."""
    alpha = 1.67e-4

    def draw(smoothing: float) -> list[Panel]:
        x, y = cp.datasets.make_filtered(_TRUTH, smoothing=smoothing, rng=0)
        frequency, power = welch(x, window="blackmanharris", nperseg=256, detrend=False)
        ols, ridge = (
            cp.LinearFilter(_LAGS, estimator).fit(x, y).coef_
            for estimator in (cp.OLS(), cp.RidgeRegression(alpha=alpha))
        )
        spectrum = [
            curve(frequency[1:-1], power[1:-1] / 2, "data"),  # two-sided, so white noise gives 1
            curve([0, 0.5], [alpha, alpha], "ridge", width=1.5, dash="dash"),
        ]
        filters = [
            curve(_LAGS, ols, "ols", width=1.5),
            curve(_LAGS, ridge, "ridge", width=3.5),
            curve(_LAGS, _TRUTH, "truth", width=1.5, dash="dot"),
        ]
        return [
            Panel(f"{key('data')} the input's spectrum<br>{key('ridge', '╍')} ridge's α", spectrum),
            Panel(
                f"Relative error from the dotted truth<br>{key('ols')} OLS {_short(_error(ols))}   "
                f"{key('ridge')} ridge {_short(_error(ridge))}",
                filters,
            ),
        ]

    return SliderFigure(
        "The power spectrum of the input beside the estimated filters. As the input is blurred, "
        "its power at high frequencies collapses and the least-squares filter breaks into rapid "
        "oscillations, while the ridge filter stays near the truth.",
        slider="Blur, in samples",
        frames={f"{s:g}": draw(s) for s in [0, 0.5, 0.75, 1, 1.1, 1.2, 1.3, 1.4, 1.5, 2, 2.5, 3]},
        start="1.3",
        axes=[
            plane(
                axis("frequency (cycles per sample)", 0, 0.5),
                axis("power", 1e-12, 5, log=True, dtick=3),
            ),
            _FILTER_AXES,
        ],
    )


def filter_against_alpha() -> SliderFigure:
    """Ridge's prediction error and weight error beside its filter, against α."""
    n_train = 5_000
    x, y = cp.datasets.make_filtered(_TRUTH, 2 * n_train, smoothing=3, noise=0.1, rng=0)
    X, y = cp.lag_matrix(x, _LAGS)[_LAGS[-1] :], y[_LAGS[-1] :]
    alphas = np.logspace(-10, 1, 45)
    path = cp.ridge_path(X[:n_train], y[:n_train], alphas)
    misses = y[n_train:, None] - X[n_train:] @ path.coefs.T - path.intercepts
    prediction = np.mean(misses**2, axis=0) / np.mean((y - X @ _TRUTH)[n_train:] ** 2)
    weight = [_error(h) for h in path.coefs]

    def draw(i: int) -> list[Panel]:
        errors = [
            curve(alphas, prediction, "data"),
            curve(alphas, weight, "ridge"),
            dots([alphas[i], prediction[i]], "data"),
            dots([alphas[i], weight[i]], "ridge"),
        ]
        filters = [
            curve(_LAGS, path.coefs[i], "ridge"),
            curve(_LAGS, _TRUTH, "truth", width=1.5, dash="dot"),
        ]
        return [
            Panel(
                f"{key('data')} held-out error ÷ the truth's: {prediction[i]:.2f}<br>"
                f"{key('ridge')} relative error of weights: {_short(weight[i])}",
                errors,
            ),
            Panel(f"{key('ridge')} ridge's weights<br>{key('truth', '┅')} the truth", filters),
        ]

    return SliderFigure(
        "Two errors against the ridge penalty, beside the fitted weights. The held-out prediction "
        "error is flat over many powers of ten of alpha, while in that same range the weights go "
        "from wild oscillation to a close match with the truth. A large alpha spoils both.",
        slider="Penalty α",
        frames={_short(alpha): draw(i) for i, alpha in enumerate(alphas)},
        start=_short(1e-6),
        axes=[
            plane(
                axis("α", 5e-11, 20, log=True, dtick=3), axis("error", 0.01, 500, log=True, dtick=1)
            ),
            _FILTER_AXES,
        ],
    )


def _error(h: Array) -> float:
    return float(np.linalg.norm(h - _TRUTH) / np.linalg.norm(_TRUTH))


def _short(value: float) -> str:
    """Two significant digits, with an exponent only for tiny numbers."""
    return f"{float(f'{value:.2g}'):g}"
