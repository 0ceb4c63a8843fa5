"""Lags, and the matrix that turns a convolution into a regression."""

from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from companion._limits import MAX_ENTRIES, require_room
from companion._types import Array, Indices
from companion.filters._series import read_series

MAX_LAGS = int(MAX_ENTRIES**0.5)


def read_lags(lags: Any) -> Indices:
    """Distinct whole numbers of samples, in the order given."""
    count = len(lags) if isinstance(lags, range) else np.size(lags)
    if count > MAX_LAGS:
        raise ValueError(
            f"Too large: {count:,} lags would need too much memory, and the limit is "
            f"{MAX_LAGS:,}. Use fewer lags, or resample the series at a lower rate."
        )
    values = np.array(lags)
    if isinstance(lags, tuple) and values.shape == (2,) and values[1] - values[0] > 1:
        raise ValueError(
            f"lags={lags} is ambiguous. For every lag from the first to the second, pass "
            f"range({lags[0]}, {lags[1] + 1}); for just those two, pass the list {list(lags)}."
        )
    if values.ndim != 1 or values.size == 0:
        raise ValueError(f"lags must list at least one lag, such as range(-5, 25); got {lags!r}.")
    if values.dtype.kind not in "iu":
        raise TypeError(
            f"lags must be integers, counted in samples; got {values.dtype} values. Multiply "
            "times by the sampling rate and round them."
        )
    distinct, counts = np.unique(values, return_counts=True)
    if counts.max() > 1:
        raise ValueError(f"lags must be distinct; {distinct[counts.argmax()]} is repeated.")
    return values.astype(np.intp)


def reach_of(lags: Indices) -> int:
    """How many samples a window spans, from the earliest to the latest, with the output's own."""
    return int(max(lags.max(), 0) - min(lags.min(), 0) + 1)


def lag_matrix(x: ArrayLike, lags: ArrayLike) -> Array:
    """The matrix with a row for each time t and a column ``x[t − lag]`` for each lag.

    An entry is NaN if its sample is missing or lies outside the trial. ``LinearFilter`` fits the
    rows that have no NaN, but never builds this matrix.

    Parameters
    ----------
    x : array of shape (samples,) or (samples, channels), or a list of such trials
        Trials are stacked. Each channel's columns are adjacent.
    lags : sequence of int
        A positive lag looks into the past.

    Examples
    --------
    >>> cp.lag_matrix([1, 2, 3, 4], lags=[-1, 0, 1])
    array([[ 2.,  1., nan],
           [ 3.,  2.,  1.],
           [ 4.,  3.,  2.],
           [nan,  4.,  3.]])
    """
    shifts = read_lags(lags)
    series = read_series(x, "x", reach_of(shifts))
    samples, channels = series.values.shape
    require_room(samples, channels * len(shifts), "the lag matrix", "LinearFilter fits without it.")
    columns = np.full((channels, len(shifts), samples), np.nan)
    for start, stop in pairwise(series.bounds):
        for place, lag in enumerate(shifts):
            first, last = start + max(lag, 0), stop + min(lag, 0)
            if first < last:
                columns[:, place, first:last] = series.values[first - lag : last - lag].T
    matrix = columns.reshape(-1, samples).T
    return matrix if series.given is None else matrix[series.given]
