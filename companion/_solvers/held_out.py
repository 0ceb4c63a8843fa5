"""The error of fits on rows that they did not see."""

from collections.abc import Callable, Iterable
from typing import TypeAlias

import numpy as np

from companion._design import Design
from companion._design.summaries import column_squares
from companion._limits import row_blocks
from companion._types import EPS, Array

#: From some of the candidates, their weights (candidates, p, k) and intercepts (candidates, k).
Fits: TypeAlias = Callable[[slice], tuple[Array, Array]]

#: An RSS from the Gram matrix is kept if it is this many times its worst rounding error.
_MARGIN = 1e6


def cross_validate(
    splits: Iterable[tuple[Design, Design]], train: Callable[[Design], Fits], candidates: int
) -> tuple[Array, Array]:
    """The mean squared error (candidates, k) over all held-out rows, and its standard error.

    The standard error comes from the spread between the folds, each counted by its weight.
    """
    sums, sizes = [], []
    for training, test in splits:
        fits, batches = train(training), row_blocks(candidates, test.p * test.k)
        sums.append(np.concatenate([held_out_rss(test, *fits(some)) for some in batches]))
        sizes.append(test.total_weight)
    rss, weights = np.array(sums), np.array(sizes)[:, None, None]
    errors = rss.sum(axis=0) / weights.sum()
    if len(rss) == 1:
        return errors, normal_stderr(errors, test.n)
    spread = (weights * (rss / weights - errors) ** 2).sum(axis=0) / weights.sum()
    return errors, np.sqrt(spread / (len(rss) - 1))


def normal_stderr(errors: Array, n: int) -> Array:
    """The standard error of a mean of n squared normal errors."""
    return errors * (2 / n) ** 0.5


def held_out_rss(test: Design, coefs: Array, intercepts: Array) -> Array:
    """The weighted RSS (candidates, k) of weights (candidates, p, k) on a design's rows."""
    count, p, k = coefs.shape
    flat = coefs.transpose(0, 2, 1).reshape(count * k, p)
    if test.rows > p:
        moments = test.moments
        pull = (flat @ moments.xx).reshape(count, k, p) - 2 * moments.xy.T
        rss = moments.yy + np.einsum("ikj,ikj->ik", pull, flat.reshape(count, k, p))
        rss += test.total_weight * (moments.intercept(coefs) - intercepts) ** 2
        size = moments.yy + (abs(flat) @ moments.norms).reshape(count, k) ** 2
        if (rss >= _MARGIN * EPS * size).all():
            return rss
    total = np.zeros(count * k)
    for X, Y, weights in test.blocks():
        for some in row_blocks(len(X), count * k):
            errors = (X[some] @ flat.T).reshape(-1, count, k) + intercepts - Y[some, None]
            if weights is not None:
                errors *= np.sqrt(weights[some, None, None])
            total += column_squares(errors.reshape(-1, count * k))
    return total.reshape(count, k)
