"""What ``errors="auto"`` makes of tables that are not well behaved, and of those that are."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose
from scipy.signal import lfilter

import companion as cp
from companion._design import table_design
from companion._solvers.least_squares import least_squares
from companion.inference import _order, _rows, assess_noise

MACRO = sm.datasets.macrodata.load_pandas().data


def noise_of(X, y, groups=None):
    design = table_design(X, y, None, True, groups)[0]
    return assess_noise(design, least_squares(design))


def series(rng, *poles, n=200):
    both = lfilter([1], [1, *-np.array(poles)], rng.standard_normal((n + 200, 3)), axis=0)[200:]
    return both[:, :2], both[:, 2]


def growing_spread(rng):
    X = rng.lognormal(size=(200, 2))
    return X, X[:, 0] * rng.standard_normal(200)


def one_far_row(rng):
    X, y = series(rng, n=100)
    X[17, 0], y[17] = 20, 3 * y[17]
    return X, y


def fifteen_clusters(rng):
    groups, (own, shared) = np.arange(300) % 15, rng.standard_normal((2, 15))
    return own[groups, None], shared[groups] + rng.standard_normal(300), groups


KINDS = {
    "unequal": growing_spread,
    "leverage": one_far_row,
    "AR(0.5)": lambda rng: series(rng, 0.5),
    "AR(0.95)": lambda rng: series(rng, 0.95),
    "walks": lambda rng: series(rng, 1),
    "seasonal": lambda rng: series(rng, *[0] * 11, 0.7, n=360),
    "log GDP": lambda rng: (series(rng, 1, n=203)[0], np.log(MACRO.realgdp.to_numpy())),
    "rare events": lambda rng: (np.arange(200)[:, None] % 25 == 0, rng.random(200) < 0.2),
    "clusters": fifteen_clusters,
}


@pytest.mark.parametrize("kind", KINDS)
def test_intervals_cover(rng, kind):
    bands = np.array([noise_of(*KINDS[kind](rng)).estimate.band(0.95) for _ in range(400)])
    assert 0.9 <= (bands[:, :, 0].prod(axis=1) < 0).mean() < 1


def test_well_behaved_rows_cost_little_width_and_draw_no_remark(rng):
    tables = [series(rng, n=100) for _ in range(200)]
    noises = [noise_of(*table) for table in tables]
    widths = np.mean([np.subtract(*noise.estimate.band(0.95)) for noise in noises])
    assert widths / np.mean([cp.OLS().fit(*table).conf_int() @ [1, -1] for table in tables]) < 1.05
    assert sum(n.kind != "robust" or n.drift or n.deciding is not None for n in noises) <= 1


@pytest.mark.parametrize("errors", ["robust", "clustered"])
def test_a_joint_test_keeps_its_size(rng, errors):
    groups = np.arange(96) % 12 if errors == "clustered" else None
    tests = [
        cp.OLS(errors="robust").fit(X, X[:, 0] * rng.standard_normal(96), groups=groups).test()
        for X in rng.standard_normal((400, 96, 6))
    ]
    assert 0.02 < np.mean([test.p < 0.05 for test in tests]) < 0.08


@pytest.mark.parametrize(
    ("noise", "shape"),
    [*product([1e-3, 1, 30], [np.positive, np.round, np.sign]), (0.3, np.cbrt), (1, np.exp)],
)
@pytest.mark.parametrize("n", [60, 8000])
def test_sorting_by_the_target_changes_nothing(rng, noise, shape, n):
    X = np.c_[rng.standard_normal((n, 2)), np.arange(n) % 20 == 3][rng.permutation(n)]
    y = shape(X @ [3, 0, 2] + noise * rng.standard_normal(n))
    order = np.argsort(y, kind="stable")
    for rows in (order, order[::-1]):
        got = noise_of(X[rows], y[rows])
        assert_allclose(got.estimate.band(0.95), noise_of(X, y).estimate.band(0.95), rtol=1e-7)
        assert not got.drift


@pytest.mark.parametrize("rows", [slice(None), slice(0, 160, 4)])
def test_a_series_that_only_grows_is_not_taken_for_a_sorted_table(rows):
    noise = noise_of(MACRO[["unemp", "tbilrate"]][rows], MACRO["pop"][rows])
    assert (noise.kind, noise.drift) == ("serial", True)


def test_a_time_index_gives_the_order(rng):
    X, y = series(rng, 0.9)
    frame = pd.DataFrame(X, pd.date_range("2000", periods=200)).assign(y=y).sort_values("y")
    got = noise_of(frame[[0, 1]], frame.y)
    assert got.kind == "serial"
    assert_allclose(got.estimate.band(0.95), noise_of(X, y).estimate.band(0.95))


def test_drift_is_noticed_in_walks_and_not_in_short_memories(rng):
    assert np.mean([noise_of(*KINDS["log GDP"](rng)).drift for _ in range(50)]) > 0.9
    assert not any(noise_of(*series(rng, 0.6)).drift for _ in range(50))


@pytest.mark.parametrize(("distance", "error"), [(20, 0), (5, 15)])
def test_the_row_that_decides_a_weight_is_named(rng, distance, error):
    X, y = series(rng, n=100)
    X[17, 1], y[17] = distance, error
    row, column, share, without = noise_of(X, y).deciding
    influence = np.linalg.pinv(X - X.mean(axis=0))[1] ** 2
    assert (row, column) == (17, 1)
    assert_allclose(share, influence[17] / influence.sum())
    assert_allclose(without, cp.OLS().fit(np.delete(X, 17, 0), np.delete(y, 17)).coef_[1])


@pytest.mark.parametrize("n", [12, 100])
def test_no_deciding_row_is_missed_whatever_the_errors(rng, n):
    for _ in range(100):
        X, y = rng.standard_t(4, (n, 2)), rng.standard_t(1.5, n)
        influence = sm.OLS(y, sm.add_constant(X)).fit().get_influence()
        shares = np.linalg.pinv(X - X.mean(axis=0)).T ** 2
        say = np.maximum(2 * shares / shares.sum(axis=0), (influence.dfbetas[:, 1:] / 2) ** 2)
        found = noise_of(X, y).deciding
        want = np.unravel_index(say.argmax(), say.shape) if say.max() > 1 else None
        assert (found and found[:2]) == want


@pytest.mark.parametrize("kind", ["white", "echo at lag 500", "sorted", "events"])
def test_a_table_that_is_read_in_stretches_gets_the_same_errors(rng, monkeypatch, kind):
    X, y = rng.standard_normal((40_000, 30)), rng.standard_normal(40_000)
    y = {
        "echo at lag 500": y + np.roll(y, 500) / 10,
        "sorted": np.sort(y),
        "events": y > 1,
    }.get(kind, y)
    whole = noise_of(X, y)
    monkeypatch.setattr(_order, "_HELD", 12_000)
    assert noise_of(X, y).reason == whole.reason
    assert (whole.kind == "serial") == kind.startswith("echo")


@pytest.mark.parametrize("kind", ["shift", "distant echo", "unequal noise", "absorbed"])
def test_what_spans_the_stretches_of_a_tall_table_is_seen(rng, kind):
    n = 3 * 2**17
    X, y, late = rng.standard_normal((n, 1)), rng.standard_normal(n), np.arange(n) >= n // 2
    if kind == "absorbed":
        X, y = (v - v.reshape(-1, 4).mean(axis=1).repeat(4).reshape(v.shape) for v in (X, y))
    y = {
        "shift": y + late / 10,
        "distant echo": y + np.roll(y, n // 6) / 20,
        "unequal noise": y * (1 + 9 * late),
    }.get(kind, y)
    design = table_design(X, y, None, True, None)[0]
    design.absorbed = np.arange(n) // 4 if kind == "absorbed" else None
    order = _order.read_order(_rows.Rows(design, least_squares(design)), design)
    assert order.echoes[0] == (kind in ("shift", "distant echo"))


@pytest.mark.parametrize("levels", [np.arange(600) % 100, np.arange(600) // 6])
def test_a_factor_with_small_levels_does_not_make_white_noise_look_serial(rng, levels):
    X = np.eye(100)[levels][:, 1:]
    assert sum(noise_of(X, rng.standard_normal(600)).kind == "serial" for _ in range(20)) <= 2


def test_a_wave_that_the_fit_has_mostly_absorbed_still_widens_the_interval(rng):
    covered = []
    for phases in rng.uniform(0, 2 * np.pi, (200, 2)):
        waves = np.sin(np.pi * np.arange(240)[:, None] / 6 + phases)
        x, y = (waves + rng.standard_normal((240, 2))).T
        covered.append(np.prod(noise_of(x[:, None], y).estimate.band(0.95)) < 0)
    assert np.mean(covered) > 0.8  # a smooth spectrum alone covers under 40%
