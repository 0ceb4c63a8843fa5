import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose
from scipy import stats

import companion as cp
from companion.inference import Estimate, combination


def fields(interval):
    return [interval.estimate, interval.stderr, interval.lower, interval.upper]


@pytest.mark.parametrize("unknown", [np.nan, np.inf])
def test_an_unknown_weight_spoils_only_the_contrasts_that_use_it(unknown):
    covariance = np.array([[4, 1, np.nan], [1, 2, np.nan], [np.nan, np.nan, unknown]])
    estimate = Estimate(np.array([3.0, 1, 0]), covariance, np.array([9, 5, 2]))
    both = estimate.contrast(np.array([[1.0, -1, 0], [1, 0, 1]]), 0.9)
    assert_allclose(both.stderr, [2, unknown])
    assert_allclose([both.lower[0], both.upper[0]], stats.t.interval(0.9, 5, 2, 2))
    assert np.isfinite(estimate.band(0.9, np.array([[0, 1, 2]]))[0][:2]).all()
    assert np.isnan(estimate.test(np.array([0, 2])).p)


@pytest.mark.parametrize("correlation", [0, 0.9, 0.999])
def test_a_simultaneous_band_holds_for_each_run_and_little_more(rng, correlation):
    block = correlation ** abs(np.arange(20) - np.arange(20)[:, None])
    runs = rng.permutation(40).reshape(2, 20)
    covariance = np.eye(41)
    covariance[np.ix_(runs[0], runs[0])] = block
    lower, upper = Estimate(np.zeros(41), covariance, np.inf).band(0.95, runs)
    draws = rng.multivariate_normal(np.zeros(41), covariance, 20_000)
    inside = (lower < draws) & (draws < upper)
    for columns in (*runs, [40]):
        assert 0.945 < inside[:, columns].all(axis=1).mean() < 0.965


def test_contrasts_and_tests_are_those_of_statsmodels(rng):
    X, y = cp.datasets.load_diabetes()
    fit, peer, c = cp.OLS().fit(X, y), sm.OLS(y, sm.add_constant(X)).fit(), rng.normal(size=10)
    want = peer.t_test(np.r_[0, c])
    for given in (c, dict(zip(X, c, strict=True)), pd.Series(c, X.columns)[::-1]):
        got = fields(fit.contrast(given, 0.9))
        assert_allclose(got, [*want.effect, *want.sd[0], *want.conf_int(0.1)[0]])
    want, own = peer.f_test(np.eye(11)[5:9]), fit._estimates[0]
    for estimate in (own, Estimate(own.coef, own.covariance, own.df)):
        got = estimate.test(np.arange(4, 8))
        assert_allclose([got.statistic, got.p], [want.fvalue, want.pvalue])


def test_a_sum_of_two_nearly_equal_columns_keeps_its_digits(rng):
    a, d, noise = rng.standard_normal((3, 100))
    twins = cp.OLS().fit(np.c_[a + 1e-9 * d, a - 1e-9 * d], a + noise).contrast([1, 1])
    apart = cp.OLS().fit(np.c_[a, d], a + noise).contrast([1, 0])
    assert_allclose(fields(twins), fields(apart), rtol=1e-5)


def test_estimable_contrasts_of_dependent_columns(rng):
    X = np.c_[np.eye(3)[np.arange(60) % 3], rng.standard_normal(60)]
    Y = X @ rng.standard_normal((4, 2)) + rng.standard_normal((60, 2))
    with pytest.warns(cp.NotUniqueWarning):
        fit = cp.OLS().fit(X, Y)
    want = cp.OLS().fit(X[:, 1:], Y).contrast({0: 1})
    assert_allclose(fields(fit.contrast({1: 1, 0: -1})), fields(want))
    assert np.isnan(fields(fit.contrast({1: 1}))).all()
    full = sm.OLS(Y[:, 0], X).fit()
    for columns, kept in [([0, 1, 2], [3]), ([0, 1], [2, 3]), ([1, 3], [0, 2])]:
        got = fit._estimates[0].test(np.array(columns))
        want = full.compare_f_test(sm.OLS(Y[:, 0], sm.add_constant(X[:, kept])).fit())
        assert_allclose([got.statistic, got.p, got.df_num], want)


@pytest.mark.parametrize(
    ("c", "message"),
    [
        ({"z": 1}, "no column 'z'"),
        ({"b": 1}, "2 columns are called 'b'"),
        ({"a": np.nan}, "must be finite"),
        ({"a": "one"}, "must hold numbers"),
        ({"a": [1, 2]}, "must be one number"),
        ([1, 2], r"shape \(3,\)"),
        ({}, "other than zero"),
    ],
)
def test_a_bad_combination_is_named(c, message):
    with pytest.raises((ValueError, TypeError), match=message):
        combination(c, ["a", "b", "b"], (3,))
