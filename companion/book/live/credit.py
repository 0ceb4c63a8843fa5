"""Two predictors, and three ways to credit them with a fit."""

import numpy as np

import companion as cp

from ._marks import axis, curve, dots, key, number, plane
from ._shapes import correlated_pair
from ._slider import Panel, SliderFigure

_COLORS = {"alone": "data", "shapley": "pcr", "unique": "lasso"}


def credit_against_correlation() -> SliderFigure:
    """Each predictor's R² alone, its unique R² and its Shapley share, as only r changes."""
    correlations = np.r_[-0.99, np.linspace(-0.95, 0.95, 39), 0.99]
    tables = []
    for r in correlations:
        X = correlated_pair(r, 50)
        noise = cp.partial_out(np.column_stack([np.arange(50.0) ** 2, np.ones(50), X]), 0)
        tables.append(cp.importance(X, X @ [1, 0.5] + noise / noise.std(), resamples=0).table)

    def draw(i: int, j: int, name: str) -> Panel:
        marks, values = [], {}
        for measure, color in _COLORS.items():
            heights = [table[measure][j] for table in tables]
            marks += [
                curve(correlations, heights, color),
                dots([correlations[i], heights[i]], color),
            ]
            values[measure] = f"{key(color, '●')} {measure.replace('sh', 'Sh')} {heights[i]:.2f}"
        heading = f"{name}   {values['shapley']}<br>{values['alone']}   {values['unique']}"
        return Panel(heading, marks)

    names = "<i>x</i>₁, weight 1", "<i>x</i>₂, weight ½"
    return SliderFigure(
        "For each of two predictors with fixed weights, three curves against their correlation: "
        "the R squared alone, the unique R squared, and the Shapley share midway between them. "
        "The curves meet at zero correlation. As the correlation nears one, both predictors "
        "explain about 0.7 alone and nothing uniquely.",
        slider="Correlation",
        frames={
            number(r): [draw(i, j, name) for j, name in enumerate(names)]
            for i, r in enumerate(correlations)
        },
        start="0.70",
        axes=[plane(axis("correlation", -1.05, 1.05), axis("<i>R</i>²", -0.03, 0.75))] * 2,
    )
