"""Every page of the built site: on a desktop in the light theme, and on a phone in the dark."""

import re
from functools import cache
from urllib.parse import unquote, urlsplit

import pytest
from axe_playwright_python.sync_playwright import Axe
from bs4 import BeautifulSoup
from checkout import PAGES
from playwright.sync_api import expect

each_page = pytest.mark.parametrize("name", PAGES)


@cache
def parsed(path):
    return BeautifulSoup(path.read_text("utf-8"), "html.parser")


@each_page
def test_links_lead_somewhere(site, name):
    path = site / f"{name}.html"
    links = [urlsplit(anchor["href"]) for anchor in parsed(path).select("a[href]")]
    for link in {link for link in links if not link.scheme}:
        target = (path.parent / unquote(link.path)).resolve() if link.path else path
        assert target.is_file(), link.geturl()
        if link.fragment:
            assert parsed(target).find(id=unquote(link.fragment)), link.geturl()


@each_page
def test_a_citation_lands_on_its_entry(site, name):
    links = parsed(site / f"{name}.html").select("article a[href$='bibliography.html']")
    assert [link.text for link in links if "bibliography" not in link.text.lower()] == []


@each_page
def test_no_output_is_an_empty_box(site, name):
    boxes = parsed(site / f"{name}.html").select(".cell_output pre")
    assert all(box.text.strip() for box in boxes)


@each_page
def test_page_reads_well(visit, name):
    """The checks share one visit, because typesetting a chapter takes seconds."""
    page = visit(name)
    check_sliders(page)
    check_folds(page)
    check_mathematics(page)
    check_formulas_fit(page)
    check_images(page)
    check_width(page)
    check_accessibility(page)


def check_sliders(page):
    for figure in page.locator(".interactive-figure").all():
        slider, headings = figure.get_by_role("slider"), figure.locator(".infolayer")
        slider.wait_for()
        words, picture = headings.text_content(), drawn_data(figure)
        slider.press("End")
        expect(headings).not_to_have_text(words)
        assert drawn_data(figure) != picture
        assert figure.locator(".no-webgl").count() == 0
        header = page.locator(".bd-header-article").bounding_box()["height"]
        assert figure.bounding_box()["height"] + header <= page.viewport_size["height"]


def drawn_data(figure):
    return figure.locator(".js-plotly-plot").evaluate("plot => plot.data.map(t => [t.x, t.y])")


def check_folds(page):
    """Unfold every solution and cell, which also exposes them to the later checks."""
    assert page.get_by_label("Toggle hidden content").count() == 0
    for solution in page.locator("div.solution").all():
        assert "toggle-hidden" in solution.get_attribute("class")
    if page.locator("div.solution").count():
        first = page.locator("div.solution").first
        folded = first.bounding_box()["height"]
        first.locator(".admonition-title").click()
        page.wait_for_function(
            "height => document.querySelector('div.solution').offsetHeight > height + 20",
            arg=folded,
        )
    page.locator("div.solution.toggle-hidden .toggle-button, article summary").evaluate_all(
        "controls => controls.forEach(control => control.click())"
    )
    assert page.locator("div.solution.toggle-hidden, article details:not([open])").count() == 0
    # Text is pale while it fades in.
    page.wait_for_function("document.getAnimations().every(one => one.playState != 'running')")


def check_mathematics(page):
    assert page.locator("article .math:not(:has(mjx-container))").all_text_contents() == []
    # MathJax shows an unknown command in red, and does not count it as an error.
    assert page.locator("mjx-merror, mjx-mtext[style*='red']").count() == 0
    text = page.locator("article.bd-article").evaluate(
        """article => {
            const copy = article.cloneNode(true);
            copy.querySelectorAll("pre, code, script, style, .math").forEach(part => part.remove());
            return copy.textContent;
        }"""
    )
    assert re.findall(r".*(?:\$\$|\$[^$\s]+\$|\\[a-zA-Z]{2,}|:::).*", text) == []


def check_formulas_fit(page):
    """An inline formula shows whole, and a displayed one does or else says that it scrolls."""
    cut_off = page.locator("article span.math mjx-math").evaluate_all(
        """all => all.filter(formula => {
            const {right} = formula.getBoundingClientRect();
            let box = formula.parentElement;
            while (getComputedStyle(box).overflowX == "visible" && !box.matches("p, article"))
                box = box.parentElement;
            return right > box.getBoundingClientRect().right + 1;
        }).map(formula => formula.parentElement.textContent)"""
    )
    assert cut_off == []
    unmarked = page.locator("article div.math mjx-container").evaluate_all(
        """all => all.filter(box => box.scrollWidth > box.clientWidth + 1
            && !getComputedStyle(box.parentElement, "::after").content.includes("scroll")
        ).map(box => box.textContent)"""
    )
    assert unmarked == []


def check_images(page):
    broken = page.locator("img").evaluate_all(
        "images => images.filter(image => !image.naturalWidth).map(image => image.src)"
    )
    assert broken == []
    unnamed = page.locator("article img:not([alt]), article img[alt*='_images/']")
    assert unnamed.evaluate_all("images => images.map(image => image.src)") == []


def check_width(page):
    """Neither the page nor its column of text scrolls sideways."""
    excess = page.locator("html, .bd-article-container").evaluate_all(
        "boxes => boxes.map(box => box.scrollWidth - box.clientWidth)"
    )
    assert excess == [0, 0]


def check_accessibility(page):
    ours = {"include": ["article.bd-article"], "exclude": ["mjx-container"]}
    options = {"preload": False, "resultTypes": ["violations"]}
    serious = [
        f"{node['html'][:200]}: {node['failureSummary']}"
        for violation in Axe().run(page, ours, options).response["violations"]
        if violation["impact"] in ("serious", "critical")
        for node in violation["nodes"][:3]
    ]
    assert not serious, "\n".join(serious)


def test_the_first_page_shows_its_figure_and_the_ways_in_without_scrolling(visit):
    page = visit("book/index")
    page.set_viewport_size({"width": 1366, "height": 768})
    page.get_by_role("slider").wait_for()
    ways = page.locator("article li").all()
    assert len(ways) == 3
    for part in [page.locator(".interactive-figure"), *ways]:
        expect(part).to_be_in_viewport(ratio=1)
    assert page.locator("link[rel=icon]").get_attribute("href").endswith("icon.svg")


@pytest.mark.parametrize("term", ["variance inflation factor", "Cauchy–Schwarz inequality"])
def test_the_index_leads_to_where_a_term_is_defined(site, term):
    entries = parsed(site / "book/concepts.html").select(".concepts li")
    (entry,) = (entry for entry in entries if entry.text.startswith(f"{term}, Chapter"))
    page, _, anchor = entry.a["href"].partition("#")
    assert term in " ".join(parsed(site / "book" / page).find(id=anchor).text.split())
