"""``LinearFilter`` with nothing set but its lags."""

import pickle
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from oracles import relative_gap
from scipy import signal
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV, LeaveOneOut, TimeSeriesSplit, cross_val_score

import companion as cp

LAGS = np.arange(-4, 20)
PEAK, DIP = np.exp(-((LAGS - 5) ** 2) / 12), -np.exp(-((LAGS - 10) ** 2) / 20)


def recording(rng, filters, n=3000, noise=1.0, shared=0.0, phi=0.6):
    """AR(1) inputs with a shared part, and their response with AR(1) noise."""
    h = np.atleast_2d(filters)
    drive = rng.standard_normal((n, len(h))) + shared * rng.standard_normal((n, 1))
    x = signal.lfilter([1], [1, -0.8], drive, axis=0)
    y = sum(np.roll(x, lag, axis=0) @ weights for lag, weights in zip(LAGS, h.T, strict=True))
    return x, y + noise * signal.lfilter([1], [1, -phi], rng.standard_normal(n))


def default(x, y, lags=LAGS, **options):
    return cp.LinearFilter(lags, **options).fit(x, y)


@pytest.mark.parametrize("delay", [3, -2])
def test_a_delay_stays_sharp_and_has_the_right_sign(rng, delay):
    spike = np.equal(LAGS, delay)
    assert_allclose(default(*recording(rng, spike, noise=0.1)).coef_[0], spike, atol=0.01)


def test_integer_input_is_not_truncated():
    x = np.array([0, 1, 0, 0, 1, 1])
    assert_allclose(default(x, 0.7 * x, [0]).coef_, [0.7], rtol=1e-12)


def test_noiseless_unequal_trials_with_gaps_give_exact_recovery(rng):
    x, y = recording(rng, PEAK + (LAGS == 2), noise=0)
    x[500], y[2500:2510] = np.nan, np.nan
    fit = default(*(np.split(side, [1000, 1010, 2000]) for side in (x, y)))
    assert relative_gap(fit.coef_[0], PEAK + (LAGS == 2)) < 1e-10
    assert fit.n_rows_ == (1000 - 23 - 24) + 0 + (990 - 23) + (1000 - 23 - 10)


@pytest.mark.parametrize(("shared", "noise"), [(0, 0.3), (0, 30), (2, 1)])
def test_units_origins_and_the_sampling_rate_do_not_matter(rng, shared, noise):
    x, y = recording(rng, [PEAK, DIP], noise=noise, shared=shared)
    units = np.array([1e-6, 1e5])
    fit, other = default(x, y), default((x + 100) * units, 1e3 * (y - 40), fs=250)
    assert relative_gap(np.array(other.band()) * units[:, None] / 1e3, fit.band()) < 1e-6
    assert (
        relative_gap(other.predict((x + 100) * units)[30:-9] / 1e3 + 40, fit.predict(x)[30:-9])
        < 1e-6
    )


def test_the_order_of_the_lags_does_not_matter(rng):
    x, y = recording(rng, PEAK)
    order = rng.permutation(len(LAGS))
    want = np.array(default(x, y).band(simultaneous=True))[..., order]
    assert relative_gap(default(x, y, LAGS[order]).band(simultaneous=True), want) < 1e-6


@pytest.mark.parametrize("estimator", [None, cp.SmoothRegression(1, 1e4)], ids=repr)
def test_smoothing_does_not_cross_channels(rng, estimator):
    truth = np.outer([1, 0], np.ones(len(LAGS)))
    fit = default(*recording(rng, truth, noise=0.5, shared=0.5), estimator=estimator)
    assert_allclose(fit.coef_, truth, atol=0.03)


def test_correlated_channels_share_a_response_better_than_ridge_does():
    truth, ratios = np.outer(np.exp(-((np.arange(6) - 2) ** 2) / 5), PEAK), []
    for seed in range(5):
        data = recording(np.random.default_rng(seed), truth, noise=60, shared=3, phi=0)
        fits = default(*data), default(*data, estimator=cp.RidgeRegression("evidence"))
        ours, ridge = (np.linalg.norm(fit.coef_ - truth) for fit in fits)
        ratios.append(ours / ridge)
    assert np.mean(ratios) < 1


@pytest.mark.parametrize("noise", [0, 1])
def test_copies_of_a_channel_split_the_filter_and_their_bands_say_so(rng, noise):
    x, y = recording(rng, PEAK, noise=noise)
    fit = default(np.c_[x, x], y)
    assert_allclose(fit.coef_, [PEAK / 2] * 2, atol=0.06)
    assert (np.ptp(fit.band(), axis=0)[:, PEAK.argmax()] > 0.5).all()


def test_a_constant_channel_has_no_weight_and_an_endless_band(rng):
    x, y = recording(rng, PEAK)
    fit = default(np.c_[x, np.full(len(x), 0.1)], y)
    assert_allclose(fit.coef_, [PEAK, 0 * PEAK], atol=0.06)
    assert np.isposinf(fit.band()[1][1]).all()


@pytest.mark.parametrize("n", [100, 3000])
def test_a_constant_output_has_no_filter(rng, n):
    fit = default(rng.standard_normal(n), np.full(n, 5.0))
    assert not fit.coef_.any()
    assert fit.intercept_ == 5


def test_each_output_is_fitted_as_if_alone_whatever_its_gaps(rng):
    x, clean = recording(rng, [PEAK, DIP, 0 * DIP], noise=0)
    white = rng.standard_normal((len(x), 4))
    y = clean[:, None] + white * [1, 1, 50, 0.1]
    y[1:, 3] += 0.08 * white[:-1, 3]
    x[rng.integers(0, len(x), 5), 1] = y[rng.integers(0, len(x), 40), 1] = np.nan
    fit = default(x, y)
    assert fit.coef_.shape == (4, 3, len(LAGS))
    assert fit.n_rows_[1] < fit.n_rows_[0] == (~np.isnan(fit.predict(x)[:, 0])).sum()
    for j in range(4):
        assert relative_gap(np.array(fit.band())[:, j], default(x, y[:, j]).band()) < 1e-6


def test_pandas_objects_give_the_same_fit_and_their_time_is_checked(rng):
    x, y = recording(rng, [PEAK, DIP])
    x[70, 0], times = np.nan, pd.date_range("2020", periods=len(x), freq="10ms")
    frame, series = pd.DataFrame(x, times, ["a", "b"], dtype="Float64"), pd.Series(y, times)
    assert_allclose(default(frame, series).predict(frame), default(x, y).predict(x), atol=1e-7)
    x[90] = y[90] = np.nan
    assert_allclose(
        default(frame.drop(times[90]), series.drop(times[90])).coef_, default(x, y).coef_, atol=1e-7
    )
    with pytest.raises(ValueError, match=r"\(samples, channels\)"):
        default(x.T, y)


def test_model_selection_keeps_the_amplitude(rng):
    x, y = recording(rng, PEAK, phi=0)
    grid = {"lags": [range(3), range(-4, 20)]}
    with pytest.warns(UserWarning, match="beyond lags 0 to 2"):
        search = GridSearchCV(cp.LinearFilter([0]), grid, cv=TimeSeriesSplit(3)).fit(x, y)
    assert_allclose(search.best_estimator_.coef_[0], PEAK, atol=0.05)
    trials = np.split(x, [900, 2000]), np.split(y, [900, 2000])
    model = clone(search.best_estimator_)
    scores = cross_val_score(model, *trials, cv=LeaveOneOut(), scoring=cp.filter_mse)
    assert_allclose(scores, -1, rtol=0.15)
    ridge = default(x, y, estimator=cp.RidgeRegression("cv"))
    assert_allclose(ridge.coef_.sum(), PEAK.sum(), rtol=0.03)


def test_a_pickle_keeps_the_fit_and_not_the_recording(rng):
    x, y = recording(rng, PEAK, n=50_000)
    fit = default(x, y)
    saved = pickle.dumps(fit)
    assert np.array_equal(pickle.loads(saved).band(0.9, True), fit.band(0.9, True))
    assert len(saved) < x.nbytes / 10


def test_too_many_weights_are_refused():
    with pytest.raises(ValueError, match=r"Too large.*10,000 weights"):
        default(np.zeros((200, 100)), np.zeros(200), range(100))


def test_a_decoder_with_serial_noise_holds_few_matrices_at_once(rng):
    x = signal.lfilter([1], [1, -0.8], rng.standard_normal((5000, 20)), axis=0)
    x += x[:, :1]
    y = x.mean(axis=1) + 3 * signal.lfilter([1], [1, -0.7], rng.standard_normal(5000))
    tracemalloc.start()
    fit = cp.LinearFilter(range(-30, 30)).fit(x, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert fit.noise_order_ > 0
    # The pilot has 16 more lags. At 128 inputs of 65 lags, this many matrices are under 4 GB.
    assert peak < 5.5 * 8 * (20 * 76) ** 2


@pytest.mark.parametrize("sets", [None, {"pair": [0, 1]}])
def test_tuning_goes_on_until_the_noise_of_a_short_clean_recording_is_found(sets):
    for rng in map(np.random.default_rng, range(5)):
        x = signal.lfilter([1], [1, -0.9], rng.standard_normal((60, 3)), axis=0)
        h = rng.standard_normal((3, 3))
        y = sum(np.convolve(own, taps)[:60] for own, taps in zip(x.T, h, strict=True))
        fit = cp.LinearFilter(range(3), sets=sets).fit(x, y + 1e-5 * rng.standard_normal(60))
        assert_allclose(fit.coef_, h, atol=1e-4)


@pytest.mark.parametrize("order", [1, 2, 3])
@pytest.mark.parametrize("lags", [4, 5, 8])
def test_a_set_with_a_silent_input_takes_a_penalty_on_differences(rng, order, lags):
    x = rng.standard_normal((500, 3)) * [1, 0, 1]
    y = np.convolve(x[:, 0] + x[:, 2], np.ones(lags))[:500] + 0.1 * rng.standard_normal(500)
    model = cp.LinearFilter(range(lags), cp.SmoothRegression(order), sets={"all": range(3)})
    with pytest.warns(cp.NotUniqueWarning, match="channel 1"):
        model.fit(x, y)
    assert_allclose(model.coef_, np.outer([1, 0, 1], np.ones(lags)), atol=0.03)
