"""The results of chapter 9, for inputs made by passing white noise through a random kernel."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.linalg import toeplitz
from scipy.stats import ortho_group

import companion as cp

seeds = st.integers(0, 2**32 - 1)
lengths = st.integers(1, 40)
memories = st.integers(0, 12)


def lag_covariance(kernel, p):
    """Σ: the scalar products of delayed copies of the kernel."""
    copies = cp.lag_matrix(np.pad(kernel, p), range(p))[p:]
    return copies.T @ copies


def power(h, n_frequencies):
    return np.abs(np.fft.fft(h, n_frequencies)) ** 2


@pytest.mark.theorem("thm-variance-by-frequency")
@given(seeds, lengths, memories, st.integers(0, 20))
def test_variance_is_the_spectrum_weighted_by_the_response(seed, p, memory, spare):
    rng = np.random.default_rng(seed)
    kernel = rng.standard_normal(memory + 1)
    h = rng.standard_normal(p) + 1j * rng.standard_normal(p)
    size = p + memory + spare

    variance = h.conj() @ lag_covariance(kernel, p) @ h

    assert_allclose(variance, np.mean(power(kernel, size) * power(h, size)))
    assert_allclose(np.linalg.norm(h) ** 2, np.mean(power(h, size)))


@pytest.mark.theorem("thm-eigenvalues-spectrum")
@given(seeds, lengths, memories)
def test_the_eigenvalues_lie_between_the_sorted_values_of_the_spectrum(seed, p, memory):
    kernel = np.random.default_rng(seed).standard_normal(memory + 1)
    spectrum = np.sort(power(kernel, p + memory))[::-1]

    values = np.linalg.eigvalsh(lag_covariance(kernel, p))[::-1]

    rounding = 1e-12 * spectrum[0]
    assert np.all(values <= spectrum[:p] + rounding)
    assert np.all(values >= spectrum[memory:] - rounding)


@pytest.mark.theorem("prop-ridge-ignores-order")
@given(seeds, st.integers(2, 20), st.floats(1e-4, 1))
def test_ridge_follows_any_orthogonal_change_of_the_lags(seed, p, alpha):
    rng = np.random.default_rng(seed)
    x, y = cp.datasets.make_filtered(rng.standard_normal(p), n=200, smoothing=2, rng=rng)
    X = cp.lag_matrix(x, range(p))[p - 1 :]
    h = cp.LinearFilter(range(p), cp.RidgeRegression(alpha)).fit(x, y).coef_
    shuffle_with_signs = rng.permutation(np.eye(p)) * rng.choice([-1, 1], p)

    for Q in (shuffle_with_signs, ortho_group.rvs(p, random_state=rng)):
        assert_allclose(cp.RidgeRegression(alpha).fit(X @ Q, y[p - 1 :]).coef_, Q.T @ h, atol=1e-8)


@pytest.mark.theorem("prop-ar1-spectrum")
@given(lengths, st.floats(0, 0.98), st.floats(0, 1))
def test_an_autoregressive_spectrum_bounds_the_eigenvalues(p, rho, f):
    separations = np.arange(-2000, 2001)
    spectrum = rho ** np.abs(separations) @ np.exp(-2j * np.pi * f * separations)
    eigenvalues = np.linalg.eigvalsh(toeplitz(rho ** np.arange(p)))

    assert_allclose(spectrum, (1 - rho**2) / (1 - 2 * rho * np.cos(2 * np.pi * f) + rho**2))
    assert eigenvalues[0] >= (1 - rho) / (1 + rho) - 1e-12
    assert eigenvalues[-1] <= (1 + rho) / (1 - rho) + 1e-12
