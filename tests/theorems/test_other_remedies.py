"""The results of chapter 10.

Every estimator here is linear in y, so fitting the identity matrix as the targets gives the
matrix A of ``ŵ = Ay``, and from it the exact mean ``AXw`` and covariance ``σ²AAᵀ``.
"""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.linalg import circulant

import companion as cp

seeds = st.integers(0, 2**32 - 1)
sizes = st.integers(1, 6)


def linear_map(estimator, X):
    return estimator.set_params(fit_intercept=False).fit(X, np.eye(len(X))).coef_.T


def excess_variance(A, other):
    """The least, over contrasts of length one, by which A's variance exceeds the other's."""
    return np.linalg.eigvalsh(A @ A.T - other @ other.T).min()


@pytest.mark.theorem("thm-basis-fit")
@given(seeds, sizes, sizes)
def test_a_basis_lowers_variance_and_aims_at_the_nearest_output(seed, m, extra):
    rng = np.random.default_rng(seed)
    X, B = rng.normal(size=(30, m + extra)), rng.normal(size=(m + extra, m))
    A = linear_map(cp.BasisRegression(B), X)
    assert excess_variance(np.linalg.pinv(X), A) > -1e-10
    outside, inside = rng.normal(size=m + extra), B @ rng.normal(size=m)
    assert_allclose(A @ X @ inside, inside, atol=1e-9)
    mean = A @ X @ outside
    assert_allclose(B @ np.linalg.lstsq(B, mean)[0], mean, atol=1e-9)
    assert_allclose((X @ B).T @ X @ (mean - outside), 0, atol=1e-8)
    assert not np.allclose(mean, outside)


@pytest.mark.theorem("thm-pcr-error")
@given(seeds, sizes, st.integers(0, 5))
def test_pcr_pays_variance_for_what_it_keeps_and_bias_for_what_it_drops(seed, m, extra):
    rng = np.random.default_rng(seed)
    X, truth, sigma = rng.normal(size=(30, m + extra)), rng.normal(size=m + extra), rng.random()
    A = linear_map(cp.PrincipalComponentRegression(m), X)
    _, s, Vt = np.linalg.svd(X)
    error = sigma**2 * np.sum(A**2) + np.sum((A @ X @ truth - truth) ** 2)
    assert error == pytest.approx(np.sum((sigma / s[:m]) ** 2) + np.sum((Vt[m:] @ truth) ** 2))


@pytest.mark.theorem("thm-fourier-quotient")
@given(seeds, sizes, st.integers(0, 30))
def test_the_quotient_is_off_by_the_noise_and_the_wrapped_samples(seed, p, extra):
    rng, n = np.random.default_rng(seed), p + extra
    record, h, noise = rng.normal(size=n + p - 1), rng.normal(size=p), rng.normal(size=n)
    x, y = record[p - 1 :], np.convolve(record, h, "valid") + noise
    d = [
        sum(h[k] * (record[p - 1 + t - k] - x[n + t - k]) for k in range(t + 1, p))
        for t in range(n)
    ]
    H = np.fft.fft(cp.fourier_filter(x, y, range(n), method="quotient"))
    assert_allclose(H, np.fft.fft(h, n) + np.fft.fft(noise + d) / np.fft.fft(x), atol=1e-8)


@pytest.mark.theorem("thm-circular-ridge")
@given(seeds, st.integers(2, 40), st.floats(1e-3, 10))
def test_ridge_on_circular_lags_is_a_ratio_of_spectra(seed, n, alpha):
    x, y = np.random.default_rng(seed).normal(size=(2, n))
    h = cp.RidgeRegression(alpha, fit_intercept=False).fit(circulant(x), y).coef_
    F_x, F_y = np.fft.fft([x, y])
    assert_allclose(np.fft.fft(h), F_y * F_x.conj() / n / (abs(F_x) ** 2 / n + alpha), atol=1e-9)


@pytest.mark.theorem("thm-averaging")
@given(seeds, sizes, sizes)
def test_averaging_is_unbiased_and_no_better_than_pooling(seed, p, trials):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(12 * trials, p))
    A = linear_map(cp.AveragedOLS(trials), X)
    assert_allclose(A @ X, np.eye(p), atol=1e-10)
    assert excess_variance(A, np.linalg.pinv(X)) > -1e-10
    alike = np.vstack([rng.permutation(X[:12]) for _ in range(trials)])
    assert_allclose(linear_map(cp.AveragedOLS(trials), alike), np.linalg.pinv(alike), atol=1e-10)


def squared_residual(X, y, w):
    return np.sum((y - X @ w) ** 2)


@pytest.mark.theorem("thm-pls-krylov")
@given(seeds, st.integers(1, 4), st.integers(0, 4))
def test_pls_is_least_squares_in_the_krylov_subspace_and_fits_closer_than_pcr(seed, m, extra):
    rng = np.random.default_rng(seed)
    X, y = rng.normal(size=(30, m + extra)), rng.normal(size=30)
    powers = [np.linalg.matrix_power(X.T @ X / 30, j) @ X.T @ y for j in range(m)]
    B = np.linalg.qr(np.column_stack(powers))[0]
    pls = cp.PartialLeastSquares(m, fit_intercept=False).fit(X, y).coef_
    pcr = cp.PrincipalComponentRegression(m, fit_intercept=False).fit(X, y).coef_
    assert_allclose(pls, B @ np.linalg.lstsq(X @ B, y)[0], atol=1e-8)
    assert squared_residual(X, y, pls) <= squared_residual(X, y, pcr) + 1e-10


@pytest.mark.theorem("thm-pls-krylov")
@given(seeds, st.integers(1, 4))
def test_pls_needs_one_component_for_each_distinct_eigenvalue(seed, m):
    rng = np.random.default_rng(seed)
    U, V = (np.linalg.qr(rng.normal(size=(rows, 3 * m)))[0] for rows in (30, 3 * m))
    X, y = U * np.repeat(np.arange(1, m + 1), 3) @ V.T, rng.normal(size=30)
    pls = cp.PartialLeastSquares(m, fit_intercept=False).fit(X, y).coef_
    assert_allclose(pls, np.linalg.lstsq(X, y)[0], atol=1e-9)


def descend(X, y, step, steps):
    w = np.zeros(X.shape[1])
    for _ in range(steps):
        w = w + step * X.T @ (y - X @ w) / len(y)
    return w


@pytest.mark.theorem("thm-early-stopping")
@given(seeds, sizes, sizes, st.floats(0.01, 1), st.integers(1, 200))
def test_early_stopping_keeps_between_once_and_twice_the_share_of_ridge(seed, n, p, pace, steps):
    rng = np.random.default_rng(seed)
    X, y = rng.normal(size=(n, p)), rng.normal(size=n)
    U, s, Vt = np.linalg.svd(X, full_matrices=False)
    eigenvalues = s**2 / n
    step = pace / eigenvalues[0]
    kept = 1 - (1 - step * eigenvalues) ** steps
    by_ridge = eigenvalues / (eigenvalues + 1 / (step * steps))
    assert_allclose(descend(X, y, step, steps), Vt.T @ (kept * (U.T @ y) / s), atol=1e-9)
    assert np.all(by_ridge - 1e-12 <= kept)
    assert np.all(kept <= 2 * by_ridge + 1e-12)


@pytest.mark.theorem("cor-minimum-norm")
@given(seeds, st.integers(1, 4))
def test_descent_and_ridge_tend_to_the_shortest_solution(seed, rank):
    rng = np.random.default_rng(seed)
    U, V = (np.linalg.qr(rng.normal(size=(rows, rank)))[0] for rows in (5, 9))
    s, y = rng.uniform(1, 2, rank), rng.normal(size=5)
    X, shortest = U * s @ V.T, V @ (U.T @ y / s)
    ridge = cp.RidgeRegression(1e-7, fit_intercept=False).fit(X, y).coef_
    assert_allclose(shortest, np.linalg.lstsq(X, y, rcond=1e-10)[0], atol=1e-9)
    assert_allclose(descend(X, y, 5 / s.max() ** 2, 150), shortest, atol=1e-9)
    assert_allclose(ridge, shortest, atol=1e-5)
