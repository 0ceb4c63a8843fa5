"""The report's numbers against their definitions and a peer, and its three displays."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf

import companion as cp


@pytest.fixture
def table(rng):
    a, b, c, noise = rng.normal(size=(4, 120))
    kind = pd.cut(a + c, 4, labels=list("pqrs")).astype(str)
    return pd.DataFrame({"a": a + 5, "b": a + 0.1 * b, "kind": kind, "y": a + c + noise})


def test_weights_and_contrasts_match_statsmodels(table):
    report, peer = (
        cp.diagnose(table, "y", errors="classical"),
        smf.ols("y ~ a + b + kind", table).fit(),
    )
    limits = peer.conf_int().rename(lambda name: name.replace("T.", ""))
    np.testing.assert_allclose(report.weights[["lower", "upper"]], limits.loc[report.weights.index])
    ours = report.contrast({"a": 1, "b": 2, "kind[s]": -1, "kind[p]": 1}, level=0.9)
    theirs = peer.t_test("a + 2 * b - kind[T.s] = 0")
    np.testing.assert_allclose([ours.lower, ours.upper], theirs.conf_int(0.1)[0])


def test_hald_cement_has_the_vifs_of_r():
    X = [
        [7, 1, 11, 11, 7, 11, 3, 1, 2, 21, 1, 11, 10],
        [26, 29, 56, 31, 52, 55, 71, 31, 54, 47, 40, 66, 68],
        [6, 15, 8, 8, 6, 9, 17, 22, 18, 4, 23, 9, 8],
        [60, 52, 20, 47, 33, 22, 6, 44, 22, 26, 34, 12, 12],
    ]
    report = cp.diagnose(np.transpose(X))
    np.testing.assert_allclose(
        report.table["vif"], [38.49621, 254.42317, 46.86839, 282.51286], 1e-6
    )
    assert report.dependencies[0].columns == (0, 1, 2, 3)


def test_a_dependency_spoils_only_what_it_touches(table):
    full, reduced = cp.diagnose(table.assign(twin=2 * table.a), "y"), cp.diagnose(table, "y")
    pd.testing.assert_frame_equal(full.table.loc[["b", "kind"]], reduced.table.loc[["b", "kind"]])
    assert full.table.loc[["a", "twin"], "estimate"].isna().all()
    assert not full.contrast({"a": 1, "twin": 1}).estimable
    assert full.contrast({"a": 1, "twin": 2}).upper == pytest.approx(reduced.table.upper["a"])
    assert full.condition_indices[-1] == np.inf
    assert list(full.variance_proportions.iloc[-1]) == [1, 0, 0, 0, 0, 1]


def test_uncentred_proportions_follow_their_definition():
    X, _ = cp.datasets.load_longley()
    raw = np.column_stack([np.ones(16), X])
    _, s, Vt = np.linalg.svd(raw / np.linalg.norm(raw, axis=0))
    parts, report = (Vt / s[:, None]) ** 2, cp.diagnose(X, center=False)
    np.testing.assert_allclose(report.condition_indices, s[0] / s)
    np.testing.assert_allclose(report.variance_proportions, parts / parts.sum(axis=0), atol=1e-9)


@pytest.mark.parametrize(
    ("noise", "verdict"), [(None, "inflated"), (5, "imprecise"), (0.05, "inflated but precise")]
)
def test_the_noise_decides_whether_inflation_matters(table, rng, noise, verdict):
    y = noise and table.a + table.b + noise * rng.normal(size=120)
    assert list(cp.diagnose(table[["a", "b"]], y).table["verdict"]) == [verdict] * 2


@pytest.mark.parametrize("center", [True, False])
@pytest.mark.parametrize(
    "X",
    [np.ones((5, 2)), np.zeros((2, 4)), np.eye(4), np.eye(4)[:, :3], [[1], [2], [4]]],
    ids=["constant", "zero", "wide", "saturated", "single"],
)
def test_degenerate_tables_can_be_shown(X, center):
    for y in (None, np.ones(len(X)), np.arange(len(X)) ** 2):
        report = cp.diagnose(X, y, center=center)
        assert "nan" not in str(report) + report._repr_html_()
        np.testing.assert_allclose(report.variance_proportions.sum(), 1)
    assert len(report.plot().get_yticks()) == len(report.table)


def test_names_stay_text(table):
    report = cp.diagnose(table.rename(columns={"a": "<b>x</b>", "b": "$a_$"}), "y")
    html = report._repr_html_()
    assert "&lt;b&gt;x&lt;/b&gt;" in html
    assert "<b>x</b>" not in html
    assert "$a_$" not in html
    ax = report.plot()
    ax.figure.canvas.draw()
    assert {"<b>x</b>", r"\$a_\$"} <= {label.get_text() for label in ax.get_yticklabels()}


@pytest.mark.parametrize("p", [5, 40, 100])
def test_labels_do_not_overlap_and_text_stays_short(p):
    report = cp.diagnose(cp.datasets.load_tecator()[0].iloc[:, :p])
    ax = report.plot()
    ax.figure.canvas.draw()
    boxes = [label.get_window_extent() for label in ax.get_yticklabels()]
    assert all(box.count_overlaps(boxes) == 1 for box in boxes)
    assert len(str(report).splitlines()) < 45
