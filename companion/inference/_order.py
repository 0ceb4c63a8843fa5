"""What the order of a table's rows says: nothing, that they follow in time, or that y was sorted.

Neighbouring rows of a shuffled table have a correlation of about ``±1/√n`` in each column and in
the residuals. A larger one shows that the order means something. But sorting any table by its
target also makes neighbours alike, and that must not change its intervals.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy import fft, special

from companion._design import Design
from companion._design.summaries import column_squares
from companion._types import Array, Indices, Mask
from companion.inference._rows import Rows, stretches

#: The chance that each of these tests finds an order in time where there is none.
_FALSE_ALARM = 1e-3
#: A random walk of n steps has a lag-one correlation ρ with ``n(1 − ρ)`` below about this, even
#: as a residual from a few others. Over a short series, ρ must also be high in itself.
_WALK, _HIGH = 30, 0.7
#: The rows that are looked at to tell a sorted target from one that grows.
_ENOUGH = 5000
#: More rows than this are read in stretches, whose findings are averaged. It bounds the memory.
#: What spans the stretches, such as a shift in level, shows in this many means of adjacent rows.
_HELD = 2**18


class Order(NamedTuple):
    """How alike the rows are, once they are in order of time."""

    n: int
    columns: Array  # (p,) the lag-one correlation of each column
    residuals: Array  # (k,) and of each target's residuals
    echoes: Mask  # (k,) whether those residuals are plainly correlated at some lag
    monotone: Mask  # (k,) whether each target never falls, or never rises
    tied: Mask  # (k,) whether one value fills half of a target's rows, as it does for 0s and 1s

    def drifts(self, target: int) -> bool:
        """Whether the residuals and some column both wander as random walks do."""
        lower = min(self.columns.max(), self.residuals[target])
        return bool(lower > max(1 - _WALK / self.n, _HIGH))


def time_order(design: Design) -> Indices | None:
    """The rows in order of time, if each has a time of its own and they are not in that order."""
    if design.times is None or repeats_times(design) or (np.diff(design.times) > 0).all():
        return None
    return np.argsort(design.times)


def repeats_times(design: Design) -> bool:
    """Whether several rows have the same time, as in a panel."""
    return design.times is not None and bool(np.bincount(design.times).max() > 1)


def read_order(rows: Rows, design: Design) -> Order:
    """Compare each row of the fit with the next, in the order in which ``design`` holds them."""
    factor, fit, n = rows.design.factor, rows.fit, design.n
    steps, count = np.zeros(design.p), n // _HELD + 1

    def read() -> Iterator[tuple[Array, Array]]:
        for X, Y, weights in design.blocks():
            E = Y - X @ fit.coef - fit.intercept
            if weights is not None:
                if not (used := weights > 0).all():
                    X, Y, E = X[used], Y[used], E[used]
                roots = np.sqrt(weights[used, None])
                X, E = (X - factor.x_mean) * roots, E * roots
            # The factor makes up for the step from one block to the next.
            steps[:] += column_squares(np.diff(X, axis=0)) * len(X) / max(len(X) - 1, 1)
            if len(X):
                yield Y, E

    correlations, means = np.zeros((design.k, max(n // count // 4, 1))), []
    jumps, squares, ties, rises, falls = np.zeros((5, design.k))
    for Y, E in stretches(read(), n, count):
        clipped = np.array([_clipped(e) for e in E.T])
        correlations += len(E) / n * _autocorrelations(clipped, correlations.shape[1])
        means.append(clipped[:, len(E) % count :].reshape(design.k, -1, count).mean(axis=2))
        jumps += column_squares(np.diff(E, axis=0))
        squares += column_squares(E)
        ties += (np.partition(Y, len(Y) // 2, axis=0)[len(Y) // 2] == Y).sum(axis=0)
        rises += (Y[1:] > Y[:-1]).any(axis=0)
        falls += (Y[1:] < Y[:-1]).any(axis=0)
    varies = np.ones(design.p, dtype=bool)
    varies[fit.basis.dependent] = fit.basis.recipes.any(axis=0)
    # The fit itself makes residuals disagree, by at most the share of the rows that it uses up.
    induced = (n - rows.df) / rows.df
    echoes = _echoes(correlations, n, induced)
    if count > 1:
        coarse = np.hstack(means)
        length = coarse.shape[1]
        echoes |= _echoes(_autocorrelations(coarse, length // 4), length, induced * count)
    return Order(
        n,
        _lag_one(steps, factor.norms**2 * varies),
        _lag_one(jumps, squares),
        echoes,
        rises * falls == 0,
        ties >= n / 2,
    )


def stands_out(correlations: Array, n: int) -> bool:
    """Whether any of these correlations is too large to come from n shuffled rows."""
    limit = -special.ndtri(_FALSE_ALARM / (2 * max(len(correlations), 1)))
    return bool((abs(correlations) * n**0.5 > limit).any())


def _echoes(correlations: Array, n: int, induced: float) -> Mask:
    """Whether any of each target's correlations stands out, beyond what the fit induces."""
    return np.array([stands_out(own - own.clip(-induced, 0), n) for own in correlations])


def _clipped(series: Array) -> Array:
    """The values in units of a limit, and held within it so that two outliers make no echo."""
    limit = 2 * np.median(abs(series))
    return series.clip(-limit, limit) / (limit or 1)


def _autocorrelations(series: Array, lags: int) -> Array:
    """Those (k, lags) of each series (k, n), from lag 1 up."""
    length = fft.next_fast_len(series.shape[1] + lags, real=True)
    waves = fft.rfft(series - series.mean(axis=1, keepdims=True), length)
    products = fft.irfft(abs(waves) ** 2, length)
    return products[:, 1 : lags + 1] / np.where(products[:, :1] > 0, products[:, :1], 1)


def merely_sorted(design: Design, target: int) -> bool:
    """Whether a monotone target looks like a sorted sample, and not like a series that grows.

    In a sorted sample, each gap between values is a uniform share of the sum of it and the next,
    and the columns are independent from row to row. A series grows by more even steps, or has a
    column that seldom turns round, whether or not the target's part is taken out of it.
    """
    head = design.take(slice(0, min(design.rows, _ENOUGH)))
    X, Y = (np.concatenate(parts) for parts in list(zip(*head.blocks(), strict=True))[:2])
    y = Y[:, target] - Y[:, target].mean()
    gaps = abs(np.diff(y))
    sums = gaps[1:] + gaps[:-1]
    unevenness = abs(np.diff(gaps))[sums > 0] / sums[sums > 0]
    if (unevenness - 0.5).sum() < special.ndtri(_FALSE_ALARM) * (len(unevenness) / 12) ** 0.5:
        return False
    rest = X - np.outer(y, y @ X / (y @ y or 1))
    turning = np.maximum(_turning_score(X), _turning_score(rest))
    return bool(turning.min() > special.ndtri(_FALSE_ALARM / design.p))


def _turning_score(X: Array) -> Array:
    """The turning-point test: independent values change direction two times in three."""
    steps = np.sign(np.diff(X, axis=0))
    turns = steps[1:] * steps[:-1]
    pairs = np.count_nonzero(turns, axis=0)
    return ((turns < 0).sum(axis=0) - 2 * pairs / 3) / np.sqrt(8 * np.maximum(pairs, 1) / 45)


def _lag_one(squared_steps: Array, squares: Array) -> Array:
    """The lag-one correlation by Durbin and Watson's formula; zero for a constant."""
    return 1 - np.divide(squared_steps, 2 * squares, out=np.ones(len(squares)), where=squares > 0)
