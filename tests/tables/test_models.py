"""Formulas and fitted models are read as statsmodels reads them."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose

from companion._design import design_of
from companion._solvers.least_squares import least_squares
from companion._tables import read_model


@pytest.fixture
def data(rng):
    data = pd.DataFrame({"x": rng.normal(size=200), "age": rng.integers(20, 70, 200, dtype="int8")})
    data = data.assign(g=rng.choice(list("pqr"), 200), k=rng.integers(0, 4, 200), unused=np.nan)
    y = data.x + (data.g == "q") + rng.normal(size=200)
    return data.assign(y=y, won=(y > 0).astype(int), count=rng.poisson(np.exp(data.x / 2)))


def weights(model):
    coef = least_squares(design_of(model.table)).coef[:, 0]
    return pd.Series(coef, model.table.X.names).sort_index()


def theirs(result):
    return result.params.iloc[1:].rename(lambda name: name.replace("[T.", "[")).sort_index()


@pytest.mark.parametrize(
    "formula",
    [
        "y ~ x * g + I(age**2) + C(k)",
        "np.exp(y) ~ x.shift(1) + np.log(age) + g",
        "y ~ double(x) + C(g, Treatment('q'))",
    ],
)
def test_a_formula_gives_the_weights_of_statsmodels(data, formula):
    def double(x):
        return 2 * x

    data.loc[[5, 9], "x"] = np.nan
    ours = weights(read_model(formula, data=data, missing="drop"))
    peer = smf.ols(formula, data.astype({"age": int})).fit()
    pd.testing.assert_series_equal(ours, theirs(peer))


def test_terms_know_their_levels_and_variables(data):
    g, k, curve, slope = read_model("y ~ g + C(k) + poly(age, 2) + x:g", data=data).table.predictors
    assert (g.levels, k.levels, curve.levels) == (list("pqr"), [0, 1, 2, 3], [])
    assert (curve.variables, slope.variables) == ({"age"}, {"x", "g"})


def test_a_level_goes_with_its_dropped_rows(data):
    data = data.assign(x=data.x.mask(data.g == "p"))
    model = read_model("y ~ center(x) + g", data=data, missing="drop")
    assert model.table.X.names == ["center(x)", "g[r]"]
    assert model.missing.to_dict() == {"x": model.dropped}


@pytest.mark.parametrize(
    "fit",
    [
        lambda data: smf.wls("y ~ x + g", data, weights=data.age / 40).fit(),
        lambda data: smf.logit("won ~ x + g", data).fit(disp=0),
        lambda data: smf.probit("won ~ x + g", data).fit(disp=0),
        lambda data: smf.poisson("count ~ x + g", data, exposure=data.age / 40).fit(disp=0),
        lambda data: smf.glm(
            "age ~ x", data, family=sm.families.Gamma(sm.families.links.Log())
        ).fit(tol=1e-13),
        lambda data: sm.OLS(data.y, sm.add_constant(data[["x", "k"]])).fit(),
    ],
)
def test_a_fitted_model_solves_its_weighted_design(data, fit):
    result = fit(data)
    assert_allclose(weights(read_model(result)), theirs(result), rtol=1e-6)


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("y ~ x + height", "height.*columns of data are 'x', 'age'"),
        ("y ~ (x", "cannot be evaluated"),
        ("y ~ 0 + x", "no intercept"),
        ("y ~ 1", "no predictors"),
        ("y + x ~ age", "one target"),
        ("g ~ x", "'g' is not a number"),
        ("y ~ np.log(x)", "terms that the formula computes.*missing='drop'"),
    ],
)
def test_a_bad_formula_is_explained(data, formula, message):
    with pytest.raises(ValueError, match=message):
        read_model(formula, data=data)


def test_a_model_that_cannot_be_read_is_explained(data):
    with pytest.raises(ValueError, match="no intercept"):
        read_model(sm.OLS(data.y, data[["x"]]).fit())
    with pytest.raises(TypeError, match=r"OLS\(...\).fit\(\)"):
        read_model(smf.ols("y ~ x", data))
    with pytest.raises(TypeError, match="got QuantReg"):
        read_model(smf.quantreg("y ~ x", data).fit())


def test_powers_of_integers_do_not_wrap_around(data):
    model = read_model("y ~ I(pop**4)", data=data.assign(pop=100_000 * data.age.astype(int)))
    assert_allclose(model.table.X.values[:, 0], (1e5 * data.age.astype(float)) ** 4)


def test_a_dot_leaves_out_the_groups(data):
    assert read_model("y ~ .", data=data[["y", "x", "k"]], groups="k").table.names == ["x"]


@pytest.mark.parametrize("factor", ["`unused g`", "C(`unused g`)"])
def test_gaps_in_a_column_named_like_a_word_of_a_factor_drop_no_rows(data, factor):
    data = data.assign(**{"unused g": data.g.where(data.index > 2)})
    model = read_model(f"y ~ x + {factor}", data=data, missing="drop")
    assert_allclose(weights(model), theirs(smf.ols("y ~ x + g", data[3:]).fit()))
    with pytest.raises(ValueError, match="missing: 3 in 'unused g', of 200"):
        read_model(f"y ~ x + {factor}", data=data)


@pytest.mark.parametrize("factor", ["g", "C(g)"])
@pytest.mark.parametrize("dtype", [object, "string", "category"])
def test_a_gap_in_a_lone_factor_is_not_read_as_its_first_level(data, factor, dtype):
    gappy = data.assign(g=data.g.where(data.index > 20).astype(dtype))
    model = read_model(f"y ~ x + {factor}", data=gappy, missing="drop")
    assert_allclose(weights(model), theirs(smf.ols(f"y ~ x + {factor}", data[21:]).fit()))
