"""Cholesky factors and triangular inverses from NumPy's matrix products.

Only NumPy's BLAS keeps its threads during a fit (see ``_threads``). NumPy has no triangular
routines, so they are built here from blocks, and SciPy sees only vectors and small triangles.
"""

import numpy as np
from scipy.linalg import blas, lapack

from companion._types import Array

#: OpenBLAS inverts a triangle of up to this many rows in the calling thread.
_BLOCK = 64


def cholesky(matrix: Array) -> Array:
    """The lower Cholesky factor of a positive definite matrix, which may be overwritten.

    A large one is factorised in place, a block of columns at a time, to spare two copies of it.
    """
    if len(matrix) <= 8 * _BLOCK:
        return np.asarray(np.linalg.cholesky(matrix), dtype=float)
    for start in range(0, len(matrix), _BLOCK):
        own = slice(start, stop := start + _BLOCK)
        panel: Array = matrix[start:, own] - matrix[start:, :start] @ matrix[own, :start].T
        matrix[own, own] = root = cholesky(panel[:_BLOCK])
        matrix[stop:, own] = panel[_BLOCK:] @ invert_lower(root).T
        matrix[own, stop:] = 0
    return matrix


def invert_lower(lower: Array) -> Array:
    """The inverse of a lower triangular matrix with no zero on its diagonal."""
    if len(lower) <= _BLOCK:
        return lapack.dtrtri(lower.T)[0].T
    inverse = lower.copy()
    _invert_in_place(inverse)
    return inverse


def _invert_in_place(lower: Array) -> None:
    """The inverse of ``[[A, 0], [B, C]]`` is ``[[A⁻¹, 0], [−C⁻¹BA⁻¹, C⁻¹]]``."""
    if len(lower) <= _BLOCK:
        lower[:] = invert_lower(lower)
        return
    half = len(lower) // 2
    first, second = lower[:half, :half], lower[half:, half:]
    _invert_in_place(first)
    _invert_in_place(second)
    lower[half:, :half] = -second @ (lower[half:, :half] @ first)


def solve_lower(lower: Array, vector: Array, transposed: bool = False) -> Array:
    """``L⁻¹v``, or ``L⁻ᵀv`` if ``transposed``, for a lower triangular matrix L."""
    return blas.dtrsv(lower.T, vector, trans=not transposed)
