"""Estimates of ridge regression's error that need only the spectrum, and leave no rows out.

Each takes total penalties, ``weight·alpha``, and the least-squares RSS of each target, and
gives (penalties, k) values on the scale of a mean squared error.
"""

import numpy as np

from companion._design import Design
from companion._solvers.spectrum import Spectrum
from companion._types import EPS, Array
from companion.bayes.evidence import NOISE_FLOOR, best_ridge, log_evidence


def gcv(design: Design, spectrum: Spectrum, rss: Array, penalties: Array, n: int) -> Array:
    """Generalised cross-validation, ``(RSS/n) / (1 − df/n)²``. df counts unpenalised terms too."""
    spare, shares, signal = _shares(design, spectrum, penalties)
    return n**2 / design.total_weight * gcv_ratio(shares, signal, rss if spare else 0, spare)


def gcv_ratio(shares: Array, signal: Array, rss: Array | float, spare: float) -> Array:
    """``RSS/(n − df)²``, when ridge removes these shares of each direction's squared coordinate."""
    left = np.maximum(spare + shares.sum(axis=1, keepdims=True), EPS**2)
    return (shares**2 @ signal + rss) / left**2


def evidence(design: Design, spectrum: Spectrum, rss: Array, penalties: Array) -> Array:
    """The marginal likelihood, turned into an error: its logarithm is ``−(m/2)·log(2πe·score)``.

    Here m is the number of degrees of freedom, and the row weights are scaled to average one.
    """
    spare, shares, signal = _shares(design, spectrum, penalties)
    m, loss = design.n - design.intercept, shares @ signal + (rss if spare else 0)
    with np.errstate(divide="ignore"):  # with no penalty the prior is flat: the score is infinite
        log_det = -np.log(shares).sum(axis=1, keepdims=True)
    logs = log_evidence(log_det, np.where(loss > 0, loss, 1), m)
    score = np.where(loss > 0, np.exp(-2 * logs / m), 0) / (2 * np.pi * np.e)
    return score * (design.n / design.total_weight)


def most_probable_penalty(design: Design, spectrum: Spectrum, rss: Array, target: int) -> float:
    """The total penalty at the peak of one target's evidence; infinite if nothing can be fitted."""
    z = spectrum.products[:, target] / np.sqrt(spectrum.squares)
    if not z.any():
        return np.inf
    noise = np.maximum(rss[[target]], NOISE_FLOOR * (z @ z))
    return 1 / best_ridge(spectrum.squares[None], z[None], noise, design.n - design.intercept)[0]


def _shares(design: Design, spectrum: Spectrum, penalties: Array) -> tuple[int, Array, Array]:
    """The residual degrees of freedom of least squares, the share (penalties, r) that ridge
    removes from each direction, and the targets' squared coordinates (r, k) along them.

    With no degree of freedom to spare, the penalty cancels from both criteria. It is left out
    of the shares, so that they hold at zero too.
    """
    squares = spectrum.squares
    spare = max(design.n - design.intercept - len(squares), 0)
    shares = (penalties[:, None] if spare else squares[-1]) / (squares + penalties[:, None])
    return spare, shares, spectrum.products**2 / squares[:, None]
