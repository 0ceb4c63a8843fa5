"""What would spoil a printed page, and any number that differs from the site's."""

import re
import subprocess
from pathlib import Path

from ._html import parse

_COMPLAINT = re.compile(r"^(?:Missing character|Overfull|LaTeX Warning: Reference).*", re.MULTILINE)


def faults(pdf: Path, pages: Path) -> list[str]:
    """One line for each fault. The lines that LaTeX names are those of the .tex file."""
    log = pdf.with_suffix(".log").read_text("utf-8", errors="replace")
    text = subprocess.check_output(["pdftotext", "-layout", pdf, "-"], encoding="utf-8")
    return [*_COMPLAINT.findall(log), *missing_numbers(text, pages)]


def missing_numbers(text: str, pages: Path) -> list[str]:
    """The chapters, results, figures, exercises and solutions that head no line of the text."""
    expected = []
    for path in sorted(pages.glob("*.html")):
        (page,) = parse(path).select("article.bd-article")
        for number in page.select("h1 .section-number"):
            first_word = str(number.next_sibling).split()[0]
            expected.append(f"Chapter {number.text.strip('. ')} {first_word}")
        expected += [number.text for number in page.select(".caption-number")]
        expected += [title.text.partition("(")[0] for title in page.select(".solution > p")]
    patterns = {one.strip(): r"\s+".join(map(re.escape, one.split())) for one in expected}
    return [
        f"The site has {one}, and the PDF does not."
        for one, pattern in patterns.items()
        if not re.search(rf"(?m)^\s*{pattern}(?!\.?\d)", text)
    ]
