"""What the chapters need besides the library, so that each one runs wherever it is saved.

This package serves the book, and may change with it. It is no part of the library's interface.
"""

from companion.book._checks import STRICT, against_the_text
from companion.book._solutions import fold_output

__all__ = ["STRICT", "against_the_text", "fold_output"]
