"""Axes, lines, dots and arrows in Plotly's JSON schema. Points are rows of 2 or 3 numbers."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from companion.plots import COLORS

Spec = dict[str, Any]


def axis(title: str, low: float, high: float, *, log: bool = False, **options: Any) -> Spec:
    """An axis with a fixed range, so that frames can be compared."""
    scale: Spec = {"range": [low, high]}
    if log:
        scale = {"range": np.log10([low, high]).tolist(), "type": "log", "exponentformat": "power"}
    look = {"showgrid": False, "showline": True, "ticks": "outside", "zerolinecolor": "#DDDDDD"}
    size = {"fixedrange": True, "constrain": "domain", "tickfont": {"size": 11}}
    return (
        {"title": {"text": title, "standoff": 8, "font": {"size": 14}}}
        | scale
        | look
        | size
        | options
    )


def plane(x: Spec, y: Spec, *, square: bool = False) -> Spec:
    """The axes of a flat panel. ``square`` gives both the same scale, so that angles are true."""
    return {"x": x, "y": y, "square": square}


def line(points: ArrayLike, color: str, *, width: float = 2.5, dash: str = "solid") -> Spec:
    """A line through the points, in the book's colour of that name."""
    style = {"color": COLORS[color], "width": width, "dash": dash}
    return _trace(points) | {"mode": "lines", "line": style}


def curve(x: ArrayLike, y: ArrayLike, color: str, **style: Any) -> Spec:
    """The graph of ``y`` against ``x``."""
    return line(np.column_stack([x, y]), color, **style)


def region(outline: ArrayLike, color: str) -> Spec:
    """A closed line, lightly filled."""
    red, green, blue = bytes.fromhex(COLORS[color][1:])
    fill = {"fill": "toself", "fillcolor": f"rgba({red},{green},{blue},0.15)"}
    return line(outline, color, width=2) | fill


def dots(points: ArrayLike, color: str, *, size: float = 11, **marker: Any) -> Spec:
    """A marker at each point."""
    style = {"color": COLORS[color], "size": size} | marker
    return _trace(points) | {"mode": "markers", "marker": style}


def arrow(tip: ArrayLike, color: str, *, tail: ArrayLike = (0, 0)) -> Spec:
    """An arrow in a flat panel."""
    head: Spec = {
        "symbol": "arrow",
        "angleref": "previous",
        "size": [0, 14],
        "color": COLORS[color],
    }
    head |= {"opacity": 1, "line": {"width": 0}}
    return line(np.array([tail, tip]), color) | {"mode": "lines+markers", "marker": head}


def label(point: ArrayLike, text: str, position: str = "middle center") -> Spec:
    """Text beside a point."""
    words = {"text": [text], "textposition": position, "textfont": {"size": 15}}
    return _trace(point) | {"mode": "text"} | words


def key(color: str, symbol: str = "━") -> str:
    """A coloured symbol, with which a heading doubles as the legend."""
    return f'<span style="color:{COLORS[color]}">{symbol}</span>'


def number(value: float, spec: str = ".2f") -> str:
    """A number with a true minus sign, and none on zero."""
    return format(value, f"z{spec}").replace("-", "−")


def _trace(points: ArrayLike) -> Spec:
    """Coordinates to four significant digits: finer than a screen, and light on the page."""
    columns = np.atleast_2d(np.asarray(points, dtype=float)).T
    short = [[float(f"{value:.4g}") for value in column] for column in columns]
    kind = "scatter3d" if len(short) == 3 else "scatter"
    return {"type": kind} | dict(zip("xyz", short, strict=False))
