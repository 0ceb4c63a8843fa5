"""Turn what users pass into real arrays, or say what is wrong with it."""

from collections.abc import Hashable, Sequence
from numbers import Real
from typing import Any, NamedTuple

import narwhals.stable.v1 as nw
import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.sparse import issparse

from companion._types import EPS, Array

_NUMBERS_IN_OBJECTS = {"boolean", "decimal", "empty", "floating", "integer", "mixed-integer-float"}
_LARGEST = 1e70  # products of four such values neither overflow nor underflow


class Numbers(NamedTuple):
    """A user's data, with a row per observation. An array is not copied."""

    values: NDArray[Any]  # (rows, columns), of any real dtype
    shape: tuple[int, ...]  # of one row, as the user gave it
    names: Sequence[Hashable]  # of the columns; their positions if they have none
    eps: Array  # the relative rounding of each column's dtype
    labels: pd.Index | None  # of the rows


def to_pandas(data: Any) -> Any:
    """A Polars or Arrow table or column as the same pandas object. Other data pass unchanged."""
    if isinstance(data, np.ndarray | list | pd.DataFrame | pd.Series):
        return data
    native = nw.from_native(data, eager_only=True, allow_series=True, pass_through=True)
    if isinstance(native, nw.Series):
        return _pandas_column(native)
    if isinstance(native, nw.DataFrame):
        dtypes = set(native.schema.values())
        if len(dtypes) == 1 and dtypes <= {nw.Float32(), nw.Float64()}:
            return pd.DataFrame(native.to_numpy(), columns=native.columns, copy=False)
        return pd.DataFrame({name: _pandas_column(native[name]) for name in native.columns})
    return data


def _pandas_column(column: nw.Series) -> pd.Series:
    """Polars' own conversion needs pyarrow, which its users may not have."""
    if column.implementation.is_pyarrow():
        return column.to_native().to_pandas().rename(column.name or None)
    values = column.to_numpy()
    if column.dtype == nw.Enum:
        values = pd.Categorical(values, column.to_native().dtype.categories.to_list())
    elif column.dtype == nw.Categorical:
        values = pd.Categorical(values)
    return pd.Series(values, name=column.name or None)


def as_numbers(data: Any, argument: str, *, gaps: bool = False) -> Numbers:
    """Read an array, list or data frame. With ``gaps``, missing values pass as NaN."""
    if isinstance(frame := to_pandas(data), pd.DataFrame | pd.Series):
        numbers = _from_pandas(frame, argument)
        numbers = numbers if frame is data else numbers._replace(labels=None)
    else:
        array = _to_array(data, argument)
        values = array.reshape(len(array), array[:1].size)
        eps = np.full(values.shape[1], epsilon(array.dtype))
        numbers = Numbers(values, array.shape[1:], range(values.shape[1]), eps, None)
    if numbers.values.size == 0:
        shape = (len(numbers.values), *numbers.shape)
        lacking = "feature" if shape[0] else "sample"
        raise ValueError(
            f"{argument} is empty: 0 {lacking}(s) (shape={shape}) while a minimum of 1 is required."
        )
    _check_values(numbers, argument, gaps)
    return numbers


def as_table(data: Any, argument: str = "X", *, gaps: bool = False) -> Numbers:
    """Read data that must have rows and columns."""
    table = as_numbers(data, argument, gaps=gaps)
    if len(table.shape) != 1:
        raise ValueError(
            f"{argument} must have the shape (rows, columns); got "
            f"{(len(table.values), *table.shape)}. Reshape your data: a single predictor is "
            f"{argument}.reshape(-1, 1), or {argument}.to_frame() in pandas."
        )
    return table


def as_vector(data: Any, argument: str) -> Numbers:
    """Read data that must have one number per row."""
    vector = as_numbers(data, argument)
    if vector.values.shape[1] != 1:
        shape = (len(vector.values), *vector.shape)
        raise ValueError(f"{argument} must hold one number per row; got the shape {shape}.")
    return vector


def check_same_rows(first: Numbers, second: Numbers, arguments: tuple[str, str]) -> None:
    """Refuse to pair rows whose counts or pandas labels differ."""
    one, other = arguments
    if len(first.values) != len(second.values):
        raise ValueError(
            f"{one} has {len(first.values):,} rows but {other} has {len(second.values):,}. "
            "Each needs one row per observation, along axis 0."
        )
    if first.labels is None or second.labels is None or same_labels(first.labels, second.labels):
        return
    reordered = first.labels.isin(second.labels).all() and second.labels.isin(first.labels).all()
    cause = "holds the same labels in a different order" if reordered else "holds different labels"
    raise ValueError(
        f"The index of {other} {cause} from that of {one}. Pair the rows by label with "
        f"{other}.loc[{one}.index], or by position with {other}.to_numpy()."
    )


def same_labels(first: pd.Index, second: pd.Index) -> bool:
    """Whether two indexes of one length hold equal labels, in whatever dtype or time zone."""
    if first.equals(second):
        return True
    try:
        return bool(pd.array(first == second, dtype="boolean").fillna(False).all())
    except TypeError:
        return first.astype(object).equals(second.astype(object))


def check_same_columns(
    names: Sequence[Hashable], fitted: Sequence[Hashable], argument: str
) -> None:
    """Refuse named columns that are not those of the fit. Unnamed ones pair by position."""
    if isinstance(names, list) and isinstance(fitted, list) and names != fitted:
        raise ValueError(
            f"{argument} has the columns {listed(names)}, but the fit had {listed(fitted)}. "
            "Pass the same columns in the same order."
        )


def check_number(value: object, argument: str, low: float = 0, high: float = np.inf) -> float:
    """A finite real parameter from ``low`` to ``high``."""
    if isinstance(value, bool) or not isinstance(value, Real):
        raise TypeError(f"{argument} must be a number; got {value!r}.")
    number = float(value)
    if not low <= number <= high or abs(number) == np.inf:
        allowed = f"finite and at least {low}" if high == np.inf else f"from {low} to {high}"
        raise ValueError(f"{argument} must be {allowed}; got {value}.")
    return number


def check_level(level: float) -> float:
    """The probability that an interval is to cover."""
    if not 0 < check_number(level, "level", -np.inf) < 1:
        raise ValueError(f"level must lie strictly between 0 and 1, such as 0.95; got {level}.")
    return float(level)


def listed(names: Sequence[object], most: int = 12) -> str:
    """Names for a message, quoted if they are text and cut short if they are many."""
    shown = ", ".join(f"'{name}'" if isinstance(name, str) else str(name) for name in names[:most])
    return shown if len(names) <= most else f"{shown} and {len(names) - most:,} more"


def epsilon(dtype: Any) -> float:
    """The relative rounding of a NumPy or pandas dtype, once its values are in float64."""
    dtype = getattr(dtype, "numpy_dtype", getattr(dtype, "subtype", dtype))
    return max(float(np.finfo(dtype).eps), EPS) if dtype.kind == "f" else EPS


def _to_array(data: Any, argument: str) -> NDArray[Any]:
    if issparse(data):
        raise TypeError(f"{argument} is sparse. Pass dense data: {argument}.toarray().")
    try:
        array = np.asarray(data)
        if array.dtype.kind == "O" and array.ndim:
            array = np.where(pd.isna(array), np.nan, array).astype(float)
    except (TypeError, ValueError) as error:
        raise type(error)(f"{argument} must be a rectangular array of numbers: {error}") from None
    if array.ndim == 0:
        raise TypeError(f"{argument} must be an array, list or pandas object; got {data!r:.60}.")
    if array.dtype.kind == "c":
        raise ValueError(f"Complex data not supported: {argument} must be real.")
    if array.dtype.kind not in "biuf":
        raise TypeError(f"{argument} holds {array.dtype} values. Convert them to numbers.")
    return np.where(data.mask, np.nan, array) if np.ma.is_masked(data) else array


def _from_pandas(data: pd.DataFrame | pd.Series, argument: str) -> Numbers:
    series = isinstance(data, pd.Series)
    names = [0 if data.name is None else data.name] if series else list(data.columns)
    dtypes = [data.dtype] if series else list(data.dtypes)
    for j, dtype in enumerate(dtypes):
        if dtype.kind in "biuf":
            continue
        column = data if series else data.iloc[:, j]
        if pd.api.types.infer_dtype(column) not in _NUMBERS_IN_OBJECTS:
            place = argument if series else f"Column {listed([names[j]])} of {argument}"
            raise _not_numbers(column.dropna(), place)
    if all(isinstance(dtype, np.dtype) and dtype.kind == "f" for dtype in dtypes):
        array = data.to_numpy()
    else:
        filled = data.mask(data.isna()) if any(d.kind == "O" for d in dtypes) else data
        array = filled.to_numpy(dtype=float, na_value=np.nan)
    rounding = {dtype: epsilon(dtype) for dtype in set(dtypes)}
    eps = np.array([rounding[dtype] for dtype in dtypes])
    return Numbers(array.reshape(len(array), len(names)), array.shape[1:], names, eps, data.index)


def _not_numbers(column: pd.Series, place: str) -> TypeError:
    """The error for a column of another kind, with the first value that is in the way."""
    text = column.astype(str)
    unread = pd.to_numeric(text, errors="coerce").isna().to_numpy()
    first = int(unread.argmax()) if len(text) else None
    example = "" if first is None else f" (row {text.index[first]} is {text.iloc[first]!r:.40})"
    cure = "Convert numbers written as text with pd.to_numeric"
    if unread.all():
        cure += ", categories with pd.get_dummies(..., drop_first=True) and dates to elapsed time"
    elif unread.any():
        cure += "(..., errors='coerce'), which makes the rest NaN"
    content = pd.api.types.infer_dtype(column)
    return TypeError(f"{place} holds {content} values, not real numbers{example}. {cure}.")


def _check_values(numbers: Numbers, argument: str, gaps: bool) -> None:
    """One pass clears most data. Otherwise the suspect columns are searched for the cause."""
    values = numbers.values
    if values.dtype.kind != "f":
        return
    if values.dtype == np.float64 and values.flags.forc:
        flat = values.ravel("K")
        if np.vdot(flat, flat) < _LARGEST**2 and abs(values[-1]).min() > 1 / _LARGEST:
            return
    squares = np.einsum("ij,ij->j", values, values, dtype=float, casting="same_kind")
    for j in np.flatnonzero(~((squares > _LARGEST**-2) & (squares < _LARGEST**2))).tolist():
        column = values[:, j]
        place = f"column {listed([numbers.names[j]])} of {argument}" if numbers.shape else argument
        bad = np.flatnonzero(np.isinf(column) if gaps else ~np.isfinite(column))
        if bad.size:
            kind = "missing (NaN)" if np.isnan(column[bad[0]]) else "infinite (inf)"
            row = bad[0] if numbers.labels is None else numbers.labels[bad[0]]
            cure = "Mark gaps with NaN." if gaps else "Drop or fill such rows first."
            raise ValueError(
                f"Row {listed([row])} of {place} is {kind}; {bad.size:,} of its "
                f"{len(column):,} values cannot be used. {cure}"
            )
        size = max(float(np.fmax.reduce(column)), -float(np.fmin.reduce(column)))
        if size > _LARGEST or 0 < size < 1 / _LARGEST:
            raise ValueError(
                f"The largest value in {place} has size {size:.1e}, outside the supported "
                f"range of {1 / _LARGEST:.0e} to {_LARGEST:.0e}. Change its units."
            )
