"""The steps of the PDF edition that need no LaTeX. `make pdf` checks the PDF itself."""

import shutil

import pytest
from checkout import CHAPTERS, PAGES
from notebooks import cells, prose, role

from book_pdf import contents, proofread
from book_pdf.__main__ import publish
from book_pdf._html import parse

PAGE = """<article class="bd-article"><h1><span class="section-number">4. </span>One weight</h1>
<span class="caption-number">Lemma 4.1 </span></article>"""


@pytest.fixture(scope="module")
def book(site):
    return contents.assemble(site / "book")


def test_the_book_has_every_page_in_order(book):
    assert [page["data-page"] for page in book.select("[data-page]")] == [
        f"{name.removeprefix('book/')}.html" for name in PAGES
    ]


def test_only_visible_code_is_printed(book):
    for path in CHAPTERS:
        printed = book.select(f"[data-page='{path.stem}.html'] .cell_input pre")
        visible = [cell.source for cell in cells(path, "code") if role(cell) == "visible"]
        assert [block.text.strip() for block in printed] == [code.strip() for code in visible]
    assert book.select(".tag_solution .cell_input") == []


def test_every_solution_is_at_the_back(book):
    assert book.select("[data-page] .solution") == []
    assert len(book.select(".solution")) == sum(prose(p).count("{solution}") for p in CHAPTERS)


def test_the_site_links_to_the_pdf_only_once_it_has_one(site, tmp_path):
    pages = tmp_path / "book"
    pages.mkdir()
    page = shutil.copy(site / "book/index.html", pages / "index.html")
    links = parse(page).select("nav a[href$='.pdf']")
    assert all((site / "book" / link["href"]).exists() for link in links)
    pdf = tmp_path / "edition.pdf"
    pdf.touch()
    publish(pdf, pages)
    publish(pdf, pages)
    assert len(parse(page).select("nav a[href='edition.pdf']")) == 1
    assert (pages / "edition.pdf").exists()


@pytest.mark.parametrize(
    ("text", "missing"),
    [
        ("Chapter 4\n\nOne weight\n  Lemma 4.1 (A name)", []),
        ("Chapter 5\n\nOne weight\nLemma 4.1", ["Chapter 4 One"]),
        ("Chapter 4\n\nOne weight\nLemma 4.12, by Lemma 4.1", ["Lemma 4.1"]),
    ],
)
def test_a_number_that_differs_from_the_site_is_a_fault(tmp_path, text, missing):
    (tmp_path / "page.html").write_text(PAGE)
    assert proofread.missing_numbers(text, tmp_path) == [
        f"The site has {number}, and the PDF does not." for number in missing
    ]
