"""Least squares among the weights that a few basis functions can express."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from companion._design import Design
from companion._design.combined import CombinedDesign
from companion._design.table import predictor_design
from companion._estimator import Fitted, LinearModel
from companion._limits import require_room
from companion._solvers.least_squares import least_squares
from companion._solvers.rank import column_rank
from companion._types import Array, Indices
from companion._validation import Numbers, as_table
from companion._warnings import warn_dependent


class BasisRegression(LinearModel):
    """Minimise ``‖y − b − Xw‖²`` among the weights ``w = Ba``, for a basis matrix B.

    In a ``LinearFilter``, each channel gets its own copy of the basis, evaluated at the lags.
    In a table, the positions are 0, 1, 2, ... in the order of the columns. The estimate can
    only have a shape that the basis allows, so try several bases before trusting a feature.

    Parameters
    ----------
    basis : BSplines, RaisedCosines, matrix or callable
        A matrix has a row for each lag (or column of a table), in the same order, and a column
        for each function. A callable takes the positions and returns such a matrix. The
        functions may be redundant: ``coef_`` depends only on their span.
    fit_intercept : bool
        Whether the model has the intercept b.

    Attributes
    ----------
    coef_ : ndarray of shape (columns,) or (targets, columns)
        The weights w.
    intercept_ : float or ndarray of shape (targets,)
    basis_coef_ : ndarray of shape (functions,) or (targets, functions)
        The coordinates a, channel by channel.

    Examples
    --------
    >>> h = cp.datasets.damped_cosine()
    >>> x, y = cp.datasets.make_filtered(h, smoothing=3, rng=0)
    >>> fit = cp.LinearFilter(range(60), cp.BasisRegression(cp.BSplines(15))).fit(x, y)
    >>> bool(np.linalg.norm(fit.coef_ - h) < 0.03 * np.linalg.norm(h))
    True

    A basis of one constant function makes all the weights equal:

    >>> X, y = cp.datasets.make_toy(rng=0)
    >>> cp.BasisRegression([[1], [1]]).fit(X, y).coef_.round(1)
    array([1., 1.])
    """

    basis_coef_: Array

    def __init__(
        self, basis: ArrayLike | Callable[[Indices], ArrayLike], *, fit_intercept: bool = True
    ) -> None:
        self.basis = basis
        self.fit_intercept = fit_intercept

    def _solve(self, design: Design) -> Fitted:
        channels = [
            slice(start, start + len(term.positions))
            for term in design.columns.terms
            for start in range(term.columns.start, term.columns.stop, len(term.positions))
        ]
        bases = [self._evaluated(design, channel) for channel in channels]
        matrix, names = _side_by_side(design, channels, bases)
        combined = CombinedDesign(design, matrix, names)
        fit = least_squares(combined)
        if fit.basis.dependent.size and len(fit.basis.independent) < sum(map(_rank, bases)):
            warn_dependent(combined, fit.basis)
        coef = matrix @ fit.coef
        return {"coef_": coef.T, "intercept_": fit.intercept, "basis_coef_": fit.coef.T}

    def _evaluated(self, design: Design, channel: slice) -> Numbers:
        """The basis at one channel's positions."""
        if isinstance(self.basis, str | int | type):
            raise TypeError(
                "basis must be cp.BSplines(n), cp.RaisedCosines(n), a matrix, or a function of "
                f"the positions that returns one; got {self.basis!r}."
            )
        positions = design.columns.positions[channel]
        basis = as_table(self.basis(positions) if callable(self.basis) else self.basis, "basis")
        if len(basis.values) != len(positions):
            unit = "column of X" if design.trials is None else "lag (each channel gets a copy)"
            raise ValueError(
                f"basis has the shape {basis.values.shape}, but needs {len(positions):,} rows: "
                f"one for each {unit}. Its columns are the functions."
            )
        if basis.labels is not None and design.trials is None:
            names = list(design.columns.names)
            if list(basis.labels) != names and set(basis.labels) == set(names):
                raise ValueError(
                    "The index of basis holds the columns of X in a different order. Pair them "
                    "by label with basis.loc[X.columns], or by position with basis.to_numpy()."
                )
        return basis

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.regressor_tags.poor_score = True  # on columns that are in no meaningful order
        return tags


def _side_by_side(
    design: Design, channels: list[slice], bases: list[Numbers]
) -> tuple[Array, list[str]]:
    """The block-diagonal matrix of all channels' bases, and a name for each function."""
    total = sum(len(basis.names) for basis in bases)
    require_room(design.p, total, "the basis", "Use fewer functions.")
    matrix, names = np.zeros((design.p, total)), list[str]()
    for number, (channel, basis) in enumerate(zip(channels, bases, strict=True)):
        matrix[channel, len(names) : len(names) + len(basis.names)] = basis.values
        owner = f" of channel {number}" if len(channels) > 1 else ""
        names += [f"basis function {name}{owner}" for name in basis.names]
    return matrix, names


def _rank(basis: Numbers) -> int:
    return len(column_rank(predictor_design(basis, intercept=False)).independent)
