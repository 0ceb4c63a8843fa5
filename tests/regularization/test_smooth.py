import numpy as np
import pytest
from numpy.testing import assert_allclose
from oracles import relative_gap, smoothed_lags
from scipy import linalg, stats
from sklearn.base import clone
from sklearn.model_selection import KFold, cross_val_predict
from sklearn.utils.estimator_checks import parametrize_with_checks

import companion as cp
from companion.bayes.priors import difference_matrix

TRUTH = np.exp(-((np.arange(20) - 8) ** 2) / 18)
ESTIMATORS = [cp.SmoothRegression(), cp.SmoothRegression(0), cp.SmoothRegression(0, 0.01)]


def weight_checks(estimator):
    reason = "Weights are precisions: the evidence counts a repeated row as new data."
    tuned = estimator.alpha == "evidence"
    return {"check_sample_weight_equivalence_on_dense_data": reason} if tuned else {}


@parametrize_with_checks(ESTIMATORS, expected_failed_checks=weight_checks)
def test_scikit_learn_conventions(estimator, check):
    check(estimator)


def problem(rng, n=120, noise=0.3):
    X = smoothed_lags(rng, n, len(TRUTH), sigma=1)
    return X, X @ TRUTH + noise * rng.standard_normal(n)


def log_evidence(X, y, K):
    """The density of y under ``N(0, σ²(I + XKXᵀ))``, at the best σ²."""
    shape = np.eye(len(y)) + X @ K @ X.T
    variance = y @ np.linalg.solve(shape, y) / len(y)
    return stats.multivariate_normal(cov=variance * shape).logpdf(y)


@pytest.mark.parametrize("order", [0, 1, 2, 3])
@pytest.mark.parametrize("n", [15, 120])
def test_a_difference_penalty_has_its_closed_form(rng, order, n):
    X, y = problem(rng, n)
    weights = rng.uniform(0.5, 2, n)
    fit = cp.SmoothRegression(order, 0.02).fit(X, y, weights)
    A, D = np.c_[X, np.ones(n)], np.c_[np.diff(np.eye(20), order, axis=0), np.zeros(20 - order)]
    gram = A.T * weights @ A
    inverse = np.linalg.inv(gram + 0.02 * weights.sum() * D.T @ D)
    want = inverse @ (A.T * weights @ y)
    variance = (weights * y) @ (y - A @ want) / (n - 1)
    assert_allclose(np.r_[fit.coef_, fit.intercept_], want, atol=1e-8)
    assert_allclose(fit.stderr_, np.sqrt(variance * inverse.diagonal()[:-1]), rtol=1e-7)
    assert_allclose([fit.df_, fit.alpha_], [np.trace(inverse @ gram) - 1, 0.02], rtol=1e-7)


@pytest.mark.parametrize("order", [1, 2, 3])
def test_uneven_differences_spare_just_the_low_polynomials(order):
    positions = np.array([4, -3, 0, 1, 9, 2, 15])
    images = difference_matrix(positions, order) @ np.vander(positions, order + 1)
    assert_allclose(images[:, 1:], 0, atol=1e-12)
    assert_allclose(images[:, 0], np.prod(np.arange(1, order + 1)))


@pytest.mark.parametrize("order", [0, 1, 2])
def test_a_tuned_penalty_is_near_the_peak_of_the_evidence(rng, order):
    X, y = problem(rng)
    D = np.diff(np.eye(20), order, axis=0)
    free = np.c_[X @ np.vander(np.arange(20), order), np.ones(len(y))]
    contrasts, shape = linalg.null_space(free.T).T, np.linalg.pinv(D.T @ D, rcond=1e-10)
    tuned = cp.SmoothRegression(order).fit(X, y).alpha_
    ours, *others = (
        log_evidence(contrasts @ X, contrasts @ y, shape / (len(y) * alpha))
        for alpha in tuned * np.r_[1, np.logspace(-2, 2, 30)]
    )
    assert ours > max(others) - 0.5


def test_the_default_is_the_posterior_mean_under_the_prior_that_it_reports(rng):
    X, y = problem(rng, 2000)
    fit = cp.SmoothRegression().fit(X, y)
    d, r = abs(np.arange(20)[:, None] - np.arange(20)) / fit.length_, fit.roughness_
    K = np.outer(fit.prior_sd_, fit.prior_sd_) * (np.exp(-(d**2) / 2) + r * np.exp(-d)) / (1 + r)
    X, y = (X - X.mean(axis=0)) / fit.sigma_, (y - y.mean()) / fit.sigma_
    covariance = np.linalg.solve(np.eye(20) + K @ X.T @ X, K)
    assert_allclose(fit.df_, np.trace(covariance @ X.T @ X), rtol=1e-3)
    assert_allclose(fit.coef_, covariance @ X.T @ y, atol=1e-3)
    assert (fit.stderr_ > np.sqrt(covariance.diagonal())).all()
    assert_allclose(fit.sigma_, 0.3, rtol=0.06)


@pytest.mark.parametrize("estimator", [cp.SmoothRegression(), cp.SmoothRegression(2)], ids=repr)
def test_units_origins_and_other_targets_do_not_matter(rng, estimator):
    X, y = problem(rng)
    fit = estimator.fit(X, y)
    want = fit.coef_, fit.stderr_
    Y = np.c_[rng.standard_normal((len(y), 65)), 1e6 * (y + 9)]
    fit = estimator.fit(1e-4 * (X + rng.normal(0, 50, 20)), Y, np.full(len(y), 7.0))
    assert relative_gap([fit.coef_[-1], fit.stderr_[-1]], 1e10 * np.array(want)) < 1e-6


def test_tuning_crosses_the_plateau_of_the_raw_meat_spectra():
    spectra, contents = cp.datasets.load_tecator()
    first = ~spectra.duplicated()
    X, y = spectra[first].to_numpy(), contents["fat"][first].to_numpy()
    folds = KFold(10, shuffle=True, random_state=0)
    models = cp.SmoothRegression(), cp.RidgeRegression("evidence")
    ours, ridge = (np.linalg.norm(cross_val_predict(m, X, y, cv=folds) - y) for m in models)
    assert ours < ridge
    norms = [np.linalg.norm(models[0].fit(X[a], y[a]).coef_) for a, _ in folds.split(X)]
    assert max(norms) < 2 * min(norms)


def test_a_numeric_alpha_alone_penalises_curvature(rng):
    X, y = problem(rng)
    fits = cp.SmoothRegression(alpha=0.1), cp.SmoothRegression(2, 0.1)
    assert np.array_equal(*(fit.fit(X, y).coef_ for fit in fits))


def test_noiseless_rough_weights_are_recovered_exactly(rng):
    X, truth = rng.standard_normal((80, 20)), rng.standard_normal(20)
    assert relative_gap(cp.SmoothRegression().fit(X, X @ truth).coef_, truth) < 1e-10


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"differences": 1.5}, "None or an integer"),
        ({"differences": 4}, "0, 1, 2 or 3"),
        ({"differences": 3}, "more than 3 columns"),
        ({"alpha": "loo"}, "'evidence' or a number"),
        ({"differences": 1, "alpha": 0}, "cp.OLS"),
    ],
)
def test_bad_parameters_are_explained(options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        cp.SmoothRegression(**options).fit(np.eye(3), np.ones(3))


def test_one_column_in_other_units_does_not_hide_the_rest(rng):
    X = rng.standard_normal((200, 4))
    y = X @ [1, 2, -1, 1.5] + 0.6 * rng.standard_normal(200)
    year = np.arange(1950.0, 2021)
    tables = (X * [1, 1e5, 1, 1], y), (np.c_[year, year**2], (year - 1985) ** 2 + y[:71])
    for table in tables:
        fit, exact = cp.SmoothRegression().fit(*table), cp.OLS().fit(*table)
        assert fit.score(*table) > exact.score(*table) - 0.001
        assert_allclose(fit.stderr_, exact.stderr_, rtol=0.1)


@pytest.mark.parametrize("differences", [None, 2])
def test_a_few_long_spectra_are_fitted_about_as_well_as_by_ridge(differences):
    errors = []
    for rng in map(np.random.default_rng, range(3)):
        peaks = np.exp(-(((np.arange(446) - rng.uniform(0, 446, (12, 1))) / 15) ** 2))
        amounts = rng.uniform(0, 1, (221, 5))
        X = (
            50
            + amounts @ rng.uniform(0, 1, (5, 12)) @ peaks
            + 1e-3 * rng.standard_normal((221, 446))
        )
        y = amounts[:, 0] + 0.01 * rng.standard_normal(221)
        models = cp.SmoothRegression(differences), cp.RidgeRegression()
        errors.append([np.std(m.fit(X[:21], y[:21]).predict(X[21:]) - y[21:]) for m in models])
    ours, ridge = np.mean(errors, axis=0)
    assert ours < 1.2 * ridge


def test_no_differences_is_ridge_by_the_evidence():
    data = cp.datasets.load_diabetes()
    ours, ridge = cp.SmoothRegression(0).fit(*data), cp.RidgeRegression("evidence").fit(*data)
    assert_allclose(np.r_[ours.alpha_, ours.coef_], np.r_[ridge.alpha_, ridge.coef_], rtol=1e-6)


def test_a_contrast_comes_from_the_posterior(rng):
    X, y = problem(rng)
    fit, c = cp.SmoothRegression(0, 0.1, fit_intercept=False).fit(X, y), rng.standard_normal(20)
    variance = fit.sigma_**2 * c @ np.linalg.solve(X.T @ X + 12 * np.eye(20), c)
    assert_allclose(
        [fit.contrast(c).estimate, fit.contrast(c).stderr], [c @ fit.coef_, variance**0.5]
    )


def test_groups_are_refused(rng):
    with pytest.raises(ValueError, match="independent rows"):
        cp.SmoothRegression().fit(*problem(rng), groups=np.arange(120) // 10)


@pytest.mark.parametrize("estimator", ESTIMATORS, ids=str)
def test_a_constant_target_with_weighted_rows_has_no_weights(rng, estimator):
    X, levels = rng.standard_normal((100, 5)), rng.random(40)
    fit = clone(estimator).fit(X, np.tile(levels, (100, 1)), sample_weight=rng.random(100))
    assert_allclose(fit.coef_, 0, atol=1e-15)
    assert_allclose(fit.intercept_, levels)
