"""A few leading components of a large table, without its Gram matrix, by Lanczos's method.

Multiplying a vector by XᵀX again and again turns it towards the leading directions, so the span
of those products soon holds them. One starting vector would find only one of two tied directions.
Two find both, and the tie is then left to the full decomposition.
"""

import numpy as np

from companion._design import GRAM_LIMIT, Design, Factor
from companion._design.derived import lengths
from companion._design.summaries import IN_MEMORY
from companion._solvers.spectrum import Spectrum
from companion._types import EPS, Array

#: A step costs about as much as this many columns of XᵀX.
_STEP_COST = 25
#: So many rows show whether the components stand out from the rest, as they must to be found soon.
_PILOT = 64


def leading_spectrum(design: Design, count: int) -> Spectrum | None:
    """The first ``count`` directions, each clear of the next; None if that is no shortcut."""
    steps = min(design.n, design.p) // _STEP_COST
    if design.summarised or design.rows * design.p > IN_MEMORY or steps < 16 + count:
        return None
    pilot = next(design.blocks()).X[:_PILOT]
    pilot = pilot - design.intercept * pilot.mean(axis=0)
    seen = np.linalg.eigvalsh(pilot @ pilot.T)[::-1]
    if 2 * count > len(seen) or seen[count - 1] < 3 * np.median(seen):
        return None

    summary, products = lengths(design)
    new = np.random.default_rng(0).standard_normal((2, design.p))
    axes = images = np.empty((0, design.p))
    for _ in range(steps):
        for _ in range(2):
            new = np.asarray(np.linalg.qr((new - new @ axes.T @ axes).T).Q.T, order="C")
        axes, new = np.vstack([axes, new]), _times_gram(design, summary, new)
        images = np.vstack([images, new])
        values, mixtures = np.linalg.eigh(images @ axes.T)
        values, mixtures = values[::-1][: count + 1], mixtures.T[::-1][:count]
        squares, directions = values[:count], mixtures @ axes
        errors = np.linalg.norm(mixtures @ images - squares[:, None] * directions, axis=1)
        if len(values) > count and errors.max() <= 32 * EPS * squares[0]:
            rounding = design.rounding(summary)[summary.norms > 0]
            if -np.diff(values).max() <= max(squares[0] / GRAM_LIMIT, rounding @ rounding):
                break
            return Spectrum(squares, directions.T, directions @ products, summary)
    return None


def _times_gram(design: Design, summary: Factor, vectors: Array) -> Array:
    """``vectors @ XᵀX``, in pieces of rows that stay in the cache for all their products.

    Means that are small beside the spread are taken out of the result, and not out of every row.
    """
    mean, height = summary.x_mean, 1 + 2**16 // design.p
    small = (design.total_weight * mean**2 <= 4 * summary.norms**2).all()
    total = np.outer(vectors @ mean, mean * (-design.total_weight if small else 0))
    for X, _, weights in design.blocks():
        for rows in (slice(start, start + height) for start in range(0, len(X), height)):
            Z = X[rows] if small else X[rows] - mean
            own = 1 if weights is None else weights[rows]
            total += [(Z @ v * own) @ Z for v in vectors]
    return total
