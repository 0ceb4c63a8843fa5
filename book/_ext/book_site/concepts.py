"""The index of concepts, made from what the chapters define: bold terms and named results."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby

from docutils import nodes
from sphinx.application import Sphinx
from sphinx.util.nodes import make_refnode
from sphinx_proof.nodes import NODE_TYPES

PAGE = "book/concepts"
_RESULTS = tuple(NODE_TYPES[kind] for kind in ("theorem", "lemma", "proposition", "corollary"))
# The title of a result with a standard name, unlike one that only sums it up.
_NAMED = re.compile(r"\b(theorem|lemma|inequality|identity|formula|equations|decomposition)\b")


def collect(app: Sphinx, doctree: nodes.document) -> None:
    """Note each term of a chapter, and give it an anchor."""
    if app.env.docname == PAGE:  # its formulas come too late for Sphinx to load MathJax for them
        app.env.domaindata["math"]["has_equations"][PAGE] = True
    elif chapter := re.match(r"book/(\d+)-", app.env.docname):
        terms = app.env.metadata[app.env.docname]["terms"] = {}
        for node, name in _definitions(doctree):
            if (key := _key(name)) not in terms:
                node["ids"] = node["ids"] or [f"term-{len(terms)}-{nodes.make_id(key)}"]
                terms[key] = (int(chapter[1]), node["ids"][0], name)


def write(app: Sphinx, doctree: nodes.document, docname: str) -> None:
    """List the terms by letter, each with a link to every chapter that defines it."""
    if docname != PAGE:
        return
    names: dict[str, str] = {}
    links: dict[str, list[nodes.Node]] = defaultdict(list)
    for page in sorted(app.env.found_docs):
        for key, (chapter, anchor, name) in app.env.metadata[page].get("terms", {}).items():
            names[key] = max(names.get(key, name), name)  # lower case, if any chapter has it so
            words = nodes.Text(f"Chapter\N{NO-BREAK SPACE}{chapter}")
            links[key] += [nodes.Text(", "), make_refnode(app.builder, PAGE, page, anchor, words)]
    index = nodes.container(classes=["concepts"])
    for letter, keys in groupby(sorted(names), lambda key: key[0].upper()):
        entries = (nodes.paragraph("", "", *_typeset(names[key]), *links[key]) for key in keys)
        index += nodes.rubric(letter, letter)
        index += nodes.bullet_list("", *(nodes.list_item("", entry) for entry in entries))
    doctree.next_node(nodes.section).append(index)


def _definitions(doctree: nodes.document) -> Iterator[tuple[nodes.Element, str]]:
    for node in doctree.findall(nodes.Element):
        if isinstance(node, _RESULTS):
            title = _markdown(node[0]).removeprefix("(").removesuffix(")")
            if _NAMED.search(title):
                yield node, title.removeprefix("The ")
        # A bold sentence is a heading, and a bold entry in a table is the best of its row.
        elif isinstance(node, nodes.strong) and not isinstance(node.parent.parent, nodes.entry):
            name = _markdown(node).removeprefix("the ")
            if re.search("[a-zA-Z]", name) and not name.endswith((".", ":", "?")):
                yield node, name


def _markdown(node: nodes.Element) -> str:
    """The words on one line, with formulas between dollar signs."""
    parts = (f"${x.astext()}$" if isinstance(x, nodes.math) else x.astext() for x in node.children)
    return " ".join("".join(parts).split())


def _typeset(name: str) -> list[nodes.Node]:
    return [nodes.math(x, x) if i % 2 else nodes.Text(x) for i, x in enumerate(name.split("$"))]


def _key(name: str) -> str:
    """The name without case, accents or punctuation, by which it is sorted."""
    words = unicodedata.normalize("NFKD", re.sub("[-–]", " ", name.casefold()))
    return re.sub(r"[^\w ]", "", words).strip()
