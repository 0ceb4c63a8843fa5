"""How well the default filter is recovered, and how often its bands hold the truth.

Each kind of recording is judged on its own. The first table's kinds were in view while the method
was designed. Nothing was tuned to those of the second: whoever tunes to one must move it to the
first, and write another.
"""

import warnings
from collections.abc import Callable
from functools import partial

import numpy as np
from mne.decoding import TimeDelayingRidge
from scipy import signal, stats

import companion as cp
from benchmarks.race import print_table
from companion._types import Array
from tests import recordings
from tests.recordings import K, Recording, ar, at_peak, bands, blurred, bump, noisy, respond

Draw = Callable[[np.random.Generator], Recording]
Source = Callable[[np.random.Generator, int], Array]

WAVE, AFTER = bump(10, 3) - 0.5 * bump(19, 4), np.maximum(K - 2, 0)


def white(rng: np.random.Generator, n: int) -> Array:
    return rng.standard_normal(n)


def slow(*phi: float) -> Source:
    return lambda rng, n: ar(rng, n, *phi)


def blur(width: float) -> Source:
    return lambda rng, n: blurred(rng, n, width)


def kind(h: Array, x: Source, noise: Source, ratio: float, n: int = 3000, lags: int = 40) -> Draw:
    """One input and its noise, at a ratio of variances, fitted on the first so many lags."""

    def draw(rng: np.random.Generator) -> Recording:
        whole = noisy(x(rng, n), h, noise(rng, n), ratio if h.any() else None)
        return whole._replace(h=whole.h[:, :lags], lags=K[:lags])

    return draw


def telegraph(rng: np.random.Generator, n: int) -> Array:
    return np.sign(ar(rng, n, 0.93))


def low_pass(rng: np.random.Generator, n: int) -> Array:
    return signal.lfilter(*signal.butter(4, 0.3), white(rng, n))


def pink(rng: np.random.Generator, n: int) -> Array:
    return np.fft.irfft(np.fft.rfft(white(rng, n)) / np.sqrt(np.arange(1, n // 2 + 2)), n)


def binary_spikes(rng: np.random.Generator) -> Recording:
    x, h = 1.0 * (rng.random(12_000) < 0.01), 0.3 * bump(9, 2) - 0.02 * bump(18, 4)
    return Recording(x, 1.0 * (rng.random(12_000) < 0.05 + respond(x, h)), h[None])


def loud_while_on(rng: np.random.Generator) -> Recording:
    x = 1.0 * (ar(rng, 5000, 0.9) > 3)
    return noisy(x, bump(8, 3), (1 + 3 * np.roll(x, 8)) * white(rng, 5000), 0.5)


def thermostat(rng: np.random.Generator) -> Recording:
    h, noise = 0.3 * 0.7**AFTER * (K >= 2), ar(rng, 8000, 1.2, -0.4)
    u = signal.lfilter([1], np.r_[1, 0.5 * h], ar(rng, 8000, 0.5) - 0.5 * np.r_[0, noise[:-1]])
    return Recording(u, signal.lfilter(h, [1], u) + noise, h[None])


def short_trials(rng: np.random.Generator) -> Recording:
    trials = [noisy(ar(rng, 90, 0.6), WAVE, 3 * ar(rng, 90, 0.7)) for _ in range(40)]
    xs, ys = [t.x + rng.normal() for t in trials], [t.y + rng.normal(0, 9) for t in trials]
    return Recording(xs, ys, WAVE[None], K, {"baseline": "trial"})


def unlike_inputs(rng: np.random.Generator) -> Recording:
    x = np.c_[bands(rng, 6000, 3, 0.8, 0.8), telegraph(rng, 6000), rng.random(6000) < 0.05]
    h = [bump(5, 2), 0 * WAVE, -bump(20, 5) / 2, 0.3 * (K == 12), bump(31, 2)]
    return noisy(x, np.array(h), pink(rng, 6000), 1)


def field(rng: np.random.Generator, counts: bool, sets: bool = True) -> Recording:
    """A receptive field that sweeps across 20 bands, and so is no product of two curves."""
    lags, band, x = K[:22], np.arange(20)[:, None], bands(rng, 7000, 20, 0.6, 0.8)
    h = bump(8, 3.5, band) * (bump(2 + band / 2, 1.8, lags) - 0.5 * bump(7 + band / 2, 2.5, lags))
    options = {"sets": {"bands": range(20)}} if sets else {}
    if not counts:
        return noisy(x, h, white(rng, 7000), 0.2, lags, **options)
    h *= 0.15 / respond(x, h, lags).std()
    return Recording(x, rng.poisson(np.maximum(0.4 + respond(x, h, lags), 0)), h, lags, options)


TUNED: dict[str, Draw] = {
    "smooth, AR(0.9) input": kind(WAVE, slow(0.9), white, 1),
    "smooth, blurred input": kind(WAVE, blur(2), white, 10),
    "smooth, blurred input, AR(0.8) noise": kind(WAVE, blur(2), slow(0.8), 1),
    "smooth, white input, AR(0.8) noise": kind(WAVE, white, slow(0.8), 1),
    "smooth, outlasting its 15 lags": kind(WAVE, blur(2), white, 5, lags=15),
    "smooth, with a faint tail past 25 lags": kind(WAVE, slow(0.9), white, 1, lags=25),
    "weak echoes through blur": kind(
        (K == 2) - 0.6 * (K == 17) + 0.4 * (K == 30), blur(2), white, 0.1
    ),
    "no signal": kind(0 * WAVE, slow(0.9), white, 1),
    **{draw.__name__.replace("_", " "): draw for draw in recordings.HARD},
    "spike on a bump, low-pass input": kind((K == 3) + 0.4 * bump(22, 5), low_pass, white, 5),
    "no signal, random walks": kind(0 * WAVE, slow(1), slow(1), 1, 600),
    "weekly sales": recordings.weekly_sales,
}
FRESH: dict[str, Draw] = {
    "smooth: log-normal, telegraph input": kind(
        stats.lognorm.pdf(K, 0.4, scale=11), telegraph, white, 0.5
    ),
    "smooth: Mexican hat, low-pass input": kind(
        (1 - ((K - 16) / 5) ** 2) * bump(16, 5), low_pass, white, 2
    ),
    "smooth: two exponentials, 1/f noise": kind(
        np.exp(-AFTER / 7) - np.exp(-AFTER / 3), slow(0.8), pink, 1
    ),
    "smooth: late bump, 400 samples": kind(bump(30, 3), slow(0.7), white, 1, 400),
    "smooth: resonant input, t(3) noise": kind(
        bump(14, 4), slow(1.6, -0.75), lambda g, n: g.standard_t(3, n), 1
    ),
    "staircase, low-pass input": kind(
        np.ceil(np.maximum(20 - K, 0) / 5) * (K > 1), low_pass, white, 3
    ),
    "ramp and drop, telegraph input": kind(K * (K < 14), telegraph, slow(0.6), 1),
    "comb, AR(0.8) input": kind((K % 6 == 1) * 0.9**K, slow(0.8), white, 1),
    "alternating decay, 1/f input": kind((K >= 2) * (-0.75) ** AFTER, pink, white, 0.3),
    "ragged bump, blurred input": kind(bump(12, 5) * (1 + 0.5 * np.cos(K**2)), blur(1.5), white, 3),
    "notch in a plateau, telegraph input": kind(
        np.tanh(AFTER / 3) * bump(14, 9) - 0.7 * (K == 15), telegraph, white, 2
    ),
    "echo after a wave, blurred input": kind(WAVE + 0.8 * (K == 31), blur(1.5), slow(0.5), 4),
    "drifting input and noise, 1,500 samples": kind(bump(5, 2), slow(0.995), slow(0.99), 1, 1500),
    "barely detectable bump": kind(bump(20, 3), white, white, 0.005),
    "0/1 output": binary_spikes,
    "noise that is loud while the input is on": loud_while_on,
    "feedback, AR(2) noise": thermostat,
    "40 short trials with baselines": short_trials,
    "five unlike inputs": unlike_inputs,
    "receptive field, no sets": partial(field, counts=False, sets=False),
    "receptive field, Gaussian noise": partial(field, counts=False),
    "receptive field, Poisson counts": partial(field, counts=True),
}


def ridges(r: Recording) -> list[Array]:
    """Ridge by contiguous folds and, where there is nothing else to fit, by leave-one-out."""
    options = {key: value for key, value in (r.options or {}).items() if key != "sets"}
    found = [cp.LinearFilter(r.lags, cp.RidgeRegression(), **options).fit(r.x, r.y).coef_]
    if not options:
        X = cp.lag_matrix(r.x, r.lags)[r.lags.max() :]
        found.append(cp.RidgeRegression().fit(X, np.asarray(r.y)[r.lags.max() :]).coef_)
    return found


def laplacian(r: Recording) -> Array:
    """MNE's penalty on differences across lags and inputs, tuned on three contiguous folds."""
    x, y = np.asarray(r.x), np.asarray(r.y, dtype=float)[:, None]
    blocks = np.array_split(np.arange(len(x)), 3)

    def fit(alpha: float, left_out: Array) -> TimeDelayingRidge:
        model = TimeDelayingRidge(0, r.lags.max(), 1.0, alpha, "laplacian")
        return model.fit(np.delete(x, left_out, axis=0), np.delete(y, left_out, axis=0))

    def error(alpha: float) -> float:
        return sum(np.var(y[b] - fit(alpha, b).predict(x[b])) for b in blocks)

    return fit(min(len(x) * np.logspace(-1, 2, 7), key=error), blocks[0][:0]).coef_


def judge(name: str, draw: Draw) -> list[str]:
    """A row of the table: 200 recordings of one input, or 10 of several."""
    count = 200 if len(draw(np.random.default_rng(0)).h) == 1 else 10
    errors, rows = [], []
    for r in (draw(np.random.default_rng([11, seed])) for seed in range(count)):
        fit, h = cp.LinearFilter(r.lags, **(r.options or {})).fit(r.x, r.y), r.h
        if len(errors) < count // 5 + 2:  # errors vary less than coverage does
            rivals = ridges(r) + [laplacian(r) for _ in (r.options or {}).get("sets", ())]
            errors.append([np.mean((w.reshape(h.shape) - h) ** 2) for w in (fit.coef_, *rivals)])
        (lower, upper), total = np.reshape(fit.band(), (2, *h.shape)), fit.total()
        inside, sums = (lower <= h) & (h <= upper), h.sum(axis=1)
        peak = inside[at_peak(h)].mean() if h.any() else 1
        held = np.mean((total.lower <= sums) & (sums <= total.upper))
        rows.append([inside.mean(), peak, held, np.mean(upper - lower)])
    ours, *others = np.sqrt(np.mean(errors, axis=0))
    *coverage, width = np.mean(rows, axis=0)
    most = 0.6 if len(others) > 2 else 0.5 if name.startswith("smooth") else 1.1
    ratio = ours / min(others[:2])
    error = _marked(f"{ratio:.2f}", ratio > most) if h.any() else "–"
    error += f" ({ours / others[2]:.2f} of MNE's)" if len(others) > 2 else ""
    shares = [
        _marked(f"{c:.0%}", c < least) for c, least in zip(coverage, (0.9, 0.85, 0.9), strict=True)
    ]
    return [name, error, *shares, f"{width / (3.92 * ours):.1f}"]


def _marked(figure: str, missed: bool) -> str:
    return f"**{figure}**" if missed else figure


def report() -> None:
    """Print both tables, with the figures that miss their targets in bold."""
    header = ["recording", "error / ridge's", "all lags", "peak", "total", "width"]
    with warnings.catch_warnings(action="ignore"):  # some recordings are faulty on purpose
        for kinds in TUNED, FRESH:
            print_table(header, (judge(*pair) for pair in kinds.items()))
            print()
