"""Read a model as people write it: a table and its target, a formula, or a fitted model."""

import sys
from collections import Counter
from collections.abc import Hashable, Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from companion._tables.coding import as_frame, encode, find_predictors, with_factors
from companion._tables.fitted import Fit, is_fitted_model, read_fitted
from companion._tables.formula import Terms
from companion._tables.misreadings import cautions, check_layout
from companion._tables.missing import count_gaps, find_gaps
from companion._tables.rows import read_per_row, rows_of, shared_labels
from companion._tables.table import Table, pair_rows
from companion._types import Indices, Mask
from companion._validation import Numbers, as_numbers, as_table, listed

#: Beyond this many levels nobody reads a factor's weights, and its dummies cost more than all else.
MOST_LEVELS = 500

#: The target, sample weights and groups that were given, each with one value per row.
Extras = dict[str, pd.Series]


class Absorbed(NamedTuple):
    """A factor that was set aside, and not turned into dummies."""

    name: Hashable
    codes: Indices  # the level of each row, from 0 up


class Model(NamedTuple):
    """A table with at most one target, and how it was read."""

    table: Table
    missing: pd.Series  # the count of missing values, for each column that has any
    dropped: int  # rows
    notes: list[str]  # on readings that may not be what was meant
    absorbed: Absorbed | None = None
    fit: Fit | None = None


def read_model(
    X: Any,
    y: Any = None,
    *,
    data: Any = None,
    missing: str = "raise",
    sample_weight: Any = None,
    groups: Any = None,
    absorb: bool = False,
) -> Model:
    """Read the arguments of ``diagnose``. The model always has an intercept.

    ``y``, ``sample_weight`` and ``groups`` may be names of columns. With ``absorb``, the largest
    factor is set aside if it has more than ``MOST_LEVELS`` levels.
    """
    if not isinstance(missing, str) or missing not in ("raise", "drop"):
        raise ValueError(f"missing must be 'raise' or 'drop'; got {missing!r}.")
    given = {"y": y, "sample_weight": sample_weight, "groups": groups}
    given = {key: value for key, value in given.items() if value is not None}
    if isinstance(X, str):
        if data is None or y is not None:
            raise TypeError(
                f"X={X!r:.60} is read as a formula, which takes its table as data= and no y, as in "
                "diagnose('y ~ a + b', data=table)."
            )
        return _from_formula(X, data, given, missing, absorb)
    if data is not None:
        raise TypeError("data= goes with a formula. Without one, pass the table as X.")
    if is_fitted_model(X):
        if y is not None or sample_weight is not None:
            raise TypeError("A fitted model has its own y and sample_weight. Leave them out.")
        table, fit = read_fitted(X, groups)
        return Model(table, pd.Series(name="missing", dtype=int), 0, [], fit=fit)
    return _from_frame(X, given, missing, absorb)


def _from_frame(X: Any, given: dict[str, Any], missing: str, absorb: bool) -> Model:
    frame, notes = _as_frame(X), list[str]()
    extras, rows = _read_extras(given, frame, X, "X")
    frame = frame.drop(columns=named) if (named := _named(given)) else frame
    if frame.empty:
        raise ValueError(f"X is empty: it has {len(frame)} rows and {frame.shape[1]} predictors.")
    frame = with_factors(_with_distinct_names(frame, notes))
    gaps = find_gaps(frame) | _gaps_in(extras, frame.columns)
    complete = ~np.any([np.zeros(len(frame), dtype=bool), *gaps.values()], axis=0)
    counts = count_gaps(gaps, complete, missing)
    frame = frame if complete.all() else frame[complete]
    predictors = find_predictors(frame)
    factors = {one.name: frame[one.name] for one in predictors if len(one.levels) > MOST_LEVELS}
    if absorbed := _largest(factors) if absorb and frame.shape[1] > 1 else None:
        predictors = find_predictors(frame := frame.drop(columns=[absorbed.name]))
    table = _paired(encode(frame, predictors), predictors, extras, rows, complete)
    notes += cautions(frame, table)
    return Model(table, counts, int((~complete).sum()), notes, absorbed)


def _from_formula(text: str, data: Any, given: dict[str, Any], missing: str, absorb: bool) -> Model:
    frame = _as_frame(data)
    extras, rows = _read_extras(given, frame, data, "data")
    formula = Terms(text, frame, _callers_names(), _named(given))
    terms, gaps = formula.terms, _gaps_in(extras, formula.data.columns)
    complete = ~np.any([np.zeros(len(frame), dtype=bool), *gaps.values()], axis=0)
    absorbed = _largest(formula.lone_factors) if absorb and len(terms) > 1 else None
    if absorbed:
        terms = [term for term in terms if str(term) != absorbed.name]
        complete &= absorbed.codes >= 0
    complete, target, matrix = formula.evaluate(terms, complete)
    gaps = formula.gaps | gaps
    if (undefined := ~np.any([complete, *gaps.values()], axis=0)).any():
        gaps["terms that the formula computes"] = undefined
    counts = count_gaps(gaps, complete, missing)
    if target is not None:
        extras["y"] = pd.Series(target, copy=False)
    if absorbed:
        absorbed = Absorbed(absorbed.name, pd.factorize(absorbed.codes[complete])[0])
    table = _paired(*formula.coded(terms, matrix, complete), extras, rows, complete)
    data = formula.data if complete.all() else formula.data[complete]
    notes = list(cautions(data, table, "write C(name) in the formula"))
    return Model(table, counts, int((~complete).sum()), notes, absorbed)


def _named(given: dict[str, Any]) -> list[str]:
    """The columns that serve as the target, the sample weights or the groups."""
    return [name for name in given.values() if isinstance(name, str)]


def _as_frame(X: Any) -> pd.DataFrame:
    frame = pd.DataFrame(X) if isinstance(X, pd.Series | Mapping) else as_frame(X)
    if frame is None:
        numbers = as_table(X, gaps=True)
        frame = pd.DataFrame(numbers.values, columns=numbers.names, copy=False)
    check_layout(frame)
    return frame


def _read_extras(
    given: dict[str, Any], frame: pd.DataFrame, X: Any, argument: str
) -> tuple[Extras, Numbers]:
    """The target, sample weights and groups, and the rows that they share with the table."""
    rows = rows_of(frame)
    if not isinstance(X, pd.DataFrame | pd.Series):
        rows = rows._replace(labels=None)
    extras = {}
    for key, value in given.items():
        if isinstance(value, str):
            if list(frame.columns).count(value) != 1:
                unnamed = any(str(name).startswith("Unnamed: 1") for name in frame.columns)
                cure = " If the file has a title above its header, read it again with skiprows=."
                raise ValueError(
                    f"{key}={value!r} must name one column of {argument}: "
                    f"{listed(list(frame.columns))}.{cure * unnamed}"
                )
            value = frame[value]
        if key == "y":
            target = as_numbers(value, "y", gaps=True)
            if target.values.shape[1] != 1:
                raise ValueError(
                    f"y must hold one number per row; got {target.values.shape[1]}. "
                    "Diagnose one target at a time."
                )
            rows = shared_labels(rows, target)
            extras[key] = pd.Series(target.values[:, 0], name=target.names[0] or None, copy=False)
        else:
            value = np.full(len(frame), value) if np.isscalar(value) else value
            extras[key] = read_per_row(value, rows, key)
    return extras, rows


def _gaps_in(extras: Extras, taken: pd.Index) -> dict[Hashable, Mask]:
    return {
        key
        if column.name is None or column.name in taken
        else column.name: column.isna().to_numpy()
        for key, column in extras.items()
        if column.hasnans
    }


def _paired(X: Numbers, predictors: Any, extras: Extras, rows: Numbers, complete: Mask) -> Table:
    kept = slice(None) if complete.all() else complete
    labels = None if rows.labels is None else rows.labels[kept]
    if labels is None and not complete.all():
        labels = pd.Index(np.flatnonzero(complete))  # so that a row is named as the user counts
    y = extras["y"].to_numpy()[kept] if "y" in extras else None
    sample_weight, groups = (
        extras[key].array[kept] if key in extras else None for key in ("sample_weight", "groups")
    )
    if y is not None and y.min() == y.max() and extras["y"].nunique() > 1:
        raise ValueError(
            f"y is {y[0]:g} in all {len(y):,} complete rows: every other value was dropped with a "
            "row that has a missing value. Leave out the columns with gaps, or fill them in."
        )
    return pair_rows(X._replace(labels=labels), predictors, y, sample_weight, groups)


def _largest(factors: Mapping[Any, pd.Series]) -> Absorbed | None:
    """The factor with the most levels, if it has too many for dummies."""
    sizes = {name: column.nunique() for name, column in factors.items()}
    if max(sizes.values(), default=0) <= MOST_LEVELS:
        return None
    name = max(sizes, key=sizes.__getitem__)
    return Absorbed(name, pd.factorize(factors[name])[0])


def _with_distinct_names(frame: pd.DataFrame, notes: list[str]) -> pd.DataFrame:
    """The frame with a count added to each repeat of a name."""
    if frame.columns.is_unique and frame.columns.nlevels == 1:
        return frame
    names = list(frame.columns)
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        notes.append(f"Several columns share a name: {listed(repeated)}. Repeats are numbered.")
    taken, distinct = set(names), dict[Hashable, None]()
    for name in names:
        label, count = name, 1
        while label in distinct or (count > 1 and label in taken):
            count += 1
            label = f"{name} ({count})"
        distinct[label] = None
    return frame.set_axis(pd.Index(list(distinct), tupleize_cols=False), axis=1)


def _callers_names() -> dict[str, Any]:
    """The variables and functions at the line that called the library, which a formula may use."""
    frame = sys._getframe()
    while frame.f_back and frame.f_globals.get("__name__", "").startswith("companion."):
        frame = frame.f_back
    return {**frame.f_globals, **frame.f_locals}
