"""The whole Gram matrix of a lag matrix, from its products with the newest lag.

Adding one to both lags of a product shifts each run of rows by a sample, which brings in one term
at its head and drops one at its tail. So the rest follows, exactly, along the diagonals.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from companion._design.runs import Runs
from companion._limits import row_blocks
from companion._types import Array, Indices


def edge_terms(x: NDArray[Any], origin: Array, runs: Runs, lags: Indices) -> tuple[Array, Array]:
    """What the products and sums of ``x − origin`` gain on reaching each of consecutive lags."""
    shape = (x.shape[1], len(lags))
    for some in row_blocks(len(runs.starts), 2 * shape[0] * shape[1]):
        times = np.concatenate([runs.starts[some], runs.stops[some]])
        edges: Array = np.zeros((len(times), *shape))
        edges[:, :, 1:] = x[times[:, None] - lags[1:]].mT - origin[:, None]
        edges[np.isnan(edges)] = 0
        edges = edges.reshape(len(times), -1)
        signed = np.repeat([1.0, -1.0], len(times) // 2)[:, None] * edges
        if not some.start:  # which spares a matrix of zeros
            products, sums = signed.T @ edges, signed.sum(axis=0)
        else:
            products += signed.T @ edges
            sums += signed.sum(axis=0)
    return products.reshape(shape + shape), sums.reshape(shape)


def shifted_products(first: Array, total: Array, xx: Array, sums: Array) -> tuple[Array, Array]:
    """``XᵀX`` and the column sums of every lag.

    ``first`` holds each column's products with the newest lag, and ``total`` that lag's sums.
    ``xx`` and ``sums`` come in as the edge terms, and are overwritten.
    """
    xx[:, :, :, 0], xx[:, 0], sums[:, 0] = first, first.transpose(2, 0, 1), total
    for lag in range(1, sums.shape[1]):
        xx[:, lag, :, 1:] += xx[:, lag - 1, :, :-1]
    return xx.reshape(sums.size, -1), np.cumsum(sums, axis=1).ravel()
