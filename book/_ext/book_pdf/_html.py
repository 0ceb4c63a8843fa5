"""Reading the site's HTML, and putting LaTeX into it."""

from pathlib import Path

from bs4 import BeautifulSoup, Tag


def parse(html: str | Path) -> BeautifulSoup:
    """Some HTML, or that in a file."""
    return BeautifulSoup(html.read_text("utf-8") if isinstance(html, Path) else html, "html.parser")


def tex(latex: str) -> Tag:
    """An element that Pandoc writes out as this LaTeX."""
    return Tag(name="span", attrs={"data-latex": latex})


def surround(element: Tag, before: str, after: str) -> None:
    """Put LaTeX on each side of an element."""
    element.insert_before(tex(before))
    element.insert_after(tex(after))


def enclose(element: Tag, before: str, after: str) -> None:
    """Put LaTeX at each end of an element's contents."""
    element.insert(0, tex(before))
    element.append(tex(after))
