"""The design of a filter, whose lag matrix is never built whole."""

from collections.abc import Hashable, Iterator, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from companion._design.base import Block, Design
from companion._design.fft import Frames
from companion._design.runs import Runs
from companion._design.summaries import Moments, column_squares
from companion._design.terms import Columns, Term
from companion._limits import MAX_ENTRIES, row_blocks
from companion._types import Array, Indices


class Recording(NamedTuple):
    """Trials laid end to end, with NaN for a missing sample."""

    x: NDArray[Any]  # (samples, channels)
    y: NDArray[Any]  # (samples, targets)
    bounds: Indices  # trial i runs from bounds[i] to bounds[i + 1]
    names: Sequence[Hashable]  # of the channels
    eps: Array  # the relative rounding of each channel's dtype


class LaggedDesign(Design):
    """A row for each time t in ``runs``; a column ``x[t − lag]`` for each channel and lag.

    The runs hold complete windows only. Columns go channel by channel, in the order of ``lags``.
    """

    def __init__(self, recording: Recording, lags: Indices, runs: Runs, intercept: bool) -> None:
        self.recording, self.lags, self.runs = recording, lags, runs
        self.channels = recording.x.shape[1]
        self._newest, self._oldest = int(lags.min()), int(lags.max())
        self._span = self._oldest - self._newest + 1
        columns = Columns(
            _LagNames(recording.names, lags),
            np.repeat(recording.eps, len(lags)),
            [
                Term(name, slice(c * len(lags), (c + 1) * len(lags)), lags)
                for c, name in enumerate(recording.names)
            ],
        )
        super().__init__(columns, recording.y.shape[1], len(runs), len(runs), len(runs), intercept)
        self.trials = np.unique(runs.rows_before(recording.bounds))

    def blocks(self) -> Iterator[Block]:
        for rows in row_blocks(self.rows, self.p + self.k):
            times = self.runs.times(np.arange(rows.start, rows.stop))
            X = self._windows(times, self.lags).reshape(len(times), self.p)
            yield Block(X, np.asarray(self.recording.y[times], dtype=float), None)

    def take(self, rows: slice | Indices) -> "LaggedDesign":
        return LaggedDesign(self.recording, self.lags, self.runs.take(rows), self.intercept)

    def unbroken(self) -> tuple[Indices, Indices]:
        """The starts and stops of the stretches of rows that cross no gap and no end of a trial."""
        runs, bounds = self.runs, self.recording.bounds
        cuts = bounds[runs.rows_before(bounds + 1) - runs.rows_before(bounds - 1) == 2]
        return np.union1d(runs.starts, cuts), np.union1d(runs.stops, cuts)

    @cached_property
    def means(self) -> tuple[Array, Array]:
        fast = self._fast_moments
        return super().means if fast is None else (fast.x_mean, fast.y_mean)

    def _moments(self) -> Moments:
        return self._fast_moments or super()._moments()

    def residuals(self, coef: Array) -> tuple[Array, Array]:
        moments = self._fast_moments
        if moments is None:
            return super().residuals(coef)
        x_offset = moments.x_mean - np.repeat(self._origin[0], len(self.lags))
        level = moments.y_mean - self._origin[1] - x_offset @ coef
        filters = spread(coef.T.reshape(self.k, self.channels, -1), self.lags)
        products = np.zeros((self.channels, self._span, self.k))
        rss = total = np.zeros(self.k)
        for x, y, gaps in self._stretches():
            frames = Frames(x, self._span)
            y -= frames.convolve(filters) + level[:, None]
            y[:, gaps] = 0
            products += frames.correlate(y)
            rss, total = rss + column_squares(y.T), total + y.sum(axis=1)
        gradient = products[:, self.lags - self._newest].reshape(self.p, self.k)
        excess = self.intercept * total**2 / self.total_weight
        return gradient - x_offset[:, None] * total, np.maximum(rss - excess, 0)

    def _windows(self, times: Indices, lags: Indices) -> Array:
        """The samples ``x[t − lag]``, with the shape (times, channels, lags)."""
        samples = self.recording.x.take(times[:, None] - lags, axis=0)
        return np.ascontiguousarray(samples.transpose(0, 2, 1), dtype=float)

    @cached_property
    def _origin(self) -> tuple[Array, Array]:
        """A typical value of each channel and target, about which products do not cancel."""
        if not self.intercept:
            return np.zeros(self.channels), np.zeros(self.k)
        times = self.runs.times(np.arange(0, self.rows, self.rows // 256 + 1))
        x, y = self.recording.x[times - self._newest], self.recording.y[times]
        return np.median(x.astype(float), axis=0), np.median(y.astype(float), axis=0)

    def _stretches(self) -> Iterator[tuple[Array, Array, Indices]]:
        """Pieces of x and y about the origin, with time last, and the places that are not rows.

        x is longer by the span of the lags and is zero where missing; y is zero off the rows.
        """
        x_origin, y_origin = self._origin
        for start, stop, gaps in self.runs.stretches(stretch(self._span, self.channels + self.k)):
            x = self.recording.x[start - self._oldest : stop - self._newest]
            x = np.subtract(x.T, x_origin[:, None], order="C", dtype=float)
            y = self.recording.y[start:stop]
            y = np.subtract(y.T, y_origin[:, None], order="C", dtype=float)
            x[np.isnan(x)] = 0
            y[:, gaps] = 0
            yield x, y, gaps

    @cached_property
    def _fast_moments(self) -> Moments | None:
        """The moments from correlations, or None where blocks are cheaper or more accurate.

        Correlations give the products of the newest lag with every lag. Adding one to both lags
        of a product shifts each run by a sample, which brings in one term at its head and drops
        one at its tail. So the rest of the Gram matrix follows, exactly, along its diagonals.
        """
        channels, span, runs = self.channels, self._span, self.runs
        full = (channels * span) ** 2
        cost = (2 * len(runs.starts) + 50) * full + 500 * self.rows * channels + 5e6
        if full > MAX_ENTRIES or cost > self.rows * self.p * (self.p + 100):
            return None
        products, totals = np.zeros((channels, span, channels + self.k)), 0.0
        energy, yy = np.zeros(channels), np.zeros(self.k)
        for x, y, gaps in self._stretches():
            leading = np.concatenate([x[:, span - 1 :], y])
            leading[:channels, gaps] = 0
            products += Frames(x, span).correlate(leading)
            totals = totals + leading.sum(axis=1)
            energy += column_squares(x.T)
            yy += column_squares(y.T)
        x_total, y_sum = np.split(totals, [channels])
        product_steps, sum_steps = self._edge_terms()
        xx: Array = np.empty((channels, span, channels, span))
        xx[:, :, :, 0] = products[:, :, :channels]
        xx[:, 0] = products[:, :, :channels].transpose(2, 0, 1)
        for lag in range(1, span):
            np.add(xx[:, lag - 1, :, :-1], product_steps[:, lag - 1], out=xx[:, lag, :, 1:])
        x_sum = np.cumsum(np.column_stack([x_total, sum_steps]), axis=1)

        wanted = (span * np.arange(channels)[:, None] + self.lags - self._newest).ravel()
        xx, xy = xx.reshape(channels * span, -1), products[:, :, channels:].reshape(-1, self.k)
        if not np.array_equal(wanted, np.arange(len(xx))):
            xx, xy = xx[np.ix_(wanted, wanted)], xy[wanted]
        x_origin, y_origin = self._origin
        about = Moments(np.repeat(x_origin, len(self.lags)), y_origin, xx, xy, yy)
        moments = self._recentred(about, x_sum.ravel()[wanted], y_sum)
        # The errors scale with a whole channel, so a column that misses its peaks is lost in them.
        drowned = moments.xx.diagonal() < 1e-3 * np.repeat(energy, len(self.lags))
        return None if drowned.any() else moments

    def _edge_terms(self) -> tuple[Array, Array]:
        """What products and sums gain, at the heads and tails of runs, as lags grow by one."""
        shape = (self.channels, self._span - 1)
        width = shape[0] * shape[1]
        products, sums = np.zeros((width, width)), np.zeros(width)
        lags = np.arange(self._newest, self._oldest)
        for some in row_blocks(len(self.runs.starts), 2 * width + 1):
            count = some.stop - some.start
            times = np.concatenate([self.runs.starts[some], self.runs.stops[some]]) - 1
            edges = self._windows(times, lags) - self._origin[0][:, None]
            edges[np.isnan(edges)] = 0
            edges = edges.reshape(2 * count, width)
            signed = np.repeat([1.0, -1.0], count)[:, None] * edges
            products += signed.T @ edges
            sums += signed.sum(axis=0)
        return products.reshape(shape + shape), sums.reshape(shape)


def stretch(span: int, series: int) -> int:
    """How many samples of so many series to transform at a time."""
    return max(2**18 // series, 2**14, 16 * span)


def spread(filters: Array, lags: Indices) -> Array:
    """Filters (..., lags) laid out over every lag from the least to the greatest."""
    dense = np.zeros((*filters.shape[:-1], int(np.ptp(lags)) + 1))
    dense[..., lags - lags.min()] = filters
    return dense


class _LagNames(Sequence[Hashable]):
    """The names of the columns, made only when a message needs one."""

    def __init__(self, channels: Sequence[Hashable], lags: Indices) -> None:
        self._channels, self._lags = channels, lags

    def __len__(self) -> int:
        return len(self._channels) * len(self._lags)

    def __getitem__(self, column: Any) -> Any:
        channel, place = divmod(column, len(self._lags))
        name, lag = self._channels[channel], f"lag {self._lags[place]}"
        return lag if len(self._channels) == 1 else f"channel {name} at {lag}"
