"""Angles, projections and orthogonal parts."""

import numpy as np

import companion as cp

from ._marks import arrow, axis, curve, dots, key, label, line, number, plane
from ._shapes import correlated_pair, direction
from ._slider import Panel, SliderFigure


def correlation_as_angle() -> SliderFigure:
    """A scatter plot beside its two centred vectors, against their correlation."""

    def draw(r: float) -> list[Panel]:
        points = correlated_pair(r, 60)
        u, v = points.T
        theta = cp.angle(u, v)
        arrows = [
            line(0.25 * direction(np.linspace(0, theta, 25)), "data", width=1.5),
            arrow([1, 0], "ridge"),
            arrow(direction(theta), "truth"),
            label([1, -0.14], "<i>ũ</i>"),
            label(1.13 * direction(theta + 0.06), "<i>ṽ</i>"),
            label(0.38 * direction(theta / 2), "<i>θ</i>" if theta > 0.4 else ""),
        ]
        return [
            Panel(
                f"A point for each observation<br><i>r</i> = {number(cp.correlation(u, v))}",
                [dots(points, "data", size=7)],
            ),
            Panel(
                "An arrow for each variable<br>"
                f"<i>θ</i> = {np.degrees(theta):.0f}°, cos <i>θ</i> = {number(np.cos(theta))}",
                arrows,
            ),
        ]

    return SliderFigure(
        "A scatter plot of two variables beside their centred vectors, drawn as arrows. As the "
        "correlation goes from −1 through 0 to 1, the angle closes from 180° through 90° to 0°.",
        slider="Correlation",
        frames={number(r): draw(r) for r in np.linspace(-1, 1, 41)},
        start="0.80",
        axes=[
            plane(axis("<i>u</i>", -3.5, 3.5), axis("<i>v</i>", -3.5, 3.5), square=True),
            plane(
                axis("", -1.25, 1.25, visible=False),
                axis("", -0.6, 1.4, visible=False),
                square=True,
            ),
        ],
    )


def nearest_point() -> SliderFigure:
    """A vector above a plane, and its distance from a point that slides through its projection."""
    u, origin = np.array([1.0, 1.3, 1.5]), np.zeros(3)
    spanning = np.array([[2.0, 0.0, 0.0], [-0.4, 2.0, 0.0]])
    foot = cp.project(u, spanning.T).parallel
    along = np.array([-0.6, 0.8, 0.0])
    sheet = {"x": [-0.8, 2.3, 2.3, -0.8], "y": [-0.4, -0.4, 2.7, 2.7], "z": [0, 0, 0, 0]}
    up, back = 0.18 * (u - foot) / np.linalg.norm(u - foot), -0.18 * foot / np.linalg.norm(foot)
    scenery = [
        {"type": "mesh3d", "color": cp.plots.COLORS["pcr"], "opacity": 0.25} | sheet,
        line([spanning[0], origin, spanning[1]], "ridge", width=4),
        line([origin, u], "truth", width=7),
        line([origin, foot], "ols", width=7),
        line([foot, u], "smooth", width=7),
        line([foot + up, foot + up + back, foot + back], "truth", width=2),
        dots(u, "truth", size=4),
        dots(foot, "ols", size=4),
        label(u, "<i>u</i>", "top center"),
        label(foot, "<i>Pu</i>", "bottom center"),
        label(spanning[0], "<i>v</i>₁", "top center"),
        label(spanning[1], "<i>v</i>₂", "top center"),
    ]

    def draw(offset: float) -> list[Panel]:
        point = foot + offset * along
        heading = (
            f"{key('smooth')} from <i>u</i> to its projection: {np.linalg.norm(u - foot):.2f}<br>"
            f"{key('data')} from <i>u</i> to the moving point: {np.linalg.norm(u - point):.2f}"
        )
        moving = [line([u, point, foot], "data", width=4), dots(point, "data", size=5)]
        return [Panel(heading, scenery + moving)]

    ranges = {"xaxis": [-0.9, 2.4], "yaxis": [-0.5, 2.8], "zaxis": [-0.3, 1.9]}
    scene = {name: {"visible": False, "range": limits} for name, limits in ranges.items()}
    view = {
        "aspectmode": "manual",
        "aspectratio": {name[0]: (high - low) / 3 for name, (low, high) in ranges.items()},
        "camera": {"eye": {"x": 1.5, "y": 0.1, "z": 0.6}, "center": {"z": -0.12}},
        "dragmode": "turntable",
        "uirevision": "kept",  # the slider leaves the reader's viewpoint alone
    }
    return SliderFigure(
        "A three-dimensional view of a vector u above a plane, with its projection and the "
        "residual at a right angle to the plane. A point slides along the plane, and is nearest "
        "to u when it reaches the projection.",
        slider="Offset of the point",
        frames={number(offset, ".1f"): draw(offset) for offset in np.linspace(-1.5, 1.5, 31)},
        start="1.0",
        axes=[scene | view],
    )


def shrinking_orthogonal_part() -> SliderFigure:
    """A column's orthogonal part and its weight's variance, against the angle to its neighbour."""
    degrees = np.arange(90, 3, -2)
    designs = [direction([0, angle]).T for angle in np.radians(degrees)]
    parts = [cp.partial_out(X, 0) for X in designs]
    variances = [1 / (part @ part) for part in parts]

    def draw(i: int) -> list[Panel]:
        (first, second), part = designs[i].T, parts[i]
        arrows = [
            arrow(first, "truth"),
            arrow(second, "ridge"),
            arrow(first, "smooth", tail=first - part),
            label([1.02, -0.08], "<i>x</i>₁"),
            label(1.05 * second + [0, 0.05], "<i>x</i>₂"),
        ]
        graph = [curve(degrees, variances, "data"), dots([degrees[i], variances[i]], "smooth")]
        return [
            Panel(
                f"Two columns of length 1<br>{key('smooth')} residual of <i>x</i>₁: "
                f"length {np.linalg.norm(part):.2f}",
                arrows,
            ),
            Panel(
                "Variance of the weight of <i>x</i>₁<br>"
                f"<i>σ</i>² / length² = {variances[i]:.1f} <i>σ</i>²",
                graph,
            ),
        ]

    hidden = axis("", -0.15, 1.2, visible=False)
    return SliderFigure(
        "Two columns as arrows, with the part of the first that is orthogonal to the second. As "
        "the angle closes from 90° to 4°, that part shrinks from length 1 to 0.07, and the "
        "variance of the first weight grows about 200-fold.",
        slider="Angle",
        frames={f"{angle}°": draw(i) for i, angle in enumerate(degrees)},
        start="40°",
        axes=[
            plane(hidden, hidden, square=True),
            plane(
                axis("angle (degrees)", 93, 0, dtick=15),
                axis("variance / <i>σ</i>²", 0.8, 300, log=True, dtick=1),
            ),
        ],
    )
