"""Read a user's series and trials, and lay them end to end with NaN in every gap."""

from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from companion._types import Array, Indices
from companion._validation import Numbers, as_numbers, check_same_rows, listed
from companion.filters._clock import read_clock


class Series(NamedTuple):
    """One series or several trials of it, with the same channels."""

    values: NDArray[Any]  # (samples, channels); a single unbroken array is not copied
    bounds: Indices  # where each trial starts, and where the last stops
    shape: tuple[int, ...]  # of one sample, as the user gave it
    names: Sequence[Hashable]  # of the channels
    eps: Array  # the relative rounding of each channel's dtype
    is_list: bool  # whether the user gave trials
    given: Indices | None  # the samples that the user's rows are, if an index skipped some

    def split(self, values: Array) -> Array | list[Array]:
        """Cut something with a row per sample into the rows and trials that the user gave."""
        cuts = self.bounds[1:-1]
        if self.given is not None:
            values, cuts = values[self.given], np.searchsorted(self.given, cuts)
        return np.split(values, cuts) if self.is_list else values

    def locate(self, sample: int) -> str:
        """Words for a sample's place among the user's rows."""
        trial = int(np.searchsorted(self.bounds, sample, side="right")) - 1
        ends = [self.bounds[trial], sample]
        first, row = ends if self.given is None else np.searchsorted(self.given, ends)
        return f"sample {row - first}" + f" of trial {trial}" * self.is_list


def read_series(data: Any, argument: str, reach: int) -> Series:
    """Read one series, or a list of trials. ``reach`` is the most samples that a window spans."""
    trials, is_list = _trials(data, argument)
    return _joined(trials, is_list, _places(trials, argument, reach))


def read_pair(x: Any, y: Any, reach: int) -> tuple[Series, Series]:
    """Read an input and an output whose samples correspond."""
    (inputs, is_list), (outputs, y_is_list) = _trials(x, "x"), _trials(y, "y")
    if len(inputs) != len(outputs):
        raise ValueError(
            f"x has {len(inputs)} trial(s) but y has {len(outputs)}. Give both as "
            "lists with one array per trial, or both as single arrays."
        )
    samples = max(sum(len(trial.values) for trial in side) for side in (inputs, outputs))
    for i, (one, other) in enumerate(zip(inputs, outputs, strict=True)):
        names = (f"x[{i}]", f"y[{i}]") if is_list else ("x", "y")
        shapes = [(len(side.values), *side.shape) for side in (one, other)]
        both = f"{names[0]} has the shape {shapes[0]} and {names[1]} has the shape {shapes[1]}"
        if not is_list and len(shapes[0]) > 2 and shapes[0][:2] == shapes[1][:2]:
            raise ValueError(
                f"{both}, which looks like epochs. Pass a list of trials, each of shape (samples, "
                "channels): list(x) and list(y) for (epochs, times, ...), or list(x.swapaxes(0, 1))"
                " and the same for y for (times, epochs, ...). If those axes are all channels, "
                "pass x.reshape(len(x), -1)."
            )
        if shapes[0][0] != shapes[1][0] or shapes[0][-1] == shapes[1][-1] > samples:
            raise ValueError(
                f"{both}. Time must be axis 0, with the same length in both: the expected shape is "
                "(samples,) or (samples, channels). If time is the last axis, transpose."
            )
        check_same_rows(one, other, names)
    places = _places(*((outputs, "y") if inputs[0].labels is None else (inputs, "x")), reach)
    return _joined(inputs, is_list, places), _joined(outputs, y_is_list, places)


def _trials(data: Any, argument: str) -> tuple[list[Numbers], bool]:
    """A list of arrays or pandas objects is trials; anything else is one series."""
    if isinstance(data, list | tuple):
        if any(isinstance(item, list | tuple) for item in data):
            raise TypeError(
                f"{argument} is a nested list, which is ambiguous. Pass np.array({argument}) for "
                "one series of shape (samples, channels), or a list of arrays for trials."
            )
        if data and np.ndim(data[0]):
            trials = [as_numbers(d, f"{argument}[{i}]", gaps=True) for i, d in enumerate(data)]
            _check_trials(trials, argument)
            return trials, True
    return [as_numbers(data, argument, gaps=True)], False


def _places(trials: list[Numbers], argument: str, reach: int) -> Indices | None:
    """The sample that each row is, if an index skips some. No gap need be longer than a window."""
    counts = [read_clock(trial.labels, f"The index of {argument}").counts for trial in trials]
    if all(own is None for own in counts):
        return None
    steps = [
        np.ones(len(trial.values), dtype=np.intp) if own is None else np.r_[1, own]
        for trial, own in zip(trials, counts, strict=True)
    ]
    return np.cumsum(np.minimum(np.concatenate(steps), reach + 1)) - 1


def _joined(trials: list[Numbers], is_list: bool, places: Indices | None) -> Series:
    first, bounds = trials[0], np.cumsum([0, *(len(trial.values) for trial in trials)])
    values = first.values if len(trials) == 1 else np.concatenate([t.values for t in trials])
    if places is not None:
        rows, values = values, np.full((places[-1] + 1, values.shape[1]), np.nan)
        values[places], bounds = rows, np.append(places[bounds[:-1]], len(values))
    eps = np.max([trial.eps for trial in trials], axis=0)
    return Series(values, bounds, first.shape, first.names, eps, is_list, places)


def _check_trials(trials: list[Numbers], argument: str) -> None:
    first, steps = trials[0], []
    for i, trial in enumerate(trials):
        if trial.shape != first.shape:
            shapes = [(len(each.values), *each.shape) for each in (trial, first)]
            raise ValueError(
                f"{argument}[{i}] has the shape {shapes[0]} but {argument}[0] has {shapes[1]}. The "
                "expected shape is (samples, channels), with the same channels in every trial."
            )
        if first.shape and list(trial.names) != list(first.names):
            raise ValueError(
                f"{argument}[{i}] has the columns {listed(trial.names)} but {argument}[0] has "
                f"{listed(first.names)}. Every trial needs the same columns in the same order."
            )
        steps.append(read_clock(trial.labels, f"The index of {argument}[{i}]").step)
    known = [step for step in steps if step]
    if known and max(known) > 1.05 * min(known):  # more than any clock is off
        raise ValueError(
            f"The trials of {argument} have indexes with different time steps, from "
            f"{min(known):g} to {max(known):g}. Resample them to one rate."
        )
