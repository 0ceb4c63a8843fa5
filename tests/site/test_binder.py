"""The chapters in JupyterLab, in Binder's environment rebuilt without Docker.

To save time, one run of each chapter shows three things: it is alone in an empty folder, as after
a download; its seeds are changed; and it is run from the menu, in a browser.
"""

import json
import os
import re
import subprocess
import time
from uuid import uuid4

import nbformat
import pytest
from checkout import NOTEBOOKS, ROOT, new_environment, run, snapshot, uv
from filelock import FileLock
from notebooks import cells, live_figure, prose, role
from playwright.sync_api import expect

from book_site.cells import CAPTION
from companion.book import STRICT

pytestmark = pytest.mark.install

OTHER_SEEDS = """import numpy as np
np.random.default_rng = lambda seed=None, make=np.random.default_rng: make(
    seed + 1000 if isinstance(seed, int) else seed
)
"""
LAST_CELL = """from companion.book import against_the_text
the_end = 1
with against_the_text():
    assert the_end == 2"""
THE_END = "This run differs from the text: the text has the_end == 2, and here it is 1."


@pytest.fixture(scope="module")
def binder(tmp_path_factory, worker_id):
    """A folder with ``repository`` and ``env``, made by Binder's steps once for all workers."""
    base = tmp_path_factory.getbasetemp()
    home = (base if worker_id == "master" else base.parent) / "binder"
    with FileLock(home.with_suffix(".lock")):
        if not home.exists():
            repository = snapshot(home / "repository")
            new_environment(home / "env", "--requirements", repository / ".binder/requirements.txt")
            run(repository / ".binder/postBuild", cwd=repository, PATH=path_with(home))
    return home


def path_with(binder):
    return f"{binder / 'env/bin'}{os.pathsep}{os.environ['PATH']}"


@pytest.fixture(scope="module")
def lab(binder, tmp_path_factory):
    """The address and token of a running JupyterLab."""
    home = tmp_path_factory.mktemp("jupyter")
    variables = {f"JUPYTER_{kind}_DIR": str(home / kind) for kind in ("CONFIG", "DATA", "RUNTIME")}
    variables |= {"PATH": path_with(binder), STRICT: "", "MPLBACKEND": ""}
    options = [
        "--no-browser",
        "--allow-root",
        "--ip=127.0.0.1",
        "--port=0",
        "--LabApp.news_url=",
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
        "--LabApp.extension_manager=readonly",
    ]
    command = ["jupyter-lab", *options]
    with subprocess.Popen(command, cwd=binder, env=os.environ | variables) as server:
        try:
            for _ in range(60):
                time.sleep(1)
                listing = run("jupyter-server", "list", "--jsonlist", cwd=binder, **variables)
                if servers := json.loads(listing):
                    break
            else:
                pytest.fail("JupyterLab did not start")
            yield servers[0]["url"], servers[0]["token"]
        finally:
            server.terminate()


@pytest.fixture
def open_notebook(browser, binder, lab):
    """Open a notebook in a workspace of its own, and stop its kernel afterwards."""
    url, token = lab
    with browser.new_context(viewport={"width": 1100, "height": 900}) as context:

        def open_it(path):
            page = context.new_page()
            file = path.relative_to(binder)
            page.goto(f"{url}lab/workspaces/{uuid4()}/tree/{file}?token={token}")
            return page.locator(".jp-Notebook:visible")

        yield open_it
        for session in context.request.get(f"{url}api/sessions?token={token}").json():
            context.request.delete(f"{url}api/sessions/{session['id']}?token={token}")


def test_repo2docker_accepts_the_configuration(binder):
    tool = ["tool", "run", "--from", "jupyter-repo2docker", "repo2docker"]
    options = ["--no-build", "--user-id", "1000", "--user-name", "jovyan"]
    dockerfile = uv(*tool, *options, ".", cwd=binder / "repository")
    assert ".binder/requirements.txt" in dockerfile
    assert ".binder/postBuild" in dockerfile


def test_jupyterlab_is_one_that_its_extensions_declare(binder):
    listing = run("jupyter-labextension", "list", cwd=ROOT, PATH=path_with(binder))
    assert "jupyterlab-myst" in listing
    assert "not compatible" not in listing


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_a_downloaded_chapter_runs_with_other_seeds_and_reads_well(open_notebook, binder, path):
    folder = binder / path.stem
    folder.mkdir()
    nbformat.write(with_other_seeds(path), folder / path.name)
    notebook = open_notebook(folder / path.name)
    run_all(notebook)
    check_prose(notebook, path)
    check_live_figures(notebook, path)
    check_solutions(notebook, path)


def with_other_seeds(path):
    notebook = nbformat.read(path, 4)
    first = next(cell for cell in notebook.cells if cell.cell_type == "code")
    first.source = OTHER_SEEDS + first.source
    notebook.cells.append(nbformat.v4.new_code_cell(LAST_CELL))
    return notebook


def wait_for_the_kernel(page):
    expect(page.locator("#jp-main-statusbar")).to_contain_text("(ipykernel) | Idle")


def run_all(notebook):
    page = notebook.page
    wait_for_the_kernel(page)
    page.get_by_role("menuitem", name="Run", exact=True).click()
    page.get_by_role("menuitem", name="Run All Cells", exact=True).click()
    expect(notebook.locator(".jp-OutputArea-output").first).to_be_attached()
    ending = notebook.locator(
        ".jp-OutputArea-output:has-text('the_end'), .jp-OutputArea-output:has-text('Traceback')"
    )
    ending.first.wait_for(state="attached", timeout=600_000)
    output = ending.first.text_content().strip()
    assert output == THE_END, output


def check_prose(notebook, path):
    source = prose(path)
    expect(notebook.locator(".myst h2")).to_have_count(len(re.findall(r"(?m)^## ", source)))
    expect(notebook.locator(".myst strong:text-is('Figure.')")).to_have_count(source.count(CAPTION))
    anchors = notebook.locator(".myst [id]").evaluate_all("all => all.map(one => one.id)")
    assert set(re.findall(r"(?m)^:label: *(\S+)", source)) - set(anchors) == set()
    for label in set(re.findall(r"\]\(#((?:thm|lem|cor|prop|def|ex)-[\w-]+)\)", source)):
        expect(notebook.locator(f"a.hover-link[href='#{label}']").first).to_be_attached()
    text = "\n".join(notebook.locator(".myst").all_text_contents())
    assert re.findall(r".*(?::::|:label:|\{prf:|Unknown Directive|\$\$).*", text) == []
    assert notebook.locator(".katex-error").all_text_contents() == []


def check_live_figures(notebook, path):
    figures = notebook.locator(".js-plotly-plot")
    expect(figures).to_have_count(sum(bool(live_figure(cell)) for cell in cells(path)))
    for figure in figures.all():
        headings, rail = figure.locator(".annotation"), figure.locator(".slider-rail-touch-rect")
        scroll_to(figure)
        rail.wait_for()
        words, size = headings.all_text_contents(), size_of(figure)
        rail.click(position={"x": rail.bounding_box()["width"] - 5, "y": 10})
        expect(headings).not_to_have_text(words)
        notebook.page.wait_for_timeout(500)  # a figure that collapses does so after it is redrawn
        assert size_of(figure) == size
        assert size[1] > 400
        expect(rail).to_be_visible()


def scroll_to(part):
    """JupyterLab lays out only what is on the screen."""
    part.evaluate("part => part.scrollIntoView({block: 'center'})")


def size_of(figure):
    return figure.evaluate("plot => [plot.offsetWidth, plot.offsetHeight]")


def check_solutions(notebook, path):
    """An answer is hidden until its code is unfolded."""
    places = [i for i, cell in enumerate(cells(path)) if role(cell) == "solution"]
    solutions = [notebook.locator(".jp-Cell").nth(place) for place in places]
    answers = [solution.locator(".jp-OutputArea-output").last for solution in solutions]
    for solution, answer in zip(solutions, answers, strict=True):
        scroll_to(solution)
        expect(solution.locator(".jp-InputPlaceholder")).to_be_visible()
        assert not answer.is_visible()
    if solutions:
        solutions[0].locator(".jp-InputPlaceholder .jp-Placeholder-content").click()
        expect(answers[0]).to_be_visible()


def test_a_citation_opens_the_bibliography(open_notebook, binder):
    notebook = open_notebook(binder / "repository/book" / NOTEBOOKS[0].name)
    wait_for_the_kernel(notebook.page)
    resolved = ".myst a[href*='/files/'][href*='bibliography.md']"  # only then is a click handled
    notebook.locator(resolved).first.dispatch_event("click")
    expect(notebook.page.locator(".jp-MarkdownViewer")).to_contain_text("Bibliography")
