import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from oracles import exact_fit, largest_alpha, optimality_gap, relative_gap, smoothed_lags
from sklearn.linear_model import ElasticNet

import companion as cp
from companion._design import TableDesign
from companion._solvers.active_set import ActiveSet
from companion._solvers.dual import Dual


def near_duplicates(rng, n, p):
    X = rng.standard_normal((n, p))
    return np.c_[X, X + 10 ** rng.uniform(-16, -2) * rng.standard_normal((n, p))]


def averages(rng, n, p):
    X = rng.standard_normal((n, p))
    return np.c_[X, -X, (X + np.roll(X, 1, axis=1)) / 2]


TABLES = {
    "smoothed lags": lambda rng, n, p: smoothed_lags(rng, n, p, rng.uniform(1, 10)),
    "near duplicates": near_duplicates,
    "averages": averages,
    "wide": lambda rng, n, p: rng.standard_normal((n // 4, 5 * p)),
    "mixed units": lambda rng, n, p: rng.standard_normal((n, p)) * 10 ** rng.uniform(-5, 5, p),
    "binary": lambda rng, n, p: np.c_[rng.integers(0, 2, (10, p)), np.arange(10) % 2],
    "powers": lambda rng, n, p: rng.uniform(0, 1, (n, 1)) ** np.arange(1, p // 4 + 2),
}


@pytest.mark.filterwarnings("ignore::companion.NotUniqueWarning")
@pytest.mark.parametrize("table", TABLES)
@given(seed=st.integers(0, 2**32), l1_ratio=st.sampled_from([1, 0.999999, 0.5]))
def test_the_optimality_conditions_hold(table, seed, l1_ratio):
    rng = np.random.default_rng(seed)
    X = TABLES[table](rng, rng.integers(12, 120), rng.integers(1, 50))
    y = X @ rng.standard_normal(X.shape[1]) + rng.choice([0, 1]) * rng.standard_normal(len(X))
    alpha = largest_alpha(X, y) * 10 ** rng.uniform(-8, 0)
    coef = cp.ElasticNetRegression(alpha, l1_ratio).fit(X, y).coef_
    assert optimality_gap(X, y, coef, alpha, l1_ratio) < 1e-9


def test_a_path_on_two_hundred_smoothed_lags(rng):
    X = smoothed_lags(rng, 5000, 200)
    y = X @ cp.datasets.damped_cosine(200) + 0.1 * rng.standard_normal(5000)
    path = cp.lasso_path(X, y, largest_alpha(X, y) * np.logspace(0, -7, 60))
    for alpha, coef in zip(path.alphas, path.coefs, strict=True):
        assert optimality_gap(X, y, coef, alpha, 1) < 1e-9


@pytest.mark.parametrize("r", [1, 0.5, 0.1])
def test_the_conversion_to_scikit_learn(rng, r):
    X, y = cp.datasets.make_correlated(80, [3, 0, -1, 0, 0.1], 0.3, rng=rng)
    peer = ElasticNet(0.4 * (2 - r) / 2, l1_ratio=r / (2 - r), tol=1e-14).fit(X + 5, y)
    fit = cp.ElasticNetRegression(0.4, r).fit(X + 5, y)
    assert_allclose(np.r_[fit.coef_, fit.intercept_], np.r_[peer.coef_, peer.intercept_])


@pytest.mark.parametrize("alpha", [0.1, 1e-4, 1e-7])
def test_the_order_of_near_duplicates_does_not_matter(rng, alpha):
    a, b, noise = rng.standard_normal((3, 200))
    X, y = np.c_[a, a + 0.001 * b], a + 0.1 * noise
    one, other = (cp.LassoRegression(alpha).fit(Z, y).coef_ for Z in (X, X[:, ::-1]))
    assert_allclose(one, other[::-1], rtol=1e-9)


def test_weights_are_accurate_where_the_gram_matrix_is_not(rng):
    a, b = rng.standard_normal((2, 50))
    X = np.c_[a, a + 1e-6 * b]
    coef = cp.LassoRegression(1e-25).fit(X, b).coef_
    assert_allclose(coef, exact_fit(X, b)[0], rtol=1e-8)


def test_exact_duplicates_get_an_optimum_and_a_warning(rng):
    a, b = rng.standard_normal((2, 200))
    X, y = np.c_[a, b, -a], a + b
    with pytest.warns(cp.NotUniqueWarning, match="not unique: columns 0, 2 "):
        fit = cp.LassoRegression(0.1).fit(X, y)
    assert optimality_gap(X, y, fit.coef_, 0.1, 1) < 1e-12
    shared = cp.ElasticNetRegression(0.1).fit(X, y).coef_
    assert_allclose(shared[0], -shared[2])


def test_dependent_columns_that_leave_no_choice_get_no_warning(rng):
    a, b = rng.standard_normal((2, 200))
    assert cp.LassoRegression(0.1).fit(np.c_[a, 2 * a, b, b], a).coef_.nonzero()[0] == [1]


def test_constant_columns_and_targets(rng):
    X = np.c_[np.full(30, 0.1), rng.standard_normal(30)]
    assert cp.LassoRegression(1e-30, standardize=True).fit(X, X[:, 1]).coef_[0] == 0
    flat = cp.LassoRegression(0.1).fit(X, np.full(30, 7))
    assert (list(flat.coef_), flat.intercept_) == ([0, 0], 7)


def test_a_bad_mixture_is_named():
    with pytest.raises(ValueError, match="l1_ratio must be from 0 to 1"):
        cp.ElasticNetRegression(1, 1.5).fit(*cp.datasets.make_toy(rng=0))


def results_of(owner, name, monkeypatch):
    """A list that collects what a method returns, to show that a shortcut was taken."""
    method, results = getattr(owner, name), []

    def recorded(*arguments):
        results.append(method(*arguments))
        return results[-1]

    monkeypatch.setattr(owner, name, recorded)
    return results


@pytest.mark.parametrize("shape", [(3000, 60), (700, 320)])
def test_deep_fits_on_smoothed_lags_are_exact_alone_and_on_a_path(rng, shape, monkeypatch):
    moves = results_of(ActiveSet, "move_to", monkeypatch)
    X = smoothed_lags(rng, *shape)
    y = X @ cp.datasets.damped_cosine(shape[1]) + 0.1 * rng.standard_normal(len(X))
    path = cp.lasso_path(X, y, largest_alpha(X, y) * np.logspace(-2, -11, 10))
    for alpha, coef in zip(path.alphas, path.coefs, strict=True):
        assert optimality_gap(X, y, coef, alpha, 1) < 2e-12
    assert relative_gap(cp.LassoRegression(path.alphas[6]).fit(X, y).coef_, path.coefs[6]) < 1e-8
    assert any(moves)


@pytest.mark.parametrize("kind", ["plain", "mixed units", "twin rows", "constant column"])
@pytest.mark.parametrize("alpha", [0.1, 1e-9])
def test_an_elastic_net_with_more_weights_than_rows(rng, kind, alpha, monkeypatch):
    solutions = results_of(Dual, "solve", monkeypatch)
    X, y = rng.standard_normal((12, 60)) + rng.standard_normal((12, 1)), rng.standard_normal(12)
    X *= np.logspace(-1, 3, 60) if kind == "mixed units" else 1
    X[0] = X[1] if kind == "twin rows" else X[0]
    X[:, 0] = 3 if kind == "constant column" else X[:, 0]
    coef = cp.ElasticNetRegression(alpha, 0.001).fit(X, y).coef_
    assert np.count_nonzero(coef) > 12
    assert optimality_gap(X, y, coef, alpha, 0.001) < 1e-13
    assert solutions[-1] is not None


@pytest.mark.parametrize(("l1_ratio", "standardize"), [(1, False), (0.9, False), (1, True)])
def test_a_sparse_fit_on_many_columns_needs_no_gram_matrix(rng, monkeypatch, l1_ratio, standardize):
    X = rng.standard_normal((1100, 1000)) + rng.standard_normal((1100, 1)) + 5
    X[:, 7] = X[:, 6] + 0.3 * rng.standard_normal(1100)
    y = X[:, :8] @ [1, 1, 1, 1, 1, 1, -3, 4] + rng.standard_normal(1100)
    X[:, -1], scale = 0.1, X.std(axis=0) if standardize else 1
    monkeypatch.setattr(TableDesign, "_moments", None)
    fit = cp.ElasticNetRegression(0.15, l1_ratio, standardize=standardize).fit(X, y)
    assert optimality_gap(X / scale, y, fit.coef_ * scale, 0.15, l1_ratio) < 1e-12
    assert_allclose(fit.predict(X).mean(), y.mean())


def test_screening_finds_ties_and_gives_way_to_dense_or_empty_fits(rng):
    X = rng.standard_normal((500, 400))
    X[:, 300], y = X[:, 2], X[:, 2] + 0.1 * rng.standard_normal(500)
    with pytest.warns(cp.NotUniqueWarning, match="not unique: columns 2, 300 "):
        cp.LassoRegression(0.1).fit(X, y)
    coef = cp.ElasticNetRegression(1e-4).fit(X, y).coef_
    assert optimality_gap(X, y, coef, 1e-4, 0.5) < 1e-12
    assert_allclose(cp.LassoRegression(100).fit(X, y).predict(X), y.mean())
