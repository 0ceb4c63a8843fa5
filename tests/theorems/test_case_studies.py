"""The results of "Case studies"."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import companion as cp


@pytest.mark.theorem("prop-noisy-predictors")
@given(st.integers(0, 2**32 - 1), st.integers(2, 12), st.integers(1, 6), st.floats(0.05, 3))
def test_errors_in_the_predictors_cost_what_ridge_charges(seed, n, p, sd):
    rng = np.random.default_rng(seed)
    X, y = cp.datasets.make_correlated(n, rng.standard_normal(p), 0.8, rng=rng)
    # Every row meets every one of 2p errors, whose mean is zero and whose covariance is sd²·I.
    errors = sd * p**0.5 * np.vstack([np.eye(p), -np.eye(p)])
    measured, response = (X[:, None] + errors).reshape(-1, p), np.repeat(y, 2 * p)

    w, b = rng.standard_normal(p), rng.standard_normal()
    clean, disturbed = np.mean((y - b - X @ w) ** 2), np.mean((response - b - measured @ w) ** 2)
    assert_allclose(disturbed, clean + sd**2 * w @ w)

    best = np.linalg.lstsq(np.column_stack([np.ones(len(measured)), measured]), response)[0]
    ridge = cp.RidgeRegression(sd**2).fit(X, y)
    assert_allclose([ridge.intercept_, *ridge.coef_], best, atol=1e-9)
