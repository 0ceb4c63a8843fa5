"""When to believe the minimum of an error curve.

Weak directions barely change predictions. So the curve is level over the fits that are hardly
constrained, and luck can put its minimum where the weights are huge. A fit is believed if its
weights, on columns of one length, are at most twice as long as those of one of two fits that luck
cannot inflate:

- the most constrained fit whose error is within luck of the minimum;
- ridge at the penalty of greatest evidence, since the evidence does charge for huge weights.
"""

from collections.abc import Callable

import numpy as np

from companion._design import Design
from companion._limits import row_blocks
from companion._solvers.criteria import most_probable_penalty
from companion._solvers.spectrum import Spectrum, compact_spectrum
from companion._types import Array, Mask
from companion.regularization._curve import choose

#: Fitting a direction of pure noise lowers the summed error by about (z² − 2)·σ², where z is
#: standard normal. To gain this many σ² takes z > 4, even where the noise has twice its usual
#: variance, and so is not put down to luck.
_LUCK = 32


def believed(
    design: Design,
    errors: Array,
    stderr: Array,
    coefs: Callable[[slice], Array],
    known: tuple[Spectrum, Array] | None = None,
) -> Mask:
    """The places on curves (fits, k), least constrained first, at which a minimum is believed.

    ``coefs`` gives the weights (fits, p, k) of some fits. ``known`` holds the design's spectrum
    and least-squares RSS, if they are at hand.
    """
    least, best = errors.min(axis=0), choose(errors, stderr)[1]
    places, targets = np.arange(len(errors))[:, None], np.arange(design.k)
    level = errors <= least + np.minimum(stderr, _LUCK * least / design.n)
    safe = np.maximum((places * level).max(axis=0), best)
    squares, lengths = (
        design.summary.norms**2,
        np.zeros(errors.shape),
    )
    for some in row_blocks(safe.max() + 1 - best.min(), design.p * design.k):
        between = slice(best.min() + some.start, best.min() + some.stop)
        lengths[between] = squares @ coefs(between) ** 2
    bound = 4 * lengths[safe, targets]
    for target in np.flatnonzero(lengths[best, targets] > bound).tolist():
        if known is None:
            spectrum = compact_spectrum(design)
            known = spectrum, (spectrum.basis or design.factor).rss
        spectrum, penalty = known[0], most_probable_penalty(design, *known, target)
        ridge = spectrum.ridge(penalty)[:, target]
        bound[target] = max(bound[target], 4 * squares @ ridge**2)
    return (places >= best) & (lengths <= bound)
