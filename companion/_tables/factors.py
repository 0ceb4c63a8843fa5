"""Read a column that is not numeric as a factor, or say why it is not one."""

import re
from collections.abc import Hashable

import numpy as np
import pandas as pd

from companion._types import Indices
from companion._validation import listed

_NUMBER = (
    r"[-+−(]?\s*[$€£¥]?\s*[-+−]?(?:\d[\d.,'’\s\u00a0\u202f]*|[.,]\d+)(?:[eE][-+]?\d+)?\s*[%$€£¥)-]?"
)
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DATE = (
    r"(?:\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{2,4}|(?:19|20)\d\d(?:-[01]\d|-?q[1-4])"
    rf"|(?:\d\d?[-\s]*)?{_MONTH}[-\s]*(?:\d\d?,?\s+)?\d{{2,4}})(?:[t\s]\d.*)?"
)
_TIMES = {"date", "datetime", "datetime64", "period", "time", "timedelta", "timedelta64"}
_NUMBERS = {"boolean", "complex", "decimal", "empty", "floating", "integer", "mixed-integer-float"}


def read_column(column: pd.Series, name: Hashable) -> pd.Series:
    """The column as categories, with blank text as missing; or as it is, if it holds numbers."""
    content, place = pd.api.types.infer_dtype(column), f"Column {listed([name])} of X"
    if column.dtype.kind in "Mm":
        content = "date"
    if content in _NUMBERS:
        return column
    if content in _TIMES:
        raise _dates(place, column.dropna().head(1).tolist())
    if content != "categorical":
        column = tidy(column)
        _check_text(column, place)
    counts = level_counts(column)
    levels, rows = int((counts > 0).sum()), int(counts.sum())
    if (levels == rows > 3) or (levels > 20 and (counts == 1).sum() > rows / 2):
        raise ValueError(
            f"{place} has {levels:,} different values in {rows:,} rows, so it looks like an "
            f"identifier, not a predictor. Leave it out with X.drop(columns={name!r}), or merge "
            "its values into a few groups."
        )
    return column


def level_counts(factor: pd.Series) -> Indices:
    """How many rows each category has."""
    values = factor.array
    return np.bincount(values.codes.astype(np.intp) + 1, minlength=len(values.categories) + 1)[1:]


def tidy_text(value: object) -> str:
    """Text in which any run of white space is one space, and none is at the ends."""
    return " ".join(str(value).split())


def tidy(column: pd.Series) -> pd.Series:
    """A column as categories of tidy text, in alphabetical order."""
    plain = isinstance(column.dtype, pd.StringDtype)
    codes, values = (column if plain else column.astype("string")).array.factorize()
    texts = [tidy_text(value) for value in values.tolist()]
    place = {level: k for k, level in enumerate(sorted(set(texts) - {""}))}
    places = np.array([place.get(text, -1) for text in [*texts, ""]])
    levels = pd.Index(list(place), dtype=object)
    return pd.Series(pd.Categorical.from_codes(places[codes], levels, validate=False), column.index)


def _matches(pattern: str, values: pd.Index) -> np.ndarray:
    match = re.compile(pattern, re.IGNORECASE).fullmatch
    return np.array([match(value) is not None for value in values.tolist()])


def _check_text(column: pd.Series, place: str) -> None:
    counts, values = level_counts(column), column.array.categories
    if values.empty:
        return
    dates = _matches(_DATE, values)
    if counts[dates].sum() > counts.sum() / 2:
        raise _dates(place, list(values[dates][:1]))
    numbers = _matches(_NUMBER, values)
    if counts[numbers].sum() > counts.sum() / 2:
        first = int(column.isin(values[numbers]).to_numpy().argmax())
        if (above := column.iloc[:first].dropna()).size and counts[~numbers].sum() == above.size:
            raise ValueError(
                f"{place} holds numbers as text, below {listed(list(above[:3]))}. If that is a "
                "heading or a unit, read the file again with header= or skiprows=; if it marks a "
                "missing value, with na_values=. Otherwise correct it and use pd.to_numeric."
            )
        unreadable = values[pd.isna(pd.to_numeric(values, errors="coerce"))]
        examples = (
            values[~numbers] if not numbers.all() else unreadable if len(unreadable) else values
        )
        raise ValueError(
            f"{place} holds numbers as text, with values such as {listed(list(examples[:3]))}. "
            "Convert it with pd.to_numeric, or read the file again with pd.read_csv's decimal=, "
            "thousands= or na_values=. If the values are labels, use .astype('category')."
        )


def _dates(place: str, example: list[object]) -> ValueError:
    return ValueError(
        f"{place} holds dates or times, such as {listed(example)}. Turn them into a number, such "
        "as the days since the first, or into a few categories, such as the month; or leave it out."
    )
