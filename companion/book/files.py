"""Reading a spreadsheet or a CSV file, for the chapter "Your own data".

pandas does the reading. What is added is that a label stays a label, and that a cell which should
be a number and is not gets named.
"""

import csv
import warnings
from collections.abc import Hashable, Iterable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd


def read_file(file: str | Path, **options: Any) -> pd.DataFrame:
    """Read an Excel workbook, or text separated by commas, semicolons or tabs.

    The options are those of ``pd.read_excel`` or ``pd.read_csv``.
    """
    path = Path(file).expanduser()
    if not path.is_file():
        raise FileNotFoundError(f"There is no {path.name} in {path.resolve().parent}.")
    if path.suffix.lower() in (".xlsx", ".xlsm"):
        read = partial(pd.read_excel, path, **options)
    else:
        plain = {"sep": None, "engine": "python", "encoding": "utf-8-sig", "skipinitialspace": True}
        read = partial(pd.read_csv, path, **plain | options)
    try:
        table, as_typed = read(), read(keep_default_na=False)
    except UnicodeDecodeError as error:
        raise ValueError(
            f'{path.name} is not {error.encoding} text. Try encoding="cp1252" for a file from '
            'Excel on Windows, or encoding="utf-16" for what Excel calls Unicode text.'
        ) from None
    except (csv.Error, pd.errors.EmptyDataError, pd.errors.ParserError) as error:
        raise ValueError(
            f"{path.name} is empty, or is not laid out as a table ({error}). Give skiprows= if "
            "there are lines above the header, or name the separator with sep=."
        ) from None
    for name in table:
        column = _tidy(table[name], options.get("decimal", "."), options.get("thousands") or "")
        table[name] = _keep_labels(column, as_typed[name])
    return table.rename(columns=lambda name: " ".join(str(name).split()))


def select(
    table: pd.DataFrame,
    columns: Iterable[Hashable],
    numeric: Iterable[Hashable] = (),
    labels: Iterable[Hashable] = (),
) -> pd.DataFrame:
    """The named columns, without the rows that are wholly blank. A name of None is skipped.

    Capitals in the header matter only where they tell two columns apart. Those in ``numeric``
    must hold numbers, those in ``labels`` may hold anything, and the others must not mix numbers
    with text.
    """
    columns, numeric, labels = list(columns), list(numeric), list(labels)
    names = [name for name in dict.fromkeys([*columns, *numeric, *labels]) if name is not None]
    wanted = {str(name).casefold(): name for name in names if name not in table}
    table = table.rename(columns=lambda n: n if n in names else wanted.pop(str(n).casefold(), n))
    if absent := [name for name in names if name not in table]:
        raise ValueError(
            f"There is no column {absent}; the file has {list(table)}. Check the spelling, and "
            "give skiprows= if there are lines above the header."
        )
    table = table[names].dropna(how="all")
    for name, column in table.items():
        text = column[column.map(type).eq(str)]
        mixed = len(text) < column.count()
        if name in labels:
            table[name] = column.map(str, na_action="ignore") if len(text) else column
        elif len(text) and (mixed or name in numeric):
            raise ValueError(
                f"Row {text.index[0] + 1} of {name} is {text.iloc[0]!r}, which is not a number. "
                "Correct it, or give read_file its na_values=, decimal= or thousands=."
            )
    return table


def overview(table: pd.DataFrame) -> pd.DataFrame:
    """For each column, what is missing, and its range or its levels."""
    numbers, labels = table.select_dtypes("number"), table.select_dtypes(exclude="number")
    facts = {
        "missing": table.isna().sum(),
        "least": numbers.min(),
        "greatest": numbers.max(),
        "levels": labels.nunique(),
        "rows in rarest": {name: labels[name].value_counts().min() for name in labels},
    }
    return pd.DataFrame(facts, table.columns).map(lambda v: "" if pd.isna(v) else f"{v:g}")


def _tidy(column: pd.Series, decimal: str, thousands: str) -> pd.Series:
    """Remove stray spaces. Where most cells are numbers, only the others remain text."""
    if column.dtype.kind != "O":
        return column
    column = column.map(lambda v: (" ".join(v.split()) or np.nan) if isinstance(v, str) else v)
    marks = str.maketrans({decimal: "."} | dict.fromkeys(thousands) | {"−": "-"})
    plain = column.map(lambda v: v.translate(marks) if isinstance(v, str) else v)
    numbers = pd.to_numeric(plain, errors="coerce")
    if 2 * numbers.count() <= column.count():
        return column
    return numbers.astype(object).fillna(column).infer_objects()


def _keep_labels(column: pd.Series, as_typed: pd.Series) -> pd.Series:
    """pandas takes "None" and "NA" for missing. Keep the first as a label, and name the second."""
    words = as_typed[column.isna() & as_typed.notna() & as_typed.ne("")].astype(str).str.strip()
    if column.dtype.kind == "O":
        column = column.mask(as_typed.eq("None"), "None")
        doubtful = words[~words.isin(["", "None"])]
    else:
        doubtful = words[words == "None"]
    if len(doubtful):
        warnings.warn(
            f"{doubtful.iloc[0]!r} in {column.name} was read as missing. If it is a category, give "
            'read_file keep_default_na=False, na_values=[""].',
            stacklevel=3,
        )
    return column
