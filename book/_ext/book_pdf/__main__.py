"""Usage: python -m book_pdf SITE FOLDER. Set the book in FOLDER, and add it to the SITE."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

from . import contents, markup, proofread, stills

HERE = Path(__file__).parent
NAME = "correlated-predictors"


def typeset(pages: Path, folder: Path) -> Path:
    """Write the PDF of the site's pages, with its LaTeX and its log beside it."""
    folder.mkdir(parents=True, exist_ok=True)
    book = contents.assemble(pages)
    stills.replace_live_figures(book, pages, folder)
    markup.prepare(book, pages, folder)
    pandoc = [
        "pandoc",
        "--from=html-auto_identifiers-native_divs",
        "--to=latex-smart",
        "--top-level-division=chapter",
        "--wrap=none",
        f"--lua-filter={HERE / 'raw.lua'}",
        f"--template={HERE / 'template.tex'}",
        f"--output={NAME}.tex",
    ]
    subprocess.run(pandoc, input=str(book).encode(), cwd=folder, check=True)
    latexmk = ["latexmk", "-xelatex", "-silent", "-halt-on-error", "-g", NAME]
    subprocess.run(latexmk, cwd=folder, check=True)
    return folder / f"{NAME}.pdf"


def publish(pdf: Path, pages: Path) -> None:
    """Put the PDF beside the pages, and only then a link to it at the top of their menu."""
    shutil.copy(pdf, pages)
    link = f'<li class="toctree-l1"><a class="reference" href="{pdf.name}">PDF edition</a></li>'
    for page in pages.glob("*.html"):
        html = page.read_text("utf-8").replace(link, "")
        html = re.sub(r"(?s)bd-sidenav__home-link.*?</li>", rf"\g<0>{link}", html, count=1)
        page.write_text(html, "utf-8")


if __name__ == "__main__":
    site, folder = (Path(argument).resolve() for argument in sys.argv[1:])
    pdf = typeset(site / "book", folder)
    if faults := proofread.faults(pdf, site / "book"):
        sys.exit("\n".join([f"{pdf} has faults:", *faults]))
    publish(pdf, site / "book")
    print(f"The book is in {pdf}, and the site links to it.")
