"""Which pages run, and how strictly."""

import json
import os
from pathlib import Path

from sphinx.application import Sphinx
from sphinx.config import Config
from sphinx.environment import BuildEnvironment

from companion.book import STRICT


def be_strict(app: Sphinx, config: Config) -> None:
    """Make a number that differs from the text fail the build. Kernels inherit the variable."""
    os.environ[STRICT] = "1"


def pages_to_run(app: Sphinx, env: BuildEnvironment, *_: set[str]) -> set[str]:
    """Run a page even if it is unchanged, since its outputs depend on the library too."""
    return set(filter(_wanted, env.found_docs))


def skip_the_rest(app: Sphinx, docname: str, source: list[str]) -> None:
    """In a preview, read the other notebooks only for what links need."""
    if Path(app.env.doc2path(docname)).suffix == ".ipynb" and not _wanted(docname):
        notebook = json.loads(source[0])
        notebook["metadata"]["mystnb"] = {"execution_mode": "off"}
        source[0] = json.dumps(notebook)


def _wanted(docname: str) -> bool:
    return Path(docname).name.startswith(os.environ.get("BOOK_PREVIEW", ""))
