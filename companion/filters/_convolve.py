"""Apply filters to a recording."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from companion._design.fft import Frames
from companion._design.lagged import Lagged, columns_of, stretch
from companion._design.runs import Runs
from companion._types import Array
from companion.filters._layout import complete_rows
from companion.filters._series import Series

#: A Fourier transform spreads a sample's rounding over its whole frame. So samples this many times
#: as large as nearly all the others are kept out of it, and added one by one.
_HUGE = 1e4


def predictions(inputs: Series, layout: Sequence[Lagged], coef: Array) -> Array:
    """The outputs (samples, targets) for weights (targets, columns), with no intercept."""
    x, (channels, lags) = inputs.values, columns_of(layout)
    filters = np.zeros((len(coef), x.shape[1], np.ptp(lags) + 1))
    filters[:, channels, lags - lags.min()] = coef
    return convolve(x, Runs.where(complete_rows(x, layout, inputs.bounds)), lags.min(), filters)


def convolve(x: NDArray[Any], runs: Runs, newest: int, filters: Array) -> Array:
    """The outputs (samples, targets) at the times in ``runs``, and NaN at all others.

    ``filters`` has the shape (targets, channels, span), for the lags from ``newest`` up.
    """
    targets, channels, span = filters.shape
    outputs = np.full((len(x), targets), np.nan)
    for start, stop, gaps in runs.stretches(stretch(span, channels + targets)):
        piece = np.array(x[start - newest - span + 1 : stop - newest].T, dtype=float, order="C")
        sample = np.sort(np.nan_to_num(piece[:, :: piece.shape[1] // 256 + 1]))
        origin = sample[:, sample.shape[1] // 2]
        usual = np.ptp(sample[:, [sample.shape[1] // 8, -1 - sample.shape[1] // 8]], axis=1)
        piece -= origin[:, None]
        piece[np.isnan(piece)] = 0
        limit = _HUGE * np.where(usual > 0, usual, 1)
        huge = np.nonzero(abs(piece) > limit[:, None])
        sizes, piece[huge] = piece[huge], 0
        own = Frames(piece, span).convolve(filters).T + filters.sum(axis=2) @ origin
        for delay in range(span if sizes.size else 0):
            rows = huge[1] - span + 1 + delay
            inside = (rows >= 0) & (rows < len(own))
            np.add.at(own, rows[inside], (sizes * filters[:, huge[0], delay]).T[inside])
        own[gaps] = np.nan
        outputs[start:stop] = own
    return outputs
