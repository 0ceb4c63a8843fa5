"""The results of chapter 11, checked against the joint normal law of the filter and the data."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import linalg, stats

import companion as cp
from companion.book.live.priors import prior_against_length

seeds = st.integers(0, 2**32 - 1)
sizes = st.integers(1, 8)
sigmas = st.floats(0.1, 3)


def random_prior(rng, p):
    root = rng.normal(size=(p, p))
    return root @ root.T + 0.1 * np.eye(p)


def random_table(rng, n, p):
    """Of any rank, zero included."""
    rank = rng.integers(min(n, p) + 1)
    return rng.normal(size=(n, rank)) @ rng.normal(size=(rank, p))


def posterior(X, y, K, sigma):
    """The mean, covariance and log evidence, as the chapter states them."""
    covariance = np.linalg.inv(np.linalg.inv(K) + X.T @ X / sigma**2)
    mean = covariance @ X.T @ y / sigma**2
    J = np.sum((y - X @ mean) ** 2) + sigma**2 * mean @ np.linalg.solve(K, mean)
    volume = np.linalg.slogdet(np.eye(len(K)) + K @ X.T @ X / sigma**2)[1]
    return mean, covariance, -(J / sigma**2 + volume + len(y) * np.log(2 * np.pi * sigma**2)) / 2


@pytest.mark.theorem("thm-posterior")
@given(seeds, sizes, sizes, sigmas)
def test_prior_times_likelihood_is_evidence_times_posterior(seed, n, p, sigma):
    rng = np.random.default_rng(seed)
    X, y, K = random_table(rng, n, p), rng.normal(size=n), random_prior(rng, p)
    mean, covariance, log_evidence = posterior(X, y, K, sigma)

    of_y = stats.multivariate_normal(cov=X @ K @ X.T + sigma**2 * np.eye(n))
    assert log_evidence == pytest.approx(of_y.logpdf(y))
    for h in rng.normal(size=(3, p)):
        joint = stats.multivariate_normal(cov=K).logpdf(h)
        joint += stats.norm(X @ h, sigma).logpdf(y).sum()
        density = stats.multivariate_normal(mean, covariance).logpdf(h)
        assert joint == pytest.approx(log_evidence + density)
    stacked = np.vstack([X / sigma, linalg.cholesky(np.linalg.inv(K))])
    assert_allclose(mean, np.linalg.lstsq(stacked, np.r_[y / sigma, np.zeros(p)])[0], atol=1e-8)


@pytest.mark.theorem("thm-singular-evidence")
@given(seeds, st.integers(4, 12), st.integers(0, 3), st.floats(1e-3, 10))
def test_a_difference_penalty_gives_the_posterior_mean(seed, p, order, alpha):
    rng, n = np.random.default_rng(seed), 30
    X, y, D = rng.normal(size=(n, p)), rng.normal(size=n), np.diff(np.eye(p), order, axis=0)
    vague = np.linalg.inv(n * alpha * D.T @ D + 1e-5 * np.eye(p))

    fit = cp.SmoothRegression(order, alpha, fit_intercept=False).fit(X, y)

    assert_allclose(fit.coef_, posterior(X, y, vague, 1)[0], atol=1e-5)


@pytest.mark.theorem("prop-kernel-form")
@given(seeds, sizes, sizes, sigmas)
def test_both_forms_give_the_posterior_mean_under_a_singular_prior(seed, n, p, sigma):
    rng = np.random.default_rng(seed)
    X, y, root = random_table(rng, n, p), rng.normal(size=n), random_table(rng, p, p)
    K = root @ root.T
    # The filter is root·u, where u has the invertible prior N(0, I).
    mean, _, log_evidence = posterior(X @ root, y, np.eye(p), sigma)
    A, B = X @ K @ X.T + sigma**2 * np.eye(n), K @ X.T @ X + sigma**2 * np.eye(p)

    assert_allclose(K @ X.T @ np.linalg.solve(A, y), root @ mean, atol=1e-6)
    assert_allclose(np.linalg.solve(B, K @ X.T @ y), root @ mean, atol=1e-6)
    assert stats.multivariate_normal(cov=A).logpdf(y) == pytest.approx(log_evidence)


@pytest.mark.theorem("thm-singular-evidence")
@given(seeds, st.integers(4, 8), st.integers(0, 3), sigmas)
def test_the_evidence_of_ever_vaguer_priors_has_the_stated_limit(seed, p, m, sigma):
    rng, n, c = np.random.default_rng(seed), 12, 1e3
    X, y = rng.normal(size=(n, p)), rng.normal(size=n)
    vectors, positive = np.linalg.qr(rng.normal(size=(p, p)))[0], rng.uniform(0.2, 5, p - m)
    penalty = vectors * np.r_[np.zeros(m), positive] @ vectors.T
    h = np.linalg.solve(X.T @ X + penalty, X.T @ y)
    J = np.sum((y - X @ h) ** 2) + h @ penalty @ h
    volume = np.linalg.slogdet(X.T @ X + penalty)[1] - np.log(positive).sum()
    stated = -(J / sigma**2 + volume + (n - m) * np.log(2 * np.pi * sigma**2)) / 2

    K = vectors * np.r_[np.full(m, c**2), sigma**2 / positive] @ vectors.T
    mean, _, vague = posterior(X, y, K, sigma)

    assert vague + m / 2 * np.log(2 * np.pi * c**2) == pytest.approx(stated, abs=1e-4)
    assert_allclose(mean, h, atol=1e-4)


def data_share(X, K, sigma, c):
    """The variance of cᵀĥ over fresh noise, as a fraction of the posterior variance of cᵀh."""
    gain = K @ X.T @ np.linalg.inv(X @ K @ X.T + sigma**2 * np.eye(len(X)))
    return sigma**2 * np.sum((c @ gain) ** 2) / (c @ (K - gain @ X @ K) @ c)


@pytest.mark.theorem("prop-data-share")
@given(seeds, sizes, sizes, sigmas)
def test_the_share_is_a_fraction_and_the_shrinkage_of_a_common_eigenvector(seed, n, p, sigma):
    rng = np.random.default_rng(seed)
    X, h, variances = random_table(rng, n, p), rng.normal(size=p), rng.uniform(0.2, 5, p)
    assert 0 <= data_share(X, random_prior(rng, p), sigma, rng.normal(size=p)) < 1

    eigenvalues, vectors = np.linalg.eigh(X.T @ X / n)
    K = vectors * variances @ vectors.T
    stated = eigenvalues / (eigenvalues + sigma**2 / (n * variances))

    assert_allclose([data_share(X, K, sigma, c) for c in vectors.T], stated, atol=1e-6)
    assert_allclose(posterior(X, X @ h, K, sigma)[0] @ vectors, stated * (h @ vectors), atol=1e-6)


@given(seeds, sizes, st.floats(0.05, 0.95))
def test_the_exponential_kernel_penalises_what_each_weight_adds_to_the_last(seed, p, rho):
    h, K = np.random.default_rng(seed).normal(size=p), linalg.toeplitz(rho ** np.arange(p))
    stated = h[0] ** 2 + np.sum((h[1:] - rho * h[:-1]) ** 2) / (1 - rho**2)
    assert h @ np.linalg.solve(K, h) == pytest.approx(stated)


@given(seeds, sizes, sizes, st.floats(0.5, 3))
def test_the_slope_of_the_evidence_is_the_penalty_less_the_degrees_of_freedom(seed, n, p, sigma):
    rng, step = np.random.default_rng(seed), 1e-3
    X, y, K = random_table(rng, n, p), rng.normal(size=n), random_prior(rng, p)
    mean, covariance, _ = posterior(X, y, K, sigma)
    above, below = (posterior(X, y, K * np.exp(t), sigma)[2] for t in (step, -step))
    stated = mean @ np.linalg.solve(K, mean) - np.trace(covariance @ X.T @ X) / sigma**2
    assert (above - below) / step == pytest.approx(stated, abs=1e-4)


def test_the_live_figure_has_its_greatest_evidence_where_its_error_is_least():
    frames = prior_against_length().frames
    errors = {
        length: np.linalg.norm(np.subtract(*(mark["y"] for mark in right.marks)))
        for length, (_, right) in frames.items()
    }
    assert frames["4"][0].heading.endswith("log evidence 0.0")
    assert min(errors, key=errors.get) == "4"
    assert min(errors["0.3"], errors["10"]) > 2 * errors["4"]
