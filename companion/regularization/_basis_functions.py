"""Families of basis functions. Each is called on positions and returns a matrix."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.interpolate import BSpline

from companion._limits import require_room
from companion._types import Array
from companion._validation import as_vector, check_number
from companion.regularization._arguments import check_count


@dataclass(frozen=True)
class BSplines:
    """Piecewise polynomials ``Bⱼ(k) ≥ 0`` with ``Σⱼ Bⱼ(k) = 1``, on evenly spaced knots.

    Calling it on positions, such as lags, gives the matrix (positions, functions). The knots
    run from the least position to the greatest.

    Parameters
    ----------
    n_functions : int
        How many functions: at least ``degree + 1``.
    degree : int
        The degree of the pieces: 0 for steps, 1 for straight lines, 3 for cubics.

    Examples
    --------
    >>> cp.BSplines(3, degree=1)(range(5))
    array([[1. , 0. , 0. ],
           [0.5, 0.5, 0. ],
           [0. , 1. , 0. ],
           [0. , 0.5, 0.5],
           [0. , 0. , 1. ]])
    """

    n_functions: int
    degree: int = 3

    def __post_init__(self) -> None:
        degree = check_count(self.degree, "degree", 0)
        check_count(self.n_functions, f"n_functions, for splines of degree {degree},", degree + 1)

    def __call__(self, positions: ArrayLike) -> Array:
        distance = _distances(positions, self.n_functions)
        pieces = self.n_functions - self.degree
        knots = np.arange(-self.degree, self.n_functions + 1.0).clip(0, pieces)
        splines = BSpline.construct_fast(knots, np.eye(self.n_functions), self.degree)
        return splines(distance * pieces / (distance.max() or 1))


@dataclass(frozen=True)
class RaisedCosines:
    """Bumps ``Bⱼ(k) = (1 + cos(π·(u(k) − j)))/2`` for ``|u(k) − j| ≤ 1``, which sum to one.

    The clock u runs from 0 at the least position to ``n_functions − 1`` at the greatest.
    Calling it on positions, such as lags, gives the matrix (positions, functions).

    Parameters
    ----------
    n_functions : int
        How many bumps: at least 2.
    log_offset : float, optional
        By default the bumps are evenly spaced. With an offset c, they are evenly spaced in
        ``log(k − least position + c)``: narrow at first and wide later, the more so the smaller
        c is. That suits a response that starts sharply and fades slowly.

    Examples
    --------
    >>> cp.RaisedCosines(2)(range(4)).round(2)
    array([[1.  , 0.  ],
           [0.75, 0.25],
           [0.25, 0.75],
           [0.  , 1.  ]])
    """

    n_functions: int
    log_offset: float | None = None

    def __post_init__(self) -> None:
        check_count(self.n_functions, "n_functions", 2)
        if self.log_offset is not None and check_number(self.log_offset, "log_offset") < 1e-100:
            raise ValueError(
                f"log_offset must be positive, or None for even spacing; got {self.log_offset}."
            )

    def __call__(self, positions: ArrayLike) -> Array:
        clock = _distances(positions, self.n_functions)
        if self.log_offset is not None:
            clock = np.log1p(clock / self.log_offset)
        clock = clock * (self.n_functions - 1) / (clock.max() or 1)
        phase = (clock[:, None] - np.arange(self.n_functions)).clip(-1, 1)
        return (1 + np.cos(np.pi * phase)) / 2


def _distances(positions: ArrayLike, n_functions: int) -> Array:
    """How far each position lies beyond the least."""
    values = np.asarray(as_vector(positions, "positions").values[:, 0], dtype=float)
    require_room(max(len(values), n_functions), n_functions, "the basis", "Use fewer functions.")
    return values - values.min()
