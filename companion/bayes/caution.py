"""The cautious prior, from which bands are computed.

A tuned prior gives no variance to what the data did not show. That suits the estimate, but its own
posterior is then sure that whatever the data could not see is absent. The cautious prior adds back
what might have gone unseen:

    K + wwᵀ + Σ λ·B.

The second part lets the fitted filter w be of any size, or belong to another input. The sum is over
these shapes B: spikes where the filter is large or sharply peaked, steps where it is steep,
roughness anywhere, and slow swells. Each λ is an upper confidence limit of that variance. At λ = 0
the log evidence has the slope ``g = ½·(aᵀBa − tr(WB))`` and the information ``I = ½·tr(WBWB)``,
with a and W as in ``search``. So λ is estimated by ``g/I``, with the standard error ``1/√I``.
"""

from collections.abc import Sequence

import numpy as np

from companion._types import Array, Indices
from companion.bayes.priors import Tuned
from companion.bayes.search import Fit
from companion.bayes.sets import Axes, Product
from companion.bayes.tuning import TunedTerm

#: How many standard errors above its estimate each variance is taken. Two is the usual limit.
#: Roughness gets less, as spikes and steps count most of it already. A swell gets more, as it moves
#: all lags together, so that a miss is a miss everywhere and in the total.
_SPIKES, _STEPS, _ROUGHNESS, _SWELL = 2, 2, 1, 3
#: Where the data set no limit, nothing may have more than this many times the filter's largest mean
#: square. A spike that is blurred over several lags loses about that much of its squared height. A
#: step is no taller than the filter.
_TALLEST = 8
#: The correlation lengths of the swells, as shares of the window: a lobe, and a lasting offset.
_SWELL_LENGTHS = 0.125, 0.4


def cautious_priors(tuned: Sequence[TunedTerm]) -> tuple[list[tuple[Indices, Product]], float]:
    """Each term's columns and cautious prior, and the degrees of freedom that the tuned ones use.

    Any input of a pool may hide something of its own, so each gets a cautious prior of its own.
    """
    priors, spent = [], 0.0
    for term in tuned:
        prior, data, columns, positions, members = term
        fit = Fit(data.separate(prior) if isinstance(data, Axes) else data, prior.lags.K)
        spent += fit.df
        if members:
            priors += cautious_priors(members)[0]
            continue
        prior = prior._replace(lags=Tuned.of(fit.K + unseen(fit, positions)))
        if isinstance(data, Axes):
            across = Fit(data.separate(prior, across=True), prior.inputs.K)
            K = across.K + unseen(across, np.arange(len(across.K)))
            prior = prior._replace(inputs=Tuned.of(K))
        priors.append((columns, prior))
    return sorted(priors, key=lambda own: own[0][0]), spent


def unseen(fit: Fit, positions: Indices) -> Array:
    """The covariance ``wwᵀ + Σ λ·B`` of what the data could have missed."""
    K, order = fit.K, np.argsort(positions)
    mean = fit.a @ K
    variance = np.maximum(K.diagonal() - ((fit.W_root @ K) ** 2).sum(axis=1), 0)
    large: Array = (mean**2 + variance).mean(axis=0)
    steep, peaked, ordered = *np.zeros((2, len(K))), mean[:, order]
    if len(K) > 2:
        steep[order] = (np.gradient(ordered, axis=1) ** 2).mean(axis=0)
        bend = np.diff(ordered, 2, prepend=0, append=0)
        peaked[order] = np.maximum(-ordered * bend, 0).mean(axis=0) ** 2

    W = fit.W_root.mT @ fit.W_root
    squares, surplus = (W * W).sum(axis=0), (fit.a**2).sum(axis=0) - fit.W.diagonal()
    detail = np.zeros(len(K))
    # These shapes are diagonal, which spares the products of matrices.
    for b, errors, tallest in (
        (large, _SPIKES, _TALLEST),
        (peaked, _SPIKES, _TALLEST),
        (steep, _STEPS, 1),
    ):
        size = _upper_limit(surplus @ b / 2, b @ squares @ b / 2, errors)
        detail += b * np.minimum(size, tallest * float(large.max()) / float(b.max() or 1))
    detail += _upper_limit(surplus.sum() / 2, squares.sum() / 2, _ROUGHNESS)
    missed = mean.T @ mean / len(mean) + np.diag(detail)
    distances = (positions[:, None] - positions) / (np.ptp(positions) or 1)
    for length in _SWELL_LENGTHS:
        B = np.exp(-((distances / length) ** 2) / 2)
        slope, WB = (np.vdot(fit.a @ B, fit.a) - np.vdot(fit.W, B)) / 2, W @ B
        missed += _upper_limit(slope, np.vdot(WB, WB.mT) / 2, _SWELL) * B
    return missed


def _upper_limit(slope: float, information: float, errors: float) -> float:
    return max(slope / information, 0) + errors / information**0.5 if information > 0 else 0
