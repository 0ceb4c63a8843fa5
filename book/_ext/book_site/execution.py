"""Which pages run, and how strictly."""

import json
import os
from pathlib import Path

from sphinx.application import Sphinx
from sphinx.config import Config
from sphinx.environment import BuildEnvironment

from companion.book import STRICT

_SHARP: dict[str, object] = {
    "cell_type": "code",
    "id": "sharp-figures",
    "metadata": {"tags": ["remove-cell"]},
    "source": '%config InlineBackend.figure_formats = ["retina"]',
    "outputs": [],
    "execution_count": None,
}


def be_strict(app: Sphinx, config: Config) -> None:
    """Make a number that differs from the text fail the build. Kernels inherit the variables."""
    os.environ[STRICT] = "1"
    os.environ["TQDM_DISABLE"] = "1"  # a slow machine's progress bar would count as a warning


def pages_to_run(app: Sphinx, env: BuildEnvironment, *_: set[str]) -> set[str]:
    """Run a page even if it is unchanged, since its outputs depend on the library too."""
    return set(filter(_wanted, env.found_docs))


def skip_the_rest(app: Sphinx, docname: str, source: list[str]) -> None:
    """In a preview, read the other notebooks only for what links need."""
    if Path(app.env.doc2path(docname)).suffix == ".ipynb" and not _wanted(docname):
        notebook = json.loads(source[0])
        notebook["metadata"]["mystnb"] = {"execution_mode": "off"}
        source[0] = json.dumps(notebook)


def draw_sharply(app: Sphinx, docname: str, source: list[str]) -> None:
    """Draw figures at the same size with twice the dots, for paper and for dense screens."""
    if Path(app.env.doc2path(docname)).suffix == ".ipynb":
        notebook = json.loads(source[0])
        notebook["cells"].insert(0, _SHARP)
        source[0] = json.dumps(notebook)


def _wanted(docname: str) -> bool:
    return Path(docname).name.startswith(os.environ.get("BOOK_PREVIEW", ""))
