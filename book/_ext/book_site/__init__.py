"""The Sphinx extension that adapts Jupyter Book to this book."""

from sphinx.application import Sphinx
from sphinx.util.typing import ExtensionMetadata

from . import cells, concepts, execution, formulas, freshness, labels, repository, scripts, search


def setup(app: Sphinx) -> ExtensionMetadata:
    """Connect each part of the extension to its event."""
    app.connect("config-inited", repository.link)
    app.connect("config-inited", execution.be_strict)
    app.connect("builder-inited", freshness.start)
    app.connect("env-get-outdated", execution.pages_to_run)
    app.connect("source-read", execution.skip_the_rest)
    app.connect("source-read", execution.draw_sharply)
    app.connect("source-read", cells.adapt)
    app.connect("doctree-read", cells.name_folds)
    app.connect("doctree-read", labels.register)
    app.connect("doctree-read", labels.cite)
    app.connect("doctree-read", concepts.collect)
    app.connect("doctree-resolved", concepts.write)
    app.connect("doctree-resolved", formulas.wrap)
    app.connect("html-page-context", scripts.drop_thebe)
    app.connect("html-page-context", scripts.add_plotly)
    app.connect("html-page-context", cells.let_folds_speak)
    app.connect("build-finished", search.write_index)
    app.connect("build-finished", freshness.finish)
    return {"parallel_read_safe": True, "parallel_write_safe": True}
