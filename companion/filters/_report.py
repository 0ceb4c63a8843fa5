"""Fit all the targets of a recording, gather the results, and say what the user should know."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from companion._design import LaggedDesign
from companion._design.baselines import WithinTrialsDesign
from companion._estimator import Fitted, LinearModel
from companion._solvers.controls import partial_out
from companion._threads import one_scipy_thread
from companion._types import Array, Indices, Mask
from companion._validation import listed
from companion._warnings import NotUniqueWarning, warn
from companion.bayes.estimate import ShrunkenEstimate
from companion.filters._checks import check_controls, warn_of_outliers
from companion.filters._pipeline import Outcome, fit_filter
from companion.filters._prediction_weights import prediction_weights
from companion.filters._series import Series


class Report(NamedTuple):
    """A fitted filter. Every field has a first axis for the targets."""

    outcomes: list[Outcome]
    coef: Array  # of the lags, and then of the controls
    intercept: Array
    baselines: Array  # the intercept in each trial
    predictive: Array  # the weights to predict with
    level: Array  # and their intercept

    @property
    def rows(self) -> Indices:
        """How many rows each target was fitted on."""
        return np.array([own.rows for own in self.outcomes])

    @property
    def orders(self) -> Indices:
        """The order of each noise model."""
        return np.array([len(own.finding.noise.coef) for own in self.outcomes])

    @property
    def noise_coef(self) -> Array:
        """The coefficients of each noise model, padded with zeros."""
        padded = np.zeros((len(self.outcomes), self.orders.max()))
        for row, own in zip(padded, self.outcomes, strict=True):
            row[: len(own.finding.noise.coef)] = own.finding.noise.coef
        return padded


@one_scipy_thread()
def gather(
    estimator: LinearModel, designs: Sequence[tuple[LaggedDesign, Indices]], noise: str | int
) -> Report:
    """Fit each design, and put the results in the order of the targets."""
    parts = [_fit_design(estimator, design, noise) for design, _ in designs]
    order = np.argsort(np.concatenate([targets for _, targets in designs]))
    outcomes = [own for part in parts for own in part.outcomes]
    arrays = (np.concatenate(field)[order] for field in zip(*(p[1:] for p in parts), strict=True))
    return Report([outcomes[j] for j in order], *arrays)


def report(
    estimator: LinearModel,
    designs: Sequence[tuple[LaggedDesign, Indices]],
    noise: str | int,
    inputs: Series,
    outputs: Series,
) -> Report:
    """The same, with checks and warnings. The estimator is left fitted to the lags asked for."""
    first = designs[0][0]
    estimator._check(lagged := without_controls(first))
    check_controls(first)
    fit = gather(estimator, designs, noise)
    parts = [
        (_as_asked(own, b), np.array([j]))
        for j, (own, b) in enumerate(zip(fit.outcomes, fit.intercept, strict=True))
    ]
    estimator._keep(parts, lagged.columns.names, outputs.names if outputs.shape else None)
    warn_of_outliers(inputs, first)
    _warn(fit, first, outputs)
    return fit


def without_controls(design: LaggedDesign) -> LaggedDesign:
    """The design of the lagged inputs alone."""
    inputs = [own for own in design.inputs if not own.control]
    return design if len(inputs) == len(design.inputs) else design.remade(inputs, design.runs)


def _fit_design(estimator: LinearModel, design: LaggedDesign, noise: str | int) -> Report:
    outcomes = fit_filter(estimator, design, noise)
    coef = np.array([own.coef for own in outcomes])
    if noise == "auto" and design.controls.any():
        # Whitening all but removes a trend, so the controls are fitted afresh, as the intercept is.
        rest = partial_out(design, np.flatnonzero(design.controls))
        coef = rest.restore(coef[:, rest.fit.kept].T, np.zeros(design.k))[0].T
    predictive = coef.copy()
    wider = np.flatnonzero([own.fitted["coef_"].size > len(own.shown) for own in outcomes])
    if wider.size:
        predictive[wider] = prediction_weights(
            estimator, design.of_targets(wider), coef[wider].T, [outcomes[j] for j in wider]
        ).T
    if isinstance(design, WithinTrialsDesign):
        counts, X, Y = design.trial_means
        baselines = Y.T - coef @ X.T
        intercept, level = (
            own @ counts / design.rows for own in (baselines, Y.T - predictive @ X.T)
        )
        baselines[:, counts == 0] = np.nan
    else:
        if wider.size or design.controls.any() or any(o.rows < design.rows for o in outcomes):
            x_mean, y_mean = design.means
            intercept, level = y_mean - coef @ x_mean, y_mean - predictive @ x_mean
        else:  # the estimator saw these very series, and its own intercept has more digits
            intercept = level = np.concatenate([own.fitted["intercept_"] for own in outcomes])
        baselines = np.repeat(intercept[:, None], len(design.recording.bounds) - 1, axis=1)
    return Report(outcomes, coef, intercept, baselines, predictive, level)


def _as_asked(outcome: Outcome, intercept: float) -> Fitted:
    """The estimator's attributes, without the columns of any lags that were added."""
    fitted, shown = outcome.fitted | {"intercept_": np.array([intercept])}, outcome.shown
    if (shape := fitted["coef_"].shape)[1] == len(shown) or (own := outcome.estimate) is None:
        return fitted
    df, bias = (np.broadcast_to(part, own.coef.shape)[shown] for part in (own.df, own.bias))
    cut = ShrunkenEstimate(own.coef[shown], own.covariance[np.ix_(shown, shown)], df, bias)
    narrowed = {key: v[:, shown] if v.shape == shape else v for key, v in fitted.items()}
    return narrowed | {"_estimates": np.array([cut])}


def _warn(fit: Report, design: LaggedDesign, outputs: Series) -> None:
    def which(chosen: Mask) -> str:
        names = [outputs.names[j] for j in np.flatnonzero(chosen).tolist()]
        return f" of {listed(names)}" if outputs.shape else ""

    lags = design.lag_of[~design.controls]
    windows = np.array([own.window for own in fit.outcomes])
    if (replaced := (fit.predictive != fit.coef).any(axis=1)).any():
        warn(
            f"The response{which(replaced)} goes on beyond lags {lags.min()} to {lags.max()}. "
            "coef_ is the part of it within them, which predicts poorly alone, so predict and "
            "score use predictive_coef_, which makes up for the rest. Widen the lags, for "
            f"example to range({windows[replaced].min()}, {windows[replaced].max() + 1}). If the "
            "window is short on purpose, pass noise='white' or an order, which fits just the lags "
            "given."
        )
    anticipates = np.array([own.finding.anticipates for own in fit.outcomes])
    if (doubtful := anticipates & ((fit.orders > 0) | (windows[:, 0] < lags.min()))).any():
        warn(
            f"The input is correlated with the noise{which(doubtful)}: later values of x predict "
            "it. If the output feeds back on the input, the fit allows for that. If the response "
            "starts early, add negative lags. If x is measured with error, the weights and their "
            "bands are too close to zero, and less so with noise='white'."
        )
    # An estimator that knows a weight to be undetermined has said so itself.
    unseen = [
        o.unseen & np.isfinite(o.fitted["stderr_"][0, o.shown]) for o in fit.outcomes if o.estimate
    ]
    if np.any(unseen):
        names = [design.columns.names[j] for j in np.flatnonzero(np.any(unseen, axis=0)).tolist()]
        warn(
            f"No complete window sees the input vary at {listed(names, most=30)}, so the data say "
            "nothing of those weights, and their band is endless. Start each trial earlier, or use "
            "fewer lags.",
            NotUniqueWarning,
        )
