"""A report's page as text for a terminal, and as HTML for a notebook."""

import re
import textwrap
from html import escape

from companion.diagnosis._page import Page
from companion.diagnosis._words import shorten

_WIDTH, _LONGEST_NAME = 88, 32
_GLUE = "\0"  # stands for a space at which a line may not break
# Translucent tints under the page's own text colour can be read in light and dark themes.
_TINTS = {
    "constant": "#d55e0048",
    "not identifiable": "#d55e0048",
    "imprecise": "#e69f0048",
    "inflated": "#e69f0048",
    "inflated but precise": "#56b4e948",
}


def as_text(page: Page) -> str:
    """Paragraphs wrapped for a terminal, and a table in aligned columns."""
    blocks = [[page.title, *(_wrap(line, "") for line in page.assumptions)]]
    blocks.append([_wrap(alert, "! ") for alert in page.alerts])
    blocks.append([_wrap(sentence, "- ") for _, sentence in page.summary])
    for k, (equation, strength, remedy) in enumerate(page.findings, 1):
        lead = f"{k}. "
        if re.search(" [=≈] ", equation):  # break its lines only before a sign
            equation = re.sub(" (?![+−] )", _GLUE, equation)
        heading = f"{equation}   ({strength.replace(' ', _GLUE)})" if strength else equation
        blocks.append([_wrap(heading, lead).replace(_GLUE, " "), _wrap(remedy, " " * len(lead))])
    blocks.append([page.more] if page.more else [])
    if page.rows:
        names = shorten([row[0] for row in page.rows], _LONGEST_NAME)
        rows = [
            page.header,
            *([name, *row[1:]] for name, row in zip(names, page.rows, strict=True)),
        ]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        specs = [f"{'<' if k < 2 else '>'}{width}" for k, width in enumerate(widths)]
        blocks.append(["  ".join(map(format, row, specs)).rstrip() for row in rows])
    blocks.append([_wrap(note, "- ") for note in page.notes])
    return "\n\n".join("\n".join(block) for block in blocks if block)


def _wrap(text: str, lead: str) -> str:
    indent = " " * len(lead)
    return textwrap.fill(
        text, _WIDTH, initial_indent=lead, subsequent_indent=indent, break_on_hyphens=False
    )


def as_html(page: Page) -> str:
    """A self-contained fragment that takes its colours and font from the page around it."""
    parts = [_line(page.title, "font-weight:600")]
    parts += [_line(line, "") for line in page.assumptions]
    parts += [_line(alert, _bar("not identifiable") + ";font-weight:600") for alert in page.alerts]
    parts += [_line(sentence, _bar(verdict)) for verdict, sentence in page.summary]
    items = "".join(
        f'<li style="margin:.5em 0"><b>{_text(equation)}</b> '
        f'<span style="white-space:nowrap">{_text(strength and f"({strength})")}</span>'
        f"<br>{_text(remedy)}</li>"
        for equation, strength, remedy in page.findings
    )
    parts += [f'<ol style="margin:.7em 0;padding-left:1.8em">{items}</ol>'] * bool(items)
    parts += [_line(page.more, "")] * bool(page.more)
    if page.rows:
        head = "".join(_cell("th", k, text, ' scope="col"') for k, text in enumerate(page.header))
        body = "".join(
            f"<tr>{''.join(_cell('td', k, text) for k, text in enumerate(row))}</tr>"
            for row in page.rows
        )
        parts.append(
            '<div style="overflow-x:auto;margin:.7em 0" tabindex="0">'
            '<table style="border-collapse:collapse;margin:0;width:auto;color:inherit;'
            'font-size:.9em;font-variant-numeric:tabular-nums">'
            f"<thead><tr>{head}</tr></thead><tbody>{body}</tbody></table></div>"
        )
    parts += [_line(note, "font-size:.9em") for note in page.notes]
    return (
        '<div class="tex2jax_ignore mathjax_ignore" '
        f'style="max-width:48em;line-height:1.45;overflow-wrap:anywhere">{"".join(parts)}</div>'
    )


def _text(text: str) -> str:
    """Escaped, and with each dollar sign in an element of its own, where it starts no formula."""
    return escape(text).replace("$", "<span>$</span>")


def _line(text: str, style: str) -> str:
    return f'<div style="margin:.35em 0;{style}">{_text(text)}</div>'


def _bar(verdict: str) -> str:
    return f"border-left:4px solid {_TINTS.get(verdict, '#009e73')[:7]};padding-left:.6em"


def _cell(tag: str, place: int, text: str, attributes: str = "") -> str:
    style = (
        f"text-align:{'left' if place < 2 else 'right'};padding:.2em .6em;white-space:nowrap;"
        "border-bottom:1px solid #8884"
    )
    if place == 1 and text in _TINTS:
        style += f";background:{_TINTS[text]}"
    return f'<{tag}{attributes} style="{style}">{_text(text)}</{tag}>'
