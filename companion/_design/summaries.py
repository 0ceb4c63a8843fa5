"""The two summaries of a design, and the rule that chooses between them.

In both, X (p columns) and Y (k targets) are centred if the model has an intercept, and each
row is multiplied by the square root of its weight. Without an intercept the means are zero.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.linalg import lapack

from companion._types import Array

#: Solving from a Gram matrix loses as many digits as its condition number has. Past this
#: condition number, of the penalised system with unit diagonal, solvers go back to the rows.
GRAM_LIMIT = 1e6
#: A shortcut may copy a table of up to this many entries (256 MB), or read it dozens of times.
IN_MEMORY = 2**25


def column_squares(matrix: Array) -> Array:
    """The sum of squares of each column."""
    return np.einsum("ij,ij->j", matrix, matrix)


def unit_columns(matrix: Array) -> Array:
    """The columns of a matrix, or of each in a stack, scaled to length one unless they are zero."""
    lengths = np.linalg.norm(matrix, axis=-2, keepdims=True)
    return matrix / np.where(lengths > 0, lengths, 1)


@dataclass
class Summary:
    """What both summaries share: the means, and the intercept that follows from them."""

    x_mean: Array  # (p,)
    y_mean: Array  # (k,)

    def intercept(self, coef: Array) -> Array:
        """The best intercepts (..., k) for weights (..., p, k)."""
        return self.y_mean - self.x_mean @ coef


@dataclass
class Moments(Summary):
    """Sums of products: fast to compute, but they square the condition number."""

    xx: Array  # (p, p) XᵀX
    xy: Array  # (p, k) XᵀY
    yy: Array  # (k,) the diagonal of YᵀY

    @cached_property
    def norms(self) -> Array:
        """The length of each column of X."""
        return np.sqrt(np.maximum(self.xx.diagonal(), 0))


@dataclass
class Factor(Summary):
    """A small problem with the same loss: ``‖Y − Xw‖² = ‖target − root·w‖² + rss``.

    ``root`` is upper triangular if it is square. It has fewer rows than columns for wide data.
    """

    root: Array  # (r, p)
    target: Array  # (r, k)
    rss: Array  # (k,)

    @cached_property
    def norms(self) -> Array:
        """The length of each column of X."""
        return np.sqrt(column_squares(self.root))


def cholesky(gram: Array, penalty: float | Array = 0.0) -> tuple[Array, float]:
    """The upper Cholesky factor of ``gram + penalty·I``, and its condition number.

    The condition number is LAPACK's estimate for the matrix scaled to a unit diagonal, so it
    does not depend on units. It is infinite, and the factor useless, if there is no factor.
    """
    diagonal = gram.diagonal() + penalty
    if not diagonal.min() > 0:
        return gram, np.inf
    scale = np.sqrt(diagonal)
    unit = gram / scale
    unit /= scale[:, None]
    unit.flat[:: len(unit) + 1] = 1.0
    norm = lapack.dlange("1", unit.T)
    root, failed = lapack.dpotrf(unit.T, overwrite_a=True)
    reciprocal = 0.0 if failed else lapack.dpocon(root, norm)[0]
    root *= scale
    return root, 1 / reciprocal if reciprocal else np.inf


def spectral_condition(root: Array) -> float:
    """The ratio of the extreme eigenvalues of ``rootᵀ·root`` at unit diagonal, by the power method.

    LAPACK's estimate is in the 1-norm, and can be p times as large. Eight steps come within about
    a factor of two.
    """
    unit = root / np.sqrt(column_squares(root))
    top, bottom = np.random.default_rng(0).standard_normal((2, len(root)))
    for _ in range(8):
        top = unit @ (top / np.linalg.norm(top)) @ unit
        bottom = lapack.dpotrs(unit, bottom / np.linalg.norm(bottom))[0]
    return float(np.linalg.norm(top) * np.linalg.norm(bottom))


def triangularise(blocks: Iterable[tuple[Array, Array]], p: int, k: int) -> tuple[Array, ...]:
    """Householder QR, a block (X, Y) of rows at a time: ``root``, ``target`` and ``rss``."""
    root, target, rss = np.zeros((p, p), order="F"), np.zeros((p, k), order="F"), np.zeros(k)
    for X, Y in blocks:
        root, reflectors, scales, _ = lapack.dtpqrt(0, min(p, 16), root, X, overwrite_a=True)
        if k:
            target, rest, _ = lapack.dtpmqrt(0, reflectors, scales, target, Y, trans="T")
            rss += column_squares(rest)
    return root, target, rss
