"""Correlations as angles, and projections (chapters 1, 2 and 4).

``correlation`` and ``angle`` centre their arguments. The other functions take theirs as given
and add no intercept. They accept dependent columns, and the units of a column never matter.
"""

from collections.abc import Hashable
from numbers import Integral
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import linalg

from companion._design import Design
from companion._design.derived import SelectedDesign
from companion._design.summaries import column_squares
from companion._design.table import TableDesign, predictor_design, table_columns
from companion._limits import require_room
from companion._solvers.least_squares import least_squares
from companion._solvers.rank import column_rank
from companion._threads import one_scipy_thread
from companion._types import Array
from companion._validation import (
    Numbers,
    as_numbers,
    as_table,
    as_vector,
    check_same_rows,
    listed,
)

__all__ = [
    "Projection",
    "angle",
    "correlation",
    "hat_matrix",
    "leverage",
    "partial_out",
    "project",
]


class Projection(NamedTuple):
    """A vector split into a part inside a subspace and a part orthogonal to it.

    Examples
    --------
    >>> parallel, residual = cp.project([3, 1], onto=[1, 1])
    >>> parallel + residual
    array([3., 1.])
    """

    parallel: Array
    residual: Array


def correlation(u: ArrayLike, v: ArrayLike) -> float:
    """The correlation ``r = ⟨ũ, ṽ⟩/(‖ũ‖·‖ṽ‖)``: the cosine between the centred vectors.

    Examples
    --------
    >>> round(cp.correlation([1, 2, 3], [1, 3, 2]), 6)
    0.5
    """
    first, second = _directions(u, v)
    return float(np.clip(first @ second, -1, 1))


def angle(u: ArrayLike, v: ArrayLike) -> float:
    """The angle ``θ = arccos r`` between the centred vectors, in radians.

    It is accurate even for angles so small that r rounds to 1.

    Examples
    --------
    >>> print(np.degrees(cp.angle([1, 2, 3], [1, 3, 2])).round(6))
    60.0
    """
    first, second = _directions(u, v)
    return float(2 * np.arctan2(np.linalg.norm(first - second), np.linalg.norm(first + second)))


def project(u: ArrayLike, onto: ArrayLike) -> Projection:
    """Split ``u = parallel + residual``, with ``parallel`` in a span and ``residual`` across it.

    Parameters
    ----------
    u : array of shape (n,)
    onto : array of shape (n,) or (n, k)
        A vector, or a matrix of any rank whose columns span the subspace.

    Examples
    --------
    >>> cp.project([3, 1], onto=[1, 1]).parallel
    array([2., 2.])
    """
    vector, span = as_vector(u, "u"), as_numbers(onto, "onto")
    if len(span.shape) > 1:
        raise ValueError(f"onto must be a vector or a matrix; it has {1 + len(span.shape)} axes.")
    check_same_rows(vector, span, ("u", "onto"))
    return _project(TableDesign(span.values, vector.values, None, table_columns(span), False))


def hat_matrix(X: ArrayLike) -> Array:
    """The n × n matrix ``P = X(XᵀX)⁻¹Xᵀ`` that projects onto the span of the columns.

    X may have any rank, and up to 16,384 rows.

    Examples
    --------
    >>> cp.hat_matrix([[1], [1]])
    array([[0.5, 0.5],
           [0.5, 0.5]])
    """
    table = as_table(X)
    n = len(table.values)
    require_room(n, n, "the hat matrix", "Use leverage(X) for its diagonal, or project(y, X).")
    independent = column_rank(predictor_design(table, intercept=False)).independent
    axes = linalg.qr(table.values[:, independent].astype(float), mode="economic")[0]
    return axes @ axes.T


@one_scipy_thread()
def leverage(X: ArrayLike) -> Array:
    """The diagonal ``Pᵢᵢ`` of the hat matrix, without forming it.

    Examples
    --------
    >>> cp.leverage([[1, 0], [1, 1], [1, 2]]).round(3)
    array([0.833, 0.333, 0.833])
    """
    design = predictor_design(as_table(X), intercept=False)
    basis = column_rank(design)
    axes = (block.X[:, basis.independent] @ basis.inverse for block in design.blocks())
    return np.minimum(np.concatenate([column_squares(rows.T) for rows in axes]), 1)


def partial_out(X: ArrayLike, j: Hashable) -> Array:
    """The part ``xⱼ⊥ = (I − P₋ⱼ)xⱼ`` of one column that is orthogonal to all the others.

    Parameters
    ----------
    X : array or DataFrame of shape (rows, columns)
        Centre it first for a model with an intercept.
    j : int or column name
        A column's name or, if no column has that name, its position.

    Examples
    --------
    >>> cp.partial_out([[1, 3], [1, 1]], 1)
    array([ 1., -1.])
    """
    table = as_table(X)
    place = _position(table, j)
    if len(table.eps) == 1:
        return table.values[:, 0].astype(float)
    whole = TableDesign(
        table.values, table.values[:, place, None], None, table_columns(table), False
    )
    return _project(SelectedDesign(whole, np.delete(np.arange(whole.p), place))).residual


def _position(table: Numbers, j: Hashable) -> int:
    named = [place for place, name in enumerate(table.names) if name == j]
    p = len(table.names)
    if len(named) == 1:
        return named[0]
    if not named and isinstance(j, Integral) and -p <= int(j) < p:
        return int(j) % p
    raise ValueError(f"j={j!r} must pick out one column of X: {listed(table.names)}.")


def _directions(u: ArrayLike, v: ArrayLike) -> list[Array]:
    """Both vectors, centred and of unit length."""
    vectors = {"u": as_vector(u, "u"), "v": as_vector(v, "v")}
    check_same_rows(vectors["u"], vectors["v"], ("u", "v"))
    directions = []
    for name, vector in vectors.items():
        values = np.asarray(vector.values[:, 0], dtype=float)
        mean = values.sum() / len(values)
        centred = values - mean
        centred -= centred.sum() / len(values)
        length = (centred @ centred) ** 0.5
        if length <= vector.eps[0] * abs(mean) * len(values) ** 0.5:
            raise ValueError(f"{name} is constant, so it has no direction once it is centred.")
        centred /= length
        directions.append(centred)
    return directions


@one_scipy_thread()
def _project(design: Design) -> Projection:
    """Project a design's one target onto its columns."""
    coef, _, _, _, basis = least_squares(design)
    parts, gradient = [], np.zeros(design.p)
    for X, Y, _ in design.blocks():
        parallel = X @ coef[:, 0]
        parts.append((parallel, residual := Y[:, 0] - parallel))
        gradient += residual @ X
    # Rounding leaves a trace in the span, which matters when the residual is short.
    step = np.zeros(design.p)
    step[basis.independent] = basis.inverse @ (gradient[basis.independent] @ basis.inverse)
    trace = np.concatenate([block.X @ step for block in design.blocks()])
    parallel, residual = map(np.concatenate, zip(*parts, strict=True))
    return Projection(parallel + trace, residual - trace)
