"""What a reader is told when a run differs from the text."""

import numpy as np
import pytest

from companion.book import STRICT, against_the_text

CELL = "error, weights = 0.2137, np.array([0.5, 1.5])\nwith against_the_text():\n    {}\nran_on = 1"


@pytest.fixture
def run_cell(tmp_path):
    """Run a check from a file of its own, whose assertions pytest has not rewritten."""

    def run(check):
        path = tmp_path / "cell.py"
        path.write_text(CELL.format(check))
        names = {"np": np, "against_the_text": against_the_text}
        exec(compile(path.read_text(), path, "exec"), names)
        return names

    return run


@pytest.mark.parametrize(
    ("check", "ending"),
    [
        ("assert round(error, 2) == 0.19", "has round(error, 2) == 0.19, and here it is 0.21."),
        (
            "assert 0 < error < 0.1, 'the bias'",
            "bias: the text has 0 < error < 0.1, and here it is 0.2137.",
        ),
        ("assert np.allclose(\nweights,\n1)", "and here it is 0.5, 1.5."),
        ("assert np.all(weights > 1)", "and here it is 0.5, 1.5."),
        ("assert all(w > 1 for w in weights)", "for w in weights))."),
        ("assert renamed > 1", "(NameError: name 'renamed' is not defined)."),
    ],
)
def test_a_reader_is_told_in_one_line_and_runs_on(run_cell, check, ending, monkeypatch, capsys):
    monkeypatch.delenv(STRICT)
    assert run_cell(check)["ran_on"]
    (line,) = capsys.readouterr().out.splitlines()
    assert line.endswith(ending)


def test_under_pytest_a_wrong_number_fails(run_cell):
    assert run_cell("assert error < 1")["ran_on"]
    with pytest.raises(AssertionError):
        run_cell("assert error > 1")
