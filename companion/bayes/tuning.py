"""Tune a prior for every term of a design.

Each term is tuned in turn, with the weights of the others integrated out, until nothing moves.

Inputs with the same lags start in a pool, with one prior between them. Priors tuned apart would
hand a weak response to a few of some correlated inputs, much as the lasso does. So the more of an
input the others can imitate, the more proof it needs to leave: a prior of its own must raise the
log evidence by twice its variance inflation factor. If those that stay are correlated, their
weights may be too, by as much as the evidence supports.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from companion._design import Term
from companion._progress import advance
from companion._types import Array, Indices
from companion.bayes.alone import hold_others, sweep
from companion.bayes.likelihood import Curvature, Likelihood
from companion.bayes.posterior import (
    Gram,
    Mean,
    Precision,
    distance,
    penalised_root,
    posterior_mean,
    refined_mean,
)
from companion.bayes.priors import CorrelationPrior, LocalisedPrior, Prior, Tuned
from companion.bayes.search import Fit
from companion.bayes.sets import SETTLED, Axes, Product

_MOST_SWEEPS = 8
#: The weights that are reported are right to a millionth of a standard error.
_EXACT = 1e-12


class TunedTerm(NamedTuple):
    """A term's prior, and what the data say of the term once the others are allowed for."""

    prior: Product
    data: Likelihood | Axes  # of one input, or of several
    columns: Indices
    positions: Indices
    members: Sequence["TunedTerm"] = ()  # if these are the inputs of a pool, each on its own


class Tuner:
    """Tunes the priors for several targets of the same columns, one target at a time."""

    def __init__(
        self, grams: Sequence[Gram], terms: Sequence[Term], family: Callable[[Indices], Prior]
    ) -> None:
        self.grams, self.terms, self.localised = grams, terms, family is LocalisedPrior
        xx = grams[0].xx
        alike: dict[bytes, list[int]] = {}
        for j, term in enumerate(terms):
            alike.setdefault(term.positions.tobytes(), []).append(j)
        self.families: dict[int, Prior] = {}
        for same in alike.values():
            self.families |= dict.fromkeys(same, family(terms[same[0]].positions))
        single = ([j for j in same if terms[j].inputs == 1] for same in alike.values())
        self.pools = [pool for pool in single if len(pool) > 1 and self.localised]
        self.prices = np.zeros(len(terms))
        for pool in self.pools:
            covariance = np.array(
                [[xx[terms[a].columns, terms[b].columns].trace() for a in pool] for b in pool]
            )
            covariance += 1e-9 * np.eye(len(pool))  # for copies and constants
            self.prices[pool] = 2 * covariance.diagonal() * np.linalg.inv(covariance).diagonal()
        # Every search starts from the ridge for which the signal is as large as the noise.
        variance = grams[0].df / len(xx)
        self.ridges = [
            (Tuned.ridge(t.inputs), Tuned.ridge(len(t.positions), variance)) for t in terms
        ]
        ridges = [Precision(across.precision, along.precision) for across, along in self.ridges]
        root = penalised_root(grams[0], ridges)
        self.starts = [posterior_mean(gram, root) for gram in grams]
        # The terms are as good as uncorrelated if treating them so hardly changes the evidence.
        # Each changes it by how far its pivots fall when the terms before it are in the model.
        change = 0.0
        for term, ridge in zip(terms[1:], ridges[1:], strict=True):
            alone = penalised_root(grams[0]._replace(xx=xx[term.columns, term.columns]), [ridge])
            change += np.log(alone.diagonal() / root.diagonal()[term.columns]).sum()
        self.uncorrelated = len(terms) > 1 and change < SETTLED * len(terms) / 4
        # A term that the others leave alone has the same curvature for every target.
        fixed = self.uncorrelated or len(terms) == 1
        self.curvatures = [
            Curvature(xx[None, t.columns, t.columns]) if fixed else None for t in terms
        ]

    def tune(self, target: int, exact: Likelihood | None = None) -> tuple[list[TunedTerm], Mean]:
        """Each term's prior, and the posterior mean under them all.

        ``exact`` holds the same data with more digits, if there is just one term.
        """
        gram, mean, terms, pools = self.grams[target], self.starts[target], self.terms, self.pools
        priors = [
            Product(*ridge, mean.coef[term.columns].reshape(term.inputs, -1))
            for term, ridge in zip(terms, self.ridges, strict=True)
        ]
        tuned: dict[int, TunedTerm] = {}

        def retune(j: int, alone: Gram) -> Precision:
            pooled = any(j in pool for pool in pools)
            tuned[j] = self._tune_term(j, alone, priors[j], pooled, exact)
            priors[j] = tuned[j].prior
            advance(0)
            return priors[j].precision

        for pool in pools:
            self._share(gram, mean, priors, pool)
        for _ in range(_MOST_SWEEPS):
            loss = mean.loss
            if self.uncorrelated:
                for j, term in enumerate(terms):
                    retune(j, hold_others(gram, mean, term.columns))
                mean = mean._replace(coef=np.concatenate([own.coef.ravel() for own in priors]))
            else:
                mean = sweep(gram, [prior.precision for prior in priors], retune)
            pools = [[j for j in pool if priors[j].lags.shared] for pool in pools]
            pools = [pool for pool in pools if len(pool) > 1]
            for pool in pools:
                self._share(gram, mean, priors, pool)
            if self.uncorrelated:
                mean = self._nearly_apart(gram, priors, mean.coef)
            if len(terms) == 1:
                break
            # Stop when the terms move one another by under a standard error per input.
            local = np.concatenate([prior.coef.ravel() for prior in priors])
            moved = distance(gram, [prior.precision for prior in priors], mean, Mean(local, loss))
            if moved < SETTLED * sum(term.inputs for term in terms):
                break
        each = [tuned[j]._replace(prior=prior) for j, prior in enumerate(priors)]
        if self.uncorrelated or not pools:
            return each, mean
        final = [own for j, own in enumerate(each) if not any(j in pool for pool in pools)]
        final += [self._joined(gram, mean, [each[j] for j in pool], pool) for pool in pools]
        precisions, places = [own.prior.precision for own in final], [own.columns for own in final]
        return final, posterior_mean(gram, penalised_root(gram, precisions, places))

    def _nearly_apart(self, gram: Gram, priors: Sequence[Product], start: Array) -> Mean:
        """The posterior mean of terms that are as good as uncorrelated."""
        precisions, blocks = [prior.precision for prior in priors], [t.columns for t in self.terms]
        alone = [gram._replace(xx=gram.xx[own, own]) for own in blocks]
        roots = [penalised_root(own, [P]) for own, P in zip(alone, precisions, strict=True)]

        def as_if_apart(gradient: Array) -> Array:
            parts = (one._replace(xy=gradient[own]) for one, own in zip(alone, blocks, strict=True))
            return np.concatenate([mean.coef for mean in map(posterior_mean, parts, roots)])

        return refined_mean(gram, precisions, start, as_if_apart, _EXACT)

    def _tune_term(
        self, j: int, alone: Gram, old: Product, pooled: bool, exact: Likelihood | None
    ) -> TunedTerm:
        family, term = self.families[j], self.terms[j]
        place = np.r_[term.columns], term.positions
        if term.inputs > 1:
            axes = Axes(alone, old.coef.shape)
            across = LocalisedPrior(np.arange(term.inputs)) if self.localised else None
            return TunedTerm(axes.tune(old, family, across), axes, *place)
        data = exact or alone.likelihood(self.curvatures[j])
        own = family.tune(data, old.lags)
        if pooled and own.evidence < (fit := Fit(data, old.lags.K)).evidence + self.prices[j]:
            return TunedTerm(old._replace(coef=fit.coef), data, *place)
        return TunedTerm(Product(old.inputs, own, own.coef), data, *place)

    def _share(self, gram: Gram, mean: Mean, priors: list[Product], pool: list[int]) -> None:
        """Give the terms of a pool the one prior that suits them best."""
        axes, start = self._pooled(gram, mean, priors[pool[0]].lags, pool)
        shared = self.families[pool[0]].tune(axes.separate(start), start.lags)._replace(shared=True)
        for j in pool:
            priors[j] = priors[j]._replace(lags=shared)

    def _joined(
        self, gram: Gram, mean: Mean, members: list[TunedTerm], pool: list[int]
    ) -> TunedTerm:
        """A pool as one term, with a prior across its inputs that follows their correlations."""
        axes, start = self._pooled(gram, mean, members[0].prior.lags, pool)
        prior = axes.tune(
            start, self.families[pool[0]], CorrelationPrior(axes.covariance(len(pool)))
        )
        columns = np.concatenate([own.columns for own in members])
        return TunedTerm(prior, axes, columns, members[0].positions, members)

    def _pooled(self, gram: Gram, mean: Mean, lags: Tuned, pool: list[int]) -> tuple[Axes, Product]:
        columns = np.r_[tuple(self.terms[j].columns for j in pool)]
        coef = mean.coef[columns].reshape(len(pool), -1)
        own = gram if len(pool) == len(self.terms) else hold_others(gram, mean, columns)
        start = Product(Tuned.ridge(len(pool)), lags._replace(shared=False), coef)
        return Axes(own, coef.shape), start
