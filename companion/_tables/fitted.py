"""Read a fitted statsmodels model as the weighted least-squares problem that it solves.

A generalised linear model has the mean ``μ = m(η)`` at ``η = Xw``, and the variance ``V(μ)``. At
its optimum, w is also the least-squares fit of the working response ``η + (y − μ)/m′(η)``, with
the sample weights ``m′(η)²/V(μ)``. The covariance of w, and so its inflation, is that problem's.
"""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from companion._tables.coding import Predictor
from companion._tables.formula import term_predictor
from companion._tables.table import Table, pair_rows
from companion._types import Array, Indices
from companion._validation import as_table

_LEAST_SQUARES = ("OLS", "WLS")
_SUPPORTED = (*_LEAST_SQUARES, "Logit", "Probit", "Poisson", "GLM")


class Fit(NamedTuple):
    """What the least-squares problem does not say about a fitted model."""

    family: str  # such as "Logit" or "GLM (Gamma, Log)"; empty for least squares
    errors: str  # its own kind of standard errors, in statsmodels' words
    covariance: Array  # of its weights, less the intercept
    df: float
    units: float  # the independent pieces behind that covariance
    dispersion: float
    counted: bool  # whether a row stands for several observations
    outcome: Array  # the target itself


def is_fitted_model(X: Any) -> bool:
    """Whether X comes from statsmodels, which need not be installed."""
    return type(X).__module__.startswith("statsmodels.")


def read_fitted(result: Any, groups: Any) -> tuple[Table, Fit]:
    """The weighted design of a fitted model. ``groups`` may name a column of a formula's data."""
    model = getattr(result, "model", result)
    kind = type(model).__name__
    if kind not in _SUPPORTED:
        raise TypeError(
            f"A fitted model must be one of statsmodels' {', '.join(_SUPPORTED)}; got {kind}. "
            "For another model, pass its predictors as X."
        )
    if model is result or not hasattr(result, "bse") or model.exog is None:
        raise TypeError(f"Pass the whole result of {kind}(...).fit(), without a penalty.")
    exog = np.asarray(model.exog, dtype=float)
    constant = np.flatnonzero((exog == exog[0]).all(axis=0) & (exog[0] != 0))[:1]
    if not constant.size:
        raise ValueError(
            "The model has no intercept, and inflation is measured against a model that has one. "
            "Fit it again with sm.add_constant(X), or without '0 +' or '- 1' in its formula."
        )
    kept = np.delete(np.arange(exog.shape[1]), constant)
    labels, data = model.data.row_labels, getattr(model.data, "frame", None)
    if not isinstance(data, pd.DataFrame):
        data = None
    elif len(data) != len(exog):
        data = data.loc[labels] if data.index.is_unique else None
    if isinstance(groups, str):
        if data is None or groups not in data:
            raise ValueError(f"groups={groups!r} names no column of the model's data.")
        groups = data[groups]
    predictors = _predictors(model, kept, data)
    names = [label for one in predictors for label in one.labels]
    X = as_table(exog[:, kept])._replace(names=names, labels=labels)
    family, response, sample_weight = _working_problem(result, kind)
    df = getattr(result, "df_resid_inference", result.df_resid) if result.use_t else np.inf
    covariance = np.asarray(result.cov_params())[np.ix_(kept, kept)]
    table = pair_rows(X, predictors, response, sample_weight, groups)
    units = float(np.min(getattr(result, "n_groups", result.df_resid + 1))) - 1
    counted = bool(np.any(getattr(model, "freq_weights", 1) != 1))
    dispersion = float(result.scale)
    return table, Fit(
        family, result.cov_type, covariance, df, units, dispersion, counted, model.endog
    )


def _predictors(model: Any, kept: Indices, data: pd.DataFrame | None) -> list[Predictor]:
    names = model.exog_names
    spec = getattr(model.data, "model_spec", None) or getattr(model.data, "design_info", None)
    if spec is None:
        return [Predictor(names[j], [names[j]]) for j in kept]
    terms = getattr(spec, "term_name_slices", None) or spec.term_slices  # patsy's, or formulaic's
    named = {} if data is None else dict(data.items())
    return [
        term_predictor(str(term), names[columns], named)
        for term, columns in terms.items()
        if columns.start in kept and names[columns]
    ]


def _working_problem(result: Any, kind: str) -> tuple[str, Array, Array | None]:
    """The model's name, its working response and its working sample weights."""
    from statsmodels.genmod import families

    model = result.model
    if kind in _LEAST_SQUARES:
        return "", model.endog, model.weights if kind == "WLS" else None
    if not getattr(result, "converged", True):
        raise ValueError(
            f"The {kind} fit did not converge, so its weights and their errors mean nothing. Look "
            "for a predictor that separates the outcomes perfectly, or diagnose the predictors "
            "alone with diagnose(X)."
        )
    if kind == "GLM":
        family, prior = model.family, model.iweights * model.n_trials
        kind = f"GLM ({type(family).__name__}, {type(family.link).__name__} link)"
    elif kind == "Poisson":
        family, prior = families.Poisson(), 1
    else:
        family, prior = families.Binomial(getattr(families.links, kind)()), 1
    mean = np.asarray(result.predict())
    linear = model.exog @ np.asarray(result.params)  # without any offset, which has no weight
    response = linear + (model.endog - mean) * family.link.deriv(mean)
    return kind, response, prior * family.weights(mean)
