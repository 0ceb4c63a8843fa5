"""Which rows cross-validation leaves out together."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from math import isqrt
from numbers import Integral
from typing import Any

import numpy as np
from sklearn.utils.metadata_routing import get_routing_for_object

from companion._design import Design, StackedDesign
from companion._types import Indices

DEFAULT_FOLDS = 5
#: Folds keep their own Gram matrices, to be merged, while these have so few entries in all.
_KEPT_ENTRIES = 2**24
#: A taller table is dealt in runs of rows, so that no array of row numbers grows with it.
_TALLEST_DEALT, _RUNS_PER_FOLD = 2**21, 8
#: Up to this many folds are merged directly into each training set.
_BUNDLE = 16
_GOLDEN = (5**0.5 - 1) / 2


class Folds:
    """Pairs of a training and a test design. ``whole`` has all the rows, summarised at least cost.

    ``cv`` is a number of folds, a scikit-learn splitter or a list of (train, test) pairs.
    """

    def __init__(self, design: Design, cv: Any) -> None:
        if design.n < 2:
            raise ValueError("Nothing can be left out of 1 sample. Give more rows.")
        self.whole = self._design = design
        self._parts: Sequence[Design] = ()
        self._splits: Sequence[tuple[Indices, Indices]] = ()
        if isinstance(cv, Integral) and not isinstance(cv, bool) and int(cv) < 2:
            raise ValueError(f"cv must be at least 2 folds; got {cv}.")
        if cv is None or (isinstance(cv, Integral) and not isinstance(cv, bool)):
            self._parts = _partition(design, DEFAULT_FOLDS if cv is None else int(cv))
        else:
            splits = _read_splits(design, cv)
            # Sharing the test sets' summaries pays if those are smaller than their rows.
            self._parts = _parts_of(design, splits) if len(splits) * design.p < design.n else ()
            self._splits = () if self._parts else splits
        self._merged = len(self._parts) * design.p**2 <= _KEPT_ENTRIES or design.wide
        if self._parts and self._merged and design.trials is None and not design.wide:
            self.whole = StackedDesign(self._parts)

    def __iter__(self) -> Iterator[tuple[Design, Design]]:
        for train, test in self._splits:
            pair = self._design.take(train), self._design.take(test)
            if not pair[0].n:
                raise ValueError("A training set in cv has no row of positive sample_weight.")
            if pair[1].n:
                yield pair
        # Many folds are first merged in bundles, so that the work does not grow with their square.
        size = max(isqrt(len(self._parts)), _BUNDLE) if self._merged else len(self._parts) + 1
        bundles = [self._parts[i : i + size] for i in range(0, len(self._parts), size)]
        merged = [StackedDesign(bundle) for bundle in bundles]
        for b, bundle in enumerate(bundles):
            for i in range(len(bundle)):
                parts = bundle if self._merged else [part.take(slice(None)) for part in bundle]
                others = [*merged[:b], *parts[:i], *parts[i + 1 :], *merged[b + 1 :]]
                yield StackedDesign(others), parts[i]


def _partition(design: Design, folds: int) -> list[Design]:
    """At most so many folds, each of positive weight."""
    if design.trials is not None:
        return [design.take(slice(*ends)) for ends in pairwise(_cuts(design.trials, folds))]
    if design.groups is None and design.times is None and design.rows > _TALLEST_DEALT:
        ends = np.linspace(0, design.rows, _RUNS_PER_FOLD * folds + 1).astype(int)
        runs = [run for pair in pairwise(ends) if (run := design.take(slice(*pair))).n]
        if len(runs) >= folds:
            hands = _deal(len(runs), folds)
            return [
                StackedDesign([runs[i] for i in np.flatnonzero(hands == fold)])
                for fold in range(folds)
            ]
    used = weighted_rows(design)
    if design.groups is not None:
        hands = _balance(design.groups[used], folds)
    elif design.times is not None and np.ptp(design.times[used]):
        hands = periods(design.times[used], folds)
    else:
        hands = _deal(len(used), folds)
    return [design.take(used[hands == fold]) for fold in range(hands.max() + 1)]


def _parts_of(design: Design, splits: list[tuple[Indices, Indices]]) -> list[Design]:
    """The test sets, if each training set is all the others: then every row is summarised once."""
    tests = [test for _, test in splits]
    for sets in [tests, *splits]:
        if not (np.bincount(np.concatenate(sets), minlength=design.rows) == 1).all():
            return []
    runs = (slice(rows[0], rows[-1] + 1) if (np.diff(rows) == 1).all() else rows for rows in tests)
    parts = [part for rows in runs if (part := design.take(rows)).n]
    return parts if len(parts) > 1 else []


def weighted_rows(design: Design) -> Indices:
    """The numbers of the rows that have a positive weight."""
    if design.n == design.rows or design.trials is not None:
        return np.arange(design.rows)
    return np.flatnonzero(np.concatenate([w for _, _, w in design.blocks() if w is not None]))


def periods(times: Indices, folds: int) -> Indices:
    """The fold of each row: consecutive periods, since neighbours in time share their noise."""
    distinct, ranks = np.unique(times, return_inverse=True)
    return ranks * min(folds, len(distinct)) // len(distinct)


def _deal(rows: int, folds: int) -> Indices:
    """The fold of each row. Each round of rows goes one to a fold, so sorted tables are spread
    evenly. The rounds start at folds that never repeat in a cycle, so periodic tables are too.
    """
    folds = min(folds, rows)
    starts = (np.arange(-(-rows // folds)) * _GOLDEN % 1 * folds).astype(np.intp)
    return ((starts[:, None] + np.arange(folds)) % folds).ravel()[:rows]


def _balance(groups: Indices, folds: int) -> Indices:
    """The fold of each row, with whole groups given, largest first, to the smallest fold."""
    sizes = np.bincount(groups)
    present = int(np.count_nonzero(sizes))
    if present < 2:
        raise ValueError("groups has one group only; leaving groups out needs at least two.")
    totals, homes = np.zeros(min(folds, present)), np.zeros(len(sizes), dtype=np.intp)
    for group in np.argsort(-sizes, kind="stable")[:present]:
        homes[group] = home = totals.argmin()
        totals[home] += sizes[group]
    return homes[groups]


def _cuts(trials: Indices, folds: int) -> Indices:
    """The ends of contiguous folds: between trials if there are enough, and none dominates."""
    rows = int(trials[-1])
    even = np.linspace(0, rows, max(min(folds, rows // 2), 2) + 1).round().astype(np.intp)
    if len(trials) < len(even):
        return even
    # Take the nearest boundary to each even cut, then make them all different.
    nearest = np.interp(even, trials, np.arange(len(trials))).round().astype(np.intp)
    steps = np.arange(len(even))
    snapped = trials[
        np.maximum.accumulate(np.clip(nearest - steps, 0, len(trials) - len(even))) + steps
    ]
    return snapped if np.diff(snapped).max() <= max(0.5, 1.5 / folds) * rows else even


def _read_splits(design: Design, cv: Any) -> list[tuple[Indices, Indices]]:
    if isinstance(cv, str) or not (hasattr(cv, "split") or isinstance(cv, Iterable)):
        raise TypeError(
            "cv must be a number of folds, a scikit-learn splitter or a list of (train, test) "
            f"row numbers; got {cv!r}."
        )
    if hasattr(cv, "split"):
        y, groups = None, design.groups
        grouped = get_routing_for_object(cv).consumes("split", ["groups"])
        if design.trials is not None:
            groups = np.repeat(np.arange(len(design.trials) - 1), np.diff(design.trials))
        elif grouped and groups is None:
            raise ValueError(f"cv={type(cv).__name__} needs groups: call fit(X, y, groups=...).")
        else:
            y = np.concatenate([block.Y[:, 0] for block in design.blocks()])
        # scikit-learn's other splitters warn when given trials, which the user never passed.
        if design.trials is not None and not grouped and hasattr(cv, "get_metadata_routing"):
            groups = None
        cv = cv.split(np.broadcast_to(0.0, (design.rows, 1)), y, groups)
    splits = []
    for split in cv:
        if not isinstance(split, tuple | list | np.ndarray) or len(split) != 2:
            raise TypeError("Each split in cv must be a pair (train, test) of row numbers.")
        train, test = (_read_rows(rows, design) for rows in split)
        if design.trials is not None:
            _check_contiguous(test, design, design.trials)
        splits.append((train, test))
    if not any(design.take(test).n for _, test in splits):
        raise ValueError(
            "cv leaves out no row of positive weight. If it is a generator it may be used up: "
            "pass a list."
        )
    return splits


def _read_rows(given: Any, design: Design) -> Indices:
    rows = np.asarray(given)
    if rows.dtype == bool and rows.shape == (design.rows,):
        rows = np.flatnonzero(rows)
    valid = rows.ndim == 1 and rows.size and rows.dtype.kind in "iu"
    if not valid or rows.min() < 0 or rows.max() >= design.rows:
        counted = "" if design.trials is None else " A filter's rows are its complete windows."
        raise ValueError(
            "Each training and test set in cv must be a non-empty list of row numbers from 0 to "
            f"{design.rows - 1:,}.{counted}"
        )
    return rows.astype(np.intp, copy=False)


def _check_contiguous(test: Indices, design: Design, trials: Indices) -> None:
    """Refuse scattered samples: their neighbours, which share their noise, stay in training."""
    rows = np.sort(test)
    breaks = np.flatnonzero(np.diff(rows) > 1)
    ends = np.concatenate([rows[:1], rows[breaks] + 1, rows[breaks + 1], rows[-1:] + 1])
    shortest = max(int(np.ptp(design.columns.positions)) + 1, 10) if breaks.size else 2
    if len(rows) < shortest * (len(breaks) + 1) and not np.isin(ends, trials).all():
        raise ValueError(
            "cv leaves out scattered samples of a series, whose neighbours give them away. Use "
            "a number of folds, KFold without shuffling, TimeSeriesSplit or a group splitter, "
            "which leaves out whole trials."
        )
