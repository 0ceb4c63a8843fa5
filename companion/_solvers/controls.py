"""Partial out the controls: regress every other column, and the targets, on them."""

import numpy as np

from companion._design import Design
from companion._design.partialled import ControlDesign, ControlFit, PartialledDesign
from companion._solvers.rank import column_rank
from companion._types import Indices


def partial_out(design: Design, controls: Indices) -> PartialledDesign:
    """The design that remains without the columns ``controls``, given in ascending order.

    A control that is constant, or that the other controls determine, gets a weight of zero.
    """
    regression = ControlDesign(design, controls)
    rank = column_rank(regression)
    whitener = np.zeros((len(controls), len(rank.independent)))
    whitener[rank.independent] = rank.inverse
    x_coef, y_coef = np.hsplit(whitener @ rank.target, [len(regression.kept)])
    means = regression.factor.x_mean
    fit = ControlFit(controls, regression.kept, means, x_coef, y_coef, whitener, design.rows)
    return PartialledDesign(design, fit)
