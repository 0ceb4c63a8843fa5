"""Lasso and elastic net, solved exactly along a sequence of penalties.

At the minimum, each non-zero weight's gradient balances its penalty, and each zero weight's
gradient is too small to move it: the KKT conditions of chapter 7. ``active_set`` searches until
they hold. For a small lasso, ``knots`` gets there sooner, and its answer is checked against them.
"""

from typing import NamedTuple

import numpy as np

from companion._design import GRAM_LIMIT, Design, Factor, Moments
from companion._solvers.active_set import ActiveSet
from companion._solvers.knots import follow_knots
from companion._types import EPS, Array, Indices

#: The solver approaches a distant penalty in steps of this ratio, each a warm start for the next.
_STRIDE = 0.25


class UnresolvedError(ValueError):
    """The penalty is too small for float64 to resolve the solution."""


class SparseFits(NamedTuple):
    """Solutions in the order of the penalties given."""

    coefs: Array  # (alphas, p, k)
    intercepts: Array  # (alphas, k)
    ties: Indices  # columns that could trade weight with others at no cost in some solution


def elastic_net(design: Design, alphas: Array, l1_ratio: float) -> SparseFits:
    """Minimise ``RSS/weight + alpha·(l1_ratio·‖w‖₁ + (1 − l1_ratio)·‖w‖²)``.

    ``alphas`` is (alphas,), or (alphas, k) for each target's own. They and l1_ratio are positive.
    """
    summary = design.qr if design.wide else design.moments
    varies = summary.norms > design.rounding(summary)
    scale = varies / np.where(varies, summary.norms, np.inf)
    # The penalties on columns of unit length, per unit of alpha. Constant columns never enter.
    l1 = np.where(varies, design.total_weight * l1_ratio / 2 * scale, 1.0)
    l2 = design.total_weight * (1 - l1_ratio) * scale**2 if l1_ratio < 1 else None
    fast: _Rows | _Gram = (
        _Rows(summary, scale) if isinstance(summary, Factor) else _Gram(summary, scale)
    )

    # A knot costs p², and there are about p of them however few the alphas.
    shortcut = l2 is None and design.p <= min(40 * len(alphas), 300)
    coefs, ties = np.zeros((len(alphas), design.p, design.k)), set[int]()
    for target in range(design.k):
        own = alphas if alphas.ndim == 1 else alphas[:, target]
        places, quadratic = (-own).argsort(), fast.for_target(target)
        if shortcut and isinstance(quadratic, _Gram):
            weights, exact = follow_knots(quadratic.gram, quadratic.c, l1, own[places])
            coefs[places[exact], :, target], places = weights[exact] * scale, places[~exact]
        if not places.size:
            continue
        active = ActiveSet(quadratic)
        reached, accurate = float((abs(quadratic.c) / l1).max()), design.wide
        for place in places:
            alpha = own[place]
            for _ in range(20):
                if (reached := reached * _STRIDE) <= alpha:
                    break
                active.solve(reached * l1, None if l2 is None else reached * l2)
            reached, penalties = alpha, (alpha * l1, None if l2 is None else alpha * l2)
            solved = active.solve(*penalties)
            if not solved or active.least_pivot < 1 / GRAM_LIMIT:
                if not accurate:
                    active.use(_Rows(design.qr, scale).for_target(target))
                accurate, solved = True, active.solve(*penalties, polish=2)
            if not solved:
                raise UnresolvedError(
                    f"alpha={alpha:g} is too small for columns this close to dependent: float64 "
                    "cannot resolve the solution. Raise alpha, or use OLS or RidgeRegression."
                )
            coefs[place, active.columns, target] = active.weights * scale[active.columns]
            if l2 is None:
                ties.update(_ties(active, penalties[0]))
    return SparseFits(coefs, summary.intercept(coefs), np.array(sorted(ties), dtype=np.intp))


def _ties(active: ActiveSet, l1: Array) -> list[int]:
    """Columns at the point of entering that the active ones span, and those that they replace."""
    tolerance = active.tolerance
    level = (abs(active.gradient) >= l1 - 16 * tolerance) & (l1 > 1e3 * tolerance)
    level[active.columns] = False
    if not level.any() or not active.columns.size:
        return []
    tied = []
    for column in level.nonzero()[0].tolist():
        across, rest = active.project(np.array([column]))
        recipe = active.recipe(across[:, 0])
        if rest[0, 0] <= 16 * EPS * (1 + recipe @ recipe):
            tied += [column, *active.columns[abs(recipe) > 1e-6 * abs(recipe).max()]]
    return tied


class _Gram:
    """The loss of one target at a time, from the Gram matrix."""

    c: Array

    def __init__(self, moments: Moments, scale: Array) -> None:
        self.gram = moments.xx * scale
        self.gram *= scale[:, None]
        self._products = moments.xy * scale[:, None]

    def for_target(self, target: int) -> "_Gram":
        self.c = self._products[:, target].copy()
        return self

    def block(self, rows: Indices, columns: Indices) -> Array:
        return self.gram.take(rows, axis=0).take(columns, axis=1)

    def gradient(self, columns: Indices, weights: Array) -> Array:
        if 4 * len(columns) < len(self.c):
            return self.c - weights @ self.gram.take(columns, axis=0)
        dense = np.zeros(len(self.c))
        dense[columns] = weights
        return self.c - self.gram @ dense


class _Rows:
    """The same from a factor, which is more accurate and, for wide data, smaller."""

    c: Array

    def __init__(self, factor: Factor, scale: Array) -> None:
        self._columns = np.multiply(factor.root.T, scale[:, None], order="C")
        self._targets = factor.target

    def for_target(self, target: int) -> "_Rows":
        self._target = self._targets[:, target]
        self.c = self._columns @ self._target
        return self

    def block(self, rows: Indices, columns: Indices) -> Array:
        return self._columns[rows] @ self._columns[columns].T

    def gradient(self, columns: Indices, weights: Array) -> Array:
        return self._columns @ (self._target - weights @ self._columns[columns])
