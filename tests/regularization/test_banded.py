"""A penalty for each set, against the normal equations and a direct search of the likelihood."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.linalg import null_space
from scipy.optimize import minimize
from sklearn.utils.estimator_checks import parametrize_with_checks

import companion as cp

SETS = {"strong": range(4), "weak": range(4, 10)}


def problem(n, p, rng):
    X = rng.standard_normal((n, p)) + 0.5 * rng.standard_normal((n, 1))
    truth = rng.standard_normal(p) * np.r_[[3] * 4, [0.5] * 6, [0.2] * (p - 10)]
    return X, X @ truth + rng.standard_normal(n), np.minimum((np.arange(p) + 2) // 6, 2)


@parametrize_with_checks(
    [cp.RidgeRegression(sets={"first": [0]})],
    expected_failed_checks=lambda _: {
        "check_sample_weight_equivalence_on_dense_data": "A weighted row counts once."
    },
)
def test_scikit_learn_conventions(estimator, check):
    check(estimator)


@pytest.mark.parametrize("shape", [(80, 14), (40, 70)])
@pytest.mark.parametrize("controls", [[], [12]])
def test_the_penalties_maximise_the_likelihood_and_the_weights_solve_for_them(shape, controls, rng):
    (X, y, owners), n = problem(*shape, rng), shape[0]
    fit = cp.RidgeRegression(sets=SETS, controls=controls).fit(X, y)
    contrasts = null_space(np.c_[np.ones(n), X[:, controls]].T)
    Z, z = contrasts.T @ X, contrasts.T @ y

    def cost(logs):
        A = np.eye(len(z)) + Z / (n * np.exp(logs[owners])) @ Z.T
        return (np.linalg.slogdet(A)[1] + len(z) * np.log(z @ np.linalg.solve(A, z))) / 2

    assert cost(np.log(fit.alpha_)) < minimize(cost, np.zeros(3), bounds=[(-15, 15)] * 3).fun + 0.02
    penalties = n * fit.alpha_[owners]
    penalties[controls] = 0
    assert_allclose(X.T @ (y - fit.predict(X)), penalties * fit.coef_, atol=1e-7)


def test_each_target_is_tuned_alone_whatever_the_units_of_a_set(rng):
    X, y, owners = problem(80, 14, rng)
    Y, units = np.c_[y, X[:, 5] + rng.normal(size=80), np.ones(80)], np.array([1e6, 1, 1e-5])
    together = cp.RidgeRegression(sets=SETS).fit(X * units[owners], Y)
    assert together.alpha_.shape == (3, 3)
    for target in range(3):
        alone = cp.RidgeRegression(sets=SETS).fit(X, Y[:, target])
        assert_allclose(together.coef_[target] * units[owners], alone.coef_, atol=1e-8)


def test_a_set_with_no_noise_left_is_fitted_exactly_and_an_idle_one_is_dropped(rng):
    X = np.c_[rng.standard_normal((50, 9)), np.ones(50)]
    fit = cp.RidgeRegression(sets={"a": range(4), "b": range(4, 9)}).fit(X, X[:, :4].sum(axis=1))
    assert_allclose(fit.coef_, [1] * 4 + [0] * 6, atol=1e-8)


def test_one_set_and_a_prior_on_no_differences_are_ridge_by_the_evidence(rng):
    X, y, _ = problem(80, 14, rng)
    alpha = cp.RidgeRegression("evidence").fit(X, y).alpha_
    assert_allclose(cp.RidgeRegression(sets={"all": range(14)}).fit(X, y).alpha_, alpha, rtol=0.02)


def test_given_penalties_reproduce_a_tuned_fit(rng):
    X, y, _ = problem(80, 10, rng)
    X, sets = pd.DataFrame(X, columns=list("abcdefghij")), {"q": list("jb"), "p": list("acdefghi")}
    tuned = cp.RidgeRegression(sets=sets).fit(X, y)
    alpha = dict(zip(sets, tuned.alpha_, strict=True))
    assert_allclose(cp.RidgeRegression(alpha, sets=sets).fit(X, y).coef_, tuned.coef_)


def test_in_a_filter_a_set_names_inputs(rng):
    x = rng.standard_normal((2000, 2))
    model = cp.RidgeRegression(sets={"real": [0], "idle": [1]})
    fit = cp.LinearFilter(range(10), model).fit(x, x[:, 0] + rng.standard_normal(2000))
    assert fit.estimator_.alpha_[1] > 30 * fit.estimator_.alpha_[0]


@pytest.mark.parametrize(
    ("options", "error", "words"),
    [
        ({"sets": [[0, 1]]}, TypeError, "must be a dict"),
        ({"sets": {"a": []}}, ValueError, "'a' is empty"),
        ({"sets": {"a": [0, 1], "b": [1]}}, ValueError, "overlap: both hold column 1"),
        ({"sets": {"a": [10]}}, ValueError, "no column 10"),
        ({"sets": SETS, "controls": [0]}, ValueError, "holds a control"),
        ({"sets": SETS, "cv": 3}, ValueError, "tuned by the evidence"),
        ({"sets": SETS, "alpha": {"weak": 1}}, ValueError, "each of the sets"),
        ({"sets": SETS, "alpha": 0}, ValueError, "must be positive"),
    ],
)
def test_bad_sets(options, error, words, rng):
    with pytest.raises(error, match=words):
        cp.RidgeRegression(**options).fit(*problem(30, 10, rng)[:2])
