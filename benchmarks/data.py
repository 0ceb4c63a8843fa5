"""Seeded inputs for the timings."""

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.signal import lfilter, oaconvolve

import companion as cp
from companion._types import Array

#: The samples, lags, inputs and outputs of each kind of study.
STUDIES = {
    "envelope": (50_000, 80, 1, 48),
    "spikes": (40_000, 20, 20, 5),
    "voxels": (1_500, 14, 4, 100),
    "decoder": (25_000, 30, 40, 1),
    "room": (150_000, 350, 1, 2),
}


def table(n: int, p: int, correlation: float = 0.5) -> tuple[Array, Array]:
    """Equally correlated columns with standard normal weights and noise."""
    rng = np.random.default_rng([n, p])
    return cp.datasets.make_correlated(n, rng.standard_normal(p), correlation, rng=rng)


def sparse_table(n: int, p: int, true: int) -> tuple[Array, Array]:
    """Uncorrelated columns, of which the first ``true`` have standard normal weights."""
    rng = np.random.default_rng([n, p])
    return cp.datasets.make_correlated(
        n, rng.standard_normal(p) * (np.arange(p) < true), 0, rng=rng
    )


def smoothed_lags(n: int, p: int) -> tuple[Array, Array]:
    """The lag matrix of blurred noise, and the response to a damped cosine."""
    x, y = cp.datasets.make_filtered(cp.datasets.damped_cosine(p), n + p, smoothing=3, rng=0)
    return np.ascontiguousarray(cp.lag_matrix(x, range(p))[p:]), y[p:]


def factors(n: int, p: int, noise: float = 1.0) -> tuple[Array, Array]:
    """Thirty hidden factors of falling strength, plus noise. Ten columns carry the signal."""
    rng = np.random.default_rng([n, p])
    X = rng.standard_normal((n, 30)) * 0.8 ** np.arange(30) @ rng.standard_normal((30, p))
    X += noise * rng.standard_normal((n, p))
    return X, X[:, :10] @ rng.standard_normal(10) + rng.standard_normal(n)


def recording(n: int, lags: int, inputs: int = 1, outputs: int = 1) -> tuple[Array, Array]:
    """Blurred inputs of unit variance, mixed through damped cosines, with unit noise."""
    rng = np.random.default_rng([n, lags])
    x = gaussian_filter1d(rng.standard_normal((n, inputs)), 3, axis=0)
    x /= x.std(axis=0)
    y = rng.standard_normal((n, outputs))
    for channel in x.T:
        h = cp.datasets.damped_cosine(lags, decay=lags / 6, period=lags * rng.uniform(0.25, 0.5))
        y += np.outer(oaconvolve(channel, h)[:n], rng.standard_normal(outputs) / inputs**0.5)
    return x, y


def speech(n: int = 20 * 60 * 64, outputs: int = 32) -> tuple[Array, Array]:
    """Sixteen bands, their envelope and word onsets at 64 Hz, and responses in 1/f noise."""
    rng, k, band = np.random.default_rng(n), np.arange(45), np.arange(16)
    mixing = np.linalg.cholesky(0.85 ** abs(band[:, None] - band))
    bands = abs(lfilter([0.6], [1, -0.8], rng.standard_normal((n, 16)), axis=0) @ mixing.T)
    x = np.c_[bands, np.sqrt((bands**2).mean(axis=1)), rng.random(n) < 0.04]
    wave = np.exp(-((k - 9) ** 2) / 18) * np.cos((k - 7) * 0.7)
    h = np.r_[
        np.outer(np.exp(-((band - 6) ** 2) / 18) / 5, wave),
        [wave / 2],
        [np.exp(-((k - 25) ** 2) / 32)],
    ]
    x -= x.mean(axis=0)
    signal = oaconvolve(x, h.T, axes=0)[:n].sum(axis=1)
    noise = _pink(rng, n, outputs)
    return x, np.outer(signal / signal.std(), rng.normal(0, 0.15, outputs)) + noise


def study(kind: str) -> tuple[Array, Array, int]:
    """The input, the output and the number of lags of a typical study, all with a mean of zero."""
    n, lags, inputs, outputs = STUDIES[kind]
    rng, k = np.random.default_rng([n, lags]), np.arange(lags)
    x = lfilter([1], [1, -0.8], rng.standard_normal((n, inputs)), axis=0)
    x += x.mean(axis=1, keepdims=True)
    if kind == "voxels":
        x = 1.0 * (rng.random((n, inputs)) < 0.1)
    x -= x.mean(axis=0)
    h = np.outer(np.exp(-(((k - lags / 4) / (lags / 8)) ** 2)), rng.uniform(0.2, 1, inputs))
    signal = oaconvolve(x, h, axes=0)[:n].sum(axis=1)
    y = np.outer(signal / signal.std(), rng.uniform(0.1, 0.7, outputs))
    y = 1.0 * rng.poisson(0.1 * np.exp(1.5 * y)) if kind == "spikes" else y + _pink(rng, n, outputs)
    return x, y - y.mean(axis=0), lags


def _pink(rng: np.random.Generator, n: int, outputs: int) -> Array:
    shape = np.maximum(np.fft.rfftfreq(n), 0.1 / 64)[:, None] ** -0.5
    noise = np.fft.irfft(np.fft.rfft(rng.standard_normal((n, outputs)), axis=0) * shape, n, axis=0)
    return noise / noise.std()


def lasso_grid(X: Array, y: Array) -> Array:
    """A hundred penalties over three decades, down from the least that zeroes every weight."""
    return abs(2 * (y - y.mean()) @ X / len(y)).max() * np.logspace(0, -3, 100)
