"""What a reader does on a page: tap, turn, copy and print."""

import pytest
from playwright.sync_api import expect

on_a_phone = pytest.mark.parametrize("visit", ["phone"], indirect=True)
on_a_desktop = pytest.mark.parametrize("visit", ["desktop"], indirect=True)


@on_a_phone
def test_the_contents_drawer_closes_on_the_section_chosen(visit):
    page = visit("book/01-correlation")
    page.locator("button.secondary-toggle").tap()
    page.locator("dialog[open]").get_by_role("link", name="What to remember").tap()
    expect(page.locator("dialog[open]")).to_have_count(0)
    expect(page.locator("#what-to-remember > h2")).to_be_in_viewport()


@on_a_phone
def test_a_tap_enlarges_a_figure(visit):
    page = visit("book/06-unstable-weights")
    page.locator(".cell_output img").first.tap()
    assert page.locator("dialog[open] img").bounding_box()["width"] > 720
    page.get_by_role("button", name="Close", exact=True).tap()
    expect(page.locator("dialog[open]")).to_have_count(0)


@on_a_phone
def test_the_3d_figure_turns_keeps_its_view_and_lets_the_page_scroll(visit):
    page = visit("book/02-projections")
    figure = page.locator(".interactive-figure")
    plot, slider = figure.locator(".js-plotly-plot"), figure.get_by_role("slider")
    slider.wait_for()

    def view():
        eye = plot.evaluate("plot => plot._fullLayout.scene._scene.getCamera().eye")
        return pytest.approx(eye, abs=1e-3)

    at_first = view()
    plot.press("ArrowRight")
    by_key = view()
    assert by_key.expected != at_first

    plot.scroll_into_view_if_needed()
    y, finger = plot.bounding_box()["y"] + 150, page.context.new_cdp_session(page)
    for phase, xs in ("Start", [100]), ("Move", [150]), ("Move", [200]), ("End", []):
        points = [{"x": x, "y": y} for x in xs]
        finger.send("Input.dispatchTouchEvent", {"type": f"touch{phase}", "touchPoints": points})
    by_touch = view()
    assert by_touch.expected != by_key

    words = figure.locator(".infolayer").text_content()
    slider.press("End")
    expect(figure.locator(".infolayer")).not_to_have_text(words)
    assert view().expected == by_touch

    plot.hover()
    top = page.evaluate("scrollY")
    page.mouse.wheel(0, 200)
    page.wait_for_function("top => scrollY > top", arg=top)


@on_a_desktop
def test_a_copy_button_takes_the_code_of_an_example_alone(visit):
    page = visit("book/api")
    page.context.grant_permissions(["clipboard-read"])
    example = page.locator("div.highlight:has(.go)").first
    example.hover()
    example.locator(".copybtn").click()
    copied = page.evaluate("navigator.clipboard.readText()")
    assert ">>>" not in copied
    assert example.locator(".go").first.text_content() not in copied.splitlines()
    assert copied.strip()
    compile(copied, "copied", "exec")


@on_a_phone  # which is also the dark theme
def test_a_page_prints_dark_on_white_with_nothing_cut_off(visit):
    page = visit("book/08-choosing-the-penalty")
    page.get_by_role("slider").wait_for()
    page.set_viewport_size({"width": 718, "height": 1000})  # A4, less the default margins
    page.emulate_media(media="print")
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    expect(page.locator("html")).to_have_attribute("data-theme", "light")
    expect(page.locator(".interactive-figure")).to_have_css("break-inside", "avoid")
    cut = page.locator("article pre, .interactive-figure").evaluate_all(
        "all => all.filter(box => box.scrollWidth > box.clientWidth).map(box => box.textContent)"
    )
    assert cut == []
    page.evaluate("dispatchEvent(new Event('afterprint'))")
    expect(page.locator("html")).to_have_attribute("data-theme", "dark")
