"""Read a pandas index as a clock: the sample that each row is, and the time between samples."""

from typing import NamedTuple, TypeAlias

import numpy as np
import pandas as pd

from companion._types import Array, Indices

#: Steps may differ from a whole number of samples by this share of one, as clocks jitter.
_JITTER = 0.01
_DAY = 86_400
#: The longest run of weekdays without a row that counts as a holiday, and not as missing data.
_HOLIDAY = 4

_Steps: TypeAlias = tuple[Array, float, pd.DateOffset | None]


class Clock(NamedTuple):
    """The spacing of some rows in time."""

    counts: Indices | None = None  # samples from each row to the next, or None if always one
    step: float | None = None  # in seconds if the times have units; None if there are no times
    calendar: pd.DateOffset | None = None  # the step, if its length varies


def read_clock(
    index: pd.Index | None, what: str, jitter: float = _JITTER, step: float | None = None
) -> Clock:
    """The clock of an index, whose steps must be whole numbers of its usual, shortest one.

    Steps are counted from each row to the next, at the rate that the clock really kept, so a clock
    that runs a little fast builds up no error. ``step`` says about how long the usual step is.
    """
    if index is None or len(index) < 2:
        return Clock()
    if isinstance(index, pd.MultiIndex):
        raise ValueError(
            f"{what} is a MultiIndex, which may run across trials. Pass a list with one object "
            "per trial, each indexed by time alone."
        )
    if isinstance(index, pd.RangeIndex) and index.step > 0:
        return Clock(None, index.step)
    if (measured := _steps(as_times(index))) is None:
        return Clock()
    steps, unit, calendar = measured
    forward = np.sort(steps[steps > 0]) if (steps > 0).any() else np.ones(1)
    guess = forward[len(forward) // 4] if step is None else step / unit
    single = forward[np.rint(forward / guess) == 1]
    usual = float(single.mean()) if single.size else guess
    counts = np.rint(steps / usual)
    # Over a long gap, the small error in the usual step adds up.
    uneven = ~(abs(steps / usual - counts) <= jitter + _JITTER * (counts - 1)) | (counts < 1)
    if uneven.any():
        at = int(uneven.argmax())
        raise ValueError(
            f"{what} has uneven or backward time steps: it goes from {index[at]} to "
            f"{index[at + 1]}. Lags count samples, so the times must be in order, and a whole "
            "number of steps apart. cp.on_grid sorts them and splits trials; else resample."
        )
    jumps = counts.astype(np.intp) if counts.max() > 1 else None
    return Clock(jumps, usual * unit, calendar and calendar * round(usual))


def as_times(index: pd.Index) -> pd.Index:
    """The index with dates in pandas' own dtypes, if it holds them as text, objects or in Arrow."""
    if isinstance(index.dtype, pd.ArrowDtype):
        index = pd.Index(index.array.__arrow_array__().to_pandas(date_as_object=False))
    if index.inferred_type in ("date", "datetime", "string"):
        dates = pd.to_datetime(index, format="ISO8601", utc=True, errors="coerce")
        if not dates.hasnans and pd.Timestamp(index[0]).tz is None:
            return dates.tz_localize(None)
        return index if dates.hasnans else dates
    return index


def _steps(index: pd.Index) -> _Steps | None:
    """The steps between rows in some unit, its length, and that unit if it is a calendar's."""
    if isinstance(index, pd.PeriodIndex):
        return np.diff(index.asi8).astype(float), 1, None
    if index.dtype.kind in "iu" and not index.hasnans:
        return np.diff(index.to_numpy(dtype=np.int64)).astype(float), 1, None
    if index.dtype.kind in "iuf":
        return np.diff(index.to_numpy(dtype=float, na_value=np.nan)), 1, None
    if index.dtype.kind not in "Mm":
        return None
    seconds = np.asarray((index[1:] - index[:-1]).total_seconds())
    if index.dtype.kind == "m" or not seconds.min() > 0 or np.ptp(seconds) == 0:
        return seconds, 1, None
    return _calendar_steps(index, seconds)


def _calendar_steps(dates: pd.DatetimeIndex, seconds: Array) -> _Steps:
    """Months, working days and local days differ in length, but each is one step of a calendar."""
    local, typical = dates.tz_localize(None), float(np.median(seconds))
    if seconds.min() > 25 * _DAY and (seconds % seconds.min()).any():
        months = np.diff(local.year * 12 + local.month).astype(float)
        if months.min() > 0 and np.ptp(seconds / _DAY - 30.44 * months) < 10:
            return months, 30.44 * _DAY, pd.DateOffset(months=1)
    if abs(typical / _DAY - 1) < 0.05:
        days = local.to_numpy().astype("datetime64[D]")
        if np.is_busday(days).all():
            working = np.busday_count(days[:-1], days[1:]).astype(float)
            return (
                np.where(working <= _HOLIDAY + 1, np.sign(working), working),
                _DAY,
                pd.offsets.BDay(),
            )
    on_the_wall = np.asarray((local[1:] - local[:-1]).total_seconds())
    if not (on_the_wall % _DAY).any() and on_the_wall.min() > 0:
        return on_the_wall / _DAY, _DAY, pd.DateOffset(days=1)
    if frequency := dates.freq or (len(dates) > 2 and dates.inferred_freq):
        return np.ones(len(seconds)), typical, pd.tseries.frequencies.to_offset(frequency)
    return seconds, 1, None
