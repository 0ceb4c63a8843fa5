"""Let inline formulas wrap as they do in print. MathJax sets each one as an unbreakable box."""

import re

from docutils import nodes
from sphinx.application import Sphinx

_SHORT = 20  # characters of LaTeX that fit any line, and read better whole
_TOKEN = re.compile(r"\\[a-zA-Z]+|\\.|\S")
_OPENING = {"{", r"\left", r"\begin"}
_CLOSING = {"}", r"\right", r"\end"}
_RELATIONS = {"=", "<", ">", r"\le", r"\ge", r"\ne", r"\approx", r"\propto", r"\leq", r"\geq"}


def wrap(app: Sphinx, doctree: nodes.document, docname: str) -> None:
    """Cut long formulas where a line may break, and keep each with the punctuation after it."""
    for formula in list(doctree.findall(nodes.math)):
        parent = formula.parent
        place = parent.index(formula)
        *first, last = (nodes.math(piece, piece) for piece in pieces(formula.astext()))
        ending: list[nodes.Node] = [last]
        for text in parent.children[place + 1 : place + 2]:
            if isinstance(text, nodes.Text) and (marks := re.match(r"[.,;:?)]+", text)):
                whole = nodes.inline("", "", last, nodes.Text(marks[0]), classes=["unbroken"])
                ending = [whole, nodes.Text(text[marks.end() :])]
        parent[place : place + len(ending)] = [*first, *ending]


def pieces(latex: str) -> list[str]:
    """Cut after each relation, and each plus or minus, that no group or bracket encloses.

    The empty group that ends a piece keeps the space after its sign.
    """
    if len(latex) <= _SHORT:
        return [latex]
    cuts, groups, brackets, previous = [0], 0, 0, "="
    for match in _TOKEN.finditer(latex):
        token = match[0]
        groups += (token in _OPENING) - (token in _CLOSING)
        brackets += (token in {"(", "[", r"\langle"}) - (token in {")", "]", r"\rangle"})
        binary = token in {"+", "-"} and previous not in _RELATIONS
        attached = previous in {"^", "_", r"\not"}
        if (token in _RELATIONS or binary) and not (groups or brackets or attached):
            cuts.append(match.end())
        previous = token
    parts = [latex[start:end] for start, end in zip(cuts, [*cuts[1:], None], strict=True)]
    return [part + "{}" for part in parts[:-1]] + parts[-1:]
