"""The spectrum of a regression's noise, from the cosine transform of its residuals.

Along cosines, stationary noise and random walks are nearly independent, with a variance Sₖ that
depends on the frequency k. The residuals understate it just where it matters, at the frequencies
of the columns, because the fit has taken that part of the noise. As in HC2, a frequency with
leverage hₖ counts as ``1 − hₖ`` of an observation, so that a candidate S has the likelihood

    −2 log L = Σ (1 − hₖ)·log Sₖ + eₖ²/Sₖ.

A short series cannot choose among the candidates, so they are averaged, each by its posterior
probability. A long one can show what no candidate has. So what is left in the residuals, once the
average has whitened them, corrects it: by a line or a season, if one stands out, and by a running
mean.
"""

from typing import NamedTuple

import numpy as np
from scipy import fft, ndimage, special

from companion._types import Array, Indices
from companion.inference._order import stands_out
from companion.inference._rows import EXACT

#: The ratio between the edges of a band of frequencies, across which a candidate is held level.
_BAND = 1.2
#: The step between candidates' coefficients, on Fisher's scale ``arctanh φ``.
_STEP = 0.2
#: The prior probability of AR(1), the usual model. Four other families share the rest.
_AR1 = 0.7
#: The chance of finding a line in a spectrum that has none.
_FALSE_LINE = 0.01


class Spectrum(NamedTuple):
    """An estimate of the noise's size at each frequency."""

    amplitude: Array  # (n,) its standard deviation
    df: float  # the number of residuals behind each value
    lines: Indices  # except at these frequencies, which stand alone
    log_odds: float  # of the candidates together, against white noise


def noise_spectrum(residuals: Array, leverage: Array) -> Spectrum:
    """The spectrum of the noise, from the residual and the leverage (n,) of each frequency."""
    n, kept = len(residuals), np.maximum(1 - leverage, 0)
    edges, shapes, prior = _candidates(n)
    squares, counts = np.add.reduceat([residuals**2, kept], edges[:-1], axis=1)
    scales = (1 / shapes) @ squares / counts.sum()
    log_likelihood = -(np.log(shapes) @ counts + np.log(scales) * counts.sum()) / 2
    log_posterior = log_likelihood[1:] - log_likelihood[0] + np.log(prior[1:])
    log_odds = np.logaddexp.reduce(log_posterior)
    average = (np.exp(log_posterior - log_odds) * scales[1:]) @ shapes[1:]
    amplitude = np.repeat(np.sqrt(average), np.diff(edges))

    lines = _lines(residuals / amplitude, leverage)
    squares = residuals**2
    squares[lines] = amplitude[lines] ** 2 * kept[lines]
    amplitude *= _season(squares / amplitude**2 + leverage)  # with what the fit took put back
    # Like any smoother, this one must take in more values as n grows, yet a smaller share.
    span = 2 * int(np.sqrt(n)) + 1
    seen, due = ndimage.uniform_filter1d([squares / amplitude**2, kept], span) + 1 / span
    amplitude *= np.sqrt(seen / due)
    amplitude[lines] = abs(residuals[lines]) / kept[lines]  # the fit leaves 1 − h of a lone wave
    return Spectrum(amplitude, span, lines, np.inf if lines.size else float(log_odds))


def _lines(whitened: Array, leverage: Array) -> Indices:
    """The frequencies whose residual is far too large, as that of a yearly wave is.

    The chance of a false alarm is shared out by leverage, so it is spent where a line would matter.
    """
    kept = np.maximum(1 - leverage, EXACT)
    chance = special.erfc(abs(whitened) / np.sqrt(2 * kept))
    return np.flatnonzero((chance * leverage.sum() < _FALSE_LINE * leverage) & (kept > EXACT))


def _season(squares: Array) -> Array | float:
    """The gain of an autoregression on the one lag that stands out in this periodogram, if any."""
    n = len(squares)
    correlations = fft.rfft(squares, 2 * n).real[: n // 4] / squares.sum()
    if not stands_out(correlations[2:], n):
        return 1.0
    lag = 2 + abs(correlations[2:]).argmax()
    rho = correlations[lag] * (1 - 1 / n)
    return np.sqrt((1 - rho**2) / (1 + rho**2 - 2 * rho * np.cos(np.pi * lag * np.arange(n) / n)))


def _candidates(n: int) -> tuple[Indices, Array, Array]:
    """The edges of the bands, the candidates' shapes on them, and their prior probabilities.

    The first is white noise, which serves only as the yardstick. Then come AR(1) processes, from
    alternating to a random walk; smoother ones, AR(2); rougher ones, which are AR(1) plus white
    noise; cycles, which are AR(2) with complex roots; and random walks about a straight line.
    """
    spaced = np.append(_BAND ** np.arange(np.log(n) / np.log(_BAND)), np.linspace(0, n, 33))
    edges = np.unique(spaced.round()).astype(np.intp)
    frequencies = np.pi * (edges[:-1] + edges[1:] - 1) / (2 * n)
    # From φ = −0.96 up to a memory of 2n steps, which cannot be told from a random walk.
    steps = np.arange(-10, int(np.arctanh(1 - 0.5 / n) / _STEP) + 2)
    phi = np.tanh(_STEP * steps)[:, None]
    ar = 1 / ((1 - phi) ** 2 + 4 * phi * np.sin(frequencies / 2) ** 2)
    rising = ar[steps > 0]
    longer, shorter = (rising[which] for which in np.tril_indices(len(rising), -1))
    roots = np.outer([0.7, 0.85, 0.93], np.exp(2j * np.pi / np.geomspace(3, 60, 20))).reshape(-1, 1)
    turns = np.exp(1j * frequencies)
    cycles = 1 / abs((turns - roots) * (turns - roots.conj())) ** 2  # of 3 to 60 steps
    line, angles = np.zeros(n), np.pi * np.arange(1, n, 2) / (2 * n)
    line[1::2] = 1 / (2 * n * (np.sin(angles) * np.tan(angles)) ** 2)  # the power of a unit slope
    # From a slope that the walk would hide to one of three standard deviations a step.
    lines = np.geomspace(1 / n, 9, 12)[:, None] * np.add.reduceat(line, edges[:-1]) / np.diff(edges)
    families = [ar[steps == 0], ar, longer * shorter, longer / shorter, cycles, ar[-1] + lines]
    sizes, shares = [len(family) for family in families], [0, _AR1, *[(1 - _AR1) / 4] * 4]
    return edges, np.concatenate(families), np.repeat(np.divide(shares, sizes), sizes)
