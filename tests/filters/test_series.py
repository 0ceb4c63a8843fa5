import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.model_selection import GridSearchCV

import companion as cp

MODEL = cp.LinearFilter(range(3), cp.OLS())
EVEN = {
    "rows": pd.RangeIndex(7, 67),
    "seconds": pd.Index(np.arange(60) / 300 + 1000),
    "timestamps": pd.date_range("2020-03-28", periods=60, freq="h", tz="Europe/Paris"),
    "days across a clock change": pd.date_range("2020-03-01", periods=60, tz="Europe/Paris"),
    "months": pd.DatetimeIndex(pd.date_range("2020", periods=60, freq="MS"), freq=None),
    "dates": pd.Index(pd.date_range("2020", periods=60).date),
    "dates as text": pd.date_range("2020", periods=60).strftime("%Y-%m-%d"),
    "periods": pd.period_range("2020", periods=60, freq="Q"),
    "months on the 15th": pd.date_range("2020", periods=60, freq="MS") + pd.Timedelta(days=14),
    "Arrow": pd.date_range("2020", periods=60, freq="s").astype("timestamp[ns][pyarrow]"),
    "nullable": pd.Index(np.arange(60), dtype="Int64"),
    "elapsed": pd.timedelta_range(0, periods=60, freq="4ms"),
}


@pytest.mark.parametrize("kind", EVEN)
def test_an_even_index_is_accepted_and_a_jump_in_it_is_a_gap(rng, kind):
    x = pd.Series(rng.standard_normal(60), EVEN[kind])
    y, kept = x.shift(1), np.arange(60) != 20
    assert_allclose(MODEL.fit(x, y).coef_, [0, 1, 0], atol=1e-14)
    assert_allclose(MODEL.fit(x[kept], y[kept]).coef_, [0, 1, 0], atol=1e-14)
    assert_allclose(MODEL.predict(x[kept]), MODEL.predict(x.where(kept))[kept])
    assert MODEL.n_rows_ == 58 - 3
    with pytest.raises(ValueError, match="uneven or backward time steps"):
        MODEL.fit(x.iloc[::-1], x.iloc[::-1])


def test_a_time_between_two_samples_is_refused():
    x = pd.Series(1.0, np.r_[0:20, 20.5, 21:40])
    with pytest.raises(ValueError, match=r"from 19\.0 to 20\.5"):
        MODEL.fit(x, x)


def test_holidays_are_not_gaps_but_a_missing_month_is(rng):
    days = pd.bdate_range("2020", periods=200).delete([10, 33, 34])
    x = pd.Series(rng.standard_normal(len(days)), days)
    assert MODEL.fit(x, x.shift(1)).n_rows_ == len(days) - 2
    kept = days.month != 5
    assert_allclose(MODEL.fit(x[kept], x.shift(1)[kept]).coef_, [0, 1, 0], atol=1e-14)


def test_a_search_over_lags_on_pandas_objects_finds_the_right_ones(rng):
    x = pd.Series(rng.standard_normal(2000))
    y = x.shift(6) + 0.3 * rng.standard_normal(2000)
    search = GridSearchCV(MODEL, {"lags": [range(3), range(10)]}, error_score="raise").fit(x, y)
    assert search.best_params_["lags"] == range(10)
    assert search.best_score_ > 0.9


@pytest.mark.parametrize("shape", [(500, 20), (20, 500)])
@pytest.mark.parametrize("outputs", [(), (2,)])
def test_an_array_of_epochs_is_refused_with_the_way_to_pass_trials(shape, outputs):
    with pytest.raises(ValueError, match=r"list\(x\).*swapaxes"):
        cp.LinearFilter(range(5)).fit(np.ones((*shape, 3)), np.ones((*shape, *outputs)))


def test_a_pair_of_ends_is_not_taken_for_two_lags():
    with pytest.raises(ValueError, match=r"range\(-5, 26\).*\[-5, 25\]"):
        cp.LinearFilter((-5, 25)).fit(np.ones(99), np.ones(99))


@pytest.mark.parametrize("unit", [1, 1e-9])
def test_a_huge_sample_changes_only_its_own_window(rng, unit):
    x = unit * rng.standard_normal(5000)
    fit = cp.LinearFilter(range(20), cp.OLS()).fit(x, np.convolve(x, np.ones(20))[:5000])
    clean, x[2000] = fit.predict(x), 1e37
    spoiled = fit.predict(x)
    assert_allclose(spoiled[2000:2020], 1e37)
    spoiled[2000:2020] = clean[2000:2020]
    assert_allclose(spoiled, clean, atol=1e-12 * unit)


def test_the_fourier_filter_of_a_random_walk_is_accurate(rng):
    x, h = np.cumsum(rng.standard_normal(20_000)), cp.datasets.damped_cosine()
    estimate = cp.fourier_filter(x, np.convolve(x, h)[:20_000], range(60))
    assert np.linalg.norm(estimate - h) < 0.03 * np.linalg.norm(h)


@pytest.mark.parametrize("shapes", [((2, 500), (500,)), ((1, 500), (1, 500)), ((9, 500), (9, 500))])
def test_time_on_the_wrong_axis(rng, shapes):
    with pytest.raises(ValueError, match=r"\(samples, channels\)"):
        MODEL.fit(*map(rng.standard_normal, shapes))


def spaced(step):
    return pd.Series(np.arange(9.0), step * np.arange(9))


@pytest.mark.parametrize(
    ("x", "y", "message"),
    [
        ([[1, 2], [3, 4]], [1, 2], "nested list"),
        ([np.ones(9)] * 2, np.ones(18), "2 trial"),
        ([np.ones((9, 2)), np.ones((9, 3))], [np.ones(9)] * 2, "same channels"),
        ([spaced(1), spaced(2)], [np.ones(9)] * 2, "different time steps"),
        (spaced(1), spaced(2), "different labels"),
        ([1, 2], [1, 2], "no complete window"),
        ([1, 2, np.nan, 4, 5], np.ones(5), "no complete window"),
        (np.arange(5), [1, 2, np.nan, np.nan, np.nan], "y is missing"),
        ([1, 2, np.inf, 4], np.ones(4), "Row 2 of x is infinite"),
    ],
)
def test_unusable_recordings_are_explained(x, y, message):
    with pytest.raises((TypeError, ValueError), match=message):
        MODEL.fit(x, y)
