"""Shares of R², against least squares in every order and against the population's values."""

import pickle
from itertools import permutations

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose

import companion as cp
from companion._importance import report, shapley

MEASURES = ["alone", "unique", "shapley"]


def brute_force(X, y, terms):
    def r2(chosen):
        Z = np.column_stack([np.ones(len(y)), *(X[:, terms[j]] for j in chosen)])
        return 1 - np.var(y - Z @ np.linalg.lstsq(Z, y)[0]) / np.var(y)

    everyone, gains = range(len(terms)), []
    for order in permutations(everyone):
        steps = np.diff([r2(order[:count]) for count in range(len(terms) + 1)])
        gains.append(steps[np.argsort(order)])
    unique = [r2(everyone) - r2(set(everyone) - {j}) for j in everyone]
    return np.column_stack([[r2([j]) for j in everyone], unique, np.mean(gains, axis=0)])


def problem(n, p, rng):
    X = rng.normal(size=(n, p)) @ (np.eye(p) + rng.normal(0, 0.4, (p, p)))
    return X, X @ rng.normal(size=p) + 2 * rng.normal(size=n)


@pytest.mark.parametrize("p", [1, 2, 5])
def test_shares_equal_brute_force_whatever_the_units(p, rng):
    X, y = problem(40, p, rng)
    result = cp.importance(X * np.logspace(-9, 9, p), 1e-7 * (y + 50))
    assert_allclose(result.table[MEASURES], brute_force(X, y, range(p)), atol=1e-12)
    assert_allclose([result.table["shapley"].sum(), result.r2], cp.OLS().fit(X, y).score(X, y))


@pytest.mark.parametrize(("n", "p"), [(12, 4), (30, 22), (300, 9)])
def test_inner_products_give_what_orthogonal_steps_give(n, p, rng, monkeypatch):
    X, y = problem(n, p, rng)
    X[:, 0] = np.arange(n) == 3  # a third of the resamples miss it
    with monkeypatch.context() as patch:
        patch.delattr(shapley, "triangular")  # so that orthogonal steps cannot be taken
        quick = cp.importance(X, y).table
    monkeypatch.setattr(shapley, "GRAM_LIMIT", 0)
    assert_allclose(quick, cp.importance(X, y).table, atol=1e-6)


def test_sets_enter_whole_and_weights_repeat_rows(rng):
    (X, y), counts = problem(40, 7, rng), rng.integers(0, 4, 40)
    table = cp.importance(X, y, {"b": [6, 1], "a": [0, 3, 4]}, sample_weight=counts).table
    assert list(table.index) == ["b", "a", 2, 5]
    want = brute_force(X.repeat(counts, axis=0), y.repeat(counts), [[6, 1], [0, 3, 4], 2, 5])
    assert_allclose(table[MEASURES], want, atol=1e-12)


def test_copies_share_equally_and_a_constant_gets_nothing(rng):
    X, y = problem(40, 3, rng)
    X = np.c_[X, 3 * X[:, 0] + 1, np.full(40, 0.1), X[:, 1] - X[:, 2]]
    table = cp.importance(X, y).table
    assert_allclose(table[MEASURES], brute_force(X, y, range(6)), atol=1e-10)
    assert_allclose(table.loc[4], 0, atol=1e-10)


def test_signal_in_the_difference_of_near_copies_is_found(rng):
    a, d, noise = rng.normal(size=(3, 100))
    result = cp.importance(np.c_[a, a + 1e-9 * d], d + noise)
    assert_allclose(result.table["shapley"].sum(), cp.importance(np.c_[a, d], d + noise).r2, 1e-5)


@pytest.mark.filterwarnings("ignore:.g. has levels with only one row")
def test_a_frame_a_formula_and_a_fit_agree_and_a_factor_is_one_row(rng):
    X, y = problem(60, 2, rng)
    levels = np.array(["rare", *"pq" * 20, *"r" * 19])
    data = pd.DataFrame({"a": X[:, 0], "g": levels, "b": X[:, 1], "y": y + (levels == "p")})
    coded = np.c_[X, pd.get_dummies(levels).to_numpy(float)]
    want = brute_force(coded, data["y"].to_numpy(), [0, [2, 3, 4, 5], 1])
    for result in (
        cp.importance(data, "y"),
        cp.importance("y ~ a + g + b", data=data),
        cp.importance(smf.ols("y ~ a + g + b", data).fit()),
    ):
        assert_allclose(result.table.loc[["a", "g", "b"], MEASURES], want, atol=1e-12)
        assert np.isfinite(result.table["upper"]).all()
        assert len(pickle.dumps(result)) < 2000


def test_sampled_shares_sum_to_r2_and_lie_within_their_stated_error(rng, monkeypatch):
    X, y = problem(200, 14, rng)
    exact = cp.importance(X, y, {"pair": [0, 1]}, resamples=0)
    monkeypatch.setattr(report, "MOST_EXACT", 5)
    sampled = cp.importance(X, y, {"pair": [0, 1]}, resamples=0).table
    assert_allclose(sampled["shapley"].sum(), exact.r2)
    z = (sampled["shapley"] - exact.table["shapley"]) / sampled["sampling_error"]
    assert 0.5 < z.std() < 2
    assert sampled["sampling_error"].max() < 0.002


@pytest.mark.parametrize("kind", ["rows", "groups", "times"])
def test_intervals_cover_the_populations_shares_even_of_zero(kind, rng):
    """The predictors are independent, so each one's share is its own part of the variance."""
    weights, covered = np.array([1, 0.5, 0]), []
    for _ in range(60):
        Z = rng.normal(size=(30 if kind != "rows" else 300, 4))
        Z = Z if kind == "rows" else Z.repeat(10, axis=0) + 0.3 * rng.normal(size=(300, 4))
        X = pd.DataFrame(Z[:, :3], pd.date_range("2000", periods=300) if kind == "times" else None)
        groups = np.arange(300) // 10 if kind == "groups" else None
        table = cp.importance(X, Z[:, :3] @ weights + Z[:, 3], groups=groups, resamples=100).table
        covered.append(
            (table["lower"] <= weights**2 / 2.25) & (weights**2 / 2.25 <= table["upper"])
        )
        assert (table["upper"] - table["lower"]).max() < (0.25 if kind == "rows" else 0.9)
    assert np.mean(covered, axis=0).min() >= 0.88


def test_names_stay_text_in_the_page_and_the_plot(rng):
    X, y = problem(40, 2, rng)
    result = cp.importance(pd.DataFrame(X, columns=["<b>", "$a_$"]), y)
    assert "&lt;b&gt;" in result._repr_html_()
    ax = result.plot()
    ax.figure.canvas.draw()
    widths = [bar.get_width() for bar in ax.containers[1]]
    assert_allclose(widths, result.table["shapley"].sort_values(ascending=False))
    plt.close(ax.figure)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"y": None}, "needs a target"),
        ({"y": np.full(9, 0.1)}, "y is constant"),
        ({"X": np.eye(9)}, "fit any 9 rows exactly"),
        ({"X": np.eye(9, 1001)}, "Too large"),
        ({"sets": {"a": [0], "b": [0]}}, "overlap"),
        ({"sets": {0: [1]}}, "Rename the set"),
        ({"groups": [1] * 9}, "one group"),
        ({"resamples": 5}, "at least 50"),
    ],
)
def test_bad_input(options, words, rng):
    with pytest.raises(ValueError, match=words):
        cp.importance(**dict(zip("Xy", problem(9, 2, rng), strict=True)) | options)
