"""The frame that ``diagnose`` takes goes into every estimator, whichever library holds it."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import sklearn
from numpy.testing import assert_allclose
from sklearn.base import clone
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import companion as cp
from companion._design import table_design


@pytest.fixture
def table(rng):
    X = pd.DataFrame({"a": rng.normal(size=60), "city": rng.choice(["York", "Bath", "Ely"], 60)})
    X = X.assign(b=X.a + rng.normal(size=60), dose=pd.Categorical(rng.choice([5, 1], 60), [5, 1]))
    return X, X.a + (X.city == "York") + rng.normal(size=60)


def dummies(X):
    coded = pd.get_dummies(X, drop_first=True, dtype=float)
    return coded[["a", "city_Ely", "city_York", "b", "dose_1"]]


LIBRARIES = {
    "pandas": lambda X: X,
    "polars": lambda X: pl.from_pandas(X.drop(columns="dose")).with_columns(
        dose=pl.Series(X.dose.astype(str).tolist(), dtype=pl.Enum(["5", "1"]))
    ),
    "arrow": pa.Table.from_pandas,
}


@pytest.mark.parametrize("library", LIBRARIES)
@pytest.mark.parametrize(
    "model",
    [cp.OLS(), cp.RidgeRegression(), cp.LassoRegression(0.01), cp.PrincipalComponentRegression(3)],
    ids=repr,
)
def test_factors_are_fitted_and_predicted_as_their_dummies(table, library, model):
    X, y = table
    given = LIBRARIES[library](X)
    fit, peer = clone(model).fit(given, y), clone(model).fit(dummies(X), y)
    assert_allclose(fit.coef_, peer.coef_)
    assert fit.coef_names_ == ["a", "city[Ely]", "city[York]", "b", "dose[1]"]
    assert (fit.n_features_in_, list(fit.feature_names_in_)) == (4, list(X))
    york = (X.city == "York").to_numpy()  # rows that show one level only
    assert_allclose(
        fit.predict(LIBRARIES[library](X[york].reset_index(drop=True))),
        peer.predict(dummies(X))[york],
    )
    assert fit.score(given, y) == pytest.approx(peer.score(dummies(X), y))


@pytest.mark.parametrize("library", LIBRARIES)
def test_every_library_gives_the_same_report(table, library):
    X, y = table
    report = cp.diagnose(LIBRARIES[library](X.assign(y=y)[[*X, "y"]]), "y")
    pd.testing.assert_frame_equal(report.table, cp.diagnose(X, y).table)


def test_without_an_intercept_the_first_factor_keeps_every_level(table):
    X, y = table
    fit = cp.OLS(fit_intercept=False).fit(X, y)
    assert_allclose(fit.predict(X), cp.OLS().fit(X, y).predict(X))


def test_new_rows_are_read_as_the_fit_read_its_own(table):
    X, y = table
    fit = cp.OLS().fit(X, y)
    assert_allclose(
        fit.predict(X.assign(city=X.city + " ", dose=X.dose.astype(int))), fit.predict(X)
    )
    with pytest.raises(ValueError, match=r"never saw 'Hull' in column 'city'.*'Bath', 'Ely'"):
        fit.predict(X.assign(city="Hull"))
    with pytest.raises(ValueError, match="Row 3 of column 'city' of X is missing"):
        fit.predict(X.assign(city=X.city.mask(X.index == 3)))
    with pytest.raises(ValueError, match="not as dummies"):
        fit.predict(dummies(X).to_numpy())


@pytest.mark.parametrize("convert", [pl.from_pandas, pa.Table.from_pandas])
def test_other_libraries_keep_their_rounding_and_their_dates(rng, convert):
    X = pd.DataFrame(rng.normal(50, 10, (200, 2)), columns=["a", "b"], dtype="float32")
    X, y = X.assign(total=X.a + X.b, count=np.arange(200)), rng.normal(size=200)
    with pytest.warns(cp.NotUniqueWarning, match="'a', 'b', 'total'"):
        assert abs(cp.OLS().fit(convert(X), pl.Series(y)).coef_).max() < 0.1
    with pytest.raises(ValueError, match="'day' of X holds dates"):
        cp.OLS().fit(convert(X.assign(day=pd.date_range("2020", periods=200).date)), y)


def test_score_follows_the_rules_of_fit(table):
    X, y = table
    fit = cp.OLS().fit(X, y)
    with pytest.raises(ValueError, match="different order"):
        fit.score(X, y.sort_values())
    with pytest.raises(ValueError, match="Row 0 of y is missing"):
        fit.score(X, np.ma.array(y, mask=X.index == 0))
    Y = pd.DataFrame({"u": y, "v": X.b - y})
    with pytest.raises(ValueError, match="y has the columns 'v', 'u'"):
        cp.OLS().fit(X, Y).score(X, Y[["v", "u"]])


DAYS = pd.date_range("2020", periods=60, tz="UTC")


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (DAYS, DAYS.tz_convert("Asia/Tokyo")),
        (DAYS.as_unit("s"), DAYS.as_unit("ns")),
        (pd.RangeIndex(60), pd.Index(range(60), dtype="Int64")),
        (pd.Index(range(60), dtype="int64[pyarrow]"), pd.CategoricalIndex(range(60))),
    ],
)
def test_equal_labels_pair_in_any_dtype(table, one, other):
    X, y = table
    fit = cp.OLS().fit(X.set_axis(one), y.set_axis(other))
    assert_allclose(fit.coef_, cp.OLS().fit(X, y).coef_)
    with pytest.raises(ValueError, match="index of y"):
        cp.OLS().fit(X.set_axis(one), y.set_axis(other[::-1]))


@pytest.mark.parametrize("routing", [False, True])
def test_pipelines_work_as_with_scikit_learns_own_estimators(table, routing):
    X, y = dummies(table[0]).to_numpy(), table[1]
    with sklearn.config_context(enable_metadata_routing=routing, transform_output="pandas"):
        ours, theirs = (
            cross_val_score(make_pipeline(StandardScaler(), model), X, y, error_score="raise")
            for model in (cp.OLS(), LinearRegression())
        )
    assert_allclose(ours, theirs)


def test_a_column_that_rounding_hides_is_named(rng):
    j = rng.integers(0, 5, 100)
    X = pd.DataFrame({"a": rng.normal(size=100), "stamp": 1.7e9 + 128 * j}, dtype="float32")
    y = X.a + j + rng.normal(size=100)
    with pytest.warns(cp.NotUniqueWarning, match=r"'stamp'.*float64"):
        cp.RidgeRegression().fit(X, y)
    assert cp.RidgeRegression().fit(X.astype(float), y).coef_[1] == pytest.approx(1 / 128, rel=0.2)


def test_a_mapped_table_is_not_copied(tmp_path, rng):
    np.save(tmp_path / "X.npy", rng.normal(size=(50, 3)))
    X = np.load(tmp_path / "X.npy", mmap_mode="r")
    assert np.shares_memory(next(table_design(X, np.ones(50))[0].blocks()).X, X)


def test_a_fit_does_not_keep_the_table(table):
    X, y = table
    rows = np.arange(30_000) % 60
    assert len(pickle.dumps(cp.OLS().fit(X.iloc[rows], y.iloc[rows]))) < 20_000


def test_labels_find_columns_and_whole_factors(table):
    X, y = table
    columns = table_design(X.assign(**{"dose[1]": X.a**2}), y)[0].columns
    assert columns.find(["b", "city", "city[York]"], "sets").tolist() == [3, 1, 2, 2]
    with pytest.raises(ValueError, match="no column 'town', which sets names"):
        columns.find(["town"], "sets")
    with pytest.raises(ValueError, match="ambiguous"):
        columns.find(["dose[1]"], "sets")


def test_a_factor_has_one_generalised_vif(table):
    from companion._solvers.inflation import inflation_factors
    from companion._solvers.rank import column_rank

    R, det = dummies(table[0]).corr().to_numpy(), np.linalg.det
    rest = [0, 3, 4]
    design = table_design(*table)[0]
    factors = inflation_factors(design, column_rank(design))
    assert factors[1] == pytest.approx(det(R[1:3, 1:3]) * det(R[rest][:, rest]) / det(R))
    assert_allclose(factors[[0, 2, 3]], np.linalg.inv(R).diagonal()[rest])


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_a_polars_frame_of_one_float_type_keeps_its_names_rounding_and_gaps(rng, dtype):
    a, b = rng.normal(50, 10, (2, 200)).astype(dtype)
    X = pl.DataFrame({"a": a, "b": b, "total": a + b})
    with pytest.warns(cp.NotUniqueWarning, match="'a', 'b', 'total'"):
        cp.OLS().fit(X, rng.normal(size=200))
    with pytest.raises(ValueError, match="Row 0 of column 'b' of X is missing"):
        cp.OLS().fit(X.with_columns(pl.col("b").shift()), a)
