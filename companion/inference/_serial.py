"""The sandwich for noise that is correlated in time, and whose size may vary too.

Write the noise as ``ε = Lz``, where the filter L has the root of the noise's spectrum as its gain,
and z is uncorrelated. Then ``Qᵀε = Bᵀz`` with ``B = LᵀQ``, so the sandwich for independent rows
applies to the filtered columns B and the whitened residuals:

    M = Σ bᵢbᵢᵀ·zᵢ²/(1 − hᵢ).

For white noise this is HC2 again. The doubt about the spectrum costs further degrees of freedom.
"""

from collections.abc import Iterable, Iterator
from itertools import groupby

import numpy as np
from scipy import fft

from companion._limits import row_blocks
from companion._types import Array
from companion.inference._least_squares import Meat, unit_rows
from companion.inference._robust import satterthwaite
from companion.inference._rows import RowBlock, Rows, inflation, joined
from companion.inference._spectrum import noise_spectrum

#: A series with more entries than this (256 MB) is cut into stretches, taken as independent.
_HELD = 2**25
_ASSUMPTION = "Serial errors, which allow noise that is unequal and correlated in time"


def serial_meats(rows: Rows, blocks: Iterable[RowBlock]) -> tuple[list[Meat], Array]:
    """Each target's meat, and the log odds that its noise is correlated in the blocks' order."""
    k, first = rows.design.k, int(not rows.design.intercept or rows.absorbed is not None)
    u = unit_rows(rows.bread.of_weights)
    matrices, log_odds = np.zeros((k, u.shape[1], u.shape[1])), np.zeros(k)
    total, squares = np.zeros((2, k, len(u)))
    for block in _stretches(rows, blocks):
        Q, residuals = _cosines(block.Q[:, first:]), _cosines(block.residuals)
        leverage, restore = np.vecdot(Q, Q), inflation(block.leverage)
        exact, restore = restore == 0, np.maximum(restore, 1)
        for j in np.flatnonzero(residuals.any(axis=0) & (rows.sigma > 0)):
            spectrum = noise_spectrum(residuals[:, j], leverage)
            B = fft.idct(Q.T * spectrum.amplitude, norm="ortho", overwrite_x=True).T
            z = fft.idct(residuals[:, j] / spectrum.amplitude, norm="ortho")
            z[exact] = 1  # a row that is fitted exactly is given the average noise
            own, own_squares = np.zeros((2, len(u)))
            for some in row_blocks(len(B), len(u)):
                shares = (B[some] @ u[:, first:].T) ** 2
                own += shares.sum(axis=0)
                own_squares += restore[some] @ shares**2
            lone = (Q[spectrum.lines] * spectrum.amplitude[spectrum.lines, None]) @ u[:, first:].T
            own_squares += (lone**4).sum(axis=0)
            B *= (z * np.sqrt(restore))[:, None]
            matrices[j, first:, first:] += B.T @ B
            total[j] += own / rows.sigma[j] ** 2
            squares[j] += (own_squares + own**2 / spectrum.df) / rows.sigma[j] ** 4
            log_odds[j] += spectrum.log_odds
    dfs = [satterthwaite(total[j], squares[j], rows.df) for j in range(k)]
    return [Meat(matrices[j], dfs[j], rows.df, "serial", _ASSUMPTION) for j in range(k)], log_odds


def _cosines(columns: Array) -> Array:
    return fft.dct(columns.T, norm="ortho").T


def _stretches(rows: Rows, blocks: Iterable[RowBlock]) -> Iterator[RowBlock]:
    """The rows in as few stretches of about equal length as memory allows."""
    n, width = rows.design.rows, len(rows.fit.basis.independent) + 1
    count = min(n * width // _HELD, n // (8 * width)) + 1
    seen = 0

    def stretch_of(block: RowBlock) -> int:
        nonlocal seen
        seen += len(block.Q)
        return (seen - len(block.Q)) * count // n

    return (joined(list(own)) for _, own in groupby(blocks, stretch_of))
