"""Find the hyperparameters θ of a prior ``K(θ)`` that maximise the evidence.

With ``A = I + XKXᵀ``, ``a = XᵀA⁻¹y`` and ``W = XᵀA⁻¹X``, a change K′ in the prior changes the log
evidence at the rate ``½·(aᵀK′a/σ² − tr(WK′))``. Newton's method follows that gradient. For the
curvature it takes the average information ``½·(K′a)ᵀW(K′a)/σ²``, which is the mean of the observed
and the expected information, and unlike either needs no product of matrices.
"""

from collections.abc import Callable
from functools import cached_property
from math import exp, log
from typing import Protocol, TypeAlias

import numpy as np

from companion._types import Array
from companion.bayes.evidence import log_evidence
from companion.bayes.likelihood import Likelihood

#: The search stops when a step promises less than this gain in log evidence, far below the gain of
#: about two that would tell one prior from another.
TOLERANCE = 0.2
_MOST_STEPS = 60

#: A gradient takes the vectors a (problems, weights) and the matrix W. It returns ``K′a`` and
#: ``tr(WK′)`` for each derivative ``K′ = ∂K/∂θ``.
Gradient: TypeAlias = Callable[[Array, Array], tuple[Array, Array]]


class Family(Protocol):
    """Prior covariances ``K(θ)``, with normal hyperpriors. θ[0] is the logarithm of K's scale."""

    stride: Array  # the most that one step may change each hyperparameter
    means: Array
    precisions: Array

    def covariance_and_gradient(self, theta: Array) -> tuple[Array, Gradient]:
        """The covariance K, and how it changes with θ."""


class Fit:
    """The posterior of the weights under one prior covariance K, and the evidence for K."""

    def __init__(self, data: Likelihood, K: Array) -> None:
        self.data, self.K = data, K
        summary = data.summary(K)
        # For each problem, the Gram matrix of W_root is W.
        self.W_root, self._whitened, log_det = summary.whitened(K)
        loss = summary.rss + np.vecdot(self._whitened, self._whitened)
        self.noise = loss / data.df
        self.evidence = float(log_evidence(log_det, loss, data.df).sum())

    @cached_property
    def W(self) -> Array:
        """``XᵀA⁻¹X``, summed over the problems."""
        stacked = self.W_root.reshape(-1, len(self.K))
        return stacked.T @ stacked

    @cached_property
    def a(self) -> Array:
        """``XᵀA⁻¹y/σ`` for each problem, so that the posterior mean is ``σ·Ka``."""
        return (self._whitened[:, None] @ self.W_root)[:, 0] / np.sqrt(self.noise)[:, None]

    @property
    def df(self) -> float:
        """The effective degrees of freedom, ``tr(KW)``."""
        return float(np.vdot(self.K, self.W))

    @property
    def coef(self) -> Array:
        """The posterior mean of each problem's weights."""
        return np.sqrt(self.noise)[:, None] * (self.a @ self.K)


def maximise_evidence(family: Family, data: Likelihood, theta: Array) -> tuple[Array, Fit]:
    """The most probable θ that Newton's method reaches from a start, and the fit there."""
    power = float(data.curvature.power.sum()) / data.df

    def log_density(theta: Array) -> tuple[float, Fit, Gradient]:
        """The evidence times the hyperprior, in which the signal-to-noise ratio is half-Cauchy."""
        K, gradient = family.covariance_and_gradient(theta)
        fit, normal = Fit(data, K), family.precisions @ (theta - family.means) ** 2
        return (
            fit.evidence + (theta[0] - normal) / 2 - log(1 + power * exp(theta[0])),
            fit,
            gradient,
        )

    height, fit, gradient = log_density(theta)
    for _ in range(_MOST_STEPS if power else 0):
        moves, traces = gradient(fit.a, fit.W)
        slope = (moves.reshape(len(theta), -1) @ fit.a.ravel() - traces) / 2
        slope += family.precisions * (family.means - theta)
        slope[0] += 1 / (1 + power * exp(theta[0])) - 0.5
        pulls = (fit.W_root @ moves.transpose(1, 2, 0)).reshape(-1, len(theta))
        information = pulls.T @ pulls / 2
        information += np.diag(family.precisions + 1e-10 * information.diagonal())
        information[0, 0] += 1 / family.stride[0] ** 2
        step = np.linalg.solve(information, slope)
        if slope @ step / 2 < TOLERANCE * len(data.xy) ** 0.5:
            break
        step /= max(1, abs(step / family.stride).max())
        for trial in theta + step / 3 ** np.arange(5)[:, None]:
            if (there := log_density(trial))[0] > height:
                theta, (height, fit, gradient) = trial, there
                break
        else:
            break
    return theta, fit
