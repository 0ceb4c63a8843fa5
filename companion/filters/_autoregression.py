"""Autoregressive noise, ``ε[t] = Σⱼ φⱼ·ε[t − j] + white noise``, fitted to a filter's residuals.

Regress the residuals on their own past, at the order with the least BIC. A low-pass filtered series
is almost perfectly predictable. Whitening it would magnify its empty frequencies, and the fit would
then answer to those alone. So such a series is modelled as if some white noise had been added.
"""

from typing import NamedTuple

import numpy as np
from scipy.signal import lfilter

from companion._design import LaggedDesign
from companion._design.lagged import Recording, each_channel
from companion._design.runs import Runs
from companion._linalg import solve_lower
from companion._types import EPS, Array, Indices

#: The orders that are tried. They are few because targets of one order share a Gram matrix.
_ORDERS = np.array([0, 1, 2, 3, 4, 6, 8, 12, 16, 24, 32])
#: No model may leave less unpredicted than this share of the variance of ``ε[t] − ε[t − 1]``.
#: White noise leaves a half, and a random walk leaves it all.
LEAST_SURPRISE = 0.15
#: The fitted coefficients of a random walk sum to less than one, by up to about this much over n.
#: A long series that comes so close is taken for one, or its drift would pass for a response.
_UNIT_ROOT = 30
#: Residuals below this share of the target's sum of squares are not noise, but the fit's own error.
_NEGLIGIBLE = 1e-9


class Autoregression(NamedTuple):
    """A model of one target's noise."""

    coef: Array = np.empty(0)  # φ
    floor: float = 0.0  # the variance of the white noise that the model adds to the series

    @property
    def taps(self) -> Array:
        """The filter that makes the noise white."""
        return np.append(1, -self.coef)

    def rss(self, gram: Array) -> float:
        """What it leaves of a series, from the Gram matrix of the series at the lags 0, 1, 2, …"""
        taps = self.taps
        return float(taps @ gram[: len(taps), : len(taps)] @ taps)

    def coloured(self, white: Array, starts: Indices, stops: Indices) -> Array:
        """The series that the taps turn into ``white``, within each of these runs of samples.

        The model says nothing across a gap, so each run starts from rest. Noise that drifts or
        grows within each trial would otherwise build up over all of them.
        """
        series, taps = np.zeros(len(white)), self.taps
        for run in map(slice, starts, stops):
            series[run] = lfilter([1], taps, white[run])
        return series


def with_past(design: LaggedDesign, order: int) -> Runs:
    """The rows that directly follow ``order`` other rows."""
    starts, stops = design.unbroken()
    long = stops - starts > order
    return Runs(starts[long] + order, stops[long])


def possible_orders(design: LaggedDesign) -> Indices:
    """The orders that leave ten rows for each coefficient, and cost few rows after the gaps.

    Order one does most of the good, so it may cost two rows in five, and the others one in five.
    """
    starts, stops = design.unbroken()
    kept = np.maximum(stops - starts - _ORDERS[:, None], 0).sum(axis=1)
    return _ORDERS[kept >= np.maximum(np.where(_ORDERS > 1, 0.8, 0.6) * design.rows, 10 * _ORDERS)]


class Refit(NamedTuple):
    """The best model of some residuals, and how it compares with an older one."""

    model: Autoregression
    gain: float = 0.0  # in log evidence
    variance_ratio: float = 1.0  # of the residuals once whitened by each


def refit(
    design: LaggedDesign,
    errors: Array,
    totals: Array,
    orders: Indices,
    models: list[Autoregression],
) -> list[Refit]:
    """Model each target's errors afresh. ``totals`` holds the targets' sums of squares."""
    if not orders.any():
        return [Refit(Autoregression())] * len(models)
    runs, fits = with_past(design, orders.max()), []
    for series, total, old in zip(errors.T[:, :, None], totals, models, strict=True):
        own = Recording(series, series[:, :0], design.recording.bounds, [0], np.r_[EPS])
        past = LaggedDesign(own, each_channel(own, np.arange(orders.max() + 1)), runs, False)
        gram = past.moments.xx
        if gram[0, 0] > _NEGLIGIBLE * total > 0:
            new, gain = _best(gram, len(runs), orders, old)
            fits.append(Refit(new, gain, new.rss(gram) / (old.rss(gram) or 1)))
        else:
            fits.append(Refit(Autoregression(np.zeros(orders[0]))))
    return fits


def _best(
    gram: Array, n: int, orders: Indices, old: Autoregression
) -> tuple[Autoregression, float]:
    """Choose from the Gram matrix of a series at the lags 0, 1, 2, …"""
    steps = gram[0, 0] + gram[1, 1] - 2 * gram[0, 1]
    floor = max(LEAST_SURPRISE * steps - _nested_fits(gram)[2][-1], 0)
    gram = gram + floor * np.eye(len(gram))
    root, gains, rss = _nested_fits(gram)
    bic = n * np.log(rss[orders]) + orders * np.log(n)
    order, q = orders[bic.argmin()], len(old.coef)
    before = n * np.log(max(old.rss(gram), rss[-1])) + q * np.log(n)
    coef = solve_lower(root[:order, :order], gains[:order], transposed=True) if order else gains[:0]
    if len(orders) > 1 and 0 < n * (1 - coef.sum()) < _UNIT_ROOT < n / 10:
        coef[0] += 1 - 1 / n - coef.sum()
    return Autoregression(coef, floor / n * bool(order)), (before - bic.min()) / 2


def _nested_fits(gram: Array) -> tuple[Array, Array, Array]:
    """The Cholesky factor of the past, the present in its basis, and the RSS at each order."""
    gram = gram + _NEGLIGIBLE * gram.diagonal().max() * np.eye(len(gram))
    root = np.linalg.cholesky(gram[1:, 1:])
    gains = solve_lower(root, gram[0, 1:])
    return root, gains, gram[0, 0] - np.cumsum(np.append(0, gains**2))
