"""Near dependencies, each with only the columns that take part in it.

Small singular vectors span the near dependencies, but each is a mixture of them. So instead every
inflated column is regressed on as few others as it needs, and the shortest of these equations
are kept, as long as each says something new. One column per equation is then set aside, and
the search is repeated on the rest, to find the looser dependencies that tight ones had hidden.

Where many equations overlap, as among measurements of one object, nearly every column improves
every equation a little. The search is then run again, and keeps only the terms that matter most.
"""

from collections.abc import Iterator

import numpy as np

from companion._design.summaries import column_squares
from companion._solvers.directions import Directions
from companion._solvers.stepwise import INFLATED, Explanation, Stepwise
from companion._types import Array, Indices, Mask
from companion.diagnosis._exact_dependencies import MOST_OVERLAPPING, components

#: An equation is new if this much of its unit vector lies outside the span of those before it.
_NEW = 0.5
#: So many near-copies are always one crowd.
_MANY_COPIES = 8
#: More overlapping equations than this are a tangle.
_MOST_UNTANGLED = 4

Identities = list[tuple[int, list[int]]]


def find_near(
    directions: Directions, n: int, identities: Identities
) -> tuple[list[list[int]], list[Indices]]:
    """The columns of each near dependency, and the crowds that are too entangled for equations.

    ``identities`` pairs a spare column with kept columns that add up to it exactly.
    """
    inverse, r = directions.inverse, len(directions.inverse)
    if not r or column_squares(inverse.T).max() < INFLATED:
        return [], []
    search = Stepwise(directions.root, n)
    crowds = _crowds(search, inverse, _partners(search, inverse, np.arange(r), r))
    loose = np.ones(r, dtype=bool)
    for crowd in crowds:
        loose[crowd] = False
    found = _equations(search, inverse, loose, identities, brief=False)

    tangled = _tangled(found, len(search.gram))
    if tangled.any():
        loose &= tangled[:r]
        found = [columns for columns in found if not tangled[columns[0]]]
        found += _equations(search, inverse, loose, identities, brief=True)
    return found, crowds


def _tangled(equations: list[list[int]], p: int) -> Mask:
    """The columns that are linked by many overlapping equations."""
    links, tangled = np.zeros((p, p), dtype=bool), np.zeros(p, dtype=bool)
    for subject, *others in equations:
        links[subject, others] = True
    subjects = np.bincount([columns[0] for columns in equations], minlength=p)
    for columns in components(links):
        tangled[columns] = subjects[columns].sum() > _MOST_UNTANGLED
    return tangled


def _equations(
    search: Stepwise, inverse: Array, loose: Mask, identities: Identities, *, brief: bool
) -> list[list[int]]:
    """The columns of each equation for the ``loose`` columns, its subject first."""
    r, loose, found = len(inverse), loose.copy(), []
    pool = np.arange(len(search.gram)) < r
    while (subjects := np.flatnonzero(loose & (column_squares(inverse.T) >= INFLATED))).size:
        partners = _partners(search, inverse, subjects, int(pool.sum())) & pool[:r]
        fits = [
            search.explain(subject, np.flatnonzero(start).tolist(), pool)
            for subject, start in zip(subjects.tolist(), partners, strict=True)
        ]
        tight = [fit for fit in fits if search.is_tight(fit.rss, len(fit.others))]
        if brief:
            tight = [search.brief(fit) for fit in tight]
        candidates = [(_abridged(search, fit, identities), fit) for fit in tight]
        candidates.sort(key=lambda pair: (len(pair[0]), pair[1].rss))
        aside = []
        for columns, pivot in _distinct(candidates, loose):
            found.append(columns)
            aside.append(pivot)
        if not aside:
            break
        # Leaving columns out of a regression projects their rows out of the inverse.
        axes = np.linalg.qr(inverse[aside].T)[0]
        inverse = inverse - inverse @ axes @ axes.T
        pool[aside] = loose[aside] = False
    return found


def _partners(search: Stepwise, inverse: Array, subjects: Indices, count: int) -> Mask:
    """For each subject, the columns that its regression on all ``count − 1`` others needs."""
    vifs, needed = column_squares(inverse.T), search.needed[count - 1]
    products = inverse[subjects] @ inverse.T
    partners = products**2 > needed / (1 + needed) * vifs[subjects, None] * vifs
    partners[np.arange(len(subjects)), subjects] = False
    return partners


def _crowds(search: Stepwise, inverse: Array, partners: Mask) -> list[Indices]:
    """Sets of near-copies, sets with too many dependencies, and columns with no clear partner."""
    r, vifs = len(inverse), column_squares(inverse.T)
    gram, left = search.gram[:r, :r], vifs >= INFLATED
    copies, crowds = gram**2 >= 1 - 1 / INFLATED, []
    for columns in components(copies):
        # A few near-copies are a crowd if no combination of them is much tighter than any pair.
        # Such a combination would inflate at least two of them.
        alike = np.sort(vifs[columns])[-2] * (1 - (gram[np.ix_(columns, columns)] ** 2).min()) < 4
        if len(columns) >= _MANY_COPIES or (len(columns) > 3 and alike):
            crowds.append(columns)
            left[columns] = False
    for columns in components((partners | copies) & left & left[:, None]):
        weak = np.linalg.eigvalsh(gram[np.ix_(columns, columns)]) < 1 / INFLATED
        if weak.sum() > MOST_OVERLAPPING:
            crowds.append(columns)
            left[columns] = False
    diffuse = np.flatnonzero(left & ~partners.any(axis=1) & (copies.sum(axis=1) == 1))
    # Unrelated columns have VIFs near (n − 1)/(n − r) by chance alone.
    chance = (search.n - 1) / (search.n - r)
    if len(diffuse) > MOST_OVERLAPPING and np.median(vifs[diffuse]) >= INFLATED * chance:
        axes = np.linalg.qr(search.root[:, diffuse]).Q
        explained = column_squares(axes.T @ search.root[:, :r]) >= 1 - 1 / INFLATED
        crowds.append(np.flatnonzero(left & explained))
    return crowds


def _abridged(search: Stepwise, fit: Explanation, identities: Identities) -> list[int]:
    """The columns of an equation, with a total in place of its parts where that fits as well."""
    for total, parts in identities:
        if len(parts) > 1 and set(parts) <= set(fit.others):
            trial = search.fit(fit.subject, [total, *(j for j in fit.others if j not in parts)])
            if trial.rss <= fit.rss * (1 + search.needed[len(fit.others)] * (len(parts) - 1)):
                fit = trial
    return [fit.subject, *fit.others]


def _distinct(
    candidates: list[tuple[list[int], Explanation]], loose: Mask
) -> Iterator[tuple[list[int], int]]:
    """The candidates that say something new, each with the column that weighs most in that."""
    axes, pivots = np.zeros((len(candidates), len(loose))), list[int]()
    for columns, fit in candidates:
        vector, k = np.zeros(len(loose)), len(pivots)
        vector[fit.subject], vector[fit.others] = 1, -fit.weights
        vector *= loose / np.linalg.norm(vector * loose)
        support = np.flatnonzero(vector)
        new = vector - (axes[:k, support] @ vector[support]) @ axes[:k]
        if (length := np.linalg.norm(new)) < _NEW:
            continue
        axes[k] = new / length
        weight = abs(new * vector)
        weight[pivots] = 0
        if weight.any():
            pivots.append(int(weight.argmax()))
            yield columns, pivots[-1]
