"""Shapley shares of R²: each term's gain as it enters the fit, averaged over all orders of entry.

Everything comes from a *root*: a square upper triangular matrix whose columns have the same inner
products as the centred terms and, last, the target, of length one. The squares in that last column
are the gains in R² as the columns enter in turn. For another order, permute and triangularise.
``widths`` holds the number of columns in each term, and a first axis runs over several roots.

Where the columns are far from dependent, the inner products themselves give the same sooner.
"""

import numpy as np
from scipy.special import binom

from companion._design.summaries import GRAM_LIMIT, cholesky
from companion._limits import row_blocks
from companion._types import EPS, Array, Indices

#: Up to this many terms, all the million subsets take about a second.
MOST_EXACT = 20
#: Orders are sampled, in rounds, until every share has this standard error or the rounds run out.
_PRECISION, _PAIRS_PER_ROUND, _MOST_ROUNDS = 0.001, 128, 16


def triangular(matrices: Array) -> Array:
    """Upper triangular matrices whose columns have the same inner products: the R of each QR."""
    return np.asarray(np.linalg.qr(matrices, mode="r"))


def _grams(roots: Array) -> Array | None:
    """The columns' inner products, unless those of the first root would lose too many digits."""
    size = roots.shape[-1]
    # Adding to the target's square changes no gain, and keeps a perfect fit from being singular.
    grams = roots.mT @ roots + np.diag([*[size * EPS] * (size - 1), 1])
    return grams if cholesky(grams[0])[1] <= GRAM_LIMIT else None


def exact_shares(roots: Array, widths: Indices) -> Array:
    """The shares (roots, terms), from the fit on every subset.

    Of the orders of m terms, the fraction in which term j follows just the subset S, of size s, is
    ``s!·(m − 1 − s)!/m!``.
    """
    m, grams = len(widths), _grams(roots) if widths.max() == 1 else None
    unexplained = _unexplained(roots, widths) if grams is None else _swept(grams)
    fractions = 1 / (m * binom(m - 1, np.arange(m)))
    fractions = fractions[np.bitwise_count(np.arange(2 ** (m - 1)))]
    shares = np.empty((len(roots), m))
    for j in range(m):
        pairs = unexplained.reshape(len(roots), 2**j, 2, -1)  # without term j, and with it
        shares[:, j] = (pairs[:, :, 0] - pairs[:, :, 1]).reshape(len(roots), -1) @ fractions
    return np.maximum(shares, 0)


def _unexplained(roots: Array, widths: Indices) -> Array:
    """``1 − R²`` for each root and subset, in binary order with the first term as the top bit.

    To fit the first term, strike out its rows and columns: what is left are the residuals. To
    leave it out, strike out its columns alone. Either way a smaller problem remains.
    """
    width = widths[0]
    without, fitted = roots[:, :, width:], roots[:, width:, width:]
    if len(widths) == 1:
        return np.column_stack([(without**2).sum(axis=(1, 2)), fitted[:, 0, 0] ** 2]).ravel()
    both = np.stack([triangular(without), fitted], axis=1).reshape(-1, *fitted.shape[1:])
    batches = row_blocks(len(both), both[0].size)
    return np.concatenate([_unexplained(both[some], widths[1:]) for some in batches])


def _swept(grams: Array) -> Array:
    """The same for terms of one column. Fitting one leaves the inner products of the residuals."""
    order = np.roll(np.arange(grams.shape[-1])[::-1], -1)  # the last term is swept first
    left = grams.T[order[:, None], order]
    while len(left) > 1:
        without, own = left[1:, 1:], left[0, 1:]
        left = np.concatenate([without, without - own[:, None] * (own / left[0, 0])], axis=2)
    return left.reshape(-1, len(grams)).T


def gains(roots: Array, widths: Indices, orders: Indices) -> Array:
    """The gain in R² (roots, orders, terms) as each term enters, in each order (orders, terms)."""
    owners = np.repeat(np.arange(len(widths)), widths)
    columns = orders.argsort(axis=1)[:, owners].argsort(axis=1, kind="stable")
    columns = np.column_stack([columns, np.full(len(orders), len(owners))])
    squares, grams = np.empty((len(roots), *columns.shape)), _grams(roots)
    for some in row_blocks(len(orders), roots.size):
        if grams is None:
            triangles = triangular(roots.mT[:, columns[some]].mT)
        else:
            cells = columns[some, :, None] * roots.shape[-1] + columns[some, None]
            triangles = np.linalg.cholesky(grams.reshape(len(roots), -1).take(cells, axis=1)).mT
        squares[:, some] = triangles[..., -1] ** 2
    by_column = np.take_along_axis(squares, columns.argsort(axis=1)[None], axis=2)
    return np.add.reduceat(by_column[..., :-1], widths.cumsum() - widths, axis=2)


def paired_gains(roots: Array, widths: Indices, pairs: int, rng: np.random.Generator) -> Array:
    """Mean gains (roots, pairs, terms) in a random order and its reverse, whose errors offset."""
    orders = rng.random((pairs, len(widths))).argsort(axis=1)
    return (gains(roots, widths, orders) + gains(roots, widths, orders[:, ::-1])) / 2


def sampled_shares(root: Array, widths: Indices, rng: np.random.Generator) -> tuple[Array, Array]:
    """The shares from a sample of orders, and their standard errors."""
    sample = np.empty((0, len(widths)))
    for _ in range(_MOST_ROUNDS):
        sample = np.vstack([sample, paired_gains(root[None], widths, _PAIRS_PER_ROUND, rng)[0]])
        stderr = sample.std(axis=0, ddof=1) / len(sample) ** 0.5
        if stderr.max() <= _PRECISION:
            break
    return sample.mean(axis=0), stderr


def first_and_last(root: Array, widths: Indices) -> tuple[Array, Array]:
    """Each term's gain when it enters first, and when it enters last."""
    terms = np.arange(len(widths))
    rotated = gains(root[None], widths, (terms[:, None] + terms) % len(terms))[0]
    return rotated[terms, terms], rotated[(terms + 1) % len(terms), terms]
