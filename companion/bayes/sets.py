"""One prior for several inputs with the same lags.

Their weights form a matrix, with a row for each input and a column for each lag. Its prior
covariance is a product, ``K[(a, i), (b, j)] = K_inputs[a, b]·K_lags[i, j]``, and the two factors
are tuned in turn. To tune ``K_lags``, mix the inputs into combinations whose weights are
independent under ``K_inputs`` and whose series are uncorrelated. Each combination is then very
nearly a problem of its own, with the prior ``K_lags``. Tuning ``K_inputs`` is the same with the two
axes exchanged.
"""

from typing import NamedTuple

import numpy as np

from companion._types import Array
from companion.bayes.evidence import Likelihood, log_evidence
from companion.bayes.posterior import Gram, Posterior, log_det
from companion.bayes.priors import Prior, Tuned

#: Tuning ends when the log evidence gains less than this, which no test would call a difference.
SETTLED = 1.0
_MOST_TURNS = 8


class Product(NamedTuple):
    """The priors for a term's inputs and for its lags, and the posterior mean under them."""

    inputs: Tuned
    lags: Tuned
    coef: Array  # (inputs, lags)

    @property
    def precision(self) -> Array:
        """The inverse of the product."""
        across, along = self.inputs.precision, self.lags.precision
        return (across[:, None, :, None] * along[:, None]).reshape(self.coef.size, -1)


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
        gram, pairs, (mixed, kept, w) = self.gram, self._pairs, prior
        xy = gram.xy.reshape(w.shape)
        gradient = xy - (gram.xx @ w.ravel()).reshape(w.shape)
        penalty = np.vdot(mixed.precision @ w, w @ kept.precision)
        loss = gram.yy - np.vdot(w, xy + gradient) + penalty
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
        return Likelihood.from_gram(xx, xy, yy, gram.df)

    def tune(self, start: Product, lags: Prior, inputs: Prior | None) -> Product:
        """Raise the evidence from a start. With no prior across the inputs, they stay apart."""
        best, height = start, -np.inf
        for _ in range(_MOST_TURNS):
            new, evidence = self._solved(
                best._replace(lags=lags.tune(self.separate(best), best.lags))
            )
            if inputs is not None:
                across = inputs.tune(self.separate(new, across=True), new.inputs)
                size = np.trace(across.K) / len(across.K)  # only the scale of the product matters
                new, evidence = self._solved(
                    Product(across.scaled(1 / size), new.lags.scaled(size), new.coef)
                )
            best = new if evidence > height else best
            if evidence < height + SETTLED:
                break
            height = evidence
        return best

    def _solved(self, prior: Product) -> tuple[Product, float]:
        """The prior with its exact posterior mean, and its exact log evidence."""
        posterior, (rows, columns) = Posterior.under(self.gram, [prior.precision]), prior.coef.shape
        volume = log_det(posterior.root) + columns * np.linalg.slogdet(prior.inputs.K)[1]
        volume += rows * np.linalg.slogdet(prior.lags.K)[1]
        evidence = float(log_evidence(volume, posterior.loss, self.gram.df))
        return prior._replace(coef=posterior.coef.reshape(rows, columns)), evidence
