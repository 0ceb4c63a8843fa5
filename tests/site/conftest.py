"""A browser, and an up-to-date site for it to read."""

import os
import shutil
import sys
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread

import pytest
from checkout import ROOT, run
from filelock import FileLock
from playwright.sync_api import expect, sync_playwright

from book_site.freshness import is_fresh

PATIENCE = 60_000  # milliseconds
SCREENS = {
    "desktop": {"viewport": {"width": 1366, "height": 900}, "color_scheme": "light"},
    "phone": {"viewport": {"width": 360, "height": 640}, "color_scheme": "dark", "has_touch": True},
}


class QuietHandler(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        """Keep requests out of the test report."""


@pytest.fixture(scope="module")
def browser():
    names = ["chromium", "chromium-browser", "google-chrome"]
    program = os.environ.get("CHROMIUM") or next(filter(None, map(shutil.which, names)), None)
    if program is None:
        stop = pytest.fail if os.environ.get("CI") else pytest.skip
        stop("no browser: put Chromium on the path, or set CHROMIUM to its executable")
    expect.set_options(timeout=PATIENCE)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture(scope="module")
def site(browser):
    """The site's folder, rebuilt first unless it was built from exactly the present sources."""
    folder = ROOT / "_build" / "html"
    with FileLock(ROOT / ".pytest_cache" / "site.lock"):
        if not is_fresh(ROOT, folder):
            shutil.rmtree(folder.parent, ignore_errors=True)
            run(Path(sys.executable).with_name("jupyter-book"), "build", ".", cwd=ROOT)
    return folder


@pytest.fixture(scope="module")
def address(site):
    """The site's address, below a prefix as it is on GitHub Pages."""
    handler = partial(QuietHandler, directory=site.parent)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/{site.name}/"
        server.shutdown()


@pytest.fixture(params=SCREENS)
def visit(request, browser, address):
    """Open a page once it is typeset. Any error or request off the site fails the test."""
    context = browser.new_context(**SCREENS[request.param], reduced_motion="reduce")
    context.set_default_timeout(PATIENCE)
    problems = []

    def refuse(route):
        problems.append(f"request off the site: {route.request.url}")
        route.abort()

    def note(message):
        if message.type == "error":
            problems.append(f"{message.text} ({message.location['url']})")

    context.route(lambda url: not url.startswith(address), refuse)
    page = context.new_page()
    page.on("console", note)
    page.on("pageerror", lambda error: problems.append(str(error)))

    def open_page(name):
        page.goto(f"{address}{name}.html")
        page.evaluate("async () => { await window.MathJax?.startup?.promise; }")
        return page

    yield open_page
    context.close()
    assert not problems, "\n".join(problems)
