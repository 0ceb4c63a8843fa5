"""The plots of a fitted filter: which of its curves to draw, and what to call them."""

from collections.abc import Hashable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from sklearn.utils.validation import check_is_fitted

from companion._types import Indices
from companion.bayes.estimate import frequencies
from companion.filters._intervals import FilterIntervals
from companion.filters._layout import find

if TYPE_CHECKING:
    from matplotlib.axes import Axes

#: The most rows of an image that can each be told apart.
_MOST_ROWS = 32


class FilterPlots(FilterIntervals):
    """The methods of ``LinearFilter`` that draw it."""

    def plot(
        self,
        level: float | None = 0.95,
        simultaneous: bool = False,
        *,
        inputs: Any = None,
        outputs: Any = None,
        cumulative: bool = False,
        ax: "Axes | None" = None,
    ) -> "Axes":
        """Draw the filters, with their bands if they have any and ``level`` is not None.

        ``inputs`` and ``outputs`` choose what to draw, by name; ``inputs`` may name a set, and is
        the first set by default. A set is an image with its first input at the bottom, and so is
        any choice of more than six filters. An image is paler where the band includes zero. If
        there are more filters than one image can label, only the clearest output is drawn, and the
        title names it. ``cumulative`` draws running sums, with pointwise bands.
        """
        from companion.plots._filters import filters

        check_is_fitted(self)
        if cumulative and simultaneous:
            raise ValueError("The band of a running sum is pointwise. Drop simultaneous.")
        curves, band, order = self.coef_, None, np.argsort(self.lags_)
        if cumulative:
            curves = np.cumsum(curves[..., order], axis=-1)[..., np.argsort(order)]
        if level is not None and self._fit.outcomes[0].estimate is not None:
            sums = self.cumulative(level) if cumulative else None
            band = (sums.lower, sums.upper) if sums else self.band(level, simultaneous)
        rows, names, title, is_set = self._chosen(inputs, outputs)
        own = np.where(
            self._arranged(np.ones((1, len(self._places)))), 1, np.nan
        )  # of each input's lags
        curves, *limits = ((a * own).reshape(-1, len(order))[rows] for a in (curves, *(band or ())))
        band = (limits[0], limits[1]) if limits else None
        label = "cumulative effect" if cumulative else "weight"
        ax = filters(
            self.lags_,
            curves,
            band,
            fs=self.fs,
            names=names,
            label=label,
            image=is_set or None,
            ax=ax,
        )
        return _titled(ax, title)

    def plot_frequencies(
        self, *, inputs: Any = None, outputs: Any = None, ax: "Axes | None" = None
    ) -> "Axes":
        """Draw ``data_share``: which frequencies the data determine, and which the prior does."""
        from companion.plots._filters import data_share

        shares, (rows, names, title, _) = self.data_share()[1], self._chosen(inputs, outputs)
        shares = shares.reshape(-1, shares.shape[-1])[rows]
        return _titled(
            data_share(frequencies(self.lags_), shares, fs=self.fs, names=names, ax=ax), title
        )

    def _chosen(self, inputs: Any, outputs: Any) -> tuple[Indices, list[str], str, bool]:
        """The filters to draw, a name for each, a title, and whether they are one output's set."""
        terms = {own.name: own.channels for own in self._layout if not own.control}
        sets, notes = [name for name, channels in terms.items() if len(channels) > 1], []
        if inputs is None and sets and len(terms) > 1:  # other inputs would take its colour scale
            notes.append(f"{sets[0]}, without the other inputs")
        inputs = (sets[:1] or list(terms)) if inputs is None else inputs
        labels = [inputs] if np.ndim(inputs) == 0 else inputs
        found = [
            terms[own] if own in terms else find([own], self._inputs, "inputs") for own in labels
        ]
        channels = np.concatenate(found)
        if not np.isin(channels, self._lagged).all():
            raise ValueError("inputs names a control, which has no filter. See control_coef_.")
        places = np.searchsorted(self._lagged, channels)
        targets = np.arange(len(self._outputs))
        if outputs is not None:
            targets = find(outputs, self._outputs, "outputs", "y")
        elif len(channels) > 1 < len(targets) and len(channels) * len(targets) > _MOST_ROWS:
            targets = self._clearest(places)
            clearest = _label("output", self._outputs, int(targets[0]))
            notes.append(f"{clearest}, the clearest of {len(self._outputs)}")
        sources = [_label("input", self._inputs, c) for c in channels]
        sinks = [_label("output", self._outputs, j) for j in targets.tolist()]
        names = [f"{a} → {b}" for b in sinks for a in sources]
        names = names if min(len(sources), len(sinks)) > 1 else max(sources, sinks, key=len)
        rows = (targets[:, None] * len(self._lagged) + places).ravel()
        return (
            rows,
            names,
            "\n".join(notes),
            len(targets) == 1 and any(len(own) > 1 for own in found),
        )

    def _clearest(self, places: Indices) -> Indices:
        """The output whose filters from these inputs are largest beside their uncertainty."""
        size = self.coef_
        if self._fit.outcomes[0].estimate is not None:
            margin = np.ptp(self.band(), axis=0)
            size = np.divide(size, margin, out=np.zeros_like(size), where=margin > 0)
        power = (size.reshape(len(self._outputs), len(self._lagged), -1)[:, places] ** 2).sum(
            axis=(1, 2)
        )
        return power.argmax(keepdims=True)


def _label(side: str, names: Sequence[Hashable], place: int) -> str:
    return f"{side} {place}" if isinstance(names, range) else str(names[place])


def _titled(ax: "Axes", title: str) -> "Axes":
    if title:
        ax.set_title(title, parse_math=False)
    return ax
