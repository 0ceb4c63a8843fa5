"""By default a report's intervals cover, and its verdicts, contrasts and tests follow them."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose
from statsmodels.datasets import fair, macrodata

import companion as cp

LOG_GDP = np.log(macrodata.load_pandas().data.realgdp.to_numpy())


def walks(rng):
    return cp.diagnose(rng.normal(size=(len(LOG_GDP), 2)).cumsum(axis=0), LOG_GDP)


def unequal_noise(rng):
    X = rng.lognormal(0, 0.7, (200, 2))
    return cp.diagnose(X, X[:, 0] * rng.normal(size=200))


def high_leverage(rng):
    X = rng.normal(size=(100, 2))
    X[0, 0] = 15
    return cp.diagnose(X, (1 + abs(X[:, 0]) / 4) * rng.normal(size=100))


def clusters(rng):
    groups = np.arange(300) % 15
    X = np.column_stack([rng.normal(size=15)[groups], rng.normal(size=300)])
    return cp.diagnose(X, rng.normal(size=15)[groups] + rng.normal(size=300), groups=groups)


@pytest.mark.parametrize("null_report", [walks, unequal_noise, high_leverage, clusters])
def test_intervals_cover_a_weight_of_zero(null_report):
    rows = [null_report(np.random.default_rng(seed)).table.iloc[0] for seed in range(150)]
    assert np.mean([row.lower < 0 < row.upper for row in rows]) >= 0.9


def test_drift_is_named_and_the_advice_on_it_works(rng):
    X = pd.DataFrame(rng.normal(size=(len(LOG_GDP), 2)).cumsum(axis=0)).assign(y=LOG_GDP)
    assert "columns drift" in cp.diagnose(X, "y").notes[0]
    assert "drift" not in str(cp.diagnose(X.diff().dropna(), "y"))


def test_a_row_that_decides_a_weight_is_named(rng):
    X = pd.DataFrame(rng.normal(size=(60, 2)), [f"case {k}" for k in range(60)], ["a", "b"])
    X.loc["case 7", "b"] = 40
    y = X.b.clip(upper=3) + rng.normal(size=60)
    without = cp.OLS().fit(X.drop("case 7"), y.drop("case 7")).coef_[1]
    note = cp.diagnose(X, y).notes[0]
    assert note.startswith("Row 'case 7' decides the weight of 'b'")
    assert f"{without:#.3g} without" in note


def test_sorting_by_the_target_changes_no_interval(rng):
    data = pd.DataFrame(rng.normal(size=(300, 3)), columns=list("aby")).eval("y = y + a")
    assert_allclose(cp.diagnose(data.sort_values("y"), "y").weights, cp.diagnose(data, "y").weights)


def test_nor_does_sorting_by_the_outcome_of_a_logit():
    data = fair.load_pandas().data.eval("had = 1 * (affairs > 0)")  # the ones come first
    ordered, shuffled = (
        cp.diagnose(smf.logit("had ~ rate_marriage + age + yrs_married", rows).fit(disp=0))
        for rows in (data, data.sample(frac=1, random_state=0))
    )
    assert_allclose(ordered.weights, shuffled.weights)


def test_a_panels_index_gives_its_groups(rng):
    index = pd.MultiIndex.from_product([range(20), pd.date_range("2020", periods=8)])
    data = pd.DataFrame(rng.normal(size=(160, 3)), index, list("aby")).sample(
        frac=1, random_state=0
    )
    report = cp.diagnose(data, "y")
    assert report.errors == "clustered"
    assert_allclose(report.weights, cp.diagnose(data, "y", groups=data.index.codes[0]).weights)


@pytest.mark.parametrize("errors", ["classical", "robust", "serial", "auto"])
def test_every_figure_comes_from_the_errors_of_ols(errors):
    data = macrodata.load_pandas().data
    X, y = data[["realgdp", "realdpi", "unemp"]], data.realcons
    report, fit = cp.diagnose(X, y, errors=errors), cp.OLS(errors=errors).fit(X, y)
    assert_allclose(report.table[["lower", "upper"]], fit.conf_int())
    assert_allclose(report.table["p"], fit.summary()["p"].iloc[1:])
    both = {"realgdp": 1, "realdpi": 1}
    assert report.contrast(both).upper == pytest.approx(fit.contrast(both).upper)
    assert report.dependencies[0].test.statistic == pytest.approx(fit.test(list(both)).statistic)
    assert f"{report.errors.capitalize()} errors" in str(report).splitlines()[1]
