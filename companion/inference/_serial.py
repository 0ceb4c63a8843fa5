"""The sandwich for noise that is correlated in time, and whose size may vary too.

Write the noise as ``ε = Lz``, where the filter L has the root of the noise's spectrum as its gain,
and z is uncorrelated. Then ``Qᵀε = Bᵀz`` with ``B = LᵀQ``, so the sandwich for independent rows
applies to the filtered columns B and the whitened residuals:

    M = Σ bᵢbᵢᵀ·zᵢ²/(1 − hᵢ).

For white noise this is HC2 again. The doubt about the spectrum costs further degrees of freedom.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy import fft

from companion._design.summaries import column_squares
from companion._limits import row_blocks
from companion._types import Array
from companion.inference._least_squares import Meat, unit_rows
from companion.inference._order import time_order
from companion.inference._robust import satterthwaite, sums_of_shares
from companion.inference._rows import Rows, inflation, stretches
from companion.inference._spectrum import Spectrum, noise_spectrum

#: A series with more entries than this (256 MB) is cut into stretches, taken as independent.
_HELD = 2**25
_ASSUMPTION = "Serial errors, which allow noise that is unequal and correlated in time"


class Stretch(NamedTuple):
    """Consecutive rows of a fit, along cosines."""

    Q: Array  # (columns, frequencies) without a first column of zeros
    residuals: Array  # (k, frequencies)
    restore: Array  # the inflation of each row
    spectra: dict[int, Spectrum]  # of each target that has any noise


class SerialNoise:
    """A fit's rows in order of time, in as few stretches as memory allows."""

    def __init__(self, rows: Rows) -> None:
        n, width = rows.design.rows, len(rows.fit.basis.independent) + 1
        self._rows, self._count = rows, min(n * width // _HELD, n // (8 * width)) + 1
        self._first = int(not rows.design.intercept or rows.absorbed is not None)
        self._held = list(self._read()) if self._count == 1 else None

    def log_odds(self) -> Array:
        """The log odds that each target's noise is correlated."""
        log_odds = np.zeros(self._rows.design.k)
        for stretch in self._held or self._read():
            log_odds[list(stretch.spectra)] += [one.log_odds for one in stretch.spectra.values()]
        return log_odds

    def meats(self) -> list[Meat]:
        """The meat of each target."""
        rows, k, first = self._rows, self._rows.design.k, self._first
        u = unit_rows(rows.bread.of_weights)
        matrices, u = np.zeros((k, u.shape[1], u.shape[1])), u[:, first:]
        total, squares = np.zeros((2, k, len(u)))
        for Q, residuals, inflated, spectra in self._held or self._read():
            restore = np.maximum(inflated, 1)
            for j, (amplitude, df, lines, _) in spectra.items():
                B = fft.idct(Q * amplitude, norm="ortho", overwrite_x=True)
                z = fft.idct(residuals[j] / amplitude, norm="ortho")
                z[inflated == 0] = 1  # a row that is fitted exactly is given the average noise
                parts = row_blocks(len(z), len(u))
                own, own_squares = np.sum(
                    [sums_of_shares(u, B.T[some], restore[some]) for some in parts], axis=0
                )
                own_squares += ((u @ Q[:, lines] * amplitude[lines]) ** 4).sum(axis=1)
                B *= z * np.sqrt(restore)
                matrices[j, first:, first:] += B @ B.T
                total[j] += own / rows.sigma[j] ** 2
                squares[j] += (own_squares + own**2 / df) / rows.sigma[j] ** 4
        dfs = [satterthwaite(total[j], squares[j], rows.df) for j in range(k)]
        return [Meat(matrices[j], dfs[j], rows.df, "serial", _ASSUMPTION) for j in range(k)]

    def _read(self) -> Iterator[Stretch]:
        rows = self._rows
        blocks = (block[1:] for block in rows.blocks(time_order(rows.design)))
        for Q, E, own_leverage in stretches(blocks, rows.design.rows, self._count):
            Q = fft.dct(Q.T[self._first :], norm="ortho", overwrite_x=True)
            E = fft.dct(E.T, norm="ortho")
            leverage, noisy = column_squares(Q), np.flatnonzero(E.any(axis=1) & (rows.sigma > 0))
            spectra = {j: noise_spectrum(E[j], leverage) for j in noisy.tolist()}
            yield Stretch(Q, E, inflation(own_leverage), spectra)
