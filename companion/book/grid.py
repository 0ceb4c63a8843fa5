"""Put the rows of a recording on an even grid of times, for the chapter "Your own data"."""

from collections.abc import Hashable, Sequence

import numpy as np
import pandas as pd


def on_grid(
    frame: pd.DataFrame,
    time: Hashable,
    step: float | pd.Timedelta,
    lags: Sequence[int],
    trial: Hashable = None,
) -> pd.DataFrame:
    """One row for each step of time, with NaN in the gaps and after each trial.

    Steps are counted from each sample to the next, at the rate that the clock really kept, so a
    clock that runs a little fast or slow builds up no error.
    """
    if len(frame) < 2:
        raise ValueError(f"The recording has only {len(frame)} row(s).")
    times = _read_times(frame[time], step).sort_values()
    trials = pd.Series(0, frame.index) if trial is None else frame[trial]
    if trials.hasnans:
        raise ValueError(f"Row {trials.isna().idxmax() + 1} has no {trial}. Fill it in or drop it.")
    gaps = times.groupby(trials).diff() / step
    if (gaps == 0).any():
        raise ValueError(f"{time} repeats at {times[gaps == 0].iloc[0]}. Are there several trials?")
    rate = gaps[gaps.round() == 1].mean()
    if not (0.5 < gaps.median() < 1.5 and abs(rate - 1) < 0.05):  # more is no clock's error
        raise ValueError(f"The samples are usually {gaps.median():.3g} steps of {step} apart.")
    reach = np.abs(lags).max()
    steps = (gaps / rate).round()
    # No window spans a gap longer than the lags, so its exact length does not matter.
    off = (steps == 0) | ((abs(gaps / rate - steps) > 1 / 3) & (steps <= reach + np.ptp(lags)))
    if off.any():
        raise ValueError(f"{time} = {times[off].iloc[0]} lies between steps. Resample the data.")
    ticks = steps.fillna(0).astype(int).groupby(trials).cumsum()
    parts = [part.set_axis(ticks[part.index]) for _, part in frame.groupby(trials, sort=False)]
    padded = [part.reindex(range(part.index.max() + 1 + reach)) for part in parts]
    return pd.concat(padded, ignore_index=True)


def _read_times(column: pd.Series, step: float | pd.Timedelta) -> pd.Series:
    """Dates if the step is a duration, and otherwise numbers."""
    if isinstance(step, pd.Timedelta):
        times = pd.to_datetime(column.astype(str), format="ISO8601", utc=True, errors="coerce")
    else:
        times = pd.to_numeric(column.astype(str), errors="coerce")
    if times.hasnans:
        row = times.isna().idxmax()
        raise ValueError(
            f"Row {row + 1} has the time '{column[row]}'. A step that is a number needs numbers, "
            "and a pd.Timedelta needs dates: give read_file parse_dates= and date_format=."
        )
    return times
