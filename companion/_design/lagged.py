"""The design of a filter, whose lag matrix is never built whole."""

from collections.abc import Hashable, Iterator, Sequence
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from companion._design.base import Block, Design
from companion._design.edges import edge_terms, shifted_products
from companion._design.fft import Frames, correlate
from companion._design.runs import Runs
from companion._design.summaries import Moments, column_squares
from companion._design.terms import Columns, Term
from companion._limits import MAX_ENTRIES, row_blocks
from companion._types import Array, Indices, Mask


class Recording(NamedTuple):
    """Trials laid end to end, with NaN for a missing sample."""

    x: NDArray[Any]  # (samples, channels)
    y: NDArray[Any]  # (samples, targets)
    bounds: Indices  # trial i runs from bounds[i] to bounds[i + 1]
    names: Sequence[Hashable]  # of the channels
    eps: Array  # the relative rounding of each channel's dtype


class Lagged(NamedTuple):
    """Channels that enter a filter together, each with a column ``x[t − lag]`` for every lag."""

    name: Hashable
    channels: Indices
    lags: Indices
    control: bool = False  # whether the columns are to be fitted with no penalty


def each_channel(recording: Recording, lags: Indices) -> list[Lagged]:
    """Every channel on its own, with the same lags."""
    return [Lagged(name, np.array([c]), lags) for c, name in enumerate(recording.names)]


def columns_of(inputs: Sequence[Lagged]) -> tuple[Indices, Indices]:
    """The channel and the lag of each column."""
    channels = [own.channels.repeat(len(own.lags)) for own in inputs]
    lags = [own.lags for own in inputs for _ in own.channels]
    return np.concatenate(channels), np.concatenate(lags)


class LaggedDesign(Design):
    """A row for each time t in ``runs``, which hold complete windows only.

    Columns go term by term, then channel by channel, then in the order of the term's lags.
    """

    def __init__(
        self, recording: Recording, inputs: Sequence[Lagged], runs: Runs, intercept: bool
    ) -> None:
        self.recording, self.inputs, self.runs = recording, inputs, runs
        self.channel_of, self.lag_of = columns_of(inputs)
        self.channels = recording.x.shape[1]
        self._newest, self._oldest = int(self.lag_of.min()), int(self.lag_of.max())
        self._span = self._oldest - self._newest + 1
        # These are the places of our columns among all channels at every lag of the span.
        self._wanted = self._span * self.channel_of + self.lag_of - self._newest
        self._whole = np.array_equal(self._wanted, np.arange(self.channels * self._span))
        self._known: Moments | None = None  # those of the same columns, with other targets
        terms, stop = [], 0
        for name, channels, lags, _ in inputs:
            terms.append(Term(name, slice(stop, stop := stop + len(channels) * len(lags)), lags))
        names = _LagNames(recording.names, self.channel_of, self.lag_of)
        columns = Columns(names, recording.eps[self.channel_of], terms)
        super().__init__(columns, recording.y.shape[1], len(runs), len(runs), len(runs), intercept)
        self.trials = np.unique(runs.rows_before(recording.bounds))

    @property
    def controls(self) -> Mask:
        """Whether each column is a control."""
        widths = [term.width for term in self.columns.terms]
        return np.repeat([own.control for own in self.inputs], widths)

    def blocks(self) -> Iterator[Block]:
        x, y = self.recording[:2]
        for rows in row_blocks(self.rows, self.p + self.k):
            times = self.runs.times(np.arange(rows.start, rows.stop))
            if self._whole:  # so each row is a window of x, and is copied far more quickly as one
                windows = sliding_window_view(x, self._span, axis=0)[:, :, ::-1]
                X = windows[times - self._oldest].reshape(len(times), -1)
            else:
                X = x[times[:, None] - self.lag_of, self.channel_of]
            yield Block(np.asarray(X, dtype=float), np.asarray(y[times], dtype=float), None)

    def take(self, rows: slice | Indices) -> Self:
        return self.remade(self.inputs, self.runs.take(rows))

    def remade(self, inputs: Sequence[Lagged], runs: Runs) -> Self:
        """The design of the same recording, with other lags or on other rows."""
        return type(self)(self.recording, inputs, runs, self.intercept)

    def with_targets(self, y: NDArray[Any]) -> Self:
        """The same columns and rows with other targets. ``XᵀX`` is not computed again."""
        other = type(self)(self.recording._replace(y=y), self.inputs, self.runs, self.intercept)
        other._known = vars(self).get("_fast_moments") or self._known
        return other

    def of_targets(self, targets: Indices, copy: bool = False) -> Self:
        """The design for some of its targets, in ascending order, with what is known of them.

        If they are all wanted it is this design, unless ``copy`` is true. In a copy each target's
        samples are adjacent, which pays if they are read many times.
        """
        if len(targets) == self.k and not copy:
            return self
        part = self.with_targets(self.recording.y.T[targets].T)
        if known := vars(self).get("means"):
            part.means = known[0], known[1][targets]
        if known := vars(self).get("_fast_moments"):
            y_mean, xy, yy = known.y_mean[targets], known.xy[:, targets], known.yy[targets]
            part._fast_moments = Moments(known.x_mean, y_mean, known.xx, xy, yy)
        return part

    def forget_gram(self) -> None:
        """Free the memory of ``XᵀX``, but keep the means."""
        self.means, self._known = self.means, None
        for name in "moments", "_fast_moments":
            vars(self).pop(name, None)

    def unbroken(self) -> tuple[Indices, Indices]:
        """The starts and stops of the stretches of rows that cross no gap and no end of a trial."""
        runs, bounds = self.runs, self.recording.bounds
        cuts = bounds[runs.rows_before(bounds + 1) - runs.rows_before(bounds - 1) == 2]
        return np.union1d(runs.starts, cuts), np.union1d(runs.stops, cuts)

    def errors(self, coef: Array) -> Array:
        """The residuals (samples, targets) of weights (p, k), with zeros between the rows."""
        errors = np.zeros(self.recording.y.shape, order="F")
        for times, _, own in self._errors(coef):
            errors[times] = own.T
        return errors

    @cached_property
    def means(self) -> tuple[Array, Array]:
        fast = self._fast_moments
        return super().means if fast is None else (fast.x_mean, fast.y_mean)

    @cached_property
    def trial_means(self) -> tuple[Indices, Array, Array]:
        """The number of rows in each trial, and the means of the columns and targets over them.

        The sum over a run of rows is a difference of two running sums of the recording.
        """
        recording, (starts, stops) = self.recording, self.unbroken()
        trial = np.searchsorted(recording.bounds, starts, side="right") - 1
        counts = np.bincount(trial, stops - starts, len(recording.bounds) - 1).astype(np.intp)

        def means(series: Array, lags: Indices) -> Array:
            origin, running = float(series[starts[0] - lags[0]]), np.zeros(len(series) + 1)
            np.subtract(series, origin, out=running[1:], dtype=float)
            running[np.isnan(running)] = 0
            np.cumsum(running, out=running)
            sums = np.zeros((len(counts), len(lags)))
            np.add.at(sums, trial, running[stops[:, None] - lags] - running[starts[:, None] - lags])
            return origin + sums / np.maximum(counts, 1)[:, None]

        X = [means(recording.x[:, c], own.lags) for own in self.inputs for c in own.channels]
        return counts, np.hstack(X), np.hstack([means(y, np.zeros(1, int)) for y in recording.y.T])

    def _moments(self) -> Moments:
        return self._fast_moments or super()._moments()

    def residuals(self, coef: Array) -> tuple[Array, Array]:
        if self._fast_moments is None:
            return super().residuals(coef)
        products = np.zeros((self.channels, self._span, self.k))
        rss = total = np.zeros(self.k)
        for _, frames, errors in self._errors(coef):
            products += frames.correlate(errors)
            rss, total = rss + column_squares(errors.T), total + errors.sum(axis=1)
        x_offset = self.means[0] - self.origin[0][self.channel_of]
        gradient = self._own(products) - x_offset[:, None] * total
        return gradient, np.maximum(rss - self.intercept * total**2 / self.total_weight, 0)

    def cross_products(self) -> tuple[Array, Array, Array, Array]:
        """Without an intercept: ``XᵀY``, and the sums of X, of Y and of X², by correlation alone.

        The last is taken over the whole channel, which overstates it by the samples at the edges.
        """
        products = np.zeros((self.channels, self._span, self.k + 1))
        y_sum, energy = np.zeros(self.k), np.zeros(self.channels)
        for _, x, y, gaps in self._stretches():
            rows = np.ones((1, y.shape[1]))
            rows[:, gaps] = 0
            products += correlate(x, np.concatenate([y, rows]), self._span)
            y_sum, energy = y_sum + y.sum(axis=1), energy + column_squares(x.T)
        own = self._own(products)
        return own[:, :-1], own[:, -1], y_sum, energy[self.channel_of]

    def _own(self, dense: Array) -> Array:
        """The entries for our columns, from an array over all channels and the whole span."""
        return dense[self.channel_of, self.lag_of - self._newest]

    def _errors(self, coef: Array) -> Iterator[tuple[slice, Frames, Array]]:
        """For each stretch of time: its times, its input, and its residuals (targets, times)."""
        filters = np.zeros((self.k, self.channels, self._span))
        filters[:, self.channel_of, self.lag_of - self._newest] = coef.T
        for times, x, y, gaps in self._stretches():
            frames = Frames(x, self._span)
            y -= frames.convolve(filters) + self._level(coef, times)
            y[:, gaps] = 0
            yield times, frames, y

    def _level(self, coef: Array, times: slice) -> Array:
        """The intercepts (targets, 1) that go with some weights, measured about the origin."""
        (x_mean, y_mean), (x_origin, y_origin) = self.means, self.origin
        return (y_mean - y_origin - (x_mean - x_origin[self.channel_of]) @ coef)[:, None]

    @cached_property
    def origin(self) -> tuple[Array, Array]:
        """A typical value of each channel and target, about which products do not cancel."""
        x_origin = np.zeros(self.channels)
        if not self.intercept:
            return x_origin, np.zeros(self.k)
        times = self.runs.times(np.arange(0, self.rows, self.rows // 256 + 1))
        used, first = np.unique(self.channel_of, return_index=True)
        x, y = self.recording.x[times[:, None] - self.lag_of[first], used], self.recording.y[times]
        x_origin[used] = np.sort(x, axis=0)[len(times) // 2]
        return x_origin, np.sort(y, axis=0)[len(times) // 2].astype(float)

    def _stretches(self) -> Iterator[tuple[slice, Array, Array, Indices]]:
        """Pieces of x and y about the origin, with time last, and the places that are not rows.

        x is longer by the span of the lags and is zero where missing; y is zero off the rows.
        """
        x_origin, y_origin = self.origin
        for start, stop, gaps in self.runs.stretches(stretch(self._span, self.channels + self.k)):
            x = self.recording.x[start - self._oldest : stop - self._newest]
            x = np.subtract(x.T, x_origin[:, None], order="C", dtype=float)
            y = self.recording.y[start:stop]
            y = np.subtract(y.T, y_origin[:, None], order="C", dtype=float)
            x[np.isnan(x)] = 0
            y[:, gaps] = 0
            yield slice(start, stop), x, y, gaps

    @cached_property
    def _fast_moments(self) -> Moments | None:
        """The moments from correlations, or None where blocks are cheaper or more accurate."""
        channels, span, known = self.channels, self._span, self._known
        full = (channels * span) ** 2
        cost = (2 * len(self.runs.starts) + 50) * full + 500 * self.rows * channels + 5e6
        if full > MAX_ENTRIES or cost > self.rows * self.p * (self.p + 100):
            return None
        lead = 0 if known else channels
        products, totals = np.zeros((channels, span, lead + self.k)), np.zeros(lead + self.k)
        energy, yy = np.zeros(channels), np.zeros(self.k)
        for _, x, y, gaps in self._stretches():
            leading = np.concatenate([x[:lead, span - 1 :], y]) if lead else y
            leading[:lead, gaps] = 0
            products += correlate(x, leading, span)
            totals += leading.sum(axis=1)
            energy += column_squares(x.T)
            yy += column_squares(y.T)
        x_origin, y_origin = self.origin[0][self.channel_of], self.origin[1]
        if known:
            xx, x_step = known.xx, known.x_mean - x_origin
        else:
            lags = np.arange(self._newest, self._oldest + 1)
            edges = edge_terms(self.recording.x, self.origin[0], self.runs, lags)
            xx, x_sum = shifted_products(products[:, :, :lead], totals[:lead], *edges)
            if not self._whole:
                xx = xx.take(self._wanted, axis=0).take(self._wanted, axis=1)
                x_sum = x_sum[self._wanted]
            x_step = self.intercept * x_sum / self.rows
            for some in row_blocks(self.p, self.p):
                xx[some] -= np.outer(x_step[some], x_sum)
        y_sum = totals[lead:]
        y_step = self.intercept * y_sum / self.rows
        xy = self._own(products[:, :, lead:]) - np.outer(x_step, y_sum)
        # The errors scale with a whole channel, so a column that misses its peaks is lost in them.
        if (xx.diagonal() < 1e-3 * energy[self.channel_of]).any():
            return None
        return Moments(x_origin + x_step, y_origin + y_step, xx, xy, yy - y_step * y_sum)


def stretch(span: int, series: int) -> int:
    """How many samples of so many series to transform at a time."""
    return max(2**17 // series, 2**13, 16 * span)


class _LagNames(Sequence[Hashable]):
    """The names of the columns, made only when a message needs one."""

    def __init__(self, names: Sequence[Hashable], channels: Indices, lags: Indices) -> None:
        self._names, self._channels, self._lags = names, channels, lags

    def __len__(self) -> int:
        return len(self._lags)

    def __getitem__(self, column: Any) -> Any:
        name, lag = self._names[self._channels[column]], f"lag {self._lags[column]}"
        return lag if len(self._names) == 1 else f"channel {name} at {lag}"
