"""Word that the data do not determine the weights that were returned."""

import sys
import warnings
from pathlib import Path

import numpy as np

from companion._design import Design
from companion._solvers.rank import ColumnRank
from companion._types import Indices, Mask
from companion._validation import listed


class NotUniqueWarning(UserWarning):
    """Other weights fit exactly as well as those returned.

    Examples
    --------
    >>> import warnings
    >>> with warnings.catch_warnings(record=True, action="always") as caught:
    ...     fit = cp.OLS().fit([[1, 2], [2, 4], [4, 8], [5, 10]], [1, 2, 3, 4])
    >>> caught[0].category is cp.NotUniqueWarning
    True
    """


def warn(message: str, category: type[Warning] = UserWarning) -> None:
    """Warn, pointing at the line that called the library."""
    level, frame, package = 2, sys._getframe(1), str(Path(__file__).parent)
    while frame.f_back and frame.f_code.co_filename.startswith(package):
        level, frame = level + 1, frame.f_back
    warnings.warn(message, category, stacklevel=level)


def warn_dependent(design: Design, basis: ColumnRank) -> None:
    """Name the columns whose least-squares weights are not identified, if there are any."""
    if not basis.dependent.size:
        return
    if design.n - design.intercept < design.p:
        intercept = " and an intercept" if design.intercept else ""
        cause = f"{design.n:,} row(s) cannot determine {design.p:,} weight(s){intercept}."
        cure = "Use fewer columns, or a penalty."
    else:
        causes, tangled = [], ~basis.identified
        constant = basis.dependent[~basis.recipes.any(axis=0)]
        tangled[constant] = False
        if constant.size:
            state = "constant" if design.intercept else "all zero"
            causes.append(f"These columns are {state}: {_names(design, constant)}.")
        if tangled.any():
            offset = takes_intercept(design, basis)[basis.recipes.any(axis=0)].any()
            causes.append(
                f"These columns are exactly dependent{', with the intercept' if offset else ''}: "
                f"{_names(design, np.flatnonzero(tangled))}."
            )
        cause, cure = " ".join(causes), "Drop one column from each dependency."
    warn(
        f"{cause} Their weights are not identified: the shortest solution on scaled columns "
        f"is returned, with no standard errors. {cure}",
        NotUniqueWarning,
    )


def takes_intercept(design: Design, basis: ColumnRank) -> Mask:
    """Whether each dependent column needs a constant, besides the independent columns."""
    mean, rounding = design.factor.x_mean, design.rounding(design.factor)
    offset = mean[basis.dependent] - mean[basis.independent] @ basis.recipes
    slack = rounding[basis.dependent] + rounding[basis.independent] @ abs(basis.recipes)
    # Rounding moves the offset as noise of that length moves the intercept of a regression.
    reach = np.linalg.norm(mean[basis.independent] @ basis.inverse)
    return abs(offset) > slack * np.hypot(design.total_weight**-0.5, reach)


def warn_tied(design: Design, ties: Indices) -> None:
    """Name the columns among which lasso's choice is arbitrary, if there are any."""
    if ties.size:
        warn(
            f"The lasso solution is not unique: columns {_names(design, ties)} are exactly "
            "dependent and can trade weight at no cost. One optimal solution is returned. Drop "
            "the redundant columns, or use ElasticNetRegression, which shares the weight.",
            NotUniqueWarning,
        )


def _names(design: Design, columns: Indices) -> str:
    return listed([design.columns.names[j] for j in np.sort(columns)], most=30)
