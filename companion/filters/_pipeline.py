"""Fit a filter: lag, estimate the noise, whiten, partial out the controls, solve, and report."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from companion._design import Design, LaggedDesign
from companion._design.partialled import PartialledDesign
from companion._estimator import Fitted, LinearModel
from companion._solvers.controls import partial_out
from companion._types import Array, Indices, Mask
from companion.bayes.estimate import ShrunkenEstimate
from companion.filters._autoregression import Autoregression, possible_orders, refit, with_past
from companion.filters._checks import check_order, forecasts, unseen_columns
from companion.filters._pilot import Finding, Pilot
from companion.filters._sandwich import sandwich, unequal_noise
from companion.filters._whitened import whitened, with_noise_controls
from companion.filters._window import outside, probe_of, widened
from companion.inference import Estimate


class Outcome(NamedTuple):
    """The fit of one target, on a window that may be wider than the one that was asked for."""

    fitted: Fitted  # the estimator's attributes, each with a first axis of length one
    coef: Array  # of the lags that were asked for, and then of the controls
    estimate: Estimate | None  # of the wider window's weights, without the controls
    shown: Indices  # which of those were asked for
    finding: Finding
    window: tuple[int, int]  # the least and the greatest lag that was fitted
    rows: int
    unseen: Mask  # the lags asked for at which the input never varies


def fit_filter(estimator: LinearModel, asked: LaggedDesign, noise: str | int) -> list[Outcome]:
    """Fit every target of a design."""
    outcomes: dict[int, Outcome] = {}
    for design, targets, findings in _prepared(estimator, asked, noise):
        wanted = np.flatnonzero(outside(design, asked) == 0)
        coupled = np.array([own.errors is not None and noise == "auto" for own in findings])
        batches = [np.flatnonzero(~coupled), *np.flatnonzero(coupled)[:, None]]
        for some in filter(len, batches):
            part, own = design.of_targets(some), [findings[j] for j in some]
            if own[0].errors is not None and coupled[some[0]]:
                part = with_noise_controls(part, own[0].noise, own[0].errors)
            own = [finding._replace(errors=None) for finding in own]
            solved = _solved(estimator, part, own, wanted, noise == "auto")
            outcomes.update(zip(targets[some].tolist(), solved, strict=True))
    return [outcomes[target] for target in range(asked.k)]


def _prepared(
    estimator: LinearModel, asked: LaggedDesign, noise: str | int
) -> Iterator[tuple[LaggedDesign, Indices, list[Finding]]]:
    """Designs whose lags hold the response, each with its targets and their noise models."""
    everyone, plain = np.arange(asked.k), Finding(Autoregression())
    if not isinstance(noise, str) and noise:
        yield asked, everyone, Pilot(asked, asked).settle(check_order(asked, noise))
    elif noise != "auto" or not estimator._models_noise:
        yield asked, everyone, [plain] * asked.k
    else:
        own_past = forecasts(asked)
        if (some := everyone[own_past]).size:
            yield asked.of_targets(some), some, [plain] * len(some)
        if (some := everyone[~own_past]).size:
            yield from _windows(
                asked.of_targets(some, copy=asked.k > 1),
                some,
                asked,
                np.zeros(len(some), dtype=bool),
            )


def _windows(
    design: LaggedDesign, targets: Indices, asked: LaggedDesign, anticipated: Mask
) -> Iterator[tuple[LaggedDesign, Indices, list[Finding]]]:
    """Widen the window at the ends that the response passes, until it passes neither."""
    probe = probe_of(design)
    findings = Pilot(design, probe).settle(possible_orders(probe))
    ends = np.array([(own.before, own.after) for own in findings])
    anticipated = anticipated | [own.anticipates for own in findings]
    for passed in np.unique(ends, axis=0):
        some = np.flatnonzero((ends == passed).all(axis=1))
        part = design.of_targets(some)
        if passed.any() and (wider := widened(part, passed, asked)):
            yield from _windows(wider, targets[some], asked, anticipated[some])
        else:
            yield (
                part,
                targets[some],
                [findings[j]._replace(anticipates=anticipated[j]) for j in some],
            )


def _solved(
    estimator: LinearModel,
    design: LaggedDesign,
    findings: list[Finding],
    asked: Indices,
    auto: bool,
) -> list[Outcome]:
    """Solve for each target, and make its covariance answer to the noise that is left."""
    models, lagged = [own.noise for own in findings], ~design.controls
    coef, rows = np.empty((design.p, design.k)), np.empty(design.k, dtype=int)
    results: list[Fitted] = [{}] * design.k
    for part, some in whitened(design, models):
        rest = _without_controls(part, lagged)
        fitted = estimator._solve(rest)
        coef[np.ix_(lagged, some)], rows[some] = fitted["coef_"].T, part.rows
        if isinstance(rest, PartialledDesign):
            coef[:, some] = rest.restore(fitted["coef_"].T, fitted["intercept_"])[0]
        for place, j in enumerate(some):
            results[j] = {key: values[place : place + 1] for key, values in fitted.items()}
    estimates: list[Any] = [own.get("_estimates", [None])[0] for own in results]
    unseen = np.zeros((design.k, lagged.sum()), dtype=bool)
    if estimates[0] is not None:
        sigmas = [own["sigma_"][0] for own in results]
        estimates = _for_the_noise_left(estimates, sigmas, design, coef, models, auto)
        orders = np.array([len(model.coef) for model in models])
        for order in np.unique(orders):
            unseen[orders == order] = unseen_columns(design, with_past(design, order))[lagged]
        estimates = list(map(_without_knowledge, estimates, unseen))
    window = int(design.lag_of[lagged].min()), int(design.lag_of[lagged].max())
    shown = asked[lagged[asked]]
    return [
        Outcome(
            results[j],
            coef[asked, j],
            estimates[j],
            shown,
            findings[j],
            window,
            rows[j],
            unseen[j, shown],
        )
        for j in range(design.k)
    ]


def _for_the_noise_left(
    estimates: list[Estimate],
    sigmas: list[float],
    design: LaggedDesign,
    coef: Array,
    models: list[Autoregression],
    auto: bool,
) -> list[Estimate]:
    """Give a sandwich to each target whose noise is unequal, or serial and was not whitened."""
    errors, left = design.errors(coef), [Autoregression()] * design.k
    plain = np.flatnonzero([auto and not len(model.coef) for model in models])
    if plain.size:
        fits = refit(
            design,
            errors[:, plain],
            design.moments.yy[plain],
            possible_orders(design),
            left[: len(plain)],
        )
        for j, own in zip(plain, fits, strict=True):
            left[j] = own.model
    noises = [own if len(own.coef) else other for own, other in zip(models, left, strict=True)]
    mended = np.flatnonzero(
        unequal_noise(design, errors, noises) | [len(own.coef) > 0 for own in left]
    )
    for part, some in (
        whitened(design.of_targets(mended), [models[j] for j in mended]) if mended.size else ()
    ):
        rest = _without_controls(part, ~design.controls)
        for place, j in enumerate(mended[some]):
            estimates[j] = sandwich(estimates[j], sigmas[j], rest, place, left[j])
    return estimates


def _without_controls(design: Design, lagged: Mask) -> Design:
    return design if lagged.all() else partial_out(design, np.flatnonzero(~lagged))


def _without_knowledge(estimate: Estimate, unseen: Mask) -> Estimate:
    """The estimate with an endless variance where only the prior has spoken."""
    if not (guessed := np.flatnonzero(unseen & np.isfinite(estimate.stderr))).size:
        return estimate
    covariance = estimate.covariance.copy()
    covariance[guessed, guessed] = np.inf
    return ShrunkenEstimate(estimate.coef, covariance, estimate.df, estimate.bias)
