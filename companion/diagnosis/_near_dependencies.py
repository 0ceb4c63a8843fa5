"""Near dependencies, each with only the columns that take part in it.

A near dependency is a regression that explains at least 90% of one column from some others, and
needs every one of them. Small singular vectors span these, but each is a mixture of them. So
instead every inflated column is regressed on the others that it needs. The shortest equation is
kept and one of its columns is set aside, until no column is inflated. As each equation holds a
column that no later one does, none follows from the others.

Every choice is made by length, by tightness or by name, and so none by the order of the columns.
"""

from collections import Counter
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack

from companion._design.summaries import column_squares
from companion._types import Array, Indices, Mask
from companion.diagnosis._directions import Directions
from companion.diagnosis._exact_dependencies import MOST_OVERLAPPING, components
from companion.diagnosis._stepwise import INFLATED, Explanation, Stepwise

#: Linked columns are a crowd if each one that is worth keeping stands for this many.
_CROWDED = 4

Identities = list[tuple[int, list[int]]]


class Crowd(NamedTuple):
    """Linked columns with too many dependencies to list."""

    members: Indices
    leaders: Indices  # those that explain at least 90% of each of the rest, the most typical first


def find_near(
    directions: Directions, n: int, identities: Identities, rank: Indices
) -> tuple[list[list[int]], list[Crowd]]:
    """The columns of each near dependency, and the crowds that are too entangled for equations.

    ``identities`` pairs a spare column with kept columns that add up to it exactly, and ``rank``
    breaks ties between columns.
    """
    search, inverse = Stepwise(directions.root, directions.gram, n), directions.inverse
    crowds = [
        Crowd(members, leaders)
        for members in _linked(search, inverse)
        if len(members) >= _CROWDED
        and _is_crowd(len(members), len(leaders := _leaders(search, members, rank)))
    ]
    loose = np.ones(len(inverse), dtype=bool)
    for crowd in crowds:
        loose[crowd.members] = False
    return _equations(search, inverse, loose, identities, rank), crowds


def _is_crowd(members: int, leaders: int) -> bool:
    return members - leaders > MOST_OVERLAPPING or members >= _CROWDED * leaders


def _equations(
    search: Stepwise, inverse: Array, loose: Mask, identities: Identities, rank: Indices
) -> list[list[int]]:
    """The columns of each equation for the ``loose`` columns, shortest first."""
    r, found = len(inverse), []
    pool = np.arange(len(search.gram)) < r
    while loose.any():
        vifs, count = column_squares(inverse.T), int(pool.sum())
        subjects = np.flatnonzero(loose & (vifs * search.tight[count - 1] >= 1))
        equations: dict[frozenset[int], list[Explanation]] = {}
        for subject, start in zip(
            subjects.tolist(), search.partners(inverse, subjects, count), strict=True
        ):
            fit = search.explain(subject, np.flatnonzero(start & pool[:r]).tolist(), pool)
            if fit.rss <= search.tight[len(fit.others)]:
                equations.setdefault(frozenset([subject, *fit.others]), []).append(fit)
        uses, aside = Counter(j for columns in equations for j in columns), []
        shortest = min(map(len, equations), default=0)
        for columns in sorted(equations, key=lambda one: _order(equations[one], rank)):
            if len(columns) == shortest and pool[list(columns)].all():
                fit = min(equations[columns], key=partial(_spare, uses, vifs, rank))
                found.append(_abridged(search, fit, identities))
                aside.append(fit.subject)
                pool[fit.subject] = loose[fit.subject] = False
        if not aside:
            break
        # Leaving columns out of a regression projects their rows out of the inverse.
        axes = np.linalg.qr(inverse[aside].T)[0]
        inverse = inverse - inverse @ axes @ axes.T
    return found


def _order(fits: list[Explanation], rank: Indices) -> tuple[float, list[int]]:
    """Tight equations come first."""
    columns = [fits[0].subject, *fits[0].others]
    return _coarse(min(fit.rss for fit in fits), 6), sorted(rank[columns])


def _spare(uses: Counter[int], vifs: Array, rank: Indices, fit: Explanation) -> tuple[float, ...]:
    """Set aside the column that the fewest other equations use, and that is best explained."""
    j = fit.subject
    return uses[j], _coarse(fit.rss, 3), -_coarse(vifs[j], 6), rank[j]


def _coarse(value: float, digits: int) -> float:
    """The logarithm to so few digits that rounding errors cannot break a tie."""
    return round(float(np.log(max(value, 1e-300))), digits)


def _abridged(search: Stepwise, fit: Explanation, identities: Identities) -> list[int]:
    """The columns of an equation, with a total in place of its parts where that fits as well."""
    for total, parts in identities:
        if len(parts) > 1 and set(parts) <= set(fit.others):
            trial = search.fit(fit.subject, [total, *(j for j in fit.others if j not in parts)])
            if trial.rss <= fit.rss * (1 + search.needed[len(fit.others)] * (len(parts) - 1)):
                fit = trial
    return [fit.subject, *fit.others]


def _linked(search: Stepwise, inverse: Array) -> list[Indices]:
    """Sets of inflated columns, in which each is joined to those that its regression needs.

    A column with many stand-ins needs none of them in particular. It is joined to all those that
    explain at least half as much of it as the best does.
    """
    inflated = np.flatnonzero(column_squares(inverse.T) >= INFLATED)
    links = search.partners(inverse, inflated, len(inverse))
    vague = ~links.any(axis=1)
    shares = search.gram[inflated[vague], : len(inverse)] ** 2
    shares[np.arange(len(shares)), inflated[vague]] = 0
    links[vague] = shares >= shares.max(axis=1, keepdims=True, initial=0) / 2
    return [inflated[members] for members in components(links.take(inflated, axis=1))]


def _leaders(search: Stepwise, members: Indices, rank: Indices) -> Indices:
    """From the most typical column on, add the least explained until the rest are inflated."""
    gram = search.gram[members].take(members, axis=1)
    first = np.lexsort((rank[members], -column_squares(gram).round(6)))[0]
    gram[first, first] += 1e-6
    # That is the order of a pivoted Cholesky factorisation, for which SciPy has no other name.
    root, order, steps, _ = lapack.dpstrf(gram.T, search.tight[len(members)], overwrite_a=True)
    explained = root.diagonal()[:steps] ** 2 <= search.tight[:steps]
    return members[order[: np.append(explained, True).argmax()] - 1]
