"""The one loss at given penalties, sent to the solver that suits them."""

from typing import NamedTuple

import numpy as np

from companion._design import Design
from companion._solvers.elastic_net import elastic_net
from companion._solvers.least_squares import least_squares
from companion._solvers.rank import ColumnRank
from companion._solvers.ridge import ridge, ridge_sequence
from companion._types import Array, Indices
from companion._warnings import warn_dependent, warn_tied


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
