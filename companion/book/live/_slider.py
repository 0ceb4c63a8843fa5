"""A figure with one slider, computed in advance so that it needs no kernel.

JupyterLab draws it with Plotly's own extension, and the site with ``_static/interactive.js``.
"""

import html
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from ._marks import Spec

_STILL = {"mode": "immediate", "frame": {"duration": 0}, "transition": {"duration": 0}}
_MARGIN = {"l": 62, "r": 15, "t": 55, "b": 50}


class Panel(NamedTuple):
    """What one panel shows at one position of the slider."""

    heading: str
    marks: list[Spec]


@dataclass(frozen=True, repr=False)
class SliderFigure:
    """A figure that displays itself in a notebook and on the site.

    Parameters
    ----------
    description
        What the figure shows, for a reader who cannot see it.
    slider
        The quantity that the slider changes.
    frames
        The panels at each position of the slider, by that position's label.
    start
        The label of the position shown first.
    axes
        The axes of each panel: one in three dimensions, or two side by side.
    """

    description: str
    slider: str
    frames: Mapping[str, Sequence[Panel]]
    start: str
    axes: Sequence[Spec]

    def to_plotly(self) -> Spec:
        """The figure in Plotly's JSON schema. A frame holds only what moves."""
        traces = {label: _traces(panels) for label, panels in self.frames.items()}
        first = traces[self.start]
        moving = [
            [key for key in trace if any(other[i][key] != trace[key] for other in traces.values())]
            for i, trace in enumerate(first)
        ]
        frames = [
            {
                "name": label,
                "data": [
                    {key: trace[key] for key in ["type", *keys]}
                    for trace, keys in zip(traces[label], moving, strict=True)
                ],
                "layout": {"annotations": self._headings(label)},
            }
            for label in self.frames
        ]
        config = {"displayModeBar": False, "responsive": False, "scrollZoom": False}
        return {"data": first, "layout": self._layout(), "frames": frames, "config": config}

    def _repr_mimebundle_(self, **_: Any) -> Spec:
        figure = self.to_plotly()
        payload = json.dumps(figure, separators=(",", ":"), allow_nan=False).replace("<", r"\u003c")
        return {
            "application/vnd.plotly.v1+json": figure,
            "text/html": (
                f'<div class="interactive-figure"><p>{html.escape(self.description)}</p>'
                f'<script type="application/json">{payload}</script></div>'
            ),
            "text/plain": self.description,
        }

    def _layout(self) -> Spec:
        layout = {
            "annotations": self._headings(self.start),
            "font": {"size": 13, "color": "#222222"},
            "height": 470,
            "hovermode": False,
            "margin": _MARGIN,
            "paper_bgcolor": "white",
            "plot_bgcolor": "white",
            "showlegend": False,
            "sliders": [self._control()],
        }
        if len(self.axes) == 1:
            return layout | {"scene": self.axes[0], "margin": _MARGIN | {"l": 0, "r": 0, "b": 0}}
        for suffix, axes, domain in zip(("", "2"), self.axes, ([0, 0.45], [0.55, 1]), strict=True):
            square = {"scaleanchor": f"x{suffix}"} if axes["square"] else {}
            layout[f"xaxis{suffix}"] = axes["x"] | {"anchor": f"y{suffix}", "domain": domain}
            layout[f"yaxis{suffix}"] = axes["y"] | {"anchor": f"x{suffix}"} | square
        return layout | {"dragmode": False}

    def _control(self) -> Spec:
        return {
            "active": list(self.frames).index(self.start),
            "currentvalue": {"prefix": f"{self.slider}: "},
            "pad": {"t": 50, "b": 10, "l": 10, "r": 10},
            "steps": [
                {"label": label, "method": "animate", "args": [[label], _STILL]}
                for label in self.frames
            ],
        }

    def _headings(self, label: str) -> list[Spec]:
        above = {"x": 0.5, "y": 1, "yanchor": "bottom", "yshift": 4, "showarrow": False}
        frames = [("x domain", "y domain"), ("x2 domain", "y2 domain")]
        if len(self.axes) == 1:
            frames = [("paper", "paper")]
        return [
            above | {"text": panel.heading, "xref": xref, "yref": yref}
            for panel, (xref, yref) in zip(self.frames[label], frames, strict=True)
        ]


def _traces(panels: Sequence[Panel]) -> list[Spec]:
    second = {"xaxis": "x2", "yaxis": "y2"}
    return [mark | (second if i else {}) for i, panel in enumerate(panels) for mark in panel.marks]
