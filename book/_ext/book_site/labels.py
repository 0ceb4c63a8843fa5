"""Let a plain Markdown link reach a result, an exercise or a source, from any page."""

from docutils import nodes
from sphinx.addnodes import pending_xref
from sphinx.application import Sphinx
from sphinx.domains.std import StandardDomain
from sphinx_proof.nodes import NODE_TYPES

BIBLIOGRAPHY = "book/bibliography"


def register(app: Sphinx, doctree: nodes.document) -> None:
    """Enter each label where MyST looks for ``[text](#label)`` and ``[text](page#label)``."""
    domain = app.env.domains["std"]
    assert isinstance(domain, StandardDomain)
    if app.env.docname == BIBLIOGRAPHY:
        _label_sources(doctree)
    anchors = app.env.metadata[app.env.docname].setdefault("myst_slugs", {})
    for node in doctree.findall(nodes.Element):
        if type(node) in NODE_TYPES.values():
            domain.note_hyperlink_target(node["label"], app.env.docname, node["label"])
        for label in node["ids"]:
            anchors.setdefault(label, (node.line, label, ""))


def cite(app: Sphinx, doctree: nodes.document) -> None:
    """Send ``[Pang (2022)](bibliography.md)`` to the entry that opens with those words."""
    for link in doctree.findall(pending_xref):
        words = nodes.make_id(link.astext())
        if link["reftarget"] == BIBLIOGRAPHY and "bibliography" not in words:
            link["reftargetid"] = link["reftargetid"] or words


def _label_sources(doctree: nodes.document) -> None:
    for entry in doctree.findall(nodes.paragraph):
        opening = next((part for part in entry.children if part.astext()), None)
        if isinstance(opening, nodes.strong):
            entry["ids"].append(nodes.make_id(opening.astext()))
