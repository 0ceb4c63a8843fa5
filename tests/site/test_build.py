"""The real configuration and extension, on a book of one cell."""

import shutil
import sys
from pathlib import Path

import nbformat
import pytest
from checkout import ROOT, run

from book_site.freshness import is_fresh
from book_site.repository import github_name
from companion.book import STRICT

WRONG_NUMBER = """from companion.book import against_the_text
with against_the_text():
    assert 0.21 == 0.19"""


@pytest.fixture
def book(tmp_path):
    shutil.copy(ROOT / "_config.yml", tmp_path)
    for folder in ("book/_ext", "book/_static", "book/_templates"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    (tmp_path / "_toc.yml").write_text("format: jb-book\nroot: book/page\n")
    run("git", "init", "--initial-branch=edition-2", cwd=tmp_path)
    return tmp_path


def write_page(book, code):
    cells = [nbformat.v4.new_markdown_cell("# Page"), nbformat.v4.new_code_cell(code)]
    kernel = {"kernelspec": {"name": "python3", "display_name": "Python 3"}}
    nbformat.write(nbformat.v4.new_notebook(cells=cells, metadata=kernel), book / "book/page.ipynb")


def build(book):
    program = Path(sys.executable).with_name("jupyter-book")
    run(program, "build", ".", "-W", "--keep-going", cwd=book, GITHUB_REPOSITORY="", **{STRICT: ""})
    return (book / "_build/html/book/page.html").read_text("utf-8")


def test_outputs_follow_the_code_that_a_page_imports(book):
    write_page(book, "from library import word\nprint(word)")
    library = book / "book/library.py"
    library.write_text("word = 'outdated'")
    html = build(book)
    assert "outdated" in html
    assert "mybinder.org" not in html  # there is no remote to launch from
    assert is_fresh(book, book / "_build/html")

    library.write_text("word = 'brand new'")
    assert not is_fresh(book, book / "_build/html")
    assert "brand new" in build(book)


@pytest.mark.parametrize(
    ("code", "complaint"),
    [
        ("1 / 0", "ZeroDivisionError"),
        ("import warnings; warnings.warn('careful')", "stderr"),
        (WRONG_NUMBER, "AssertionError"),
    ],
)
def test_a_cell_that_fails_or_warns_fails_the_build(book, code, complaint):
    write_page(book, code)
    with pytest.raises(pytest.fail.Exception, match=complaint):
        build(book)


def test_a_wrong_number_fails_the_notebook_tests(book):
    write_page(book, WRONG_NUMBER)
    shutil.copy(ROOT / "conftest.py", book)
    command = [
        sys.executable,
        "-m",
        "pytest",
        "--nbval-lax",
        "--nbval-current-env",
        "book/page.ipynb",
    ]
    with pytest.raises(pytest.fail.Exception, match="AssertionError"):
        run(*command, cwd=book, **{STRICT: ""})


def test_the_launch_button_opens_this_notebook_from_the_github_remote(book):
    write_page(book, "")
    run("git", "remote", "add", "origin", "git@github.com:owner/name.git", cwd=book)
    launch = "https://mybinder.org/v2/gh/owner/name/edition-2?urlpath=lab/tree/book/page.ipynb"
    assert launch in build(book)


@pytest.mark.parametrize(
    ("remote", "name"),
    [
        ("https://github.com/owner/name", "owner/name"),
        ("https://user:token@github.com/owner/my.book.git/", "owner/my.book"),
        ("ssh://git@github.com/owner/name.git", "owner/name"),
        ("https://example.org/github.com/owner/name", None),
        ("../name", None),
        ("", None),
    ],
)
def test_only_github_remotes_give_a_name(remote, name):
    assert github_name(remote) == name
