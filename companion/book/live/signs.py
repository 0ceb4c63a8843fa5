"""How a second column can turn a positive correlation into a negative weight."""

import numpy as np

from companion._types import Array

from ._marks import arrow, axis, curve, dots, key, label, line, number, plane
from ._slider import Panel, SliderFigure

#: The correlations of the response with x and with z, which the slider leaves alone.
_WITH_Y = np.array([0.3, 0.6])


def sign_against_correlation() -> SliderFigure:
    """The slope of x alone and its weight beside z, against the correlation of x with z."""
    correlations = np.linspace(-0.5, 0.9, 29)
    weights = np.array([np.linalg.solve([[1, r], [r, 1]], _WITH_Y) for r in correlations])
    alone = _WITH_Y[0]

    def draw(r: float, w: Array) -> list[Panel]:
        x, z = np.array([[1, 0], [r, np.sqrt(1 - r**2)]])
        fitted = w[0] * x + w[1] * z
        geometry = [
            arrow(x, "data"),
            arrow(z, "data"),
            line([fitted, alone * x], "ridge", width=1.5, dash="dot"),
            line([fitted, w[0] * x], "ols", width=1.5, dash="dash"),
            arrow(fitted, "truth"),
            dots(alone * x, "ridge", symbol="square"),
            dots(w[0] * x, "ols"),
            label(1.12 * x, "<i>x</i>"),
            label(1.12 * z, "<i>z</i>"),
            label(fitted + np.array([0, 0.12]), "<i>ŷ</i>"),
        ]
        graph = [
            curve(correlations[[0, -1]], [alone, alone], "ridge", width=1.5, dash="dot"),
            curve(correlations, weights[:, 0], "ols"),
            dots([r, w[0]], "ols"),
        ]
        return [
            Panel(
                f"{key('ridge', '■')} slope of <i>x</i> alone: {number(alone)}<br>"
                f"{key('ols', '●')} its weight beside <i>z</i>: {number(w[0])}",
                geometry,
            ),
            Panel(
                f"VIF {1 / (1 - r**2):.2f}<br><i>R</i>² together {w @ _WITH_Y:.2f}, "
                f"apart {_WITH_Y[0] ** 2:.2f} + {_WITH_Y[1] ** 2:.2f}",
                graph,
            ),
        ]

    return SliderFigure(
        "The fitted vector in the plane of two columns x and z. Dropped straight onto x it gives "
        "the slope of x alone, which stays at 0.3. Carried there parallel to z it gives the weight "
        "of x, which falls through zero when the columns have correlation 0.5, and then below -1.",
        slider="Correlation of x and z",
        frames={number(r): draw(r, w) for r, w in zip(correlations, weights, strict=True)},
        start="0.75",
        axes=[
            plane(
                axis("along <i>x</i>", -1.4, 1.3), axis("across <i>x</i>", -0.5, 1.5), square=True
            ),
            plane(
                axis("correlation of <i>x</i> and <i>z</i>", -0.55, 0.95),
                axis("weight of <i>x</i>", -1.4, 1),
            ),
        ],
    )
