"""Filters against lag, and what determines them against frequency."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator
from matplotlib.typing import ColorType
from numpy.typing import ArrayLike

from companion._types import Array
from companion.plots._style import COLORS, axes_or_new, literal

#: More curves than this are drawn as the rows of an image.
_MOST_CURVES = 6


def filters(
    lags: ArrayLike,
    coefs: ArrayLike,
    band: tuple[ArrayLike, ArrayLike] | None = None,
    *,
    fs: float | None = None,
    names: Sequence[object] | None = None,
    label: str = "weight",
    image: bool | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw filters, a row of ``coefs`` each, against lag, or against time if ``fs`` is given.

    Up to six are curves, shaded between the ``(lower, upper)`` of ``band``. More are the rows
    of an image, with the first at the bottom, which is paler wherever the band includes zero.
    ``image`` makes that choice for any number, and ``label`` says what the values are.

    Examples
    --------
    >>> h = cp.datasets.damped_cosine()
    >>> ax = cp.plots.filters(range(60), h, (h - 0.1, h + 0.1), fs=100)
    >>> ax.get_xlabel()
    'lag (s)'
    """
    ax, order = axes_or_new(ax), np.argsort(lags)
    times = np.asarray(lags)[order] / (fs or 1)
    rows, *limits = (_rows(part, len(times))[:, order] for part in (coefs, *(band or ())))
    ax.set_xlabel("lag (s)" if fs else "lag (samples)")
    if fs:  # fractions of a second make long labels
        ax.xaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
    if len(rows) > _MOST_CURVES if image is None else image:
        reach = np.nanmax(abs(rows)) or 1.0
        opacity = np.where((limits[0] > 0) | (limits[1] < 0), 1, 0.35) if limits else None
        label += "\n(pale: the band includes zero)" * bool(limits)
        _image(ax, times, rows, names, label, "RdBu_r", (-reach, reach), opacity)
        return ax
    for i, color in enumerate(_curves(ax, times, rows, names)):
        if limits:
            shade: dict[str, Any] = {"color": color, "alpha": 0.22, "lw": 0}
            ax.fill_between(times, limits[0][i], limits[1][i], **shade)
            if (endless := np.isinf(limits[1][i])).any():
                ax.fill_between(times, 0, 1, endless, transform=ax.get_xaxis_transform(), **shade)
    ax.axhline(0, color="0.8", lw=0.8, zorder=0)
    ax.set_ylabel(label)
    return ax


def data_share(
    frequencies: ArrayLike,
    shares: ArrayLike,
    *,
    fs: float | None = None,
    names: Sequence[object] | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw how much of each filter the data determine, against frequency in cycles per sample.

    ``shares`` has a row per filter, from 0 (all prior) to 1 (all data). With ``fs``, the axis
    is in Hz.

    Examples
    --------
    >>> f = np.linspace(0, 0.5)
    >>> ax = cp.plots.data_share(f, 1 / (1 + (f / 0.1) ** 4))
    """
    ax, grid = axes_or_new(ax), np.asarray(frequencies) * (fs or 1)
    rows, label = _rows(shares, len(grid)), "share determined by the data"
    ax.set_xlabel("frequency (Hz)" if fs else "frequency (cycles per sample)")
    if len(rows) > _MOST_CURVES:
        _image(ax, grid, rows, names, label, "viridis", (0, 1))
        return ax
    colors = _curves(ax, grid, rows, names)
    if len(rows) == 1:
        ax.fill_between(grid, 0, rows[0], color=colors[0], alpha=0.22, lw=0, label="data")
        ax.fill_between(grid, rows[0], 1, color="0.5", alpha=0.15, lw=0, label="prior")
        ax.legend(loc="center left", bbox_to_anchor=(1, 0.5))
    ax.set(ylabel=label, xlim=(grid[0], grid[-1]), ylim=(-0.01, 1.01))
    return ax


def _rows(values: ArrayLike, length: int) -> Array:
    array = np.asarray(values, dtype=float)
    if array.shape[-1:] != (length,):
        raise ValueError(
            f"Each curve needs {length:,} values, along the last axis; got the shape {array.shape}."
        )
    return array.reshape(-1, length)


def _curves(ax: Axes, grid: Array, rows: Array, names: Sequence[object] | None) -> list[ColorType]:
    """Draw a line for each row, and return their colours."""
    color = COLORS["smooth"] if len(rows) == 1 and not ax.has_data() else None
    lines = ax.plot(grid, rows.T, marker="o" if len(grid) == 1 else "", color=color)
    if names is not None and len(rows) > 1:
        ax.legend(lines, map(literal, names), loc="center left", bbox_to_anchor=(1, 0.5))
    return [line.get_color() for line in lines]


def _image(
    ax: Axes,
    grid: Array,
    rows: Array,
    names: Sequence[object] | None,
    label: str,
    colors: str,
    limits: tuple[float, float],
    opacity: Array | None = None,
) -> None:
    mesh = ax.pcolormesh(grid, np.arange(len(rows)), rows, cmap=colors, rasterized=True)
    mesh.set_clim(*limits)
    ax.figure.colorbar(mesh, ax=ax, label=label)
    if opacity is not None:
        mesh.set(alpha=opacity)
    ticks = range(0, len(rows), -(-len(rows) // 16))
    ax.set_yticks(ticks, [literal(tick if names is None else names[tick]) for tick in ticks])
