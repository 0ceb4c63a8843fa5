"""Dependencies that were planted come out, and units, origins and order change nothing."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.datasets import load_breast_cancer
from statsmodels.datasets import star98

import companion as cp


def planted(rng, n=200, noise=(1e-4, 0.1), weights=(0.5, 2), sizes=(2, 5), background=("", 0)):
    """Thirty columns in arbitrary units, with one to three disjoint dependencies, half exact."""
    kind, rho = background
    gap = abs(np.arange(30) - np.arange(30)[:, None])
    X = (
        rng.normal(size=(n, 30))
        @ np.linalg.cholesky(rho ** (gap if kind == "chain" else gap > 0)).T
    )
    free, truth = list(rng.permutation(30)), set()
    for _ in range(rng.integers(1, 4)):
        subject, *parts = (free.pop() for _ in range(rng.integers(sizes[0], sizes[1] + 1)))
        signs = rng.choice([-1, 1], len(parts))
        total = X[:, parts] @ (signs * np.exp(rng.uniform(*np.log(weights), len(parts))))
        exact = bool(rng.integers(2))
        level = 0 if exact else np.exp(rng.uniform(*np.log(noise))) * total.std()
        X[:, subject] = total + level * rng.normal(size=n)
        truth.add((frozenset([subject, *parts]), exact))
    return (X + rng.normal(0, 10, 30)) * 10 ** rng.uniform(-3, 3, 30), truth


def found(report):
    return {(frozenset(one.columns), one.exact) for one in report.dependencies}


@pytest.mark.parametrize(
    "setting",
    [
        {},
        {"n": 60},
        {"n": 2000, "noise": (0.05, 0.25)},
        {"noise": (1e-10, 1e-2), "weights": (0.1, 10)},
        {"sizes": (6, 10)},
        {"background": ("chain", 0.7)},
        {"background": ("common", 0.6)},
    ],
    ids=str,
)
def test_just_the_planted_sets_are_found_in_95_percent_of_tables(setting):
    tables = (planted(np.random.default_rng(seed), **setting) for seed in range(200))
    assert sum(found(cp.diagnose(X)) == truth for X, truth in tables) >= 190


def overlapping(rng):
    X = pd.DataFrame(rng.normal(size=(150, 10)), columns=list("abcdefghij"))
    jitter = 0.03 * rng.normal(size=(3, 150))
    return X.assign(
        ab=X.a + X.b,
        abc=X.a + X.b + X.c,
        copy=X.d,
        again=X.d,
        ef=X.e + X.f + jitter[0],
        eg=X.e - X.g + jitter[1],
        near_ab=X.a + X.b + jitter[2],
        kind=rng.choice(list("xyz"), 150),
    )


def test_overlapping_dependencies_come_out_in_their_shortest_forms(rng):
    sets = {columns for columns, _ in found(cp.diagnose(overlapping(rng).drop(columns="again")))}
    expected = ["a b ab", "ab c abc", "d copy", "e f ef", "e g eg", "ab near_ab"]
    assert sets == {frozenset(names.split()) for names in expected}


TABLES = [
    overlapping,
    lambda rng: pd.DataFrame(planted(rng)[0]),
    lambda rng: load_breast_cancer(as_frame=True).data,
    lambda rng: star98.load_pandas().exog,
]


@pytest.mark.parametrize("make", TABLES, ids=["overlapping", "planted", "tangled", "products"])
@settings(max_examples=25)
@given(seed=st.integers(0, 2**32 - 1))
def test_units_origins_and_order_change_nothing(make, seed):
    rng = np.random.default_rng(seed)
    X = make(rng)
    numbers = X.select_dtypes("number")
    y = (numbers / numbers.std()) @ rng.normal(size=numbers.shape[1]) + rng.normal(size=len(X))
    p = numbers.shape[1]
    moved = X.copy()
    moved[numbers.columns] = (numbers + numbers.std() * rng.normal(0, 1000, p)) * (
        rng.choice([-1, 1], p) * 10 ** rng.uniform(-8, 8, p)
    )
    before = cp.diagnose(X, y)
    after = cp.diagnose(moved.iloc[:, rng.permutation(X.shape[1])], 1e4 * y - 7)
    assert found(after) == found(before)
    assert after.table["verdict"].to_dict() == before.table["verdict"].to_dict()


def test_a_loose_dependency_between_two_tight_ones_is_found(rng):
    a, b, d, *noise = rng.normal(size=(6, 300))
    c = a + 0.1 * noise[0]
    X = np.column_stack([a, b, a + b + 1e-5 * noise[1], c, d, c + d + 1e-5 * noise[2]])
    first, second, loose = (set(one.columns) for one in cp.diagnose(X).dependencies)
    assert sorted([sorted(first), sorted(second)]) == [[0, 1, 2], [3, 4, 5]]
    assert loose & first
    assert loose & second


def test_a_tangle_is_told_in_short_equations():
    sets = [one.columns for one in cp.diagnose(load_breast_cancer(as_frame=True).data).dependencies]
    assert ("radius error", "perimeter error") in sets
    assert np.median([len(columns) for columns in sets]) <= 3


def test_a_chain_of_rounded_totals_keeps_every_term(rng):
    parts = rng.normal(size=(300, 19))
    totals = [parts[:, k : k + 4].sum(axis=1) for k in range(0, 18, 3)]
    expected = {(frozenset([*range(3 * k, 3 * k + 4), 19 + k]), False) for k in range(6)}
    assert found(cp.diagnose(np.column_stack([parts, *totals]).round(2))) == expected


def test_a_column_and_its_noisy_copies_are_one_finding(rng):
    source = rng.normal(size=(300, 1))
    (crowd,) = cp.diagnose(
        np.hstack([source, source + 0.1 * rng.normal(size=(300, 6))])
    ).dependencies
    assert (crowd.kind, len(crowd.columns)) == ("crowd", 7)


def test_a_shared_trend_calls_for_differences(rng):
    X = np.arange(200)[:, None] + rng.normal(0, 5, (200, 8))
    assert "changes from one row" in cp.diagnose(X).dependencies[0].remedy
    assert "changes from one row" not in cp.diagnose(rng.permutation(X)).dependencies[0].remedy


def test_a_long_sum_is_found_though_no_pair_is_correlated(rng):
    X = rng.normal(size=(500, 30))
    X[:, 25] = X[:, :25].sum(axis=1) + 0.05 * rng.normal(size=500)
    assert found(cp.diagnose(X)) == {(frozenset(range(26)), False)}


def test_chance_inflation_in_a_short_table_is_not_a_dependency(rng):
    report = cp.diagnose(rng.normal(size=(34, 30)))
    assert report.dependencies == []
    assert any("even unrelated columns" in note for note in report.notes)


@pytest.mark.parametrize("noise", [0, 0.05])
def test_many_columns_from_few_sources_are_one_finding(rng, noise):
    X = rng.normal(size=(600, 8)) @ rng.normal(size=(8, 150)) + noise * rng.normal(size=(600, 150))
    (crowd,) = cp.diagnose(X).dependencies
    assert (crowd.kind, len(crowd.columns), crowd.exact) == ("crowd", 150, not noise)


def test_spectra_are_one_finding():
    spectra, _ = cp.datasets.load_tecator()
    (crowd,) = cp.diagnose(spectra).dependencies
    assert crowd.columns == tuple(spectra.columns)


@pytest.mark.parametrize("step", [0.05, 0.2, 0.3])
def test_a_chain_has_the_same_dependencies_reversed_or_rescaled(step):
    for seed in range(60):
        rng = np.random.default_rng(seed)
        X = pd.DataFrame((rng.normal(size=(200, 6)) * [1, *[step] * 5]).cumsum(axis=1))
        expected = found(cp.diagnose(X))
        assert expected
        assert found(cp.diagnose(X.iloc[:, ::-1])) == expected
        assert found(cp.diagnose(X * 10 ** rng.uniform(-3, 3, 6))) == expected
        unnamed = found(cp.diagnose(X.to_numpy()[:, ::-1]))
        assert {(frozenset(5 - j for j in own), exact) for own, exact in unnamed} == expected


def test_many_separate_dependencies_among_correlated_columns_are_no_crowd(rng):
    X = rng.normal(size=(500, 40)) + rng.normal(size=(500, 1))
    X = np.hstack([X, X + 0.02 * rng.normal(size=X.shape)])
    assert found(cp.diagnose(X)) == {(frozenset([j, j + 40]), False) for j in range(40)}
