"""Kinds of recording on which a filter is easily wrong and sure of it, for tests and benchmarks."""

from typing import NamedTuple

import numpy as np
from scipy import signal
from scipy.ndimage import gaussian_filter1d

from companion.filters._layout import lagged_designs, read_layout
from companion.filters._series import read_pair

K = np.arange(40)
DELAYED = 0.5 * 0.8 ** (K - 3.0) * (K >= 3)


class Recording(NamedTuple):
    """An input, an output, and the true filters (inputs, lags) at some lags."""

    x: object
    y: object
    h: np.ndarray
    lags: np.ndarray = K
    options: dict | None = None  # for LinearFilter


def ar(rng, shape, *phi):
    """Standard normal noise through ``1/(1 − φ₁B − φ₂B² − …)``, once it has settled."""
    n, *rest = np.atleast_1d(shape)
    white = rng.standard_normal((n + 300, *rest))
    return signal.lfilter([1], np.r_[1, -np.array(phi)], white, axis=0)[300:]


def blurred(rng, shape, width):
    x = gaussian_filter1d(rng.standard_normal(shape), width, axis=0, mode="wrap")
    return x / x.std()


def bump(centre, width, k=K):
    return np.exp(-(((k - centre) / width) ** 2) / 2)


def respond(x, h, lags=K):
    """The response of each input to its filter, summed. Only the ends wrap round."""
    x, h = x.reshape(len(x), -1), np.atleast_2d(h)
    return sum(np.roll(x @ weights, lag) for lag, weights in zip(lags, h.T, strict=True))


def noisy(x, h, noise, ratio=None, lags=K, **options):
    """A recording with this noise, which is rescaled if a signal-to-noise ratio is given."""
    clean = respond(x, h, lags)
    scale = 1 if ratio is None else clean.std() / noise.std() / ratio**0.5
    return Recording(x, clean + scale * noise, np.atleast_2d(h), lags, options)


def bands(rng, n, count, phi=0.85, across=0.7):
    """Inputs that are correlated in time, and with their neighbours."""
    mixing = np.linalg.cholesky(across ** abs(np.c_[:count] - np.r_[:count]))
    return ar(rng, (n, count), phi) @ mixing.T * (1 - phi**2) ** 0.5


def rare_events_beside_bands(rng):
    x = np.c_[bands(rng, 20_000, 8), rng.random(20_000) < 0.03]
    h = np.r_[np.outer(bump(3.5, 2, np.arange(8)), 0.2 * bump(6, 2)), [-0.17 * bump(28, 2.5)]]
    return noisy(x, h, 0.35 * ar(rng, 20_000, 0.85))


def spike_counts(rng):
    x, h = 1.0 * (rng.random(30_000) < 0.005), 0.6 * bump(6, 1.5)
    return Recording(x, rng.poisson(0.02 + respond(x, h)), h[None])


def noise_grows_with_input(rng):
    x = rng.exponential(3, 5000) * (rng.random(5000) < 0.05)
    return noisy(x, 0.5 * 0.6**K, (1 + x) * rng.standard_normal(5000))


def sudden_onset_in_slow_noise(rng):
    return noisy(rng.standard_normal(3000), DELAYED, 0.5 * ar(rng, 3000, 0.9))


def two_spikes_through_blur(rng):
    h = 1.0 * (K == 10) - 0.7 * (K == 22)
    return noisy(blurred(rng, 3000, 2), h, rng.standard_normal(3000), 1)


def box_through_blur(rng):
    return noisy(blurred(rng, 3000, 2), 1.0 * (abs(K - 12) < 4), rng.standard_normal(3000), 1)


def feedback(rng, n=30_000):
    drive, noise = rng.standard_normal(n), 0.5 * ar(rng, n, 0.9)
    loop = np.r_[1, 0.3 * DELAYED]  # u[t] = drive[t] − 0.3·y[t − 1]
    u = signal.lfilter([1], loop, drive - 0.3 * np.r_[0, noise[:-1]])
    return Recording(u, signal.lfilter(DELAYED, [1], u) + noise, DELAYED[None])


def band_passed_output(rng):
    """Nine inputs, and an output that was filtered to 1–8 Hz at 64 Hz, as EEG often is."""
    keep = signal.butter(3, [1, 8], "bandpass", fs=64, output="sos")
    x, wide = bands(rng, 12_000, 9, 0.7), np.arange(-100, 140)
    shape = bump(7, 1.8, wide) - 1.4 * bump(13, 2.2, wide) + 0.5 * bump(21, 3, wide)
    h = np.outer(bump(4, 2, np.arange(9)), shape)
    y = noisy(x, h, ar(rng, 12_000, 0.9), 0.1, wide).y
    return Recording(x, signal.sosfiltfilt(keep, y), signal.sosfiltfilt(keep, h)[:, 100:140])


def weekly_sales(rng, phi=0.7):
    """Advertising that is bought in the low season, with a trend and slow noise, for 200 weeks."""
    week, lags = np.arange(200), np.arange(9)
    season = np.c_[np.cos(2 * np.pi * week / 52), np.sin(2 * np.pi * week / 52)]
    spend, h = 3 - season[:, 0] + 0.6 * ar(rng, 200, 0.4), 0.5 * 0.6**lags
    sales = respond(spend, h, lags) + 3 * season[:, 0] + week / 50 + 0.5 * ar(rng, 200, phi)
    return Recording(np.c_[spend, week, season], sales, h[None], lags, {"controls": [1, 2, 3]})


def receptive_field(rng, n=8000, count=24, counts=False):
    """A field that is smooth across bands and lags, with Gaussian noise or Poisson counts."""
    lags, x, options = (
        np.arange(25),
        bands(rng, n, count, 0.7, 0.85),
        {"sets": {"bands": range(count)}},
    )
    h = np.outer(
        bump(0.4 * count, 2.5, np.arange(count)), bump(6, 1.8, lags) - 0.6 * bump(12, 3, lags)
    )
    if not counts:
        return noisy(x, h, ar(rng, n, 0.5), 0.3, lags, **options)
    h *= 0.3 / respond(x, h, lags).std()
    return Recording(x, rng.poisson(np.maximum(0.8 + respond(x, h, lags), 0)), h, lags, options)


HARD = [
    rare_events_beside_bands,
    spike_counts,
    noise_grows_with_input,
    sudden_onset_in_slow_noise,
    two_spikes_through_blur,
    box_through_blur,
    feedback,
    band_passed_output,
]


def at_peak(h):
    """The lags at which each filter is at least half its largest size."""
    return abs(h) >= np.maximum(abs(h).max(axis=-1, keepdims=True) / 2, 1e-300)


def design_of(x, y, lags, intercept=True, baselines=False, **options):
    """The one design behind a filter whose targets share their gaps."""
    inputs, outputs = read_pair(x, y, 1)
    layout = read_layout(lags, inputs.names, **options)
    [(design, _)] = lagged_designs(inputs, outputs, layout, intercept, baselines)
    return design
