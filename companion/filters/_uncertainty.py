"""The bands of a fitted estimator, for those estimators that have valid ones."""

import numpy as np

from companion._estimator import LinearModel
from companion._solvers.bands import multiplier, neighbour_correlations
from companion._solvers.rank import ColumnRank
from companion._types import Array, Indices
from companion.ols import OLS
from companion.regularization._smooth import SmoothRegression

WITH_BANDS = (OLS, SmoothRegression)


def margins(estimator: LinearModel, lags: Indices, level: float, simultaneous: bool) -> Array:
    """Half the width of the band, with the shape (targets, channels, lags)."""
    if not isinstance(estimator, WITH_BANDS):
        raise ValueError(
            f"{type(estimator).__name__} has no valid band: its weights are biased by an amount "
            "that it does not estimate. Use the default estimator, cp.SmoothRegression(), or "
            "cp.OLS()."
        )
    stderr = estimator.stderr_.reshape(-1, estimator.n_features_in_ // len(lags), len(lags))
    if isinstance(estimator, SmoothRegression):
        df, neighbours = estimator._band_df, estimator._neighbours if simultaneous else None
    else:
        df, neighbours = np.reshape(estimator.df_resid_, (-1, 1, 1)), None
        if simultaneous:
            neighbours = np.array([_neighbours(basis, lags) for basis in vars(estimator)["_basis"]])
    return stderr * multiplier(level, df, neighbours)


def _neighbours(basis: ColumnRank, lags: Indices) -> Array:
    """The correlations between the least-squares weights of consecutive lags."""
    rows = np.zeros((len(basis.identified), len(basis.independent)))
    rows[basis.independent] = basis.inverse
    own = rows.reshape(len(rows) // len(lags), len(lags), rows.shape[1])
    return neighbour_correlations(own @ own.mT, lags)
