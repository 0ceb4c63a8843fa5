"""Choosing alpha: the criteria, the range searched, and what a fit keeps."""

import pickle
import tracemalloc

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from oracles import largest_alpha, relative_gap, smoothed_lags
from scipy.linalg import null_space
from scipy.stats import multivariate_normal
from sklearn.base import clone
from sklearn.linear_model import BayesianRidge
from sklearn.utils.estimator_checks import parametrize_with_checks

import companion as cp
from companion.regularization import SearchEdgeWarning, _sparse_search

RIDGES = [cp.RidgeRegression(rule) for rule in ("loo", "gcv", "cv", "evidence")]
TUNED = [*RIDGES, cp.LassoRegression(), cp.ElasticNetRegression()]
each_tuned = pytest.mark.parametrize("model", TUNED, ids=repr)
either_shape = pytest.mark.parametrize("shape", [(60, 6), (25, 40)])
any_edge = pytest.mark.filterwarnings("ignore:The (largest|smallest) alpha")


def problem(shape, rng):
    X = rng.standard_normal(shape) + rng.standard_normal((shape[0], 1))
    return X, 2 * X[:, :3].sum(axis=1) + rng.standard_normal(shape[0])


def failures_by_definition(model):
    reason = "The rule has no folds to set, and counts a weighted row once, unlike its copies."
    unfolded = model.alpha in ("gcv", "evidence")
    return {"check_sample_weight_equivalence_on_dense_data": reason} if unfolded else {}


@any_edge
@pytest.mark.filterwarnings("ignore::companion.NotUniqueWarning")
@parametrize_with_checks(TUNED, expected_failed_checks=failures_by_definition)
def test_scikit_learn_conventions(estimator, check):
    check(estimator)


@any_edge
@either_shape
def test_gcv_and_evidence_equal_their_definitions(shape, rng):
    (X, y), n, alphas = problem(shape, rng), shape[0], np.logspace(-3, 2, 6)
    weights = rng.uniform(0.5, 2, n)
    roots = np.sqrt(weights / weights.mean())
    contrasts = null_space(roots[None])
    Z, z = contrasts.T @ (roots[:, None] * X), contrasts.T @ (roots * y)
    gcv, evidence = (
        cp.RidgeRegression(rule, alphas=alphas).fit(X, y, weights).error_curve_.errors
        for rule in ("gcv", "evidence")
    )
    for i, alpha in enumerate(alphas):
        hat = Z @ np.linalg.solve(Z.T @ Z + n * alpha * np.eye(shape[1]), Z.T)
        assert_allclose(gcv[i], np.sum((z - hat @ z) ** 2) / n / (1 - (hat.trace() + 1) / n) ** 2)
        prior = np.eye(n - 1) + Z @ Z.T / (n * alpha)
        variance = z @ np.linalg.solve(prior, z) / (n - 1)
        density = multivariate_normal(cov=variance * prior).logpdf(z)
        assert_allclose(-(n - 1) / 2 * np.log(2 * np.pi * np.e * evidence[i]), density)


def test_evidence_finds_the_peak_that_bayesian_ridge_does(rng):
    X, y = problem((300, 20), rng)
    flat = dict.fromkeys(["alpha_1", "alpha_2", "lambda_1", "lambda_2"], 0.0)
    peer = BayesianRidge(tol=1e-10, **flat).fit(X, y)
    fit = cp.RidgeRegression("evidence").fit(X, y)
    assert_allclose(fit.alpha_, peer.lambda_ / peer.alpha_ / 300, rtol=0.02)


@each_tuned
@either_shape
@pytest.mark.parametrize("standardize", [False, True])
def test_the_fit_and_its_range_are_refits_at_those_penalties(model, shape, standardize, rng):
    X, y = problem(shape, rng)
    fit = clone(model).set_params(standardize=standardize).fit(X * 7, y)
    curve, best = fit.error_curve_, fit.error_curve_.errors.argmin()
    assert_allclose(curve.errors[curve.alphas == fit.alpha_], curve.errors[best], rtol=1e-9)
    good = curve.errors <= curve.errors[best] + curve.stderr[best]
    inside = (curve.alphas >= curve.alpha_range[0]) & (curve.alphas <= curve.alpha_range[1])
    assert good[inside].all()
    assert not good[(np.convolve(inside, [1, 1, 1], "same") > 0) & ~inside].any()
    refit = clone(fit).set_params(alpha=fit.alpha_).fit(X * 7, y)
    assert_allclose(fit.predict(X), refit.predict(X), atol=1e-9)
    coefs = [refit.set_params(alpha=a).fit(X * 7, y).coef_ for a in curve.alphas[inside]]
    assert_allclose(curve.table()["low"], np.min(coefs, axis=0), atol=1e-9)
    assert_allclose(curve.table()["movement"], np.ptp(coefs, axis=0), atol=1e-9)


@pytest.mark.parametrize("model", TUNED[:-1], ids=repr)
@either_shape
@pytest.mark.parametrize(("x_unit", "y_unit"), [(1e-12, 1), (3e9, 7e-20), (1, 1e30)])
def test_units_only_rescale_the_answer(model, shape, x_unit, y_unit, rng):
    X, y = problem(shape, rng)
    plain, scaled = clone(model).fit(X, y), clone(model).fit(X * x_unit, y * y_unit)
    assert_allclose(scaled.coef_ * x_unit / y_unit, plain.coef_, atol=1e-8)
    unit = x_unit * (y_unit if model.l1_ratio else x_unit)
    assert_allclose(scaled.error_curve_.alphas / unit, plain.error_curve_.alphas, rtol=1e-8)


@any_edge
@each_tuned
def test_each_target_is_tuned_as_if_alone(model, rng):
    X, y = problem((60, 6), rng)
    Y = np.c_[y, 1e6 * (y + 9 * rng.standard_normal(60)), np.full(60, 0.1)]
    together = clone(model).fit(X, Y)
    for target in range(2):
        alone = clone(model).fit(X, Y[:, target])
        assert_allclose(together.alpha_[target], alone.alpha_)
        assert_allclose(together.coef_[target], alone.coef_, rtol=1e-8)
        assert_allclose(together.error_curve_[target].coef_low, alone.error_curve_.coef_low)
    assert together.alpha_[1] > together.alpha_[0]


@each_tuned
@either_shape
def test_rows_of_zero_weight_are_absent_and_the_scale_of_weights_is_irrelevant(model, shape, rng):
    X, y = problem(shape, rng)
    weights = rng.uniform(1, 3, len(y)) * (np.arange(len(y)) % 7 > 0)
    kept = weights > 0
    full = clone(model).fit(X, np.where(kept, y, 1e6), 1e-9 * weights)
    dropped = clone(model).fit(X[kept], y[kept], weights[kept])
    assert_allclose(full.error_curve_.errors, dropped.error_curve_.errors, rtol=1e-7)
    assert_allclose(full.coef_, dropped.coef_, atol=1e-8)


@each_tuned
def test_pure_noise_gets_word_and_next_to_no_weights(model, rng):
    X, noise = rng.standard_normal((200, 5)) * 1e5, rng.standard_normal(200)
    y = noise - 0.99 * cp.OLS().fit(X, noise).predict(X)
    with pytest.warns(SearchEdgeWarning, match="no linear signal"):
        fit = clone(model).fit(X, y)
    assert abs(fit.coef_).max() <= 2e-3 * abs(cp.OLS().fit(X, y).coef_).max()


@each_tuned
def test_no_word_when_the_data_call_for_least_squares_or_leave_nothing_to_choose(model, rng):
    X = rng.standard_normal((50, 3))
    assert_allclose(clone(model).fit(X, X @ [1, -2, 3]).coef_, [1, -2, 3], rtol=1e-8)
    assert_allclose(clone(model).fit(X, np.full(50, 0.1)).coef_, 0, atol=1e-15)
    assert not clone(model).fit(np.full((50, 2), 0.1), X[:, 0]).coef_.any()
    assert clone(model).set_params(alphas=[1e-9, 1]).fit(X, X @ [1, -2, 3]).alpha_ == 1e-9
    assert clone(model).set_params(alphas=[0.5]).fit(X, X[:, 0]).alpha_ == 0.5


@each_tuned
def test_word_when_the_users_grid_stops_too_soon(model, rng):
    X, y = problem((60, 30), rng)
    with pytest.warns(SearchEdgeWarning, match="downwards"):
        assert clone(model).set_params(alphas=[9, 5, 7]).fit(X, y).alpha_ == 5
    with pytest.warns(SearchEdgeWarning, match=r"target\(s\) 0, 1.*upwards"):
        clone(model).set_params(alphas=[0, 1e-5, 1e-4]).fit(X, np.c_[y, -y])


@pytest.mark.parametrize("model", [RIDGES[0], RIDGES[2], *TUNED[-2:]], ids=repr)
@pytest.mark.parametrize("mixing", [[[1e7, 0], [0, 1]], [[1, 1], [0, 1e-5]]])
def test_the_search_reaches_signal_in_a_faint_direction(model, mixing, rng):
    Z = rng.standard_normal((200, 2))
    y = Z.sum(axis=1) + 0.1 * rng.standard_normal(200)
    assert clone(model).fit(Z @ mixing, y).score(Z @ mixing, y) > 0.99


def test_lasso_searches_down_from_the_first_penalty_that_zeroes_everything(rng):
    X = smoothed_lags(rng, 400, 30)
    y = X[:, 4] + 0.1 * rng.standard_normal(400)
    assert_allclose(cp.LassoRegression().fit(X, y).error_curve_.alphas[-1], largest_alpha(X, y))


def test_tuned_fits_give_word_of_arbitrary_weights_once(rng):
    X, y = problem((60, 4), rng)
    X[:, 3] = X[:, 0]
    for model in cp.LassoRegression(), cp.RidgeRegression(alphas=[0]):
        with pytest.warns(cp.NotUniqueWarning) as caught:
            model.fit(X, y)
        assert len(caught) == 1


@pytest.mark.parametrize("model", [RIDGES[0], TUNED[-2]], ids=repr)
def test_a_mapped_table_is_read_in_blocks_and_not_kept(model, rng, tmp_path):
    X = np.lib.format.open_memmap(tmp_path / "X.npy", "w+", shape=(200_000, 40))
    X[:] = rng.standard_normal(X.shape)
    y = X[:, 0] + rng.standard_normal(len(X))
    tracemalloc.start()
    fit = clone(model).fit(X, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < X.nbytes / 3
    assert len(pickle.dumps(fit)) < 20_000
    assert relative_gap(fit.coef_, np.eye(40)[0]) < 0.02


def test_the_table_and_plots_carry_the_names_as_text():
    X, y = cp.datasets.make_toy(rng=0)
    X = pd.DataFrame(X, columns=["$a_$", "b"])
    curve = cp.RidgeRegression(alphas=[0, 0.01, 0.1, 10]).fit(X, y).error_curve_
    table = curve.table()
    assert list(table.index) == ["$a_$", "b"]
    assert list(table) == ["weight", "low", "high", "movement"]  # nothing like significance
    errors, weights = curve.plot(), curve.plot_weights()
    assert_allclose(errors.lines[0].get_ydata(), curve.errors)
    assert_allclose(np.array(weights.collections[0].get_segments())[..., 0], table[["low", "high"]])
    for ax in errors, weights:
        ax.figure.canvas.draw()
        plt.close(ax.figure)


@pytest.mark.parametrize(
    ("model", "error", "words"),
    [
        (cp.RidgeRegression("aic"), ValueError, "'loo', 'gcv', 'cv', 'evidence'"),
        (cp.LassoRegression("loo"), ValueError, "one of 'cv'"),
        (cp.RidgeRegression([1, 2]), TypeError, "alphas="),
        (cp.RidgeRegression(alphas=[1, -1]), ValueError, "each of alphas"),
        (cp.RidgeRegression(alphas=[]), ValueError, "alphas is empty"),
        (cp.RidgeRegression("gcv", cv=3), ValueError, "leaves no rows out"),
    ],
)
def test_bad_parameters(model, error, words):
    with pytest.raises(error, match=words):
        model.fit(*cp.datasets.make_toy(rng=0))


def test_only_a_penalty_too_small_to_resolve_ends_the_lassos_search_quietly(rng, monkeypatch):
    X = smoothed_lags(rng, 200, 30)
    y, solve, calls = X[:, 4] + 0.01 * rng.standard_normal(200), _sparse_search.cross_validate, []

    def fails_in_the_tail(*arguments):
        calls.append(None)
        if len(calls) > 1:
            raise failure("no answer")
        return solve(*arguments)

    monkeypatch.setattr(_sparse_search, "cross_validate", fails_in_the_tail)
    failure = ValueError
    with pytest.raises(ValueError, match="no answer"):
        cp.LassoRegression().fit(X, y)
    failure, calls[:] = _sparse_search.UnresolvedError, []
    assert cp.LassoRegression().fit(X, y).score(X, y) > 0.99


@pytest.mark.parametrize("estimator", [cp.RidgeRegression(), cp.LassoRegression()], ids=repr)
def test_columns_in_unlike_units_do_not_make_a_minimum_look_lucky(estimator):
    curve = estimator.fit(*cp.datasets.load_diabetes()).error_curve_
    assert curve.errors[curve.alphas == curve.alpha] <= curve.errors.min() * (1 + 1e-9)
