"""Tables as users have them: the causes that are recognised, and the inputs that are refused."""

import io

import numpy as np
import pandas as pd
import pytest

import companion as cp


@pytest.fixture
def X(rng):
    columns = {name: rng.normal(50, 10, 200) for name in "abc"}
    return pd.DataFrame(columns).assign(
        year=rng.integers(1990, 2021, 200), city=rng.choice(list("pqrstu"), 200)
    )


COUNTRY = dict(zip("pqrstu", "xxyyzz", strict=True))
CAUSES = [
    ("sum", "t = a + b", lambda X: X.assign(t=X.a + X.b)),
    ("sum", "t = a + b", lambda X: X[["a", "b"]].astype("float32").eval("t = a + b")),
    ("sum", "t = a + b", lambda X: X.assign(t=X.a + X.b).convert_dtypes()),
    ("sum", "t ≈ 1.00·a + 1.00·b", lambda X: X.assign(t=X.a + X.b).round(2)),
    ("shares", "a + b + t = 100", lambda X: X.assign(t=100 - X.a - X.b)),
    ("shares", "a + b + t ≈ 100", lambda X: X.assign(t=100 - X.a - X.b).round(1)),
    ("duplicate", "t = 1.8·a + 32", lambda X: X.assign(t=1.8 * X.a + 32)),
    ("duplicate", "a (2) = a", lambda X: pd.concat([X, X.a], axis=1)),
    ("constant", "t = 0.1", lambda X: X.assign(t=0.1)),
    ("constant", "t = 'same'", lambda X: X.assign(t="same")),
    ("dummies", "x + y + z = 1", lambda X: pd.get_dummies(X.city.map(COUNTRY))),
    ("nested", "t = f(city)", lambda X: X.assign(t=X.city.map(COUNTRY))),
    ("nested", "t = f(city)", lambda X: X.assign(t=X.groupby("city").a.transform("mean"))),
    ("nested", "t = city[p]", lambda X: X.assign(t=X.city == "p")),
    ("powers", "", lambda X: X.assign(t=X.year**2)),
    ("product", "", lambda X: X.assign(t=X.a * X.b)),
    ("pair", "", lambda X: X.assign(t=2 * X.a + np.sin(np.arange(200)))),
]


@pytest.mark.parametrize(("kind", "equation", "spoil"), CAUSES)
def test_the_cause_is_recognised(X, kind, equation, spoil):
    (dependency,) = cp.diagnose(spoil(X)).dependencies
    assert dependency.kind == kind
    assert dependency.equation == (equation or dependency.equation)


def test_one_remedy_serves_a_family_of_powers_or_products(X):
    curve = X.assign(t=X.year**2, u=X.year**3)
    assert str(cp.diagnose(curve)).count("Centre before taking powers") == 1
    crossed = X.assign(ab=X.a * X.b, ac=X.a * X.c, bc=X.b * X.c, abc=X.a * X.b * X.c)
    report = cp.diagnose(crossed)
    assert {one.kind for one in report.dependencies} == {"product"}
    assert "Centre 'a', 'b', 'c' before multiplying" in report.dependencies[0].remedy
    assert str(report).count("Centre") == 1


def test_centring_is_not_advised_where_it_cannot_help(X):
    dose = X.index % 3 + 1
    exact = cp.diagnose(X.assign(dose=dose, square=dose**2, cube=dose**3)).dependencies[0]
    assert "only 3 values" in exact.remedy
    total = cp.diagnose(X.assign(square=X.a**2, t=X.a**2 + 100 * X.b)).dependencies[0]
    assert total.kind == "combination"
    split = X.assign(f=X.b > 50, t=X.a * (X.b > 50), u=X.a * (X.b <= 50))
    assert cp.diagnose(split).dependencies[0].kind == "sum"


def test_a_sum_is_advised_only_if_it_is_well_determined(X, rng):
    pair = X.assign(t=X.a + rng.normal(size=200))
    assert "do determine the sum" in cp.diagnose(pair).dependencies[0].remedy
    assert "do determine the sum" not in str(cp.diagnose(pair.assign(u=X.a + rng.normal(size=200))))


def test_several_codings_of_one_factor_are_each_nested_in_it():
    country = np.repeat(np.arange(140), 12)
    labels = {"continent": country % 5, "country": country, "code": np.maximum(country, 1)}
    X = pd.DataFrame(labels).astype("category").assign(area=np.sqrt(country))
    assert set(map(str, cp.diagnose(X).dependencies)) == {
        f"{name} = f(country)" for name in ("continent", "code", "area")
    }


def test_sorted_dummies_are_exactly_dependent():
    (dependency,) = cp.diagnose(np.eye(3)[np.sort(np.arange(20_000) % 3)]).dependencies
    assert dependency.exact


def test_a_year_raises_no_alarm(X):
    report = cp.diagnose(X, center=False)
    assert report.dependencies == []
    assert set(report.table["verdict"]) == {"not inflated"}


@pytest.mark.parametrize("dtype", [object, "string", "category"])
def test_a_factor_is_one_row_with_its_generalised_vif(X, dtype):
    table = cp.diagnose(X.assign(city=X.city.astype(dtype), flag=X.a > 50)).table
    assert table["df"].to_dict() == {"a": 1, "b": 1, "c": 1, "year": 1, "city": 5, "flag": 1}
    coded = pd.get_dummies(X.assign(flag=X.a > 50), drop_first=True).astype(float)
    R, det = coded.corr().to_numpy(), np.linalg.det
    assert table["vif"]["city"] == pytest.approx(det(R[:5, :5]) * det(R[5:, 5:]) / det(R))


def test_unused_categories_and_padding_make_no_levels(X):
    expected = cp.diagnose(X).table
    for city in (pd.Categorical(X.city, list("opqrstuv")), X.city.where(X.a > 50, X.city + "\xa0")):
        pd.testing.assert_frame_equal(cp.diagnose(X.assign(city=city)).table, expected)


@pytest.mark.parametrize(
    ("column", "message"),
    [
        (["1,5", "2,5"] * 100, "numbers as text.*'1,5'.*decimal="),
        (["$1,200", "$950"] * 100, "numbers as text"),
        ([*map(str, range(199)), "?"], r"numbers as text.*'\?'.*na_values"),
        ([f"P{k}" for k in range(200)], "identifier.*drop"),
        (pd.date_range("2020", periods=200), "dates.*days since"),
        (["2020-01-31", "2020-02-29"] * 100, "dates"),
        (["31 Jan 2020", "29 Feb 2020"] * 100, "dates"),
    ],
)
def test_a_column_that_is_no_predictor_is_named(X, column, message):
    with pytest.raises(ValueError, match=f"'odd'.*{message}"):
        cp.diagnose(X.assign(odd=column))


@pytest.mark.parametrize(
    ("write", "message"),
    [
        (lambda X: X.to_csv(sep=";", index=False), "sep=';'"),
        (lambda X: X.to_csv(sep="\t", index=False), r"sep='\\t'"),
        (lambda X: X[["a", "b"]].to_csv(sep=";", decimal=",", index=False), "sep=';'.*decimal="),
        (lambda X: "Survey,,,,\n" + X.to_csv(index=False), "below 'a'.*skiprows="),
        (lambda X: X.to_csv(index=False) + "{},{},{},,".format(*X.iloc[:, :3].sum()), "last row"),
    ],
)
def test_a_file_that_was_misread_is_refused(X, write, message):
    with pytest.raises(ValueError, match=message):
        cp.diagnose(pd.read_csv(io.StringIO(write(X))))


@pytest.mark.parametrize("nullable", [False, True])
def test_missing_values_are_counted(X, nullable):
    X = X.convert_dtypes() if nullable else X
    X = X.assign(year=X.year.mask(X.index < 3), city=X.city.mask(X.index == 9))
    y = np.where(X.index == 20, np.nan, np.sin(X.index))
    with pytest.raises(ValueError, match=r"3 in 'year', 1 in 'city', 1 in 'y'.*missing='drop'"):
        cp.diagnose(X, y)
    report = cp.diagnose(X, y, missing="drop")
    assert report.missing.to_dict() == {"year": 3, "city": 1, "y": 1}
    assert "Dropped 5 of 200 rows" in str(report)
    kept = X.assign(y=y).dropna()
    pd.testing.assert_frame_equal(report.table, cp.diagnose(kept, "y").table)


def test_more_columns_than_rows_is_said_once(rng):
    report = cp.diagnose(rng.normal(size=(20, 300)), rng.normal(size=20))
    assert [one.kind for one in report.dependencies] == ["wide"]
    assert str(report).count("More weights than rows") == 1
    assert list(report.table.index) == list(range(300))


def test_doubtful_readings_are_noted(X):
    X = X.assign(row_id=X.index, code=X.index % 4, answer=["Yes", "yes", "no", "no", "no"] * 40)
    notes = " ".join(cp.diagnose(X.assign(city=X.city.mask(X.index == 7, "pp"))).notes)
    assert "only one row: 'pp'" in notes
    for phrase in ("identifiers: 'row_id'", "quantities: 'code'", "case: 'Yes', 'yes'"):
        assert phrase in notes


def test_a_leaked_target_is_noticed(X, rng):
    y = X.a + rng.normal(0, 5, 200)
    assert "leaked" not in str(cp.diagnose(X, y))
    assert "perfectly from 't'." in cp.diagnose(X.assign(t=(y / 12).round(2)), y).notes[0]
    assert "perfectly from 'b', 't'." in cp.diagnose(X.assign(t=y - X.b), y).notes[0]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda X: cp.diagnose(X, missing="ignore"), "missing must be"),
        (lambda X: cp.diagnose(X, center="no"), "center must be"),
        (lambda X: cp.diagnose(X, "price"), "must name one column"),
        (lambda X: cp.diagnose(X, X.a[::-1]), "different order"),
        (lambda X: cp.diagnose(X, X[["a", "b"]]), "one target at a time"),
        (lambda X: cp.diagnose(X[:0]), "empty"),
        (lambda X: cp.diagnose(X[:1]), "1 row"),
        (lambda X: cp.diagnose(X.a.to_numpy()), "Reshape"),
        (lambda X: cp.diagnose(X.assign(a=np.inf)), "'a' of X is infinite"),
        (lambda X: cp.diagnose(X).contrast({"z": 1}), "no column 'z'"),
        (lambda X: cp.diagnose(X).contrast({"city": 1}), r"factor.*city\[q\]"),
        (lambda X: cp.diagnose(X).contrast([1, 1]), "must map"),
        (lambda X: cp.diagnose(X).contrast({"a": 1}, level=95), "level must"),
    ],
)
def test_bad_arguments_are_explained(X, call, message):
    with pytest.raises((ValueError, TypeError), match=message):
        call(X)


def test_the_table_is_not_changed(X):
    original = X.copy()
    cp.diagnose(X, "a")
    pd.testing.assert_frame_equal(X, original)


def test_missing_targets_are_counted_under_their_name():
    table = pd.DataFrame({"size": [1, 2, 4, 5], "price": [2, np.nan, 7, 9]})
    assert cp.diagnose(table, "price", missing="drop").missing.to_dict() == {"price": 1}


def test_codes_are_noted_when_they_are_stored_as_floats(X):
    assert "quantities: 'code'" in " ".join(cp.diagnose(X.assign(code=X.index % 4 * 1.0)).notes)
