"""The PDF edition, set from the built site so that the two have the same outputs and numbers.

``contents`` puts the site's pages in the order of a book, ``stills`` photographs the live figures,
and ``markup`` and ``tables`` say how each part is set. Pandoc writes the LaTeX, and ``proofread``
checks the result.
"""
