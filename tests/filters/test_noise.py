import numpy as np
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose
from recordings import design_of
from scipy import signal
from scipy.ndimage import gaussian_filter1d
from statsmodels.tsa.ar_model import AutoReg

import companion as cp
from companion._design import Design
from companion.filters._autoregression import Autoregression
from companion.filters._whitened import whitened

H = cp.datasets.damped_cosine()


def coloured(rng, shape, *phi):
    return signal.lfilter([1], np.r_[1, -np.array(phi)], rng.standard_normal(shape), axis=0)


def response(x, h):
    return np.convolve(x, h)[: len(x)]


def test_whitened_least_squares_is_that_of_statsmodels(rng):
    x = coloured(rng, 3000, 0.5)
    y = 4 + response(x, H[:10]) + coloured(rng, 3000, 0.9, -0.3)
    fit = cp.LinearFilter(range(10), cp.OLS(), noise=2).fit(x, y)
    A, b = np.c_[cp.lag_matrix(x, range(10)), np.ones(3000)][9:], y[9:]
    phi = AutoReg(sm.OLS(b, A).fit().resid, 2, trend="n").fit().params
    want = sm.GLSAR(b, A, rho=fit.noise_coef_).fit()
    assert_allclose(fit.noise_coef_, phi, rtol=1e-4)  # ours are the residuals of a light ridge
    assert_allclose(fit.coef_, want.params[:-1], atol=1e-8)
    assert_allclose(np.transpose(fit.band(0.9)), want.conf_int(0.1)[:-1], atol=1e-8)
    assert_allclose(np.nanmean(y - fit.predict(x)), 0, atol=1e-12)
    assert fit.n_rows_ == want.nobs


@pytest.mark.parametrize("lags", [range(-3, 6), [7, 0, 2, 1, -4], range(3), [-3, -2]])
def test_whitening_crosses_no_gap_and_no_end_of_a_trial(rng, lags):
    x, y = coloured(rng, (2000, 2), 0.5), coloured(rng, (2000, 2), 0.7)
    x[rng.integers(0, 2000, 8), 0] = y[rng.integers(0, 2000, 30), 1] = np.nan
    xs, ys = np.split(x, [700, 704, 1500]), np.split(y, [700, 704, 1500])
    fit = cp.LinearFilter(lags, cp.OLS(), noise=2).fit(xs, ys)
    for j, (first, second) in enumerate(fit.noise_coef_):
        trials = [np.c_[cp.lag_matrix(a, lags), b[:, j]] for a, b in zip(xs, ys, strict=True)]
        rows = np.vstack([t[2:] - first * t[1:-1] - second * t[:-2] for t in trials])
        rows = rows[~np.isnan(rows).any(axis=1)]
        want = np.linalg.lstsq(np.c_[rows[:, :-1], np.ones(len(rows))], rows[:, -1])[0]
        assert_allclose(fit.coef_[j].ravel(), want[:-1], atol=1e-12)
        assert fit.n_rows_[j] == len(rows)


def test_each_target_gets_its_own_order(rng):
    models = [[0, 0], [0.8, 0], [1.2, -0.5]]
    x = rng.standard_normal(20_000)
    y = np.column_stack([response(x, H[:20]) + coloured(rng, len(x), *phi) for phi in models])
    fit = cp.LinearFilter(range(20)).fit(x, y)
    assert list(fit.noise_order_) == [0, 1, 2]
    assert list(fit.n_rows_) == [19_981, 19_980, 19_979]
    assert_allclose(fit.noise_coef_, models, atol=0.02)
    for model in cp.LinearFilter(range(20), cp.OLS()), cp.LinearFilter(range(20), noise="white"):
        assert not model.fit(x, y).noise_order_.any()


def test_a_whitened_design_is_a_regression_on_filtered_columns(rng):
    x = rng.standard_normal((3000, 2))
    y = response(x[:, 0], H) + rng.standard_normal(3000)
    plain = design_of(x, y, np.arange(3), True)
    [(design, _)] = whitened(plain, [Autoregression(np.array([0.7]), 0.5)])
    both = np.c_[cp.lag_matrix(x, range(3)), y][2:]
    both = both[1:] - 0.7 * both[:-1]
    want, rss = np.linalg.lstsq(np.c_[both[:, :-1], np.ones(len(both))], both[:, -1])[:2]
    for factor in design.factor, design.qr:
        assert_allclose(np.linalg.solve(factor.root, factor.target)[:, 0], want[:6], atol=1e-12)
        assert_allclose(factor.rss, rss + len(both) * 0.5 * (1 + 0.7**2))
    assert_allclose(design.moments.x_mean, Design._moments(design).x_mean, atol=1e-12)


def test_a_brief_recording_does_not_pass_its_drift_off_as_signal():
    k, covered, memory = np.arange(40), [], []
    h = np.exp(-((k - 10) ** 2) / 18) - 0.5 * np.exp(-((k - 19) ** 2) / 32)
    for rng in map(np.random.default_rng, range(60)):
        x, clean = cp.datasets.make_filtered(h, 100, smoothing=2, noise=0, rng=rng)
        fit = cp.LinearFilter(k).fit(x, clean + 0.44 * coloured(rng, 200, 0.9)[100:])
        lower, upper = fit.band()
        covered.append((lower < h) & (h < upper))
        memory.append(fit.noise_coef_.sum())
    assert np.mean(covered) > 0.88
    assert np.mean(memory) > 0.65


@pytest.mark.parametrize("kind", ["white", "AR(1)", "random walk", "low-passed", "30% missing"])
def test_bands_cover_under_each_kind_of_noise(kind):
    lags, covered, widths = np.arange(30), [], []
    shapes = np.exp(-((lags - 12) ** 2) / 30), np.exp(-((lags - 14) ** 2) / 60) * np.sin(lags / 3)
    for seed, h in enumerate(shapes * 40):
        rng = np.random.default_rng(seed)
        x, clean = cp.datasets.make_filtered(h, 2000, smoothing=2, noise=0, rng=rng)
        noise = coloured(rng, 2000, {"white": 0, "low-passed": 0, "random walk": 1}.get(kind, 0.8))
        noise = gaussian_filter1d(noise, 3) if kind == "low-passed" else noise
        y = clean + 2 * noise / noise.std()
        y[rng.random(2000) < 0.3 * (kind == "30% missing")] = np.nan
        lower, upper = cp.LinearFilter(lags).fit(x, y).band()
        covered.append((lower < h) & (h < upper))
        widths.append(upper - lower)
    assert np.mean(covered) > 0.9
    assert np.median(widths) < 1  # which is the height of the filters


@pytest.mark.parametrize("noise", ["pink", -1, 1.5, True, None, 40])
def test_a_bad_noise_model_is_explained(rng, noise):
    with pytest.raises((TypeError, ValueError), match=r"noise.*order"):
        cp.LinearFilter(range(3), noise=noise).fit(*rng.standard_normal((2, 100)))


@pytest.mark.filterwarnings("ignore:The input is correlated with the noise")
@pytest.mark.parametrize("trials", [30, 300])
def test_noise_that_grows_within_each_trial_leaves_an_honest_band(rng, trials):
    x, h = gaussian_filter1d(rng.standard_normal((trials, 165)), 3), np.hanning(15)
    noise = coloured(rng, (150, trials), 1).T + rng.standard_normal((trials, 1)) * np.arange(150)
    y = signal.lfilter(h, 1, x)[:, 15:] + noise / noise.std()
    fit = cp.LinearFilter(range(15)).fit(list(x[:, 15:]), list(y))
    lower, upper = fit.band(0.99)
    assert np.mean((lower < h) & (h < upper)) > 0.8
    assert np.linalg.norm(fit.coef_ - h) < 0.2 * np.linalg.norm(h)
