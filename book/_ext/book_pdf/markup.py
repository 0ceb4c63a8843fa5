"""How each part of a page is set, in the commands that ``template.tex`` defines.

Pandoc sets the rest: headings, paragraphs, lists, emphasis and code.
"""

import re
import shutil
import textwrap
from pathlib import Path

from bs4 import Tag

from . import tables
from ._html import enclose, surround, tex

_COLUMNS = 100  # of code, across the page
_SYMBOL = re.compile("[^\0-\u017f–—‘’“”…]")  # what one of the fonts may lack


def prepare(book: Tag, pages: Path, folder: Path) -> None:
    """Rewrite the assembled book for Pandoc, and copy its images into the folder."""
    for symbol in sorted(set(_SYMBOL.findall(book.text))):
        book.insert(0, tex(rf"\borrow{{{ord(symbol)}}}"))
    _links(book)
    _statements(book)
    _figures(book, pages, folder)
    _reference(book)
    _blocks_of_code(book)
    for table in book.select("table"):
        tables.set_table(table)
    _formulas(book)
    _inline_code(book)
    for number in book.select(".section-number"):
        number.extract()
    for part in book.select("section, details, figure, figcaption"):
        part.name = "div"
    for part in book.select("[id]"):
        del part["id"]


def _links(book: Tag) -> None:
    """Paper cannot be clicked, so a link gains the number of its result, or of its page."""
    targets = {str(part["id"]): part for part in book.select("[id]")}
    labels: dict[str, str] = {}
    for link in book.select("a[href^='#']"):
        name = str(link["href"])[1:]
        link.name = "span"
        if name not in targets:  # such as the source code, which only the site has
            continue
        label = labels.setdefault(name, f"link-{len(labels)}")
        number = targets[name].select_one(":scope > :is(.admonition-title, figcaption) span")
        after = ""
        if link.find_parent(class_="concepts"):
            link.clear()
            link.append(tex(rf"\pageref*{{{label}}}"))
        elif number and number.text.strip() not in link.text:
            after = f" ({number.text.strip().replace(' ', '~')})"
        elif targets[name].name == "section":
            after = rf" (page~\pageref{{{label}}})"
        if link.text.startswith(" "):  # which \hyperref would drop
            link.insert_before(" ")
        enclose(link, rf"\hyperref[{label}]{{", "}" + after)
    for name, label in labels.items():
        target, anchor = targets[name], tex(rf"\anchor{{{label}}}")
        if target.name not in ("strong", "p", "dt"):
            target = target.select_one("h1, h2, h3, h4, p") or target
        if re.fullmatch(r"h\d", target.name):
            target.insert_after(tex(rf"\label{{{label}}}"))
        else:
            target.insert(0, anchor)
    for index in book.select(".concepts"):
        surround(index, r"\begin{concepts}", r"\end{concepts}")


def _statements(book: Tag) -> None:
    for box in book.select("div.admonition"):
        if title := box.select_one(":scope > .admonition-title"):
            enclose(title, r"\heading{", "}")
            result = {"theorem", "lemma", "proposition", "corollary"} & set(box["class"])
            kind = "result" if result else "statement"
            surround(box, rf"\begin{{{kind}}}", rf"\end{{{kind}}}")
        else:
            opening = box.find_all(string=re.compile(r"^Proof\."))[0]
            opening.replace_with(tex(r"\emph{Proof.}"), opening.removeprefix("Proof."))
            last = box.find_all(recursive=False)[-1]
            if "math" in last.get_attribute_list("class"):
                last["data-margin"] = r"\proofmark"
            else:
                (last if last.name == "p" else box).append(tex(r"\tombstone"))
    for rubric in book.select("p.rubric"):
        enclose(rubric, r"\rubric{", "}")


def _figures(book: Tag, pages: Path, folder: Path) -> None:
    for figure in book.select("figure"):
        surround(figure, r"\begin{illustration}", r"\end{illustration}")
        for number in figure.select(".caption-number"):
            enclose(number, r"\textbf{", "}")
    for image in book.select("img"):
        source = pages / str(image["src"])
        if source.parent != folder:
            shutil.copy(source, folder)
        image.replace_with(tex(rf"\graphic{{{source.name}}}"))


def _reference(book: Tag) -> None:
    """LaTeX's own lists of definitions cannot break a long term, such as a signature."""
    for term in book.select("dt"):
        for word in term.select("em"):
            word.unwrap()
        enclose(
            term, r"\signature{" if "sig" in term.get_attribute_list("class") else r"\rubric{", "}"
        )
        term.name = "p"
    for meaning in book.select("dl.py > dd"):
        surround(meaning, r"\begin{indented}", r"\end{indented}")
    for part in book.select("dl, dd"):
        part.name = "div"


def _blocks_of_code(book: Tag) -> None:
    for report in book.select(".output.text_html"):  # or it would pass for the book's prose
        surround(report, r"\begin{printout}", r"\end{printout}")
    for block in book.select("pre"):
        lines = (
            textwrap.fill(line, _COLUMNS, subsequent_indent="    ", break_on_hyphens=False)
            for line in block.text.rstrip().splitlines()
        )
        code = Tag(name="code")
        code.string = "\n".join(lines)
        block.attrs = {"class": "python"} if block.find_parent(class_="cell_input") else {}
        block.clear()
        block.append(code)


def _formulas(book: Tag) -> None:
    for formula in book.select(".math"):
        number = "".join(part.extract().text for part in formula.select(".eqno"))
        latex = re.sub(r"\s*\n\s*", "\n", formula.text.strip()[2:-2].strip())
        if formula.name == "span":
            formula.replace_with(tex(rf"\({latex}\)" + r"\allowbreak{}" * latex.endswith("{}")))
            continue
        latex = latex.replace("{split}", "{aligned}")
        display = tex(rf"\display{{{latex}}}{{{number}{formula.get('data-margin', '')}}}")
        above = formula.find_previous_sibling()
        if above and above.name == "p":  # or TeX would put an empty line between them
            above.append(display)
            formula.extract()
        else:
            formula.replace_with(display)


def _inline_code(book: Tag) -> None:
    """Let a long name break after a dot or an underscore, and a call between its arguments."""
    for code in book.select(":not(pre) > code"):
        pieces = re.split(r"(?<=[ ,(/])(?![ )])|(?<=[a-z]{2}[._])(?=[a-zA-Z]{2})", code.text)
        code.name = "span"
        code.clear()
        for piece in filter(None, pieces):
            word = Tag(name="code")
            word.string = piece
            code.extend([tex(r"\codebreak{}"), word] if code.contents else [word])
