"""What a table says about its rows: which belong together, and their order in time."""

from typing import Any

import numpy as np
import pandas as pd

from companion._types import Indices
from companion._validation import Numbers, check_same_rows, listed


def read_groups(groups: Any, table: Numbers, targets: Numbers) -> Indices:
    """A code from 0 up for each row's group, in the sorted order of the labels."""
    if np.ndim(groups) != 1:
        raise ValueError(f"groups must hold one label per row; got the shape {np.shape(groups)}.")
    labels = groups.index if isinstance(groups, pd.Series) else None
    column = pd.Series(groups)
    codes = pd.factorize(column, sort=True)[0]
    given = Numbers(codes[:, None], (), ["groups"], np.zeros(1), labels)
    check_same_rows(table, given, ("X", "groups"))
    check_same_rows(targets, given, ("y", "groups"))
    if (codes < 0).any():
        row = listed([column.index[codes.argmin()]])
        raise ValueError(f"Row {row} of groups is missing. Give every row a label.")
    return codes


def time_ranks(labels: pd.Index | None) -> Indices | None:
    """The rank of each row's time, or None unless the index, or one level of it, holds times."""
    if labels is None:
        return None
    for level in range(labels.nlevels):
        times = labels.get_level_values(level)
        if (times.dtype.kind in "Mm" or isinstance(times, pd.PeriodIndex)) and not times.hasnans:
            return pd.factorize(times, sort=True)[0]
    return None
