"""Sums and products to about 90 bits, from float64 operations that commit no rounding error.

Results are pairs ``(high, low)`` whose exact sum is the value.
"""

import numpy as np

from companion._types import Array

#: A matrix is cut after 36 bits and its thin partner into pieces of 5 bits and a sign. Their
#: products have 41 bits, so 2¹² of them sum exactly in any order.
_CUT, _PIECES, _EXACT_TERMS = 2.0**-36, 2.0 ** -np.arange(5, 36, 6)[:, None, None], 2**12


def two_sum(a: Array, b: Array) -> tuple[Array, Array]:
    """``a + b`` rounded, and the rounding error (Knuth)."""
    total = a + b
    from_b = total - a
    return total, (a - (total - from_b)) + (b - from_b)


def two_product(a: Array, b: Array) -> tuple[Array, Array]:
    """``a · b`` rounded, and the rounding error (Dekker)."""
    (a_high, a_low), (b_high, b_low), product = _halves(a), _halves(b), a * b
    return product, a_high * b_high - product + a_high * b_low + a_low * b_high + a_low * b_low


def power_of_two_above(size: Array) -> Array:
    """A scale that divides without rounding and leaves values of this size below one."""
    return np.ldexp(1.0, np.frexp(size)[1])


def split(matrix: Array, scale: Array | float) -> tuple[Array, Array]:
    """The leading bits and the rest, of entries no larger than ``scale``, a power of two."""
    leading = _round_to(matrix, _CUT * scale)
    return leading, matrix - leading


def split_product(
    thin: Array, leading: Array, rest: Array, scale: Array | float = 1.0, trace: Array | float = 0.0
) -> tuple[Array, Array]:
    """``thin @ (leading + rest)`` at the speed of BLAS, for the two parts that ``split`` gives.

    If the parts were split with a scale for each of their rows, ``scale`` must give it.
    ``trace`` is a further part of ``thin``, too small to survive being added to it.
    """
    size = power_of_two_above(abs(thin * scale).max(axis=1, keepdims=True))
    rounded = _round_to(thin, _PIECES * size / scale)
    small = [thin - rounded[-1], np.broadcast_to(trace, thin.shape)]
    pieces = np.concatenate([rounded[:1], rounded[1:] - rounded[:-1], small])
    flat = pieces.reshape(-1, len(leading))
    stretches = (slice(i, i + _EXACT_TERMS) for i in range(0, len(leading), _EXACT_TERMS))
    exact = np.concatenate([flat[:, terms] @ leading[terms] for terms in stretches])
    high, low = exact_sum(exact.reshape(-1, len(thin), leading.shape[1]))
    return two_sum(high, low + thin @ rest)


def exact_sum(terms: Array) -> tuple[Array, Array]:
    """The sum along the first axis. Rounded to a common step, the terms add with no error."""
    common = _round_to(terms, 2.0**-50 * power_of_two_above(abs(terms).sum(axis=0)))
    return common.sum(axis=0), (terms - common).sum(axis=0)


def _round_to(values: Array, step: Array | float) -> Array:
    offset = 1.5 * 2.0**52 * step
    rounded = values + offset
    rounded -= offset
    return rounded


def _halves(values: Array) -> tuple[Array, Array]:
    spread = (2.0**27 + 1) * values
    high = spread - (spread - values)
    return high, values - high
