"""A standard term leads to the section that defines it."""

import re

import pytest
from playwright.sync_api import expect

DEFINED = {
    "VIF": "04-one-coefficient.html#multicollinearity-and-the-variance",
    "variance inflation factors": "04-one-coefficient.html#multicollinearity-and-the-variance",
    "Frisch": "04-one-coefficient.html#the-frischwaughlovell-theorem",
    "multicollinearity": "04-one-coefficient.html#multicollinearity-and-the-variance",
    "SVD": "05-singular-values.html#the-singular-value-decomposition",
    "Cauchy-Schwarz": "01-correlation.html#the-angle-between-two-vectors",
    "leverage": "03-least-squares.html#the-hat-matrix",
    "generalized cross validation": "08-choosing-the-penalty.html#three-other-rules",
    "LinearFilter": "api.html#companion.",
}


def search(page, words):
    if "search.html" not in page.url:
        page.locator("button.search-button__button:visible").first.click()
    box = page.locator("input[type=search]:visible")
    box.fill(words)
    with page.expect_navigation():
        box.press("Enter")
    page.locator("#search-results [role=status]").wait_for()
    return page.locator("ul.search > li")


def test_a_term_lists_its_definition_among_the_first_three(visit):
    page = visit("book/bibliography")
    for term, section in DEFINED.items():
        results = search(page, term)
        links = results.locator("a").evaluate_all("all => all.map(a => a.pathname + a.hash)")
        assert any(section in link for link in links[:3]), (term, links)
        assert results.first.locator(".highlighted").count(), term
        text = "\n".join(results.locator(".context").all_text_contents())
        assert re.findall(r".*(?:\\[a-zA-Z(]|\bassert |plt\.|Show the).*", text) == []


@pytest.mark.parametrize("term", ["Frisch", "multicollinearity"])
def test_a_result_opens_with_the_word_in_view(visit, term):
    page = visit("book/bibliography")
    search(page, term).locator(f"a[href*='#{DEFINED[term].partition('#')[2]}']").click()
    page.locator("article mjx-container").first.wait_for()
    page.evaluate("async () => { await MathJax.startup.promise; }")
    expect(page.locator(":target .highlighted").first).to_be_in_viewport()


def test_a_query_is_shown_as_text(visit):
    page = visit("book/bibliography")
    assert search(page, "<b>qqqq</b> (").count() == 0
    expect(page.locator("#search-results")).to_have_text("No section matches “<b>qqqq</b> (”.")
