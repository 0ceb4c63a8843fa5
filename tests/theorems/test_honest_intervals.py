"""The results of "Honest intervals"."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from linear_models import models
from numpy.linalg import inv, norm, pinv
from numpy.testing import assert_allclose
from scipy import fft, linalg, signal, stats

import companion as cp
from companion.book.live.intervals import coverage_against_memory
from companion.inference import Estimate

seeds, fractions = st.integers(0, 2**32 - 1), st.floats(-0.95, 0.95)


def every_noise(root):
    """Columns that, taken as equally likely, have mean 0 and the covariance ``root @ root.T``."""
    return np.sqrt(root.shape[1]) * np.hstack([root, -root])


def fit(X, Y, errors="classical"):
    return cp.OLS(fit_intercept=False, errors=errors).fit(X, Y)


@pytest.mark.theorem("thm-sandwich")
@given(models())
def test_the_covariance_under_any_noise_is_the_sandwich(model):
    X, root = model.X, model.rng.standard_normal((len(model.X),) * 2)
    errors = fit(X, (X @ model.truth)[:, None] + every_noise(root)).coef_ - model.truth
    bread, own = inv(X.T @ X), cp.partial_out(X, 0)
    assert_allclose(errors.mean(axis=0), 0, atol=1e-9)
    assert_allclose(
        errors.T @ errors / len(errors), bread @ X.T @ root @ root.T @ X @ bread, atol=1e-9
    )
    assert_allclose(errors[:, 0].var(), norm(own @ root / (own @ own)) ** 2)


@pytest.mark.theorem("prop-hc2")
@given(models())
def test_restored_residuals_average_the_variances_and_hc2_is_unbiased(model):
    X, n = model.X, len(model.X)
    kept = 1 - cp.leverage(X)
    # Column k is the mean restored square of each residual if only row k has noise.
    weights = (np.eye(n) - fit(X, np.eye(n)).predict(X)) ** 2 / kept[:, None]
    assert_allclose([weights.sum(axis=1), weights.diagonal()], [np.ones(n), kept], atol=1e-8)
    robust = fit(X, model.every_response(), "robust")
    assert_allclose((robust.stderr_**2).mean(axis=0), robust.coef_.var(axis=0), rtol=1e-6)


@pytest.mark.theorem("prop-bell-mccaffrey")
@given(models())
def test_the_degrees_of_freedom_match_two_moments(model):
    X, n = model.X, len(model.X)
    a, M = pinv(X)[0], np.eye(n) - X @ pinv(X)
    v = a**2 / M.diagonal()
    df = (a @ a) ** 2 / (v @ M**2 @ v)
    estimates = model.rng.standard_normal((40_000, n)) @ M
    estimates = estimates**2 @ v
    assert_allclose(2 * estimates.mean() ** 2 / estimates.var(), df, rtol=0.08)
    assert df <= (a @ a) ** 2 / (a**4).sum() * (1 + 1e-9)
    robust = fit(X, model.response(), "robust")
    assert_allclose(np.diff(robust.conf_int()[0]) / robust.stderr_[0], 2 * stats.t.ppf(0.975, df))


@pytest.mark.theorem("cor-design-effect")
@given(seeds, st.integers(3, 8), st.integers(1, 6), st.floats(0, 0.99))
def test_clusters_multiply_the_variance_by_the_design_effect(seed, count, m, rho):
    x = np.repeat(np.random.default_rng(seed).standard_normal(count), m)[:, None]
    root = np.kron(np.eye(count), np.linalg.cholesky(rho + (1 - rho) * np.eye(m)))
    slopes = cp.OLS().fit(x, every_noise(root)).coef_
    assert_allclose(slopes.var(), (1 + (m - 1) * rho) / norm(x - x.mean()) ** 2)


@pytest.mark.theorem("prop-spurious-trend")
@given(st.integers(3, 120))
def test_the_classical_variance_of_a_trend_in_a_walk_is_far_too_small(n):
    line = cp.OLS().fit(np.arange(n)[:, None], every_noise(np.tri(n)))
    assert line.coef_.var() >= (1 - 1e-9) / (n - 1)
    assert (line.stderr_**2).mean() <= 2 / (n * (n - 2))
    assert_allclose(line.coef_.var(), 6 * (n**2 + 1) / (5 * n * (n**2 - 1)))


@pytest.mark.theorem("thm-cosines")
@given(st.integers(2, 80))
def test_a_walk_is_uncorrelated_along_cosines(n):
    omega = np.pi * np.arange(n) / n
    cosines = np.cos(np.outer(omega, np.arange(1, n + 1) - 0.5))
    cosines /= norm(cosines, axis=1, keepdims=True)
    assert_allclose(cosines @ cosines.T, np.eye(n), atol=1e-12)
    assert_allclose(cosines, fft.dct(np.eye(n), axis=0, norm="ortho"), atol=1e-12)
    root = cosines[1:] @ np.tri(n)
    assert_allclose(root @ root.T, np.diag(1 / (2 - 2 * np.cos(omega[1:]))), atol=1e-9)


@pytest.mark.theorem("prop-whitening-keeps-filter")
@given(seeds, st.integers(1, 8), st.integers(1, 4), st.floats(-5, 5))
def test_whitened_series_have_the_same_filter_and_the_fresh_noise(seed, p, q, intercept):
    rng = np.random.default_rng(seed)
    h, phi, (x, fresh) = rng.normal(size=p), rng.uniform(-1, 1, q) / q, rng.normal(size=(2, 60))
    taps = np.r_[1, -phi]
    y = intercept + cp.lag_matrix(x, range(p)) @ h + signal.lfilter([1], taps, fresh)
    x_white, y_white = (cp.lag_matrix(u, range(q + 1)) @ taps for u in (x, y))
    left = y_white - intercept * (1 - phi.sum()) - cp.lag_matrix(x_white, range(p)) @ h
    assert_allclose(left[p + q - 1 :], fresh[p + q - 1 :], atol=1e-10)


@pytest.mark.theorem("prop-attenuation")
@given(fractions, fractions, st.floats(0, 3), st.floats(-3, 3))
def test_the_slope_on_a_whitened_noisy_input(rho, phi, tau, h):
    pairs = [linalg.toeplitz([1, rho]), np.eye(2), linalg.toeplitz([1, 0.5])]
    draws = every_noise(np.linalg.cholesky(linalg.block_diag(*pairs)))
    s, eta, noise = draws[1::2] - phi * draws[::2]
    slope = cp.OLS().fit((s + tau * eta)[:, None], h * s + noise).coef_
    kept = 1 + phi**2 - 2 * phi * rho
    assert_allclose(slope, h * kept / (kept + tau**2 * (1 + phi**2)), atol=1e-10)


@pytest.mark.theorem("prop-first-exit")
@given(seeds, st.integers(2, 12), fractions)
def test_first_exits_bound_the_misses_and_the_library_sets_them_to_the_level(seed, p, rho):
    covariance = linalg.toeplitz(rho ** np.arange(p))
    upper = Estimate(np.zeros(p), covariance, np.inf).band(0.9, np.arange(p)[None])[1]
    draws = np.random.default_rng(seed).multivariate_normal(np.zeros(p), covariance, 30_000)
    outside = abs(draws) > upper
    exits = outside[:, 0].sum() + (outside[:, 1:] & ~outside[:, :-1]).sum()
    assert outside.any(axis=1).sum() <= exits <= outside.sum()
    assert 0.085 < exits / len(draws) < 0.108


@pytest.mark.theorem("thm-average-coverage")
@given(models())
def test_the_error_for_filters_from_the_prior_has_the_posterior_covariance(model):
    X, (n, p), sigma = model.X, model.X.shape, model.sigma
    root = model.rng.standard_normal((p, 2 * p))
    K = root @ root.T
    truths, noise = np.split(every_noise(linalg.block_diag(root, sigma * np.eye(n))), [p])
    errors = K @ X.T @ inv(X @ K @ X.T + sigma**2 * np.eye(n)) @ (X @ truths + noise) - truths
    posterior = inv(X.T @ X / sigma**2 + inv(K))
    assert_allclose(errors, posterior @ (X.T @ noise / sigma**2 - inv(K) @ truths), atol=1e-6)
    assert_allclose(errors @ errors.T / errors.shape[1], posterior, atol=1e-7)


def test_the_live_figure_shows_only_the_classical_interval_failing():
    frames = coverage_against_memory().frames.values()
    words = [panels[1].heading.replace(",", "").split() for panels in frames]
    classical, serial = np.array([[int(w[:-1]) for w in own if w[-1] == "%"] for own in words]).T
    assert classical[0] > 92
    assert classical[-1] < 35
    assert serial.min() >= 90
