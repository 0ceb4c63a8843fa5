"""Principal component regression, on problems built from a known SVD and against a peer."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from oracles import relative_gap
from scipy.linalg import hadamard
from scipy.ndimage import gaussian_filter1d
from sklearn.decomposition import PCA
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import companion as cp
from companion import PrincipalComponentRegression as PCR
from companion._design import LaggedDesign


@pytest.mark.parametrize("count", [1, 3, 7, 10])
@pytest.mark.parametrize(("n", "p"), [(80, 10), (80, 40), (30, 90)])
def test_it_keeps_the_leading_terms_of_a_known_svd(n, p, count, rng):
    U = np.linalg.qr(np.column_stack([np.ones(n), rng.normal(size=(n, 10))]))[0][:, 1:]
    V, s = np.linalg.qr(rng.normal(size=(p, 10)))[0], np.logspace(0, -6, 10)
    Y = rng.normal(size=(n, 2))
    fit = PCR(count).fit(U * s @ V.T, Y)
    assert relative_gap(fit.coef_.T, (V / s)[:, :count] @ U[:, :count].T @ Y) < 1e-8
    assert_allclose(abs(fit.components_ @ V), np.eye(count, 10), atol=1e-8)
    assert_allclose(fit.explained_variance_ratio_, s[:count] ** 2 / (s @ s), rtol=1e-8)


@pytest.mark.parametrize("standardize", [False, True])
@pytest.mark.parametrize(("n", "p"), [(60, 8), (12, 50)])
def test_weights_repeat_rows_as_in_a_pipeline(n, p, standardize, rng):
    X, y = rng.normal(5, rng.uniform(1, 9, p), (n, p)), rng.normal(size=n)
    repeats = rng.integers(0, 4, n)
    peer = make_pipeline(StandardScaler(with_std=standardize), PCA(3), LinearRegression())
    peer.fit(X.repeat(repeats, axis=0), y.repeat(repeats))
    fit = PCR(3, standardize=standardize).fit(X, y, repeats)
    assert_allclose(fit.predict(X), peer.predict(X), atol=1e-10)


def test_all_components_give_least_squares_whatever_the_units(rng):
    a, b = rng.normal(size=(2, 200))
    fit = PCR(2, fit_intercept=False).fit(np.column_stack([1e9 * a, b]), a + b)
    assert_allclose(fit.coef_, [1e-9, 1])
    assert fit.intercept_ == 0


def test_components_beyond_the_rank_get_no_weight(rng):
    a = rng.normal(size=50)
    with pytest.warns(cp.NotUniqueWarning, match="only 1 direction"):
        fit = PCR(2).fit(np.column_stack([a, 2 * a + 1e6]), 3 * a)
    assert_allclose(fit.coef_, [0.6, 1.2])
    assert not fit.components_[1].any()


def test_a_tie_at_the_cut_is_reported(rng):
    with pytest.warns(cp.NotUniqueWarning, match="2 and 3 have the same variance"):
        PCR(2).fit(hadamard(32)[:, 1:], rng.normal(size=32))


def test_a_filter_on_smooth_input_needs_no_rows(monkeypatch):
    x, y = cp.datasets.make_filtered(cp.datasets.damped_cosine(), 20_000, smoothing=3, rng=0)
    peer = make_pipeline(PCA(18, svd_solver="full"), LinearRegression())
    peer.fit(cp.lag_matrix(x, range(60))[59:], y[59:])
    monkeypatch.setattr(LaggedDesign, "blocks", None)
    fit = cp.LinearFilter(range(60), PCR(18)).fit(x, y)
    assert relative_gap(fit.coef_, peer[1].coef_ @ peer[0].components_) < 1e-9


@pytest.mark.parametrize(
    ("count", "error"), [(0, ValueError), (3, ValueError), (0.9, TypeError), (True, TypeError)]
)
def test_a_bad_count_is_refused(count, error):
    with pytest.raises(error, match="n_components"):
        PCR(count).fit(*cp.datasets.make_toy(rng=0))


def table_with_singular_values(rng, n, p, s):
    U = np.linalg.qr(np.c_[np.ones(n), rng.normal(size=(n, len(s)))])[0][:, 1:]
    V = np.linalg.qr(rng.normal(size=(p, len(s))))[0]
    return U * s @ V.T + 0.1, U, V


@pytest.mark.parametrize(("n", "p"), [(900, 600), (600, 900)])
@pytest.mark.parametrize("rank", [4, 100])
def test_a_few_components_of_a_large_table_need_no_gram_matrix(n, p, rank, rng, monkeypatch):
    s, y = 0.8 ** np.arange(rank), rng.normal(size=n)
    X, U, V = table_with_singular_values(rng, n, p, s)
    monkeypatch.setattr("companion.regularization._components.spectrum", None)
    fit = PCR(4).fit(X, y)
    assert relative_gap(fit.coef_, (V / s)[:, :4] @ U[:, :4].T @ y) < 1e-11
    assert_allclose(fit.explained_variance_ratio_, s[:4] ** 2 / (s @ s))
    assert_allclose(fit.predict(X).mean(), y.mean())


def test_ties_in_a_large_table_are_kept_whole_or_reported(rng):
    s, y = np.r_[2, 1, 1, 1, 0.7 ** np.arange(1, 40)], rng.normal(size=900)
    X, U, V = table_with_singular_values(rng, 900, 600, s)
    assert relative_gap(PCR(4).fit(X, y).coef_, (V / s)[:, :4] @ U[:, :4].T @ y) < 1e-11
    with pytest.warns(cp.NotUniqueWarning, match="2 and 3 have the same variance"):
        PCR(2).fit(X, y)


@pytest.mark.parametrize("unit", [1, 1e-20])
def test_leading_components_ignore_offsets_and_constant_columns(unit, rng, monkeypatch):
    s, y = 0.8 ** np.arange(30), rng.normal(size=900)
    X = (table_with_singular_values(rng, 900, 600, s)[0] + 1e8) * unit
    X[:, 3] = 0.1
    U, s, Vt = np.linalg.svd((X - X[0]) - (X - X[0]).mean(axis=0), full_matrices=False)
    if unit == 1:
        monkeypatch.setattr("companion.regularization._components.spectrum", None)
    assert relative_gap(PCR(1).fit(X, y).coef_, Vt[0] * (U[:, 0] @ y) / s[0]) < 1e-11


@pytest.mark.parametrize("model", [PCR(19), cp.RidgeRegression(alphas=[1e-30])])
def test_every_component_of_a_smooth_wide_table_interpolates(model, rng):
    X, y = gaussian_filter1d(rng.normal(size=(20, 60)), 5, truncate=10), rng.normal(size=20)
    assert relative_gap(model.fit(X, y).predict(X), y) < 1e-8
