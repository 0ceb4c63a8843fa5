"""Count missing values, and refuse them unless their rows are to be dropped."""

from collections.abc import Hashable, Mapping

import numpy as np
import pandas as pd

from companion._limits import row_blocks
from companion._types import Mask
from companion._validation import listed


def find_gaps(frame: pd.DataFrame) -> dict[Hashable, Mask]:
    """The rows without a value, for each column that has any."""
    lacking = np.zeros(frame.shape[1], dtype=bool)
    for rows in row_blocks(len(frame), -(-frame.shape[1] // 16) or 1):
        lacking |= frame.iloc[rows].isna().to_numpy().any(axis=0)
    return {frame.columns[j]: frame.iloc[:, j].isna().to_numpy() for j in np.flatnonzero(lacking)}


def count_gaps(gaps: Mapping[Hashable, Mask], complete: Mask, missing: str) -> pd.Series:
    """How many values each column lacks. Raises an error unless the complete rows will do."""
    counts = [int(rows.sum()) for rows in gaps.values()]
    lacking = pd.Series(counts, pd.Index(list(gaps), tupleize_cols=False), int, "missing")
    left = int(complete.sum())
    if not complete.all() and (missing == "raise" or left < 2):
        cure = f"Fill them in, or pass missing='drop' to use the {left:,} complete rows."
        if left < 2:
            cure = "Too few rows are complete: leave out the emptiest columns, or fill them in."
        raise ValueError(f"Values are missing: {tally(lacking)}, of {len(complete):,} rows. {cure}")
    if left < 2:
        raise ValueError("X has 1 row. Columns can be compared only over at least 2.")
    return lacking


def tally(counts: pd.Series, most: int = 12) -> str:
    """Counts per column for a message, largest first."""
    largest = counts.sort_values(ascending=False, kind="stable")[:most]
    shown = ", ".join(f"{count:,} in {listed([name])}" for name, count in largest.items())
    return shown if len(counts) <= most else f"{shown} and some in {len(counts) - most:,} more"
