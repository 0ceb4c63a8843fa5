"""What every design offers, computed in the plain way from its blocks of rows."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.linalg import blas, lapack, solve_triangular

from companion._design.summaries import (
    GRAM_LIMIT,
    Factor,
    Moments,
    cholesky,
    column_squares,
    spectral_condition,
    triangularise,
)
from companion._design.terms import Columns
from companion._limits import require_room
from companion._types import EPS, Array, Indices

#: So many rows tell roughly where the means are. A table of eight times as many counts as tall.
_SAMPLE = 256
#: One row in so many tells roughly what the Gram matrix is, if that leaves 16 for each column.
_THINNED = 32


class Block(NamedTuple):
    """Consecutive rows, in float64. They may be views of the user's data: never write to them."""

    X: Array
    Y: Array
    sample_weight: Array | None


class Design(ABC):
    """A least-squares problem with ``p`` columns and ``k`` targets.

    It has ``rows`` rows, of which ``n`` have a positive weight, ``total_weight`` in all.
    ``trials`` is None if rows are exchangeable. If they are consecutive in time, it holds the
    row at which each trial starts, followed by ``rows``. ``groups`` holds a code for each row, if
    the user labelled the rows that belong together. ``times`` holds the rank of each row's time,
    if the rows are those of a table with a time index; rows of the same time share a rank.
    ``absorbed`` holds each row's level of a factor whose means were taken out of X and Y.
    """

    trials: Indices | None = None
    groups: Indices | None = None
    times: Indices | None = None
    absorbed: Indices | None = None

    def __init__(
        self, columns: Columns, k: int, rows: int, n: int, total_weight: float, intercept: bool
    ) -> None:
        self.columns, self.p, self.k = columns, len(columns.eps), k
        self.rows, self.n, self.total_weight, self.intercept = rows, n, total_weight, intercept
        self.wide = rows - intercept < self.p
        require_room(
            min(rows, self.p), self.p, f"a fit of {self.p:,} weights", "Use fewer columns or lags."
        )

    @abstractmethod
    def blocks(self) -> Iterator[Block]:
        """The rows in order, neither centred nor weighted."""

    @abstractmethod
    def take(self, rows: slice | Indices) -> "Design":
        """The design on a slice of the rows, or on those of an array of row numbers."""

    @cached_property
    def means(self) -> tuple[Array, Array]:
        """The weighted means of X and Y as one pass gives them; zeros without an intercept."""
        x_sum, y_sum = np.zeros(self.p), np.zeros(self.k)
        if self.intercept:
            for X, Y, sample_weight in self.blocks():
                sample_weight = np.ones(len(X)) if sample_weight is None else sample_weight
                x_sum += sample_weight @ X
                y_sum += sample_weight @ Y
        return x_sum / self.total_weight, y_sum / self.total_weight

    def centred_blocks(self) -> Iterator[tuple[Array, Array, Array]]:
        """Fresh blocks of X and Y less their ``means``, times root sample weights; and the roots.

        Rounding in the means leaves a trace of the intercept's column, which is the third array.
        """
        return self._blocks_about(*self.means)

    def _blocks_about(self, x: Array | None, y: Array) -> Iterator[tuple[Array, Array, Array]]:
        """The same about any origin. With none for X, unweighted rows are not copied."""
        for X, Y, sample_weight in self.blocks():
            X, Y = X if x is None else X - x, Y - y
            if sample_weight is None:
                yield X, Y, np.ones(len(X))
            else:
                roots = np.sqrt(sample_weight)[:, None]
                yield X * roots, Y * roots, roots[:, 0]

    @cached_property
    def moments(self) -> Moments:
        """The Gram matrix and its companions. Solvers avoid them for wide data."""
        require_room(self.p, self.p, "the Gram matrix", "Use fewer columns or lags.")
        return self._moments()

    def release(self) -> None:  # noqa: B027
        """Free any moments that can cheaply be derived again from those of another design."""

    @property
    def summarised(self) -> bool:
        """Whether ``moments`` are at hand, or come by a quicker way than from the rows."""
        return True

    @property
    def summary(self) -> Moments | Factor:
        """The cheaper of the two summaries: the moments, or the factor of wide data."""
        return self.qr if self.wide else self.moments

    def _moments(self) -> Moments:
        if self.intercept and self.rows > 8 * _SAMPLE:
            # Any origin near the mean will do, so the first rows may spare a pass, or even a copy.
            X, Y = (part[:_SAMPLE] for part in next(self.blocks())[:2])
            x, y = X.mean(axis=0), Y.mean(axis=0)
            centred = (2 * len(X) * x**2 <= column_squares(X)).all()
            moments = self._moments_about(None if centred else x, y)
            if self._near(moments, 0 if centred else x, y):
                return moments
        x, y = self.means
        return self._moments_about(x if self.intercept else None, y)

    def _near(self, moments: Moments, x: Array | float, y: Array | float) -> bool:
        """Whether the origin (x, y) is so near the means that sums about it lose no digit."""
        steps = np.concatenate([moments.x_mean - x, moments.y_mean - y])
        squares = np.append(moments.xx.diagonal(), moments.yy)
        return bool((self.total_weight * steps**2 <= 4 * squares).all())

    def _moments_about(self, x: Array | None, y: Array) -> Moments:
        origin = np.zeros(self.p) if x is None else x
        return self._summed(self._blocks_about(x, y), origin, y)

    def _summed(self, blocks: Iterable[tuple[Array, Array, Array]], x: Array, y: Array) -> Moments:
        """The moments about the means, from blocks about the origin (x, y)."""
        p, k = self.p, self.k
        xx, xy, yy = np.zeros((p, p)), np.zeros((p, k)), np.zeros(k)
        x_sum, y_sum = np.zeros(p), np.zeros(k)
        for X, Y, roots in blocks:
            xx += X.T @ X
            xy += X.T @ Y
            yy += column_squares(Y)
            x_sum += roots @ X
            y_sum += roots @ Y
        if not self.intercept:
            return Moments(x, y, xx, xy, yy)
        x_step, y_step = x_sum / self.total_weight, y_sum / self.total_weight
        xx -= x_step[:, None] * x_sum
        xy -= x_step[:, None] * y_sum
        return Moments(x + x_step, y + y_step, xx, xy, yy - y_step * y_sum)

    @cached_property
    def qr(self) -> Factor:
        """The factor from making the columns orthonormal: slower, and always accurate."""
        return self._qr()

    def rows_as_factor(self) -> Factor:
        """A copy of the centred rows. It is no smaller than the data, but takes no arithmetic."""
        (X, Y, roots), (x_mean, y_mean) = self._centred_rows(), self.means
        step = self.intercept * roots @ X / self.total_weight  # the error of the first means
        blas.dger(-1.0, step, roots, a=X.T, overwrite_a=True)  # X −= roots·stepᵀ, in place
        return Factor(x_mean + step, y_mean, X, Y, np.zeros(self.k))

    def _centred_rows(self) -> list[Array]:
        joined, start = [np.empty((self.rows, *shape)) for shape in ([self.p], [self.k], [])], 0
        for parts in self.centred_blocks():
            for whole, part in zip(joined, parts, strict=True):
                whole[start : start + len(part)] = part
            start += len(parts[0])
        return joined

    def _qr(self) -> Factor:
        if self.wide:
            X, Y, roots = self._centred_rows()
            if self.intercept:  # reflect the intercept's column onto the first row, and drop it
                roots /= np.linalg.norm(roots)
                roots[0] += 1
                mirror = roots[1:, None] / roots[0]
                X[1:] -= mirror * (roots @ X)
                X, Y = X[1:], Y[1:] - mirror * (roots @ Y)
            return Factor(*self.means, X, Y, np.zeros(self.k))
        if self.rows > 8 * _SAMPLE and (factor := self._second_cholesky(self)):
            return factor
        lead = int(self.intercept)
        blocks = ((_led_by(roots, X) if lead else X, Y) for X, Y, roots in self.centred_blocks())
        root, target, rss = triangularise(blocks, self.p + lead, self.k)
        x_mean, y_mean = self.means
        if lead:
            x_mean, y_mean = x_mean + root[0, 1:] / root[0, 0], y_mean + target[0] / root[0, 0]
        return Factor(x_mean, y_mean, root[lead:, lead:], target[lead:], rss)

    @cached_property
    def _cholesky(self) -> tuple[Array, float]:
        return (np.empty(0), np.inf) if self.wide else cholesky(self.moments.xx)

    @property
    def condition(self) -> float:
        """An estimate of the condition number of XᵀX, whatever the units; inf if singular."""
        return self._cholesky[1]

    @cached_property
    def factor(self) -> Factor:
        """An accurate factor: from the Gram matrix where that is safe, and by QR otherwise."""
        if not self.summarised and self.rows > _THINNED * max(16 * self.p, _SAMPLE):
            # If a few rows show that a second pass is due, they can take the place of the first.
            few = self.take(slice(None, None, _THINNED))
            ill = few.n > 8 * self.p and few.condition > self.p * GRAM_LIMIT
            if ill and (factor := self._second_cholesky(few)):
                return factor
        root, condition = self._cholesky
        if self.rows > 8 * _SAMPLE and GRAM_LIMIT < condition < self.p * GRAM_LIMIT:
            condition = spectral_condition(root)  # a closer look may spare the second pass
        if condition > GRAM_LIMIT:
            return self.qr
        moments = self.moments
        target = lapack.dtrtrs(root, moments.xy, trans=1)[0] if self.k else moments.xy
        rss = moments.yy - column_squares(target)
        if (rss * GRAM_LIMIT < moments.yy * condition**0.5).any():  # that difference cancelled
            coef = lapack.dtrtrs(root, target)[0]
            gradient, rss = self.residuals(coef)
            step = lapack.dtrtrs(root, gradient, trans=1)[0]
            target, rss = root @ coef + step, rss - column_squares(step)
        return Factor(moments.x_mean, moments.y_mean, root, target, np.maximum(rss, 0))

    def _second_cholesky(self, guide: "Design") -> Factor | None:
        """Correct the rough factor R, of some or all of the rows, by that of ``Q = XR⁻¹``.

        On tall data this takes half the time of Householder's reflections. It gives None if R is
        too rough to make the columns of Q nearly orthogonal, or its rows are far from the rest.
        """
        rough, condition = guide._cholesky
        if condition * EPS > 0.1:
            return None
        moments = guide.moments
        guess = solve_triangular(rough, moments.xy, trans="T")

        def whitened() -> Iterator[tuple[Array, Array, Array]]:
            for X, Y, roots in self._blocks_about(moments.x_mean, moments.y_mean):
                Q = blas.dtrsm(1.0, rough, X, side=1, overwrite_b=True)  # solves Q·R = X
                yield Q, Y - Q @ guess, roots

        left = self._summed(whitened(), np.zeros(self.p), np.zeros(self.k))
        second, condition = cholesky(left.xx)
        if condition > GRAM_LIMIT**0.5 or not (guide is self or self._near(left, 0, 0)):
            return None
        step = solve_triangular(second, left.xy, trans="T")
        x_mean = moments.x_mean + left.x_mean @ rough
        y_mean = moments.y_mean + left.x_mean @ guess + left.y_mean
        rss = np.maximum(left.yy - column_squares(step), 0)
        return Factor(x_mean, y_mean, second @ rough, second @ guess + step, rss)

    def residuals(self, coef: Array) -> tuple[Array, Array]:
        """``XᵀE`` (p, k) and the RSS (k,) of ``E = Y − X·coef``, from a pass over the rows."""
        gradient, rss, total = np.zeros((self.p, self.k)), np.zeros(self.k), np.zeros(self.k)
        for X, Y, roots in self.centred_blocks():
            Y -= X @ coef
            gradient += X.T @ Y
            rss += column_squares(Y)
            total += roots @ Y
        return gradient, np.maximum(rss - self.intercept * total**2 / self.total_weight, 0)

    def rounding(self, summary: Moments | Factor) -> Array:
        """How far rounding alone may have moved each column: a positive length."""
        uncentred = np.hypot(summary.norms, self.total_weight**0.5 * summary.x_mean)
        # Factorising rounds too. Where values repeat, as in dummies, its errors add up in a block.
        own = (32 + min(self.rows, 2**14) / 8) * EPS
        bound = self.columns.eps * uncentred + own * summary.norms
        return np.where(bound > 0, bound, 1.0)


def _led_by(first: Array, X: Array) -> Array:
    """X with one more column in front, laid out as LAPACK wants it."""
    joined = np.empty((len(X), X.shape[1] + 1), order="F")
    joined[:, 0], joined[:, 1:] = first, X
    return joined
