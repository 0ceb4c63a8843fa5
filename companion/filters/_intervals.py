"""Bands, totals and contrasts of a fitted filter, and its plots.

Each is a combination of the weights, so each comes from the target's ``Estimate``.
"""

from collections.abc import Hashable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_is_fitted

from companion._design.lagged import Lagged
from companion._estimator import LinearModel
from companion._types import Array, Indices
from companion.bayes.estimate import PosteriorEstimate, frequencies, tapered_waves
from companion.filters._layout import find
from companion.filters._report import Report
from companion.inference import Estimate, Interval, combination

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class FilterIntervals:
    """The methods of ``LinearFilter`` that say how sure its weights are."""

    fs: float | None
    coef_: Array
    lags_: Indices
    estimator_: LinearModel
    _fit: Report
    _layout: Sequence[Lagged]
    _inputs: Sequence[Hashable]
    _outputs: Sequence[Hashable]
    _lagged: Indices  # the channels that are not controls
    _places: Indices  # of each of their columns in one target's flattened ``coef_``
    _shape: tuple[int, ...]  # of one target's ``coef_``

    def band(self, level: float = 0.95, simultaneous: bool = False) -> tuple[Array, Array]:
        """The ``(lower, upper)`` limits of the filters, each shaped like ``coef_``.

        A pointwise band misses a share ``1 − level`` of the weights, on average over lags and
        recordings. A ``simultaneous`` one holds the whole of one filter, from one input to one
        output, with probability ``level``. The default's bands allow for detail that the data
        could not have detected, and need not be centred on ``coef_``. Those of ``OLS`` are
        confidence bands. Other estimators have none.
        """
        limits = []
        for estimate, shown in self._estimates():
            lower, upper = estimate.band(level)
            for runs in self._runs() if simultaneous else ():
                wider = estimate.band(level, shown[runs])
                lower[shown[runs]], upper[shown[runs]] = (side[shown[runs]] for side in wider)
            limits.append((lower[shown], upper[shown]))
        lower, upper = (self._arranged(np.array(side)) for side in zip(*limits, strict=True))
        return lower.reshape(self.coef_.shape), upper.reshape(self.coef_.shape)

    def contrast(
        self, c: Mapping[Hashable, ArrayLike] | ArrayLike, level: float = 0.95
    ) -> Interval:
        """The estimate, standard error and interval of a combination of each target's weights.

        ``c`` is an array shaped like one target's ``coef_``, or a dict by input of one multiplier
        for all its lags, or one for each of ``lags_``.
        """
        check_is_fitted(self)
        vector = combination(c, [self._inputs[j] for j in self._lagged], self._shape)
        return self._combined([vector[None, self._places]], level, ())

    def total(self, level: float = 0.95) -> Interval:
        """The sum of each filter over its lags: the lasting effect of a lasting unit of input.

        Each of ``estimate``, ``stderr``, ``lower`` and ``upper`` is shaped like ``coef_`` without
        its last axis. A total is often well determined where single weights are not.

        Examples
        --------
        >>> x, y = cp.datasets.make_filtered([0.5, 1, 0.5], n=5000, smoothing=3, rng=0)
        >>> total = cp.LinearFilter(range(10)).fit(x, y).total()
        >>> bool(total.lower < 2 < total.upper < total.lower + 0.05)
        True
        """
        check_is_fitted(self)
        return self._sums(self.lags_.max(keepdims=True), level, self._shape[:-1])

    def cumulative(self, level: float = 0.95) -> Interval:
        """The running sum of each filter up to each lag, which is its response to a step.

        Each of ``estimate``, ``stderr``, ``lower`` and ``upper`` is shaped like ``coef_``.
        """
        check_is_fitted(self)
        return self._sums(self.lags_, level, self._shape)

    def data_share(self) -> tuple[Array, Array]:
        """Frequencies, and how much of each filter the data determine at each, from 0 to 1.

        The prior determines the rest. Frequencies are in Hz if ``fs`` is given, and otherwise
        in cycles per sample. The shares are shaped like ``coef_``, with frequency for lag.
        Each is relative to the prior behind its own band, so compare the precision of two fits by
        their bands. Each describes a band of frequencies about as wide as the lags can resolve, and
        is a share of the doubt that remains there. A pure tone settles one frequency and leaves the
        rest of its band to the prior, so it gives nearly 0 even at its own frequency.
        """
        check_is_fitted(self)
        grid, (inputs, lags) = frequencies(self.lags_), np.divmod(self._places, len(self.lags_))
        shares = []
        for outcome in self._fit.outcomes:
            estimate = outcome.fitted.get("_estimates", [None])[0]
            if not isinstance(estimate, PosteriorEstimate):
                raise ValueError(
                    f"{type(self.estimator_).__name__} has no prior to weigh against the data. Use "
                    "the default estimator, or cp.SmoothRegression(differences=0), which is ridge."
                )
            for own in inputs == np.arange(len(self._lagged))[:, None]:
                waves = tapered_waves(self.lags_[lags[own]], grid)
                shares.append(estimate.data_share(outcome.shown[own], waves))
        return grid * (self.fs or 1), np.reshape(shares, (*self.coef_.shape[:-1], -1))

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

        ``inputs`` and ``outputs`` choose what to draw, by name; ``inputs`` may name a set. A set is
        an image with its first input at the bottom, and so is any choice of more than six filters.
        An image is paler where the band includes zero. If there are more filters than one image
        can label, only the output that responds most is drawn, and the title names it.
        ``cumulative`` draws running sums, with pointwise bands.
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
        curves, *limits = (a.reshape(-1, len(order))[rows] for a in (curves, *(band or ())))
        band, label = (
            (limits[0], limits[1]) if limits else None,
            "cumulative effect" if cumulative else "weight",
        )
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
        labels = list(terms) if inputs is None else [inputs] if np.ndim(inputs) == 0 else inputs
        found = [
            terms[own] if own in terms else find([own], self._inputs, "inputs") for own in labels
        ]
        channels = np.concatenate(found)
        if not np.isin(channels, self._lagged).all():
            raise ValueError("inputs names a control, which has no filter. See control_coef_.")
        places, title = np.searchsorted(self._lagged, channels), ""
        targets = np.arange(len(self._outputs))
        if outputs is not None:
            targets = find(outputs, self._outputs, "outputs", "y")
        elif len(channels) > 1 < len(targets) and len(channels) * len(targets) > _MOST_ROWS:
            targets = self._clearest(places)
            title = _label("output", self._outputs, int(targets[0]))
            title += f", the clearest of {len(self._outputs)}"
        sources = [_label("input", self._inputs, c) for c in channels]
        sinks = [_label("output", self._outputs, j) for j in targets.tolist()]
        names = [f"{a} → {b}" for b in sinks for a in sources]
        names = names if min(len(sources), len(sinks)) > 1 else max(sources, sinks, key=len)
        rows = (targets[:, None] * len(self._lagged) + places).ravel()
        return rows, names, title, len(targets) == 1 and any(len(own) > 1 for own in found)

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

    def _arranged(self, values: Array) -> Array:
        """Values (targets, columns) as filters, with zeros outside each input's own lags."""
        arranged = np.zeros((len(values), int(np.prod(self._shape))))
        arranged[:, self._places] = values
        return arranged.reshape(len(values), *self._shape)

    def _estimates(self) -> list[tuple[Estimate, Indices]]:
        """Each target's estimate, and its columns that were asked for."""
        check_is_fitted(self)
        found = [(own.estimate, own.shown) for own in self._fit.outcomes if own.estimate]
        if not found:
            raise ValueError(
                f"{type(self.estimator_).__name__} has no valid band: its weights are biased by an "
                "amount that it does not estimate. Use the default estimator, "
                "cp.SmoothRegression(), or cp.OLS()."
            )
        return found

    def _runs(self) -> list[Indices]:
        """The columns of each filter in order of lag, stacked for filters of the same length."""
        alike: dict[int, list[Indices]] = {}
        stop = 0
        for own in self._layout:
            for _ in () if own.control else own.channels:
                alike.setdefault(len(own.lags), []).append(stop + np.argsort(own.lags))
                stop += len(own.lags)
        return [np.array(runs) for runs in alike.values()]

    def _sums(self, upto: Indices, level: float, shape: tuple[int, ...]) -> Interval:
        inputs, lags = np.divmod(self._places, len(self.lags_))
        included = self.lags_[lags] <= upto[:, None]
        return self._combined(
            [included & (inputs == c) for c in range(len(self._lagged))], level, shape
        )

    def _combined(self, blocks: list[Any], level: float, shape: tuple[int, ...]) -> Interval:
        """Every target's intervals for the combinations in the rows of some matrices."""
        fields = []
        for estimate, shown in self._estimates():
            c = np.zeros((sum(map(len, blocks)), len(estimate.coef)))
            c[:, shown] = np.concatenate(blocks)
            own = estimate.contrast(c, level)
            fields.append([own.estimate, own.stderr, own.lower, own.upper])
        shape = self.coef_.shape[: -len(self._shape)] + shape
        return Interval(*(field.reshape(shape)[()] for field in np.swapaxes(fields, 0, 1)))


#: The most rows of an image that can each be told apart.
_MOST_ROWS = 32


def _label(side: str, names: Sequence[Hashable], place: int) -> str:
    return f"{side} {place}" if isinstance(names, range) else str(names[place])


def _titled(ax: "Axes", title: str) -> "Axes":
    if title:
        ax.set_title(title, parse_math=False)
    return ax
