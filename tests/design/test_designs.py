"""Every design's summaries, against the same sums over its explicit rows."""

import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose
from oracles import relative_gap, smoothed_lags
from recordings import design_of

import companion as cp
from companion._design import GRAM_LIMIT, ScaledDesign, StackedDesign, table_design


def table(rng, intercept, n=3000, p=120):
    X, Y = rng.standard_normal((n, p)) + 3, rng.standard_normal((n, 2)) - 1
    weights = rng.uniform(0, 2, n) * (np.arange(n) % 7 != 3)
    return table_design(X, Y, weights, intercept)[0], X, Y, weights


def lagged(rng, intercept, lags=range(-4, 30)):
    x = [rng.standard_normal((n, 2)) + 3 for n in (40_000, 5, 2000)]
    y = [rng.standard_normal((len(trial), 2)) - 1 for trial in x]
    x[0][rng.integers(0, 40_000, 40), 1] = np.nan
    y[0][rng.integers(0, 40_000, 40)] = np.nan
    design = design_of(x, y, np.array(lags), intercept)
    X, Y = cp.lag_matrix(x, lags), np.concatenate(y)
    complete = ~np.isnan(X.sum(axis=1) + Y[:, 0])
    return design, X[complete], Y[complete], np.ones(complete.sum())


SOURCES = {
    "table": table,
    "wide table": lambda rng, intercept: table(rng, intercept, 30, 50),
    "lags": lagged,
    "future lags": lambda rng, intercept: lagged(rng, intercept, range(-30, -2)),
    "scattered lags": lambda rng, intercept: lagged(rng, intercept, [9, 2, *range(12, 40, 2)]),
}


def assert_summaries(design, X, Y, weights):
    means = [np.average(Z, axis=0, weights=weights) * design.intercept for Z in (X, Y)]
    X, Y = (np.sqrt(weights)[:, None] * (Z - mean) for Z, mean in zip((X, Y), means, strict=True))
    assert (design.rows, design.n) == (len(X), np.count_nonzero(weights))
    moments, coef = design.moments, np.ones((design.p, design.k))
    errors = Y - X @ coef
    pairs = [(moments.xx, X.T @ X), (moments.xy, X.T @ Y), (moments.yy, (Y**2).sum(axis=0))]
    pairs += zip(design.residuals(coef), [X.T @ errors, (errors**2).sum(axis=0)], strict=True)
    for factor in (design.factor, design.qr):
        root, target = factor.root, factor.target
        pairs += [(root.T @ root, X.T @ X), (root.T @ target, X.T @ Y)]
        pairs += [((target**2).sum(axis=0) + factor.rss, (Y**2).sum(axis=0))]
        assert_allclose(np.r_[factor.x_mean, factor.y_mean], np.concatenate(means))
    assert max(relative_gap(*pair) for pair in pairs) < 1e-11


@pytest.mark.parametrize("source", SOURCES)
@pytest.mark.parametrize("intercept", [True, False])
def test_a_design_and_those_derived_from_it(rng, source, intercept):
    design, X, Y, weights = SOURCES[source](rng, intercept)
    assert_summaries(design, X, Y, weights)
    third = len(X) // 3
    scattered = np.flatnonzero(np.arange(third) % 500 != 7)
    parts = [design.take(scattered), design.take(slice(2 * third, None))]
    rows, scale = np.r_[scattered, 2 * third : len(X)], rng.uniform(0.5, 2, design.p)
    derived = ScaledDesign(StackedDesign(parts), scale)
    assert_summaries(derived, X[rows] * scale, Y[rows], weights[rows])
    rows = rows[3:-3]
    assert_summaries(derived.take(slice(3, -3)), X[rows] * scale, Y[rows], weights[rows])


def test_trials_are_counted_in_rows():
    x = [np.arange(n, dtype=float) for n in (10, 2, 7)]
    design = design_of(x, x, np.arange(3), True)
    assert list(design.trials) == [0, 8, 13]
    assert list(design.take(slice(6, 11)).trials) == [0, 2, 5]


def peak_bytes(call):
    tracemalloc.start()
    try:
        call()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("estimator", [cp.OLS(), cp.RidgeRegression(1), cp.LassoRegression(0.1)])
def test_a_memory_mapped_table_is_read_in_blocks(rng, tmp_path, estimator):
    np.save(tmp_path / "X.npy", rng.standard_normal((300_000, 40), dtype=np.float32))
    X = np.load(tmp_path / "X.npy", mmap_mode="r")
    assert peak_bytes(lambda: estimator.fit(X, X[:, 0]).predict(X)) < X.nbytes / 3


def test_a_long_filter_never_builds_its_lag_matrix(rng):
    x, y = rng.standard_normal((2, 1_000_000))
    model = cp.LinearFilter(range(256), cp.RidgeRegression(0.01))
    assert peak_bytes(lambda: model.fit(x, y)) < x.nbytes + y.nbytes


@pytest.mark.parametrize("noise", [1e-2, 1e-3, 1e-5, 1e-6, 1e-9])
def test_a_tall_factor_is_accurate_at_every_condition(rng, noise):
    X = smoothed_lags(rng, 2500, 100, sigma=8)
    X = X / X.std() + noise * rng.standard_normal(X.shape)
    root = table_design(X, X[:, 0])[0].factor.root
    X -= X.mean(axis=0)
    assert relative_gap(root.T @ root, X.T @ X) < 1e-14
    assert_allclose(*(np.linalg.svd(Z, compute_uv=False) for Z in (root, X)), rtol=1e-9)


def test_a_few_components_of_a_tall_table_need_no_copy_of_it(rng, monkeypatch):
    X = rng.standard_normal((20_000, 450)) + rng.standard_normal((20_000, 1))
    monkeypatch.setattr("companion.regularization._components.spectrum", None)
    assert peak_bytes(lambda: cp.PrincipalComponentRegression(1).fit(X, X[:, 0])) < X.nbytes / 3


@pytest.mark.parametrize("kind", ["typical", "periodic", "rare dummy", "outlier", "light and far"])
def test_thinned_rows_guide_the_factor_only_if_they_are_typical(rng, kind):
    X, weights = rng.standard_normal((12_000, 6)), np.ones(12_000)
    X[:, 2:] = X[:, 1:2] + 1e-4 * X[:, 2:]
    if kind == "periodic":
        X[:, 0] = np.sin(np.arange(len(X)) * np.pi / 16)
    elif kind == "rare dummy":
        X[:, 0] = np.arange(len(X)) == 5
    elif kind == "outlier":
        X[5, 2] = 1e6
    elif kind == "light and far":
        X[::32, 0] += 1e6
        weights[::32] = 1e-12
    design = table_design(X, X[:, 0], weights)[0]
    root = design.factor.root
    assert design.summarised == (kind != "typical")
    want = np.linalg.qr(np.c_[np.ones(len(X)), X] * weights[:, None] ** 0.5, "r")[1:, 1:]
    assert_allclose(abs(root.diagonal()), abs(want.diagonal()), rtol=1e-10)


def test_the_spectral_condition_number_spares_the_second_pass(rng):
    X = rng.standard_normal((3000, 1)) + 0.011 * rng.standard_normal((3000, 60))
    design = table_design(X, rng.standard_normal(3000))[0]
    root, centred = design.factor.root, X - X.mean(axis=0)
    assert design.condition > GRAM_LIMIT > np.linalg.cond(centred) ** 2
    assert "qr" not in vars(design)
    assert_allclose(*(np.linalg.svd(Z, compute_uv=False) for Z in (root, centred)), rtol=1e-9)
