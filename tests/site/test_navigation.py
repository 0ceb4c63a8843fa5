"""Finding one's way around the built site."""

from checkout import NOTEBOOKS, PAGES
from playwright.sync_api import expect


def test_the_front_door_leads_to_the_first_page(site):
    assert f"url={PAGES[0]}.html" in (site / "index.html").read_text("utf-8")


def test_the_menu_leads_to_a_chapter(visit):
    page = visit("book/bibliography")
    link = page.get_by_role("link", name="Projections").first
    if not link.is_visible():
        page.locator("button.primary-toggle:visible").click()
    link.click()
    page.wait_for_url("**/book/02-projections.html")
    expect(page.locator("article h1")).to_contain_text("2. Projections")


def test_a_download_is_the_notebook_as_written(site):
    for path in NOTEBOOKS:
        assert (site / "_sources/book" / path.name).read_bytes() == path.read_bytes()


def test_the_api_reference_links_to_the_source(site):
    assert 'href="../_modules/companion/' in (site / "book/api.html").read_text("utf-8")


def test_plotly_is_loaded_only_where_it_is_used(site):
    for name in PAGES:
        html = (site / f"{name}.html").read_text("utf-8")
        assert ("plotly.min.js" in html) == ('class="interactive-figure"' in html), name
