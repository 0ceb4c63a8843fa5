"""The weights at many penalties, for little more than the cost of one fit."""

from typing import NamedTuple

from numpy.typing import ArrayLike

from companion._design import table_design
from companion._limits import require_room
from companion._threads import one_scipy_thread
from companion._types import Array
from companion.regularization._arguments import read_alphas
from companion.regularization._fits import penalised_fits
from companion.regularization._problem import in_penalty_units


class RegularizationPath(NamedTuple):
    """Fits at several penalties, in the order given.

    ``coefs[i]`` and ``intercepts[i]`` are the ``coef_`` and ``intercept_`` at ``alphas[i]``.

    Examples
    --------
    >>> alphas, coefs, intercepts = cp.ridge_path(*cp.datasets.make_toy(rng=0), [0.1, 1, 10])
    >>> coefs.shape
    (3, 2)
    """

    alphas: Array
    coefs: Array
    intercepts: Array


@one_scipy_thread()
def ridge_path(
    X: ArrayLike,
    y: ArrayLike,
    alphas: ArrayLike,
    *,
    sample_weight: ArrayLike | None = None,
    fit_intercept: bool = True,
    standardize: bool = False,
) -> RegularizationPath:
    """Minimise ``RSS/n + alpha·‖w‖²`` at each of ``alphas``, as ``RidgeRegression`` does.

    Examples
    --------
    >>> X, y = cp.datasets.make_toy(rng=0)
    >>> cp.ridge_path(X, y, [0.05, 5]).coefs.round(1)
    array([[0.6, 1.2],
           [0.3, 0.6]])
    """
    return _path(X, y, alphas, 0.0, sample_weight, fit_intercept, standardize)


@one_scipy_thread()
def lasso_path(
    X: ArrayLike,
    y: ArrayLike,
    alphas: ArrayLike,
    *,
    sample_weight: ArrayLike | None = None,
    fit_intercept: bool = True,
    standardize: bool = False,
) -> RegularizationPath:
    """Minimise ``RSS/n + alpha·‖w‖₁`` exactly at each of ``alphas``, as ``LassoRegression`` does.

    Examples
    --------
    >>> X, y = cp.datasets.make_toy(rng=0)
    >>> cp.lasso_path(X, y, [0.1, 100]).coefs.round(1)
    array([[0. , 1.5],
           [0. , 0. ]])
    """
    return _path(X, y, alphas, 1.0, sample_weight, fit_intercept, standardize)


def _path(
    X: ArrayLike,
    y: ArrayLike,
    alphas: ArrayLike,
    l1_ratio: float,
    sample_weight: ArrayLike | None,
    fit_intercept: bool,
    standardize: bool,
) -> RegularizationPath:
    penalties = read_alphas(alphas)
    table, targets = table_design(X, y, sample_weight, fit_intercept)
    require_room(len(penalties), table.p * table.k, "the path", "Use fewer alphas.")
    design, scale = in_penalty_units(table, standardize)
    coefs, intercepts = penalised_fits(design, penalties, l1_ratio)
    shape = (len(penalties), *targets.shape)
    coefs = (coefs.transpose(0, 2, 1) * scale).reshape(*shape, design.p)
    return RegularizationPath(penalties, coefs, intercepts.reshape(shape))
