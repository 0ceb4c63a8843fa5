"""Read the combination of weights that a user asks for, and answer for every target."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import fields
from typing import Any, TypeVar

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.utils.validation import check_is_fitted

from companion._types import Array
from companion._validation import listed
from companion.inference._estimate import FTest, Interval

Result = TypeVar("Result", Interval, FTest)


class ContrastMixin:
    """Gives ``contrast`` to an estimator whose ``_solve`` returns ``"_estimates"``."""

    _estimates: NDArray[Any]
    _names: Sequence[Hashable]
    _targets: Sequence[Hashable] | None

    def contrast(self, c: Mapping[Hashable, float] | ArrayLike, level: float = 0.95) -> Interval:
        """The estimate, standard error and interval of a combination ``cᵀw`` of the weights.

        Parameters
        ----------
        c : dict or array
            The multiplier of each weight: a dict by column, such as ``{"a": 1, "b": -1}``, or an
            array shaped like one target's ``coef_``.
        level : float
            The probability that the interval covers.

        Returns
        -------
        Interval
            It has ``estimate``, ``stderr``, ``lower`` and ``upper``, each with an entry per target
            if there are several. All are NaN if the data do not determine the combination.
        """
        check_is_fitted(self)
        vector = combination(c, self._names, (len(self._names),))
        intervals = [estimate.contrast(vector, level) for estimate in self._estimates]
        return per_target_result(intervals, self._targets is None)


def combination(c: Any, names: Sequence[Hashable], shape: tuple[int, ...]) -> Array:
    """The flat vector for a dict by name, or for an array of the given shape.

    The names label the first axis of the shape. A dict's values fill any further axis.
    """
    if isinstance(c, Mapping | pd.Series):
        vector = np.zeros(shape).reshape(len(names), -1)
        for name, value in c.items():
            numbers = _numbers(value, f"The multiplier of {listed([name])}")
            if numbers.shape not in ((), vector.shape[1:]):
                each = f", or {vector.shape[1]} numbers" * (vector.shape[1] > 1)
                raise ValueError(f"The multiplier of {listed([name])} must be one number{each}.")
            vector[position(name, names)] = numbers
    elif (vector := _numbers(c, "c")).shape != shape:
        raise ValueError(
            f"c must be a dict by column, or have the shape {shape} of one target's coef_; "
            f"got the shape {vector.shape}."
        )
    if not vector.any():
        raise ValueError("c must give a number other than zero to at least one weight.")
    return vector.ravel()


def position(name: Hashable, names: Sequence[Hashable]) -> int:
    """The place of the one column that has this name."""
    if (count := names.count(name)) == 1:
        return names.index(name)
    if count:
        raise ValueError(f"{count} columns are called {listed([name])}. Rename them, and refit.")
    raise ValueError(f"The fit has no column {listed([name])}. It has {listed(names)}.")


def per_target_result(results: Sequence[Result], single: bool) -> Result:
    """The result of a single target, or one result whose fields have a first axis of targets."""
    first = results[0]
    if single:
        return first
    stacked: list[Any] = [np.array([getattr(r, f.name) for r in results]) for f in fields(first)]
    return type(first)(*stacked)


def _numbers(values: Any, what: str) -> Array:
    numbers = np.asarray(values)
    if numbers.dtype.kind not in "biuf":
        raise TypeError(f"{what} must hold numbers; got {values!r:.60}.")
    if not np.isfinite(numbers).all():
        raise ValueError(f"{what} must be finite; got {values!r:.60}.")
    return numbers.astype(float)
