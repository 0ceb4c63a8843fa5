"""From a table of times to the series that a filter takes. No sample is ever invented."""

from collections.abc import Hashable
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from companion._limits import require_room
from companion._validation import as_vector, check_number, listed, to_pandas
from companion.filters._clock import as_times, read_clock

#: A row may be this share of a step from its place on the grid, and still have only one place.
_JITTER = 1 / 3


def on_grid(
    table: Any, time: Hashable, step: Any = None, trial: Hashable = None
) -> pd.DataFrame | list[pd.DataFrame]:
    """The rows of a table on an even grid of times, with a row of NaN for each absent sample.

    Parameters
    ----------
    table : data frame
        It has a row per sample, in any order.
    time : column name
        Numbers, dates, or text such as 2024-02-01. Times may jitter by a third of a step. Months,
        working days and local days each count as even steps, and holidays are not gaps.
    step : number or duration, optional
        About how far apart the samples are, if too many are absent for that to be seen.
    trial : column name, optional
        The column that tells trials apart.

    Returns
    -------
    DataFrame, or a list with one for each trial in order of first appearance
        It is indexed by time, and has the other columns.

    Examples
    --------
    >>> cp.on_grid(pd.DataFrame({"t": [0.4, 0.0, 0.1, 0.2], "x": [9, 5, 6, 7]}), "t")
           x
    t
    0.0  5.0
    0.1  6.0
    0.2  7.0
    0.3  NaN
    0.4  9.0
    """
    frame = to_pandas(table)
    if not isinstance(frame, pd.DataFrame):
        raise TypeError(f"table must be a data frame; got {type(table).__name__}.")
    for name in [time] if trial is None else [time, trial]:
        if list(frame.columns).count(name) != 1:
            raise ValueError(
                f"The table needs one column {listed([name])}. It has {listed([*frame.columns])}."
            )
        if frame[name].hasnans:
            row = frame[name].isna().idxmax()
            raise ValueError(f"Row {listed([row])} has no {listed([name])}. Fill it in or drop it.")
    if frame.empty:
        raise ValueError("The table has no rows.")
    timed = frame.drop(columns=time).set_axis(_times(frame[time], f"Column {listed([time])}"))
    if step is not None:
        dated = timed.index.dtype.kind in "Mm"
        if dated == isinstance(step, int | float):
            kind = "a duration, such as '10ms'" if dated else "a number"
            raise TypeError(f"For these times, step must be {kind}; got {step!r}.")
        if not (
            step := check_number(pd.Timedelta(step).total_seconds() if dated else step, "step")
        ):
            raise ValueError("step must be positive; got 0.")
    if trial is None:
        return _filled(timed, step)
    trials = timed.groupby(timed[trial].to_numpy(), sort=False)
    return [_filled(own.drop(columns=trial), step) for _, own in trials]


def event_input(times: ArrayLike, grid: Any, sizes: ArrayLike | None = None) -> pd.Series:
    """An input that is 0 except at the samples nearest to some events, where it is their size.

    Its filter is the response to one event, even where the responses overlap. Events that fall on
    the same sample add up.

    Parameters
    ----------
    times : numbers or dates
        When the events happened. Each must lie on the grid, to within half a step of its ends.
    grid : data frame or series indexed by time, or the times of the samples
    sizes : numbers, optional
        The size of each event: 1 by default.

    Examples
    --------
    >>> cp.event_input([0.11, 0.29, 0.31], np.arange(5) / 10).to_numpy()
    array([0., 1., 0., 2., 0.])
    """
    framed = isinstance(grid, pd.DataFrame | pd.Series)
    index = grid.index if framed else pd.Index(to_pandas(grid))
    samples, result = _times(index, "grid"), pd.Series(0.0, index)
    if len(samples) < 2 or not (samples.is_monotonic_increasing and samples.is_unique):
        raise ValueError("grid must hold at least two times, in ascending order.")
    if not len(times := to_pandas(times)):
        return result
    events = _times(times, "times")
    heights = np.ones(len(events)) if sizes is None else as_vector(sizes, "sizes").values[:, 0]
    if len(heights) != len(events):
        raise ValueError(f"There are {len(events):,} times but {len(heights):,} sizes.")
    try:
        first, last = (
            samples[0] - (samples[1] - samples[0]) / 2,
            samples[-1] + (samples[-1] - samples[-2]) / 2,
        )
        outside = ~((events >= first) & (events <= last))
    except TypeError:
        raise TypeError(
            f"times hold {events.dtype} values but grid holds {samples.dtype}. Give both as "
            "numbers, or both as dates, with a time zone in both or in neither."
        ) from None
    if outside.any():
        raise ValueError(
            f"{outside.sum():,} event(s), such as that at {events[outside][0]}, lie outside the "
            f"grid from {samples[0]} to {samples[-1]}. Check their units, or drop them."
        )
    if samples.dtype.kind in "Mm":
        samples, events = samples.as_unit("ns"), events.as_unit("ns")
    after = samples.searchsorted(events).clip(1, len(samples) - 1)
    nearest = after - (events - samples[after - 1] <= samples[after] - events)
    return result + np.bincount(nearest, heights, len(samples))


def _times(values: Any, what: str) -> pd.Index:
    """Numbers, dates or durations. Any other text could be read in more than one way."""
    times = as_times(pd.Index(values).infer_objects())
    if isinstance(times, pd.PeriodIndex):
        return times.to_timestamp()
    if times.dtype.kind not in "iufMm":
        unread = pd.to_datetime(
            times.astype(str), format="ISO8601", utc=True, errors="coerce"
        ).isna()
        raise TypeError(
            f"{what} must hold numbers, or dates such as 2024-02-01; got "
            f"{times[unread.argmax()]!r}. Convert it with pd.to_numeric, or with pd.to_datetime "
            "and its format."
        )
    return times


def _filled(timed: pd.DataFrame, step: float | None) -> pd.DataFrame:
    """One trial, in order of time and with its gaps filled by NaN."""
    timed = timed.sort_index(kind="stable")
    times, what = timed.index, f"Column {listed([timed.index.name])}"
    if not times.is_unique:
        raise ValueError(
            f"{what} repeats at {times[times.duplicated()][0]}. If there are several trials, name "
            "the column that tells them apart with trial=."
        )
    if len(times) < 2:
        return timed
    counts, _, calendar = read_clock(times, what, _JITTER, step)
    places = np.arange(len(times)) if counts is None else np.cumsum(np.append(0, counts))
    require_room(
        places[-1], 2 * timed.shape[1] + 1, "the grid", f"Look for a wrong time in {what}."
    )
    every = np.arange(places[-1] + 1)
    index: Any
    if calendar is not None:
        before = np.searchsorted(places, every, side="right") - 1
        index = [
            times[j] + calendar * n if n else times[j]
            for j, n in zip(before, (every - places[before]).tolist(), strict=True)
        ]
    elif times.dtype.kind in "Mm":
        index = times[0] + pd.to_timedelta(
            every * ((times[-1] - times[0]).total_seconds() / places[-1]), "s"
        )
    else:
        index = np.linspace(times[0], times[-1], len(every))
        index = (
            index.round().astype(int)
            if times.dtype.kind in "iu" and np.isin(times, index).all()
            else index
        )
    return timed.set_axis(places).reindex(every).set_axis(pd.Index(index, name=times.name))
