from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import companion as cp


@pytest.fixture
def table(rng):
    X = pd.DataFrame(rng.integers(0, 100, (30, 2)), columns=["rent", "food"], index=range(10, 40))
    return X, X.sum(axis=1) + rng.standard_normal(30)


FORMS = {
    "list": lambda X: X.to_numpy().tolist(),
    "uint8": lambda X: X.to_numpy(np.uint8),
    "float16": lambda X: X.to_numpy(np.float16),
    "longdouble": lambda X: X.to_numpy(np.longdouble),
    "big-endian": lambda X: X.to_numpy().astype(">f8"),
    "object array": lambda X: X.to_numpy(object),
    "masked, none hidden": lambda X: np.ma.array(X.to_numpy()),
    "nullable": lambda X: X.astype({"rent": "Int64", "food": "Float32"}),
    "object columns": lambda X: X.astype(object),
    "decimal": lambda X: X.map(Decimal),
    "sparse columns": lambda X: X.astype(pd.SparseDtype(float, 0)),
    "same names": lambda X: X.set_axis(["a", "a"], axis=1),
    "mixed names": lambda X: X.set_axis(["a", 1], axis=1),
    "tuple names": lambda X: X.set_axis(pd.MultiIndex.from_product([["a"], ["b", "c"]]), axis=1),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_a_table_gives_the_same_fit(table, form):
    X, y = table
    want = np.linalg.lstsq(np.c_[np.ones(30), X], y)[0]
    given = FORMS[form](X)
    fit = cp.OLS().fit(given, y)
    assert_allclose(fit.summary()["estimate"], want, rtol=1e-10)
    assert_allclose(fit.predict(given), want[0] + X @ want[1:])
    assert_allclose(cp.vif(given), 1 / (1 - X.rent.corr(X.food) ** 2))


@pytest.mark.parametrize("dtype", [float, "Float64", object])
def test_a_missing_value_is_located(table, dtype):
    X, y = table[0].astype(dtype), table[1]
    X.loc[17, "food"] = np.nan if dtype is float else pd.NA
    with pytest.raises(ValueError, match=r"Row 17 of column 'food' of X is missing \(NaN\)"):
        cp.OLS().fit(X, y)


@pytest.mark.parametrize(
    ("y", "message"),
    [
        ([1, np.nan, 3], "Row 1 of y is missing"),
        ([1, None, 3], "Row 1 of y is missing"),
        (np.ma.array([1, 2, 3], mask=[0, 0, 1]), "Row 2 of y is missing"),
        ([np.inf, 2, 3], "Row 0 of y is infinite"),
        ([1, 2], "X has 3 rows but y has 2"),
        ([1e200, 2, 3], "Change its units"),
        ([1e-200, 0, 0], "Change its units"),
        ([[1], [2, 3], [4]], "y must be a rectangular array"),
    ],
)
def test_a_bad_target_is_explained(y, message):
    with pytest.raises(ValueError, match=message):
        cp.OLS().fit([[1], [2], [4]], y)


@pytest.mark.parametrize(
    ("column", "message"),
    [("1,5", "numbers as text"), (pd.Timestamp("2020-01-01"), "dates"), (1j, "complex values")],
)
def test_a_column_that_is_not_numbers_is_named(table, column, message):
    X, y = table
    with pytest.raises((TypeError, ValueError), match=f"Column 'odd' of X holds {message}"):
        cp.OLS().fit(X.assign(odd=column), y)


def test_rows_are_never_paired_against_their_labels(table):
    X, y = table
    with pytest.raises(ValueError, match="index of y holds the same labels in a different order"):
        cp.OLS().fit(X, y[::-1])
    with pytest.raises(ValueError, match="index of sample_weight holds different labels"):
        cp.OLS().fit(X, y, pd.Series(np.ones(30)))


def test_columns_are_never_paired_against_their_names(table):
    X, y = table
    with pytest.raises(ValueError, match="same order"):
        cp.OLS().fit(X, y).predict(X[["food", "rent"]])


@pytest.mark.parametrize(("weight", "message"), [(-1, "negative"), (0, "zero"), (np.nan, "NaN")])
def test_bad_weights(table, weight, message):
    with pytest.raises(ValueError, match=message):
        cp.OLS().fit(*table, np.full(30, weight))


def test_a_stray_word_among_numbers_is_shown_with_its_row():
    y = pd.Series(["1.5", "2", "#DIV/0!"], index=[10, 11, 12])
    with pytest.raises(TypeError, match=r"row 12 is '#DIV/0!'.*errors='coerce'"):
        cp.OLS().fit([[1], [2], [4]], y)
