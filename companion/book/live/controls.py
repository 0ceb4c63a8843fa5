"""Controls for slow confounders: too few leave a bias, and too many remove the evidence."""

import numpy as np
from scipy import signal

import companion as cp

from ._marks import axis, curve, dots, key, number, plane
from ._slider import Panel, SliderFigure


def total_against_controls() -> SliderFigure:
    """The total effect of advertising in forty shops, as more slow cosines are controlled for."""
    year, h = np.arange(208) / 52, 0.5 * 0.6 ** np.arange(9)
    season, shops = np.cos(2 * np.pi * year), np.arange(1, 41)
    fresh = np.random.default_rng(0).standard_normal((2, len(shops), len(year)))
    whim, luck = signal.lfilter([0.5], [1, -0.5], fresh)
    spend = 4 - season + whim
    sales = (signal.lfilter(h, [1], spend) + 3 * season + 0.5 * year + luck)[:, 8:]
    lagged, year = np.array([cp.lag_matrix(own, range(9))[8:] for own in spend]), year[8:]
    phase = np.pi * (np.arange(len(year)) + 0.5) / len(year)

    def draw(count: int) -> list[Panel]:
        cosines = np.linalg.qr(np.cos(np.outer(phase, np.arange(count + 1))))[0]
        slow = cosines @ (cosines.T @ lagged)
        totals = np.vecdot(np.linalg.pinv(lagged - slow).sum(axis=1), sales)
        kept = np.var(lagged[0, :, 0] - slow[0, :, 0]) / np.var(lagged[0, :, 0])
        return [
            Panel(
                f"{key('data')} spending, {key('ridge')} removed<br>{kept:.0%} of variance left",
                [
                    curve(year, lagged[0, :, 0], "data", width=1),
                    curve(year, slow[0, :, 0], "ridge"),
                ],
            ),
            Panel(
                f"{key('ols', '●')} estimates, {key('truth')} truth {h.sum():.2f}<br>"
                f"mean {number(totals.mean())}, sd {totals.std():.2f}",
                [
                    curve([0, len(shops) + 1], [h.sum()] * 2, "truth", width=1.5),
                    dots(np.column_stack([shops, totals]), "ols", size=7),
                ],
            ),
        ]

    counts = [0, 2, 4, 6, 7, 8, 9, 10, 12, 16, 20, 25, 30, 35, 40]
    return SliderFigure(
        "A shop's weekly spending with its slow part, beside the estimated total effect in forty "
        "shops. With few cosines as controls, the estimates have the wrong sign. Once the cosines "
        "can follow the year, the estimates gather near the truth. With many more, they scatter.",
        slider="Cosines controlled",
        frames={str(count): draw(count) for count in counts},
        start="0",
        axes=[
            plane(axis("year", 0, 4), axis("spending", 1, 7)),
            plane(axis("shop", 0, len(shops) + 1), axis("sum of the filter", -2.5, 6)),
        ],
    )
