"""Families of priors: the localised one, one across correlated inputs, and those on differences."""

from math import exp, log
from typing import NamedTuple, Protocol

import numpy as np

from companion._linalg import cholesky, invert_lower
from companion._types import EPS, Array, Indices
from companion.bayes.evidence import best_ridge
from companion.bayes.likelihood import Likelihood
from companion.bayes.search import Fit, Gradient, maximise_evidence

#: The share of white noise in the localised prior, which makes it invertible.
_JITTER = 1e-7
#: The envelope falls as a power, not as a bell curve, so that no weight is ever forced to zero.
_TAIL = 2


class Tuned(NamedTuple):
    """A prior and, once it has been tuned to some data, how it fits them."""

    K: Array
    precision: Array  # the inverse of K
    theta: Array | None = None
    evidence: float = np.nan
    coef: Array = np.empty(0)  # (problems, weights) the posterior mean
    shared: bool = False  # whether it was tuned for a pool of inputs

    @classmethod
    def ridge(cls, size: int, variance: float = 1.0) -> "Tuned":
        """Independent weights of one variance."""
        return cls(variance * np.eye(size), np.eye(size) / variance)

    @classmethod
    def of(cls, K: Array) -> "Tuned":
        """The prior with this covariance."""
        root = invert_lower(cholesky(K.copy()), overwrite=True)
        return cls(K, root.T @ root)

    def scaled(self, factor: float) -> "Tuned":
        """The same prior with K multiplied by a factor, for a family whose θ starts with log λ."""
        theta = None if self.theta is None else np.r_[self.theta[0] + log(factor), self.theta[1:]]
        return self._replace(theta=theta, K=self.K * factor, precision=self.precision / factor)


class Prior(Protocol):
    """A family of priors that can choose its member by the evidence."""

    def tune(self, data: Likelihood, old: Tuned) -> Tuned:
        """The best member. ``old`` is a prior that suited similar data."""


class LocalisedPrior:
    """``K[i, j] = λ·e[i]·e[j]·(exp(−d²/2) + r·exp(−d))``, where ``d = |t[i] − t[j]|/ℓ``.

    The envelope is ``e = (1 + u²/2)^−2``, where u is the distance of the position t from a
    centre, in units of one width on its left and another on its right. The hyperparameters θ
    are log λ, log ℓ, log r, the centre, and the logarithms of the two widths. Positions are
    measured from 0 at the first to 1 at the last. Ridge is the limit of no length and endless
    widths.
    """

    # A prior that is too rough costs a little precision, but one that is too smooth gives false
    # confidence. So the hyperprior leans towards lengths shorter than most filters have.
    means = np.array([0, np.log(0.04), -6, 0.4, np.log(0.25), np.log(0.25)])
    precisions = np.array([np.inf, 1.3, 4, 0.5, 1.75, 1.75]) ** -2
    stride = np.array([3, 1, 3, 0.2, 1, 1])
    _START = np.array([0, np.log(0.1), -3, 0.4, np.log(0.5), np.log(0.5)])
    _RIDGE = np.array([0, -30, -30, 0.5, 30, 30])

    def __init__(self, positions: Indices) -> None:
        self._span = max(int(np.ptp(positions)), 1)
        self._times = (positions - positions.min()) / self._span
        distances, places = np.unique(abs(positions[:, None] - positions), return_inverse=True)
        self._distances = distances / self._span
        self._places = places.reshape(len(positions), -1)

    def tune(self, data: Likelihood, old: Tuned) -> Tuned:
        """Search from the old shape, then from smooth weights, then from rough ones.

        The evidence can have several peaks. A search that ends clearly above ridge has found what
        there is to find. If none ends above it, the answer is ridge.
        """
        spectrum, found = data.spectrum, []
        variance, ridge = best_ridge(spectrum.squares, spectrum.z, spectrum.rss, data.df)

        def search(theta: Array, K: Array) -> tuple[Array, Fit]:
            """Start with as much signal as ridge finds, or as could just be seen."""
            signal = max(variance * data.curvature.power.sum(), 3)
            power = max(float(np.vdot(data.curvature.xx.sum(axis=0), K)), 0)
            return maximise_evidence(
                self, data, np.r_[theta[0] + log(signal / (power or 1)), theta[1:]]
            )

        if old.theta is not None and old.theta[1] > self._RIDGE[1]:
            theta = old.theta
            found.append(
                search(theta, old.K) if old.shared else maximise_evidence(self, data, theta)
            )
        if not found or (old.shared and found[0][1].evidence < ridge + len(self.means)):
            found.append(search(self._START, self.covariance_and_gradient(self._START)[0]))
        if max(fit.evidence for _, fit in found) < ridge:
            rough = np.r_[log(variance), -log(2 * self._span), self._START[2:]]
            found.append(maximise_evidence(self, data, rough))
            theta = np.r_[log(variance), self._RIDGE[1:]]
            found.append((theta, Fit(data, variance * np.eye(len(self._times)))))
        theta, fit = max(found, key=lambda pair: pair[1].evidence)
        return Tuned.of(fit.K)._replace(theta=theta, evidence=fit.evidence, coef=fit.coef)

    def covariance_and_gradient(self, theta: Array) -> tuple[Array, Gradient]:
        """The covariance K, and how it changes with θ."""
        scale, length, roughness, centre, before, after = theta.tolist()
        left = self._times < centre
        inverse_width = np.where(left, exp(-before), exp(-after))
        u = (self._times - centre) * inverse_width
        base = 1 + u * u / _TAIL
        size = exp(scale / 2) * base**-_TAIL
        d = np.minimum(self._distances * exp(-length), 30)  # farther would only underflow
        smooth, rough = np.exp(np.maximum(d * d * -0.5, -60)), np.exp(roughness - d)
        correlations = smooth + rough
        correlations[0] *= 1 + _JITTER
        K = correlations.take(self._places)
        K *= size
        K *= size[:, None]

        def gradient(a: Array, W: Array) -> tuple[Array, Array]:
            # The scale, centre and widths change log(√λ·e) at some rate g: K′ = g·K + K·g.
            rates, fall = np.zeros((6, len(K))), 2 * u / base
            rates[0], rates[3], rates[4:] = 0.5, fall * inverse_width, fall * u * [left, ~left]
            moves = rates[:, None] * (a @ K) + (rates[:, None] * a) @ K
            traces = 2 * rates @ np.vecdot(W, K)
            # The length and the roughness change the correlations.
            for row, change in (1, d * (d * smooth + rough)), (2, rough):
                matrix = change.take(self._places)
                moves[row] = size * a @ matrix * size
                matrix *= W
                traces[row] = matrix @ size @ size
            return moves, traces

        return K, gradient


class CorrelationPrior:
    """``K = λ·Cᵞ`` across inputs in no order, whose correlation matrix is C. θ is log λ and γ.

    At γ = 0 their weights are independent. Above it, inputs that move together have weights that
    are alike, as neighbouring sensors or bands do. Below it, the signal lies in their differences.
    """

    means, precisions, stride = np.zeros(2), np.array([0, 1.0]), np.array([3, 0.5])

    def __init__(self, covariance: Array) -> None:
        values, self._vectors = np.linalg.eigh(covariance)
        self._logs = np.log(np.maximum(values / (values[-1] or 1), _JITTER))

    def tune(self, data: Likelihood, old: Tuned) -> Tuned:
        """The most probable scale and power."""
        theta, fit = maximise_evidence(self, data, self.means if old.theta is None else old.theta)
        return Tuned.of(fit.K)._replace(theta=theta, evidence=fit.evidence, coef=fit.coef)

    def covariance_and_gradient(self, theta: Array) -> tuple[Array, Gradient]:
        """The covariance K, and how it changes with θ."""
        U, variances = self._vectors, np.exp(theta[0] + theta[1] * self._logs)
        K = U * (variances + _JITTER * variances.max()) @ U.T
        changes = np.array([K, U * (variances * self._logs) @ U.T])
        return K, lambda a, W: (a @ changes, (changes * W).sum(axis=(1, 2)))


def difference_matrix(positions: Indices, order: int) -> Array:
    """D, such that ``D·w`` holds the differences of w of that order, taken by position.

    Where positions are uneven they are divided differences, in units of the least step, so
    that D still sends just the polynomials of lower degree to zero.
    """
    ranks = np.argsort(positions)
    matrix, times = np.eye(len(positions))[ranks], positions[ranks]
    for level in range(1, order + 1):
        steps = (times[level:] - times[:-level]) / (level * np.diff(times).min())
        matrix = np.diff(matrix, axis=0) / steps[:, None]
    return matrix


class DifferencePrior:
    """The penalty ``λ·‖Dw‖²``, which leaves polynomials of low degree free. θ holds λ alone.

    The differences ``Dw`` have ridge's prior. The polynomials have a flat one, so the evidence is
    that of what remains of the data when they have been partialled out.
    """

    def __init__(self, positions: Indices, order: int) -> None:
        self._D = difference_matrix(positions, order)
        times = (positions - positions.mean()) / max(np.ptp(positions), 1)
        self._free = np.linalg.qr(np.vander(times, order))[0]
        # Weights follow from their differences by summing, once the first few are set to zero.
        rest, self._inverse = np.argsort(positions)[order:], np.zeros(self._D.T.shape)
        self._inverse[rest] = invert_lower(self._D[:, rest])
        self._inverse -= self._free @ (self._free.T @ self._inverse)

    def tune(self, data: Likelihood, old: Tuned) -> Tuned:
        """The λ of greatest evidence."""
        R, z, rss = data.spectrum
        both = np.concatenate([R @ self._inverse, z[:, :, None]], axis=2)
        polynomials = R @ self._free
        fitted = np.linalg.pinv(polynomials) @ both
        both -= polynomials @ fitted
        U, s, Vt = np.linalg.svd(both[:, :, :-1], full_matrices=False)
        s *= s > max(both.shape) * EPS * s[:, :1]
        z = (both[:, None, :, -1] @ U)[:, 0]
        rss = rss + ((both[:, :, -1:] - U @ z[:, :, None]) ** 2).sum(axis=(1, 2))
        variance, evidence = best_ridge(s**2, z, rss, max(data.df - self._free.shape[1], 1))
        steps = Vt.mT @ (s * z / (s**2 + 1 / variance))[:, :, None]
        coef = self._inverse @ steps + self._free @ (fitted[:, :, -1:] - fitted[:, :, :-1] @ steps)
        return self.given(1 / variance)._replace(evidence=evidence, coef=coef[:, :, 0])

    def given(self, penalty: float) -> Tuned:
        """The member with that λ, and a trace of a penalty on polynomials that the data miss."""
        precision = penalty * (self._D.T @ self._D) + 1e-14 * self._free @ self._free.T
        K = self._inverse @ self._inverse.T / penalty + self._free @ self._free.T
        return Tuned(K, precision, np.array([penalty]))
