"""The index that ``_static/search.js`` reads: one entry for each section, and what it defines.

Sphinx's own index knows only which page holds a word, and a chapter is a long page.
"""

import json
import re
from collections.abc import Iterator
from pathlib import Path

from bs4 import BeautifulSoup, Tag
from docutils.utils.math import tex2unichar
from sphinx.application import Sphinx

_NOT_PROSE = ".cell_input, .cell_output > :not(figure), details, .solution, .headerlink, pre"
_HEADING = ":is(h1, h2, h3, h4)"
_DEFINING = "strong, div.proof > .admonition-title"
_SYMBOLS = tex2unichar.mathalpha | tex2unichar.mathrel | tex2unichar.mathbin
_SCRIPTS = {"^2": "²", "_1": "₁", "_2": "₂", "_i": "ᵢ", "_j": "ⱼ", "_k": "ₖ"}


def write_index(app: Sphinx, error: Exception | None) -> None:
    """Index the pages as they were written."""
    if error is None and app.builder.format == "html":
        site = Path(app.outdir)
        entries = [entry for name in sorted(app.env.found_docs) for entry in _entries(site, name)]
        index = json.dumps(entries, ensure_ascii=False, separators=(",", ":"))
        (site / "_static" / "sections.js").write_text(f"const SECTIONS = {index};", "utf-8")


def _entries(site: Path, name: str) -> Iterator[dict[str, object]]:
    html = BeautifulSoup((site / f"{name}.html").read_text("utf-8"), "html.parser")
    (article,) = html.select("article.bd-article")
    for part in article.select(f"{_NOT_PROSE}, .viewcode-link, .admonition-title .caption-number"):
        part.extract()
    for formula in article.select(".math"):
        formula.replace_with(_plain(formula.get_text()))
    chapter = _text(article.select("h1")[0])
    # Inner parts come first and are taken out, so that each word belongs to one entry.
    for part in reversed(article.select(f"section:has(> {_HEADING}), dl.py:has(> dt[id])")):
        heading = part.select(f"{_HEADING}, dt")[0].extract()
        names = [_text(one) for one in heading.select(".descname")]
        yield {
            "url": f"{name}.html#{part.get('id') or heading['id']}",
            "chapter": chapter,
            "title": str(heading["id"]) if names else _text(heading),
            "terms": names or [_text(term) for term in part.select(_DEFINING)],
            "text": _text(part.extract()),
        }


def _plain(latex: str) -> str:
    """A formula in Unicode where that needs no layout, and otherwise an ellipsis."""
    inside = re.sub(r"^\\\(|\\\)$|\{\}", "", latex)
    text = re.sub(r"\\([a-zA-Z]+)", lambda command: _SYMBOLS.get(command[1], "\\"), inside)
    text = re.sub(r"[_^].", lambda script: _SCRIPTS.get(script[0], script[0]), text)
    return "…" if re.search(r"[\\{}^_]", text) else text


def _text(tag: Tag) -> str:
    return re.sub(r"…[…\s=+<>-]*…", "…", " ".join(tag.get_text().split()))
