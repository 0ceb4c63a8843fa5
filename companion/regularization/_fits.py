"""The one loss at given penalties, sent to the solver that suits them."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from companion._design import Design, ScaledDesign
from companion._solvers.elastic_net import elastic_net
from companion._solvers.least_squares import least_squares
from companion._solvers.rank import ColumnRank
from companion._solvers.ridge import ridge, ridge_sequence
from companion._types import Array, Indices
from companion._validation import as_vector, check_number
from companion._warnings import warn_dependent, warn_tied


def in_penalty_units(design: Design, standardize: bool) -> tuple[Design, Array]:
    """The design that is penalised, and the factors (p,) that restore the user's units."""
    if not isinstance(standardize, bool | np.bool_):
        raise TypeError(f"standardize must be True or False; got {standardize!r}.")
    if not standardize:
        return design, np.ones(design.p)
    scaled = ScaledDesign.standardized(design)
    return scaled, scaled.scale


class PenalisedFits(NamedTuple):
    """Solutions in the order of the penalties, and what makes any of them arbitrary."""

    coefs: Array  # (alphas, p, k)
    intercepts: Array  # (alphas, k)
    basis: ColumnRank | None  # of the least-squares fit, if a penalty is zero
    ties: Indices  # the columns among which lasso's choice is arbitrary


def penalised_fits(design: Design, alphas: Array, l1_ratio: float) -> tuple[Array, Array]:
    """Weights (alphas, p, k) and intercepts (alphas, k). Warns if any are arbitrary."""
    coefs, intercepts, basis, ties = silent_fits(design, alphas, l1_ratio)
    if basis is not None:
        warn_dependent(design, basis)
    warn_tied(design, ties)
    return coefs, intercepts


def silent_fits(design: Design, alphas: Array, l1_ratio: float) -> PenalisedFits:
    """The fits, with no warning. With an L1 part, positive ``alphas`` may be (alphas, k)."""
    coefs = np.empty((len(alphas), design.p, design.k))
    intercepts = np.empty((len(alphas), design.k))
    basis, ties = None, np.empty(0, dtype=np.intp)
    positive = (alphas if alphas.ndim == 1 else alphas[:, 0]).nonzero()[0]
    if len(positive) < len(alphas):
        fit = least_squares(design)
        coefs[:], intercepts[:], basis = fit.coef, fit.intercept, fit.basis
    if len(positive) and l1_ratio:
        coefs[positive], intercepts[positive], ties = elastic_net(
            design, alphas[positive], l1_ratio
        )
    elif len(positive) == 1:
        coefs[positive[0]], intercepts[positive[0]] = ridge(design, alphas[positive[0]])
    elif len(positive):
        coefs[positive], intercepts[positive] = ridge_sequence(design, alphas[positive])
    return PenalisedFits(coefs, intercepts, basis, ties)


def read_alphas(alphas: ArrayLike) -> Array:
    """A user's list of penalties."""
    penalties = np.array(as_vector(alphas, "alphas").values[:, 0], dtype=float)
    check_number(penalties.min(), "each of alphas")
    return penalties
