"""A bootstrap interval for each share.

Draw independent units of the table with replacement, work out the shares again, and repeat. The
interval is the middle of those values, widened on the side away from which the shares are biased.
"""

import numpy as np
from scipy.special import ndtri, stdtrit

from companion._design import Design
from companion._importance.root import Root
from companion._importance.shapley import exact_shares, paired_gains
from companion._types import Array, Indices
from companion.regularization._folds import periods, weighted_rows

#: More units than this are pooled at random. Pools are independent too, and this many suffice.
MOST_UNITS = 128
#: Resamples are taken in batches. Each batch has its own few pairs of orders.
_BATCH, _PAIRS = 25, 4


def bootstrap_interval(
    design: Design,
    root: Root,
    widths: Indices,
    shares: Array,
    level: float,
    resamples: int,
    rng: np.random.Generator,
) -> tuple[Array, Array]:
    """The lower and upper limits for the shares in the population."""
    products = np.array([root.products(design.take(rows)) for rows in _units(design, rng)])
    units, changes = len(products), []
    for start in range(0, resamples, _BATCH):
        counts = rng.multinomial(units, np.full(units, 1 / units), min(_BATCH, resamples - start))
        roots = np.concatenate([[root.whole], root.resampled(np.tensordot(counts, products, 1))])
        # Few orders will do for the change in a share, if both ends of it use the same ones.
        if 2 ** len(widths) <= 8 * _PAIRS:
            values = exact_shares(roots, widths)
        else:
            values = paired_gains(roots, widths, _PAIRS, rng).mean(axis=1)
        changes.append(values[1:] - values[0])
    change, tail = np.concatenate(changes), (1 - level) / 2
    # With few units the bootstrap is too narrow, as a normal interval is beside Student's.
    widening = stdtrit(units - 1, tail) / ndtri(tail) * (units / (units - 1)) ** 0.5
    low, high = widening * np.quantile(change, [tail, 1 - tail], axis=0, method="weibull")
    # Chance inflates a sample's R² once, and a resample's twice.
    bias = 2 * change.mean(axis=0)
    lower, upper = shares + low - bias.clip(min=0), shares + high - bias.clip(max=0)
    return lower.clip(0, shares), upper.clip(shares, 1)


def _units(design: Design, rng: np.random.Generator) -> list[Indices]:
    """The rows that are drawn together: groups, periods of a time index, or single rows."""
    rows = weighted_rows(design)
    if design.groups is not None:
        codes = np.unique(design.groups[rows], return_inverse=True)[1]
        if not codes.any():
            raise ValueError("groups has one group only; resampling groups needs at least two.")
    elif design.times is not None and np.ptp(design.times[rows]):
        # The cube root lets the periods outgrow the memory of the noise, and still be many.
        codes = periods(design.times[rows], round(2 * (design.times.max() + 1) ** (1 / 3)))
    else:
        codes = np.arange(len(rows))
    pools = (rng.permutation(codes.max() + 1) % MOST_UNITS).astype(np.uint8)[codes]
    return np.split(rows[pools.argsort(kind="stable")], np.bincount(pools).cumsum()[:-1])
