"""The book's problem in one figure, for its first page."""

import numpy as np

import companion as cp

from ._marks import axis, curve, key, number, plane
from ._slider import Panel, SliderFigure


def weights_against_correlation() -> SliderFigure:
    """Least squares beside a smoothness prior, as neighbouring predictors grow alike."""
    truth = cp.datasets.damped_cosine()
    lags = range(truth.size)
    methods = {"ols": ("Least squares", cp.OLS()), "smooth": ("A smoothness prior", None)}

    frames = {}
    for smoothing in [0, 0.4, 0.5, 0.6, 0.8, 1, 1.1, 1.2, 1.25, 1.3, 1.35, 1.4, 1.5, 2, 3]:
        (x, y), new = (cp.datasets.make_filtered(truth, smoothing=smoothing, rng=s) for s in (0, 1))
        panels = []
        for color, (name, estimator) in methods.items():
            fit = cp.LinearFilter(lags, estimator).fit(x, y)
            error = np.linalg.norm(fit.coef_ - truth) / np.linalg.norm(truth)
            heading = (
                f"{key(color)} {name}   {key('truth', '┅')} truth<br>"
                f"<i>R</i>² = {fit.score(*new):.3f}, weights off by {error:,.1%}"
            )
            marks = [
                curve(lags, fit.coef_, color, width=1.5 if color == "ols" else 4),
                curve(lags, truth, "truth", width=1.5, dash="dot"),
            ]
            panels.append(Panel(heading, marks))
        frames[number(np.corrcoef(x[1:], x[:-1])[0, 1])] = panels

    return SliderFigure(
        "Sixty weights, estimated by least squares and with a smoothness prior. As the correlation "
        "between neighbouring predictors grows, the least-squares weights zigzag far from the true "
        "curve, while the prior's stay on it. Both go on predicting equally well.",
        slider="Correlation of neighbours",
        frames=frames,
        start=list(frames)[10],
        axes=[plane(axis("predictor", -1, truth.size), axis("weight", -1.5, 1.5))] * 2,
    )
