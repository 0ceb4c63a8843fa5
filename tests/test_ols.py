import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose
from oracles import exact_fit, relative_gap, smoothed_lags

import companion as cp


@pytest.fixture
def ab(rng):
    return rng.standard_normal((2, 200))


@pytest.mark.parametrize("intercept", [True, False])
@pytest.mark.parametrize("weighted", [True, False])
def test_inference_matches_statsmodels(rng, intercept, weighted):
    X, y = cp.datasets.load_diabetes()
    weights = rng.uniform(0.1, 3, len(y)) if weighted else np.ones(len(y))
    peer = sm.WLS(y, sm.add_constant(X) if intercept else X, weights).fit()
    fit = cp.OLS(fit_intercept=intercept).fit(X, y, weights if weighted else None)
    want = np.column_stack([peer.params, peer.bse, peer.tvalues, peer.pvalues, peer.conf_int(0.1)])
    assert_allclose(fit.summary(0.9), want, rtol=1e-8)
    assert_allclose(fit.conf_int(0.9), want[int(intercept) :, -2:], rtol=1e-8)
    assert_allclose(fit.sigma_**2, peer.scale)
    assert (fit.rank_, fit.df_resid_) == (10, peer.df_resid)
    assert list(fit.summary().index[-10:]) == list(X.columns)


@pytest.mark.parametrize("noise", [0, 1, 1e7])
@pytest.mark.parametrize("weighted", [True, False])
def test_a_polynomial_is_right_to_the_last_digits_however_large_the_residual(rng, noise, weighted):
    X = rng.uniform(0, 20, (25, 1)) ** np.arange(1, 7)
    y = 1 + X.sum(axis=1) + noise * rng.standard_normal(25)
    weights = rng.uniform(0.1, 9, 25) * (np.arange(25) != 3) if weighted else None
    coef, intercept, stderr = exact_fit(X, y, weights=weights)
    fit = cp.OLS().fit(X, y, weights)
    assert_allclose(np.r_[fit.coef_, fit.intercept_], np.r_[coef, intercept], rtol=1e-14)
    assert_allclose(fit.stderr_, stderr, rtol=1e-7)


def test_longley_is_right_to_the_last_digits():
    X, y = cp.datasets.load_longley()
    coef, intercept, stderr = exact_fit(X.to_numpy(), y.to_numpy())
    fit = cp.OLS().fit(X, y)
    assert_allclose(np.r_[fit.coef_, fit.intercept_], np.r_[coef, intercept], rtol=1e-14)
    assert_allclose(fit.stderr_, stderr, rtol=1e-11)


def test_a_tall_ill_conditioned_table_is_refined_across_blocks(rng):
    X = smoothed_lags(rng, 40, 12, sigma=5) + 1000
    y = X @ rng.standard_normal(12) + rng.standard_normal(40)
    fit = cp.OLS().fit(np.tile(X, (1000, 1)), np.tile(y, 1000))
    assert_allclose(fit.coef_, exact_fit(X, y)[0], rtol=1e-13)


def test_the_noise_level_of_a_tall_and_nearly_exact_fit(rng):
    X, noise = rng.standard_normal((50_000, 5)), rng.standard_normal(50_000)
    tiny = cp.OLS().fit(X, X.sum(axis=1) + 1e-10 * noise)
    assert tiny.sigma_ == pytest.approx(1e-10 * cp.OLS().fit(X, noise).sigma_, rel=1e-5, abs=0)


def test_a_huge_column_does_not_hide_a_small_one(ab):
    a, b = ab
    assert_allclose(cp.OLS().fit(np.c_[1e7 * a, b], a + b).coef_, [1e-7, 1], rtol=1e-14)


def test_a_cubic_in_the_year():
    X = np.arange(1990.0, 2025)[:, None] ** [1, 2, 3]
    fit = cp.OLS().fit(X, (X[:, 0] - 2000) ** 3)
    assert_allclose(np.r_[fit.intercept_, fit.coef_], [-8e9, 1.2e7, -6000, 1], rtol=1e-14)


@pytest.mark.parametrize("unit", [1e-8, 1e-60, 1e60])
def test_t_and_p_do_not_depend_on_units(ab, rng, unit):
    a, b = ab
    y = 0.2 * a + b + rng.standard_normal(200)
    plain, scaled = (cp.OLS().fit(np.c_[u * a, b], y).summary()[["t", "p"]] for u in (1, unit))
    assert_allclose(scaled, plain, rtol=1e-10)


def test_float32_is_computed_in_float64(rng):
    X = (rng.standard_normal((500_000, 2)) * [100, 1]).astype(np.float32)
    y = (X[:, 0] / 100 + X[:, 1] + rng.standard_normal(500_000)).astype(np.float32)
    want = np.linalg.lstsq(np.c_[X.astype(float), np.ones(len(X))], y.astype(float))[0]
    assert_allclose(cp.OLS().fit(X, y).coef_, want[:2], rtol=1e-12)


@pytest.mark.parametrize("n", [200, 300_000])
def test_a_full_set_of_dummies_spoils_only_its_own_weights(rng, n):
    X = pd.get_dummies(pd.Series(rng.choice(["red", "green", "blue"], n)))
    X["size"] = rng.standard_normal(n) + X["red"]
    y = X["size"] + 2 * X["red"] + rng.standard_normal(n)
    with pytest.warns(cp.NotUniqueWarning, match="intercept: 'blue', 'green', 'red'\\."):
        fit = cp.OLS().fit(X, y)
    peer = sm.OLS(y, X.astype(float)).fit()
    assert np.isnan([*fit.stderr_[:3], fit.intercept_stderr_]).all()
    assert_allclose([fit.coef_[3], fit.stderr_[3]], [peer.params["size"], peer.bse["size"]])
    assert_allclose(fit.predict(X), peer.fittedvalues, atol=1e-10)
    assert (fit.rank_, fit.df_resid_) == (3, n - 4)


@pytest.mark.parametrize("offset", [2, 1.7e9])
def test_a_shifted_copy_is_dependent_with_the_intercept(ab, offset):
    a, b = ab
    with pytest.warns(cp.NotUniqueWarning, match="with the intercept: 0, 2\\."):
        fit = cp.OLS().fit(np.c_[a, b, a + offset], a + b)
    assert_allclose(fit.coef_, [0.5, 1, 0.5], rtol=1e-6)


def test_a_dependency_is_exact_at_the_precision_of_its_dtype(ab):
    a, b = ab.astype(np.float32) + 5
    X = np.c_[a, b, a + b]
    with pytest.warns(cp.NotUniqueWarning, match="exactly dependent: 0, 1, 2"):
        fit = cp.OLS().fit(X, ab[0] ** 2)
    assert np.isfinite(fit.intercept_stderr_)
    assert cp.OLS().fit(X.astype(float), a).rank_ == 3


@pytest.mark.parametrize("value", [0.1, 0.0, 1e9 / 3])
def test_a_constant_column_gets_no_effect(ab, value):
    a, b = ab
    with pytest.warns(cp.NotUniqueWarning, match="constant: 'c'"):
        fit = cp.OLS().fit(pd.DataFrame({"a": a, "c": value}), a + b + 3)
    alone = cp.OLS().fit(a[:, None], a + b + 3)
    assert_allclose([fit.coef_, fit.stderr_], [[*alone.coef_, 0], [*alone.stderr_, np.nan]])


def test_only_constant_columns():
    with pytest.warns(cp.NotUniqueWarning, match="constant"):
        fit = cp.OLS().fit(np.ones((4, 1)), [1, 2, 3, 6])
    assert (fit.coef_[0], fit.intercept_, fit.rank_) == (0, 3, 0)


def test_wide_data_gets_the_shortest_solution_on_scaled_columns(rng):
    X, y = rng.standard_normal((8, 30)) * 10.0 ** rng.uniform(-6, 6, 30), rng.standard_normal(8)
    with pytest.warns(cp.NotUniqueWarning, match="8 row.* 30 weight"):
        fit = cp.OLS().fit(X, y)
    unit = (X - X.mean(axis=0)) / X.std(axis=0)
    assert relative_gap(fit.coef_ * X.std(axis=0), np.linalg.pinv(unit, 1e-10) @ y) < 1e-12
    assert np.isnan(fit.stderr_).all()


def test_the_summary_of_several_targets(ab, rng):
    Y = pd.DataFrame(rng.standard_normal((200, 2)), columns=["one", "two"])
    both = cp.OLS().fit(ab.T, Y)
    pd.testing.assert_frame_equal(both.summary().loc["two"], cp.OLS().fit(ab.T, Y.two).summary())
    assert both.conf_int().shape == (2, 2, 2)
    with pytest.raises(ValueError, match="level"):
        both.conf_int(95)


def test_vif_is_one_over_the_unexplained_share():
    X, _ = cp.datasets.load_diabetes()
    fits = {name: sm.OLS(X[name], sm.add_constant(X.drop(columns=name))).fit() for name in X}
    want = pd.Series({name: 1 / (1 - fit.rsquared) for name, fit in fits.items()}, name="vif")
    pd.testing.assert_series_equal(cp.vif(X), want, rtol=1e-10)


def test_vif_ignores_origin_and_units(ab):
    assert_allclose(cp.vif((ab.T + 100) * 1e-11), 1 / (1 - np.corrcoef(ab)[0, 1] ** 2))


def test_vif_is_not_clipped():
    u = np.array([1, 1, -1, -1])
    assert_allclose(cp.vif(np.c_[u, u + 1e-9 * np.array([1, -1, 1, -1])]), 1e18, rtol=1e-5)


def test_vif_is_infinite_for_just_the_dependent_columns(rng):
    a, b, c, d = rng.standard_normal((4, 100))
    factors = cp.vif(np.c_[a, c + a, b, a + 1e-3 * b, d, np.full(100, 0.1)])
    assert list(np.isinf(factors)) == [True, False, True, True, False, True]
    assert_allclose(factors[[1, 4]], cp.vif(np.c_[a, c + a, b, d])[[1, 3]])


@pytest.mark.parametrize("n", [300, 3_000, 20_000, 200_000])
@pytest.mark.parametrize("levels", [2, 3, 7])
def test_sorted_dummies_are_dependent_however_many_rows_repeat(n, levels):
    X = np.eye(levels)[np.sort(np.arange(n) % levels)]
    with pytest.warns(cp.NotUniqueWarning, match="with the intercept"):
        assert cp.OLS().fit(X, np.cos(np.arange(n))).rank_ == levels - 1
    assert np.isinf(cp.vif(0.1 * X)).all()


@pytest.mark.parametrize("intercept", [True, False])
def test_the_figures_of_a_papers_table_match_statsmodels(rng, intercept):
    X, y = cp.datasets.load_diabetes()
    weights, full = rng.uniform(0.1, 3, len(y)), sm.add_constant(X) if intercept else X
    peer, fit = sm.WLS(y, full, weights).fit(), cp.OLS(fit_intercept=intercept).fit(X, y, weights)
    got = [fit.n_samples_, fit.r2_, fit.test().statistic, fit.test().p]
    assert_allclose(got, [peer.nobs, peer.rsquared, peer.fvalue, peer.f_pvalue])
    assert_allclose(fit.test(["tc", "ldl"]).p, peer.f_test("tc = 0, ldl = 0").pvalue)
    want = peer.get_prediction(full[:5], weights=weights[:5])
    for mean in (True, False):
        got = fit.prediction_interval(X[:5], 0.9, mean=mean, sample_weight=weights[:5])
        assert_allclose(np.c_[got.lower, got.upper], want.conf_int(obs=not mean, alpha=0.1))


def test_a_factor_is_tested_by_its_name():
    panel = sm.datasets.grunfeld.load_pandas().data
    fit = cp.OLS().fit(panel[["value", "capital", "firm"]], panel.invest)
    full, less = (
        sm.formula.ols(f"invest ~ value + capital{f}", panel).fit() for f in ("+firm", "")
    )
    test = fit.test("firm")
    assert_allclose([test.statistic, test.p, test.df_num], full.compare_f_test(less))


def test_a_prediction_that_breaks_a_dependency_has_no_interval(ab):
    a, b = ab
    with pytest.warns(cp.NotUniqueWarning):
        fit = cp.OLS().fit(np.c_[a, 2 * a + 1], a + b)
    want = cp.OLS().fit(a[:, None], a + b).prediction_interval([[3]]).upper[0]
    assert_allclose(fit.prediction_interval([[3, 7], [3, 6]]).upper, [want, np.nan])


def test_the_summary_states_its_assumption_as_text(ab):
    Y = pd.DataFrame({"<b>": ab[1]})
    table = cp.OLS(errors="robust").fit(ab[:1].T, Y).summary().round(2)
    assert "Robust errors" in str(table)
    assert "&lt;b&gt;&#x27;: n = 200" in table._repr_html_()
    assert "p < 1e-300" in str(cp.OLS().fit(ab.T, ab[0] + 1e-9 * ab[1] ** 2).summary())
    with pytest.raises(ValueError, match="pass groups"):
        cp.OLS(errors="clustered").fit(ab[:1].T, Y)


@pytest.mark.parametrize("weighted", [True, False])
@pytest.mark.parametrize("offset", [0, 1000])
def test_a_tall_ill_conditioned_table_keeps_the_digits_of_its_errors(rng, weighted, offset):
    X = smoothed_lags(rng, 40, 12, sigma=2.5) + offset
    y = X @ rng.standard_normal(12) + rng.standard_normal(40)
    weights = rng.uniform(0.1, 3, 40) if weighted else np.ones(40)
    assert 1e3 < np.linalg.cond(X - X.mean(axis=0)) < 3e5  # too much for one Gram matrix, not two
    coef, intercept, stderr = exact_fit(X, y, weights=weights)
    fit = cp.OLS().fit(
        np.tile(X, (500, 1)), np.tile(y, 500), np.tile(weights, 500) if weighted else None
    )
    assert_allclose(np.r_[fit.coef_, fit.intercept_], np.r_[coef, intercept], rtol=1e-13)
    assert_allclose(fit.stderr_, stderr * (27 / fit.df_resid_) ** 0.5, rtol=1e-10)
