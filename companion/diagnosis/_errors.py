"""The noise model of a report, from what the rows show and what the model says about them."""

import numpy as np

from companion._design import design_of
from companion._solvers.least_squares import LeastSquares, least_squares
from companion._tables.fitted import Fit
from companion._tables.rows import panel_units
from companion._validation import as_vector
from companion.diagnosis._problem import Problem
from companion.inference import LeastSquaresEstimate, Noise, assess_noise
from companion.inference._least_squares import Meat

#: statsmodels' kinds of standard errors, by the start of their names.
_KINDS = {"hc": "robust", "cluster": "clustered", "hac": "serial"}
#: With fewer units than this, clustering leaves too few degrees of freedom to be a default.
_FEWEST_UNITS = 10


def choose_noise(problem: Problem, fit: LeastSquares, errors: str) -> Noise:
    """The noise under ``errors``, where "auto" also heeds a fitted model and a panel's index."""
    design, given = problem.within, problem.model.fit
    dispersion = given.dispersion / problem.weight_unit if given and given.family else None
    if errors != "auto" or design.groups is not None:
        return assess_noise(design, fit, errors, dispersion=dispersion)
    if given and (given.errors != "nonrobust" or given.counted):
        return _own_errors(assess_noise(design, fit, "classical", dispersion=dispersion), given)
    units = panel_units(problem.model.table.X.labels)
    if units is not None and units.max() + 1 >= _FEWEST_UNITS:
        design.groups = units
        noise = assess_noise(design, fit)
        return noise._replace(reason=f"{noise.reason} They are the units of the panel's index.")
    if given and given.family and (plain := _if_sorted(problem, given)) and plain.kind != "serial":
        return assess_noise(design, fit, dispersion=dispersion, by_target=True)
    return assess_noise(design, fit, dispersion=dispersion)


def _if_sorted(problem: Problem, given: Fit) -> Noise | None:
    """The noise of a linear fit to the outcome, if the rows are in order of it.

    The working response hides that order, and its residuals would pass for serial noise.
    """
    steps = np.diff(given.outcome)
    if steps.min() < 0 < steps.max():
        return None
    table = problem.model.table._replace(y=as_vector(given.outcome, "y"), sample_weight=None)
    return assess_noise(design := design_of(table), least_squares(design))


def _own_errors(classical: Noise, given: Fit) -> Noise:
    """A fitted model's own errors. Its covariance V is the sandwich whose meat is ``RVRᵀ``."""
    if given.errors == "nonrobust":
        return classical._replace(reason="The model's own errors, as its rows stand for counts.")
    plain = classical.estimate
    root = plain.bread.rank.full_root()
    matrix = np.pad(root @ given.covariance @ root.T, (1, 0))
    meat = Meat(matrix, np.full(len(plain.coef) + 1, given.df), given.units)
    kinds = [kind for start, kind in _KINDS.items() if given.errors.lower().startswith(start)]
    return classical._replace(
        estimate=LeastSquaresEstimate(
            plain.coef, plain.intercept, plain.bread, plain.sigma, plain.df_resid, meat
        ),
        kind=kinds[0] if kinds else given.errors,
        reason=f"The model's own errors, as it was fitted with cov_type={given.errors!r}.",
    )
