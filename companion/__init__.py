"""Regression with correlated predictors: the companion to the book *Correlated Predictors*."""

from importlib import import_module
from types import ModuleType

from companion import datasets, diagnosis, filters, geometry, ols, regularization
from companion._importance import Importance, importance
from companion._warnings import NotUniqueWarning
from companion.diagnosis import diagnose
from companion.filters import (
    LinearFilter,
    event_input,
    filter_mse,
    fourier_filter,
    lag_matrix,
    on_grid,
)
from companion.geometry import angle, correlation, hat_matrix, leverage, partial_out, project
from companion.ols import OLS, vif
from companion.regularization import (
    AveragedOLS,
    BasisRegression,
    BSplines,
    ElasticNetRegression,
    LassoRegression,
    PartialLeastSquares,
    PrincipalComponentRegression,
    RaisedCosines,
    RidgeRegression,
    SearchEdgeWarning,
    SmoothRegression,
    lasso_path,
    ridge_path,
)

__all__ = [
    "OLS",
    "AveragedOLS",
    "BSplines",
    "BasisRegression",
    "ElasticNetRegression",
    "Importance",
    "LassoRegression",
    "LinearFilter",
    "NotUniqueWarning",
    "PartialLeastSquares",
    "PrincipalComponentRegression",
    "RaisedCosines",
    "RidgeRegression",
    "SearchEdgeWarning",
    "SmoothRegression",
    "angle",
    "correlation",
    "datasets",
    "diagnose",
    "diagnosis",
    "event_input",
    "filter_mse",
    "filters",
    "fourier_filter",
    "geometry",
    "hat_matrix",
    "importance",
    "lag_matrix",
    "lasso_path",
    "leverage",
    "ols",
    "on_grid",
    "partial_out",
    "project",
    "regularization",
    "ridge_path",
    "vif",
]


def __getattr__(name: str) -> ModuleType:
    """Load ``plots``, and with it matplotlib, only when it is used."""
    if name == "plots":
        return import_module("companion.plots")
    raise AttributeError(f"module 'companion' has no attribute {name!r}")
