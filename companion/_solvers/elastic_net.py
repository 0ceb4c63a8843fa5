"""Lasso and elastic net, solved exactly along a sequence of penalties.

At the minimum, each non-zero weight's gradient balances its penalty, and each zero weight's
gradient is too small to move it: the KKT conditions of chapter 7. ``active_set`` searches until
they hold. There are two shortcuts: ``knots`` for the lasso, and ``dual`` for a wide elastic net.
"""

from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

import numpy as np

from companion._design import GRAM_LIMIT, Design, Moments
from companion._design.derived import SelectedDesign
from companion._solvers.active_set import ActiveSet
from companion._solvers.dual import Dual
from companion._solvers.knots import follow_knots
from companion._solvers.quadratics import Gram, Rows
from companion._types import EPS, Array, Indices, Mask

#: The solver approaches a distant penalty in steps of this ratio, each a warm start for the next.
_STRIDE = 0.25
#: With this many columns for each fit, XᵀX costs more than the passes that screen the columns.
_SCREENED = 400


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
    few = design.p >= _SCREENED * len(alphas) * design.k and not design.summarised
    if few and not design.wide and (fits := _screened(design, alphas, l1_ratio)):
        return fits
    summary = design.summary
    varies = summary.norms > design.rounding(summary)
    scale = varies / np.where(varies, summary.norms, np.inf)
    # The penalties on columns of unit length, per unit of alpha. Constant columns never enter.
    l1 = np.where(varies, design.total_weight * l1_ratio / 2 * scale, 1.0)
    l2 = design.total_weight * (1 - l1_ratio) * scale**2 if l1_ratio < 1 else None
    fast = Gram(summary, scale) if isinstance(summary, Moments) else Rows(summary, scale)

    def accurate() -> Rows:
        """The loss of the target at hand, for where the Gram matrix is too coarse."""
        return Rows(design.qr, scale).for_target(target)

    coefs, ties = np.zeros((len(alphas), design.p, design.k)), set[int]()
    for target in range(design.k):
        own = alphas if alphas.ndim == 1 else alphas[:, target]
        places = (-own).argsort()
        path = _Path(fast.for_target(target), accurate, l1, l2, own[places])
        coefs[places, :, target] = path.weights() * scale
        ties |= path.ties
    return SparseFits(coefs, summary.intercept(coefs), np.array(sorted(ties), dtype=np.intp))


def _screened(design: Design, alphas: Array, l1_ratio: float) -> SparseFits | None:
    """Solve on a few columns, and add those that break the KKT conditions most, until none does.

    It gives None once a sixth of the weights are non-zero, or after a few rounds: by then XᵀX is
    the quicker way.
    """
    coefs, chosen = np.zeros((len(alphas), design.p, design.k)), np.empty(0, dtype=np.intp)
    fits = SparseFits(coefs, np.tile(design.means[1], (len(alphas), 1)), chosen)
    bounds = design.total_weight * l1_ratio / 2 * alphas
    for left in reversed(range(3 + design.p // _SCREENED)):
        pulls = [design.residuals(c)[0] / bound for c, bound in zip(coefs, bounds, strict=True)]
        pull = abs(np.array(pulls)).max(axis=(0, 2))
        pull[chosen] = 0
        # Columns at the point of entering are taken too, as they may be tied with active ones.
        if not (count := int(np.count_nonzero(pull > 0.99))):
            return fits
        if not left:
            break
        chosen = np.union1d(chosen, (-pull).argsort()[: min(count, design.p // 16)])
        some = elastic_net(SelectedDesign(design, chosen), alphas, l1_ratio)
        coefs[:, chosen], fits = some.coefs, SparseFits(coefs, some.intercepts, chosen[some.ties])
        if coefs.any(axis=(0, 2)).mean() > 1 / 6:
            break
    return None


class _Path:
    """One target's solutions at falling penalties, each the start for the next."""

    def __init__(
        self,
        fast: Gram | Rows,
        accurate: Callable[[], Rows],
        l1: Array,
        l2: Array | None,
        alphas: Array,
    ) -> None:
        self._fast, self._accurate = fast, accurate
        self._l1, self._l2, self._alphas, self.ties = l1, l2, alphas, set[int]()
        self._dual: Dual | None = None
        self._dual_failed = False
        # A knot costs p², and there are about p of them however few the alphas. So a large problem
        # turns to them only once the active set has dropped this many columns.
        self._patience = 0 if len(l1) <= min(40 * len(alphas), 300) else len(l1) // 4

    def weights(self) -> Array:
        """The weights (alphas, p) of the columns of unit length."""
        knots, count = None if self._patience else self._knots, len(self._alphas)
        weights, exact = knots or (np.zeros((count, len(self._l1))), np.zeros(count, dtype=bool))
        if not exact.all():
            self._active = ActiveSet(self._fast)
            self._reached = float((abs(self._fast.c) / self._l1).max())
            for place in np.flatnonzero(~exact).tolist():
                weights[place] = self._solve(place)
        return weights

    @cached_property
    def _knots(self) -> tuple[Array, Mask] | None:
        if self._l2 is not None or not isinstance(self._fast, Gram):
            return None
        return follow_knots(self._fast.gram, self._fast.c, self._l1, self._alphas)

    def _solve(self, place: int) -> Array:
        active, alpha = self._active, self._alphas[place]
        for _ in range(20):
            slow = active.dropped >= self._patience or active.least_pivot < 1 / GRAM_LIMIT
            if slow and self._knots and active.move_to(self._knots[0][place], alpha * self._l1):
                break
            if (stride := self._reached * _STRIDE) <= alpha:
                break
            if self._by_dual(stride) is None:
                self._by_active_set(stride)
        if (weights := self._by_dual(alpha)) is not None:
            return weights
        solved = self._by_active_set(alpha)
        if not solved or active.least_pivot < 1 / GRAM_LIMIT:
            if isinstance(active.quadratic, Gram):
                active.use(self._accurate())
            solved = self._by_active_set(alpha, polish=2)
        if not solved:
            raise UnresolvedError(
                f"alpha={alpha:g} is too small for columns this close to dependent: float64 "
                "cannot resolve the solution. Raise alpha, or use OLS or RidgeRegression."
            )
        if self._l2 is None:
            self.ties.update(_ties(active, alpha * self._l1))
        weights = np.zeros(len(self._l1))
        weights[active.columns] = active.weights
        return weights

    def _by_active_set(self, alpha: float, polish: int = 0) -> bool:
        self._reached, l2 = alpha, None if self._l2 is None else alpha * self._l2
        return self._active.solve(alpha * self._l1, l2, polish)

    def _by_dual(self, alpha: float) -> Array | None:
        """The dual takes over once the non-zero weights outnumber the rows, until it fails."""
        active, rows = self._active, self._fast
        if self._l2 is None or not isinstance(rows, Rows):
            return None
        if self._dual_failed or len(active.columns) <= len(rows.target):
            return None
        if self._dual is None:
            start = rows.residual(active.columns, active.weights) / self._reached
            self._dual = Dual(rows.columns, rows.target, self._l1, self._l2, start)
        self._reached, weights = alpha, self._dual.solve(alpha)
        self._dual_failed = weights is None
        return weights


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
