"""The results of "One coefficient at a time"."""

import numpy as np
import pytest
from hypothesis import given
from linear_models import models
from numpy.linalg import inv, lstsq, norm
from numpy.testing import assert_allclose
from scipy import stats

import companion as cp


def residual_columns(X):
    return np.column_stack([cp.partial_out(X, j) for j in range(X.shape[1])])


@pytest.mark.theorem("lem-residual-column")
@given(models())
def test_a_residual_column_is_in_the_span_and_meets_only_its_own_column(model):
    X, own = model.X, residual_columns(model.X)
    assert np.all(norm(own, axis=0) > 1e-6 * norm(X, axis=0))
    assert_allclose(X @ lstsq(X, own)[0], own, atol=1e-9)
    assert_allclose(own.T @ X, np.diag(norm(own, axis=0) ** 2), atol=1e-9)


@pytest.mark.theorem("thm-frisch-waugh-lovell")
@given(models(fewest=2))
def test_each_weight_is_the_slope_on_its_residual_column(model):
    X, y = model.X, model.response()
    w = lstsq(X, y)[0]
    for j, own in enumerate(residual_columns(X).T):
        y_left = cp.project(y, np.delete(X, j, axis=1)).residual
        assert_allclose([own @ y / (own @ own), own @ y_left / (own @ own)], w[j], atol=1e-9)
        assert_allclose(y_left - w[j] * own, y - X @ w, atol=1e-9)


@pytest.mark.theorem("thm-one-weight-variance")
@given(models())
def test_the_variance_is_set_by_the_length_of_the_residual_column(model):
    X, squares = model.X, norm(residual_columns(model.X), axis=0) ** 2
    weights = cp.OLS(fit_intercept=False).fit(X, model.every_response()).coef_
    assert_allclose(weights.var(axis=0), model.sigma**2 / squares)
    assert_allclose(np.diag(inv(X.T @ X)), 1 / squares)


@pytest.mark.theorem("cor-variance-factors")
@given(models(fewest=2))
def test_the_four_factors_and_the_bound_from_a_pair(model):
    X, (n, p) = model.X, model.X.shape
    factors, r = cp.vif(X).to_numpy(), np.corrcoef(X.T) - np.eye(p)
    weights = cp.OLS().fit(X, model.every_response()).coef_
    assert_allclose(weights.var(axis=0), model.sigma**2 * factors / (n * X.var(axis=0)))
    assert np.all(factors * (1 - r**2) >= 1 - 1e-9)
    assert_allclose(cp.vif(X[:, :2]), 1 / (1 - r[0, 1] ** 2))


@pytest.mark.theorem("prop-sum-and-difference")
@given(models(fewest=2, most=2))
def test_the_variances_of_the_sum_and_the_difference(model):
    X = (model.X - model.X.mean(axis=0)) / model.X.std(axis=0)
    r = np.corrcoef(X.T)[0, 1]
    first, second = cp.OLS().fit(X, model._replace(X=X).every_response()).coef_.T
    assert_allclose(np.var(first + second), 2 * model.sigma**2 / (len(X) * (1 + r)))
    assert_allclose(np.var(first - second), 2 * model.sigma**2 / (len(X) * (1 - r)))


def f_statistic(X, responses, m):
    """F for the last m columns, from the residuals of the two fits."""
    n, p = X.shape
    full, smaller = (
        norm(responses - A @ lstsq(A, responses)[0], axis=0) ** 2 for A in (X, X[:, :-m])
    )
    return ((smaller - full) / m) / (full / (n - p))


@pytest.mark.theorem("thm-f-test")
@pytest.mark.parametrize(("n", "m"), [(6, 1), (7, 3), (40, 2)])
def test_f_has_its_distribution_when_the_weights_tested_are_zero(n, m):
    rng = np.random.default_rng(n)
    X = rng.standard_normal((n, 4)) + 10 * rng.standard_normal((n, 1))
    responses = X[:, :-m].sum(axis=1, keepdims=True) + 3 * rng.standard_normal((n, 20_000))
    assert stats.kstest(f_statistic(X, responses, m), stats.f(m, n - 4).cdf).statistic < 0.015


@pytest.mark.theorem("thm-f-test")
@given(models(fewest=2))
def test_f_is_set_by_the_residual_columns_and_is_t_squared_for_one(model):
    X, y, (n, p) = model.X, model.response(), model.X.shape
    fit = cp.OLS(fit_intercept=False).fit(X, y)
    for m in range(1, p):
        F, test = f_statistic(X, y, m), fit.test(range(p - m, p))
        own = X[:, -m:] - X[:, :-m] @ lstsq(X[:, :-m], X[:, -m:])[0]
        assert_allclose(norm(own @ fit.coef_[-m:]) ** 2 / (m * fit.sigma_**2), F, atol=1e-8)
        assert_allclose([test.statistic, test.p], [F, stats.f.sf(F, m, n - p)], atol=1e-7)
    assert_allclose(f_statistic(X, y, 1), (fit.coef_[-1] / fit.stderr_[-1]) ** 2, atol=1e-8)
