"""The package as a user installs it: in a clean environment, away from the checkout."""

import tomllib

import pytest
from checkout import ROOT, new_environment, run, snapshot, uv

pytestmark = pytest.mark.install

USE_THE_PACKAGE = """
import sys
from importlib.resources import files

import companion as cp

assert cp.__file__.startswith(sys.prefix), cp.__file__
assert (files("companion") / "py.typed").is_file()
assert (files("companion.datasets") / "tecator_PERMISSION.txt").is_file()
assert (files("companion.book.live") / "weights.py").is_file()
assert cp.datasets.load_tecator()[0].shape[1] == 100
"""

RUN_THE_README = """
import doctest, sys

flags = doctest.NORMALIZE_WHITESPACE | doctest.ELLIPSIS
result = doctest.testfile(sys.argv[1], module_relative=False, optionflags=flags, encoding="utf-8")
assert result.attempted and not result.failed, result
"""


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    return snapshot(tmp_path_factory.mktemp("source"))


@pytest.fixture
def wheel(source, tmp_path):
    """A wheel built from the source distribution, so that both are checked."""
    uv("build", "--out-dir", tmp_path / "dist", cwd=source)
    return next(tmp_path.glob("dist/*.whl"))


@pytest.fixture
def git_url(source):
    return f"correlated-predictors @ git+{source.as_uri()}"


@pytest.mark.parametrize("route", ["wheel", "git_url"])
def test_the_installed_package_is_complete_and_runs_the_readme(route, request, tmp_path):
    python = new_environment(tmp_path / "env", request.getfixturevalue(route))
    for script in (USE_THE_PACKAGE, RUN_THE_README):
        run(python, "-c", script, ROOT / "README.md", cwd=tmp_path, MPLBACKEND="agg")


def test_the_library_passes_its_tests_on_the_lowest_declared_versions(source, tmp_path):
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    lowest = [requirement.replace(">=", "==") for requirement in project["dependencies"]]
    tools = [f"--group={source / 'pyproject.toml'}:{group}" for group in ("test", "bench")]
    python = new_environment(tmp_path / "env", "--editable", f"{source}[book]", *tools, *lowest)
    not_the_library = ["checkout.py", "notebooks.py", "site", "test_book.py", "test_package.py"]
    options = [
        "--override-ini=testpaths=tests companion README.md",
        *(f"--ignore=tests/{name}" for name in not_the_library),
        "-Wignore::pyparsing.PyparsingDeprecationWarning",  # from the oldest matplotlib
        "-Wignore:Passing a non-Collection iterable",  # from the oldest scikit-learn's checks
    ]
    # The oldest scikit-learn cannot list its estimator checks without this variable.
    run(python, "-m", "pytest", "-q", "--tb=short", *options, cwd=source, SCIPY_ARRAY_API="1")
