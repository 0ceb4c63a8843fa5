"""Controls, baselines, lags by input, sets, totals and held-out scores."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose
from recordings import ar, bump, receptive_field, respond, weekly_sales
from sklearn.metrics import r2_score

import companion as cp
from companion import _progress

LAGS = {"a": range(-2, 5), "b": [3, 0, 9]}


def study(rng, lengths):
    """Trials with two inputs, two controls, gaps and baselines, and their explicit matrix."""
    xs, ys, rows = [], [], []
    for i, n in enumerate(lengths):
        x = pd.DataFrame(rng.standard_normal((n, 4)) + i, columns=["u", "a", "v", "b"])
        x.loc[rng.integers(n), "b"] = x.loc[rng.integers(n), "u"] = np.nan
        lagged = np.hstack([cp.lag_matrix(x[name], sorted(own)) for name, own in LAGS.items()])
        y = np.nan_to_num(lagged @ np.arange(10) + 2 * x.u) + 5 * i + rng.standard_normal(n)
        xs, ys = [*xs, x], [*ys, y]
        rows.append(np.c_[lagged, x.u, x.v, np.tile(np.eye(len(lengths))[i], (n, 1)), y])
    rows = np.vstack(rows)
    return xs, ys, rows[~np.isnan(rows).any(axis=1)]


def own_lags(fit, values):
    return np.concatenate(
        [v[np.isin(fit.lags_, own)] for v, own in zip(values, LAGS.values(), strict=True)]
    )


@pytest.mark.parametrize("lengths", [(60, 45, 80), (40_000, 900, 9000)])
@pytest.mark.parametrize("baseline", ["shared", "trial"])
def test_least_squares_equals_statsmodels_on_the_explicit_matrix(rng, lengths, baseline):
    xs, ys, rows = study(rng, lengths)
    if baseline == "shared":  # which then has to be true, or the noise would not be white
        ys, rows[:, -1] = (
            [y - 5 * i for i, y in enumerate(ys)],
            rows[:, -1] - rows[:, 12:15] @ [0, 5, 10],
        )
    fit = cp.LinearFilter(LAGS, cp.OLS(), controls=["u", "v"], baseline=baseline).fit(xs, ys)
    X = rows[:, :-1] if baseline == "trial" else np.c_[rows[:, :12], np.ones(len(rows))]
    want = sm.OLS(rows[:, -1], X).fit()
    assert list(fit.lags_) == [-2, -1, 0, 1, 2, 3, 4, 9]
    assert (fit.n_rows_, np.count_nonzero(fit.coef_)) == (len(rows), 10)
    assert_allclose(np.r_[own_lags(fit, fit.coef_), fit.control_coef_], want.params[:12], atol=1e-9)
    assert_allclose(fit.baseline_, np.resize(want.params[12:], 3), atol=1e-8)
    assert_allclose(
        [own_lags(fit, side) for side in fit.band(0.9)], want.conf_int(0.1)[:10].T, atol=1e-9
    )
    total, running = fit.total(0.9), fit.cumulative(0.9)
    test = want.t_test(np.arange(X.shape[1]) < 7)
    assert_allclose([total.lower[0], total.upper[0]], test.conf_int(0.1)[0])
    assert_allclose(running.estimate, fit.coef_.cumsum(axis=1))
    assert_allclose(running.stderr[:, -1], total.stderr)
    difference = want.t_test(np.r_[[1] * 7, [-1] * 3, np.zeros(X.shape[1] - 10)])
    assert_allclose(fit.contrast({"a": 1, "b": -1}).stderr, difference.sd.item())
    if baseline == "shared":
        predicted = np.concatenate(fit.predict(xs))
        assert_allclose(predicted[~np.isnan(predicted)], want.fittedvalues, atol=1e-8)


@pytest.mark.parametrize(
    "estimator",
    [cp.RidgeRegression(0.5), cp.LassoRegression(0.5), cp.PrincipalComponentRegression(4)],
    ids=repr,
)
def test_any_estimator_sees_what_the_controls_and_baselines_leave(rng, estimator):
    xs, ys, rows = study(rng, (300, 200))
    fit = cp.LinearFilter(LAGS, estimator, controls=["u", "v"], baseline="trial").fit(xs, ys)
    rest = rows - rows[:, 10:-1] @ np.linalg.lstsq(rows[:, 10:-1], rows)[0]
    assert_allclose(
        own_lags(fit, fit.coef_), estimator.fit(rest[:, :10], rest[:, -1]).coef_, atol=1e-9
    )


def test_baselines_keep_offsets_between_trials_out_of_the_default_filter(rng):
    h, offsets = bump(8, 3), rng.standard_normal(20)
    xs = [ar(rng, 300, 0.7) + 3 * offset for offset in offsets]
    ys = [
        respond(x, h) - 40 * offset + ar(rng, 300, 0.5)
        for x, offset in zip(xs, offsets, strict=True)
    ]
    fit = cp.LinearFilter(range(40), baseline="trial").fit(xs, ys)
    assert_allclose(fit.coef_, h, atol=0.03)
    assert_allclose(fit.baseline_, -40 * offsets, atol=1)
    assert fit.score(xs, ys) > 0.95


@pytest.mark.filterwarnings("ignore:The response goes on")  # by chance, once in a hundred
def test_the_total_effect_of_advertising_covers_and_is_no_wider_than_least_squares_gives():
    totals = []
    for rng in map(np.random.default_rng, range(150)):
        x, y, h, lags, options = weekly_sales(rng)
        both = (
            cp.LinearFilter(lags, model, **options).fit(x, y).total() for model in (None, cp.OLS())
        )
        totals.append([(own.lower[0], own.upper[0]) for own in both])
    lower, upper = np.transpose(totals, (2, 1, 0))
    assert np.mean((lower[0] < h.sum()) & (h.sum() < upper[0])) >= 0.9
    assert np.mean(upper[0] - lower[0]) < np.mean(upper[1] - lower[1])


@pytest.mark.parametrize("counts", [False, True])
def test_a_set_is_recovered_far_better_than_by_ridge(rng, counts):
    x, y, h, lags, options = receptive_field(rng, counts=counts)
    with_set, without, ridge = (
        cp.LinearFilter(lags, **own).fit(x, y)
        for own in (options, {}, {"estimator": cp.RidgeRegression()})
    )
    errors = [np.linalg.norm(fit.coef_ - h) for fit in (with_set, without, ridge)]
    assert errors[0] < 0.6 * errors[2]
    assert errors[1] < 1.1 * errors[2]
    inside = (with_set.band()[0] < h) & (h < with_set.band()[1])
    assert inside.mean() > 0.9
    assert inside[abs(h) > abs(h).max() / 2].mean() > 0.85
    ax = with_set.plot()
    assert ax.get_ylim()[0] < ax.get_ylim()[1]
    assert_allclose(ax.collections[0].get_array(), with_set.coef_)


def test_the_order_of_a_set_is_the_one_listed_and_coef_keeps_that_of_x(rng):
    x, y, _, lags, options = receptive_field(rng, n=2000, count=8)
    order = rng.permutation(8)
    shuffled = cp.LinearFilter(lags, sets={"bands": np.argsort(order)}).fit(x[:, order], y)
    want = np.array(cp.LinearFilter(lags, **options).fit(x, y).band())
    assert_allclose(shuffled.band(), want[:, order], atol=1e-6)


def test_held_out_scores_and_contributions_equal_refits_by_hand(rng):
    x = pd.DataFrame(
        rng.standard_normal((1001, 4)) + rng.standard_normal((1001, 1)), columns=list("abcd")
    )
    y = pd.DataFrame({"u": x.a.shift(1) + x.d, "v": x.b + x.c}) + rng.standard_normal((1001, 2))
    model = cp.LinearFilter(range(2), cp.OLS(), controls=["d"], sets={"pair": ["b", "c"]})

    def by_hand(*names):
        X = np.column_stack([np.ones(1001), x.d, *(cp.lag_matrix(x[n], [0, 1]) for n in names)])[1:]
        Y, blocks = y.to_numpy()[1:], np.arange(1000) // 250
        return np.vstack(
            [X[blocks == b] @ np.linalg.lstsq(X[blocks != b], Y[blocks != b])[0] for b in range(4)]
        )

    def r2(*names):
        return r2_score(y[1:], by_hand(*names), multioutput="raw_values")

    scores, shares = model.held_out(x, y, cv=4), model.contributions(x, y, cv=4)
    assert_allclose(scores.r2, r2(*"abc"))
    assert_allclose(scores.r["v"], np.corrcoef(y.v[1:], by_hand(*"abc")[:, 1])[0, 1])
    assert_allclose(shares.xs("pair", level="set"), np.c_[r2(*"bc") - r2(), r2(*"abc") - r2("a")])


def test_whole_trials_are_held_out(rng):
    xs = list(rng.standard_normal((3, 100)))
    xs[1] = xs[1][:40]
    ys = [gain * x for gain, x in zip([1, 2, 4], xs, strict=True)]
    model = cp.LinearFilter([0], cp.OLS())
    predicted = [
        model.fit(xs[:i] + xs[i + 1 :], ys[:i] + ys[i + 1 :]).predict(xs[i]) for i in range(3)
    ]
    assert_allclose(
        model.held_out(xs, ys, cv=3).r2, r2_score(np.concatenate(ys), np.concatenate(predicted))
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"controls": ["z"]}, "no column 'z', which controls names"),
        ({"sets": {"s": ["a", "z"]}}, r"no column 'z', which sets\['s'\]"),
        ({"sets": {"s": ["a", "b"], "t": ["b", "c"]}}, "'b' is in set 's' and in set 't'"),
        ({"sets": {"s": ["a", "b"]}, "controls": ["a"]}, "'a' is in controls and in set 's'"),
        ({"sets": {"s": []}}, "set 's' is empty"),
        ({"sets": ["a", "b"]}, "must be a dict"),
        ({"controls": ["c"]}, "'c' duplicate channel a at lag 1"),
        ({"controls": list("abc")}, "Every column"),
        ({"lags": {"a": [0], "b": [0]}}, "no entry for 'c'"),
        ({"lags": {"a": [0], "b": [0], "c": [0]}, "controls": ["c"]}, "'c' is a control"),
        ({"lags": {"a": [0], "b": [1], "c": [0]}, "sets": {"s": ["a", "b"]}}, "the same lags"),
        ({"baseline": "each"}, "'shared' or 'trial'"),
    ],
)
def test_bad_use_is_named(rng, options, message):
    x = pd.DataFrame(rng.standard_normal((200, 2)), columns=["a", "b"])
    x["c"] = 2 * x.a.shift(1) + 1
    with pytest.raises((TypeError, ValueError), match=message):
        cp.LinearFilter(**{"lags": range(3)} | options).fit(x, rng.standard_normal(200))


def test_a_crowded_plot_shows_the_clearest_output_and_others_can_be_chosen(rng):
    x = rng.standard_normal((600, 10))
    y = rng.standard_normal((600, 32))
    y[:, 17] += x.sum(axis=1)
    fit = cp.LinearFilter(range(3), cp.OLS()).fit(x, y)
    ax = fit.plot()
    assert ax.get_title() == "output 17, the clearest of 32"
    assert_allclose(ax.collections[0].get_array(), fit.coef_[17])
    ax = fit.plot(inputs=[4], outputs=[2], cumulative=True)
    assert_allclose(ax.lines[0].get_ydata(), fit.coef_[2, 4].cumsum())
    assert_allclose(
        ax.collections[0].get_paths()[0].vertices[:, 1].max(), fit.cumulative().upper[2, 4].max()
    )


def test_a_progress_bar_appears_only_on_a_slow_fit(rng, capsys, monkeypatch):
    data = rng.standard_normal((2, 500))
    shown = partial(_progress._Bar, disable=False)  # the suite sets TQDM_DISABLE for the chapters
    monkeypatch.setattr(_progress, "_Bar", shown)
    monkeypatch.setattr("companion._progress._PATIENCE", 1e9)
    cp.LinearFilter(range(5)).fit(*data)
    assert not capsys.readouterr().err
    monkeypatch.setattr("companion._progress._PATIENCE", 0)
    cp.LinearFilter(range(5)).fit(*data)
    assert "Fitting" in capsys.readouterr().err


def test_a_set_is_drawn_on_its_own_scale_and_a_curve_only_over_its_own_lags(rng):
    x, lags = rng.standard_normal((500, 3)), {"pair": range(6), 2: range(3)}
    fit = cp.LinearFilter(lags, cp.OLS(), sets={"pair": [0, 1]}).fit(x, x @ [1, 1, 50] + x[::-1, 0])
    ax = fit.plot()
    assert ax.get_title() == "pair, without the other inputs"
    assert ax.collections[0].get_clim()[1] < 2
    assert list(np.isnan(fit.plot(inputs=2).lines[0].get_ydata())) == [False] * 3 + [True] * 3
