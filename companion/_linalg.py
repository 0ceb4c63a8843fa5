"""Triangular inverses from NumPy's matrix products.

NumPy and SciPy each bring a BLAS with its own threads, and a loop that alternates between the two
runs several times slower than it would on one core. NumPy has no triangular inverse, so here is
one. SciPy sees only blocks too small to wake its threads.
"""

import numpy as np
from scipy.linalg import lapack

from companion._types import Array

#: OpenBLAS inverts a triangle of up to this many rows in the calling thread.
_UNTHREADED = 64


def invert_lower(lower: Array) -> Array:
    """The inverse of a lower triangular matrix with no zero on its diagonal.

    The inverse of ``[[A, 0], [B, C]]`` is ``[[A⁻¹, 0], [−C⁻¹BA⁻¹, C⁻¹]]``.
    """
    if len(lower) <= _UNTHREADED:
        return lapack.dtrtri(lower.T)[0].T
    half, inverse = len(lower) // 2, np.zeros(lower.shape)
    first = inverse[:half, :half] = invert_lower(lower[:half, :half])
    second = inverse[half:, half:] = invert_lower(lower[half:, half:])
    inverse[half:, :half] = -second @ (lower[half:, :half] @ first)
    return inverse
