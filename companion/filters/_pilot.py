"""A quick ridge fit, from which the noise model and the window are settled before the real one.

    repeat: whiten by the noise model, fit ridge, and fit the noise model to its residuals

Fitted once, the noise model would inherit the bias of a fit that ignored it. With feedback that
bias is large, so the two are alternated until they settle (Cochrane and Orcutt's method).

The columns are ordered as the window, the lags after it, and the lags before it. One Cholesky
factor then gives the fit and the evidence of every leading set of columns, and so tests both ends.
"""

from typing import NamedTuple

import numpy as np
from scipy import special

from companion._design import Design, LaggedDesign
from companion._linalg import blocks, solve_lower
from companion._progress import advance
from companion._types import EPS, Array, Indices
from companion.bayes.evidence import NOISE_FLOOR, log_evidence
from companion.bayes.posterior import safe_root
from companion.filters._autoregression import Autoregression, refit
from companion.filters._whitened import Whitener
from companion.filters._window import outside, starts_at_present

#: The gain in log evidence that counts as a finding: a Bayes factor of twenty.
DECISIVE = 3.0
#: A window that is too wide costs only time, so a much smaller gain is enough to widen it.
HINT = 1.0
#: The level of each of the tests at an end, which together then err about once in a hundred.
_CHANCE = 0.002
_MOST_ROUNDS = 50
#: With fewer rows than this, a fit that assumes white noise can take a drift for signal, and leave
#: no trace in its residuals. So the evidence chooses the first noise model among these AR(1) ones.
_BRIEF, _DRIFTS = 500, (0, 0.3, 0.5, 0.7, 0.8, 0.9, 0.97)


class Finding(NamedTuple):
    """What the pilot found out about one target."""

    noise: Autoregression
    before: bool = False  # whether the response starts before the window
    after: bool = False  # whether it goes on after it
    anticipates: bool = False  # whether the residuals are correlated with the future of the input
    errors: Array | None = None  # the residuals, if the fit and the noise model pull on each other


class _Fit(NamedTuple):
    """One target's ridge fit."""

    penalty: float
    evidence: Array  # of the first 0, 1, 2, … columns
    coef: Array  # of the probe's columns, with none before the window
    relieved: bool  # whether the lags before the window take weight off its first lag
    loss: Array  # of the first 0, 1, 2, … columns
    peak: float = np.nan


class Pilot:
    """Fits ``probe``, which is ``design`` with a few more lags at each end, or none."""

    def __init__(self, design: LaggedDesign, probe: LaggedDesign) -> None:
        self.probe, self.present, steps = probe, starts_at_present(design), outside(probe, design)
        rank = np.where(steps < 0, steps.max() - steps, steps)
        self.order, counts = np.argsort(rank, kind="stable"), np.cumsum(np.bincount(rank))
        # These are the numbers of leading columns as each lag is added at the one end or the other.
        self.later, self.earlier = counts[: steps.max() + 1], counts[steps.max() :]
        self.causal = int(self.earlier[0] if self.present else counts[-1])
        firsts = [
            np.resize(t.positions == own.lags.min(), t.width)
            for t, own in zip(probe.columns.terms, design.inputs, strict=True)
        ]
        self.first = (np.concatenate(firsts) & ~probe.controls)[self.order]
        # Each input is penalised in proportion to its variance, and the controls hardly at all.
        # A constant input varies only by rounding, so it is penalised by the size of its values.
        squares = probe.moments.xx.diagonal()
        mean = np.bincount(probe.channel_of, squares) / np.maximum(np.bincount(probe.channel_of), 1)
        squares, rounding = mean[probe.channel_of], probe.rounding(probe.moments)
        self.squares = np.where(squares > rounding**2, squares, (rounding / EPS) ** 2)[self.order]
        self.free = probe.controls[self.order]

    def settle(self, orders: Indices) -> list[Finding]:
        """Alternate the fit and the noise model, which has one of these orders."""
        probe, models = self.probe, [Autoregression()] * self.probe.k
        if max(probe.rows, probe.p) < _BRIEF and 1 in orders:
            models, fits = self._likeliest_drifts(orders[0] == 0)
        else:
            fits = self._tuned(probe)
        totals, moving, turns = probe.moments.yy, np.arange(probe.k), np.zeros(probe.k)
        whitener = None
        probe.forget_gram()
        for _ in range(_MOST_ROUNDS):
            errors = probe.of_targets(moving).errors(np.transpose([fits[j].coef for j in moving]))
            refits = refit(probe, errors, totals[moving], orders, [models[j] for j in moving])
            penalties = {}
            for j, (model, gain, ratio) in zip(moving.tolist(), refits, strict=True):
                if gain > DECISIVE or len(models[j].coef) < orders[0]:
                    # The prior's variance is kept, so the penalty falls with that of the noise.
                    models[j], penalties[j] = model, fits[j].penalty * ratio
            if not (moving := np.array(list(penalties))).size:
                break
            turns[moving] += 1
            highest = max(len(models[j].coef) for j in penalties)
            if whitener is None or whitener.order < highest:
                whitener = Whitener(probe, highest)
            parts = whitener(moving, [models[j] for j in moving])
            for (j, penalty), white in zip(penalties.items(), parts, strict=True):
                [fits[j]] = self._fits(white, penalty)
        findings = [self._finding(model, fit) for model, fit in zip(models, fits, strict=True)]
        for target, own in enumerate(findings):
            if (
                len(own.noise.coef)
                and not own.noise.floor
                and (own.anticipates or turns[target] > 1)
            ):
                errors = probe.of_targets(np.array([target])).errors(fits[target].coef[:, None])
                findings[target] = own._replace(errors=errors[:, 0])
        return findings

    def _finding(self, noise: Autoregression, fit: _Fit) -> Finding:
        after = self._matter(fit, self.later)
        if not self.present:
            return Finding(noise, self._matter(fit, self.earlier), after)
        future = bool(fit.evidence[self.earlier].max() > fit.evidence[self.causal] + DECISIVE)
        return Finding(noise, future and fit.relieved, after, future)

    def _matter(self, fit: _Fit, counts: Indices) -> bool:
        """Whether the lags beyond an end raise the evidence, or lower the loss beyond chance.

        The evidence expects them to be as large as the others, so alone it would miss a faint tail.
        """
        first, others = counts[0], counts[1:]
        drop = (self.probe.n - others) * np.log(fit.loss[first] / fit.loss[others])
        significant = drop > special.chdtri(others - first, _CHANCE)
        return bool((significant | (fit.evidence[others] > fit.evidence[first] + HINT)).any())

    def _likeliest_drifts(self, or_white: bool) -> tuple[list[Autoregression], list[_Fit]]:
        whitener, targets = Whitener(self.probe, 1), np.arange(self.probe.k)
        options = []
        for drift in _DRIFTS:
            model = Autoregression(np.array([drift][: bool(drift) or not or_white]))
            # Whitening shrinks the intercept's column, and a drift costs a parameter.
            credit = -np.log1p(-drift) / 2 * self.probe.intercept - (drift > 0)
            fits = [self._tuned(part)[0] for part in whitener(targets, [model] * len(targets))]
            options.append([(fit.peak + credit, model, fit) for fit in fits])
        best = [max(own, key=lambda option: option[0]) for own in zip(*options, strict=True)]
        return [option[1] for option in best], [option[2] for option in best]

    def _tuned(self, design: Design) -> list[_Fit]:
        """Lighten the penalty tenfold for as long as that could still raise the evidence.

        It starts where the signal is a tenth of the noise. The fit that is kept is one step lighter
        than the best, since signal that is left in the residuals would pass for noise. Its ``peak``
        is the evidence of the best.
        """
        df, windows = design.n - design.intercept, np.append(self.later, self.earlier)
        least = np.array([fit.loss[-1] for fit in self._fits(design, NOISE_FLOOR)])
        kept: dict[int, _Fit] = {}
        best, rose = np.full(design.k, -np.inf), np.ones(design.k, dtype=bool)
        penalty, rising = 10 * design.p / design.rows, np.arange(design.k)
        while rising.size and penalty > NOISE_FLOOR:
            hopeful = []
            for j, fit in zip(rising.tolist(), self._fits(design, penalty, rising), strict=True):
                height = fit.evidence[windows].max()
                if rose[j] or height > best[j]:
                    kept[j] = fit
                rose[j], best[j] = height > best[j], max(height, best[j])
                most = height + df / 2 * np.log(fit.loss[-1] / least[j])  # were least squares free
                hopeful.append(rose[j] or (most > best[j] and df > design.p))
            penalty, rising = penalty / 10, rising[hopeful]
        return [kept[j]._replace(peak=best[j]) for j in range(design.k)]

    def _fits(self, design: Design, penalty: float, targets: Indices | None = None) -> list[_Fit]:
        """Fit ridge with one penalty to these targets, or to all."""
        moments, order, causal = design.moments, self.order, self.causal
        penalty = max(penalty, NOISE_FLOOR)
        df, added = max(design.n - design.intercept, 1), self.squares * penalty

        def system() -> Array:
            lower = np.zeros((design.p, design.p))
            for rows in blocks(design.p):
                lower[rows, : rows.stop] = moments.xx[order[rows]].take(order[: rows.stop], axis=1)
            np.einsum("jj->j", lower)[~self.free] += added[~self.free]
            return lower

        root = safe_root(system, self.squares)
        pivots = root.diagonal() ** 2 / np.where(self.free, self.squares, added)
        log_det, fits = np.cumsum(np.append(0, np.log(pivots))), []
        for j in range(design.k) if targets is None else targets:
            gains, total = solve_lower(root, moments.xy[order, j]), moments.yy[j] or 1
            loss = (
                np.maximum(total - np.cumsum(np.append(0, gains**2)), 0) + NOISE_FLOOR * df * total
            )
            every = solve_lower(root, gains, transposed=True)
            gains[causal:] = 0
            own, coef = solve_lower(root, gains, transposed=True), np.empty(len(order))
            coef[order], squares = own, self.squares * np.square([every, own])
            size = [w[at].sum() for at in (self.first, ~self.free) for w in squares]
            relieved = bool(2**2 * size[0] < size[1] and size[2] < size[3])
            fits.append(_Fit(penalty, log_evidence(log_det, loss, df), coef, relieved, loss))
        advance(0)
        return fits
