"""Compare a run of a chapter with the numbers in its text.

A reader who changes a seed expects other numbers, and is only told which one moved. When the book
is built or tested nothing has been changed, so the same difference is a mistake and raises.
"""

import ast
import linecache
import os
import textwrap
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType

import numpy as np

#: The environment variable that the book's build and its tests set.
STRICT = "COMPANION_BOOK_STRICT"


@contextmanager
def against_the_text() -> Iterator[None]:
    """Run a block of assertions, and report the first that fails in one line."""
    try:
        yield
    except Exception as error:
        if os.environ.get(STRICT):
            raise
        print(" ".join(_report(error).split()))


def _report(error: Exception) -> str:
    frame, line = list(traceback.walk_tb(error.__traceback__))[-1]
    claim = _assertion(frame, line) if isinstance(error, AssertionError) else None
    if claim is None:
        return f"This run could not be compared with the text ({type(error).__name__}: {error})."
    about = f" in {error}" if error.args else ""
    value = _value(_subject(claim), frame)
    found = f", and here it is {value}" if value else ""
    return f"This run differs from the text{about}: the text has {ast.unparse(claim)}{found}."


def _assertion(frame: FrameType, line: int) -> ast.expr | None:
    """The condition of the ``assert`` statement on that line of a cell or file."""
    source = "".join(linecache.getlines(frame.f_code.co_filename))
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Assert) and node.lineno <= line <= (node.end_lineno or 0):
            return node.test
    return None


def _subject(claim: ast.expr) -> ast.expr:
    """The quantity that a condition is about: ``x`` in ``0 < x < 1`` or ``np.allclose(x, 2)``."""
    match claim:
        case ast.Compare(left=left, comparators=others):
            return others[0] if len(others) > 1 or isinstance(left, ast.Constant) else left
        case ast.Call(func=ast.Attribute(attr="isclose" | "allclose"), args=[first, *_]):
            return first
        case ast.Call(func=ast.Attribute(attr="all"), args=[condition]):
            return _subject(condition)
    return claim


def _value(subject: ast.expr, frame: FrameType) -> str:
    """The quantity in a few digits, or nothing if it is a bare yes or no."""
    value = eval(ast.unparse(subject), frame.f_globals | dict(frame.f_locals))
    numbers = np.asarray(value, dtype=object)
    if all(isinstance(number, bool | np.bool_) for number in numbers.flat):
        return ""
    words = (f"{x:.4g}" if isinstance(x, float) else str(x) for x in numbers.flat)
    return textwrap.shorten(", ".join(words), 60, placeholder=" …")
