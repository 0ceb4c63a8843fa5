"""Read the arguments of a fit, and pair their rows."""

from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from companion._tables.coding import Predictor, as_frame, encode, find_predictors, with_factors
from companion._tables.rows import read_groups, read_sample_weight, shared_labels, time_ranks
from companion._types import Array, Indices
from companion._validation import Numbers, as_numbers, as_table


class Table(NamedTuple):
    """A regression problem in numbers. A numeric array is not copied."""

    X: Numbers
    y: Numbers | None
    predictors: Sequence[Predictor]  # empty if each column of X is a predictor of its own
    names: Sequence[Hashable]  # of the predictors
    sample_weight: Array | None
    groups: Indices | None
    times: Indices | None

    @property
    def targets(self) -> Numbers:
        """y, for a caller that cannot do without it."""
        if self.y is None:
            raise ValueError("A fit requires y to be passed, but the target y is None.")
        return self.y


def read_table(
    X: Any, y: Any = None, sample_weight: Any = None, groups: Any = None, intercept: bool = True
) -> Table:
    """Read an array or a data frame, whose text and categorical columns are factors."""
    frame = as_frame(X)
    if frame is None:
        return pair_rows(as_table(X), [], y, sample_weight, groups)
    frame = with_factors(frame)
    predictors = find_predictors(frame, intercept)
    columns = encode(frame, predictors)
    if not isinstance(X, pd.DataFrame):
        columns = columns._replace(labels=None)
    table = pair_rows(columns, predictors, y, sample_weight, groups)
    unnamed = isinstance(X, list | np.ndarray)
    return table._replace(names=range(frame.shape[1])) if unnamed else table


def pair_rows(
    X: Numbers, predictors: Sequence[Predictor], y: Any, sample_weight: Any, groups: Any
) -> Table:
    """Join coded predictors to the other arguments, which must describe the same rows."""
    targets = None if y is None else read_targets(y)
    rows = shared_labels(X, targets)
    return Table(
        X,
        targets,
        predictors,
        [one.name for one in predictors] or X.names,
        None if sample_weight is None else read_sample_weight(sample_weight, rows),
        None if groups is None else read_groups(groups, rows),
        time_ranks(rows.labels),
    )


def read_targets(y: Any) -> Numbers:
    """One target (rows,) or several (rows, targets)."""
    targets = as_numbers(y, "y")
    if len(targets.shape) > 1:
        raise ValueError(f"y must have one or two axes; got {1 + len(targets.shape)}.")
    return targets
