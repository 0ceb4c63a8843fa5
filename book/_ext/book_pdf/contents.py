"""The site's pages as one document: in parts, without folded code, and with solutions last."""

import re
from pathlib import Path
from urllib.parse import unquote, urlsplit

from bs4 import BeautifulSoup, Tag

from ._html import parse, tex

_SCREEN_ONLY = (
    ".headerlink, .toctree-wrapper, a:has(> .viewcode-link), script, style, "
    ".cell.tag_hide-cell:not(.tag_solution), details .cell_input, .cell summary"
)
_SOLUTIONS = """<div><h1>Solutions</h1><p>Where a solution runs code, what the code prints is shown
here. The code itself is on the site, and in the chapter's notebook.</p></div>"""


def assemble(pages: Path) -> BeautifulSoup:
    """Follow the site's menu. Each id becomes ``page.html:id``, and links follow suit."""
    book, solutions = parse(""), parse(_SOLUTIONS)
    (menu,) = parse(pages / "index.html").select("nav.bd-links")
    for entry in menu.select(".caption-text, a.internal"):
        if entry.name == "a":
            page = _read(pages, str(entry["href"]).replace("#", "index.html"))
            _move_solutions(page, solutions)
            book.append(page)
        elif part := re.fullmatch(r"([IVX]+)\. (.+)", entry.text):
            book.append(tex(r"\mainmatter" * (part[1] == "I") + rf"\part{{{part[2]}}}"))
        else:
            book.extend([tex(rf"\appendices{{{entry.text}}}"), solutions.extract()])
    book.select("h1")[0].string = "Overview"  # the title has had a page of its own
    return book


def _read(pages: Path, name: str) -> Tag:
    (page,) = parse(pages / name).select("article.bd-article")
    for part in page.select(_SCREEN_ONLY):
        part.extract()
    for part in page.select("[id]"):
        part["id"] = f"{name}:{part['id']}"
    for link in page.select("a[href]"):
        address = urlsplit(str(link["href"]))
        if not address.scheme:
            link["href"] = f"#{address.path or name}:{unquote(address.fragment)}"
    page.name, page.attrs = "div", {"id": f"{name}:", "data-page": name}
    return page


def _move_solutions(page: Tag, solutions: Tag) -> None:
    if found := page.select("div.solution, .cell.tag_solution"):
        heading = Tag(name="h2")
        heading.string = page.select("h1")[0].text
        solutions.extend([heading, *found])
