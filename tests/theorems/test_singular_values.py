"""The results of "Singular values and diagnosis"."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from linear_models import models
from numpy.linalg import det, lstsq, norm, svd
from numpy.testing import assert_allclose
from scipy import linalg, stats

import companion as cp

seeds, sizes = st.integers(0, 2**32 - 1), st.integers(1, 6)


def centred(X):
    return X - X.mean(axis=0)


@pytest.mark.theorem("thm-svd")
@given(seeds, sizes, sizes, sizes)
def test_greedy_directions_have_orthogonal_images_and_rebuild_the_matrix(seed, n, p, rank):
    rng, m = np.random.default_rng(seed), min(n, p, rank)
    X, V = rng.normal(size=(n, rank)) @ rng.normal(size=(rank, p)), np.empty((p, 0))
    for _ in range(p):
        rest = linalg.null_space(V.T) if V.size else np.eye(p)
        V = np.column_stack([V, rest @ np.linalg.eigh(rest.T @ X.T @ X @ rest)[1][:, -1]])
    s = norm(X @ V, axis=0)
    U = X @ V[:, :m] / s[:m]
    assert_allclose(s[:n], linalg.svdvals(X), atol=1e-8)
    assert_allclose(U.T @ U, np.eye(m), atol=1e-7)
    assert_allclose(U * s[:m] @ V[:, :m].T, X, atol=1e-8)
    assert_allclose(X.T @ X @ V, V * s**2, atol=1e-9)
    v = rng.normal(size=p)
    assert s[-1] - 1e-8 <= norm(X @ v) / norm(v) <= s[0] + 1e-8


@pytest.mark.theorem("thm-direction-variance")
@given(models())
def test_coordinates_are_uncorrelated_and_their_variances_add_up_in_a_contrast(model):
    X, Y = model.X, model.every_response()
    U, s, Vt = svd(X, full_matrices=False)
    weights, c = cp.OLS(fit_intercept=False).fit(X, Y).coef_, model.rng.normal(size=len(s))
    coordinates = weights @ Vt.T
    assert_allclose(coordinates, Y.T @ U / s, atol=1e-9)
    assert_allclose(coordinates.mean(axis=0), Vt @ model.truth, atol=1e-9)
    assert_allclose(np.cov(coordinates.T, bias=True), np.diag((model.sigma / s) ** 2), atol=1e-9)
    assert_allclose(np.var(weights @ c), model.sigma**2 * np.sum((Vt @ c / s) ** 2))


@pytest.mark.theorem("cor-two-ellipses")
@given(models(), st.floats(0.5, 0.99))
def test_axes_and_coverage_of_the_ellipses(model, level):
    X, (n, p), draws = centred(model.X), model.X.shape, 4000
    a, sigma = np.sqrt(stats.chi2.ppf(level, p)), model.sigma
    _, s, Vt = svd(X, full_matrices=False)
    data, confidence = Vt.T * a * s / np.sqrt(n), Vt.T * a * sigma / s  # the tips of the axes
    assert_allclose(data.T @ np.linalg.solve(X.T @ X / n, data) / a**2, np.eye(p), atol=1e-8)
    assert_allclose(confidence.T @ X.T @ X @ confidence / (a * sigma) ** 2, np.eye(p), atol=1e-8)
    Y = (X @ model.truth)[:, None] + model.rng.normal(0, sigma, (n, draws))
    covers = norm((cp.OLS().fit(X, Y).coef_ - model.truth) @ X.T, axis=1) <= a * sigma
    assert stats.binomtest(covers.sum(), draws, level).pvalue > 1e-6


@pytest.mark.theorem("thm-estimable")
@given(models(), st.integers(1, 3))
def test_only_contrasts_orthogonal_to_every_dependency_are_estimable(model, extra):
    rng, m = model.rng, model.X.shape[1]
    X = centred(np.column_stack([model.X, model.X @ rng.normal(size=(m, extra))]))
    model = model._replace(X=X, truth=rng.normal(size=m + extra))
    _, s, Vt = svd(X)
    along, Y = rng.normal(size=m), model.every_response()
    c, other = along @ Vt[:m], along @ Vt[:m] + 0.01 * Vt[-1]
    shortest = lstsq(X, Y, rcond=1e-10)[0]
    solutions = shortest + Vt[m:].T @ rng.normal(size=(extra, Y.shape[1]))
    assert_allclose(X.T @ X @ solutions, X.T @ Y, atol=1e-7)
    assert_allclose(c @ solutions, c @ shortest, atol=1e-9)
    assert_allclose(np.mean(c @ solutions), c @ model.truth, atol=1e-9)
    assert_allclose(np.var(c @ solutions), (model.sigma * norm(along / s[:m])) ** 2)
    assert norm(X.T @ lstsq(X.T, other, rcond=1e-10)[0] - other) > 0.009  # no a has Xᵀa = other

    y = model.response()
    report, w = cp.diagnose(X, y, errors="classical"), lstsq(X, y, rcond=1e-10)[0]
    contrast, sigma = report.contrast(dict(enumerate(c))), (y - X @ w).std(ddof=m + 1)
    assert contrast.estimate == pytest.approx(c @ w)
    assert contrast.stderr == pytest.approx(sigma * norm(along / s[:m]))
    assert not report.contrast(dict(enumerate(other))).estimable


@pytest.mark.theorem("prop-vif-singular")
@given(models(fewest=2))
def test_vifs_and_the_condition_number_bound_each_other(model):
    X = centred(model.X)
    _, s, Vt = svd(X / norm(X, axis=0), full_matrices=False)
    vifs, kappa = cp.vif(X), s[0] / s[-1]
    assert_allclose(vifs, s**-2 @ Vt**2)
    assert vifs.max() <= kappa**2 <= len(s) * vifs.sum()
    assert_allclose(cp.diagnose(X).condition_indices, s[0] / s)


@pytest.mark.theorem("prop-gvif")
@given(seeds, sizes, st.integers(1, 4))
def test_the_gvif_is_a_product_over_angles_in_any_coding(seed, p, d):
    rng, codes = np.random.default_rng(seed), np.arange(40) % (d + 1)
    others = centred(rng.normal(size=(40, p)) + rng.normal(size=(d + 1, p))[codes])
    dummies = centred(np.eye(d + 1)[codes][:, 1:])
    product = np.prod(np.sin(linalg.subspace_angles(dummies, others)) ** -2)
    for F in [dummies, dummies @ rng.normal(size=(d, d))]:
        left = F - others @ lstsq(others, F)[0]
        assert det(F.T @ F) / det(left.T @ left) == pytest.approx(product)
    table = pd.DataFrame(others).assign(factor=pd.Categorical(codes, rng.permutation(d + 1)))
    assert cp.diagnose(table).table["vif"]["factor"] == pytest.approx(product)
    if d == 1:
        assert cp.vif(np.column_stack([dummies, others])).iloc[0] == pytest.approx(product)
