"""Two weights in their plane: how they scatter, and where penalties put them."""

import numpy as np

import companion as cp
from companion._types import Array

from ._marks import Spec, axis, curve, dots, key, line, number, plane, region
from ._shapes import correlated_pair, ellipse
from ._slider import Panel, SliderFigure

_DIAMOND = np.array([[1, 0], [0, 1], [-1, 0], [0, -1], [1, 0]])


def cloud_of_estimates() -> SliderFigure:
    """The data's ellipse beside the cloud of refitted weights, against the correlation."""
    n, truth = 50, np.ones(2)
    noise = np.random.default_rng(0).standard_normal((n, 150))
    radius = np.sqrt(-2 * np.log(0.05))  # holds 95% of a normal distribution in the plane

    def draw(r: float) -> list[Panel]:
        X = correlated_pair(r, n)
        estimates = cp.OLS().fit(X, (X @ truth)[:, None] + noise).coef_
        covariance = np.linalg.inv(X.T @ X)
        total, gap = (np.sqrt(c @ covariance @ c) for c in np.array([[1, 1], [1, -1]]))
        cloud = [
            dots(estimates, "ols", size=5),
            line(truth + ellipse(covariance, radius), "truth", width=1),
            dots(truth, "truth", symbol="cross"),
        ]
        return [
            Panel(
                f"The predictors<br>{n} observations",
                [region(ellipse(X.T @ X / n, radius), "data"), dots(X, "data", size=6)],
            ),
            Panel(
                f"{key('ols', '●')} refits on new noise, ✚ truth<br>"
                f"sd of sum {total:.2f}, of difference {gap:.2f}",
                cloud,
            ),
        ]

    positive = [0.2, 0.4, 0.6, 0.7, 0.8, 0.85, 0.9, 0.93, 0.95, 0.97, 0.98, 0.99]
    return SliderFigure(
        "The ellipse of two predictors beside a cloud of least-squares estimates. As the "
        "correlation grows, the data narrow onto one diagonal and the estimates spread along "
        "the other.",
        slider="Correlation",
        frames={number(r): draw(r) for r in [*(-r for r in positive[::-1]), 0, *positive]},
        start="0.90",
        axes=[
            plane(axis("<i>x</i>₁", -3.5, 3.5), axis("<i>x</i>₂", -3.5, 3.5), square=True),
            _weight_plane(-1.7, 3.7),
        ],
    )


def penalty_meets_loss() -> SliderFigure:
    """Ridge's circle and lasso's diamond, each touching a contour of the loss, against α."""
    X, best = correlated_pair(0.7, 50), np.array([0.5, 1.6])
    y, C = X @ best, X.T @ X / len(X)
    alphas = np.array([0.05, 0.1, 0.2, 0.3, 0.45, 0.6, 0.8, 1, 1.25, 1.5, 1.75, 2, 2.5, 3, 3.5, 4])
    paths = {"ridge": cp.ridge_path(X, y, alphas).coefs, "lasso": cp.lasso_path(X, y, alphas).coefs}
    contours = [
        line(best + ellipse(np.linalg.inv(C), level), "data", width=0.5)
        for level in (0.5, 1, 1.5, 2)
    ]

    def draw(method: str, w: Array) -> Panel:
        ball = np.abs(w).sum() * _DIAMOND
        if method == "ridge":
            ball = ellipse(np.eye(2), float(np.linalg.norm(w)))
        touching = best + ellipse(np.linalg.inv(C), np.sqrt((w - best) @ C @ (w - best)))
        marks = [
            *contours,
            region(ball, method),
            line(touching, "truth", width=1.5),
            dots(best, "ols"),
            dots(w, method),
        ]
        heading = f"{key('ols', '●')} least squares {_pair(best)}<br>{key(method, '●')} {method}"
        return Panel(f"{heading} {_pair(w)}", marks)

    return SliderFigure(
        "Elliptical contours of the squared error, touched by a circle for ridge and by a diamond "
        "for lasso. As alpha grows both shapes shrink. Ridge keeps both weights, while the "
        "diamond comes to touch at a corner, where the first weight is zero.",
        slider="Penalty α",
        frames={
            f"{alpha:g}": [draw(method, path[i]) for method, path in paths.items()]
            for i, alpha in enumerate(alphas)
        },
        start="2",
        axes=[_weight_plane(-2, 3)] * 2,
    )


def lasso_against_units() -> SliderFigure:
    """Lasso's choice between two near duplicates, as the second is divided by a constant."""
    X, y = cp.datasets.make_toy(rng=0)
    divisors = np.linspace(1, 4, 31)
    weights = np.array([cp.LassoRegression(alpha=0.1).fit(X / [1, d], y).coef_ for d in divisors])
    parts = np.abs(weights) * X.std(axis=0) / np.column_stack([np.ones_like(divisors), divisors])
    shares = parts / parts.sum(axis=1, keepdims=True)

    def draw(i: int) -> list[Panel]:
        w, divisor = weights[i], divisors[i]
        ends = np.array([-4.0, 4.0])
        geometry = [
            region(np.abs(w).sum() * _DIAMOND, "lasso"),
            curve(ends, (3 - ends) * divisor / 2, "truth", width=1.5),
            dots(w, "lasso"),
        ]
        graph = [
            curve(divisors, shares[:, 0], "lasso", dash="dot"),
            curve(divisors, shares[:, 1], "lasso"),
            dots([[divisor, share] for share in shares[i]], "lasso"),
        ]
        return [
            Panel(
                f"{key('truth')} these predict alike<br>{key('lasso', '●')} lasso {_pair(w)}",
                geometry,
            ),
            Panel(
                f"Share of the prediction<br>{key('lasso', '┅')} <i>x</i>₁ {shares[i, 0]:.0%}   "
                f"{key('lasso')} <i>x</i>₂ {shares[i, 1]:.0%}",
                graph,
            ),
        ]

    return SliderFigure(
        "Lasso's diamond against the line of weights that predict alike. Dividing the second "
        "column by a constant tilts the line. Just past a divisor of 2, where the columns have the "
        "same scale, the solution crosses from the corner that keeps only the second column to "
        "the corner that keeps only the first.",
        slider="Divide x₂ by",
        frames={f"{divisor:.1f}": draw(i) for i, divisor in enumerate(divisors)},
        start="1.0",
        axes=[
            _weight_plane(-3.3, 3.7),
            plane(
                axis("divisor of <i>x</i>₂", 0.9, 4.1), axis("share", -0.05, 1.05, tickformat=".0%")
            ),
        ],
    )


def _weight_plane(low: float, high: float) -> Spec:
    return plane(axis("<i>w</i>₁", low, high), axis("<i>w</i>₂", low, high), square=True)


def _pair(w: Array) -> str:
    return f"({number(w[0])}, {number(w[1])})"
