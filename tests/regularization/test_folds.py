"""Cross-validation against refits on each fold, for tables and for filters."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from oracles import exact_fit, relative_gap
from sklearn import config_context
from sklearn.base import clone
from sklearn.linear_model import LassoCV
from sklearn.model_selection import (
    GroupKFold,
    KFold,
    LeaveOneGroupOut,
    LeaveOneOut,
    ShuffleSplit,
    TimeSeriesSplit,
    cross_validate,
)

import companion as cp
from companion._design import LaggedDesign, table_design
from companion.regularization import _folds

pytestmark = pytest.mark.filterwarnings("ignore:The (largest|smallest) alpha")

ALPHAS = [1e-3, 0.03, 1.0]
MODELS = [
    cp.RidgeRegression("cv", alphas=ALPHAS),
    cp.RidgeRegression("cv", alphas=ALPHAS, standardize=True),
    cp.LassoRegression(alphas=ALPHAS, fit_intercept=False),
    cp.ElasticNetRegression(alphas=ALPHAS, standardize=True),
]
each_model = pytest.mark.parametrize("model", MODELS, ids=repr)


def refit_curve(model, X, y, splits, weights=None):
    weights = np.ones(len(y)) if weights is None else weights
    sums, total = np.zeros(len(model.alphas)), 0.0
    for train, test in splits:
        total += weights[test].sum()
        for i, alpha in enumerate(model.alphas):
            fit = clone(model).set_params(alpha=alpha).fit(X[train], y[train], weights[train])
            sums[i] += weights[test] @ (y[test] - fit.predict(X[test])) ** 2
    return sums / total


def held_out_rows(rows, cv, groups=None):
    design, _ = table_design(np.arange(rows)[:, None], np.zeros(rows), groups=groups)
    tests = (test for _, test in _folds.Folds(design, cv))
    return [np.concatenate([b.X[:, 0] for b in test.blocks()]).astype(int) for test in tests]


def complements(tests, rows):
    return [(np.setdiff1d(np.arange(rows), test), test) for test in tests]


@each_model
@pytest.mark.parametrize("shape", [(60, 4), (24, 22), (20, 30)])
@pytest.mark.parametrize(
    "cv", [4, KFold(3), TimeSeriesSplit(2), ShuffleSplit(1, random_state=0), GroupKFold(3)], ids=str
)
def test_the_curve_equals_refits(model, shape, cv, rng):
    X, n = rng.standard_normal(shape) + 3, shape[0]
    y, weights = X[:, 0] + rng.standard_normal(n), rng.uniform(1, 4, n)
    groups = np.array(list("gfedcba"))[np.arange(n) % 7] if isinstance(cv, GroupKFold) else None
    splits = complements(held_out_rows(n, 4), n) if cv == 4 else list(cv.split(X, y, groups))
    want = refit_curve(model, X, y, splits, weights)
    for given in cv, splits:
        fit = clone(model).set_params(cv=given).fit(X, y, weights, groups)
        assert_allclose(fit.error_curve_.errors, want, rtol=1e-8)


@each_model
def test_many_folds_equal_refits(model, rng):
    X, y = rng.standard_normal((70, 3)), rng.standard_normal(70)
    want = refit_curve(model, X, y, complements(held_out_rows(70, 33), 70))
    assert_allclose(clone(model).set_params(cv=33).fit(X, y).error_curve_.errors, want)


def test_lasso_agrees_with_scikit_learn_on_errors_and_their_spread(rng):
    X, y = cp.datasets.make_correlated(100, [2, 0, 0, -1, 0], 0.5, rng=rng)
    peer = LassoCV(alphas=np.logspace(-3, 0, 20), cv=KFold(5), tol=1e-13).fit(X, y)
    fit = cp.LassoRegression(alphas=2 * peer.alphas_, cv=KFold(5)).fit(X, y)
    folds = peer.mse_path_[::-1]
    assert_allclose(fit.error_curve_.errors, folds.mean(axis=1))
    assert_allclose(fit.error_curve_.stderr, folds.std(axis=1, ddof=1) / 5**0.5)
    assert_allclose(fit.alpha_, 2 * peer.alpha_)


def test_errors_near_an_exact_fit_come_from_residuals(rng):
    X = rng.standard_normal((60, 3))
    y = X @ [1, 2, 3] + 1e-9 * rng.standard_normal(60)
    model = cp.RidgeRegression(alphas=[0, 1e-9], cv=KFold(3))
    want = refit_curve(model, X, y, KFold(3).split(X))
    assert_allclose(model.fit(X, y).error_curve_.errors, want, rtol=1e-4)


@pytest.mark.parametrize("period", [2, 5, 10, 25])
def test_default_folds_spread_sorted_and_periodic_tables_evenly(period):
    tests = held_out_rows(1000, None)
    assert sorted(np.concatenate(tests)) == list(range(1000))
    for test in tests:
        assert (np.bincount(test // 50) == 10).all()
        assert abs(np.bincount(test % period, minlength=period) - 200 / period).max() <= 3


def test_a_table_sorted_by_y_is_scored_like_a_shuffled_one(rng):
    X, y = cp.datasets.make_correlated(500, [1, 1, 0], 0.5, rng=rng)
    order = np.argsort(y)
    fits = [cp.LassoRegression().fit(X[rows], y[rows]) for rows in (order, slice(None))]
    assert_allclose(*(fit.error_curve_.errors.min() for fit in fits), rtol=0.03)


@pytest.mark.parametrize(("limit", "value"), [("_TALLEST_DEALT", 100), ("_KEPT_ENTRIES", 1)])
def test_the_folds_of_very_large_tables_equal_refits_too(limit, value, rng, monkeypatch):
    monkeypatch.setattr(_folds, limit, value)
    X, y = cp.datasets.make_correlated(400, [1, 0, 2], 0.5, rng=rng)
    tests = held_out_rows(400, None)
    assert sorted(np.concatenate(tests)) == list(range(400))
    want = refit_curve(MODELS[0], X, y, complements(tests, 400))
    assert_allclose(clone(MODELS[0]).fit(X, y).error_curve_.errors, want)


def test_groups_are_left_out_whole_by_default(rng):
    X, y = cp.datasets.make_correlated(40, [1, 0, 2], 0.5, rng=rng)
    groups, model = rng.integers(0, 4, 40), cp.RidgeRegression(alphas=ALPHAS)
    want = refit_curve(model, X, y, LeaveOneGroupOut().split(X, y, groups))
    assert_allclose(model.fit(X, y, groups=groups).error_curve_.errors, want)
    assert model.error_curve_.rule == "cv"
    assert model.fit(X, y).error_curve_.rule == "loo"


@pytest.mark.parametrize(
    ("cv", "groups", "error", "words"),
    [
        (1, None, ValueError, "at least 2"),
        (2.5, None, TypeError, "cv must be"),
        ("kfold", None, TypeError, "cv must be"),
        ([], None, ValueError, "leaves out no row"),
        ([1, 2], None, TypeError, "pair"),
        ([([0, 1], [200])], None, ValueError, "from 0 to 199"),
        (GroupKFold(2), None, ValueError, r"groups=\.\.\."),
        (None, [1, 2], ValueError, "groups has 2"),
        (None, [1] * 200, ValueError, "one group"),
        (None, [1, None] * 100, ValueError, "Row 1 of groups"),
        (None, pd.Series(range(200))[::-1], ValueError, "index of groups"),
    ],
)
def test_bad_folds(cv, groups, error, words):
    X, y = cp.datasets.make_toy(rng=0)
    with pytest.raises(error, match=words):
        cp.LassoRegression(cv=cv).fit(pd.DataFrame(X), y, groups=groups)


def recording(lengths, rng):
    """Trials, the plain table of their complete windows for lags 0 to 3, and each row's trial."""
    pairs = [cp.datasets.make_filtered([1, 2, 0, -1], n + 3, smoothing=1, rng=rng) for n in lengths]
    x, y = map(list, zip(*pairs, strict=True))
    X = np.vstack([np.lib.stride_tricks.sliding_window_view(one, 4)[:, ::-1] for one in x])
    return x, y, X, np.concatenate([one[3:] for one in y])


@pytest.mark.parametrize("model", [cp.RidgeRegression(alphas=ALPHAS), *MODELS[1:]], ids=repr)
@pytest.mark.parametrize(
    ("lengths", "cv", "cuts"),
    [
        ([200], None, [40, 80, 120, 160]),
        ([30, 70], None, [20, 40, 60, 80]),
        ([30, 50, 25, 45, 50], None, [30, 80, 105, 150]),
        ([20, 21, 22, 23, 24, 25], 3, [41, 86]),
        ([180, 5, 5, 5, 5], None, [40, 80, 120, 160]),
        ([30, 5, 65], LeaveOneGroupOut(), [30, 35]),
        ([100], KFold(2), [50]),
    ],
)
def test_a_filter_leaves_out_blocks_or_trials_and_scores_squared_error(
    model, lengths, cv, cuts, rng
):
    x, y, X, target = recording(lengths, rng)
    fit = cp.LinearFilter(range(4), clone(model).set_params(cv=cv)).fit(x, y)
    splits = complements(np.split(np.arange(len(X)), cuts), len(X))
    assert_allclose(fit.estimator_.error_curve_.errors, refit_curve(model, X, target, splits))


@pytest.mark.parametrize("cv", [LeaveOneOut(), KFold(shuffle=True, random_state=0)], ids=str)
def test_a_filter_refuses_to_leave_out_scattered_samples(cv, rng):
    x, y, _, _ = recording([200], rng)
    with pytest.raises(ValueError, match="scattered samples"):
        cp.LinearFilter(range(4), cp.RidgeRegression(cv=cv)).fit(x, y)


@pytest.mark.parametrize("rule", ["loo", "gcv", "evidence"])
def test_a_long_filter_keeps_its_amplitude_and_never_reads_the_lag_matrix(rule, monkeypatch):
    h = cp.datasets.damped_cosine()
    x, y = cp.datasets.make_filtered(h, smoothing=3, rng=0)
    monkeypatch.setattr(LaggedDesign, "blocks", None)
    fit = cp.LinearFilter(range(60), cp.RidgeRegression(rule)).fit(x, y)
    assert_allclose(fit.coef_ @ h / (h @ h), 1, atol=0.01)
    refit = cp.LinearFilter(range(60), cp.RidgeRegression(fit.estimator_.alpha_)).fit(x, y)
    assert relative_gap(fit.coef_, refit.coef_) < 1e-9


@pytest.mark.parametrize("rule", ["loo", "gcv", "evidence"])
@pytest.mark.parametrize("noise", [0, 1e-4])
def test_a_quiet_filter_is_exact_at_its_tiny_penalty(rule, noise):
    h = cp.datasets.damped_cosine(14)
    x, y = cp.datasets.make_filtered(h, 600, smoothing=3, noise=noise, rng=0)
    fit = cp.LinearFilter(range(14), cp.RidgeRegression(rule)).fit(x, y)
    X = np.lib.stride_tricks.sliding_window_view(x, 14)[:, ::-1]
    assert relative_gap(fit.coef_, exact_fit(X, y[13:], fit.estimator_.alpha_)[0]) < 1e-9
    if not noise:
        assert relative_gap(fit.coef_, h) < 1e-8


def test_a_filter_tunes_targets_with_their_own_gaps_and_channels_in_any_units(rng):
    x = rng.standard_normal((2000, 2))
    y = x.sum(axis=1, keepdims=True) + rng.standard_normal((2000, 2)) * [0.1, 0.3]
    y[100:300, 0] = np.nan
    fit = cp.LinearFilter([0, 1], cp.RidgeRegression()).fit(x * [1e-9, 1], y)
    assert_allclose(fit.coef_[:, :, 0] * [1e-9, 1], 1, atol=0.05)
    least = [curve.errors.min() for curve in fit.estimator_.error_curve_]
    assert_allclose(least, [0.01, 0.09], rtol=0.15)


@pytest.mark.parametrize("make", [cp.RidgeRegression, cp.LassoRegression])
def test_a_table_with_a_time_index_is_cut_into_periods_in_any_row_order(make, rng):
    X, y = cp.datasets.make_correlated(100, [1, 0, 2], 0.5, rng=rng)
    days, model = rng.permutation(100) // 2, make(alphas=ALPHAS)
    want = refit_curve(model, X, y, LeaveOneGroupOut().split(X, y, days // 10))
    fit = model.fit(pd.DataFrame(X, pd.to_datetime(days, unit="D")), y)
    assert_allclose(fit.error_curve_.errors, want)


def test_a_splitter_is_known_by_what_it_asks_for_and_not_by_its_name(rng):
    class ByTrial(LeaveOneGroupOut):
        pass

    class Ungrouped(KFold):
        pass

    Ungrouped.__name__ = "NoGroups"
    x, y, X, target = recording([30, 5, 65], rng)
    model = cp.RidgeRegression(alphas=ALPHAS, cv=ByTrial())
    want = refit_curve(model, X, target, complements(np.split(np.arange(100), [30, 35]), 100))
    assert_allclose(cp.LinearFilter(range(4), model).fit(x, y).estimator_.error_curve_.errors, want)
    assert model.set_params(cv=Ungrouped(2)).fit(X, target).error_curve_.rule == "cv"


@pytest.mark.parametrize("make", [cp.RidgeRegression, cp.LassoRegression, cp.PartialLeastSquares])
def test_with_metadata_routing_groups_arrive_unasked(make, rng):
    X, y = cp.datasets.make_correlated(30, [1, 0, 2, 0, 0, 0], 0.5, rng=rng)
    X, y, groups = X.repeat(4, axis=0), y.repeat(4), np.arange(120) // 4
    with config_context(enable_metadata_routing=True):
        options = {"params": {"groups": groups}, "return_estimator": True}
        fits = cross_validate(make(), X, y, cv=GroupKFold(2), **options)["estimator"]
    for fit, (train, _) in zip(fits, GroupKFold(2).split(X, y, groups), strict=True):
        assert_allclose(fit.coef_, make().fit(X[train], y[train], groups=groups[train]).coef_)


@pytest.mark.parametrize(
    ("make", "h", "as_table"),
    [
        (cp.RidgeRegression, np.eye(40)[7], False),
        (cp.RidgeRegression, np.eye(40)[7], True),
        (cp.PartialLeastSquares, np.eye(40)[7], False),
        (cp.PrincipalComponentRegression, np.eye(40)[7], False),
        (cp.LassoRegression, cp.datasets.damped_cosine(40), False),
    ],
)
def test_luck_in_weak_directions_does_not_inflate_the_weights(make, h, as_table):
    for seed in range(40):
        x, y = cp.datasets.make_filtered(h, 2000, smoothing=3, rng=seed)
        if as_table:
            fit = make().fit(cp.lag_matrix(x, range(40))[40:], y[40:])
        else:
            fit = cp.LinearFilter(range(40), make()).fit(x, y)
        # Answering zero scores 1. So, nearly, does the lasso's best guess at a smooth filter.
        limit = 3 if make is cp.LassoRegression else 1.5
        assert np.linalg.norm(fit.coef_ - h) < limit * np.linalg.norm(h)


@pytest.mark.parametrize(
    "splits",
    [
        [(range(10, 30), range(10)), (range(10), range(29, 9, -1))],
        [(range(15, 30), range(10)), (range(10), range(10, 30))],
        [(range(10, 30), range(10)), (range(5), range(5, 30))],
        [([10, *range(10, 29)], range(10)), (range(10), range(10, 30))],
    ],
    ids=["a partition", "a gap", "an overlap", "a repeated row"],
)
def test_splits_that_are_nearly_a_partition_are_taken_as_given(splits, rng):
    X, y = rng.standard_normal((30, 3)), rng.standard_normal(30)
    splits, model = [tuple(map(np.array, pair)) for pair in splits], clone(MODELS[0])
    fit = model.set_params(cv=splits).fit(X, y)
    assert_allclose(fit.error_curve_.errors, refit_curve(MODELS[0], X, y, splits))
