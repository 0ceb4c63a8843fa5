"""Absorb a factor of very many levels, without ever making its dummies.

Partialling out a factor subtracts the mean of its level from each row. By chapter 4's theorem,
the other weights and the residuals are those of the fit to what is left: the *within* design.

The other columns meet the factor only through their own level means, which are their projections
on its dummies. So those few columns can stand in for all the dummies, and every VIF and every
dependency is the same as with the dummies themselves.
"""

import numpy as np
from scipy import sparse

from companion._design import Design, TableDesign, design_of
from companion._solvers.rank import column_rank
from companion._tables import Table
from companion._tables.model import Absorbed
from companion._types import Array, Indices
from companion._validation import Numbers


def absorb(table: Table, factor: Absorbed) -> tuple[TableDesign, TableDesign]:
    """The design with stand-ins for the factor after its other columns, and the within design."""
    plain = design_of(table)
    X, between = _within(table.X, factor.codes, table.sample_weight, plain)
    y = None
    if table.y is not None:
        alone = design_of(table._replace(X=table.y, y=None, predictors=()))
        y = _within(table.y, factor.codes, table.sample_weight, alone)[0]
    within = design_of(table._replace(X=X, y=y))
    within.absorbed = factor.codes

    # Two true dummies make sure that the stand-ins are a block, however little the means vary.
    dummies = factor.codes[:, None] == [0, 1]
    means = np.column_stack([between + plain.moments.x_mean, dummies])
    eps = np.append(table.X.eps, [0, 0])
    candidates = Numbers(means, means.shape[1:], range(len(eps)), eps, None)
    kept = column_rank(design_of(table._replace(X=candidates, y=None, predictors=()))).independent
    values = np.hstack([table.X.values, means[:, kept]])
    names = [*table.X.names, *[factor.name] * len(kept)]
    joined = Numbers(values, values.shape[1:], names, np.append(table.X.eps, eps[kept]), None)
    return design_of(table._replace(X=joined, predictors=())), within


def _within(
    columns: Numbers, codes: Indices, sample_weight: Array | None, design: Design
) -> tuple[Numbers, Array]:
    """The columns less their level means, and the level means of the centred columns."""
    rows, summary = np.arange(len(codes)), design.moments
    weights = np.ones(len(codes)) if sample_weight is None else sample_weight
    totals = np.bincount(codes, weights)[codes]
    average = sparse.csr_array((weights / np.where(totals > 0, totals, 1), (codes, rows)))
    left = np.subtract(columns.values, summary.x_mean, order="C")
    between = (average @ left)[codes]
    left -= between
    # What is left carries the rounding of the whole column, and may be nothing else.
    lengths, rounding = (
        np.sqrt(np.einsum("i,ij,ij->j", weights, left, left)),
        design.rounding(summary),
    )
    varies = lengths > rounding
    left *= varies
    eps = np.where(varies, rounding / np.maximum(lengths, rounding), columns.eps)
    return columns._replace(values=left, eps=eps), between
