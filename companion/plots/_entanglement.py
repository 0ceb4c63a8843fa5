"""Which predictors are entangled with which, and what it costs each."""

from collections.abc import Sequence

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from companion._types import Array
from companion.plots._style import COLORS, literal

_MARKS = {
    "constant": (COLORS["lasso"], "s"),
    "not identifiable": (COLORS["lasso"], "X"),
    "imprecise": (COLORS["ols"], "D"),
    "inflated": (COLORS["ols"], "D"),
    "inflated but precise": (COLORS["ridge"], "^"),
    "not inflated": (COLORS["data"], "o"),
}
_MOST_LABELS, _MOST_LINKS = 40, 12

Links = Sequence[tuple[Sequence[int], bool]]


def entanglement(
    names: Sequence[str], factors: Array, verdicts: np.ndarray, links: Links, ax: Axes | None
) -> Axes:
    """A row per predictor: its dependencies on the left, and its inflation on the right.

    Each of ``links`` holds the places of a dependency's predictors, and whether it is exact.
    """
    rows, labels = _rows(names, factors, verdicts, links)
    dense = len(labels) > _MOST_LABELS
    if ax is None:
        height = 1.5 + 0.22 * np.clip(len(labels), 4, _MOST_LABELS * (0.6 if dense else 1))
        width = 6 + 0.17 * min(len(links), _MOST_LINKS)
        ax = plt.subplots(figsize=(max(7, width), height), layout="constrained")[1]
    logs = np.log10(factors)
    top = max(logs[np.isfinite(logs)].max(initial=0), 1.0)
    ends, size = np.where(np.isfinite(logs), logs, 1.15 * top), 10 if dense else 36
    ax.hlines(rows, 0, ends, color="0.85", lw=0.6 if dense else 1.2, zorder=1)
    for verdict, (color, marker) in _MARKS.items():
        if (own := verdicts == verdict).any():
            ax.scatter(ends[own], rows[own], size, color, marker=marker, label=verdict, zorder=3)

    shown = links[:_MOST_LINKS]
    step = top * 0.1
    places = step * (np.arange(len(shown)) - len(shown)) - 0.04 * top
    for x, (members, exact) in zip(places, shown, strict=True):
        own, color = rows[list(members)], COLORS["lasso" if exact else "truth"]
        ax.plot([x, x], [own.min(), own.max()], color=color, lw=1.4, ls="-" if exact else ":")
        ax.scatter(np.full(len(own), x), own, 0.8 * size, color, zorder=3)
    if shown:
        numbers = ax.secondary_xaxis("top")
        numbers.set_xticks(places, [str(k + 1) for k in range(len(shown))], fontsize=8)
        numbers.tick_params(length=0)
        numbers.spines["top"].set_visible(False)
        some = f", first {len(shown)} of {len(links):,}" if len(links) > len(shown) else ""
        numbers.set_xlabel(f"dependencies{some} (solid: exact, dotted: near)", loc="left")

    ticks, texts = _ticks(top)
    if np.isinf(logs).any():
        ticks, texts = [*ticks, 1.15 * top], [*texts, "∞"]
    ax.set_xticks(ticks, texts)
    ax.set_xlim(places.min(initial=0) - 0.06 * top, max(ends.max(), top) + 0.05 * top)
    ax.set_xlabel("factor by which the standard error is inflated", loc="right")
    ax.axvline(0, color="0.6", lw=0.8, zorder=0)
    labelled = np.arange(len(labels))
    if dense:
        labelled = np.linspace(0, len(labels) - 1, _MOST_LABELS // 2).round().astype(int)
    ax.set_yticks(labelled, [labels[row] for row in labelled], fontsize=9)
    pad = max(0.6, 0.015 * len(labels))
    ax.set_ylim(len(labels) - 1 + pad, -pad)
    ax.tick_params(axis="y", length=0)
    ax.spines[["left", "top", "right"]].set_visible(False)
    ax.legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False, handletextpad=0.1, fontsize=9)
    return ax


def _rows(
    names: Sequence[str], factors: Array, verdicts: np.ndarray, links: Links
) -> tuple[np.ndarray, list[str]]:
    """Each predictor's row, and the rows' labels. In a long table the untroubled share a row."""
    order = dict.fromkeys(j for members, _ in links for j in members)
    rest = [j for j in np.argsort(-factors, kind="stable").tolist() if j not in order]
    calm = [j for j in rest if verdicts[j] == "not inflated"]
    shared = set(calm) if len(names) > _MOST_LABELS / 2 and len(calm) > 5 else set()
    apart = [*order, *(j for j in rest if j not in shared)]
    rows = np.full(len(names), len(apart))
    rows[apart] = np.arange(len(apart))
    labels = [literal(names[j]) for j in apart]
    return rows, labels + [f"{len(shared):,} other columns"] * bool(shared)


def _ticks(top: float) -> tuple[list[float], list[str]]:
    """Places and labels on an axis of logarithms from 0 to ``top``."""
    if top < 2:
        values = [value for value in (1, 3, 10, 30) if np.log10(value) <= top]
        return list(np.log10(values)), [str(value) for value in values]
    powers = [int(k) for k in MaxNLocator(4, integer=True).tick_values(0, top) if k <= top]
    return list(map(float, powers)), [str(10**k) if k < 4 else f"$10^{{{k}}}$" for k in powers]
