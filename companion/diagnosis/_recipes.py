"""Recognise, from a sample of the rows, the columns that were made by multiplying others."""

import numpy as np

from companion._types import Array, Indices

#: Two numbers are the same if they agree to the precision of float32.
_SAME = 1e-6
_EXPONENTS = np.arange(2, 7)


def powers(sample: Array, columns: Indices) -> dict[int, int]:
    """Each of ``columns`` that is a multiple of a power of another, with that other."""
    values = _scaled(sample[:, columns])
    # The few rows that are tried first rule out nearly every pair.
    head = values[:4]
    raised = head[:, :, None, None] ** _EXPONENTS
    possible = (abs(abs(raised) - abs(head)[:, None, :, None]) < _SAME).all(axis=0)
    found: dict[int, int] = {}
    for base, power, k in np.argwhere(possible).tolist():
        x = values[:, base]
        if len(np.unique(abs(x))) > 2 and _proportional(x ** _EXPONENTS[k], values[:, power]):
            found.setdefault(int(columns[power]), int(columns[base]))
    return {power: _first_base(found, base) for power, base in found.items()}


def _first_base(found: dict[int, int], base: int) -> int:
    return _first_base(found, found[base]) if base in found else base


def products(sample: Array, columns: Indices) -> dict[int, tuple[int, int]]:
    """Each of ``columns`` that is a multiple of the product of two columns, with those two.

    One of the two must be among ``columns``, or a factor of another of them.
    """
    found: dict[int, tuple[int, int]] = {}
    while True:
        known = np.array(sorted({*columns.tolist(), *(j for two in found.values() for j in two)}))
        rest = (j for j in columns.tolist() if j not in found)
        if not (new := {j: two for j in rest if (two := _factors(sample, j, known))}):
            return found
        found |= new


def _factors(sample: Array, product: int, columns: Indices) -> tuple[int, int] | None:
    """One of ``columns`` and any other column, whose product is a multiple of ``product``."""
    result = sample[:, product]
    order = np.argsort(abs(result))
    top, other = sample[order[-1]], sample[order[-1 - np.count_nonzero(result) // 2]]
    with np.errstate(all="ignore"):
        ratios = other / top
        possible = abs(ratios[columns, None] * ratios / ratios[product] - 1) < 10 * _SAME
    for place, second in np.argwhere(possible).tolist():
        first = int(columns[place])
        x, z = sample[:, first], sample[:, second]
        copy = first == second or _proportional(x, result) or _proportional(z, result)
        if not copy and _proportional(_scaled(x) * _scaled(z), result):
            return first, second
    return None


def slope_by_level(sample: Array, product: int, dummies: Indices, numbers: Indices) -> int | None:
    """One of ``numbers`` of which ``product`` is a different multiple in each level of a factor."""
    result, x = sample[:, product], sample[:, numbers]
    levels = np.unique(sample[:, dummies], axis=0, return_inverse=True)[1].ravel()
    if not result.any() or levels.max() >= len(sample) // 2:
        return None
    member = levels == np.arange(levels.max() + 1)[:, None]
    squares = member @ x**2
    slopes = member @ (x * result[:, None]) / np.where(squares > 0, squares, 1)
    fits = abs(slopes[levels] * x - result[:, None]).max(axis=0) < _SAME * abs(result).max()
    for j in numbers[fits].tolist():
        if not _proportional(sample[:, j], result):
            return j
    return None


def _scaled(values: Array) -> Array:
    """Columns whose largest entry has size one, unless they are zero."""
    largest = abs(values).max(axis=0)
    return values / np.where(largest > 0, largest, 1)


def _proportional(u: Array, v: Array) -> bool:
    u, v = _scaled(u), _scaled(v)
    return bool(u.any() and min(abs(u - v).max(), abs(u + v).max()) < _SAME)
