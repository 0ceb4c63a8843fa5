"""The Gaussian posterior of the weights, under a prior for each term.

With the prior ``N(0, σ²P⁻¹)``, the posterior mean is ``(XᵀX + P)⁻¹Xᵀy`` and its covariance is
``σ²(XᵀX + P)⁻¹``. The precision P has a block for each term, and is zero between terms.
"""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from companion._linalg import cholesky, solve_lower
from companion._types import EPS, Array, Indices
from companion.bayes.evidence import NOISE_FLOOR
from companion.bayes.likelihood import Curvature, Likelihood


class Gram(NamedTuple):
    """``XᵀX``, ``Xᵀy`` and ``yᵀy`` for one target. y and the columns have lengths near one."""

    xx: Array
    xy: Array
    yy: float
    df: int
    size: float = 0  # of the entries from which these were left by subtraction, if they were

    def likelihood(self, known: Curvature | None = None) -> Likelihood:
        """The same problem, as a stack of one. The factors of ``XᵀX`` may be known already."""
        curvature = known or Curvature(self.xx[None])
        return Likelihood(curvature, self.xy[None], np.array([self.yy]), self.df)


class Precision(NamedTuple):
    """One block of P: the Kronecker product of a matrix across inputs and one along the lags."""

    across: Array
    along: Array

    @property
    def width(self) -> int:
        """The number of weights."""
        return len(self.across) * len(self.along)

    def times(self, w: Array) -> Array:
        """The block times the weights in the last axis of w, or in its last two."""
        matrices = w.reshape(-1, len(self.across), len(self.along))
        return (self.across @ matrices @ self.along).reshape(w.shape)

    def add_to(self, matrix: Array, columns: Indices) -> None:
        """Add the block to those rows and columns of a matrix, one input at a time."""
        unbroken = (np.diff(columns) == 1).all()
        own = slice(columns[0], columns[-1] + 1) if unbroken else columns
        for row, rows in zip(self.across, columns.reshape(len(self.across), -1), strict=True):
            block = row[:, None] * self.along[:, None]
            matrix[rows[0] : rows[-1] + 1, own] += block.reshape(len(rows), -1)


class Mean(NamedTuple):
    """The posterior mean, which minimises ``‖y − Xw‖² + wᵀPw``, and that minimum."""

    coef: Array
    loss: float


def penalised_root(
    gram: Gram, precisions: Sequence[Precision], places: Iterable[Indices] | None = None
) -> Array:
    """The lower Cholesky factor of ``XᵀX + P``. The blocks are consecutive, or where listed."""
    stops = np.cumsum([own.width for own in precisions])
    columns = list(places or np.split(np.arange(stops[-1]), stops[:-1]))

    def system() -> Array:
        total = gram.xx.copy()
        for precision, own in zip(precisions, columns, strict=True):
            precision.add_to(total, own)
        return total

    return safe_root(system, gram.size)


def safe_root(fresh_matrix: Callable[[], Array], size: Array | float) -> Array:
    """The lower Cholesky factor of a matrix, with enough added to outweigh rounding errors.

    Each attempt overwrites the matrix, so ``fresh_matrix`` builds a new one. ``size`` is that of
    any entries from which its diagonal was left by subtraction, as their errors are still in it.
    """
    for jitter in (4 * EPS * 100.0**power for power in range(7)):
        diagonal = np.einsum("jj->j", matrix := fresh_matrix())
        diagonal += jitter * len(matrix) * (diagonal + size)
        with suppress(np.linalg.LinAlgError):  # whitening can cancel many digits of a singular XᵀX
            return cholesky(matrix)
    raise np.linalg.LinAlgError("The penalised Gram matrix is not positive definite.")


def posterior_mean(gram: Gram, root: Array) -> Mean:
    """Solve for the mean, given the Cholesky factor of ``XᵀX + P``."""
    rotated = solve_lower(root, gram.xy)
    loss = max(gram.yy - float(rotated @ rotated), 0) + NOISE_FLOOR * gram.df
    return Mean(solve_lower(root, rotated, transposed=True), loss)


def unshrunk(gram: Gram, root: Array) -> Array:
    """Refit the residuals for as long as the steps shorten, which leads to least squares."""
    coef, last = np.zeros(len(root)), np.inf
    while True:
        step = posterior_mean(gram._replace(xy=gram.xy - gram.xx @ coef), root).coef
        if not (size := float(np.linalg.norm(step))) < 0.95 * last:
            return coef
        coef, last = coef + step, size


def penalised_times(gram: Gram, precisions: Sequence[Precision], w: Array) -> Array:
    """``(XᵀX + P)·w``, for consecutive blocks of P."""
    product, stop = gram.xx @ w, 0
    for precision in precisions:
        own = slice(stop, stop := stop + precision.width)
        product[own] += precision.times(w[own])
    return product


def refined_mean(
    gram: Gram,
    precisions: Sequence[Precision],
    start: Array,
    rough_inverse: Callable[[Array], Array],
    tolerance: float,
) -> Mean:
    """The mean by conjugate gradients, to within ``tolerance`` squared standard errors in all.

    ``rough_inverse`` multiplies by something like the inverse of ``XᵀX + P``. Where it is so poor
    that the steps have cost as much as a Cholesky factor would, that factor is used.
    """
    w, direction, before = start, np.zeros(len(start)), np.inf
    gradient = gram.xy - penalised_times(gram, precisions, w)
    for _ in range(len(w) // 12):  # a step costs about 4p² operations, and the factor p³/3
        step = rough_inverse(gradient)
        gain, loss = float(gradient @ step), gram.yy - float(w @ (gram.xy + gradient))
        if 0 <= gain < tolerance * loss / gram.df:
            return Mean(w, loss + NOISE_FLOOR * gram.df)
        direction = step + gain / before * direction
        change = penalised_times(gram, precisions, direction)
        if min(gain, curvature := float(direction @ change)) <= 0:  # rounding has won
            break
        w, gradient = w + gain / curvature * direction, gradient - gain / curvature * change
        before = gain
    return posterior_mean(gram, penalised_root(gram, precisions))


def distance(gram: Gram, precisions: Sequence[Precision], new: Mean, old: Mean) -> float:
    """How many squared standard errors, in all, the weights have moved.

    A change in the noise variance counts as well. It changes every weight's signal-to-noise ratio,
    whose logarithm is known to within √2. With no precisions, the fitted values are compared.
    """
    step, drift = new.coef - old.coef, np.log(new.loss / old.loss)
    moved = step @ penalised_times(gram, precisions, step) * gram.df / new.loss
    return float(moved + len(step) * drift**2 / 2)
