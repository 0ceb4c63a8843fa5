"""Partial least squares against scikit-learn, and the choice of components by cross-validation."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from oracles import relative_gap
from scipy.linalg import hadamard
from sklearn.cross_decomposition import PLSRegression
from sklearn.model_selection import GroupKFold, cross_val_predict
from sklearn.utils.estimator_checks import parametrize_with_checks

import companion as cp
from companion import PartialLeastSquares as PLS
from companion import PrincipalComponentRegression as PCR


@pytest.mark.filterwarnings("ignore::companion.NotUniqueWarning")
@parametrize_with_checks([PLS(), PLS(1, standardize=True), PCR()])
def test_scikit_learn_conventions(estimator, check):
    check(estimator)


@pytest.mark.parametrize("standardize", [False, True])
@pytest.mark.parametrize(("rows", "count"), [(215, 2), (215, 15), (215, 60), (50, 10), (50, 40)])
def test_it_equals_scikit_learn_on_spectra(rows, count, standardize):
    X, y = (np.asarray(part)[:rows] for part in cp.datasets.load_tecator())
    y = y.reshape(rows, -1)[:, 0]
    fit, peer = PLS(count, standardize=standardize), PLSRegression(count, scale=standardize)
    assert relative_gap(fit.fit(X, y).coef_, peer.fit(X, y).coef_[0]) < 1e-7
    assert_allclose(fit.predict(X), peer.predict(X), rtol=1e-8)


def test_components_past_least_squares_change_nothing(rng):
    X, Y = hadamard(16)[:, 1:9], rng.normal(size=(16, 2))
    assert_allclose(PLS(8).fit(X, Y).coef_, cp.OLS().fit(X, Y).coef_)
    a = rng.normal(size=50)
    assert_allclose(PLS(3).fit(np.c_[a, 2 * a + 1e6, np.ones(50)], 3 * a).coef_, [0.6, 1.2, 0])


@pytest.mark.parametrize("make", [PLS, PCR])
@pytest.mark.parametrize("shape", [(60, 8), (30, 50)])
def test_cross_validation_equals_refits_for_each_target(make, shape, rng):
    X = rng.normal(size=shape) * rng.uniform(0.2, 3, shape[1]) + rng.normal(size=(shape[0], 1))
    Y = np.c_[X.mean(axis=1), X[:, 0]] + 0.3 * rng.normal(size=(shape[0], 2))
    groups, folds = np.arange(shape[0]) % 6, GroupKFold(3)
    fit = make(cv=folds, standardize=True).fit(X, Y, groups=groups)
    for target, y in enumerate(Y.T):
        for count in 1, 4, 8:
            guess = cross_val_predict(make(count, standardize=True), X, y, groups=groups, cv=folds)
            assert_allclose(fit.cv_error_[target][count], np.mean((guess - y) ** 2))
        best = int(fit.n_components_[target])
        assert_allclose(fit.cv_error_[target][best], fit.cv_error_[target].min())
        assert_allclose(fit.coef_[target], make(best, standardize=True).fit(X, y).coef_)


def test_the_search_goes_on_while_more_components_help(rng):
    Z = rng.normal(size=(600, 80))
    X, y = Z * np.logspace(0, -5, 80), Z.sum(axis=1) + 0.01 * rng.normal(size=600)
    assert PLS().fit(X, y).score(X, y) > 0.9999


@pytest.mark.parametrize("make", [PLS, PCR])
def test_a_filter_whose_targets_have_their_own_gaps(make):
    h = cp.datasets.damped_cosine(20)
    x, y = cp.datasets.make_filtered(h, 3000, smoothing=1, rng=0)
    Y = np.c_[y, y + 3 * np.random.default_rng(1).normal(size=3000)]
    Y[100:200, 1] = np.nan
    assert relative_gap(cp.LinearFilter(range(20), make()).fit(x, Y).coef_[0].ravel(), h) < 0.3


@pytest.mark.parametrize("count", [2, 3, 4, 8])
def test_a_nearly_singular_table_costs_no_accuracy(count, rng):
    X = rng.normal(size=(500, 3)) @ rng.normal(size=(3, 20)) + 1e-6 * rng.normal(size=(500, 20))
    X[:, 5], y = 2, X[:, 0] + rng.normal(size=500)
    peer = PLSRegression(count, scale=False).fit(X, y)
    assert relative_gap(PLS(count).fit(X, y).coef_, peer.coef_[0]) < (1e-7 if count > 3 else 1e-12)


@pytest.mark.parametrize("shape", [(3000, 20), (3000, 100)], ids=["Gram matrix", "rows"])
def test_a_constant_column_gets_no_weight_beside_tiny_units(shape, rng):
    X = rng.normal(size=shape)
    y, X[:, 3] = X[:, 0] + rng.normal(size=len(X)), 0
    want = PLSRegression(2, scale=False).fit(X, y).coef_[0]
    X *= 1e-20
    X[:, 3] = 0.1
    assert relative_gap(PLS(2).fit(X, y).coef_ * 1e-20, want) < 1e-12
