"""Signs that a table is not what its owner takes it for."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import compress, islice

import numpy as np
import pandas as pd

from companion._tables.factors import level_counts
from companion._tables.table import Table
from companion._validation import listed

#: A row of totals is looked for in this many numeric columns, above at least this many rows.
_FEW = 5
#: The total of more rows than this stands out, which spares adding up a tall table.
_MANY = 1000


def check_layout(frame: pd.DataFrame) -> None:
    """Refuse a file that was read with the wrong separator, or with its row of totals."""
    if frame.shape[1] == 1 and isinstance(name := frame.columns[0], str) and len(frame):
        # At decimal commas pandas moves the start of each line into the index.
        line = f"{frame.index[0]!r}{frame.iloc[0, 0]}".replace(r"\t", "\t")
        for separator in ";\t|":
            if separator in name and separator in line:
                raise ValueError(
                    f"Column {listed([name])} of X holds whole lines of a file. Read it again with "
                    f"pd.read_csv(..., sep={separator!r}), and decimal=',' if it has such numbers."
                )
    numeric = list(islice((own for _, own in frame.items() if own.dtype.kind in "iuf"), _FEW))
    if len(frame) > _FEW:
        totals = [column.name for column in numeric if _ends_in_total(column)]
        if len(totals) > max(1, len(numeric) / 2):
            raise ValueError(
                f"The last row of X is the total of the rows above it in {listed(totals)}, which "
                "would make those columns look correlated. Leave it out with X.iloc[:-1]."
            )


def _ends_in_total(column: pd.Series) -> bool:
    values = column.to_numpy(dtype=float, na_value=np.nan)
    above, last = values[:-1], values[-1]
    if len(above) > _MANY and not abs(last) > np.fmax.reduce(abs(above[:_MANY]), initial=0):
        return False
    above = above[abs(above) > 0]
    with np.errstate(all="ignore"):
        return bool(len(above) >= _FEW and abs(above.sum() / last - 1) < 1e-4)


def cautions(
    frame: pd.DataFrame, table: Table, cure: str = "convert it with .astype('category')"
) -> Iterator[str]:
    """Readings of the frame's columns in the table that are allowed, but may not be meant."""
    codes, counters, head = [], [], table.X.values[:_FEW]
    whole = set(compress(table.X.names, (head % 1 == 0).all(axis=0)))
    dtypes = dict(zip(frame.columns.tolist(), frame.dtypes.tolist(), strict=True))
    for name in filter(dtypes.__contains__, table.names):
        if isinstance(dtypes[name], pd.CategoricalDtype):
            yield from _doubtful_levels(frame[name], listed([name]))
        elif name in whole and isinstance(name, str) and dtypes[name].kind in "iuf":
            if re.search(r"^Unnamed: |^index$|(^|[\W_])id$", name, re.I) and frame[name].is_unique:
                counters.append(name)
            elif _looks_coded(frame[name]):
                codes.append(name)
    if counters:
        yield f"Used as numbers, but they look like row identifiers: {listed(counters)}."
    if codes:
        yield (
            f"Small whole numbers were read as quantities: {listed(codes)}. If any is a code for "
            f"categories, {cure}."
        )


def _looks_coded(column: pd.Series) -> bool:
    """Whether it holds every whole number from 0 or 1 up to a few, and each of them often."""
    low, high = column.min(), column.max()
    small = low in (0, 1) and high <= min(12, len(column) / 4)
    return bool(small and 2 < column.nunique() == high - low + 1)


def _doubtful_levels(factor: pd.Series, name: str) -> Iterator[str]:
    counts, levels = level_counts(factor), factor.array.categories
    used = [str(level) for level in levels[counts > 0].tolist()]
    spellings = Counter(level.casefold() for level in used)
    if alike := [level for level in used if spellings[level.casefold()] > 1]:
        yield (
            f"{name} has levels that differ only in case: {listed(sorted(alike))}. "
            "They were kept apart."
        )
    if len(lone := levels[counts == 1]) and len(lone) < len(used):
        yield (
            f"{name} has levels with only one row: {listed(list(lone))}. Such a row is fitted "
            "exactly, and says nothing about the other weights. Check the spelling, or merge them."
        )
