"""The mean of separate least-squares fits."""

from itertools import pairwise
from typing import Any, Literal

import numpy as np

from companion._design import Design, ScaledDesign
from companion._design.summaries import column_squares
from companion._estimator import Fitted, LinearModel
from companion._limits import require_room
from companion._solvers.least_squares import least_squares
from companion._solvers.spectrum import spectrum
from companion._types import Array, Indices, Mask
from companion._validation import listed
from companion._warnings import NotUniqueWarning, warn
from companion.regularization._arguments import check_count
from companion.regularization._folds import weighted_rows


class AveragedOLS(LinearModel):
    """Fit least squares to each of T subsets of the rows, and average: ``w = (1/T)·Σᵢ wᵢ``.

    If the noise is uncorrelated and of equal variance, one pooled ``OLS`` fit is at least as
    precise. Averaging gains when a trial is both loud and noisy, and would dominate that fit.
    If a subset does not determine some weights, a ``NotUniqueWarning`` names them.

    Parameters
    ----------
    n_subsets : int or "trials"
        Subsets are blocks of consecutive rows, as equal in size as can be, so shuffle a table
        that is sorted by a predictor. In a ``LinearFilter`` with at least this many trials they
        are groups of whole trials, and ``"trials"`` makes each trial a subset. Every subset
        counts equally: ``sample_weight`` acts within it, and rows of zero weight are left out.
    fit_intercept : bool
        Whether each fit has an intercept.

    Attributes
    ----------
    coef_ : ndarray of shape (columns,) or (targets, columns)
    intercept_ : float or ndarray of shape (targets,)
    stderr_ : ndarray shaped like ``coef_``
        The standard deviation of the subsets' weights over √T. It assumes that subsets are
        independent, but not that they are equally noisy. It is NaN for a single subset, and for
        a weight that some subset does not determine.
    n_subsets_ : int
        The number T; one per target if they differ.

    Examples
    --------
    >>> cp.AveragedOLS(2).fit([[0], [1], [0], [1]], [0, 1, 0, 3]).coef_.round(2)
    array([2.])
    """

    _shared = ("n_subsets_",)

    stderr_: Array
    n_subsets_: Any

    def __init__(self, n_subsets: int | Literal["trials"], *, fit_intercept: bool = True) -> None:
        self.n_subsets = n_subsets
        self.fit_intercept = fit_intercept

    def _solve(self, design: Design) -> Fitted:
        edges = _edges(design, self.n_subsets)
        count = len(edges) - 1
        require_room(count, design.p * design.k, "a fit to each subset", "Use fewer subsets.")
        coefs, intercepts = np.empty((count, design.k, design.p)), np.empty((count, design.k))
        identified = np.empty((count, design.p), dtype=bool)
        for i, (start, stop) in enumerate(pairwise(edges.tolist())):
            coefs[i], intercepts[i], identified[i] = _fit(design.take(slice(start, stop)))
        _warn_unidentified(design, identified)
        stderr = np.full(coefs.shape[1:], np.nan)
        if count > 1:
            np.copyto(stderr, coefs.std(axis=0, ddof=1) / count**0.5, where=identified.all(axis=0))
        return {
            "coef_": coefs.mean(axis=0),
            "intercept_": intercepts.mean(axis=0),
            "stderr_": stderr,
            "n_subsets_": np.full(design.k, count),
        }


def _fit(subset: Design) -> tuple[Array, Array, Mask]:
    """The weights (k, p) and intercepts of ``OLS``, and which weights are identified."""
    if not subset.wide:
        fit = least_squares(subset)
        return fit.coef.T, fit.intercept, fit.basis.identified
    # The same shortest solution, without the cost of working out every dependency.
    scaled = ScaledDesign.standardized(subset)
    seen = spectrum(scaled)
    coef = seen.ridge(0.0)
    identified = column_squares(seen.directions.T) > 1 - 1e-9
    return coef.T * scaled.scale, seen.means.intercept(coef), identified


def _edges(design: Design, n_subsets: object) -> Indices:
    """The row at which each subset starts, followed by the number of rows."""
    trials = design.trials
    if isinstance(n_subsets, str):
        if n_subsets != "trials":
            raise ValueError(f"n_subsets must be a whole number or 'trials'; got {n_subsets!r}.")
        if trials is None or len(trials) < 3:
            raise ValueError(
                "n_subsets='trials' needs at least two trials with a complete window, passed to "
                "LinearFilter as lists of arrays. For a table or one series, give a number."
            )
        return trials
    count = check_count(n_subsets, "n_subsets")
    if count > design.n:
        raise ValueError(
            f"n_subsets is {count:,}, but there are only {design.n:,} sample(s) to share out. "
            "Use fewer subsets: each needs more rows than there are weights."
        )
    if trials is not None and len(trials) > count:
        return trials[_even_cuts(len(trials) - 1, count)]
    used = weighted_rows(design)
    return np.append(used, design.rows)[_even_cuts(len(used), count)]


def _even_cuts(items: int, parts: int) -> Indices:
    """Where to cut items into nearly equal parts, the larger ones first."""
    size, extra = divmod(items, parts)
    steps = np.arange(parts + 1)
    return steps * size + np.minimum(steps, extra)


def _warn_unidentified(design: Design, identified: Mask) -> None:
    if not identified.all():
        columns = np.flatnonzero(~identified.all(axis=0)).tolist()
        warn(
            f"In {(~identified.all(axis=1)).sum():,} of {len(identified):,} subset(s), the rows "
            f"do not determine the weights of {listed([design.columns.names[j] for j in columns])}"
            ": the rows are too few, or those columns are constant or exactly dependent there. "
            "The shortest solutions were averaged, which biases them. Use fewer subsets, or drop "
            "redundant columns.",
            NotUniqueWarning,
        )
