import numpy as np
import pytest
from numpy.testing import assert_allclose
from oracles import exact_fit, relative_gap, smoothed_lags
from sklearn.linear_model import Ridge

import companion as cp

TABLES = {
    "plain": lambda rng: rng.standard_normal((40, 6)) + 50,
    "smoothed lags": lambda rng: smoothed_lags(rng, 60, 14, sigma=5),
    "mixed units": lambda rng: rng.standard_normal((40, 6)) * np.logspace(-7, 7, 6),
    "wide": lambda rng: rng.standard_normal((8, 14)),
    "wide, mixed units": lambda rng: rng.standard_normal((8, 14)) * np.logspace(-5, 5, 14),
    "wide, smooth": lambda rng: smoothed_lags(rng, 14, 30, sigma=5),
    "duplicates": lambda rng: np.tile(rng.standard_normal((30, 3)), 2),
}


@pytest.mark.parametrize("table", TABLES)
def test_fit_and_path_match_exact_arithmetic(rng, table):
    X = TABLES[table](rng)
    y = (X / X.std(axis=0)).sum(axis=1) + 0.01 * rng.standard_normal(len(X))
    weights, alphas = rng.uniform(0.5, 2, len(X)), [1e-3, 1e-18, 10, 1e-7]
    path = cp.ridge_path(X, y, alphas, sample_weight=weights)
    for alpha, on_path in zip(alphas, path.coefs, strict=True):
        coef, intercept, _ = exact_fit(X, y, alpha, weights)
        fit = cp.RidgeRegression(alpha).fit(X, y, weights)
        assert relative_gap(fit.coef_ * X.std(axis=0), coef * X.std(axis=0)) < 1e-8
        assert relative_gap(on_path * X.std(axis=0), coef * X.std(axis=0)) < 1e-8
        assert_allclose(fit.intercept_, intercept, atol=1e-8)


@pytest.mark.parametrize("intercept", [True, False])
def test_alpha_is_scikit_learns_divided_by_n(intercept):
    X, y = cp.datasets.load_diabetes()
    peer = Ridge(len(y) * 0.3, fit_intercept=intercept).fit(X, y)
    fit = cp.RidgeRegression(0.3, fit_intercept=intercept).fit(X, y)
    assert_allclose(fit.predict(X), peer.predict(X), rtol=1e-9)


def test_no_penalty_is_least_squares():
    X, y = cp.datasets.load_longley()
    assert_allclose(cp.RidgeRegression(0).fit(X, y).coef_, exact_fit(X, y)[0], rtol=1e-13)


def test_standardized_weights_come_back_in_the_users_units():
    X, y = cp.datasets.load_diabetes()
    peer = Ridge(len(y) * 0.3).fit(X / X.std(ddof=0), y)
    fit = cp.RidgeRegression(0.3, standardize=True).fit(X.assign(constant=0.1), y)
    assert_allclose(fit.coef_, [*(peer.coef_ / X.std(ddof=0)), 0])
    assert_allclose(fit.intercept_, peer.intercept_)


def test_very_wide_data_needs_no_gram_matrix(rng):
    X, y = rng.standard_normal((20, 50_000)), rng.standard_normal(20)
    assert relative_gap(cp.RidgeRegression(2).fit(X, y).coef_, Ridge(40).fit(X, y).coef_) < 1e-10


@pytest.mark.parametrize("alpha", [-1, np.nan, np.inf, None])
def test_a_bad_penalty_is_named(alpha):
    with pytest.raises((TypeError, ValueError), match="alpha"):
        cp.RidgeRegression(alpha).fit(*cp.datasets.make_toy(rng=0))


def test_twin_rows_of_a_wide_table_cost_no_accuracy(rng):
    X, y = rng.standard_normal((12, 30)), rng.standard_normal(12)
    X[3] = X[4]
    assert (
        relative_gap(cp.RidgeRegression(1e-10).fit(X, y).coef_, exact_fit(X, y, 1e-10)[0]) < 1e-12
    )
