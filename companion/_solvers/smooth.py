"""Tune a prior for each channel in turn, with the weights of the others integrated out."""

from collections.abc import Iterator
from typing import NamedTuple, TypeAlias

import numpy as np
from scipy.linalg import blas, lapack

from companion._design import Design
from companion._design.summaries import column_squares
from companion._solvers.averaging import average
from companion._solvers.differences import DifferencePrior
from companion._solvers.evidence import Likelihood, Peak
from companion._solvers.localised import LocalisedPrior
from companion._solvers.posterior import NOISE_FLOOR, Posterior, posterior, with_penalties
from companion._types import EPS, Array, Mask

Prior: TypeAlias = LocalisedPrior | DifferencePrior

#: Sweeps end when no channel has moved, since it was tuned, by this many standard deviations.
_SETTLED = 0.3
_MOST_SWEEPS = 8
#: Channels are given similar priors if one's squared correlations with the others sum to more
#: than this, or if the columns' squared correlations with the target are under so many times
#: what chance would give.
_ENTANGLED, _AMPLE = 0.1, 100
#: How many targets share the work of their first sweep.
_TOGETHER = 64
#: From so many weights, it pays to shorten the climb to shared hyperparameters.
_LARGE = 400
#: A signal is clear if its mean square along the data's directions is so many times the noise's.
_CLEAR = 10


class SmoothFit(NamedTuple):
    """One target's weights (channels, width) and their uncertainty."""

    posterior: Posterior  # under the most probable priors
    thetas: Array  # (channels, hyperparameters) which are these
    variance: float  # of the noise
    coef: Array
    stderr: Array
    df: Array  # of each weight's t distribution, were the noise variance known
    shapes: Array  # (channels, width, width) matrices with the weights' correlations

    @classmethod
    def at_peak(cls, design: Design, fit: Posterior, thetas: Array) -> "SmoothFit":
        """With the hyperparameters taken as known."""
        variance = fit.loss / max(design.n - design.intercept, 1)
        stderr = np.sqrt(variance * fit.covariances.diagonal(0, 1, 2))
        df = np.full_like(stderr, np.inf)
        return cls(fit, thetas, variance, fit.coef, stderr, df, fit.covariances)


def given_fit(design: Design, target: int, prior: DifferencePrior, strengths: Array) -> SmoothFit:
    """Minimise ``RSS + Σ strengths[c]·‖D·w_c‖²`` over the channels c."""
    thetas = np.log(prior.strength(np.zeros(1)) / strengths)[:, None]
    fit = posterior(design, target, np.array([prior.penalty(t) for t in thetas]), tuned=False)
    return SmoothFit.at_peak(design, fit, thetas)


def tuned_fits(design: Design, prior: Prior) -> Iterator[SmoothFit]:
    """Each target's fit, under priors tuned to it. The design's columns have lengths near one."""
    channels = len(design.columns.terms)
    width, pooled = design.p // channels, _needs_pooling(design, prior, channels)
    # Until it is tuned, a channel has a light ridge penalty, which is the same for all targets.
    light = np.tile(np.eye(width) * (0.01 * width / _df(design)) ** 0.5, (channels, 1, 1))
    for first in range(0, design.k, _TOGETHER):
        targets = list(range(first, min(first + _TOGETHER, design.k)))
        alone = [] if pooled[targets].all() else list(_each_alone(_gram(design, targets), light))
        for place, target in enumerate(targets):
            penalties = light.copy()
            if isinstance(prior, LocalisedPrior) and pooled[target]:
                gram = _gram(design, [target])
                shared = _shared(design, prior, gram, light)
                penalties[:] = prior.penalty(shared)
                grams = _each_alone(gram, penalties)
                yield _sweeps(design, target, prior.about(shared), penalties, grams, shared)
            else:
                kept = np.r_[:width, width + place]
                grams = (own[kept][:, kept] for own in alone)
                yield _sweeps(design, target, prior, penalties, grams, None)


def _shared(design: Design, prior: LocalisedPrior, gram: Array, light: Array) -> Array:
    """The most probable hyperparameters, if all channels had the same.

    Each step of that climb factorises the whole system. So a large one leaves out directions too
    weak to move the light penalty, and starts from the answer for a quarter of the channels if
    their signal is clear.
    """
    if design.p < _LARGE:
        return prior.tune(_likelihood(design, gram), None).theta
    few, weak = -(-len(light) // 4), light[0, 0, 0] ** 2
    part = _likelihood(design, _without(gram, few * light.shape[2], design.p, light[few:]), weak)
    clear = np.mean(part.target**2) > _CLEAR * part.rss / part.df
    start = prior.tune(part, None).theta if clear else None
    return prior.tune(_likelihood(design, gram, weak), start).theta


def _sweeps(
    design: Design,
    target: int,
    prior: Prior,
    penalties: Array,
    grams: Iterator[Array],
    start: Array | None,
) -> SmoothFit:
    """Raise the evidence channel by channel. ``grams`` serve for the first sweep."""
    size, starts = _sizes(design)[target], [start] * len(penalties)
    for sweep in range(_MOST_SWEEPS):
        if sweep:
            grams = _each_alone(_gram(design, [target]), penalties)
        tuned: list[tuple[Likelihood, Peak]] = []
        for channel, own in enumerate(grams):
            data = _likelihood(design, own)
            peak = prior.tune(data, starts[channel])
            starts[channel], penalties[channel] = peak.theta, prior.penalty(peak.theta)
            tuned.append((data, peak))
        fit = posterior(design, target, penalties, tuned=True)
        noise = fit.loss / _df(design) + NOISE_FLOOR * size**2
        moved = ((fit.coef - [size * peak.coef for _, peak in tuned]) ** 2).sum(axis=1)
        if len(tuned) == 1 or (moved <= _SETTLED**2 * noise * fit.covariances.trace(0, 1, 2)).all():
            break
    result = SmoothFit.at_peak(design, fit, np.array(starts))
    if isinstance(prior, DifferencePrior):
        return result
    averages = (average(prior, data, peak) for data, peak in tuned)
    shifts, widening, shapes, dfs = map(np.array, zip(*averages, strict=True))
    coef = fit.moved(size * fit.weakening * shifts)
    return result._replace(coef=coef, stderr=widening * result.stderr, df=dfs, shapes=shapes)


def _needs_pooling(design: Design, prior: Prior, channels: int) -> Mask:
    """For each target, whether the data say too little of each channel to tune it on its own.

    Priors tuned apart would then hand the response to a few of the channels, much as lasso does.
    """
    if channels == 1 or isinstance(prior, DifferencePrior):
        return np.zeros(design.k, dtype=bool)
    moments = design.moments
    blocks = moments.xx.reshape(channels, design.p // channels, channels, -1)
    squares = np.einsum("aibj,aibj->ab", blocks, blocks)
    own = np.sqrt(squares.diagonal()) + EPS
    overlap = ((squares / own).sum(axis=1) / own).max() - 1
    weak = column_squares(moments.xy) * _df(design) < _AMPLE * design.p * moments.yy
    return weak | (overlap > _ENTANGLED)


def _df(design: Design) -> int:
    return max(design.n - design.intercept, 1)


def _sizes(design: Design) -> Array:
    """The length of each target, or one if it is constant."""
    return np.sqrt(np.where(design.moments.yy > 0, design.moments.yy, 1))


def _gram(design: Design, targets: list[int]) -> Array:
    """That of the columns and some targets of length one, but for products of two targets."""
    moments, p, sizes = design.moments, design.p, _sizes(design)[targets]
    gram = np.empty((p + len(targets),) * 2)
    gram[:p, :p], gram[p:, p:] = moments.xx, np.diag(moments.yy[targets] / sizes**2)
    gram[:p, p:] = moments.xy[:, targets] / sizes
    gram[p:, :p] = gram[:p, p:].T
    return gram


def _likelihood(design: Design, gram: Array, weak: float = 0) -> Likelihood:
    return Likelihood.from_gram(gram, _df(design), NOISE_FLOOR * design.n, weak)


def _each_alone(gram: Array, penalties: Array) -> Iterator[Array]:
    """Each channel's Gram matrix with the targets, once all other channels are integrated out.

    The caller may change a channel's penalty as it arrives, and later channels see the change.
    Halving the set each time makes the whole sweep about as costly as one matrix inverse.
    """
    if len(penalties) == 1:
        yield gram
        return
    half = len(penalties) // 2
    cut, end = half * penalties.shape[2], len(penalties) * penalties.shape[2]
    yield from _each_alone(_without(gram, cut, end, penalties[half:]), penalties[:half])
    yield from _each_alone(_without(gram, 0, cut, penalties[:half]), penalties[half:])


def _without(gram: Array, start: int, stop: int, penalties: Array) -> Array:
    """The Schur complement that remains when some columns are fitted under their penalties."""
    system = with_penalties(gram[start:stop, start:stop], penalties)
    system.ravel()[:: len(system) + 1] *= 1 + 32 * len(system) * EPS
    root = lapack.dpotrf(system.T, lower=True, overwrite_a=True, clean=False)[0]
    kept = slice(start), slice(stop, None)
    shared = np.hstack([gram[start:stop, columns] for columns in kept]).T
    shared = blas.dtrsm(1.0, root, shared, side=1, lower=True, trans_a=True, overwrite_b=True)
    rest = np.block([[gram[rows, columns] for columns in kept] for rows in kept])
    rest -= shared @ shared.T
    return rest
