"""Sort a filter's inputs into terms, and find the rows on which it can be fitted."""

from collections.abc import Hashable, Mapping, Sequence
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import NDArray

from companion._design.baselines import WithinTrialsDesign
from companion._design.lagged import Lagged, LaggedDesign, Recording, columns_of
from companion._design.runs import Runs, complete_windows
from companion._types import Indices, Mask
from companion._validation import listed
from companion.filters._lags import reach_of, read_lags
from companion.filters._series import Series


def all_lags(lags: Any) -> Indices:
    """The lags as given or, if they are given by input, their union in ascending order."""
    if not isinstance(lags, Mapping):
        return read_lags(lags)
    if not lags:
        raise ValueError("lags must give the lags of at least one input; got an empty dict.")
    return np.unique(np.concatenate([read_lags(own) for own in lags.values()]))


def read_layout(
    lags: Any, names: Sequence[Hashable], controls: Any = (), sets: Any = None
) -> list[Lagged]:
    """A term for each set and each other input, in the order of x, and then for each control."""
    if not isinstance(sets, Mapping | None):
        raise TypeError(f"sets must be a dict such as {{'bands': [0, 1, 2]}}; got {sets!r:.60}.")
    members = {name: find(own, names, f"sets[{name!r}]") for name, own in (sets or {}).items()}
    held = find(() if controls is None else controls, names, "controls")
    owners: dict[int, str] = {}
    for role, channels in [("controls", held), *((f"set {n!r}", c) for n, c in members.items())]:
        if role != "controls" and not channels.size:
            raise ValueError(f"The {role} is empty. List its columns, or leave it out.")
        for c in channels.tolist():
            if c in owners:
                twice = f"twice in {role}" if owners[c] == role else f"in {owners[c]} and in {role}"
                raise ValueError(f"Column {listed([names[c]])} is {twice}. List it once.")
            owners[c] = role
    for name, channels in members.items():
        if name in names and [names.index(name)] != channels.tolist():
            raise ValueError(f"The set {name!r} has the name of a column. Give it another.")
    blocks = [(name, np.array([c])) for c, name in enumerate(names) if c not in owners]
    blocks = sorted([*blocks, *members.items()], key=lambda block: block[1].min())
    if not blocks:
        raise ValueError("Every column of x is a control, so there is no filter to fit.")
    windows = _lags_by_channel(lags, names, members, held)
    layout = []
    for name, channels in blocks:
        own = [windows[c] for c in channels.tolist()]
        if any(not np.array_equal(own[0], other) for other in own[1:]):
            raise ValueError(f"The inputs of set {name!r} must all have the same lags.")
        layout.append(Lagged(name, channels, own[0]))
    now = np.zeros(1, dtype=np.intp)
    return layout + [Lagged(names[c], np.array([c]), now, control=True) for c in held.tolist()]


def find(labels: Any, names: Sequence[Hashable], argument: str, side: str = "x") -> Indices:
    """The places of the channels with these labels. An array's channels are named by position."""
    labels = [labels] if isinstance(labels, str | Integral) else list(labels)
    for label in labels:
        if (count := names.count(label)) != 1:
            problem = f"{count} columns called" if count else "no column"
            raise ValueError(
                f"{side} has {problem} {listed([label])}, which {argument} names. It has "
                f"{listed(names)}."
            )
    return np.array([names.index(label) for label in labels], dtype=np.intp)


def _lags_by_channel(
    lags: Any, names: Sequence[Hashable], sets: dict[Hashable, Indices], controls: Indices
) -> dict[int, Indices]:
    if not isinstance(lags, Mapping):
        return dict.fromkeys(range(len(names)), read_lags(lags))
    windows: dict[int, Indices] = {}
    for label, own in lags.items():
        for c in (sets[label] if label in sets else find([label], names, "lags")).tolist():
            if c in windows or c in controls:
                cause = "has lags twice" if c in windows else "is a control, which has no lags"
                raise ValueError(f"Column {listed([names[c]])} {cause}. Remove it from lags.")
            windows[c] = np.sort(read_lags(own))
    missing = [name for c, name in enumerate(names) if c not in windows and c not in controls]
    if missing:
        raise ValueError(
            f"lags has no entry for {listed(missing)}. Give lags to every input, list it in "
            "controls, or drop it from x."
        )
    return windows


def complete_rows(x: NDArray[Any], layout: Sequence[Lagged], bounds: Indices) -> Mask:
    """Whether every input has a complete window at each time."""
    if len(layout) == 1 or all(np.array_equal(own.lags, layout[0].lags) for own in layout):
        return complete_windows(x, layout[0].lags, bounds)
    complete = np.ones(len(x), dtype=bool)
    for own in layout:
        complete &= complete_windows(x[:, own.channels], own.lags, bounds)
    return complete


def lagged_designs(
    inputs: Series,
    outputs: Series,
    layout: Sequence[Lagged],
    intercept: bool = True,
    baselines: bool = False,
) -> list[tuple[LaggedDesign, Indices]]:
    """A design for each set of targets that are missing at the same times, and that set."""
    x, y, bounds = inputs.values, outputs.values, inputs.bounds
    complete = complete_rows(x, layout, bounds)
    if not complete.any():
        lags = columns_of(layout)[1]
        raise ValueError(
            f"x has no complete window: lags {lags.min()} to {lags.max()} need {reach_of(lags):,} "
            f"consecutive samples with no NaN, and its longest trial has {np.diff(bounds).max():,}"
            " samples. Use fewer lags, and check that the shape is (samples, channels)."
        )
    alike: dict[bytes, list[int]] = {}
    gappy = np.isnan(y.min())
    for target in range(y.shape[1]):
        lost = np.flatnonzero(np.isnan(y[:, target]) & complete).tobytes() if gappy else b""
        alike.setdefault(lost, []).append(target)
    designs, kind = [], WithinTrialsDesign if baselines else LaggedDesign
    for lost, targets in alike.items():
        runs = Runs.where(complete & ~np.isnan(y[:, targets[0]]) if lost else complete)
        if not len(runs):
            names = listed([outputs.names[target] for target in targets])
            place = f"Column {names} of y" if outputs.shape else "y"
            raise ValueError(f"{place} is missing (NaN) wherever x has a complete window.")
        own = y if len(alike) == 1 else y[:, targets]
        recording = Recording(x, own, bounds, inputs.names, inputs.eps)
        designs.append((kind(recording, layout, runs, intercept), np.array(targets)))
    return designs
