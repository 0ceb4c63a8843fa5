"""The estimate that a prior gives, and how much of it the data determine at each frequency."""

from collections.abc import Sequence

import numpy as np

from companion._design.summaries import column_squares
from companion._types import Array, Indices, Mask
from companion.bayes.sets import Product
from companion.inference import Estimate, Interval


class ShrunkenEstimate(Estimate):
    """Weights that a tuned prior has shrunk, with the intervals of a more cautious posterior.

    That posterior has the mean ``coef + bias`` and some covariance Σ. So ``covariance``, the mean
    squared error of ``coef``, is ``Σ + bias·biasᵀ``. An interval is the cautious posterior's, and
    is stretched if need be to hold the estimate, which is not at its centre.
    """

    def contrast(self, c: Array, level: float) -> Interval:
        """The interval of ``cᵀw``, for each vector c along the last axis."""
        own, shift = super().contrast(c, level), c @ np.broadcast_to(self.bias, self.coef.shape)
        limits = _off_centre(own.estimate, own.upper, own.stderr, shift)
        return Interval(own.estimate, own.stderr, *limits)

    def band(self, level: float, runs: Indices | None = None) -> tuple[Array, Array]:
        """The lower and upper limits of every weight: one at a time, or a whole run at once."""
        return _off_centre(self.coef, super().band(level, runs)[1], self.stderr, self.bias)


def _off_centre(
    value: Array, upper: Array, stderr: Array, shift: Array | float
) -> tuple[Array, Array]:
    """Move ``value ± t·stderr`` by the shift, and take the shift out of its width."""
    share = np.divide(shift, stderr, out=np.zeros(np.shape(value)), where=stderr > 0)
    margin = (upper - value) * np.sqrt(np.maximum(1 - share**2, 0))
    return np.minimum(value + shift - margin, value), np.maximum(value + shift + margin, value)


class PosteriorEstimate(ShrunkenEstimate):
    """The same, with Σ held as ``(root·units)ᵀ(root·units)``.

    ``priors`` are those behind ``root``, each with its columns. Nothing is known of the weights
    that are ``unknown``.
    """

    def __init__(
        self,
        coef: Array,
        bias: Array,
        root: Array,
        units: Array,
        df: float,
        unknown: Mask,
        priors: Sequence[tuple[Indices, Product]],
    ) -> None:
        self.coef, self.bias, self.root, self.units = coef, bias, root, units
        self.df, self.unknown, self.priors = df, unknown, priors

    @property
    def stderr(self) -> Array:
        """The standard error of each weight."""
        variance = column_squares(self.root) * self.units**2 + self.bias**2
        return np.where(self.unknown, np.inf, np.sqrt(variance))

    @property
    def covariance(self) -> Array:  # type: ignore[override]
        """The whole matrix, which is formed only when it is needed."""
        covariance = self.root.T @ self.root
        covariance *= np.outer(self.units, self.units)
        covariance += np.outer(self.bias, self.bias)
        covariance[self.unknown, self.unknown] = np.inf
        return covariance

    def variance_of(self, c: Array) -> Array:
        """The variance ``cᵀVc``, for each vector c along the last axis."""
        variance = (((c * self.units) @ self.root.T) ** 2).sum(axis=-1) + (c @ self.bias) ** 2
        return np.where((c != 0) @ self.unknown, np.inf, variance)[()]

    def data_share(self, columns: Indices, waves: Array) -> Array:
        """``1 − vᵀΣPΣv / vᵀΣv`` for each wave v (2, columns, frequencies) on one input's columns.

        If data and prior each gave a frequency its own precision, this would be the data's share
        of the two, and the factor by which the estimate is shrunk there. It lies between 0 and 1.
        """
        term, prior = next(pair for pair in self.priors if columns[0] in pair[0])
        half = self.root[:, columns] @ waves
        spread = half.mT @ self.root[:, term]
        held = (spread * prior.precision.times(spread)).sum(axis=(0, 2))
        return np.clip(1 - held / (half**2).sum(axis=(0, 1)), 0, 1)


def frequencies(lags: Indices) -> Array:
    """A grid, in cycles per sample, from zero to the highest that the lags can carry."""
    step = max(int(np.gcd.reduce(lags - lags[0])), 1)
    return np.linspace(0, 0.5 / step, max(len(lags), 64) + 1)


def tapered_waves(lags: Indices, grid: Array) -> Array:
    """A cosine and a sine (2, lags, frequencies) at each frequency, under a Hann window."""
    times = lags - lags.min()
    window = np.sin(np.pi * (times + 1) / (times.max() + 2))[:, None] ** 2
    phases = 2 * np.pi * times[:, None] * grid
    return window * np.array([np.cos(phases), np.sin(phases)])
