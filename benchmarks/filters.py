"""Races on time series.

MNE and mTRFpy pad the edges with zeros, so their filters agree with ours only to a few digits.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
from mne import set_log_level
from mne.decoding import TimeDelayingRidge
from mtrf.model import TRF
from mtrf.stats import neg_mse
from sklearn.base import clone
from sklearn.linear_model import Ridge

import companion as cp
from benchmarks import data
from benchmarks.race import Race
from companion._types import Array

ALPHA = 0.01
set_log_level("error")


def headline(threads: int) -> Iterator[Race]:
    """The jobs that have targets of their own."""
    for size, target in [((1_000_000, 256), 12), ((100_000, 64, 16, 32), 8)]:
        x, y = data.recording(*size)
        yield ridge(x, y, size[1])._replace(target=target)
        yield default(x, y, size[1])._replace(target=5 if threads == 1 else 8)


def others() -> Iterator[Race]:
    """Other sizes, and a recording full of gaps."""
    for size in [(2_000, 20), (30_000, 45, 3, 2), (20_000, 900), (10_000, 25, 64, 1)]:
        x, y = data.recording(*size)
        yield ridge(x, y, size[1])
        yield default(x, y, size[1])._replace(target=3 if size[1] == 900 else 2)
    yield speech()
    for kind in data.STUDIES:
        x, y, lags = data.study(kind)
        for race in default(x, y, lags), tuned_ridge(x, y, lags):
            yield race._replace(job=f"{race.job} ({kind})", tolerance=0.5)
    yield gaps(*data.recording(1_000_000, 64), 64)


def ridge(x: Array, y: Array, lags: int) -> Race:
    def mne() -> Array:
        return TimeDelayingRidge(0, lags - 1, 1.0, len(x) * ALPHA).fit(x, y).coef_

    def mtrf() -> Array:
        model = TRF()
        model.train(x, y, 1, 0, lags - 1, len(x) * ALPHA)
        return model.weights.transpose(2, 0, 1)

    model = cp.LinearFilter(range(lags), cp.RidgeRegression(ALPHA))
    job = _job("ridge filter", x, y, lags)
    return Race(job, lambda: model.fit(x, y).coef_, {"MNE": mne, "mTRFpy": mtrf}, 0.1)


def default(x: Array, y: Array, lags: int, **options: Any) -> Race:
    model = cp.LinearFilter(range(lags), **options)
    return _tuned("default filter with bands", x, y, lags, model, bands=True)


def tuned_ridge(x: Array, y: Array, lags: int) -> Race:
    model = cp.LinearFilter(range(lags), cp.RidgeRegression())
    return _tuned("cross-validated ridge filter", x, y, lags, model, bands=False)


def _tuned(name: str, x: Array, y: Array, lags: int, model: cp.LinearFilter, bands: bool) -> Race:
    """The priors differ, so it is the predictions that are compared."""
    xs, ys, sample = np.split(x, 5), np.split(y, 5), x[: lags + 500]

    def ours() -> Array:
        fit = clone(model).fit(xs, ys)
        if bands:
            fit.band(0.95)
        return np.asarray(fit.predict(sample))[lags:]

    def mtrf() -> Array:
        model = TRF(metric=neg_mse)
        model.train(xs, ys, 1, 0, lags - 1, len(x) * np.logspace(-8, 1, 10), k=5, verbose=False)
        return model.predict(sample)[0][lags:]

    return Race(_job(name, x, y, lags), ours, {"mTRFpy, 10 penalties × 5 folds": mtrf}, 0.2)


def speech() -> Race:
    """So little of such a recording is signal that the two predictions agree only roughly."""
    race = default(*data.speech(), 45, sets={"bands": range(16)})
    return race._replace(job=f"{race.job} (speech)", tolerance=0.5, target=5)


def gaps(x: Array, y: Array, lags: int) -> Race:
    """Neither MNE nor mTRFpy can skip a gap, so the peer is the explicit lag matrix."""
    x[np.random.default_rng(0).choice(len(x), 5000, replace=False)] = np.nan

    def peer() -> Array:
        X = np.lib.stride_tricks.sliding_window_view(x[:, 0], lags)[:, ::-1]
        rows = ~np.isnan(X.sum(axis=1))
        return Ridge(rows.sum() * ALPHA).fit(X[rows], y[lags - 1 :][rows]).coef_

    model = cp.LinearFilter(range(lags), cp.RidgeRegression(ALPHA))
    job = _job("ridge filter with 5,000 gaps", x, y, lags)
    return Race(job, lambda: model.fit(x, y).coef_, {"`Ridge` on the lag matrix": peer})


def _job(name: str, x: Array, y: Array, lags: int) -> str:
    channels = f", {x.shape[1]} in, {y.shape[1]} out" if x.shape[1] * y.shape[1] > 1 else ""
    return f"{name}, {len(x):,} samples × {lags} lags{channels}"
