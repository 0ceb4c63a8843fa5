"""How predictors share the credit for a fit."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from companion.plots._style import COLORS, axes_or_new, literal

_MOST_ROWS = 25


def credit(table: pd.DataFrame, level: float, *, ax: Axes | None = None) -> Axes:
    """Draw three bars for each row of an importance table, and an interval on the middle one."""
    shown = table.sort_values("shapley", ascending=False, kind="stable").head(_MOST_ROWS)
    fresh, ax, places = ax is None, axes_or_new(ax), np.arange(len(shown))
    if fresh:
        ax.figure.set_figheight(max(2.4, 1.1 + 0.4 * len(shown)))  # type: ignore[union-attr]
    for shift, column, label, color in (
        (-0.27, "alone", "alone", "0.75"),
        (0, "shapley", "Shapley share", COLORS["pcr"]),
        (0.27, "unique", "unique", COLORS["lasso"]),
    ):
        ax.barh(places + shift, shown[column], 0.27, color=color, label=label)
    if shown["lower"].notna().any():
        label = f"{100 * level:g}% interval"
        ax.hlines(places, shown["lower"], shown["upper"], color="black", lw=1, label=label)
    cut = f" (the {len(shown)} largest shares of {len(table):,})" if len(shown) < len(table) else ""
    ax.set_yticks(places, [literal(name) for name in shown.index])
    ax.set(xlabel=f"R²{cut}", ylim=(len(shown) - 0.5, -0.5))
    ax.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=4, columnspacing=1.2)
    return ax
