"""Cholesky factors and triangular solves from NumPy's matrix products.

Only NumPy's BLAS keeps its threads during a fit (see ``_threads``). NumPy has no triangular
routines, so they are built here from blocks, and SciPy sees only vectors and one block at a time.
"""

import numpy as np
from scipy.linalg import blas, lapack

from companion._types import Array

#: OpenBLAS inverts a triangle of up to this many rows in the calling thread.
_BLOCK = 64


def blocks(size: int) -> list[slice]:
    """Cut so many rows or columns into blocks."""
    return [slice(start, start + _BLOCK) for start in range(0, size, _BLOCK)]


def cholesky(matrix: Array) -> Array:
    """The lower Cholesky factor of a positive definite matrix, which may be overwritten.

    Only the lower triangle is read. A large matrix is factorised in place, by blocks of columns.
    """
    if len(matrix) <= 2 * _BLOCK:
        return np.asarray(np.linalg.cholesky(matrix), dtype=float)
    for own in blocks(len(matrix)):
        start, stop = own.start, own.stop
        panel: Array = matrix[start:, :start] @ matrix[own, :start].T
        np.subtract(matrix[start:, own], panel, out=panel)
        matrix[own, own] = root = cholesky(panel[:_BLOCK])
        matrix[stop:, own] = _substitute(root, panel[_BLOCK:].T).T
        matrix[own, stop:] = 0
    return matrix


def invert_lower(lower: Array, overwrite: bool = False) -> Array:
    """The inverse of a lower triangular matrix with no zero on its diagonal.

    The inverse of ``[[A, 0], [B, C]]`` is ``[[A⁻¹, 0], [−C⁻¹BA⁻¹, C⁻¹]]``. C grows from the last
    block upwards, and the products with it pass over its zeros.
    """
    if len(lower) <= _BLOCK:
        return lapack.dtrtri(lower.T)[0].T
    lower, parts = lower if overwrite else lower.copy(), blocks(len(lower))
    for j, own in reversed(list(enumerate(parts))):
        lower[own, own] = inverse = invert_lower(lower[own, own])
        panel = lower[own.stop :, own] @ -inverse
        for rows in parts[j + 1 :]:
            known = lower[rows, own.stop : rows.stop]
            np.matmul(known, panel[: known.shape[1]], out=lower[rows, own])
    return lower


def whiten(covariances: Array) -> tuple[Array, Array]:
    """``L⁻¹`` and the log determinant of each matrix ``LLᵀ`` in a stack, which is overwritten."""
    for own in covariances:
        own[:] = invert_lower(cholesky(own), overwrite=True)
    return covariances, -2 * np.log(covariances.diagonal(0, 1, 2)).sum(axis=1)


def solve_lower(lower: Array, vector: Array, transposed: bool = False) -> Array:
    """``L⁻¹v``, or ``L⁻ᵀv`` if ``transposed``, for a lower triangular matrix L."""
    return blas.dtrsv(lower.T, vector, trans=not transposed)


def solve_columns(lower: Array, matrix: Array) -> Array:
    """``L⁻¹B`` for a matrix B, by forward substitution."""
    solved = np.empty(matrix.shape)
    for own in blocks(len(lower)):
        left = matrix[own] - lower[own, : own.start] @ solved[: own.start]
        solved[own] = _substitute(lower[own, own], left)
    return solved


def _substitute(lower: Array, matrix: Array) -> Array:
    """``L⁻¹B`` for one block L. A product with the inverse would lose far more digits."""
    return blas.dtrsm(1, lower.T, matrix.T, side=1).T
