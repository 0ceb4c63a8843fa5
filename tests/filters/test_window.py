"""The default filter, when the response goes on beyond its lags."""

import warnings

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from oracles import relative_gap
from recordings import ar
from scipy import ndimage, signal

import companion as cp

K = np.arange(40)
H = np.exp(-((K - 10) ** 2) / 18) - 0.5 * np.exp(-((K - 19) ** 2) / 32)


def record(seed, h=H, smoothing=2, noise=1, n=2000):
    return cp.datasets.make_filtered(h, n, smoothing=smoothing, noise=noise, rng=seed)


def error(coef, truth):
    return np.linalg.norm(coef - truth) / np.linalg.norm(truth)


def warned(lags, x, y, match="Widen the lags"):
    with pytest.warns(UserWarning, match=match):
        return cp.LinearFilter(lags).fit(x, y)


@pytest.mark.parametrize(
    ("lags", "smoothing"),
    [(range(15), 2), (range(9, 40), 2), (range(15, 7, -1), 2), (range(20), 4)],
    ids=str,
)
def test_the_part_within_the_lags_is_recovered(lags, smoothing):
    fits = [warned(lags, *record(seed, smoothing=smoothing)) for seed in range(8)]
    assert max(error(fit.coef_, H[lags]) for fit in fits) < 0.05 * smoothing
    assert np.mean([(a < H[lags]) & (H[lags] < b) for a, b in (fit.band() for fit in fits)]) > 0.88


def test_a_response_before_lag_zero_is_found():
    x, y = record(0)
    with pytest.warns(UserWarning, match="add negative lags"):
        fit = warned(range(32), x[:-8], y[8:], r"range\(-16, ")
    assert error(fit.coef_, H[8:]) < 0.1


def test_predictions_use_just_the_lags_and_make_up_for_the_rest():
    fit, (x, y) = warned(range(15), *record(0)), record(1)
    plain = cp.LinearFilter(range(15), noise="white").fit(*record(0))
    assert error(plain.coef_, H[:15]) > 1
    assert_allclose(fit.predict(x), plain.predict(x))
    assert_allclose(fit.predictive_coef_, plain.coef_)
    cut = cp.lag_matrix(x, range(15)) @ fit.coef_ + fit.intercept_
    assert fit.score(x, y) > 0.05 + (1 - np.nanmean((y - cut) ** 2) / y.var())


def test_a_cut_that_costs_no_prediction_is_silent_and_not_dragged_to_zero(rng):
    h = cp.datasets.damped_cosine()
    x, clean = record(rng, h, smoothing=0, noise=0, n=10_000)
    y = clean + 0.1 * signal.lfilter([1], [1, -0.8], rng.standard_normal(len(x)))
    auto, fixed = (cp.LinearFilter(range(10), noise=noise).fit(x, y) for noise in ("auto", 2))
    assert relative_gap(auto.coef_, h[:10]) < 0.02 < 0.05 < relative_gap(fixed.coef_, h[:10])
    assert_allclose(auto.predict(x), cp.lag_matrix(x, range(10)) @ auto.coef_ + auto.intercept_)


@pytest.mark.parametrize("smoothing", [0, 2, 4])
@pytest.mark.parametrize("noise", [0, 0.01, 3])
def test_a_response_that_fills_its_window_raises_no_alarm(rng, smoothing, noise):
    shapes = np.ones(12), np.exp(-K[:12] / 3), np.eye(12)[11], np.r_[1, -1, np.zeros(10)]
    for h in *shapes, *rng.standard_normal((4, 12)):
        fit = cp.LinearFilter(range(12)).fit(*record(rng, h, smoothing, noise))
        assert fit.n_rows_ + fit.noise_order_ == 2000 - 11


def test_feedback_is_not_taken_for_an_early_response(rng):
    # x[t] = 0.5·x[t − 1] − 0.3·y[t − 1] + drive[t], and y = h * x + noise.
    h, (drive, noise) = [0.1, 0.3, 0.4, 0.3, 0.1], rng.standard_normal((2, 20_000))
    loop = np.r_[1, -0.5, np.zeros(4)] + 0.3 * np.r_[0, h]
    x = signal.lfilter([1], loop, drive - 0.3 * np.r_[0, noise[:-1]])
    fit = cp.LinearFilter(range(5)).fit(x, signal.lfilter(h, [1], x) + noise)
    assert_allclose(fit.coef_, h, atol=0.03)


def test_a_series_can_be_regressed_on_its_own_past(rng):
    y = signal.lfilter([1], [1, -1.7, 0.78], rng.standard_normal(5000))
    assert_allclose(cp.LinearFilter([1, 2]).fit(y, y).coef_, [1.7, -0.78], atol=0.03)


def test_each_target_has_its_own_window_across_trials_and_gaps(rng):
    x, late = record(rng, n=6000)
    other = rng.standard_normal(6000)
    early = np.convolve(other, [0, 1, 0.5])[:6000] + rng.standard_normal(6000)
    x, y = pd.DataFrame({"a": x, "b": other}), pd.DataFrame({"early": early, "late": late})
    x.iloc[700, 0] = y.iloc[1500:1510] = np.nan
    xs, ys = ([side[:2500], side[2500:]] for side in (x, y))
    fit = warned(range(15), xs, ys, r"response of '?late'? goes")
    assert error(fit.coef_[1], np.array([H[:15], np.zeros(15)])) < 0.1
    alone = cp.LinearFilter(range(15)).fit(xs, [trial.early for trial in ys])
    assert relative_gap(np.array(fit.band(0.9, True))[:, 0], alone.band(0.9, True)) < 1e-6
    assert fit.n_rows_[1] < fit.n_rows_[0] == alone.n_rows_
    assert fit.estimator_.prior_sd_.shape == fit.estimator_.stderr_.shape == (2, 30)
    assert fit.data_share()[1].shape[:2] == (2, 2)


@pytest.mark.parametrize("seed", [3, 23])
def test_a_window_widened_by_chance_keeps_the_weights_that_slow_noise_did_not_mislead(seed):
    rng = np.random.default_rng(seed)
    x = ar(rng, (3000, 14), 0.8)
    x += x[:, :1]
    signal = x.mean(axis=1)
    fit = cp.LinearFilter(range(-20, 20)).fit(x, signal + 4.2 * ar(rng, 3000, 0.7))
    assert fit._fit.outcomes[0].window != (-20, 19)
    assert np.nanmean((fit.predict(x) - signal) ** 2) < 0.3  # the plain fit leaves 0.7 or more


@pytest.mark.parametrize("growth", [1, 1.03])
@pytest.mark.parametrize("joined", [False, True])
def test_a_drift_that_starts_afresh_in_each_trial_does_not_hide_a_poor_cut(rng, growth, joined):
    x = ndimage.gaussian_filter1d(rng.standard_normal((300, 180)), 3)
    clean = signal.lfilter(np.exp(-((K[:30] - 14) ** 2) / 72), 1, x)[:, 30:]
    x, drift = x[:, 30:], signal.lfilter([1], [1, -growth], rng.standard_normal(clean.shape))
    y = clean + drift * clean.std() / drift.std()
    x[:, 0] = np.nan
    with pytest.warns(UserWarning, match="Widen the lags|correlated with the noise"):
        fit = cp.LinearFilter(range(15)).fit(*(a.ravel() if joined else list(a) for a in (x, y)))
    assert np.nanvar(fit.predict(x.ravel()) - clean.ravel()) < 0.1 * clean.var()


def test_a_slow_tail_is_found_beyond_a_long_window():
    k, covered = np.arange(3000), []
    h = np.exp(-k / 400) * np.cos(k / 69)
    for rng in map(np.random.default_rng, range(10)):
        x = ar(rng, 11_000, 0.9)
        signal = np.convolve(x, h)[3000:11_000]
        y = signal + 0.3 * signal.std() * rng.standard_normal(8000)
        with warnings.catch_warnings(action="ignore"):  # that the response goes on
            lower, upper = cp.LinearFilter(range(260)).fit(x[3000:], y).band()
        covered.append((lower < h[:260]) & (h[:260] < upper))
    assert np.mean(covered) > 0.85
