"""Banded ridge: one penalty for each set of columns, tuned by the evidence.

Give the weights of set s the prior variance ``σ²·vₛ``, which is a total penalty of ``1/vₛ``. Then y
has the covariance σ²A, where ``A = I + Σ vₛ·XₛXₛᵀ``. With ``a = A⁻¹y``, the log evidence's slope
in vₛ is zero where

    ‖Xₛᵀa‖²/σ² = trace(XₛᵀA⁻¹Xₛ),

that is, where the residual lines up with the set just as much as the prior expects. MacKay's update
multiplies each vₛ by the ratio of the two sides, until the evidence stops changing.
"""

from collections.abc import Sequence

import numpy as np

from companion._design import GRAM_LIMIT, Design
from companion._design.summaries import column_squares
from companion._linalg import invert_lower
from companion._types import EPS, Array, Indices
from companion.bayes.evidence import NOISE_FLOOR, best_ridge, log_evidence

#: The updates stop when the log evidence changes by less than this. A change of ½ is one standard
#: error in a penalty.
_TOLERANCE, _MOST_UPDATES = 1e-4, 200


def tune_penalties(design: Design, sets: Sequence[Indices]) -> Array:
    """The total penalties (k, sets) of greatest evidence. The sets hold every column once."""
    factor, df = design.factor, design.n - design.intercept
    # The factor stands in for the rows. Only XₛXₛᵀ matters, so no set needs more columns than rows.
    root = factor.root * (factor.norms > design.rounding(factor))
    blocks = [root[:, own] for own in sets]
    blocks = [np.asarray(np.linalg.qr(B.T, mode="r")).T if len(B.T) > len(B) else B for B in blocks]
    owners = np.repeat(np.arange(len(sets)), [len(B.T) for B in blocks])
    sizes = np.array([np.vdot(B, B) or 1.0 for B in blocks])
    X = np.hstack(blocks) / np.sqrt(sizes[owners])  # so that a set's units do not matter
    squares, U = np.linalg.eigh(X @ X.T)
    squares = np.maximum(squares, GRAM_LIMIT**-2)
    variances = np.full((design.k, len(sets)), 1 / GRAM_LIMIT)
    for target, (y, rss) in enumerate(zip(factor.target.T, factor.rss, strict=True)):
        if y.any():
            rss = max(rss, NOISE_FLOOR * (y @ y))
            # Start from ridge's best, but off the level ground at either end, where updates stall.
            start = best_ridge(squares[None], (y @ U)[None], np.array([rss]), df)[0]
            start = np.clip(start, 1, df if len(X) >= df else np.inf)
            variances[target] = _mackay(X, owners, y, rss, df, np.full(len(sets), start))
    return sizes / variances


def _mackay(X: Array, owners: Indices, y: Array, rss: float, df: int, variances: Array) -> Array:
    previous, ratios, powers = -np.inf, np.ones(len(variances)), np.ones(len(variances))
    for _ in range(_MOST_UPDATES):
        # From a set that is all but left out, to one too free for A to be factored.
        variances = variances.clip(1 / GRAM_LIMIT, GRAM_LIMIT**2)
        scaled = X * np.sqrt(variances[owners])
        lower = np.asarray(np.linalg.cholesky(np.eye(len(X)) + scaled @ scaled.T), dtype=float)
        whitener = invert_lower(lower)
        white_X, white_y = whitener @ X, whitener @ y
        loss = rss + white_y @ white_y
        evidence = float(log_evidence(2 * np.log(lower.diagonal()).sum(), loss, df))
        if abs(evidence - previous) < _TOLERANCE:
            break
        seen = np.bincount(owners, (white_y @ white_X) ** 2) / (loss / df)
        expected = np.bincount(owners, column_squares(white_X))
        last, ratios, previous = ratios, (seen + EPS**2) / (expected + EPS**2), evidence
        # A weak set creeps. While it keeps its direction, double its step, up to the step that
        # would be exact for equal singular values: its columns over its degrees of freedom.
        longest = np.bincount(owners) / (variances * expected + EPS)
        powers = np.where((ratios - 1) * (last - 1) > 0, np.minimum(2 * powers, longest), 1)
        variances = variances * np.exp((powers * np.log(ratios)).clip(-50, 50))
    return variances.clip(1 / GRAM_LIMIT, GRAM_LIMIT**2)
