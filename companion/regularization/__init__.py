"""Penalties and the other remedies for correlated predictors (chapters 7, 8, 10 and 11)."""

from companion.regularization._averaged import AveragedOLS
from companion.regularization._basis_functions import BSplines, RaisedCosines
from companion.regularization._basis_regression import BasisRegression
from companion.regularization._components import PartialLeastSquares, PrincipalComponentRegression
from companion.regularization._curve import ErrorCurve, SearchEdgeWarning
from companion.regularization._paths import RegularizationPath, lasso_path, ridge_path
from companion.regularization._penalised import (
    ElasticNetRegression,
    LassoRegression,
    RidgeRegression,
)
from companion.regularization._smooth import SmoothRegression

__all__ = [
    "AveragedOLS",
    "BSplines",
    "BasisRegression",
    "ElasticNetRegression",
    "ErrorCurve",
    "LassoRegression",
    "PartialLeastSquares",
    "PrincipalComponentRegression",
    "RaisedCosines",
    "RegularizationPath",
    "RidgeRegression",
    "SearchEdgeWarning",
    "SmoothRegression",
    "lasso_path",
    "ridge_path",
]
