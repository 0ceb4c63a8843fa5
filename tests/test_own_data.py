"""The chapter "Your own data", on files as readers have them."""

import re
import sys
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from notebooks import cells, role

import companion as cp
from companion.book.files import read_file, select

CHAPTER = next(Path(__file__).parents[1].glob("book/*-your-own-data.ipynb"))
CLEAN = pd.DataFrame(
    {
        "dose (µg)": [1.5, 2.25, np.nan, 1234.5],
        "drug taken": ["None", "low", "None", "high"],
        "y": [3, 1, 4, -1],
    }
)


@pytest.mark.parametrize(
    ("saved", "options"),
    [
        ({}, {}),
        ({"sep": ";"}, {}),
        ({"sep": "\t"}, {}),
        ({"encoding": "utf-8-sig", "na_rep": "NA"}, {}),
        ({"sep": ";", "decimal": ","}, {"decimal": ","}),
        ({"encoding": "cp1252"}, {"encoding": "cp1252"}),
    ],
)
def test_a_text_file_reads_as_the_clean_table(tmp_path, saved, options):
    CLEAN.to_csv(tmp_path / "table.csv", index=False, **saved)
    pd.testing.assert_frame_equal(read_file(tmp_path / "table.csv", **options), CLEAN)


def test_a_workbook_reads_as_the_clean_table(tmp_path):
    CLEAN.to_excel(tmp_path / "table.xlsx", index=False)
    pd.testing.assert_frame_equal(read_file(tmp_path / "table.xlsx"), CLEAN)


def read_text(folder, text, encoding="utf-8", **options):
    (folder / "table.csv").write_text(text, encoding)
    return read_file(folder / "table.csv", **options)


def test_a_title_a_total_and_capitals_are_no_obstacle(tmp_path):
    table = read_text(tmp_path, "My study\n\nAGE;y\n30;1\n40;2\n70;3\n", skiprows=2, skipfooter=1)
    assert select(table, ["age"])["age"].tolist() == [30, 40]


def test_an_empty_or_absent_file_is_named(tmp_path):
    with pytest.raises(ValueError, match=r"table\.csv is empty"):
        read_text(tmp_path, "")
    with pytest.raises(FileNotFoundError, match=r"no mine\.csv in /"):
        read_file(tmp_path / "mine.csv")


def test_a_windows_file_is_told_its_option(tmp_path):
    with pytest.raises(ValueError, match='encoding="cp1252"'):
        read_text(tmp_path, "µg,y\n1,2\n", "cp1252")


def test_a_space_beside_a_number_is_dropped_and_one_within_it_is_named(tmp_path):
    table = read_text(tmp_path, "a;b\n1,5;1,5\n2;2\n3;3\n4,5\xa0;1\xa0234,5\n", decimal=",")
    assert select(table, ["a"])["a"].tolist() == [1.5, 2, 3, 4.5]
    with pytest.raises(ValueError, match="Row 4 of b is '1 234,5'"):
        select(table, ["b"])


def test_a_label_that_may_mean_missing_is_named(tmp_path):
    text = "region,y\nEU,1\nNA,2\n"
    with pytest.warns(UserWarning, match="'NA' in region was read as missing"):
        read_text(tmp_path, text)
    table = read_text(tmp_path, text, keep_default_na=False, na_values=[""])
    assert table["region"].tolist() == ["EU", "NA"]


@pytest.mark.parametrize("rate", [1, 1.0001, 0.9999])
def test_a_clock_that_is_slightly_off_keeps_its_samples_and_gaps(rate):
    kept = np.delete(np.arange(60_000), [40_000, 40_001])
    frame = pd.DataFrame({"t": kept * rate / 1000, "x": kept})
    grid = cp.on_grid(frame, "t", 0.001)["x"].reset_index(drop=True).dropna()
    assert np.array_equal(grid.index, kept)
    assert np.array_equal(grid, kept)


@pytest.mark.parametrize(
    ("times", "complaint"),
    [(np.r_[0:20, 20.5:50], r"20\.5"), (np.r_[0:20, 19:50], "repeats at 19")],
)
def test_times_that_fit_no_grid_are_refused(times, complaint):
    with pytest.raises(ValueError, match=complaint):
        cp.on_grid(pd.DataFrame({"t": times, "x": 1.0}), "t")


@pytest.fixture
def run_half(tmp_path, monkeypatch):
    """Run one half of the chapter as a reader would, who changes one cell and has no nitime."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setitem(sys.modules, "nitime", None)
    monkeypatch.setattr(plt, "show", lambda: None)

    def run(heading, mine):
        names, section = {}, None
        for cell in cells(CHAPTER):
            if cell.cell_type == "markdown":
                section = [section, *re.findall("^## (.+)", cell.source, re.MULTILINE)][-1]
            elif role(cell) == "visible" and (section == heading or not names):
                exec(mine if "# or your own" in cell.source else cell.source, names)
        plt.close("all")
        return names

    return run


def test_the_table_half_runs_on_an_uploaded_file_with_two_groups(run_half, rng):
    table = pd.DataFrame(rng.normal(size=(80, 2)), columns=["a", "b"])
    table = table.assign(drug=["None", "some"] * 40, site=["north"] * 40 + ["south"] * 40)
    table["y"] = table["a"] + 2 * table["drug"].eq("some") + 0.1 * rng.normal(size=80)
    table.to_excel("mine.xlsx", index=False)
    mine = """table = read_file("mine.xlsx")
target, predictors, factors, group = "y", ["a", "b", "drug"], [], "site"
sets, changes = {}, []
"""
    names = run_half("A table", mine)
    assert names["report"].n_rows == 80
    assert names["compare"](names["X"], names["y"], names["groups"]).min() > 0.95


def test_the_recording_half_runs_on_shuffled_trials_with_dates_gaps_and_a_control(run_half, rng):
    hours = pd.date_range("2024-02-01", periods=400, freq="h")
    parts = []
    for level, run in enumerate("abc"):
        part = pd.DataFrame(rng.normal(size=(400, 3)), columns=["u", "v", "heat"])
        part["u"] += part["heat"] + level
        part["y"] = part["u"].shift(1) + 0.5 * part["u"].shift(2) + 3 * part["heat"] + 5 * level
        part["y"] += np.arange(400) / 100 + 0.1 * rng.normal(size=400)
        parts.append(part.assign(when=hours, run=run).drop(index=range(100, 110)))
    pd.concat(parts).sample(frac=1, random_state=0).to_csv("mine.csv", index=False)
    mine = """recording = read_file("mine.csv")
time, trial, inputs, output = "when", "run", ["u", "v"], "y"
controls, lags = ["heat"], range(-2, 6)
"""
    names = run_half("A recording", mine)
    assert np.allclose(names["fit"].coef_, [[0, 0, 0, 1, 0.5, 0, 0, 0], [0] * 8], atol=0.02)
    assert np.allclose(names["fit"].control_coef_, [3, 0.01], rtol=0.02)
    assert np.allclose(names["totals"]["total"], [1.5, 0], atol=0.04)
