"""Intervals for the slope between two unrelated series, as their memory grows."""

import numpy as np
from scipy.signal import lfilter

import companion as cp

from ._marks import axis, curve, key, line, number, plane
from ._slider import Panel, SliderFigure


def coverage_against_memory() -> SliderFigure:
    """Two unrelated AR(1) series, beside classical and serial intervals for many such pairs."""
    n, count = 200, 20
    shocks = np.random.default_rng(1).standard_normal((2 * n, count, 1 + count))

    def draw(phi: float) -> list[Panel]:
        # Each of 20 predictors meets 20 responses, and its first interval is drawn.
        series = lfilter([1], [1, -phi], shocks, axis=0)[n:].swapaxes(0, 1)
        marks, shares = [line([[0, -1], [0, count]], "truth", width=1)], []
        for errors, color, shift in [("classical", "ols", 0.18), ("serial", "ridge", -0.18)]:
            model = cp.OLS(errors=errors)
            limits = np.array([model.fit(s[:, :1], s[:, 1:]).conf_int()[:, 0] for s in series])
            shares.append(f"{key(color)} {errors} {(limits.prod(axis=2) < 0).mean():.0%}")
            spread = limits.mean(axis=2).std()
            marks += [
                curve(own / spread, [row + shift] * 2, color, width=3)
                for row, own in enumerate(limits[:, 0])
            ]
        x, y = ((own - own.mean()) / own.std() for own in series[0].T[:2])
        pair = [
            curve(np.arange(n), x, "data", width=1.5),
            curve(np.arange(n), y, "smooth", width=1.5),
        ]
        return [
            Panel(
                f"Two unrelated series<br>{key('data')} <i>x</i>, {key('smooth')} <i>y</i>", pair
            ),
            Panel(f"Intervals that cover zero<br>{', '.join(shares)}", marks),
        ]

    memories = [0, 0.2, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.98, 1]
    return SliderFigure(
        "Two unrelated series, beside 95% intervals for the slope between 20 such pairs. As the "
        "series wander more, the classical intervals shrink against the scatter of the estimates "
        "and most miss zero, while the serial ones go on covering it.",
        slider="Memory φ",
        frames={number(phi): draw(phi) for phi in memories},
        start="0.80",
        axes=[
            plane(axis("time", 0, n), axis("standard deviations", -3.8, 3.8)),
            plane(
                axis("slope, over its true spread", -6, 6),
                axis("pair", -1, count, showticklabels=False, ticks="", zeroline=False),
            ),
        ],
    )
