"""Controls, against partialling out by hand and against refits."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.base import clone
from sklearn.model_selection import KFold

import companion as cp

pytestmark = pytest.mark.filterwarnings("ignore:The (largest|smallest) alpha")

CONTROLS, ALPHAS = [1, 4], [1e-3, 0.03, 1.0]
each_penalty = pytest.mark.parametrize(
    "make", [cp.RidgeRegression, cp.LassoRegression, cp.ElasticNetRegression]
)
each_shape = pytest.mark.parametrize("shape", [(40, 6), (20, 19), (20, 21), (15, 40)])


def problem(shape, rng):
    X = rng.standard_normal(shape) + rng.standard_normal((shape[0], 1)) + 3
    return X, X[:, :3].sum(axis=1) + rng.standard_normal(shape[0]), rng.uniform(1, 3, shape[0])


@each_penalty
@each_shape
@pytest.mark.parametrize("standardize", [False, True])
def test_controls_equal_partialling_out(make, shape, standardize, rng):
    X, y, _ = problem(shape, rng)
    fit = make(0.1, controls=CONTROLS, standardize=standardize).fit(X, y)
    Z, rest = np.c_[np.ones(len(y)), X[:, CONTROLS]], np.delete(X, CONTROLS, axis=1)
    away, scale = np.eye(len(y)) - Z @ np.linalg.pinv(Z), rest.std(axis=0) ** standardize
    coef = make(0.1).fit(away @ rest / scale, away @ y).coef_ / scale
    assert_allclose(np.delete(fit.coef_, CONTROLS), coef, atol=1e-9)
    assert_allclose([fit.intercept_, *fit.coef_[CONTROLS]], np.linalg.lstsq(Z, y - rest @ coef)[0])


@each_penalty
@each_shape
def test_each_fold_fits_the_controls_afresh(make, shape, rng):
    X, y, _ = problem(shape, rng)
    fit = make("cv", alphas=ALPHAS, cv=KFold(4), controls=CONTROLS).fit(X, y)
    for alpha, error in zip(ALPHAS, fit.error_curve_.errors, strict=True):
        model, total = make(alpha, controls=CONTROLS), 0
        for train, test in KFold(4).split(X):
            total += ((model.fit(X[train], y[train]).predict(X[test]) - y[test]) ** 2).sum()
        assert_allclose(error, total / len(y))
    refit = clone(fit).set_params(alpha=fit.alpha_).fit(X, y)
    assert_allclose(fit.coef_, refit.coef_, atol=1e-9)
    assert_allclose(fit.intercept_, refit.intercept_)
    assert len(fit.error_curve_.table()) == shape[1]


@each_shape
@pytest.mark.parametrize("intercept", [True, False])
def test_leave_one_out_counts_the_leverage_of_the_controls(shape, intercept, rng):
    X, y, weights = problem(shape, rng)
    model = cp.RidgeRegression(alphas=ALPHAS, controls=CONTROLS, fit_intercept=intercept)
    errors = model.fit(X, y, weights).error_curve_.errors
    for alpha, error in zip(ALPHAS, errors, strict=True):
        total = 0
        for i in range(len(y)):
            kept = weights * (np.arange(len(y)) != i)
            model.set_params(alpha=alpha * weights.sum() / kept.sum()).fit(X, y, kept)
            total += weights[i] * (model.predict(X)[i] - y[i]) ** 2
        assert_allclose(error, total / weights.sum())


@each_shape
def test_a_row_with_a_control_to_itself_is_as_good_as_absent(shape, rng):
    X, y, _ = problem(shape, rng)
    n, alphas = len(y), np.array(ALPHAS)
    marked = cp.RidgeRegression(alphas=alphas / n, controls=[0]).fit(np.c_[np.eye(n)[0], X], y)
    dropped = cp.RidgeRegression(alphas=alphas / (n - 1)).fit(X[1:], y[1:])
    assert_allclose(marked.error_curve_.errors * n, dropped.error_curve_.errors * (n - 1))


def test_a_factor_is_a_control_by_its_name(rng):
    X = pd.DataFrame({"a": rng.normal(size=90), "site": list("pqr") * 30})
    y = X["a"] + 5 * (X["site"] == "r") + rng.normal(size=90)
    fit = cp.LassoRegression(100, controls="site").fit(X, y)
    assert_allclose(fit.predict(X), y.groupby(X["site"]).transform("mean"))


def test_redundant_controls_are_named_and_harmless(rng):
    X, y, _ = problem((40, 6), rng)
    with pytest.warns(cp.NotUniqueWarning, match="controls 6 are constant"):
        fit = cp.RidgeRegression(controls=[1, 6]).fit(np.c_[X, np.ones(40)], y)
    assert_allclose(fit.coef_[:6], cp.RidgeRegression(controls=[1]).fit(X, y).coef_)


@pytest.mark.parametrize(
    ("controls", "error", "words"),
    [
        ([9], ValueError, "no column 9"),
        (range(6), ValueError, "nothing is penalised"),
        (range(4), ValueError, "fit all 5"),
        ([True, False], TypeError, "by label or position"),
    ],
)
def test_bad_controls(controls, error, words, rng):
    with pytest.raises(error, match=words):
        cp.RidgeRegression(controls=controls).fit(*problem((5, 6), rng))
