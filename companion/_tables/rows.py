"""What a table says about its rows: their labels, weights, groups and order in time."""

from typing import Any

import numpy as np
import pandas as pd

from companion._types import Array, Indices
from companion._validation import Numbers, as_vector, check_same_rows, listed, to_pandas


def rows_of(data: Any) -> Numbers:
    """The rows of an array or a pandas object, without their values."""
    labels = data.index if isinstance(data, pd.DataFrame | pd.Series) else None
    return Numbers(np.empty((len(data), 0)), (), (), np.empty(0), labels)


def shared_labels(X: Numbers, y: Numbers | None) -> Numbers:
    """Check that X and y have the same rows, and return X with the labels of those rows.

    A frame that was made from an array, as scikit-learn's transformers make them, is numbered
    0, 1, 2 and so on. Beside a y with other labels, those numbers are positions and not labels.
    """
    if y is None:
        return X
    if y.labels is not None and (X.labels is None or _only_numbered(X.labels, y.labels)):
        X = X._replace(labels=y.labels)
    check_same_rows(X, y, ("X", "y"))
    return X


def _only_numbered(labels: pd.Index, others: pd.Index) -> bool:
    numbered = isinstance(labels, pd.RangeIndex) and (labels.start, labels.step) == (0, 1)
    if not numbered or labels.equals(others):
        return False
    return not (others.is_unique and others.to_flat_index().isin(labels).all())


def read_sample_weight(sample_weight: Any, rows: Numbers) -> Array:
    """The relative precision of each row."""
    if np.isscalar(sample_weight):
        sample_weight = np.full(len(rows.values), sample_weight)
    given = as_vector(sample_weight, "sample_weight")
    check_same_rows(rows, given, ("X", "sample_weight"))
    weights = np.asarray(given.values[:, 0], dtype=float)
    if weights.min() < 0:
        raise ValueError(
            f"sample_weight must not be negative; row {weights.argmin()} is {weights.min():g}."
        )
    if not weights.any():
        raise ValueError("Every sample_weight is zero. At least one must be positive.")
    return weights


def read_per_row(values: Any, rows: Numbers, argument: str) -> pd.Series:
    """One value of any kind for each row."""
    if (column := to_pandas(values)) is not values:
        values = column.to_numpy()
    if np.ndim(values) != 1:
        raise ValueError(
            f"{argument} must hold one value per row; got the shape {np.shape(values)}."
        )
    check_same_rows(rows, rows_of(values), ("X", argument))
    return pd.Series(values)


def read_groups(groups: Any, rows: Numbers) -> Indices:
    """A code from 0 up for each row's group, in the sorted order of the labels."""
    column = read_per_row(groups, rows, "groups")
    codes = pd.factorize(column, sort=True)[0]
    if (codes < 0).any():
        row = listed([column.index[codes.argmin()]])
        raise ValueError(f"Row {row} of groups is missing. Give every row a label.")
    return codes


def time_ranks(labels: pd.Index | None) -> Indices | None:
    """The rank of each row's time, or None unless the index, or one level of it, holds times."""
    if labels is None or (level := _time_level(labels)) is None:
        return None
    return pd.factorize(labels.get_level_values(level), sort=True)[0]


def panel_units(labels: pd.Index | None) -> Indices | None:
    """A code for each row's unit, if the index is a panel's: units that share their times."""
    if labels is None or labels.nlevels != 2 or (level := _time_level(labels)) is None:
        return None
    if labels.get_level_values(level).is_unique:
        return None
    return pd.factorize(labels.get_level_values(1 - level), use_na_sentinel=False)[0]


def _time_level(labels: pd.Index) -> int | None:
    for level in range(labels.nlevels):
        times = labels.get_level_values(level)
        if (times.dtype.kind in "Mm" or isinstance(times, pd.PeriodIndex)) and not times.hasnans:
            return level
    return None
