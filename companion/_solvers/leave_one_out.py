"""Ridge regression's exact leave-one-out error at many penalties, from one pass over the rows.

With ``X = U·S·Vᵀ``, ``z = Uᵀy`` and the share ``dₖ = t/(sₖ² + t)`` that a total penalty t
removes from direction k, the error on row i of the fit without it is

    (eᵢ + Σₖ Uᵢₖ·zₖ·dₖ) / (gᵢ + Σₖ Uᵢₖ²·dₖ),

where eᵢ is the least-squares residual and the gap gᵢ is one less the row's leverage, with
the intercept and any controls in the fit. The denominator is a sum of positive terms, so it stays
accurate however small t is. A row of leverage one has eᵢ = gᵢ = 0: then t cancels, and the formula
holds at t = 0 too.
"""

from collections.abc import Iterator

import numpy as np

from companion._design import GRAM_LIMIT, Design
from companion._design.partialled import PartialledDesign
from companion._design.summaries import column_squares
from companion._limits import row_blocks
from companion._solvers.spectrum import Spectrum
from companion._types import EPS, Array, Mask

#: A gap below this has lost too many digits to subtraction, and is computed from the other rows.
_NARROW = 1e-3


def leave_one_out(design: Design, spectrum: Spectrum, penalties: Array) -> tuple[Array, Array]:
    """The mean squared error (penalties, k) and its standard error.

    ``spectrum`` must be accurate at a penalty of zero, and two rows must have positive weight.
    """
    rows = _Rows(design, spectrum)
    inverses = 1 / (spectrum.squares[:, None] + penalties)
    shares = inverses * penalties
    sums = np.zeros((2, len(penalties), design.k))

    def add(U: Array, residuals: Array, gaps: Array, factors: Array) -> None:
        for some in row_blocks(len(U), 4 * len(penalties)):
            own = U[some]
            denominators = (own * own) @ factors
            denominators += gaps[some, None]
            for target, z in enumerate(rows.z.T):
                errors = own @ (z[:, None] * factors)
                errors += residuals[some, target, None]
                errors /= denominators
                errors *= errors
                sums[0, :, target] += errors.sum(axis=0)
                sums[1, :, target] += column_squares(errors)

    def add_pinned(U: Array) -> None:
        add(U, np.zeros((len(U), design.k)), np.zeros(len(U)), inverses)

    narrow = []
    if spectrum.rows is not None and spectrum.left is not None:
        roots, scored = map(
            np.concatenate, zip(*(own[2:4] for own in _blocks(design)), strict=True)
        )
        add_pinned(_on_the_rows(design, spectrum.left, roots)[scored])
    elif len(spectrum.squares) >= design.n - design.intercept:
        for U, _, _, _ in rows:
            add_pinned(U)
    else:
        for U, residuals, gaps, free in rows:
            if (close := gaps < _NARROW).any():
                narrow.append((U[close], free[close]))
                U, residuals, gaps = U[~close], residuals[~close], gaps[~close]
            add(U, residuals, gaps, shares)
    if narrow:
        U, free = map(np.concatenate, zip(*narrow, strict=True))
        residuals, gaps = rows.from_the_others(U, free)
        pinned, exact = rows.pinned(U, gaps)
        add(U[~pinned], residuals[~pinned], gaps[~pinned], shares)
        add_pinned(exact)
    total, squares = sums / design.total_weight
    spread = np.maximum(design.n * squares / design.total_weight - total**2, 0)
    return total, np.sqrt(spread / (design.n - 1))


def _blocks(design: Design) -> Iterator[tuple[Array, Array, Array, Mask, Array]]:
    """The centred blocks; which rows are scored; and orthonormal columns for what has no penalty.

    A row of no weight is not scored. Nor is one that has a control to itself, as nothing else
    could predict it.
    """
    controls = design.control_axes() if isinstance(design, PartialledDesign) else None
    for X, Y, roots in design.centred_blocks():
        free, scored = roots[:, None] * (design.intercept / design.total_weight**0.5), roots > 0
        if controls:
            free = np.hstack([free, next(controls)])
            scored &= 1 - column_squares(free.T) > EPS**0.5
        yield X, Y, roots, scored, free


def _on_the_rows(design: Design, left: Array, roots: Array) -> Array:
    """U from the left singular vectors of a wide factor, by undoing the factor's reflection."""
    if not design.intercept:
        return left
    mirror = roots / design.total_weight**0.5
    mirror[0] += 1
    U = np.outer(mirror, -mirror[1:] @ left / mirror[0])
    U[1:] += left
    return U


class _Rows:
    """The least-squares fit, a block of weighted rows at a time."""

    def __init__(self, design: Design, spectrum: Spectrum) -> None:
        self._design, self._spectrum, self._whitener = design, spectrum, spectrum.whitener()
        self.z = spectrum.products / np.sqrt(spectrum.squares)[:, None]

    def __iter__(self) -> Iterator[tuple[Array, Array, Array, Array]]:
        """U, the residuals, the gaps and the unpenalised columns, on the rows that are scored."""
        for X, Y, _, scored, free in _blocks(self._design):
            if not scored.all():
                X, Y, free = X[scored], Y[scored], free[scored]
            U = X @ self._whitener
            yield U, Y - U @ self.z, 1 - column_squares(free.T) - column_squares(U.T), free

    def from_the_others(self, own: Array, own_free: Array) -> tuple[Array, Array]:
        """The residuals and gaps of all the narrow rows, in order, with no cancellation.

        The hat matrix has ``P² = P`` and ``P·e = 0``, so over the other rows j,
        ``Pᵢᵢ·gᵢ = Σ Pᵢⱼ²`` and ``Pᵢᵢ·eᵢ = −Σ Pᵢⱼ·eⱼ``.
        """
        squares, products = np.zeros(len(own)), np.zeros((len(own), self._design.k))
        seen = 0
        for U, residuals, gaps, free in self:
            hat = U @ own.T + free @ own_free.T
            close = np.flatnonzero(gaps < _NARROW)
            hat[close, seen + np.arange(len(close))] = 0
            seen += len(close)
            squares += column_squares(hat)
            products -= hat.T @ residuals
        leverages = column_squares(own.T) + column_squares(own_free.T)
        return products / leverages[:, None], squares / leverages

    def pinned(self, U: Array, gaps: Array) -> tuple[Mask, Array]:
        """Which rows have leverage one but for rounding, and their rows of U cleaned of it.

        Some combination c of the columns is non-zero on such a row alone, and the row of U is
        ``S·Vᵀ·c``. That form keeps the tiny entries that columns in small units call for.
        """
        design, spectrum = self._design, self._spectrum
        summary = design.summary
        norms = summary.norms[:, None]
        condition = column_squares(norms * self._whitener).sum()
        noise = 16 * EPS * max(min(condition, GRAM_LIMIT), condition**0.5)
        recipes = self._whitener @ U.T
        pinned = np.sqrt(gaps) <= noise + design.rounding(summary) @ abs(recipes)
        pinned &= U.any(axis=1)
        recipes = np.where(norms * abs(recipes) > noise, recipes, 0)[:, pinned]
        return pinned, recipes.T @ spectrum.directions * np.sqrt(spectrum.squares)
