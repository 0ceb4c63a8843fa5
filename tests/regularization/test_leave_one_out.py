"""Ridge's leave-one-out error against refits without each row, in 120 digits."""

import mpmath
import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.linear_model import RidgeCV

import companion as cp

pytestmark = pytest.mark.filterwarnings("ignore:The (largest|smallest) alpha")

ALPHAS = [0, 1e-15, 1e-4, 1.0]


def refit_errors(X, y, alpha, weights, intercept):
    """Each row's weighted squared error under the fit without it, at the same total penalty."""
    lead = int(intercept)
    with mpmath.workdps(120):
        exact = np.vectorize(lambda value: mpmath.mpf(float(value)), otypes=[object])
        A, b, w = exact(np.c_[np.ones((len(y), lead)), X]), exact(y), exact(weights)
        penalty = np.diag([0] * lead + [w.sum() * max(alpha, 1e-60)] * X.shape[1])
        gram, products, errors = A.T @ (w[:, None] * A) + penalty, A.T @ (w * b), []
        for i in np.flatnonzero(weights):
            rest = mpmath.matrix((gram - w[i] * np.outer(A[i], A[i])).tolist())
            coef = mpmath.lu_solve(rest, list(products - w[i] * b[i] * A[i]))
            errors.append(float(w[i] * (b[i] - A[i] @ np.array(list(coef))) ** 2))
    return np.array(errors)


def problem(kind, rng):
    n, p = (7, 10) if kind.startswith("wide") else (7, 6) if kind == "saturated" else (12, 4)
    X = rng.standard_normal((n, p))
    y = X[:, :3].sum(axis=1) + 0.3 * rng.standard_normal(n)
    if "leverage one" in kind:
        X[:, 3] = np.arange(n) == 5
    if "scaled" in kind:
        X[:, :3] *= [1e7, 1e-9, 1]
    if "twin rows" in kind:
        X[1] = X[0]
    if "close rows" in kind:
        X[1] = X[0] + 1e-5 * X[1]
    if kind == "outlier":
        X[4, 0] = 1e7
    if kind == "duplicate":
        X[:, 3] = X[:, 0]
    if kind == "nearly duplicate":
        X[:, 3] = X[:, 0] + 1e-6 * X[:, 3]
    if kind == "constant":
        X[:, 3] = 0.1
    return X + 1e4 * (kind == "offset"), y


@pytest.mark.filterwarnings("ignore::companion.NotUniqueWarning")
@pytest.mark.parametrize(("weighted", "intercept"), [(0, True), (1, True), (1, False)])
@pytest.mark.parametrize(
    "kind",
    [
        *("tall", "scaled", "leverage one", "leverage one, scaled", "outlier", "offset"),
        *("duplicate", "nearly duplicate", "constant", "saturated"),
        *("wide", "wide, scaled", "wide, twin rows", "wide, close rows"),
    ],
)
def test_the_curve_equals_refits(kind, weighted, intercept, rng):
    X, y = problem(kind, rng)
    weights = rng.uniform(0.1, 9, len(y)) * (np.arange(len(y)) != 2) if weighted else None
    model = cp.RidgeRegression(alphas=ALPHAS, fit_intercept=intercept)
    curve = model.fit(X, y, weights).error_curve_
    weights = np.ones(len(y)) if weights is None else weights
    rows = np.array([refit_errors(X, y, alpha, weights, intercept) for alpha in ALPHAS])
    assert_allclose(curve.errors, rows.sum(axis=1) / weights.sum(), rtol=1e-7)
    stderr = rows.std(axis=1, ddof=1) * rows.shape[1] ** 0.5 / weights.sum()
    assert_allclose(curve.stderr, stderr, rtol=1e-6)


def test_one_row_with_nearly_all_the_weight(rng):
    X, y = problem("tall", rng)
    weights = np.r_[1e9, np.ones(len(y) - 1)]
    curve = cp.RidgeRegression(alphas=[1e-15, 1e-9, 1]).fit(X, y, weights).error_curve_
    want = [refit_errors(X, y, a, weights, True).sum() / weights.sum() for a in curve.alphas]
    assert_allclose(curve.errors, want, rtol=1e-6)


def test_wide_data_with_weights_that_are_all_positive(rng):
    X, y = problem("wide", rng)
    weights = rng.uniform(0.1, 9, len(y))
    curve = cp.RidgeRegression(alphas=ALPHAS[1:]).fit(X, y, weights).error_curve_
    want = [refit_errors(X, y, a, weights, True).sum() / weights.sum() for a in curve.alphas]
    assert_allclose(curve.errors, want, rtol=1e-9)


@pytest.mark.parametrize("shape", [(9000, 60), (40, 300)])
def test_several_targets_and_blocks_agree_with_scikit_learn(shape, rng):
    X = rng.standard_normal(shape)
    X[:, :2] = np.arange(len(X))[:, None] == [3, len(X) - 3]
    Y = X[:, 2:5] * [1, 3, 0.1] + rng.standard_normal((len(X), 3))
    alphas = np.logspace(-3, 2, 11)
    peer = RidgeCV(len(X) * alphas, store_cv_results=True, alpha_per_target=True).fit(X, Y)
    fit = cp.RidgeRegression(alphas=alphas).fit(X, Y)
    assert_allclose([c.errors for c in fit.error_curve_], peer.cv_results_.mean(axis=0), rtol=1e-9)
    assert_allclose(fit.alpha_ * len(X), peer.alpha_)
    assert_allclose(fit.coef_, peer.coef_, atol=1e-10)


def test_standardisation_is_held_fixed(rng):
    X, y = problem("scaled", rng)
    curve = cp.RidgeRegression(alphas=ALPHAS, standardize=True).fit(X, y).error_curve_
    want = [refit_errors(X / X.std(axis=0), y, a, np.ones(len(y)), True).mean() for a in ALPHAS]
    assert_allclose(curve.errors, want, rtol=1e-9)
