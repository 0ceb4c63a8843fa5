"""Turn the columns of a data frame into columns of numbers.

A number stays one column. A factor becomes a dummy for each level but its first, so that each of
its weights is a difference from that level.
"""

from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from companion._limits import require_room
from companion._tables.factors import level_counts, read_column, tidy_text
from companion._types import EPS
from companion._validation import (
    Numbers,
    as_numbers,
    as_table,
    check_same_columns,
    listed,
    to_pandas,
)


class Predictor(NamedTuple):
    """A column of the user's table, or a term of a formula, and the columns that stand for it."""

    name: Hashable
    labels: Sequence[Hashable]  # of its columns
    levels: Sequence[Hashable] = ()  # of a factor
    variables: frozenset[str] = frozenset()  # from which a formula computes it


def level_label(name: Hashable, level: Hashable) -> str:
    """The name of a dummy column."""
    return f"{name}[{level}]"


def as_frame(X: Any) -> pd.DataFrame | None:
    """X as a pandas frame, or None if it is an array or a list with no text in it."""
    X = to_pandas(X)
    if isinstance(X, pd.DataFrame):
        return X
    if not isinstance(X, list | np.ndarray):
        return None
    if isinstance(X, np.ndarray) and X.dtype.kind not in "OU":
        return None
    cells = np.asarray(X, dtype=object)
    if cells.ndim != 2 or str not in {type(cell) for cell in cells.flat}:
        return None
    try:
        return pd.DataFrame(cells.astype(float))
    except (TypeError, ValueError):
        return pd.DataFrame(cells).infer_objects()


def with_factors(frame: pd.DataFrame) -> pd.DataFrame:
    """The frame with each column either numeric or categorical."""
    others = [j for j, dtype in enumerate(frame.dtypes) if dtype.kind not in "biufc"]
    frame = frame.copy(deep=False) if others else frame
    for j in others:
        frame.isetitem(j, read_column(frame.iloc[:, j], frame.columns[j]))
    return frame


def find_predictors(frame: pd.DataFrame, intercept: bool = True) -> list[Predictor]:
    """The predictors of a frame from ``with_factors``, or none if every column is a number.

    Without an intercept, the first factor keeps its first level, and so supplies one. A factor
    with a single level becomes a constant column.
    """
    factors = [j for j, dtype in enumerate(frame.dtypes) if isinstance(dtype, pd.CategoricalDtype)]
    if not factors:
        return []
    predictors = [Predictor(name, [name]) for name in frame.columns]
    for j in factors:
        name, levels = frame.columns[j], used_levels(frame.iloc[:, j])
        coded = levels if j == factors[0] and not intercept else levels[1:]
        predictors[j] = Predictor(name, [level_label(name, one) for one in coded] or [name], levels)
    return predictors


def used_levels(factor: pd.Series) -> list[Hashable]:
    """The categories that occur, in their order."""
    return factor.array.categories[level_counts(factor) > 0].tolist()


def encode(frame: pd.DataFrame, predictors: Sequence[Predictor]) -> Numbers:
    """The frame's numbers, with each factor replaced by its dummies."""
    if not predictors:
        return as_table(frame)
    labels = [label for one in predictors for label in one.labels]
    largest = max(predictors, key=lambda one: len(one.levels))
    cure = f"Merge the rare levels of {listed([largest.name])}, or leave it out."
    require_room(len(frame), len(labels), "the table with its factors as dummies", cure)
    values, eps = np.zeros((len(frame), len(labels)), order="F"), np.full(len(labels), EPS)
    starts = np.cumsum([0, *(len(one.labels) for one in predictors)])
    if plain := [j for j, one in enumerate(predictors) if not one.levels]:
        numbers = as_numbers(frame.iloc[:, plain], "X")
        values[:, starts[plain]], eps[starts[plain]] = numbers.values, numbers.eps
    for j, one in enumerate(predictors):
        if one.levels:
            omitted = len(one.levels) - len(one.labels)
            dummy = _level_codes(frame.iloc[:, j], one) - omitted
            rows = np.flatnonzero(dummy >= 0)
            values[rows, starts[j] + dummy[rows]] = 1
    return Numbers(values, (len(labels),), labels, eps, frame.index)


def _level_codes(column: pd.Series, factor: Predictor) -> np.ndarray:
    """The place of each row's value among the factor's levels."""
    levels = {level: k for k, level in enumerate(factor.levels)}
    codes, found = column.array.factorize()
    values = found.tolist()
    places = np.array(
        [levels.get(one, levels.get(tidy_text(one), -1)) for one in values], dtype=int
    )
    place = f"column {listed([factor.name])} of X"
    if (codes < 0).any():
        raise ValueError(
            f"Row {listed([column.index[codes.argmin()]])} of {place} is missing (NaN). Drop such "
            "rows first, or give them a level of their own."
        )
    if (places < 0).any():
        unseen = [values[k] for k in np.flatnonzero(places < 0)]
        raise ValueError(
            f"The fit never saw {listed(unseen)} in {place}, so it has no weight "
            f"for such rows. The levels that it saw are {listed(factor.levels)}."
        )
    return places[codes]


def recode(X: Any, predictors: Sequence[Predictor], names: Sequence[Hashable]) -> Numbers:
    """New rows, coded as those of a fit were. ``names`` are the columns that the fit was given."""
    if not predictors:
        table = as_table(X)
        check_same_columns(table.names, names, "X")
        return table
    frame = as_frame(X)
    if frame is None:
        frame = pd.DataFrame(as_table(X).values)
    elif not isinstance(X, list | np.ndarray):
        check_same_columns(list(frame.columns), names, "X")
    if frame.shape[1] != len(predictors):
        raise ValueError(
            f"X has {frame.shape[1]} columns, but the fit had {len(predictors)}: {listed(names)}. "
            "Pass factors as they were passed to fit, not as dummies."
        )
    table = encode(frame, predictors)
    return table if isinstance(X, pd.DataFrame) else table._replace(labels=None)
