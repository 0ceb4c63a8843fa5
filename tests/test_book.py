"""The conventions that every page of the book keeps."""

import ast
import re
from collections import Counter
from itertools import pairwise
from urllib.parse import urlsplit

import pytest
from checkout import CHAPTERS, NOTEBOOKS, PAGES, ROOT
from notebooks import LIVE_FIGURES, borrowed_names, cells, live_figure, prose, role

from book_site.cells import CAPTION

each_notebook = pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
each_chapter = pytest.mark.parametrize("path", CHAPTERS, ids=lambda path: path.stem)
RESULTS = "prf:(?:theorem|lemma|proposition|corollary)"


def labels(path, directive):
    """The label of each such directive in a notebook, and "" where it has none."""
    return re.findall(rf"\{{{directive}\}}.*\n(?::label: *(\S+))?", prose(path))


def labels_under_test():
    return {
        ast.literal_eval(argument)
        for path in ROOT.glob("tests/**/test_*.py")
        for node in ast.walk(ast.parse(path.read_text("utf-8")))
        if isinstance(node, ast.Call) and ast.unparse(node.func) == "pytest.mark.theorem"
        for argument in node.args
    }


def test_the_table_of_contents_lists_every_page():
    files = [*NOTEBOOKS, *ROOT.glob("book/*.md")]
    assert sorted(PAGES) == sorted(f"book/{path.stem}" for path in files)


@each_notebook
def test_outputs_are_stripped(path):
    assert not [cell.source for cell in cells(path, "code") if cell.outputs or cell.execution_count]


@each_notebook
def test_figures_have_alt_text_and_a_caption_that_jupyterlab_shows(path):
    for cell, below in pairwise(cells(path)):
        static = cell.cell_type == "code" and "plt.show()" in cell.source
        if static:  # a live figure carries its own description
            assert cell.metadata.get("mystnb", {}).get("image", {}).get("alt"), cell.source
        if role(cell) != "solution":  # whose caption would show outside the fold
            assert below.source.startswith(CAPTION) == bool(static or live_figure(cell)), (
                cell.source
            )


@each_notebook
def test_no_assertion_can_stop_a_reader(path):
    for cell in cells(path, "code"):
        tree = ast.parse(cell.source)
        guarded = {
            node
            for block in ast.walk(tree)
            if isinstance(block, ast.With) and ast.unparse(block.items[0]) == "against_the_text()"
            for node in ast.walk(block)
        }
        bare = [node for node in ast.walk(tree) if isinstance(node, ast.Assert)]
        assert [ast.unparse(node) for node in bare if node not in guarded] == []


@each_notebook
def test_solutions_print_an_answer_and_keep_it_folded(path):
    for cell in cells(path, "code"):
        if role(cell) == "solution":
            assert cell.source.startswith("fold_output()\n"), cell.source
            assert re.search(r"\b(print|display|plt\.show)\(", cell.source), cell.source


@each_notebook
def test_the_code_that_a_reader_sees_runs_without_the_code_that_is_folded(path):
    may_read = {
        "visible": {"visible"},
        "solution": {"visible", "solution"},
        "folded": {"visible", "folded"},
        "check": {"visible", "folded", "solution", "check"},
    }
    hidden = {
        name for name, reader, binder in borrowed_names(path) if binder not in may_read[reader]
    }
    assert hidden == set()


@each_notebook
def test_nothing_is_used_that_jupyterlab_cannot_render(path):
    assert not re.findall(r"\{(?:cite|ref|numref|glue|prf:ref)[^}]*\}`", prose(path))


@each_notebook
def test_a_result_in_another_chapter_is_linked_to_itself(path):
    thing = "theorem|lemma|proposition|corollary|bound|exercise"
    whole_chapter = r"Chapter \d+\b(?!\])|\[Chapter \d+\]\([^#)]*\)"
    vague = rf"\b(?:{thing})(?: on(?: [\w–-]+){{1,6}})?,? (?:of|in) (?:{whole_chapter})"
    assert re.findall(vague, " ".join(prose(path).split())) == []


@each_chapter
def test_the_opening_question_meets_its_picture_before_any_visible_code(path):
    first = cells(path, "code")[0]
    assert role(first) == "folded"
    assert "plt.show()" in first.source or live_figure(first)


@each_chapter
def test_chapters_end_with_a_summary_and_exercises(path):
    sections = re.findall(r"^## (.+)", prose(path), re.MULTILINE)
    assert sections[-4:] == ["What to remember", "Further reading", "Exercises", "Problems"]


@each_chapter
def test_chapters_have_four_exercises_each_with_a_folded_solution(path):
    exercises = labels(path, "exercise")
    assert len(exercises) >= 4
    assert re.findall(r"\{solution\} (\S+)\n:class: dropdown", prose(path)) == exercises


@each_notebook
def test_every_result_has_a_test(path):
    assert set(labels(path, RESULTS)) - labels_under_test() == set()


def test_every_theorem_test_names_a_result():
    stated = {label for path in NOTEBOOKS for label in labels(path, RESULTS)}
    assert labels_under_test() - stated == set()


def test_labels_are_unique():
    counts = Counter(label for path in NOTEBOOKS for label in labels(path, r"[\w:]+") if label)
    assert [label for label, count in counts.items() if count > 1] == []


def test_every_live_figure_is_shown():
    shown = {live_figure(cell) for path in NOTEBOOKS for cell in cells(path)}
    assert shown - {None} == set(LIVE_FIGURES)


def test_the_lock_file_holds_only_public_addresses():
    addresses = re.findall(r'\w+://[^"]+', (ROOT / "uv.lock").read_text("utf-8"))
    assert {urlsplit(address)[:2] for address in addresses} == {
        ("https", "pypi.org"),
        ("https", "files.pythonhosted.org"),
    }
