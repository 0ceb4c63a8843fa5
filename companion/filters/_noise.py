"""Autoregressive noise, ``ε[t] = Σⱼ φⱼ·ε[t − j] + white noise``: estimate it, and undo it."""

from collections.abc import Hashable, Iterator, Sequence
from numbers import Integral
from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack

from companion._design import Design, LaggedDesign, ScaledDesign
from companion._design.lagged import Recording
from companion._design.summaries import cholesky
from companion._estimator import LinearModel
from companion._types import EPS, Array, Indices
from companion.filters._autoregression import Autoregression, autoregression
from companion.filters._convolve import convolve
from companion.filters._whitened import whitened, with_past
from companion.filters._window import passed_ends, widened, with_targets
from companion.regularization._smooth import SmoothRegression, log_evidence

#: The orders that "auto" tries. They are few because targets of one order share a Gram matrix.
_ORDERS = np.array([0, 1, 2, 3, 4, 6, 8, 12, 16, 24, 32])
#: The share of the rows that "auto" must keep: at higher orders, and at order one.
_ROWS_KEPT = 0.8, 0.6
#: "auto" at most doubles the columns of a design, once they are more than this.
_FEW_COLUMNS = 2048
#: Residuals below this share of the target's variance are not noise, but the pilot's own error.
_NEGLIGIBLE = 1e-9
_MOST_WIDENINGS = 5
#: With fewer rows than this, a fit that assumes white noise may take a drift for signal.
_BRIEF = 300
#: The AR(1) coefficients among which the pilot of so brief a recording chooses.
_DRIFTS = 0.0, 0.9


class Noise(NamedTuple):
    """Each target's noise model, and the rows and lags that it was fitted on."""

    coef: Array  # (targets, largest order)
    orders: Indices
    rows: Indices
    windows: Indices  # (targets, 2) the least and the greatest lag that was fitted


def read_noise(noise: object) -> int | None:
    """The order of the noise model, or None if it is to be chosen."""
    expected = f"noise must be 'auto', 'white' or an autoregressive order; got {noise!r}."
    if isinstance(noise, str):
        if noise not in ("auto", "white"):
            raise ValueError(expected)
        return None if noise == "auto" else 0
    if isinstance(noise, bool) or not isinstance(noise, Integral):
        raise TypeError(expected)
    if int(noise) < 0:
        raise ValueError(expected)
    return int(noise)


def fit_with_noise(
    estimator: LinearModel,
    designs: Sequence[tuple[LaggedDesign, Indices]],
    names: Sequence[Hashable] | None,
    order: int | None,
) -> Noise:
    """Fit the estimator to the designs, once each target's noise has been made white."""
    count = sum(design.k for design, _ in designs)
    models: dict[int, Array] = {}
    parts: list[tuple[Design, Indices]] = []
    wider = np.zeros(count, dtype=bool)
    windows = np.empty((count, 2), dtype=np.intp)
    for first, targets in designs:
        for design, places, own in _windows(first, order, first):
            models.update(zip(targets[places], (model.coef for model in own), strict=True))
            parts += [(part, targets[places[some]]) for part, some in whitened(design, own)]
            wider[targets[places]] = design.p > first.p
            windows[targets[places]] = design.lags.min(), design.lags.max()
    if isinstance(estimator, SmoothRegression):
        estimator._fit_within(parts, names, designs[0][0].columns)
    else:
        estimator._fit_designs(parts, names)
    orders, rows = np.array([len(models[j]) for j in range(count)]), np.empty(count, dtype=np.intp)
    for part, targets in parts:
        rows[targets] = part.rows
    if orders.any() or wider.any():  # the intercept was that of other series, so start it afresh
        coef, intercept = estimator.coef_.reshape(count, -1), np.empty(count)
        for design, targets in designs:
            intercept[targets] = design.moments.intercept(coef[targets].T)
        estimator.intercept_ = intercept[0] if names is None else intercept
    padded = [np.pad(models[j], (0, orders.max() - orders[j])) for j in range(count)]
    return Noise(np.array(padded), orders, rows, windows)


def _windows(
    design: LaggedDesign, order: int | None, first: LaggedDesign, rounds: int = _MOST_WIDENINGS
) -> Iterator[tuple[LaggedDesign, Indices, list[Autoregression]]]:
    """Designs whose lags hold the response, each with its targets and their noise models.

    What lies outside the lags is not noise, as it is correlated with what lies inside. So where
    the order is to be chosen, the window is widened until the residuals hold none of it.
    """
    models = _noise_models(design, order)
    if order is not None or not rounds:
        yield design, np.arange(design.k), models
        return
    ends = passed_ends(design, models, first)
    for own in np.unique(ends, axis=0):
        places = np.flatnonzero((ends == own).all(axis=1))
        part = with_targets(design, places)
        if own.any() and (wider := widened(part, own, first)):
            for final, some, noises in _windows(wider, order, first, rounds - 1):
                yield final, places[some], noises
        else:
            yield part, places, [models[place] for place in places]


def _noise_models(design: LaggedDesign, order: int | None) -> list[Autoregression]:
    """A model of each target's noise, from the residuals of a pilot fit."""
    if order == 0:
        return [Autoregression(np.empty(0))] * design.k
    starts, stops = design.unbroken()
    if order is None:  # whitening costs each stretch as many rows as its order
        kept = np.array([np.maximum(stops - starts - q, 0).sum() for q in _ORDERS])
        share = np.where(_ORDERS > 1, *_ROWS_KEPT)
        steps = np.diff(np.sort(design.lags), append=np.inf)
        columns = design.channels * np.minimum(steps, _ORDERS[:, None] + 1).sum(axis=1)
        affordable = columns <= max(2 * design.p, _FEW_COLUMNS)
        orders = _ORDERS[(kept >= np.maximum(share * design.rows, 10 * _ORDERS)) & affordable]
    else:
        orders = np.array([order])
        if order >= (stops - starts).max() or len(with_past(design, order)) <= 2 * order:
            raise ValueError(
                f"noise={order} needs more than {2 * order:,} rows that each follow {order:,} "
                "others with no gap, and there are too few. Use a lower order, or 'auto'."
            )
    residuals = _pilot_residuals(design)
    if not orders.any():
        return [Autoregression(np.empty(0), variance=own) for own in np.nanvar(residuals, axis=0)]
    runs = with_past(design, orders.max())
    models = []
    for residual, total in zip(residuals.T, design.moments.yy, strict=True):
        column = np.ascontiguousarray(residual)[:, None]
        own = Recording(column, column, design.recording.bounds, [0], np.array([EPS]))
        past = LaggedDesign(own, np.arange(1, orders.max() + 1), runs, intercept=False)
        exact = past.moments.yy[0] <= _NEGLIGIBLE * total or not total
        models.append(
            Autoregression(np.zeros(orders[0])) if exact else autoregression(past, orders)
        )
    return models


def _pilot_residuals(design: LaggedDesign) -> Array:
    """Residuals (samples, targets): of least squares, or of a smooth fit if rows are scarce."""
    if design.rows > 20 * design.p:
        scaled = ScaledDesign.standardized(design)
        # Rounding spoils only those directions of the weights that leave the residuals alone.
        root = cholesky(scaled.moments.xx, design.total_weight * _NEGLIGIBLE / 10)[0]
        coef = lapack.dpotrs(root, scaled.moments.xy)[0]
        coef, intercept = coef.T * scaled.scale, scaled.moments.intercept(coef)
    else:
        parts = _likeliest(design) if design.rows < _BRIEF else [design]
        coef = np.concatenate([SmoothRegression()._solve(part)["coef_"] for part in parts])
        intercept = design.moments.intercept(coef.T)
    outputs = convolve(design.recording.x, design.runs, design.lags, coef, intercept)
    return np.subtract(design.recording.y, outputs, out=outputs)


def _likeliest(design: LaggedDesign) -> Iterator[Design]:
    """Each target's design, whitened for whichever of a few drifts has the greatest evidence."""
    for target in range(design.k):
        own = with_targets(design, np.array([target]))
        if len(with_past(own, 1)) < _ROWS_KEPT[1] * design.rows:
            yield own
        else:
            models = (Autoregression(np.array([drift])) for drift in _DRIFTS)
            yield max((next(whitened(own, [model]))[0] for model in models), key=log_evidence)
