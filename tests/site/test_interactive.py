"""The interactive figures show what their descriptions say."""

import json
from functools import cache

import numpy as np
import plotly.graph_objects as go
import pytest
from notebooks import LIVE_FIGURES
from numpy.testing import assert_allclose


@cache
def figure(name):
    return LIVE_FIGURES[name]()


def points(name, position, panel, mark):
    trace = figure(name).frames[position][panel].marks[mark]
    return np.column_stack([trace[axis] for axis in "xyz" if axis in trace])


@pytest.mark.parametrize("name", LIVE_FIGURES)
def test_figure_is_valid_and_small(name):
    spec = figure(name).to_plotly()
    drawn = go.Figure(spec["data"], spec["layout"], spec["frames"])  # refuses unknown properties
    assert len(drawn.frames) > 10
    assert len(json.dumps(spec, allow_nan=False)) < 200_000


def test_the_arrows_meet_at_the_angle_of_the_scatter_plots_correlation():
    for position in figure("correlation_as_angle").frames:
        r = np.corrcoef(points("correlation_as_angle", position, 0, 0).T)[0, 1]
        assert_allclose(points("correlation_as_angle", position, 1, 2)[1, 0], r, atol=1e-3)


def test_the_moving_point_is_nearest_at_the_projection():
    def distance(position):
        u, point, _ = points("nearest_point", position, 0, -2)
        return np.linalg.norm(u - point)

    assert min(figure("nearest_point").frames, key=distance) == "0.0"


def test_the_variance_is_one_over_the_squared_sine():
    degrees, variance = points("shrinking_orthogonal_part", "40°", 1, 0).T
    assert_allclose(variance, 1 / np.sin(np.radians(degrees)) ** 2, rtol=1e-3)


def test_the_estimates_are_correlated_against_the_predictors():
    data, cloud = (points("cloud_of_estimates", "0.90", *mark) for mark in [(0, 1), (1, 0)])
    assert_allclose(np.corrcoef(cloud.T)[0, 1], -np.corrcoef(data.T)[0, 1], atol=0.04)


def test_only_the_diamond_sets_a_weight_to_zero():
    ridge, lasso = (points("penalty_meets_loss", "2.5", panel, -1)[0] for panel in (0, 1))
    assert ridge.min() > 0
    assert lasso[0] == 0 < lasso[1]


def test_rescaling_flips_the_lassos_choice():
    before, after = (points("lasso_against_units", d, 0, -1)[0] for d in ("1.0", "4.0"))
    assert before[0] == after[1] == 0
    assert min(before[1], after[0]) > 1


def test_blurring_ruins_least_squares_but_not_ridge():
    def errors(position):
        ols, ridge, truth = (points("filter_against_smoothness", position, 1, i) for i in range(3))
        return np.linalg.norm([ols - truth, ridge - truth], axis=(1, 2))

    assert errors("0").max() < 0.02
    assert errors("3")[1] < 0.1 < 10 < errors("3")[0]


def test_predictions_hardly_change_while_the_weights_improve_a_hundredfold():
    prediction, weight = (points("filter_against_alpha", "0.001", 0, i)[:, 1] for i in (0, 1))
    flat = prediction < 1.02 * prediction.min()
    assert weight[flat].max() > 100 * weight[flat].min()
