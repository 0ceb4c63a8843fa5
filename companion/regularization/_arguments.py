"""The checks on parameters that several estimators share."""

from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from companion._design import Design
from companion._types import Array, Indices
from companion._validation import as_vector, check_number


def read_alphas(alphas: ArrayLike) -> Array:
    """A user's list of penalties."""
    penalties = np.array(as_vector(alphas, "alphas").values[:, 0], dtype=float)
    check_number(penalties.min(), "each of alphas")
    return penalties


def find_columns(design: Design, labels: Any, argument: str) -> Indices:
    """The places, ascending, of the columns with these labels."""
    labels = [] if labels is None else labels
    names = list(design.columns.names)
    return np.array(sorted(names.index(label) for label in labels), dtype=np.intp)


def check_count(value: object, argument: str, least: int = 1) -> int:
    """A whole number from ``least`` up."""
    if isinstance(value, bool) or not isinstance(value, Integral):
        raise TypeError(f"{argument} must be a whole number; got {value!r}.")
    if int(value) < least:
        raise ValueError(f"{argument} must be at least {least}; got {value}.")
    return int(value)
