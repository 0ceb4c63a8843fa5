"""What can be wrong with a recording, or with the model that is asked of it."""

from numbers import Integral

import numpy as np

from companion._design import LaggedDesign
from companion._design.runs import Runs
from companion._solvers.controls import partial_out
from companion._types import Array, Indices, Mask
from companion._validation import listed
from companion._warnings import warn
from companion.filters._autoregression import with_past
from companion.filters._series import Series


def read_noise(noise: object) -> str | int:
    """The kind of noise model, or its order."""
    expected = f"noise must be 'auto', 'white' or an autoregressive order; got {noise!r}."
    if isinstance(noise, bool) or not isinstance(noise, str | Integral):
        raise TypeError(expected)
    if noise not in ("auto", "white") and (isinstance(noise, str) or int(noise) < 0):
        raise ValueError(expected)
    return noise if isinstance(noise, str) else int(noise)


def check_order(design: LaggedDesign, order: int) -> Indices:
    """The order as the only one to try, if there are rows enough to fit it."""
    if len(with_past(design, order)) <= 2 * order:
        raise ValueError(
            f"noise={order} needs more than {2 * order:,} rows that each follow {order:,} "
            "others with no gap, and there are too few. Use a lower order, or 'auto'."
        )
    return np.array([order])


def forecasts(design: LaggedDesign) -> Mask:
    """Whether each target is itself an input, perhaps rescaled or shifted by a few samples.

    Its noise is then the part of its future that its past cannot predict. Whitening that, or adding
    lags, would answer another question than the forecast that was asked for.
    """
    x, y = design.recording.x, design.recording.y
    times = design.runs.times(np.arange(0, design.rows, design.rows // 256 + 1))
    found = np.zeros(design.k, dtype=bool)
    ahead = np.minimum(times + np.arange(9)[:, None], len(x) - 1)
    pairs = np.asarray(x[ahead], dtype=float)
    usable = ~np.isnan(pairs).any(axis=(0, 2)) & (times + 8 < len(x))
    if usable.sum() > 8:
        a, b = pairs[:, usable], np.asarray(y[times[usable]], dtype=float)
        a, b = a - a.mean(axis=1, keepdims=True), b - b.mean(axis=0)
        most = (a**2).sum(axis=1)[:, :, None] * (b**2).sum(axis=0)
        found = ((a.mT @ b) ** 2 > (1 - 1e-9) * most).any(axis=(0, 1))
    return found


def unseen_columns(design: LaggedDesign, runs: Runs) -> Mask:
    """The columns that have one value on all these rows, so that no data bear on their weights."""
    x, unseen = design.recording.x, np.arange(design.p)
    first = x[runs.starts[0] - design.lag_of, design.channel_of]
    for spacing in 1 + len(runs) // 16, 1 + len(runs) // 1024:  # most columns vary at once
        times = runs.times(np.arange(0, len(runs), spacing))[:, None]
        unseen = unseen[
            (x[times - design.lag_of[unseen], design.channel_of[unseen]] == first[unseen]).all(
                axis=0
            )
        ]
    found = np.zeros(design.p, dtype=bool)
    for channel in np.unique(design.channel_of[unseen]):
        own = unseen[design.channel_of[unseen] == channel]
        changes = np.cumsum(np.append(0, x[1:, channel] != x[:-1, channel]))
        starts, lasts = (
            runs.starts[:, None] - design.lag_of[own],
            runs.stops[:, None] - 1 - design.lag_of[own],
        )
        found[own] = ((changes[starts] == changes[lasts]) & (x[starts, channel] == first[own])).all(
            axis=0
        )
    return found


def check_controls(design: LaggedDesign) -> None:
    """Refuse controls that leave nothing of some lag, whose weight would then be arbitrary."""
    if not design.controls.any():
        return
    rest = partial_out(design, np.flatnonzero(design.controls))
    whole = design.moments.norms[rest.fit.kept]
    lost = (rest.moments.norms <= np.maximum(rest.rounding(rest.moments), 1e-7 * whole)) & (
        whole > design.rounding(design.moments)[rest.fit.kept]
    )
    if lost.any():
        j = int(lost.argmax())
        parts = abs(rest.fit.x_coef[:, j]) * design.moments.norms[rest.fit.controls]
        channels = design.channel_of[rest.fit.controls[parts > 1e-6 * whole[j]]]
        names = listed([design.recording.names[c] for c in channels.tolist()])
        raise ValueError(
            f"The control(s) {names} duplicate {design.columns.names[j]}, so the data cannot tell "
            "their weights apart. Drop one of them."
        )


def warn_of_outliers(inputs: Series, design: LaggedDesign) -> None:
    """Name an input sample so large that it, and not the rest of the recording, decides the fit.

    It holds a twentieth of its channel's sum of squares, and is five times as far out as the tenth
    largest. The second condition spares an input that consists of rare events.
    """
    x, centre = design.recording.x, design.origin[0]
    if design.rows < 100 or not design.intercept or design.wide:
        return
    for c in np.unique(design.channel_of[~design.controls]).tolist():
        series = np.ascontiguousarray(x[:, c])
        reach = max(np.fmax.reduce(series) - centre[c], centre[c] - np.fmin.reduce(series))
        # The tenth largest of a subsample is at most that of the series. So a channel that passes
        # against a subsample would pass against it all, and most need no further look.
        if reach <= 5 * _tenth(abs(series[:: len(x) // 1024 + 1] - centre[c])):
            continue
        distance = np.nan_to_num(abs(series - centre[c]))
        tenth, sample = _tenth(distance), int(distance.argmax())
        times = sample + design.lag_of[design.channel_of == c]
        used = design.runs.rows_before(times + 1) > design.runs.rows_before(times)
        if reach > 5 * tenth > 0 and 20 * reach**2 > distance @ distance and used.any():
            column = f"column {listed([inputs.names[c]])} of x" if inputs.shape else "x"
            warn(
                f"In {column}, {inputs.locate(sample)} is {x[sample, c]:.4g}, which is "
                f"{distance[sample] / tenth:.0f} times as far out as the tenth largest. It has a "
                "large say in the filter. If it is an artefact, set it to NaN."
            )


def _tenth(distances: Array) -> float:
    """The tenth largest, with NaN counted as zero."""
    return float(np.partition(np.fmax(distances, 0), -10)[-10])
