"""F tests of whether lags outside a window add to a ridge fit within it."""

import numpy as np
from scipy import special
from scipy.linalg import lapack

from companion._design import Design
from companion._types import Array, Indices, Mask

#: The least noise variance that a Gram matrix can test against, over the target's sum of squares.
_RESOLVED = 1e-11


def outer_lags_matter(
    probe: Design, lags: Indices, squares: Array, penalties: Array, chance: float
) -> tuple[Mask, Mask]:
    """Whether the lags before and after ``lags`` matter: each given the other, and jointly.

    Both answers have the shape (targets, 2). The probe's noise is white. A weight's penalty is
    about its target's entry in ``penalties`` times its channel's entry in ``squares``. Noise alone
    passes a test with the probability ``chance`` at most.
    """
    each, jointly = np.zeros((2, probe.k, 2), dtype=bool)
    if (spare := probe.n - probe.intercept - probe.p) < 1:
        return each, jointly
    moments, positions = probe.moments, np.concatenate([t.positions for t in probe.columns.terms])
    distances = abs(positions - np.clip(positions, lags.min(), lags.max()))
    sides = (positions < lags.min()) + 2 * (positions > lags.max())
    order, (inner, early, _) = np.lexsort([distances, sides]), np.bincount(sides)
    gram, products = moments.xx[order][:, order], moments.xy[order]
    distances, sides = distances[order][inner:], sides[order]
    scales = np.where(squares > 0, squares, 1)[order // probe.columns.terms[0].width]
    # Targets whose penalties round to the same power of four share a factorisation.
    penalties = 4 ** np.round(np.log2(np.maximum(penalties, _RESOLVED)) / 2)
    # A series that is regressed on its own past is not to be explained by itself.
    copied = (products**2 > (1 - 1e-9) * np.outer(gram.diagonal(), moments.yy)).any(axis=0)
    for penalty in np.unique(penalties[~copied]):
        targets, system = np.flatnonzero((penalties == penalty) & ~copied), gram.copy()
        system.ravel()[:: probe.p + 1] += penalty * scales
        root, failed = lapack.dpotrf(system.T, overwrite_a=True)
        if failed:
            continue
        gains, yy = lapack.dtrtrs(root, products[:, targets], trans=1)[0], moments.yy[targets]
        variance = np.maximum((yy - (gains**2).sum(axis=0)) / spare, _RESOLVED * yy)
        # Rotating the outer block gives the early lags' gains as if they had come last.
        rotation = np.linalg.qr(np.roll(root[inner:, inner:], -early, axis=1))[0]
        before, after = rotation[:, -early:].T @ gains[inner:], gains[inner + early :]
        each[targets, 0] = _significant(before, distances[:early], variance, spare, chance)
        each[targets, 1] = _significant(after, distances[early:], variance, spare, chance)
        jointly[targets] = _significant(gains[inner:], 0 * distances, variance, spare, chance)[
            :, None
        ]
        if lags.min() in (0, 1) and (each | jointly)[targets, 0].any():
            allowed = _shortens(root, gains, scales, sides != 1)
            each[targets, 0] &= allowed
            jointly[targets, 0] &= allowed
    return each, jointly


def _significant(
    gains: Array, distances: Indices, variance: Array, spare: int, chance: float
) -> Mask:
    """Whether the columns up to any one distance explain more than chance would."""
    counts = np.flatnonzero(np.diff(distances, append=-1)) + 1
    needed = counts * special.fdtri(counts, spare, 1 - chance / len(counts))
    explained = np.cumsum(gains**2, axis=0)[counts - 1]
    return np.any(explained > np.outer(needed, variance), axis=0)


def _shortens(root: Array, gains: Array, scales: Array, causal: Mask) -> Mask:
    """Whether the weights of all the columns are smaller than those of the causal ones alone.

    An output that feeds back on the input also shows at negative lags, and fitting those would
    bias the others. They then add weight, whereas a true response there relieves the other lags.
    """
    full, rows = lapack.dtrtrs(root, gains)[0], root[:, causal]
    alone = np.linalg.solve(rows.T @ rows, rows.T @ gains)
    return scales @ full**2 < scales[causal] @ alone**2
