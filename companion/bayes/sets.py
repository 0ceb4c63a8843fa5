"""One prior for several inputs with the same lags.

Their weights form a matrix, with a row for each input and a column for each lag. Its prior
covariance is a product, ``K[(a, i), (b, j)] = K_inputs[a, b]·K_lags[i, j]``, and the two factors
are tuned in turn. To tune ``K_lags``, mix the inputs into combinations whose weights are
independent under ``K_inputs`` and whose series are uncorrelated. Each combination is then very
nearly a problem of its own, with the prior ``K_lags``. Tuning ``K_inputs`` is the same with the two
axes exchanged. What is left between the combinations is so weak that conjugate gradients find the
posterior mean in a few steps, with no factor of the whole matrix.
"""

from typing import Literal, NamedTuple

import numpy as np

from companion._types import EPS, Array
from companion.bayes.likelihood import Curvature, Likelihood
from companion.bayes.posterior import Gram, Mean, Precision, distance, refined_mean
from companion.bayes.priors import Prior, Tuned

#: A change that no test would call a difference: in the weights, this many squared standard errors,
#: and in the log evidence, this much. The stopping rules are set in this unit.
SETTLED = 1.0
_MOST_TURNS = 16


class Product(NamedTuple):
    """The priors for a term's inputs and for its lags, and the posterior mean under them."""

    inputs: Tuned
    lags: Tuned
    coef: Array  # (inputs, lags)

    @property
    def precision(self) -> Precision:
        """The inverse of the product."""
        return Precision(self.inputs.precision, self.lags.precision)


class Axes:
    """The Gram matrix of several inputs, arranged to be separated along either axis."""

    def __init__(self, gram: Gram, shape: tuple[int, ...]) -> None:
        self.gram = gram
        self._pairs = gram.xx.reshape(shape * 2).transpose(0, 2, 1, 3).reshape(shape[0] ** 2, -1)

    def covariance(self, inputs: int) -> Array:
        """The covariance between the inputs at equal lags, up to a constant."""
        return self._pairs[:, :: len(self.gram.xy) // inputs + 1].sum(axis=1).reshape(inputs, -1)

    def separate(self, prior: Product, across: bool = False) -> Likelihood:
        """A problem along the lags for each combination of inputs or, if ``across``, the reverse.

        While one is considered, the others stay at their posterior mean.
        """
        return self._separated(prior, across)[0]

    def tune(self, start: Product, lags: Prior, inputs: Prior | None) -> Product:
        """Raise the evidence from a start. With no prior across the inputs, they stay apart."""
        prior, old = start, None
        for turn in range(_MOST_TURNS):
            if inputs is None or not turn % 2:
                prior, mean = self._tuned(prior, lags, across=False)
            else:
                prior, mean = self._tuned(prior, inputs, across=True)
                size = prior.inputs.K.diagonal().mean()  # only the scale of the product matters
                prior = Product(prior.inputs.scaled(1 / size), prior.lags.scaled(size), prior.coef)
            if old and distance(self.gram, [], mean, old) < SETTLED / 4:  # half a standard error
                break
            old = mean
        return prior

    def _tuned(self, prior: Product, family: Prior, across: bool) -> tuple[Product, Mean]:
        """Tune one factor of the prior, and find the posterior mean under the new product."""
        apart, T = self._separated(prior, across)
        new = family.tune(apart, prior.inputs if across else prior.lags)
        prior = prior._replace(inputs=new) if across else prior._replace(lags=new)
        systems = apart.curvature.xx + new.precision
        diagonals = np.einsum("ijj->ij", systems)
        diagonals *= 1 + 4 * len(new.K) * EPS  # as the data and the prior may both miss a direction
        covariances = np.linalg.inv(systems)
        order: Literal["C", "F"] = "F" if across else "C"  # so that the combinations are rows

        def as_if_apart(gradient: Array) -> Array:
            mixed = T.T @ gradient.reshape(len(T), -1, order=order)
            return (T @ np.vecdot(covariances, mixed[:, None])).ravel(order)

        start = (T @ new.coef).ravel(order)
        mean = refined_mean(self.gram, [prior.precision], start, as_if_apart, SETTLED / 100)
        return prior._replace(coef=mean.coef.reshape(prior.coef.shape)), mean

    def _separated(self, prior: Product, across: bool) -> tuple[Likelihood, Array]:
        """The separate problems, and the matrix T whose columns are the combinations."""
        gram, pairs, (mixed, kept, w) = self.gram, self._pairs, prior
        xy = gram.xy.reshape(w.shape)
        gradient = xy - (gram.xx @ w.ravel()).reshape(w.shape)
        loss = gram.yy - np.vdot(w, xy + gradient - prior.precision.times(w))
        if across:
            pairs, gradient, w, mixed, kept = pairs.T, gradient.T, w.T, kept, mixed
        count, width = w.shape
        # The columns of T have T·Tᵀ = K, and are orthogonal under the covariance of the series.
        root = np.linalg.cholesky(mixed.K)
        T = root @ np.linalg.eigh(root.T @ (pairs @ kept.K.ravel()).reshape(count, -1) @ root)[1]
        xx = ((T.T[:, :, None] * T.T[:, None]).reshape(count, -1) @ pairs).reshape(-1, width, width)
        mean, gradient = np.linalg.solve(T, w), T.T @ gradient
        xy = gradient + (xx @ mean[:, :, None])[:, :, 0]
        # Without its own weights and their penalty, a combination would leave this loss.
        yy = loss + np.vecdot(mean, xy + gradient - mean @ kept.precision)
        return Likelihood(Curvature(xx), xy, yy, gram.df), T
