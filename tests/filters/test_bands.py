from itertools import pairwise

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import companion as cp
from companion.inference._bands import multiplier

H = cp.datasets.damped_cosine(30)


@pytest.mark.parametrize("rho", [0, 0.7, -0.7, 0.99])
def test_a_simultaneous_band_holds_whole_curves(rng, rho):
    draws = rng.multivariate_normal(np.zeros(25), rho ** abs(np.c_[:25] - np.r_[:25]), 40_000)
    reach = multiplier(0.9, np.array(np.inf), np.full(24, rho))
    assert 0.895 < (abs(draws) < reach).all(axis=1).mean() < 0.95
    assert stats.norm.isf(0.05) < reach <= stats.norm.isf(0.05 / 25)


def test_least_squares_bands_have_their_stated_coverage(rng):
    x, clean = cp.datasets.make_filtered(H, 200, smoothing=0.7, noise=0, rng=rng)
    fit = cp.LinearFilter(range(30), cp.OLS())
    fit.fit(x, clean[:, None] + rng.standard_normal((200, 1500)))
    bands = fit.band(0.9), fit.band(0.9, simultaneous=True)
    pointwise, whole = (abs(fit.coef_ - H) < upper - fit.coef_ for _, upper in bands)
    assert_allclose(pointwise.mean(), 0.9, atol=0.015)
    assert 0.88 < whole.all(axis=1).mean() < 0.96


@pytest.mark.parametrize("estimator", [cp.RidgeRegression(1), cp.LassoRegression(0.1)], ids=repr)
def test_a_biased_estimator_has_no_band_but_can_be_drawn(estimator):
    fit = cp.LinearFilter(range(30), estimator).fit(*cp.datasets.make_filtered(H, 500, rng=0))
    with pytest.raises(ValueError, match=f"{type(estimator).__name__} has no valid band"):
        fit.band()
    with pytest.raises(ValueError, match="no prior"):
        fit.data_share()
    assert not fit.plot().collections


def test_a_level_in_percent_is_refused():
    with pytest.raises(ValueError, match="between 0 and 1"):
        cp.LinearFilter([0]).fit([1, 2, 4], [1, 3, 4]).band(95)


def test_the_share_of_the_data_is_ridges_shrinkage_at_each_frequency():
    x, y = cp.datasets.make_filtered(H, 200_000, smoothing=1.5, rng=0)
    fit = cp.LinearFilter(range(100), cp.SmoothRegression(0, 0.05), fs=200).fit(x, y)
    hertz, share = fit.data_share()
    power = np.exp(-((2 * np.pi * 1.5 * hertz / 200) ** 2))
    assert_allclose(share, power / (power + 0.05), atol=0.02)
    assert hertz[-1] == 100


def test_a_pure_tone_fixes_the_gain_at_its_frequency_but_not_in_the_band_around_it(rng):
    x = np.sin(2 * np.pi * np.arange(5000) / 16)
    y = np.convolve(x, H)[:5000] + 0.1 * rng.standard_normal(5000)
    fit, wave = cp.LinearFilter(range(30)).fit(x, y), np.exp(2j * np.pi * np.arange(30) / 16)
    assert abs(wave @ (fit.coef_ - H)) < 0.01 * abs(wave @ H)
    assert fit.data_share()[1].max() < 0.05


def test_bands_cover_a_single_bump_under_a_blur():
    k, covered, widths = np.arange(30), [], []
    for rng in map(np.random.default_rng, range(150)):
        h = np.exp(-(((k - rng.uniform(10, 18)) / rng.uniform(2, 4)) ** 2) / 2)
        data = cp.datasets.make_filtered(h, 2000, smoothing=2, noise=0.7, rng=rng)
        lower, upper = cp.LinearFilter(k).fit(*data).band()
        covered.append((lower < h) & (h < upper))
        widths.append(upper - lower)
    assert np.mean(covered) > 0.92
    assert np.mean(widths) < 0.5  # of a bump of height one


@pytest.mark.parametrize(("fs", "count"), [(500, 10), (2000, 25), (44_100, 40), (100, 30)])
def test_times_do_not_collide_in_a_half_width_panel(fs, count):
    figure, (ax, _) = plt.subplots(1, 2, figsize=(7.5, 3))
    cp.plots.filters(range(count), np.ones(count), fs=fs, ax=ax)
    figure.canvas.draw()
    boxes = [label.get_window_extent() for label in ax.get_xticklabels()]
    assert all(left.x1 < right.x0 for left, right in pairwise(boxes))


def test_the_plot_shows_the_filter_and_its_band_against_time():
    fit = cp.LinearFilter(range(29, -1, -1), fs=100).fit(*cp.datasets.make_filtered(H, 900, rng=0))
    _, ax = plt.subplots()
    assert fit.plot(0.8, ax=ax) is ax
    assert_allclose(ax.lines[0].get_xydata(), np.c_[np.arange(30) / 100, fit.coef_[::-1]])
    assert set(ax.collections[0].get_paths()[0].vertices[:, 1]) == set(np.ravel(fit.band(0.8)))
    assert_allclose(fit.plot_frequencies().lines[0].get_xydata().T, fit.data_share())


@pytest.mark.parametrize("method", ["plot", "plot_frequencies"])
@pytest.mark.parametrize("channels", [3, 8])
def test_names_stay_text(rng, method, channels):
    names = ["$a_$", "_b", "<b>x</b>", *"defgh"][:channels]
    x = pd.DataFrame(rng.standard_normal((400, channels)), columns=names)
    fit = cp.LinearFilter(range(4)).fit(x, x.sum(axis=1) + rng.standard_normal(400))
    ax = getattr(fit, method)()
    ax.figure.canvas.draw()
    labels = ax.get_legend().get_texts() if channels == 3 else ax.get_yticklabels()
    assert [label.get_text() for label in labels] == [r"\$a_\$", *names[1:]]


def test_each_row_of_an_image_is_the_filter_that_its_label_names(rng):
    x = pd.DataFrame(rng.standard_normal((500, 4)), columns=list("abcd"))
    y = pd.DataFrame({"u": x.a, "v": x.c.shift(1)}) + 0.05 * rng.standard_normal((500, 2))
    ax = cp.LinearFilter(range(3)).fit(x, y).plot()
    rows, lags = np.nonzero(ax.collections[0].get_array() > 0.5)
    assert [ax.get_yticklabels()[row].get_text() for row in rows] == ["a → u", "c → v"]
    assert list(lags) == [0, 1]
