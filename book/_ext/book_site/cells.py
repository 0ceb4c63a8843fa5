"""Cells as the site shows them. The notebooks are written to read well in JupyterLab."""

import json
from pathlib import Path
from typing import Any

from docutils import nodes
from sphinx.application import Sphinx

CAPTION = "**Figure.** "


def adapt(app: Sphinx, docname: str, source: list[str]) -> None:
    """Turn the caption cell below each figure into its numbered caption.

    The call that folds a solution's output in JupyterLab goes too, as the site folds it already.
    """
    if Path(app.env.doc2path(docname)).suffix != ".ipynb":
        return
    notebook = json.loads(source[0])
    cells: list[dict] = []
    for cell in notebook["cells"]:
        text = "".join(cell["source"])
        if cell["cell_type"] == "markdown" and text.startswith(CAPTION):
            figure = cells[-1]["metadata"].setdefault("mystnb", {}).setdefault("figure", {})
            figure["caption"] = " ".join(text.removeprefix(CAPTION).split())
        else:
            cells.append(cell | {"source": text.removeprefix("fold_output()\n").lstrip("\n")})
    source[0] = json.dumps(notebook | {"cells": cells})


def name_folds(app: Sphinx, doctree: nodes.document) -> None:
    """Make the prompt of each folded cell say what the cell holds."""
    for cell in doctree.findall(nodes.container):
        if cell.get("hide_mode"):
            contents = _contents(cell)
            cell["prompt_show"], cell["prompt_hide"] = f"Show {contents}", f"Hide {contents}"


def let_folds_speak(
    app: Sphinx, page: str, template: str, context: dict[str, Any], doctree: nodes.document | None
) -> None:
    """Drop the one label that MyST-NB gives every fold, so that a screen reader says its prompt."""
    if "body" in context:
        context["body"] = context["body"].replace(' aria-label="Toggle hidden content"', "")


def _contents(cell: nodes.container) -> str:
    tags = cell["cell_metadata"].get("tags", [])
    if "solution" in tags:
        return "the solution's code"
    if "hide-cell" in tags:
        return "the checks"
    return "the plotting code" if cell.next_node(nodes.image) else "the code"
