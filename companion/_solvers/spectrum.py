"""A design's singular directions, in which a ridge penalty acts on each one separately.

With ``X = U·S·Vᵀ``, ridge at the total penalty t is ``w = V·diag(1/(s² + t))·VᵀXᵀy``. V and s²
are the eigenvectors and eigenvalues of XᵀX, which is the quick way to them. Where that would lose
the small ones to rounding, they come from the SVD of the design's factor.
"""

from typing import NamedTuple

import numpy as np
from scipy import linalg
from scipy.linalg import lapack

from companion._design import GRAM_LIMIT, Design, Factor, Moments
from companion._design.summaries import cholesky, column_squares
from companion._solvers.rank import ColumnRank, column_rank
from companion._types import Array


class Spectrum(NamedTuple):
    """``XᵀX = V·diag(s²)·Vᵀ``, largest first. Directions with s = 0 may be left out."""

    squares: Array  # (r,) s²
    directions: Array  # (p, r) V
    products: Array  # (r, k) VᵀXᵀY
    means: Moments | Factor
    basis: ColumnRank | None = None  # if the directions come from the rank decision
    left: Array | None = None  # (r, r) the left singular vectors of that root, or of wide data
    rows: Array | None = None  # (r, p) only in a dual spectrum, where V is rowsᵀ·directions

    def ridge(self, penalty: float | Array) -> Array:
        """The weights (p, k) for a total penalty, ``weight·alpha``: one, or one per target."""
        return self.weights((self.products / (self.squares[:, None] + penalty)).T[None])[0]

    def ridge_fits(self, penalties: Array) -> tuple[Array, Array]:
        """Weights (penalties, p, k) and intercepts, at total penalties (penalties, [k])."""
        coefs = self.weights(
            self.products.T / (self.squares + penalties.reshape(len(penalties), -1, 1))
        )
        return coefs, self.means.intercept(coefs)

    def weights(self, coordinates: Array) -> Array:
        """The weights (fits, p, k) that have these coordinates (fits, k, r) along V."""
        count, k, r = coordinates.shape
        flat = coordinates.reshape(count * k, r) @ self.directions.T
        flat = flat if self.rows is None else flat @ self.rows
        return flat.reshape(count, k, -1).transpose(0, 2, 1)

    def whitener(self) -> Array:
        """A matrix (p, r) that turns the rows of X into those of U, whatever the units."""
        if self.basis is None or self.left is None:
            return self.directions / np.sqrt(self.squares)
        whitener = np.zeros(self.directions.shape)
        whitener[self.basis.independent] = self.basis.inverse @ self.left
        return whitener


def gram_spectrum(design: Design, count: int | None = None) -> Spectrum:
    """The spectrum from the Gram matrix alone. Each s² is off by the rounding of the largest."""
    moments = design.moments
    squares, directions = _eigen(moments.xx, count)
    return Spectrum(squares, directions, directions.T @ moments.xy, moments)


def _dual_spectrum(design: Design, count: int | None) -> Spectrum | None:
    """The spectrum of wide data with independent rows, sparing the cost of forming V; or None."""
    factor, df = design.qr, design.n - design.intercept
    if df < 1:
        return None
    gram, count = factor.root @ factor.root.T, min(count or df, df)
    lost = count == len(gram) and cholesky(gram)[1] > len(gram) * GRAM_LIMIT  # a quick first look
    if not lost:
        squares, left = _eigen(gram, count)
    if not lost and squares[0] < GRAM_LIMIT * squares[-1]:
        rows, directions = factor.root, left / np.sqrt(squares)
    elif _alike(factor.norms**2):
        # The weak directions would cancel as sums of the rows, so they are sums of orthonormal
        # ones instead. With rootᵀ = QR, the small triangle Rᵀ has the same U and s.
        rotation, triangle = linalg.qr(factor.root.T, mode="economic", check_finite=False)
        left, singular, right = linalg.svd(triangle.T, check_finite=False)
        left, squares = left[:, :count], singular[:count] ** 2
        rows, directions = rotation.T, right[:count].T
    else:
        return None
    if squares[-1] <= rounding_square(design):
        return None
    products = np.sqrt(squares)[:, None] * (left.T @ factor.target)
    return Spectrum(squares, directions, products, factor, left=left, rows=rows)


def spectrum(design: Design, least_penalty: float = 0.0, count: int | None = None) -> Spectrum:
    """The spectrum, accurate enough for every total penalty from ``least_penalty`` up.

    With ``count``, only so many leading directions are needed, and the rest may be left out.
    """
    compact = compact_spectrum(design, least_penalty, count=count)
    if compact.rows is None:
        return compact
    directions = compact.rows.T @ compact.directions
    return Spectrum(compact.squares, directions, compact.products, compact.means)


def compact_spectrum(
    design: Design, least_penalty: float = 0.0, limit: float = GRAM_LIMIT, count: int | None = None
) -> Spectrum:
    """The same, left in its dual form where wide data have one.

    Weights computed from it may lose as many digits as ``limit`` has.
    """
    if not design.wide:
        fast = gram_spectrum(design, count)
        resolved = fast.squares[-1] + least_penalty
        if fast.squares[0] < limit * resolved and resolved > rounding_square(design):
            return fast
    elif dual := _dual_spectrum(design, count):
        return dual
    basis = column_rank(design)
    left, singular, directions = _svd(basis.full_root())
    products = singular[:, None] * (left.T @ basis.target)
    return Spectrum(singular**2, directions, products, design.factor, basis, left)


def rounding_square(design: Design) -> float:
    """The largest squared singular value that could be an effect of the input's rounding."""
    summary = design.summary
    rounding = design.rounding(summary)[summary.norms > 0]
    return float(rounding @ rounding)


def _eigen(gram: Array, count: int | None) -> tuple[Array, Array]:
    """The ``count`` largest eigenvalues, or all, in descending order; and their eigenvectors."""
    size, values = len(gram), np.empty(0)
    if count and 5 * count < size:
        values, vectors = linalg.eigh(gram, subset_by_index=(size - count, size - 1))
    if len(values) != count:  # many are wanted, or that search could not split a cluster
        values, vectors = np.linalg.eigh(gram)
    return np.maximum(values[::-1][:count], 0), np.ascontiguousarray(vectors[:, ::-1][:, :count])


def _alike(squares: Array) -> bool:
    """Whether columns of these squared lengths are in like units, so that a plain SVD will do."""
    return bool(squares.max() < GRAM_LIMIT * squares.min(where=squares > 0, initial=np.inf))


def _svd(root: Array) -> tuple[Array, Array, Array]:
    """U, s and V of a matrix of full row rank, with small s accurate whatever the units."""
    if not len(root) or _alike(column_squares(root)):
        left, singular, right = linalg.svd(root, full_matrices=False, check_finite=False)
        return left, singular, right.T
    # Jacobi's method with row and column pivoting: slower, but blind to the scale of columns.
    singular, right, left, work, _, _ = lapack.dgejsv(root.T, joba=2, jobr=0, jobp=1)
    return left, singular * (work[0] / work[1]), right
