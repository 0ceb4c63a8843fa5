"""Two forms of the squared error ``½·wᵀGw − cᵀw``, for columns of at most unit length."""

from functools import cached_property

import numpy as np

from companion._design import Factor, Moments
from companion._types import Array, Indices


class Gram:
    """The loss of one target at a time, from the Gram matrix."""

    c: Array

    def __init__(self, moments: Moments, scale: Array) -> None:
        self.gram = moments.xx * scale
        self.gram *= scale[:, None]
        self._products = moments.xy * scale[:, None]

    def for_target(self, target: int) -> "Gram":
        self.c = self._products[:, target].copy()
        return self

    def block(self, rows: Indices, columns: Indices) -> Array:
        """A block of G."""
        return self.gram.take(rows, axis=0).take(columns, axis=1)

    def gradient(self, columns: Indices, weights: Array) -> Array:
        """``c − Gw``, where w has these weights at these columns and is zero elsewhere."""
        return self.c - _combination(self.gram, columns, weights)


class Rows:
    """The same from a factor, which is more accurate and, for wide data, smaller."""

    c: Array

    def __init__(self, factor: Factor, scale: Array) -> None:
        self.columns = np.multiply(factor.root.T, scale[:, None], order="C")
        self._targets = factor.target

    def for_target(self, target: int) -> "Rows":
        self.target = self._targets[:, target]
        self.c = self.columns @ self.target
        return self

    @cached_property
    def _gram(self) -> Array:
        return self.columns @ self.columns.T

    def block(self, rows: Indices, columns: Indices) -> Array:
        if self.columns.shape[1] < len(self.columns):
            return self.columns[rows] @ self.columns[columns].T
        return self._gram.take(rows, axis=0).take(columns, axis=1)

    def residual(self, columns: Indices, weights: Array) -> Array:
        return self.target - _combination(self.columns, columns, weights)

    def gradient(self, columns: Indices, weights: Array) -> Array:
        return self.columns @ self.residual(columns, weights)


def _combination(matrix: Array, rows: Indices, weights: Array) -> Array:
    """``weights @ matrix[rows]``, with no copy if those are many of the rows."""
    if 4 * len(rows) < len(matrix):
        return weights @ matrix.take(rows, axis=0)
    return np.bincount(rows, weights, len(matrix)) @ matrix
