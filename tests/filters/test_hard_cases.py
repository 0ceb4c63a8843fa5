"""Recordings on which a filter is easily wrong, and sure of it."""

import warnings

import numpy as np
import pytest
import recordings
from numpy.testing import assert_allclose
from recordings import DELAYED, K, ar, at_peak, blurred, bump, noisy, respond

import companion as cp


def error(coef, h):
    return np.linalg.norm(coef.reshape(h.shape) - h) / np.linalg.norm(h)


def fits(kind, count, estimator=None):
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The input is correlated|The response goes on")
        made = [kind(np.random.default_rng([7, seed])) for seed in range(count)]
        return [(cp.LinearFilter(r.lags, estimator).fit(r.x, r.y), r.h) for r in made]


def covered(fit, h):
    lower, upper = np.reshape(fit.band(), (2, *h.shape))
    return (lower <= h) & (h <= upper)


@pytest.mark.parametrize("kind", recordings.HARD, ids=lambda kind: kind.__name__)
def test_bands_and_totals_cover(kind):
    several = len(kind(np.random.default_rng(0)).h) > 1
    results = fits(kind, 10 if several else 150)
    assert np.mean([covered(*pair) for pair in results]) >= 0.9
    assert np.mean([covered(fit, h)[at_peak(h)] for fit, h in results]) >= 0.85
    totals = [(fit.total(), h.sum(axis=1)) for fit, h in results]
    assert np.mean([(t.lower <= truth) & (truth <= t.upper) for t, truth in totals]) >= 0.9


def test_a_response_to_rare_events_is_not_erased_by_its_neighbours():
    results = fits(recordings.rare_events_beside_bands, 10)
    assert all(fit.band()[1][-1, 28] < 0 for fit, _ in results)
    assert_allclose(np.mean([fit.coef_[-1, 28] for fit, _ in results]), -0.17, atol=0.025)


def test_feedback_leaves_the_gain_right():
    assert max(error(fit.coef_, h) for fit, h in fits(recordings.feedback, 10)) < 0.2


@pytest.mark.filterwarnings("ignore::companion.SearchEdgeWarning")
def test_a_band_passed_output_is_fitted_better_than_by_ridge():
    ours, ridge = (
        np.mean([error(fit.coef_, h) for fit, h in fits(recordings.band_passed_output, 3, model)])
        for model in (None, cp.RidgeRegression())
    )
    assert ours < ridge


def test_lags_that_no_window_sees_have_an_endless_band(rng):
    xs, h = [1.0 * (np.arange(300) == 20)] * 30, bump(8, 3) + bump(26, 3)
    ys = [respond(x, h) + 0.1 * rng.standard_normal(300) for x in xs]
    with pytest.warns(cp.NotUniqueWarning, match="No complete window.*'lag 0'.*'lag 18',"):
        fit = cp.LinearFilter(K).fit(xs, ys)
    assert np.array_equal(np.isinf(fit.band()[1]), K < 19)
    assert np.isinf(fit.total().upper)
    assert_allclose(fit.coef_[19:], h[19:], atol=0.06)


@pytest.mark.parametrize("scale", [1, -3.5])
def test_a_targets_own_past_gives_the_forecasting_weights(scale):
    h, inside = np.eye(6)[0] * 0.8**4 / scale, []
    for y in (ar(np.random.default_rng(seed), 10_000, 0.8) for seed in range(40)):
        fit = cp.LinearFilter(range(4, 10)).fit(scale * y + 1, y)
        assert abs(fit.coef_[0] / h[0] - 1) < 0.15
        inside.append(covered(fit, h))
    assert np.mean(inside) > 0.9


def test_an_input_measured_with_noise_is_said_to_be_correlated_with_it(rng):
    x = ar(rng, 20_000, 0.98)
    y = respond(x, [0.5, 0.3, 0.2], range(3)) + rng.standard_normal(20_000)
    with pytest.warns(UserWarning, match="correlated with the noise|goes on beyond") as caught:
        cp.LinearFilter(range(3)).fit(x + 0.3 * x.std() * rng.standard_normal(20_000), y)
    assert any("measured with error" in str(warning.message) for warning in caught)


@pytest.mark.parametrize("estimator", [None, cp.RidgeRegression(1)], ids=repr)
def test_a_wild_input_sample_is_named(rng, estimator):
    x, y, *_ = noisy(ar(rng, 5000, 0.8), bump(10, 3), rng.standard_normal(5000), 1)
    x[2777] = 100 * x.std()
    with pytest.warns(UserWarning, match="sample 777 of trial 1 is"):
        cp.LinearFilter(K, estimator).fit(np.split(x, [2000]), np.split(y, [2000]))


def test_a_signal_in_the_tiny_difference_of_two_inputs_is_found(rng):
    x, difference = rng.standard_normal((2, 5000))
    x = np.c_[x, x + 1e-4 * difference]
    y = noisy(difference, bump(10, 3), rng.standard_normal(5000), 200).y
    assert cp.LinearFilter(K).fit(x, y).score(x, y) > 0.994


@pytest.mark.parametrize("phi", [(0.9,), (1.5, -0.7)])
def test_least_squares_keeps_its_weights_and_covers_under_serial_noise(phi):
    def kind(rng):
        return noisy(blurred(rng, 3000, 0.8), DELAYED, ar(rng, 3000, *phi))

    results = fits(kind, 150, cp.OLS())
    x, y, *_ = kind(np.random.default_rng([7, 0]))
    assert_allclose(results[0][0].coef_, cp.OLS().fit(cp.lag_matrix(x, K)[39:], y[39:]).coef_)
    assert 0.92 < np.mean([covered(*pair) for pair in results]) < 0.98
    assert (
        np.mean([abs(f.total().estimate - h.sum()) < 2 * f.total().stderr for f, h in results])
        > 0.9
    )


def test_the_undershoot_of_real_brain_responses_survives_a_short_window():
    events, bold = cp.datasets.load_fmri()
    undershoot = np.tile(np.isin(range(15), range(7, 13)) / 36, (6, 1))
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The response goes on")
        ours, plain = (
            cp.LinearFilter(range(15), estimator).fit(events, bold).contrast(undershoot)
            for estimator in (None, cp.OLS())
        )
    assert ours.lower < plain.estimate < ours.upper < -0.1


@pytest.mark.filterwarnings("ignore:The input is correlated|The response goes on")
def test_unrelated_random_walks_have_no_total_effect():
    walks = (ar(np.random.default_rng(seed), (600, 2), 1).T for seed in range(100))
    totals = [cp.LinearFilter(K).fit(*pair).total() for pair in walks]
    assert np.mean([total.lower < 0 < total.upper for total in totals]) >= 0.9


def test_a_trend_is_still_predicted_when_the_noise_drifts(rng):
    x = np.c_[rng.standard_normal(2000), np.arange(2000)]
    y = respond(x[:, 0], DELAYED) + 0.5 * x[:, 1] + 0.3 * ar(rng, 2000, 1)
    assert_allclose(cp.LinearFilter(K, controls=[1]).fit(x, y).control_coef_, 0.5, atol=0.02)
