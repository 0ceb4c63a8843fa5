"""Races for the other remedies: against a peer, or against what one would write instead."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
import pingouin
import statsmodels.api as sm
import statsmodels.formula.api as smf
from himalaya.ridge import GroupRidgeCV
from scipy import linalg, signal
from sklearn.cross_decomposition import PLSRegression
from sklearn.linear_model import ElasticNetCV, LinearRegression
from sklearn.model_selection import GridSearchCV, KFold

import companion as cp
from benchmarks import data
from benchmarks.race import Race
from benchmarks.tables import SHAPES, title
from companion._types import Array


def races() -> Iterator[Race]:
    """Each feature on a small, a tall and a large input."""
    for race in (basis, averaged, elastic_net_cv, projection):
        for shape in SHAPES[0], SHAPES[2], SHAPES[3]:
            yield race(*data.table(*shape))
    yield shapley(*data.table(1000, 12))
    yield banded(5000, 300, 20)
    spectra, contents = cp.datasets.load_tecator()
    for X, y in (spectra.to_numpy(), contents["fat"].to_numpy()), data.table(2000, 200):
        yield partial_least_squares(X, y)
    yield diagnosis(data.table(3000, 1000)[0], "")
    crowd = data.smoothed_lags(3000, 1000)[0] + 0.01 * data.table(3000, 1000)[0]
    yield diagnosis(crowd, " crowded")._replace(target=0.67)
    yield with_target(crowd, data.table(3000, 1000)[1], " crowded")
    X, y = data.table(3000, 400, 0)
    yield with_target(np.c_[X[:, ::2], X[:, ::2] + X[:, 1::2] / 10], y, " in near pairs")
    yield long_formula(*data.table(2000, 100))
    for n, lags in (5_000, 20), (1_000_000, 256):
        yield fourier(*data.recording(n, lags), lags)


def shapley(X: Array, y: Array) -> Race:
    """The peer gives no intervals, so ours leaves them out."""
    table, target = pd.DataFrame(X).add_prefix("x"), pd.Series(y)

    def peer() -> Array:
        return pingouin.linear_regression(table, target, relimp=True)["relimp"].to_numpy()[1:]

    return Race(
        title("Shapley shares", X),
        lambda: cp.importance(table, target, resamples=0).table["shapley"],
        {"pingouin": peer},
        target=100,
    )


def banded(n: int, p: int, targets: int) -> Race:
    """Three sets, with strong, weak and no weights. The answer is the error on fresh rows.

    The peer tries 3 ratios between the penalties, and its error is 1.6% higher than ours. It
    takes 20 of them, and seven times as long, to draw level.
    """
    rng = np.random.default_rng([n, p])
    X, sets = data.table(2 * n, p)[0], np.arange(p) * 3 // p
    Y = X @ (rng.standard_normal((p, targets)) * np.array([0.1, 0.02, 0])[sets, None])
    Y += rng.standard_normal(Y.shape)

    def error(model: Any) -> float:
        return float(np.mean((model.fit(X[:n], Y[:n]).predict(X[n:]) - Y[n:]) ** 2))

    ours = cp.RidgeRegression(sets={s: np.flatnonzero(sets == s) for s in range(3)})
    search = {"n_iter": 3, "alphas": np.logspace(-1, 5, 13), "progress_bar": False}
    peer = GroupRidgeCV(sets, solver_params=search, fit_intercept=True, random_state=0)
    job = f"{title('banded ridge', X[:n])}, 3 sets, {targets} targets"
    return Race(job, lambda: error(ours), {"himalaya": lambda: error(peer)}, 0.02, 20)


def partial_least_squares(X: Array, y: Array) -> Race:
    ours, grid = cp.PartialLeastSquares(cv=KFold(5)), {"n_components": range(1, 33)}
    peer = GridSearchCV(PLSRegression(scale=False), grid, cv=5, scoring="neg_mean_squared_error")
    peers = {"`GridSearchCV`": lambda: peer.fit(X, y).predict(X[:50])}
    job = title("partial least squares, 5-fold", X)
    return Race(job, lambda: ours.fit(X, y).predict(X[:50]), peers, 1e-6, 10)


def basis(X: Array, y: Array) -> Race:
    splines = cp.BSplines(min(X.shape[1] - 2, 15))

    def peer() -> Array:
        B = splines(range(X.shape[1]))
        return B @ LinearRegression().fit(X @ B, y).coef_

    model = cp.BasisRegression(splines)
    return Race(title("splines", X), lambda: model.fit(X, y).coef_, {"`LinearRegression`": peer})


def averaged(X: Array, y: Array) -> Race:
    def peer() -> Array:
        subsets = zip(np.split(X, 4), np.split(y, 4), strict=True)
        return np.mean([LinearRegression().fit(*subset).coef_ for subset in subsets], axis=0)

    model = cp.AveragedOLS(4)
    return Race(
        title("mean of 4 fits", X), lambda: model.fit(X, y).coef_, {"`LinearRegression`": peer}
    )


def elastic_net_cv(X: Array, y: Array) -> Race:
    """The two search different grids, so their predictions agree only roughly."""
    ours, peer = cp.ElasticNetRegression(cv=KFold(5)), ElasticNetCV(l1_ratio=1 / 3, cv=KFold(5))
    peers = {"`ElasticNetCV`": lambda: peer.fit(X, y).predict(X[:50])}
    return Race(title("elastic net, 5-fold", X), lambda: ours.fit(X, y).predict(X[:50]), peers, 0.2)


def projection(X: Array, y: Array) -> Race:
    peers = {"`numpy.linalg.lstsq`": lambda: X @ np.linalg.lstsq(X, y)[0]}
    return Race(title("projection", X), lambda: cp.project(y, X).parallel, peers)


def diagnosis(X: Array, note: str) -> Race:
    """The peer gives the VIFs alone. statsmodels would take half an hour over them."""
    peers = {"NumPy, VIFs alone": lambda: np.linalg.inv(np.corrcoef(X.T)).diagonal()}
    return Race(title("`diagnose`", X) + note, lambda: cp.diagnose(X).table["vif"], peers)


def with_target(X: Array, y: Array, note: str) -> Race:
    """The peer gives robust intervals and the VIFs, and looks for no dependency."""

    def peer() -> Array:
        sm.OLS(y, sm.add_constant(X)).fit(cov_type="HC2").conf_int()
        return np.linalg.inv(np.corrcoef(X.T)).diagonal()

    job = title("`diagnose` with a target", X) + note
    return Race(job, lambda: cp.diagnose(X, y).table["vif"], {"statsmodels and NumPy": peer})


def long_formula(X: Array, y: Array) -> Race:
    frame = pd.DataFrame(X).add_prefix("x")
    formula, frame = f"y ~ {' + '.join(frame)}", frame.assign(y=y)
    return Race(
        title("`diagnose` on a long formula", X),
        lambda: cp.diagnose(formula, data=frame).table["stderr"],
        {"statsmodels": lambda: smf.ols(formula, frame).fit(cov_type="HC2").bse[1:]},
    )


def fourier(x: Array, y: Array, lags: int) -> Race:
    """The peer is given the floor under the spectrum. The tapers differ, so agreement is rough."""
    x, y, floor = x[:, 0], y[:, 0], 0.01

    def peer() -> Array:
        options = {"nperseg": 16 * lags}
        power, cross = signal.welch(x, **options)[1], signal.csd(x, y, **options)[1]
        auto, across = (np.fft.irfft(part)[:lags] for part in (power + 2 * floor, cross))
        return linalg.solve_toeplitz(auto, across)

    return Race(
        f"cross-spectral filter, {len(x):,} samples × {lags} lags",
        lambda: cp.fourier_filter(x, y, range(lags), alpha=floor),
        {"`scipy.signal.csd`": peer},
        0.1,
    )
