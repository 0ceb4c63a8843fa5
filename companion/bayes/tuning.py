"""Tune a prior for every term of a design.

Each term is tuned in turn, with the weights of the others integrated out, until nothing moves.

Inputs with the same lags start in a pool, with one prior between them. Priors tuned apart would
hand a weak response to a few of some correlated inputs, much as the lasso does. So the more of an
input the others can imitate, the more proof it needs to leave: a prior of its own must raise the
log evidence by twice its variance inflation factor. If those that stay are correlated, their
weights may be too, by as much as the evidence supports.
"""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import numpy as np

from companion._design import Term
from companion._progress import advance
from companion._types import Array, Indices
from companion.bayes.evidence import Likelihood
from companion.bayes.posterior import (
    Gram,
    Posterior,
    each_alone,
    hold_others,
    log_det,
    penalised_root,
)
from companion.bayes.priors import CorrelationPrior, LocalisedPrior, Prior, Tuned
from companion.bayes.search import Fit
from companion.bayes.sets import SETTLED, Axes, Product

_MOST_SWEEPS = 8


class TunedTerm(NamedTuple):
    """A term's prior, and what the data say of the term once the others are allowed for."""

    prior: Product
    data: Likelihood | Axes  # of one input, or of several
    columns: Indices
    positions: Indices
    members: Sequence["TunedTerm"] = ()  # if these are the inputs of a pool, each on its own


class Tuner:
    """Tunes the priors for any target of the columns whose Gram matrix is ``xx``."""

    def __init__(
        self, xx: Array, df: int, terms: Sequence[Term], family: Callable[[Indices], Prior]
    ) -> None:
        self.terms, self.localised = terms, family is LocalisedPrior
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
        self.variance = df / len(xx)
        ridges = [np.eye(term.width) / self.variance for term in terms]
        self.root = penalised_root(xx, ridges)
        apart = (
            sum(
                log_det(penalised_root(xx[term.columns, term.columns], [ridge]))
                for term, ridge in zip(terms, ridges, strict=True)
            )
            if len(terms) > 1
            else np.inf
        )
        # The terms are as good as uncorrelated if treating them so hardly changes the evidence.
        self.uncorrelated = (apart - log_det(self.root)) / 2 < SETTLED * len(terms) / 4

    def tune(
        self, gram: Gram, exact: Likelihood | None = None
    ) -> tuple[list[TunedTerm], Posterior]:
        """Each term's prior, and the posterior under them all.

        ``exact`` holds the same data with more digits, if there is just one term.
        """
        terms, pools, posterior = self.terms, self.pools, Posterior.from_root(gram, self.root)
        priors = [
            Product(
                Tuned.ridge(term.inputs),
                Tuned.ridge(len(term.positions), self.variance),
                posterior.coef[term.columns].reshape(term.inputs, -1),
            )
            for term in terms
        ]
        for pool in pools:
            self._share(gram, posterior, priors, pool)
        for _ in range(_MOST_SWEEPS):
            precisions, tuned = [prior.precision for prior in priors], []
            problems: Iterable[Gram] = each_alone(gram, precisions)
            if self.uncorrelated:
                problems = [hold_others(gram, posterior, term.columns) for term in terms]
            for j, alone in enumerate(problems):
                tuned.append(
                    self._tune_term(j, alone, priors[j], any(j in pool for pool in pools), exact)
                )
                priors[j], precisions[j] = tuned[j].prior, tuned[j].prior.precision
                advance(0)
            pools = [[j for j in pool if priors[j].lags.shared] for pool in pools]
            pools = [pool for pool in pools if len(pool) > 1]
            local = np.concatenate([prior.coef.ravel() for prior in priors])
            for pool in pools:
                self._share(gram, posterior._replace(coef=local), priors, pool)
            posterior = Posterior.under(gram, [prior.precision for prior in priors])
            # This is the squared distance, in standard errors, that the other terms have moved
            # each.
            moved = (
                (((posterior.coef - local) @ posterior.root) ** 2).sum() * gram.df / posterior.loss
            )
            if len(terms) == 1 or moved < SETTLED * len(terms):
                break
        tuned = [own._replace(prior=prior) for own, prior in zip(tuned, priors, strict=True)]
        if self.uncorrelated or not pools:
            return tuned, posterior
        apart = [own for j, own in enumerate(tuned) if not any(j in pool for pool in pools)]
        tuned = apart + [self._joined(gram, posterior, tuned, pool) for pool in pools]
        places = [own.columns for own in tuned]
        return tuned, Posterior.under(gram, [own.prior.precision for own in tuned], places)

    def _tune_term(
        self, j: int, alone: Gram, old: Product, pooled: bool, exact: Likelihood | None
    ) -> TunedTerm:
        family, term = self.families[j], self.terms[j]
        place = np.r_[term.columns], term.positions
        if term.inputs > 1:
            axes = Axes(alone, old.coef.shape)
            across = LocalisedPrior(np.arange(term.inputs)) if self.localised else None
            return TunedTerm(axes.tune(old, family, across), axes, *place)
        data = exact or alone.likelihood()
        own = family.tune(data, old.lags)
        if pooled and own.evidence < (fit := Fit(data, old.lags.K)).evidence + self.prices[j]:
            return TunedTerm(old._replace(coef=fit.coef), data, *place)
        return TunedTerm(Product(old.inputs, own, own.coef), data, *place)

    def _share(
        self, gram: Gram, posterior: Posterior, priors: list[Product], pool: list[int]
    ) -> None:
        """Give the terms of a pool the one prior that suits them best."""
        axes, start = self._pooled(gram, posterior, priors[pool[0]].lags, pool)
        shared = self.families[pool[0]].tune(axes.separate(start), start.lags)._replace(shared=True)
        for j in pool:
            priors[j] = priors[j]._replace(lags=shared)

    def _joined(
        self, gram: Gram, posterior: Posterior, tuned: list[TunedTerm], pool: list[int]
    ) -> TunedTerm:
        """A pool as one term, with a prior across its inputs that follows their correlations."""
        members = [tuned[j] for j in pool]
        axes, start = self._pooled(
            gram, posterior, members[0].prior.lags._replace(shared=False), pool
        )
        prior = axes.tune(
            start, self.families[pool[0]], CorrelationPrior(axes.covariance(len(pool)))
        )
        columns = np.concatenate([own.columns for own in members])
        return TunedTerm(prior, axes, columns, members[0].positions, members)

    def _pooled(
        self, gram: Gram, posterior: Posterior, lags: Tuned, pool: list[int]
    ) -> tuple[Axes, Product]:
        columns = np.r_[tuple(self.terms[j].columns for j in pool)]
        coef = posterior.coef[columns].reshape(len(pool), -1)
        own = gram if len(pool) == len(self.terms) else hold_others(gram, posterior, columns)
        return Axes(own, coef.shape), Product(Tuned.ridge(len(pool)), lags, coef)
