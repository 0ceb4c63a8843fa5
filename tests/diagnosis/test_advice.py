"""Advice that does no harm, in words that a reader of the intervals would agree with."""

import io
import pickle
import re
import sys

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from statsmodels.datasets import grunfeld, macrodata

import companion as cp

MACRO = ["realgdp", "realdpi", "cpi", "m1", "pop", "tbilrate", "unemp"]


@pytest.fixture
def table(rng):
    a, b, c, noise = rng.normal(size=(4, 200))
    kind = rng.choice(list("pqr"), 200)
    return pd.DataFrame({"a": a + 9, "b": a + 0.1 * b, "c": c, "kind": kind, "y": a + c + noise})


def remedies(report):
    return " ".join(one.remedy for one in report.dependencies)


@pytest.mark.parametrize("errors", ["classical", "auto"])
def test_a_column_that_the_fit_needs_is_never_to_be_dropped(errors):
    data = macrodata.load_pandas().data
    report = cp.diagnose(data[MACRO], data.realcons, errors=errors)
    assert "realgdp" in report.dependencies[0].columns
    assert not re.search("drop|keep only|leaving out 'realgdp'", remedies(report), re.I)


def test_a_tiny_difference_is_no_bookkeeping_if_the_target_depends_on_it(table, rng):
    twins = table[["a"]].assign(t=table.a + 1e-3 * rng.normal(size=200))
    assert "Drop either" in remedies(cp.diagnose(twins, table.y))
    assert "Drop" not in remedies(cp.diagnose(twins, table.y + 1e3 * (twins.t - twins.a)))


def test_what_leaving_out_a_column_would_do_is_what_a_refit_does(table):
    a, own, noise = np.random.default_rng(1).normal(size=(3, 200))
    table = table.assign(a=a, b=a + 0.1 * own, y=2 * a + 0.1 * own + noise)
    pattern = r"Leaving out '(.)'.*? weight of '(.)' from (\S+) to ([-\d.]*\d)"
    omitted, moved, before, after = re.search(pattern, remedies(cp.diagnose(table, "y"))).groups()
    for shown, data in [(before, table), (after, table.drop(columns=omitted))]:
        refit = smf.ols("y ~ " + "+".join(data.columns[:-1]), data).fit()
        assert float(shown) == pytest.approx(refit.params[moved], rel=5e-3)


def test_when_nothing_needs_doing_the_report_says_so(table):
    assert "Precision needs no remedy" in remedies(
        cp.diagnose(table[["a", "b"]], 99 * (table.a + table.b) + table.y)
    )
    assert "none needs a remedy" in str(cp.diagnose(table[["a", "c"]], table.y))


def test_a_remedy_is_printed_once(table):
    text = str(cp.diagnose(table[["a", "c"]].assign(a2=table.a, c2=table.c)))
    assert (text.count("Drop either"), text.count("As for 1.")) == (1, 1)


def test_a_trend_in_the_target_does_not_make_a_wide_interval_precise(rng):
    time = np.arange(200.0)
    X = pd.DataFrame({"time": time, "idle": time + rng.normal(0, 5, 200)})
    row = cp.diagnose(X, time + rng.normal(0, 5, 200), errors="classical").table.loc["idle"]
    assert row.lower < 0 < row.upper
    assert row.verdict == "imprecise"


def test_a_weight_known_to_be_small_is_not_said_to_be_clear_of_zero(rng):
    a, own, noise = rng.normal(size=(3, 20_000))
    report = cp.diagnose(pd.DataFrame({"a": a, "idle": a + 0.3 * own}), a + noise)
    assert "known to be small beside the noise: 'idle'." in str(report)


def test_a_binary_target_is_called_a_linear_probability_model(table):
    assert re.search(
        "linear probability.*logit", " ".join(cp.diagnose(table.assign(y=table.y > 0), "y").notes)
    )
    assert "probability" not in str(cp.diagnose(table, "y"))


def test_a_factor_and_a_dependency_get_their_joint_tests():
    data = grunfeld.load_pandas().data.drop(columns="year")
    report = cp.diagnose(data, "invest", errors="classical")
    full = smf.ols("invest ~ value + capital + firm", data).fit()
    firm, both = (
        full.compare_f_test(smf.ols(f"invest ~ {rest}", data).fit())[0]
        for rest in ("value + capital", "capital")
    )
    assert report.table.loc["firm", "F"] == pytest.approx(firm)
    assert report.test(["firm"]).statistic == pytest.approx(firm)
    assert report.dependencies[0].test.statistic == pytest.approx(both)
    assert report.table.loc["firm", "verdict"] == "inflated but precise"
    assert "F = 49.2" in str(report)
    assert "imprecise" not in str(cp.diagnose(data, "invest")).lower()


@pytest.mark.parametrize("levels", ["qr", "pq"])
@pytest.mark.parametrize("dummies", [False, True])
def test_a_factor_times_a_number_is_an_interaction(table, levels, dummies):
    X = table[["a", "kind"]].assign(**{f"a_{k}": table.a * (table.kind == k) for k in levels})
    if dummies:
        X = X.drop(columns="kind").assign(**{k: table.kind == k for k in levels})
    report = cp.diagnose(X, table.y)
    assert {one.kind for one in report.dependencies} == {"product"}
    assert "drop" not in remedies(report).lower()


def test_a_formulas_interaction_is_told_from_a_coincidence_and_its_remedy_works(table):
    report = cp.diagnose("y ~ np.log(a) * kind", data=table)
    assert {one.kind for one in report.dependencies} == {"product"}
    assert "Write center(np.log(a)) in" in remedies(report)
    cured = cp.diagnose("y ~ center(np.log(a)) * kind", data=table)
    assert cured.dependencies == []
    assert cured.table["F"].iloc[-1] == pytest.approx(report.table["F"].iloc[-1])
    assert [one.kind for one in cp.diagnose("y ~ a + b + c * kind", data=table).dependencies] == [
        "pair"
    ]


def test_a_target_that_dropping_rows_makes_constant_is_one_error(table):
    data = table.assign(y=table.y > 0, c=table.c.where(table.y > 0))
    with pytest.raises(ValueError, match=r"y is 1 in all \d+ complete rows"):
        cp.diagnose(data, "y", missing="drop")


def test_long_names_are_cut_where_they_agree(table):
    names = [
        f"household_expenditure_on_{what}_per_month_in_constant_prices" for what in ("food", "rent")
    ]
    report = cp.diagnose(table[["a", "c"]].set_axis(names, axis=1))
    labels = " ".join(label.get_text() for label in report.plot().get_yticklabels())
    for text in (str(report), labels):
        assert "food" in text
        assert "rent" in text
        assert names[0] not in text


@pytest.mark.parametrize("name", ["kind[p]", "kind[q]"])
def test_a_column_named_like_a_level_is_ambiguous(table, name):
    with pytest.raises(ValueError, match="ambiguous"):
        cp.diagnose(table.rename(columns={"c": name}), "y").contrast({name: 1})


@pytest.mark.parametrize("encoding", ["cp1252", "ascii"])
def test_everything_prints_on_a_narrow_console(table, monkeypatch, encoding):
    report = cp.diagnose(table.assign(价格=table.c), "y")
    console = io.TextIOWrapper(io.BytesIO(), encoding, write_through=True)
    monkeypatch.setattr(sys, "stdout", console)
    print(report, report.dependencies, *report.dependencies, report.contrast({"a": 1, "b": -1}))
    assert b"w[a] - w[b]" in console.buffer.getvalue()
    assert " ~ " in str(report.dependencies[1])


@pytest.mark.parametrize("formula", [False, True])
def test_a_report_keeps_no_rows(table, formula):
    data = table.iloc[np.arange(30_000) % 200].assign(firm=np.arange(30_000) % 40)
    arguments = {"X": "y ~ a + b + kind", "data": data} if formula else {"X": data, "y": "y"}
    report = cp.diagnose(**arguments, groups="firm", sample_weight=np.ones(30_000))
    assert len(saved := pickle.dumps(report)) < 25_000
    assert str(pickle.loads(saved)) == str(report)


def collider(n, seed):
    """x raises y, and both raise z, so that allowing for z reverses the sign of x."""
    x, noise, own = np.random.default_rng(seed).normal(size=(3, n))
    y = x + 0.3 * noise
    return pd.DataFrame({"x": x, "z": x + y + 0.15 * own, "y": y})


def test_columns_that_the_fit_needs_are_kept_only_to_predict():
    report = cp.diagnose(collider(18, 2), "y", errors="classical")
    assert "imprecise" in set(report.table["verdict"])
    assert (report.table["p"] < 0.05).all()
    assert "To predict, keep them all" in remedies(report)
    assert "Leaving out 'z'" in remedies(report)


@pytest.mark.parametrize("extra", [False, True])
def test_precise_weights_come_with_any_omission_that_reverses_a_sign(extra, rng):
    data = collider(500, 5)
    if extra:
        data["w"] = 2 * rng.normal(size=500)
        data["z"] += data["w"]
    report = cp.diagnose(data, "y")
    assert set(report.table["verdict"]) == {"inflated but precise"}
    assert "Nothing needs doing" not in remedies(report)
    assert re.search(r"Leaving out '.' would move .* reverse the sign of", remedies(report))


def test_a_factor_whose_omission_reverses_a_sign_is_pointed_out(rng):
    level, own, noise = np.arange(300) % 3, *rng.normal(size=(2, 300))
    X = pd.DataFrame({"x": 6 * level + own, "site": pd.Categorical(level)})
    said = remedies(cp.diagnose(X, own - 6 * level + noise))
    assert re.search("Leaving out 'site' would move .* reverse the sign of 'x'", said)


def test_a_slope_is_not_called_an_effect(table):
    tecator, fat = cp.datasets.load_tecator()
    for report in (cp.diagnose(table, "y"), cp.diagnose(tecator.iloc[:, :30], fat.iloc[:, 0])):
        assert "slope" in remedies(report)
        assert not re.search("effect|Report the", remedies(report))


def test_neither_of_a_pair_is_singled_out_for_omission(table, rng):
    table = table.assign(d=table.c + 0.1 * rng.normal(size=200))
    report = cp.diagnose(table, "y")
    assert sorted(re.findall("Leaving out '(.)'", remedies(report))) == list("abcd")
    assert all("the one that you study" in one.remedy for one in report.dependencies)
    assert " ".join(str(report).split()).count("the one that you study") == 1


@pytest.mark.parametrize("terms", ["{0} * {1}", "{0} * {1} * {2}", "{0} * kind", "{0} * {3}"])
def test_a_product_has_the_verdict_that_it_would_have_if_centred(table, rng, terms):
    data = table.assign(c=table.c + 7, d=rng.normal(8, 1, 200))
    data["twin"] = data.a + 0.1 * rng.normal(size=200)
    names = ["a", "c", "d", "twin"]
    raw, centred = (
        cp.diagnose(f"y ~ {terms.format(*parts)}", data=data)
        for parts in (names, [f"center({name})" for name in names])
    )
    assert raw.table["vif"].iloc[-1] > 10
    assert raw.table["verdict"].iloc[-1] == centred.table["verdict"].iloc[-1] == "not inflated"
    if "kind" not in terms:
        assert f"({centred.table['vif'].iloc[-1]:.2f})" in " ".join(raw.notes)


def test_a_product_stays_inflated_if_centring_is_no_cure_or_changes_the_model(table, rng):
    X = table[["a"]].assign(c=table.c + 7, ac=3 * table.a * (table.c + 7))
    assert cp.diagnose(X).table["verdict"]["ac"] == "not inflated"
    copied = X.assign(copy=X.ac + 0.1 * rng.normal(size=200))
    assert cp.diagnose(copied).table["verdict"]["ac"] == "inflated"
    assert cp.diagnose(X.assign(c=X.c + 0.1 * table.b)).table["verdict"]["ac"] == "inflated"


def test_a_product_beside_a_square_is_still_a_product():
    X, y = cp.datasets.load_diabetes()
    report = cp.diagnose(X[["bmi", "bp"]].assign(both=X.bmi * X.bp, square=X.bmi**2), y)
    assert {one.kind for one in report.dependencies} == {"product", "powers"}


def test_factors_that_matter_may_still_have_levels_that_cannot_be_told_apart(rng):
    first, second = rng.integers(3, size=(2, 600))
    first[:150], second[2:152] = 3, 3
    X = pd.DataFrame({"first": pd.Categorical(first), "second": pd.Categorical(second)})
    y = (first == 1) * 3.0 + (second == 1) * 3.0 + rng.normal(size=600)
    report = cp.diagnose(X, y, errors="classical")
    assert set(report.table["verdict"]) == {"inflated but precise"}
    assert "cannot be told apart" in remedies(report)


def test_a_column_lost_in_its_rounding_is_not_said_never_to_vary(table):
    X = table[["a"]].assign(time=1.7e9 + 128 * (np.arange(200) % 5), one=1).astype("float32")
    time, one = cp.diagnose(X, table.y).dependencies
    assert "float64" in time.remedy
    assert "never varies" in one.remedy
    assert [found.columns for found in cp.diagnose(X.astype(float)).dependencies] == [("one",)]
