"""The checks on parameters that several estimators share."""

from collections.abc import Hashable, Mapping
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from companion._design import Design
from companion._types import Array, Indices
from companion._validation import as_vector, check_number, listed


def read_alphas(alphas: ArrayLike) -> Array:
    """A user's list of penalties."""
    penalties = np.array(as_vector(alphas, "alphas").values[:, 0], dtype=float)
    check_number(penalties.min(), "each of alphas")
    return penalties


def find_columns(design: Design, labels: Any, argument: str) -> Indices:
    """The places, ascending, of the columns that some labels name: in a filter, inputs' lags."""
    if labels is None:
        return np.empty(0, dtype=np.intp)
    labels = list(labels) if np.iterable(labels) and not isinstance(labels, str) else [labels]
    if any(
        isinstance(label, bool | np.bool_) or not isinstance(label, Hashable) for label in labels
    ):
        raise TypeError(f"{argument} must list columns by label or position; got {labels!r:.60}.")
    columns = design.columns
    if design.trials is not None:
        columns = columns._replace(predictors=columns.terms)
    return np.unique(columns.find(labels, argument))


def read_sets(design: Design, sets: Any) -> dict[Hashable, Indices]:
    """The columns of each of a user's sets. No set is empty, and no two overlap."""
    if not isinstance(sets, Mapping):
        raise TypeError(f"sets must be a dict, such as {{'name': [columns]}}; got {sets!r:.60}.")
    found, owners = {}, dict[int, Hashable]()
    for name, labels in sets.items():
        found[name] = find_columns(design, labels, f"sets[{name!r}]")
        if not found[name].size:
            raise ValueError(f"The set {listed([name])} is empty. Give it a column, or drop it.")
        for column in found[name].tolist():
            if owners.setdefault(column, name) != name:
                raise ValueError(
                    f"The sets {listed([owners[column], name])} overlap: both hold column "
                    f"{listed([design.columns.names[column]])}. Put it in one of them only."
                )
    return found


def check_count(value: object, argument: str, least: int = 1) -> int:
    """A whole number from ``least`` up."""
    if isinstance(value, bool) or not isinstance(value, Integral):
        raise TypeError(f"{argument} must be a whole number; got {value!r}.")
    if int(value) < least:
        raise ValueError(f"{argument} must be at least {least}; got {value}.")
    return int(value)
