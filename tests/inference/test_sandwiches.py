"""Each covariance against statsmodels, or against its definition in n × n matrices."""

import pickle

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose
from scipy import stats
from scipy.signal import lfilter

import companion as cp
from companion._design import table_design
from companion._solvers.least_squares import least_squares
from companion.inference import _clusters, _serial, assess_noise


def bell_mccaffrey(X, y, groups):
    """The CR2 covariance and each weight's degrees of freedom, as they are defined."""
    influence = np.linalg.pinv(X).T
    M = np.eye(len(y)) - X @ influence.T
    spreads = []
    for own in (groups == g for g in np.unique(groups)):
        values, vectors = np.linalg.eigh(M[np.ix_(own, own)])
        root = vectors * np.where(values > 1e-9, abs(values) + 1e-99, np.inf) ** -0.5 @ vectors.T
        spreads.append(M[:, own] @ root @ influence[own])
    scores, each = y @ np.array(spreads), np.transpose(spreads, (2, 0, 1))
    values = np.linalg.eigvalsh(each @ each.mT)
    return scores.T @ scores, values.sum(axis=1) ** 2 / (values**2).sum(axis=1)


def table(rng, n, p=3):
    X = rng.lognormal(size=(n, p)) + 100
    return X, X.sum(axis=1) + (X[:, 0] - 100) * rng.standard_normal(n)


def noise_of(X, y, errors, weights=None, groups=None, absorbed=None, **options):
    design = table_design(X, y, weights, True, groups)[0]
    design.absorbed = absorbed
    return assess_noise(design, least_squares(design), errors, **options)


@pytest.mark.parametrize("n", [40, 150_000])
@pytest.mark.parametrize("intercept", [True, False])
def test_robust_errors_are_statsmodels_hc2(rng, n, intercept):
    X, y = table(rng, n)
    weights, Y = rng.uniform(0.1, 3, n) * (np.arange(n) != 7), np.c_[y, y[::-1]]
    fit = cp.OLS(fit_intercept=intercept, errors="robust").fit(X, Y, weights)
    used, full = weights > 0, sm.add_constant(X) if intercept else X
    for j in range(2):
        peer = sm.WLS(Y[used, j], full[used], weights[used]).fit(cov_type="HC2")
        assert_allclose(fit.summary().loc[j].stderr, peer.bse, rtol=1e-7)
        want = peer.f_test(np.eye(full.shape[1])[-2:]).fvalue
        assert_allclose(fit.test([1, 2]).statistic[j], want, rtol=1e-7)


@pytest.mark.parametrize(("n", "rtol"), [(12, 1e-7), (200, 1e-7), (600, 5e-3)])
def test_robust_degrees_of_freedom_are_bell_and_mccaffreys(rng, n, rtol):
    X, y = table(rng, n)
    fit = cp.OLS(errors="robust").fit(X, y)
    covariance, df = bell_mccaffrey(np.c_[X, np.ones(n)], y, np.arange(n))
    assert_allclose(fit._estimates[0].all_df, df, rtol=rtol)
    want = stats.t.interval(0.9, df[:3], fit.coef_, np.sqrt(covariance.diagonal()[:3]))
    assert_allclose(fit.conf_int(0.9).T, want, rtol=rtol)


@pytest.mark.parametrize(
    ("n", "clusters", "rtol"), [(90, 6, 1e-6), (90, 50, 1e-6), (700, 400, 2e-3)]
)
def test_clustered_errors_are_cr2(rng, n, clusters, rtol):
    X, y = table(rng, n)
    groups = (clusters * rng.uniform(size=n) ** 1.5).astype(int)
    weights = rng.uniform(0.1, 3, n) * (groups != 1)
    fit = cp.OLS().fit(X, y, weights, groups=[f"site {g}" for g in groups])
    used, roots = weights > 0, np.sqrt(weights)
    full = np.c_[X, np.ones(n)] * roots[:, None]
    covariance, df = bell_mccaffrey(full[used], (y * roots)[used], groups[used])
    assert fit.errors_ == "clustered"
    assert_allclose(fit._estimates[0].covariance, covariance[:3, :3], rtol=1e-6)
    assert_allclose(fit.intercept_stderr_**2, covariance[3, 3], rtol=1e-6)
    assert_allclose(stats.t.ppf(0.975, fit._estimates[0].all_df), stats.t.ppf(0.975, df), rtol=rtol)


@pytest.mark.parametrize(
    ("n", "p", "clusters"),
    [(600, 3, 100), (600, 8, 70), (600, 60, 200), (600, 50, 8), (300, 150, 90)],
)
def test_bounds_on_light_clusters_widen_an_interval_by_a_thousandth_at_most(rng, n, p, clusters):
    X, y = rng.standard_normal((n, p)), rng.standard_normal(n)
    groups = rng.integers(clusters, size=n)
    covariance, df = bell_mccaffrey(np.c_[X, np.ones(n)], y, groups)
    fit = cp.OLS().fit(X, y, groups=groups)
    assert_allclose(fit.stderr_**2, covariance.diagonal()[:p], rtol=1e-7)
    widening = stats.t.ppf(0.975, fit._estimates[0].all_df) / stats.t.ppf(0.975, df) - 1
    assert -1e-5 < widening.min() <= widening.max() < 1e-3


@pytest.mark.parametrize("p", [2, 8])  # fewer columns than a cluster has rows, and more
def test_light_clusters_need_neither_eigenvectors_nor_pairs(rng, monkeypatch, p):
    X, y, groups = rng.standard_normal((1200, p)), rng.standard_normal(1200), np.arange(1200) // 4
    covariance, df = bell_mccaffrey(np.c_[X, np.ones(1200)], y, groups)
    monkeypatch.delattr(np.linalg, "eigh")
    monkeypatch.delattr(_clusters, "_pairs_less_bound")
    fit = cp.OLS().fit(X, y, groups=groups)
    want = stats.t.ppf(0.975, df[:p]) * np.sqrt(covariance.diagonal()[:p])
    assert_allclose(fit.conf_int()[:, 1] - fit.coef_, want, rtol=1e-3)


def test_a_few_heavy_clusters_among_light_ones_get_exact_degrees_of_freedom(rng):
    groups = (150 * rng.uniform(size=600) ** 3).astype(int)
    X, y = rng.standard_t(2, (600, 3)), rng.standard_normal(600)
    df = bell_mccaffrey(np.c_[X, np.ones(600)], y, groups)[1]
    assert_allclose(cp.OLS().fit(X, y, groups=groups)._estimates[0].all_df, df, rtol=1e-5)


def test_many_clusters_agree_with_statsmodels(rng):
    groups = rng.integers(3000, size=100_000)
    X = rng.standard_normal((100_000, 4)) + rng.standard_normal((3000, 4))[groups]
    y = rng.standard_normal(100_000) + rng.standard_normal(3000)[groups]
    peer = sm.OLS(y, sm.add_constant(X)).fit(cov_type="cluster", cov_kwds={"groups": groups})
    assert_allclose(cp.OLS().fit(X, y, groups=groups).stderr_, peer.bse[1:], rtol=2e-3)


def test_a_weight_that_rests_on_one_cluster_has_no_interval(rng):
    groups = np.arange(120) % 12
    X, y = np.c_[groups == 0, rng.standard_normal(120)], rng.standard_normal(120)
    fit = cp.OLS().fit(X, y, groups=groups)
    want = bell_mccaffrey(np.c_[X, np.ones(120)], y, groups)[0][1, 1] ** 0.5
    assert_allclose([*fit.stderr_, fit.contrast({1: 1}).stderr], [np.nan, want, want])
    assert "rests on one group" in repr(fit.summary())
    assert "rests on one group" in cp.diagnose(X, y, groups=groups).notes[0]
    assert "rests on" not in repr(cp.OLS().fit(X[:, 1:], y, groups=groups).summary())
    with pytest.raises(ValueError, match="one cluster"):
        cp.OLS().fit(X, y, groups=0 * groups)


def test_a_level_with_one_row_gets_the_average_noise(rng):
    X, y = np.eye(400)[:, :1], rng.standard_normal(400)
    assert_allclose(cp.OLS(errors="robust").fit(X, y).stderr_, cp.OLS().fit(X, y).stderr_)


def test_a_contrast_that_leans_on_one_row_has_few_degrees_of_freedom(rng):
    a, d, y = rng.standard_normal((3, 200))
    a[0] = 40
    both = cp.OLS(errors="robust").fit(np.c_[a + d / 9, a - d / 9], y).contrast([1, 1])
    alone = cp.OLS(errors="robust").fit(np.c_[a, d], y).contrast([1, 0])
    assert_allclose([both.lower, both.upper], [alone.lower, alone.upper], rtol=0.02)


@pytest.mark.parametrize("kind", ["classical", "robust", "clustered"])
def test_an_absorbed_factor_gives_the_errors_of_its_dummies(rng, kind):
    X, y = table(rng, 90)
    levels = np.arange(90) % 30
    groups = levels // 2 if kind == "clustered" else None
    errors, dummies = kind.replace("clustered", "auto"), np.eye(30)[levels]
    inside = np.eye(90) - dummies @ dummies.T / 3
    absorbed = noise_of(inside @ X, inside @ y, errors, groups=groups, absorbed=levels).estimate
    expanded = cp.OLS(errors=errors).fit(np.c_[X, dummies[:, 1:]], y, groups=groups)
    assert_allclose(np.transpose(absorbed.band(0.95)), expanded.conf_int()[:3], rtol=1e-7)


def test_clusters_that_cross_an_absorbed_factor_allow_for_what_it_took(rng):
    X, y = rng.standard_normal((400, 1)), rng.standard_normal(400)
    levels, groups = np.arange(400) // 2, np.arange(400) % 100
    dummies = np.eye(200)[levels]
    inside = np.eye(400) - dummies @ dummies.T / 2
    absorbed = noise_of(inside @ X, inside @ y, "auto", groups=groups, absorbed=levels).estimate
    want = bell_mccaffrey(np.c_[X, dummies], y, groups)[0][0, 0] ** 0.5
    assert_allclose(absorbed.stderr, want, rtol=0.03)


def test_a_poisson_fit_has_its_own_errors_on_its_weighted_design(rng):
    X = rng.standard_normal((20_000, 2))
    y = rng.negative_binomial(2, 1 / (1 + np.exp(X[:, 0] / 2)))
    model = sm.GLM(y, sm.add_constant(X), sm.families.Poisson())
    peer = model.fit(tol=1e-13)
    working = np.log(peer.mu) + y / peer.mu - 1
    classical = noise_of(X, working, "classical", peer.mu, dispersion=1.0).estimate
    assert_allclose(np.transpose(classical.band(0.95)), peer.conf_int()[1:], rtol=1e-6)
    want = peer.wald_test(np.eye(3)[2], scalar=True).pvalue
    assert_allclose(classical.test(np.array([1])).p, want, rtol=1e-5)
    robust = noise_of(X, working, "robust", peer.mu, dispersion=1.0).estimate
    assert_allclose(robust.stderr, model.fit(cov_type="HC0").bse[1:], rtol=2e-3)


@pytest.mark.parametrize("cut", [False, True])
@pytest.mark.parametrize("poles", [[-0.6], [0.8], [1.4, -0.8], [0] * 11 + [0.6]])
def test_serial_errors_approach_the_true_sandwich(rng, monkeypatch, poles, cut):
    if cut:
        monkeypatch.setattr(_serial, "_HELD", 100_000)
    n, recursion = 120_000, np.r_[1, -np.array(poles)]
    X, y = np.hsplit(lfilter([1], recursion, rng.standard_normal((n, 3)), axis=0), [2])
    influence = np.linalg.pinv(X - X.mean(axis=0))
    truth = np.linalg.norm(lfilter([1], recursion, influence[:, ::-1]), axis=1)
    assert_allclose(cp.OLS(errors="serial").fit(X, y[:, 0]).stderr_, truth, rtol=0.04)


@pytest.mark.parametrize("errors", ["robust", "serial", "auto"])
def test_units_and_redundant_columns_change_nothing(rng, errors):
    X, y = rng.standard_normal((150, 2)).cumsum(axis=0), rng.standard_normal(150).cumsum()
    want = cp.OLS(errors=errors).fit(X, y)
    with pytest.warns(cp.NotUniqueWarning):
        fit = cp.OLS(errors=errors).fit(np.c_[1e9 * X, X[:, 1], np.ones(150)], 1e-9 * y + 1e-6)
    assert_allclose(fit.conf_int()[0] * 1e18, want.conf_int()[0], rtol=1e-7)
    assert_allclose(fit.test().p, want.test().p, rtol=1e-7)
    assert np.isnan(fit.stderr_[1:]).all()


@pytest.mark.parametrize("errors", ["classical", "robust", "serial", "auto"])
@pytest.mark.parametrize("n", [2, 3, 4, 7, 50])
def test_tiny_tables_and_exact_fits(rng, errors, n):
    x = np.arange(n)[:, None] ** 2.0
    Y = np.c_[rng.standard_normal(n), 2 * x, np.zeros(n), np.full(n, 0.1)]
    for groups in (None, np.arange(n)):
        fit = cp.OLS(errors=errors).fit(x, Y, groups=groups)
        assert np.isnan(fit.stderr_).all() if n == 2 else (fit.stderr_[1:] < 1e-12).all()
        assert np.isfinite(fit.summary().lower).all() == (n > 2)
        assert fit.prediction_interval(x).lower.shape == (n, 4)


@pytest.mark.parametrize("errors", ["robust", "serial", "auto"])
def test_a_fit_does_not_keep_the_table(rng, errors):
    X, y = table(rng, 20_000)
    fit = cp.OLS(errors=errors).fit(pd.DataFrame(X), y)
    saved = pickle.dumps(fit)
    assert len(saved) < 6000
    assert_allclose(pickle.loads(saved).conf_int(), fit.conf_int())


@pytest.mark.parametrize("size", [1, 4])
def test_one_heavy_cluster_among_many_is_paired_with_the_light_ones(rng, size):
    groups = np.arange(300 * size) // size
    x, y = np.r_[4.8, np.tile([1, -1], 5), np.zeros(289)][groups], rng.standard_normal(300 * size)
    df = bell_mccaffrey(np.c_[x, np.ones(len(x))], y, groups)[1]
    assert_allclose(cp.OLS().fit(x[:, None], y, groups=groups)._estimates[0].all_df, df, rtol=2e-3)


def test_heavy_clusters_are_found_among_larger_ones_and_the_rest_are_bounded(rng, monkeypatch):
    groups = np.r_[np.arange(560) // 8, 70 + np.arange(40)]
    X, y = rng.standard_normal((600, 12)), rng.standard_normal(600)
    X[-2:, 0] = 30, -30
    df = bell_mccaffrey(np.c_[X, np.ones(600)], y, groups)[1]
    monkeypatch.setattr(_clusters, "PAIRED", 10)
    monkeypatch.setattr(_clusters, "_PADDING", 0)
    got = cp.OLS().fit(X, y, groups=groups)._estimates[0].all_df
    assert_allclose(stats.t.ppf(0.975, got), stats.t.ppf(0.975, df), rtol=3e-3)
