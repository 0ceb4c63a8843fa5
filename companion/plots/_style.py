"""The book's colours and look, and what every plot starts from."""

import matplotlib as mpl
import matplotlib.pyplot as plt
from matplotlib.axes import Axes

#: One colour per method, distinct under the common forms of colour blindness.
COLORS = {
    "truth": "#000000",
    "data": "#7F7F7F",
    "ols": "#E69F00",
    "ridge": "#0072B2",
    "lasso": "#D55E00",
    "elastic_net": "#CC79A7",
    "smooth": "#009E73",
    "pcr": "#56B4E9",
    "pls": "#AA4499",
    "basis": "#332288",
    "fourier": "#882255",
    "averaged": "#999933",
}


def use_style() -> None:
    """Give all later matplotlib figures the look of the book's.

    The background is opaque white, so that a figure reads the same on a dark page.

    Examples
    --------
    >>> cp.plots.use_style()
    """
    cycle = ["ridge", "ols", "smooth", "lasso", "elastic_net", "pcr", "basis", "fourier"]
    mpl.style.use(
        {
            "axes.prop_cycle": mpl.rcsetup.cycler(color=[COLORS[name] for name in cycle]),
            "axes.spines.right": False,
            "axes.spines.top": False,
            "axes.titlesize": 11,
            "figure.constrained_layout.use": True,
            "figure.dpi": 130,
            "figure.facecolor": "white",
            "figure.figsize": (6.4, 3.8),
            "font.size": 10.5,
            "legend.fontsize": 9.5,
            "legend.frameon": False,
        }
    )


def axes_or_new(ax: Axes | None) -> Axes:
    """The given axes, or those of a new figure."""
    return plt.subplots(layout="constrained")[1] if ax is None else ax


def literal(label: object) -> str:
    """A user's label, escaped so that matplotlib does not read it as mathematics."""
    return str(label).replace("$", r"\$")
