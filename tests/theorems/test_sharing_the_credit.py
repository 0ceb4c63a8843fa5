"""The results of chapter 15."""

from itertools import combinations, permutations
from math import factorial

import numpy as np
import pytest
from hypothesis import given
from linear_models import models
from numpy.testing import assert_allclose
from scipy import stats

import companion as cp
from companion.book.live.credit import credit_against_correlation


def residual(v, columns):
    Z = np.column_stack([np.ones(len(v)), columns])
    return v - Z @ np.linalg.lstsq(Z, v)[0]


def r2(X, y, chosen):
    return 1 - residual(y, X[:, list(chosen)]).var() / y.var()


def subsets(players):
    return [frozenset(S) for size in range(len(players) + 1) for S in combinations(players, size)]


@pytest.mark.theorem("lem-gain")
@given(models())
def test_a_gain_is_the_squared_correlation_with_what_is_new(model):
    X, y = model.X, model.response()
    before = np.flatnonzero(model.rng.random(X.shape[1] - 1) < 0.5) + 1
    new = residual(X[:, 0], X[:, before])
    gain = r2(X, y, [0, *before]) - r2(X, y, before)
    assert_allclose(gain, np.corrcoef(new, y)[0, 1] ** 2, atol=1e-10)


@pytest.mark.theorem("thm-shapley-shares")
@given(models(most=4))
def test_the_mean_over_orders_is_the_weighted_sum_over_subsets(model):
    X, y, p = model.X, model.response(), model.X.shape[1]
    worth = {S: r2(X, y, S) for S in subsets(range(p))}
    gain = {S: worth[S | {0}] - worth[S] for S in subsets(range(1, p))}
    by_orders = np.mean([gain[frozenset(o[: o.index(0)])] for o in permutations(range(p))])
    by_subsets = sum(factorial(len(S)) * factorial(p - 1 - len(S)) * gain[S] for S in gain)
    shares = cp.importance(X * model.rng.uniform(0.1, 9, p), 3 * y, resamples=0).table["shapley"]
    assert_allclose([by_orders, by_subsets / factorial(p)], shares[0], atol=1e-10)
    assert_allclose(shares.sum(), worth[frozenset(range(p))], atol=1e-10)


@pytest.mark.theorem("thm-shapley-unique")
@given(models(most=4))
def test_the_shares_that_the_four_properties_force_are_shapleys(model):
    X, y, players, parts = model.X, model.response(), range(model.X.shape[1]), {}
    for T in subsets(players)[1:]:
        parts[T] = r2(X, y, T) - sum(c for smaller, c in parts.items() if smaller < T)
    forced = [sum(c / len(T) for T, c in parts.items() if j in T) for j in players]
    assert_allclose(cp.importance(X, y, resamples=0).table["shapley"], forced, atol=1e-10)


@pytest.mark.theorem("prop-permutation")
@given(models(most=3))
def test_the_mean_fall_over_all_shuffles_is_twice_the_vif_times_the_unique_r2(model):
    X, y = model.X[:6], model.response()[:6]
    fit = cp.OLS().fit(X, y)
    errors = y - fit.predict(X) + fit.coef_[0] * (X[:, 0] - list(permutations(X[:, 0])))
    fall = np.mean(errors**2) / y.var() - (1 - fit.score(X, y))
    unique = cp.importance(X, y, resamples=0).table["unique"][0]
    assert_allclose(fall, 2 * cp.vif(X).iloc[0] * unique, rtol=1e-6, atol=1e-10)


@pytest.mark.theorem("thm-sample-splitting")
def test_the_winners_t_statistic_follows_students_law_only_on_fresh_rows(rng):
    truth, covariance = np.r_[0.5, np.zeros(9)], 0.3 + 0.7 * np.eye(10)
    same, fresh = [], []
    for _ in range(1000):
        X, y = cp.datasets.make_correlated(16, truth, 0.3, rng=rng)
        j = abs(np.corrcoef(y[:8], X[:8].T)[0, 1:]).argmax()
        for rows, found in (slice(8), same), (slice(8, 16), fresh):
            fit = cp.OLS().fit(X[rows, [j]], y[rows])
            found.append((fit.coef_[0] - covariance[j] @ truth) / fit.stderr_[0])
    assert stats.kstest(fresh, stats.t(6).cdf).pvalue > 0.01
    assert stats.kstest(same, stats.t(6).cdf).pvalue < 1e-9


def test_the_live_figure_shows_the_populations_measures():
    for label, panels in credit_against_correlation().frames.items():
        r = float(label.replace("−", "-"))
        for panel, own, other in zip(panels, (1, 0.5), (0.5, 1), strict=True):
            alone, unique = (own + r * other) ** 2, own**2 * (1 - r**2)
            want = np.array([alone, (alone + unique) / 2, unique]) / (2.25 + r)
            assert_allclose([dot["y"][0] for dot in panel.marks[1::2]], want, atol=1e-4)
