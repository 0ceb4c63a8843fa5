"""Find a row that decides a weight by itself.

A weight's error is ``Σ aᵢεᵢ``, so row i holds the share ``aᵢ²/Σa²`` of what is known about it.
Leaving the row out moves the weight by ``−aᵢeᵢ/(1 − hᵢ)``. A row decides the weight if it holds
more than all the others together, or if leaving it out moves the weight by two standard errors.
"""

from typing import NamedTuple

import numpy as np

from companion.inference._least_squares import unit_rows
from companion.inference._rows import DECIDING_SHARE, DECIDING_SHIFT, Rows, inflation


class DecidingRow(NamedTuple):
    """The row with the most say over any one weight."""

    row: int  # its place in the design
    column: int
    share: float  # of the information about that weight
    without: float  # the weight if the row is left out; NaN if nothing else determines it


def deciding_row(rows: Rows) -> DecidingRow | None:
    """The row that decides a weight of the first target, if any does."""
    if rows.harmless.all():
        return None
    u = rows.bread.of_weights[:-1] * rows.fit.basis.identified[:, None]
    found, most = None, 1.0
    doubtful = np.flatnonzero(~rows.harmless) if rows.harmless.any() else None
    for numbers, Q, residuals, leverage in rows.blocks(doubtful):
        restore = inflation(leverage)
        pull = residuals[:, 0] * restore
        say = np.full(len(Q), 1 / DECIDING_SHARE)
        if rows.df > 1 and rows.sigma[0] > 0:
            rest = np.maximum(rows.fit.rss[0] - residuals[:, 0] * pull, 1e-12 * rows.fit.rss[0])
            say = np.maximum(say, (pull / DECIDING_SHIFT) ** 2 * (rows.df - 1) / rest)
        suspects = np.flatnonzero(say * leverage > most)  # no share exceeds the leverage
        shares = (Q[suspects] @ unit_rows(u).T) ** 2
        if suspects.size and (scores := shares * say[suspects, None]).max() > most:
            place, column = np.unravel_index(scores.argmax(), scores.shape)
            i, most = suspects[place], scores.max()
            without = (
                rows.fit.coef[column, 0] - Q[i] @ u[column] * pull[i] if restore[i] else np.nan
            )
            found = DecidingRow(
                int(numbers[i]), int(column), float(shares[place, column]), float(without)
            )
    return found
