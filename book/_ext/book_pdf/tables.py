"""Tables. One of numbers shrinks to fit the page, and one of words wraps and may run over pages."""

import re

from bs4 import Tag

from ._html import tex

_LINE = 95  # characters of a table's text across the page
_GAP = 3  # characters between two columns


def set_table(table: Tag) -> None:
    """Replace a table by its cells, with LaTeX's rules and separators between them."""
    rows = [list(row.select("th, td")) for row in table.select("tr")]
    count = max(sum(_span(cell, "colspan") for cell in row) for row in rows)
    if table.find_parent(class_="cell_output"):
        columns = "l" + "r" * (count - 1)
        start, end = rf"\numbers{{\begin{{tabular}}{{{columns}}}", r"\end{tabular}}"
        rule = r"\midrule "
    else:
        start, end = rf"{{\small\begin{{longtable}}{{{_columns(rows)}}}", r"\end{longtable}}"
        rule = r"\midrule\endhead "
    header = len(table.select("thead tr"))
    result = Tag(name="p")
    result.append(tex(start + r"\toprule "))
    for i, row in enumerate(rows, 1):
        for cell in row:
            for paragraph in cell.select("p"):
                paragraph.unwrap()
            span = _span(cell, "colspan")
            if (below := _span(cell, "rowspan") - 1) > 0:  # a label shared by several rows
                for later in rows[i : i + below]:
                    later.insert(0, Tag(name="td"))
            left = "text-align:left" in str(cell.get("style"))
            opening = rf"\multicolumn{{{span}}}{{l}}{{" if span > 1 or left else "{"
            closing = "} & " if cell is not row[-1] else r"}\tabularnewline "
            result.extend([tex(opening), *cell.contents, tex(closing)])
        result.append(tex(rule * (i == header)))
    result.append(tex(r"\bottomrule" + end))
    table.replace_with(result)


def _columns(rows: list[list[Tag]]) -> str:
    """Give each column room for its longest word, and share the rest by the length of its text."""
    columns = [[_as_printed(cell) for cell in column] for column in zip(*rows, strict=True)]
    whole = [max(map(len, column)) for column in columns]
    room = _LINE - _GAP * len(columns)
    if sum(whole) <= room:
        return "l" * len(columns)
    least = [max(map(len, " ".join(column).split()), default=0) + 2 for column in columns]
    wanted = [
        max(all_of_it - word, 0) ** 0.75 for all_of_it, word in zip(whole, least, strict=True)
    ]
    spare = max(room - sum(least), 0) / (sum(wanted) or 1)
    widths = [word + spare * more for word, more in zip(least, wanted, strict=True)]
    return "".join(f"P{{{width / sum(widths):.3f}}}{{{len(widths)}}}" for width in widths)


def _as_printed(cell: Tag) -> str:
    """Text about as long as the cell's, in which each command of a formula is one letter."""
    return re.sub(r"\\[a-zA-Z]+", "x", re.sub(r"\\[()]|[{}^]", "", cell.text.strip()))


def _span(cell: Tag, direction: str) -> int:
    return int(str(cell.get(direction, "1")))
