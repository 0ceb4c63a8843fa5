"""The results of chapter 14, and its live figure."""

from itertools import permutations

import numpy as np
import pytest
from hypothesis import given
from linear_models import models
from numpy.testing import assert_allclose

import companion as cp
from companion.book.live.signs import sign_against_correlation


def weights(X, y):
    """Least squares with an intercept, which is left out of the answer."""
    return np.linalg.lstsq(np.column_stack([np.ones(len(X)), X]), y)[0][1:]


def residual(v, X):
    left = v - X @ weights(X, v)
    return left - left.mean()


def population_weights(covariance, target, predictors):
    predictors = list(predictors)
    block = covariance[np.ix_(predictors, predictors)]
    return np.linalg.solve(block, covariance[predictors, target])


def run(arrows, noise):
    """Work through a structural model: variable i takes arrows[i, k] of each earlier one."""
    values = np.array(noise, dtype=float)
    for i in range(len(values)):
        values[i] += arrows[i, :i] @ values[:i]
    return values


@pytest.mark.theorem("thm-omitted-variable")
@given(models(fewest=2))
def test_the_short_weights_are_the_long_ones_plus_a_share_of_the_omitted_one(model):
    X, z, y = model.X[:, :-1], model.X[:, -1], model.response()
    long, delta = weights(model.X, y), weights(X, z)
    assert_allclose(weights(X, y), long[:-1] + long[-1] * delta, atol=1e-8)
    mean = weights(X, model.every_response()).mean(axis=1)
    assert_allclose(mean, model.truth[:-1] + model.truth[-1] * delta, atol=1e-8)


@pytest.mark.theorem("prop-any-order")
@given(models(fewest=3, most=3))
def test_every_order_of_the_variables_can_produce_the_same_covariance(model):
    for order in permutations(range(3)):
        covariance = np.cov(model.X[:, order].T)
        arrows, spreads = np.zeros((3, 3)), np.sqrt(np.diag(covariance))
        for i in (1, 2):
            arrows[i, :i] = population_weights(covariance, i, range(i))
            spreads[i] = np.sqrt(covariance[i, i] - arrows[i, :i] @ covariance[:i, i])
        loadings = run(arrows, np.diag(spreads))
        assert_allclose(loadings @ loadings.T, covariance, atol=1e-8)


@pytest.mark.theorem("thm-adjustment")
def test_controlling_for_the_causes_of_x_gives_its_total_effect():
    x, y, spoiled = 3, 6, {"cause left out": 0, "effect let in": 0}
    for seed in range(200):
        rng = np.random.default_rng(seed)
        arrows = np.tril(rng.normal(size=(8, 8)) * (rng.random((8, 8)) < 0.5), -1)
        loadings = run(arrows, np.diag(rng.uniform(0.5, 2, 8)))
        covariance = loadings @ loadings.T
        moved = run(arrows, np.eye(8)[x])
        causes = np.flatnonzero(arrows[x]).tolist()
        others = [k for k in range(8) if k not in [x, y, *causes]]
        extra = [k for k in others if moved[k] == 0 and rng.random() < 0.5]
        affected = [k for k in others if moved[k] != 0]
        choices = [causes + extra, causes[1:], causes + affected]
        right, *wrong = (population_weights(covariance, y, [x, *S])[0] for S in choices)
        assert_allclose(right, moved[y], atol=1e-8)
        for name, weight in zip(spoiled, wrong, strict=True):
            spoiled[name] += abs(weight - moved[y]) > 0.01
    assert min(spoiled.values()) > 50  # neither condition can be dropped


@pytest.mark.theorem("prop-partial-correlation")
@given(models(fewest=2, most=2))
def test_the_partial_correlation_and_the_weight_follow_from_three_correlations(model):
    (x, z), y = model.X.T, model.response()
    (_, xz, xy), (_, _, zy), _ = np.corrcoef([x, z, y])
    partial = np.corrcoef(residual(x, z[:, None]), residual(y, z[:, None]))[0, 1]
    assert_allclose(partial, (xy - xz * zy) / np.sqrt((1 - xz**2) * (1 - zy**2)), atol=1e-8)
    standardised = weights(model.X, y)[0] * x.std() / y.std()
    assert_allclose(standardised, (xy - xz * zy) / (1 - xz**2), atol=1e-8)


@pytest.mark.theorem("prop-centring-a-product")
@given(models(fewest=2, most=2))
def test_moving_the_origin_changes_only_the_weights_of_the_parts(model):
    (x, z), y = model.X.T, model.response()
    x0, z0 = model.rng.normal(0, 3, 2)
    raw, moved = (np.column_stack([a, b, a * b]) for a, b in [(x, z), (x - x0, z - z0)])
    before, after = cp.OLS().fit(raw, y), cp.OLS().fit(moved, y)
    wx, wz, wxz = before.coef_
    assert_allclose(after.predict(moved), before.predict(raw), atol=1e-6)
    assert_allclose(after.coef_, [wx + z0 * wxz, wz + x0 * wxz, wxz], atol=1e-6)
    assert_allclose(after.stderr_[2], before.stderr_[2], rtol=1e-6)


@pytest.mark.theorem("thm-noisy-predictor")
@given(models(fewest=2))
def test_noise_in_a_column_moves_its_weight_to_the_others(model):
    """The rows serve as the population, with noise made exactly uncorrelated with the rest."""
    X, z, y = model.X[:, :-1], model.X[:, -1], model.response()
    noise = residual(model.rng.normal(0, 2, len(y)), np.column_stack([model.X, y]))
    clean, noisy = weights(model.X, y), weights(np.column_stack([X, z + noise]), y)
    own = residual(z, X).var()
    kept = own / (own + noise.var())
    assert_allclose(kept, 1 / (1 + np.asarray(cp.vif(model.X))[-1] * noise.var() / z.var()))
    assert_allclose(noisy[-1], kept * clean[-1], atol=1e-8)
    assert_allclose(noisy[:-1], clean[:-1] + (1 - kept) * clean[-1] * weights(X, z), atol=1e-8)


@pytest.mark.theorem("prop-one-more-row")
@given(models())
def test_one_more_row_lowers_each_variance_by_the_stated_amount(model):
    row = model.rng.normal(0, 3, model.X.shape[1])
    longer = model._replace(X=np.vstack([model.X, row]))
    before, after = (
        np.linalg.lstsq(one.X, one.every_response())[0].var(axis=1) for one in (model, longer)
    )
    pull = np.linalg.solve(model.X.T @ model.X, row)
    assert_allclose(after, before - model.sigma**2 * pull**2 / (1 + row @ pull), rtol=1e-6)


def test_the_live_figure_keeps_the_correlations_with_y_and_turns_the_weight_round():
    signs = {}
    for position, (geometry, graph) in sign_against_correlation().frames.items():
        x, z, _, _, fitted, alone, weight, *_ = (
            np.array([mark["x"][-1], mark["y"][-1]]) for mark in geometry.marks
        )
        r = float(position.replace("−", "-"))
        assert_allclose([x @ z, x @ fitted, z @ fitted, alone[0]], [r, 0.3, 0.6, 0.3], atol=1e-3)
        assert fitted @ fitted < 1  # so a response of unit length has this projection
        assert_allclose(np.linalg.solve(np.column_stack([x, z]), fitted)[0], weight[0], atol=2e-3)
        assert graph.marks[-1]["y"] == [weight[0]]
        signs[r] = np.sign(round(weight[0], 6))
    assert signs == {r: np.sign(0.5 - r) for r in signs}
