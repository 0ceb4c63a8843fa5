"""Every public name has a reference entry, with an example and a link to its chapter."""

import doctest
import re
from operator import attrgetter
from pathlib import Path
from types import ModuleType

import pytest

import companion as cp

PAGE = (Path(__file__).parents[1] / "book" / "api.md").read_text("utf-8")
ENTRIES = dict(re.findall(r"^### `(.+?)`\n(.*?)(?=^##|\Z)", PAGE, re.MULTILINE | re.DOTALL))
MODULES = ["datasets", "diagnosis", "filters", "geometry", "ols", "plots", "regularization"]


def test_the_reference_lists_the_public_names():
    public = {name for name in cp.__all__ if not isinstance(getattr(cp, name), ModuleType)}
    for module in MODULES:
        names = getattr(cp, module).__all__
        public |= {f"{module}.{name}" for name in names if module == "plots" or name not in public}
    assert set(ENTRIES) == public | {"inference.FTest", "inference.Interval"}  # types of results


@pytest.mark.parametrize("name", ENTRIES)
def test_an_entry_has_a_chapter_and_an_example(name):
    entry = ENTRIES[name]
    assert f":: companion.{name}\n" in entry
    assert re.search(r"\[Chapter \d+\]\(.+\.ipynb\)", entry)
    # Examples in docstrings run as doctests; those written on the page run here.
    written = doctest.DocTestParser().get_doctest(entry, {"cp": cp}, name, None, 0)
    assert written.examples or ">>>" in attrgetter(name)(cp).__doc__
    assert not doctest.DocTestRunner().run(written).failed
