"""The design of a filter after both sides have been filtered to make the noise white.

If ``taps`` turns the noise into white noise, then ``taps * y = h * (taps * x) + white noise``, with
the same filter h. Each whitened column is a combination of a few neighbouring lags of x. So the
Gram matrix of slightly more lags serves all targets, each with its own taps.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from companion._design import Block, Design, Factor, LaggedDesign, Moments
from companion._design.lagged import Lagged
from companion._limits import row_blocks
from companion._types import EPS, Array, Indices
from companion.filters._autoregression import Autoregression, with_past


class Whitener:
    """Whitens the targets of one design, with noise models of up to a given order."""

    def __init__(self, design: LaggedDesign, order: int) -> None:
        self.design, self.order = design, order
        reached = [np.unique(own.lags[:, None] + np.arange(order + 1)) for own in design.inputs]
        inputs = [own._replace(lags=lags) for own, lags in zip(design.inputs, reached, strict=True)]
        self._extended = design.remade(inputs, with_past(design, order))

    def __call__(self, targets: Indices, models: Sequence[Autoregression]) -> Iterator[Design]:
        """The whitened design of each of these targets, under its model."""
        raw, order = self.design.recording.y, self.order
        y = np.zeros((len(raw), len(targets)), order="F")
        for filtered, target, model in zip(y.T, targets, models, strict=True):
            taps = np.pad(model.taps, (0, order - len(model.coef)))
            for rows in row_blocks(len(y) - order, 1):
                piece = raw[rows.start : rows.stop + order, target]
                filtered[order:][rows] = np.convolve(piece, taps, "valid")
        extended = self._extended = self._extended.with_targets(y)
        return (WhitenedDesign(self.design, extended, j, own) for j, own in enumerate(models))


def whitened(
    design: LaggedDesign, models: Sequence[Autoregression]
) -> Iterator[tuple[Design, Indices]]:
    """Designs whose noise is white, each with the targets of ``design`` that it holds."""
    orders = np.array([len(model.coef) for model in models])
    for order in np.unique(orders):
        targets = np.flatnonzero(orders == order)
        if order:
            parts = Whitener(design, order)(targets, [models[j] for j in targets.tolist()])
            yield from zip(parts, targets[:, None], strict=True)
        else:
            yield design.of_targets(targets), targets


def with_noise_controls(design: LaggedDesign, noise: Autoregression, errors: Array) -> LaggedDesign:
    """One target's design, with controls that whiten into the past values of its residuals.

    Their weights are corrections to φ. So the fit moves φ and the filter together, and the filter's
    covariance allows for what is not known about φ (Hatanaka's estimator). That matters under
    feedback, where the input is correlated with the past of the noise.
    """
    old, order = design.recording, len(noise.coef)
    x = np.column_stack([old.x, noise.coloured(errors, *design.unbroken())])
    recording = old._replace(x=x, names=[*old.names, "noise"], eps=np.append(old.eps, EPS))
    past = Lagged("noise", np.array([design.channels]), np.arange(1, order + 1), control=True)
    return type(design)(
        recording, [*design.inputs, past], with_past(design, order), design.intercept
    )


class WhitenedDesign(Design):
    """One target's design, with each column ``x[t − k]`` replaced by ``Σⱼ taps[j]·x[t − k − j]``.

    ``extended`` has the lags that this reaches, and targets that are already whitened. Every RSS
    includes what the noise model's floor would add to it.
    """

    def __init__(
        self, plain: LaggedDesign, extended: LaggedDesign, target: int, noise: Autoregression
    ) -> None:
        rows, taps = extended.rows, noise.taps
        super().__init__(plain.columns, 1, rows, extended.n, rows, plain.intercept)
        self._plain, self._extended, self._target = plain, extended, target
        self._noise, self.trials = noise, extended.trials
        self._floor = rows * noise.floor * (taps @ taps)
        self._mixings = []  # for each channel: our columns, the extended ones, and the matrix
        for ours, theirs in zip(plain.columns.terms, extended.columns.terms, strict=True):
            lags, mixing = ours.positions, np.zeros((len(ours.positions), len(theirs.positions)))
            reached = np.searchsorted(theirs.positions, lags[:, None] + np.arange(len(taps)))
            mixing[np.arange(len(lags))[:, None], reached] = taps
            self._mixings += [
                (slice(a, a + len(lags)), slice(b, b + len(theirs.positions)), mixing)
                for a, b in zip(
                    range(ours.columns.start, ours.columns.stop, len(lags)),
                    range(theirs.columns.start, theirs.columns.stop, len(theirs.positions)),
                    strict=True,
                )
            ]

    def blocks(self) -> Iterator[Block]:
        for X, Y, _ in self._extended.blocks():
            yield Block(self._combined(X.T).T, Y[:, [self._target]], None)

    @cached_property
    def means(self) -> tuple[Array, Array]:
        x_mean, y_mean = self._extended.means
        return self._combined(x_mean), y_mean[[self._target]]

    def take(self, rows: slice | Indices) -> "WhitenedDesign":
        return WhitenedDesign(self._plain, self._extended.take(rows), self._target, self._noise)

    def residuals(self, coef: Array) -> tuple[Array, Array]:
        gradient, rss = super().residuals(coef)
        return gradient, rss + self._floor

    def release(self) -> None:
        vars(self).pop("moments", None)

    def _qr(self) -> Factor:
        factor = super()._qr()
        return replace(factor, rss=factor.rss + self._floor)

    def _moments(self) -> Moments:
        old, own = self._extended.moments, [self._target]
        xx = np.empty((self.p, self.p))
        for j, (ours, theirs, mixing) in enumerate(self._mixings):
            rows = mixing @ old.xx[theirs, : theirs.stop]
            for columns, reached, second in self._mixings[: j + 1]:
                xx[ours, columns] = block = rows[:, reached] @ second.T
                xx[columns, ours] = block.T
        if self._extended.k == 1:  # no other target needs it
            self._extended.forget_gram()
        x_mean, xy = self._combined(old.x_mean), self._combined(old.xy[:, own])
        return Moments(x_mean, old.y_mean[own], xx, xy, old.yy[own] + self._floor)

    def _combined(self, extended: Array) -> Array:
        """A row for each of our columns, from an array with a row for each extended one."""
        return np.concatenate([mixing @ extended[theirs] for _, theirs, mixing in self._mixings])
