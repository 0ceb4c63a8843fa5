"""Time and memory at ten times the rows, and on a table that is read from disk."""

import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
from scipy.signal import lfilter

import companion as cp
from benchmarks import data, filters, tables
from benchmarks.race import Race, duration, peak_megabytes, print_table, seconds
from companion._types import Array

Job = tuple[Callable[[Array, Array], Race], Callable[[int], tuple[Array, Array]], int]
_LONG = partial(data.recording, lags=256)
_MANY = partial(data.recording, lags=64, inputs=16, outputs=32)
JOBS: list[Job] = [
    (tables.vif, partial(data.table, p=100), 10_000),
    (tables.ols, partial(data.table, p=100), 200_000),
    (tables.ridge_loo, partial(data.table, p=300), 20_000),
    (tables.lasso_path, partial(data.table, p=500, correlation=0.9), 5_000),
    (partial(filters.ridge, lags=256), _LONG, 1_000_000),
    (partial(filters.default, lags=256), _LONG, 1_000_000),
    (partial(filters.ridge, lags=64), _MANY, 100_000),
    (partial(filters.default, lags=64), _MANY, 100_000),
]


def report() -> None:
    """Print the tables of growth, of the mapped file, and of the widest filter."""
    header = ["job", "time", "over that of a tenth of the rows", "input MB", "extra MB"]
    print_table(header, (_growth(*job) for job in JOBS))
    print()
    print_table(["job on a mapped file", "time", "input MB", "extra MB"], _mapped(4_000_000, 50))
    print()
    print_table(["job", "time", "extra MB"], [_decoder(128, 65)])


def _growth(
    make: Callable[[Array, Array], Race], draw: Callable[[int], tuple[Array, Array]], n: int
) -> list[str]:
    small, _ = seconds(make(*draw(n)).ours)
    X, y = draw(10 * n)
    race = make(X, y)
    large, _ = seconds(race.ours)
    sizes = (X.nbytes + y.nbytes) / 1e6, peak_megabytes(race.ours)
    return [race.job, duration(large), f"{large / small:.1f}×", *(f"{mb:,.0f}" for mb in sizes)]


def _mapped(n: int, p: int) -> Iterator[list[str]]:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "table.npy"
        np.save(path, np.column_stack(data.table(n, p)))
        table = np.load(path, mmap_mode="r")
        X, y = table[:, :p], table[:, p]
        calls = {"`vif`": partial(cp.vif, X), "`diagnose`": partial(cp.diagnose, X, y)}
        for model in (
            cp.OLS(),
            cp.RidgeRegression(),
            cp.LassoRegression(),
            cp.PrincipalComponentRegression(5),
            cp.AveragedOLS(10),
            cp.SmoothRegression(),
        ):
            calls[f"`{type(model).__name__}`"] = partial(model.fit, X, y)
        for name, call in calls.items():
            sizes = (f"{mb:,.0f}" for mb in (table.nbytes / 1e6, peak_megabytes(call)))
            yield [f"{name}, {n:,} × {p}", duration(seconds(call)[0]), *sizes]


def _decoder(channels: int, lags: int) -> list[str]:
    """Reconstruct a stimulus from noisy, correlated channels. One run gives time and memory."""
    rng, n = np.random.default_rng(0), 40_000
    sources = lfilter([1], [1, -0.9], rng.standard_normal((n, 21)), axis=0)
    y = sources[:, 0].copy()
    sources[:, 0] = np.convolve(y, np.exp(-((np.arange(40) - 12) ** 2) / 32) / 50)[:n]
    x = sources @ rng.standard_normal((21, channels))
    x += lfilter([1], [1, -0.7], rng.standard_normal(x.shape), axis=0)
    start = time.perf_counter()
    peak = peak_megabytes(lambda: cp.LinearFilter(range(1 - lags, 1)).fit(x, y).band())
    job = f"default filter with bands, {n:,} samples × {lags} lags, {channels} in, 1 out"
    return [job, duration(time.perf_counter() - start), f"{peak:,.0f}"]
