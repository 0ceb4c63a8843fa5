"""Ridge regression with a penalty for each set of columns."""

from collections.abc import Hashable, Mapping

import numpy as np

from companion._design import ScaledDesign
from companion._estimator import Fitted
from companion._solvers.banded import tune_penalties
from companion._solvers.ridge import ridge
from companion._types import Indices
from companion._validation import check_number, listed
from companion.regularization._problem import Problem


def banded_ridge(
    problem: Problem, sets: dict[Hashable, Indices], alpha: float | Mapping[Hashable, float] | None
) -> Fitted:
    """Fit at the given penalties, or at tuned ones if ``alpha`` is None."""
    design = problem.design
    penalised = problem.partialled.fit.kept if problem.partialled else np.arange(design.p)
    owners = np.full(problem.original.p, len(sets))  # one more set takes the columns left over
    for number, (name, columns) in enumerate(sets.items()):
        if not np.isin(columns, penalised).all():
            raise ValueError(
                f"The set {listed([name])} holds a control, which has no penalty. Take it out of "
                "sets or out of controls."
            )
        owners[columns] = number
    owners = owners[penalised]
    count = owners.max() + 1
    if alpha is None:
        members = [np.flatnonzero(owners == number) for number in range(count)]
        alphas = tune_penalties(design, members) / design.total_weight
    else:
        alphas = np.tile(_given(alpha, list(sets), count), (design.k, 1))
    coef, intercept = np.empty((design.p, design.k)), np.empty(design.k)
    for own in np.unique(alphas, axis=0):
        # A penalty alpha on a column is a penalty of 1 on that column over √alpha.
        scale, targets = own[owners] ** -0.5, (alphas == own).all(axis=1)
        weights, levels = ridge(ScaledDesign(design, scale), 1.0)
        coef[:, targets], intercept[targets] = scale[:, None] * weights[:, targets], levels[targets]
    coef, intercept = problem.restore(coef, intercept)
    return {"coef_": coef.T, "intercept_": intercept, "alpha_": alphas}


def _given(alpha: object, names: list[Hashable], count: int) -> list[float]:
    if isinstance(alpha, Mapping) and (set(alpha) != set(names) or count > len(names)):
        raise ValueError(
            f"A dict for alpha needs a penalty for each of the sets {listed(names)}, and every "
            "column must be in a set or a control."
        )
    values = [alpha[name] for name in names] if isinstance(alpha, Mapping) else [alpha] * count
    alphas = [check_number(value, "alpha") for value in values]
    if not all(alphas):
        raise ValueError("With sets, alpha must be positive. List unpenalised columns as controls.")
    return alphas
