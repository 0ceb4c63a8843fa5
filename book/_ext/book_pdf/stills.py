"""A picture of each live figure, as the site first shows it."""

import os
import shutil
from pathlib import Path

from bs4 import Tag
from playwright.sync_api import sync_playwright

from ._html import parse

_BROWSERS = ("chromium", "chromium-browser", "google-chrome")
_DOTS_PER_PIXEL = 2.5  # about 300 to the inch, across the page
_NO_FRAME = ".interactive-figure { border-color: white !important }"


def replace_live_figures(book: Tag, pages: Path, folder: Path) -> None:
    """Save each still under its figure's name, and say below it where the slider stood."""
    program = os.environ.get("CHROMIUM") or next(filter(None, map(shutil.which, _BROWSERS)), None)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program)
        tab = browser.new_page(device_scale_factor=_DOTS_PER_PIXEL, reduced_motion="reduce")
        tab.set_viewport_size({"width": 1366, "height": 900})
        tab.route("**/mathjax/**", lambda request: request.abort())  # it is slow, and moves things
        for page in book.select("[data-page]:has(.interactive-figure)"):
            tab.goto((pages / str(page["data-page"])).as_uri())
            for figure in page.select("figure:has(.interactive-figure)"):
                name = str(figure["id"]).partition(":")[2]
                live, still = tab.locator(f"#{name} .interactive-figure"), folder / f"{name}.png"
                setting = live.locator("label").inner_text()
                live.locator(".js-plotly-plot").screenshot(path=still, style=_NO_FRAME)
                figure.select(".output")[0].replace_with(Tag(name="img", attrs={"src": str(still)}))
                note = parse("<em></em>").select("em")[0]
                note.string = f"({setting}. On the site, a slider changes this.)"
                figure.select("figcaption p")[0].extend([" ", note])
