"""Formulas, fitted models, sample weights and an absorbed factor, against their definitions."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose

import companion as cp


@pytest.fixture
def data(rng):
    a, own, noise = rng.normal(size=(3, 400))
    data = pd.DataFrame({"a": a, "b": a + 0.2 * own, "g": rng.choice(list("pqr"), 400)})
    data = data.assign(w=rng.integers(1, 5, 400), firm=np.arange(400) % 25, y=a + noise)
    return data.assign(won=(data.y > 0).astype(int), count=rng.poisson(np.exp(a / 2)))


def named(values):
    return values.iloc[1:].rename(lambda name: name.replace("[T.", "["))


def test_a_formula_has_a_row_per_term_with_the_tests_of_statsmodels(data):
    formula = "y ~ a * g + I(b**2)"
    report = cp.diagnose(formula, data=data, errors="classical", sample_weight="w")
    peer = smf.wls(formula, data, weights=data.w).fit()
    assert report.table["df"].to_dict() == {"a": 1, "g": 2, "I(b ** 2)": 1, "a:g": 2}
    theirs = peer.wald_test_terms(scalar=True).table.loc[report.table.index]
    assert_allclose(report.table[["F", "p"]], theirs[["statistic", "pvalue"]].astype(float))
    assert report.test("I(b**2)").p == pytest.approx(peer.pvalues["I(b ** 2)"])
    assert report.contrast({"a:g[T.q]": 1}).stderr == pytest.approx(peer.bse["a:g[T.q]"])


MODELS = {
    "ols": lambda data: smf.ols("y ~ a + b + g", data).fit(),
    "wls": lambda data: smf.wls("y ~ a + b + g", data, weights=data.w).fit(),
    "logit": lambda data: smf.logit("won ~ a + b + g", data).fit(disp=0),
    "poisson": lambda data: smf.poisson("count ~ a + b + g", data, exposure=data.w).fit(disp=0),
    "gamma": lambda data: smf.glm(
        "np.exp(y) ~ a + b + g", data, family=sm.families.Gamma(sm.families.links.Log())
    ).fit(tol=1e-13),
}


@pytest.mark.parametrize("model", MODELS)
def test_a_fitted_model_has_its_own_intervals_and_the_vifs_of_its_covariance(data, model):
    result = MODELS[model](data)
    report = cp.diagnose(result, errors="classical")
    limits = named(result.conf_int()).loc[report.weights.index]
    assert_allclose(report.weights[["lower", "upper"]], limits, rtol=1e-5)
    V, det = result.cov_params().to_numpy()[1:, 1:], np.linalg.det  # as R's car::vif
    gvif = det(V[:2, :2]) * det(V[2:, 2:]) / det(V)
    assert_allclose(
        report.table["vif"], [gvif, *(V.diagonal() * np.linalg.inv(V).diagonal())[2:]], 1e-5
    )


def test_a_fitted_model_keeps_the_errors_that_it_was_given(data):
    clustered = smf.ols("y ~ a + b + g", data).fit(
        cov_type="cluster", cov_kwds={"groups": data.firm}
    )
    counted = smf.glm("won ~ a + b", data, family=sm.families.Binomial(), freq_weights=data.w).fit()
    for result, kind in [(clustered, "clustered"), (counted, "classical")]:
        report = cp.diagnose(result)
        assert report.errors == kind
        assert_allclose(report.weights[["lower", "upper"]], named(result.conf_int()), rtol=1e-4)


def test_groups_may_name_a_column_of_a_fitted_models_data(data):
    data.loc[3, "a"] = np.nan
    ours = cp.diagnose(smf.ols("y ~ a + b", data).fit(), groups="firm")
    same = cp.diagnose(data[["a", "b", "y", "firm"]], "y", groups="firm", missing="drop")
    pd.testing.assert_frame_equal(ours.table, same.table)


@pytest.mark.filterwarnings("ignore")
def test_a_logit_that_separates_its_outcomes_is_refused(data):
    with pytest.raises(ValueError, match=r"did not converge.*separates"):
        cp.diagnose(smf.logit("won ~ y", data).fit(disp=0, method="newton"))


def test_whole_sample_weights_repeat_rows(data):
    X = data[["a", "b", "g", "y"]].assign(t=data.a + 5)
    weighted = cp.diagnose(X, "y", sample_weight=1e-6 * (data.w - 1))
    repeated = cp.diagnose(X.loc[X.index.repeat(data.w - 1)], "y")
    assert_allclose(weighted.table[["vif", "estimate"]], repeated.table[["vif", "estimate"]])
    assert list(map(str, weighted.dependencies)) == list(map(str, repeated.dependencies))


@pytest.mark.parametrize("errors", ["classical", "robust"])
@pytest.mark.parametrize("formula", [False, True])
def test_an_absorbed_factor_gives_what_its_dummies_give(data, monkeypatch, errors, formula):
    data = data.assign(slow=np.sin(data.firm) + 0.1 * data.w, firm=data.firm.astype("category"))
    arguments = {"X": data[["a", "b", "g", "slow", "firm"]], "y": data.y}
    if formula:
        arguments = {"X": "y ~ a + b + g + slow + C(firm)", "data": data}
    expanded = cp.diagnose(**arguments, errors=errors, sample_weight=data.w)
    monkeypatch.setattr("companion._tables.model.MOST_LEVELS", 10)
    absorbed = cp.diagnose(**arguments, errors=errors, sample_weight=data.w)
    assert len(absorbed.weights) == 5
    figures = ["df", "vif", "se_factor", "estimate", "stderr"]
    assert_allclose(absorbed.table[figures], expanded.table[figures], rtol=1e-8)
    assert_allclose(absorbed.table["upper"], expanded.table["upper"], rtol=1e-2)
    assert [one.columns for one in absorbed.dependencies] == [
        one.columns for one in expanded.dependencies
    ]
    assert absorbed.contrast({"slow": 1}).se_factor == pytest.approx(
        expanded.table.se_factor["slow"]
    )


def test_twenty_thousand_levels_are_absorbed_with_the_columns_that_they_absorb(rng):
    person, year = rng.integers(0, 20_000, 100_000), rng.integers(2000, 2020, 100_000)
    x = rng.normal(size=100_000) + np.cos(person)
    X = pd.DataFrame(
        {"person": pd.Categorical(person), "x": x, "height": 1.7 + np.sin(person) / 10}
    )
    X = X.assign(year=year, age=year - 1930 - person % 37, region=pd.Categorical(person % 4))
    report = cp.diagnose(X, 2 * x + 5 * np.cos(person) + rng.normal(size=100_000))
    expected = {"height = f(person)", "region = f(person)", "age = year + f(person)"}
    assert set(map(str, report.dependencies)) == expected
    assert report.table.loc["x", "estimate"] == pytest.approx(2, abs=0.015)
    with pytest.raises(ValueError, match="absorbed"):
        report.test(["person"])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda data: cp.diagnose("y ~ a"), "data="),
        (lambda data: cp.diagnose(data, "y", data=data), "goes with a formula"),
        (lambda data: cp.diagnose(data, "y", errors="HC3"), "errors must be"),
        (lambda data: cp.diagnose(data, "y", groups="town"), "groups='town' must name"),
        (lambda data: cp.diagnose(data, "y", groups=data.firm[::-1]), "different order"),
        (lambda data: cp.diagnose(data, "y", groups=data.firm.mask(data.index == 1)), "missing"),
        (lambda data: cp.diagnose(data, "y", sample_weight=-data.w), "negative"),
        (lambda data: cp.diagnose(data).test(["a"]), "without a target"),
        (lambda data: cp.diagnose(data, "y").test([]), "empty"),
    ],
)
def test_bad_arguments_are_explained(data, call, message):
    with pytest.raises((ValueError, TypeError), match=message):
        call(data)


def test_a_target_that_the_absorbed_factor_absorbs_is_said_to_be_constant(rng):
    X = pd.DataFrame({"a": rng.normal(size=2000), "id": pd.Categorical(np.arange(2000) % 600)})
    assert "y is constant within" in cp.diagnose(X, np.sin(X.id.astype(int))).notes[0]
