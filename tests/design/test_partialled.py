"""The partialled design against least squares on all the columns."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from companion._design import table_design
from companion._solvers.controls import partial_out
from companion._solvers.least_squares import least_squares
from companion._solvers.rank import column_rank

CONTROLS = np.array([1, 4])


def problem(rows=60, columns=6, mixing=1.0):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(rows, columns)) + 5
    X[:, 0] += mixing * X[:, 1]
    return X, X[:, :3] @ rng.normal(size=(3, 2)) + rng.normal(size=(rows, 2)), rng.random(rows)


@pytest.mark.parametrize("intercept", [True, False])
@pytest.mark.parametrize("mixing", [1, 1e5])
def test_least_squares_on_what_remains_is_least_squares_on_everything(intercept, mixing):
    design = table_design(*problem(mixing=mixing), intercept)[0]
    rest = partial_out(design, CONTROLS)
    whole, part = least_squares(design), least_squares(rest)
    coef, level = rest.restore(part.coef, part.intercept)
    assert_allclose(coef, whole.coef, rtol=1e-7)
    assert_allclose(level, whole.intercept, rtol=1e-7)
    assert_allclose(part.rss, whole.rss, rtol=1e-7)
    assert part.df == whole.df


def test_the_moments_of_some_rows_are_those_of_their_residuals():
    rest = partial_out(table_design(*problem())[0], CONTROLS)
    X, Y, weights = next(rest.blocks())
    some, plain = rest.take(slice(10, 40)), table_design(X[10:40], Y[10:40], weights[10:40])[0]
    for name in "x_mean", "y_mean", "xx", "xy", "yy":
        assert_allclose(getattr(some.moments, name), getattr(plain.moments, name))
    coef = np.ones((4, 2))
    for own, expected in zip(some.residuals(coef), plain.residuals(coef), strict=True):
        assert_allclose(own, expected)


@pytest.mark.parametrize("columns", [6, 100])
def test_redundant_controls_cost_nothing_and_a_column_that_they_span_vanishes(columns):
    X, Y, _ = problem(columns=columns)
    X[:, 4], X[:, 2] = 3 * X[:, 1] + 1e3, 0.1 * X[:, 1] - 7
    rest = partial_out(table_design(X, Y)[0], CONTROLS)
    rank = column_rank(rest)
    assert rest.n == 59
    assert 1 in rank.dependent
    assert len(rank.independent) == min(columns - 3, 58)
