import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose

import companion as cp

JITTER = np.random.default_rng(0).uniform(-0.1, 0.1, 300)
TIMES = {
    "integers": 4 * np.arange(300),
    "a fast clock that jitters": (np.arange(300) * 1.002 + JITTER) / 250,
    "timestamps that jitter": pd.Timestamp("2020") + pd.to_timedelta(np.arange(300) + JITTER, "s"),
    "text": pd.date_range("2020", periods=300, freq="h").astype(str),
    "month ends": pd.date_range("2000", periods=300, freq="ME"),
    "quarters": pd.period_range("1950", periods=300, freq="Q"),
    "weeks": pd.date_range("2020", periods=300, freq="W"),
    "working days": pd.bdate_range("2020", periods=300),
    "local days": pd.date_range("2020", periods=300, tz="Europe/Paris"),
}


@pytest.mark.parametrize("kind", TIMES)
def test_shuffled_rows_with_a_gap_return_to_their_places(rng, kind):
    table = pd.DataFrame({"t": TIMES[kind], "x": rng.standard_normal(300)})
    kept = (table.index < 100) | (table.index >= 109)
    grid = cp.on_grid(table[kept].sample(frac=1, random_state=0), "t")
    assert_allclose(grid.x, table.x.where(kept))
    fit = cp.LinearFilter(range(3), cp.OLS()).fit(grid.x, grid.x.shift(2))
    assert fit.n_rows_ == 300 - 9 - 4


def test_trials_come_back_as_a_list_from_any_data_frame():
    columns = {"run": list("bbaaa"), "t": [1, 0, 5, 6, 9], "x": [2.0, 1, 3, 4, 5]}
    for table in pd.DataFrame(columns), pl.DataFrame(columns):
        first, second = cp.on_grid(table, "t", trial="run")
        assert (list(first.columns), list(first.x), list(second.index)) == (
            ["x"],
            [1, 2],
            [5, 6, 7, 8, 9],
        )


def test_a_given_step_shows_gaps_that_the_rows_cannot():
    assert len(cp.on_grid(pd.DataFrame({"t": [0, 2, 4], "x": 1}), "t", step=1)) == 5


@pytest.mark.parametrize(
    ("times", "message"),
    [
        ([0, 1, 1, 2], "repeats at 1.*trial="),
        ([0, 1, 2, 3, 4, 5.5, 7, 8], r"from 4\.0 to 5\.5"),
        ([0, 1, None], "Row 2 has no 't'"),
        (["01/02/2024", "02/02/2024"], "'01/02/2024'.*format"),
        ([0, 1, 2, 1e12], "Too large"),
    ],
)
def test_bad_times_are_named(times, message):
    with pytest.raises((TypeError, ValueError), match=message):
        cp.on_grid(pd.DataFrame({"t": times, "x": 1.0}), "t")


def test_overlapping_responses_to_events_are_separated(rng):
    grid = pd.date_range("2020", periods=500, freq="100ms")
    samples, sizes = rng.integers(0, 500, 150), rng.uniform(1, 2, 150)
    x = cp.event_input(
        grid[samples] + pd.to_timedelta(rng.uniform(-40, 40, 150), "ms"), grid, sizes
    )
    assert_allclose(x, np.bincount(samples, sizes, 500))
    assert x.index.equals(grid)
    assert not cp.event_input([], grid).any()


@pytest.mark.parametrize(
    ("times", "message"),
    [([3, 2000], "1 event.*2000"), (pd.to_datetime(["2020"]), "both as numbers")],
)
def test_events_off_the_grid_are_refused(times, message):
    with pytest.raises((TypeError, ValueError), match=message):
        cp.event_input(times, np.arange(10.0))
