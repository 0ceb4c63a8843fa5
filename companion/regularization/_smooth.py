"""A smoothness prior over ordered columns."""

from collections.abc import Hashable, Iterator, Sequence
from numbers import Integral
from typing import Any, Self

import numpy as np

from companion._design import Design, ScaledDesign
from companion._design.terms import Columns
from companion._estimator import Fitted, LinearModel
from companion._limits import require_room
from companion._solvers.bands import data_share, neighbour_correlations, tapered_waves
from companion._solvers.differences import DifferencePrior
from companion._solvers.localised import LocalisedPrior
from companion._solvers.smooth import SmoothFit, given_fit, tuned_fits
from companion._types import Array, Indices
from companion._validation import check_number
from companion.regularization._problem import in_penalty_units


class SmoothRegression(LinearModel):
    """The posterior mean under ``w ~ N(0, K)``, where K makes neighbouring weights alike.

    ``K[i, j] = s[i]·s[j]·(exp(−d²/2) + r·exp(−d))/(1 + r)``, with ``d = |i − j|/ℓ``.

    The length ℓ, the roughness r and the envelope s (a height, a centre and a width on each
    side) are tuned by marginal likelihood, under weak hyperpriors, and the result is averaged
    over the values that remain plausible. The length can fall to zero, so sharp weights stay
    sharp where the data resolve them. A table's columns are taken as ordered and evenly spaced.
    In a ``LinearFilter`` each channel has a prior of its own, so its units do not matter.
    Where channels are correlated or the signal is weak, their hyperparameters are drawn towards
    values that they share. Each channel's weights are still smoothed apart from the others'.

    Parameters
    ----------
    differences : int, optional
        Minimise ``RSS/n + alpha·‖Dw‖²`` instead, where D takes differences of this order: 1 for
        slopes, 2 for curvature, and 0 for the weights themselves, which is ridge.
    alpha : "evidence" or float
        The strength of the penalty on differences: tuned by marginal likelihood, or positive.
        A number with no ``differences`` penalises curvature.
    fit_intercept : bool
        Whether the model has an intercept.
    standardize : bool
        Whether the prior is on the weights of columns scaled to unit variance. ``coef_`` is in
        the units of X either way.

    Attributes
    ----------
    coef_, stderr_ : ndarray of shape (columns,) or (targets, columns)
        The posterior mean and standard deviation: 0 and ``inf`` if a channel is constant.
    intercept_, sigma_ : float or ndarray of shape (targets,)
        The intercept, and the standard deviation of the noise in a row of weight one.
    df_ : float or ndarray of shape (targets,)
        The effective degrees of freedom, not counting the intercept.
    prior_sd_ : ndarray with the shape of ``coef_``
        The envelope s. Absent with ``differences``.
    length_, roughness_ : float or ndarray of shape (targets,)
        ℓ, in columns or lags, and r. Absent with ``differences``.
    alpha_ : float or ndarray of shape (targets,)
        Only with ``differences``. In a filter with several channels, this, ``length_`` and
        ``roughness_`` have a last axis for the channel.

    Examples
    --------
    >>> truth = np.exp(-((np.arange(30) - 12) ** 2) / 40)
    >>> X, y = cp.datasets.make_correlated(100, truth, 0.5, noise=2, rng=0)
    >>> for model in cp.OLS(), cp.SmoothRegression():
    ...     print(np.linalg.norm(model.fit(X, y).coef_ - truth).round(1))
    2.5
    0.7
    """

    stderr_: Array
    sigma_: Any
    df_: Any
    _neighbours: Array  # (k, channels, width − 1) correlations between consecutive weights
    _data_share: Array  # (k, channels, frequencies)
    _band_df: Array  # (k, channels, width) of each weight's t distribution
    _reported: int | None = None  # how many of each channel's weights, if not all

    def __init__(
        self,
        differences: int | None = None,
        alpha: float | str = "evidence",
        *,
        fit_intercept: bool = True,
        standardize: bool = False,
    ) -> None:
        self.differences = differences
        self.alpha = alpha
        self.fit_intercept = fit_intercept
        self.standardize = standardize

    @property
    def _order(self) -> int | None:
        """That of the differences, or None for the default prior, which is always tuned."""
        implied = self.differences is None and not isinstance(self.alpha, str)
        return 2 if implied else self.differences

    def _fit_within(
        self,
        designs: Sequence[tuple[Design, Indices]],
        targets: Sequence[Hashable] | None,
        columns: Columns,
    ) -> Self:
        """Fit designs whose channels start with these columns, and report no others."""
        self._reported = columns.terms[0].width
        self._fit_designs(designs, targets)
        del self._reported
        self.n_features_in_, self._names = len(columns.eps), columns.names
        return self

    def _solve(self, design: Design) -> Fitted:
        positions = design.columns.terms[0].positions
        width, order = len(positions), self._order
        self._check(width, design.p // width)
        prior = LocalisedPrior(positions) if order is None else DifferencePrior(positions, order)
        design, units = in_penalty_units(design, self.standardize)
        scale = _channel_scales(design, width)
        scaled, kept = ScaledDesign(design, np.repeat(scale, width)), self._reported or width
        waves = np.pad(tapered_waves(positions[:kept]), [(0, 0), (0, width - kept), (0, 0)])
        units = (units * scaled.scale).reshape(-1, width)
        # A penalty alpha in the user's units is this many times as strong on the scaled columns.
        strength = design.total_weight * np.where(scale > 0, scale, 1) ** 2
        if isinstance(prior, DifferencePrior) and not isinstance(self.alpha, str):
            strengths = self.alpha * strength
            fits: Iterator[SmoothFit] = (
                given_fit(scaled, target, prior, strengths) for target in range(design.k)
            )
        else:
            fits = tuned_fits(scaled, prior)
        results = []
        for target, fit in enumerate(fits):
            own = _summary(scaled, target, fit, units, waves, kept)
            if isinstance(prior, DifferencePrior):
                own["alpha_"] = np.squeeze(prior.strength(fit.thetas[:, 0]) / strength)
            else:
                sizes, lengths, roughness = zip(*map(prior.describe, fit.thetas), strict=True)
                own["prior_sd_"] = own["sigma_"] * (units * sizes)[:, :kept].ravel()
                own["length_"], own["roughness_"] = np.squeeze(lengths), np.squeeze(roughness)
            results.append(own)
        return {key: np.array([own[key] for own in results]) for key in results[0]}

    def _check(self, width: int, channels: int) -> None:
        """Refuse bad parameters, and more weights than there is room to tune."""
        p, cure = width * channels, "Use fewer columns or lags, or cp.RidgeRegression()."
        require_room(max(8 * width, 4 * p), p, f"a smoothness prior on {p:,} weights", cure)
        order = self.differences
        if isinstance(order, bool) or not isinstance(order, Integral | None):
            raise TypeError(f"differences must be None or an integer, such as 2; got {order!r}.")
        if order not in (None, 0, 1, 2, 3):
            raise ValueError(f"differences must be 0, 1, 2 or 3; got {order}.")
        if (order := self._order) is not None and order >= width:
            raise ValueError(
                f"differences={order} needs more than {order} columns or lags; got "
                f"{width} feature(s). Use a lower order."
            )
        if isinstance(self.alpha, str):
            if self.alpha != "evidence":
                raise ValueError(f"alpha must be 'evidence' or a number; got {self.alpha!r}.")
        elif not check_number(self.alpha, "alpha"):
            raise ValueError("alpha must be positive; got 0. For no penalty, use cp.OLS().")


def log_evidence(design: Design) -> float:
    """That of the first target under its tuned default prior, to compare designs on equal rows."""
    positions = design.columns.terms[0].positions
    scale = np.repeat(_channel_scales(design, len(positions)), len(positions))
    fit = next(tuned_fits(ScaledDesign(design, scale), LocalisedPrior(positions)))
    return fit.posterior.evidence(design.n - design.intercept)


def _channel_scales(design: Design, width: int) -> Array:
    """What brings each channel's columns to a mean square length of one; 0 if it is constant."""
    norms = design.moments.norms.reshape(-1, width)
    varies = (norms > design.rounding(design.moments).reshape(-1, width)).any(axis=1)
    return varies / np.sqrt(np.where(varies, (norms**2).mean(axis=1), 1))


def _summary(
    design: Design, target: int, fit: SmoothFit, units: Array, waves: Array, kept: int
) -> Fitted:
    """What every prior reports, in the user's units, of each channel's first ``kept`` weights."""
    covariances, penalties = fit.posterior.covariances, fit.posterior.penalties
    used = design.p - np.vdot(penalties @ covariances, penalties)
    spare = max(design.n - design.intercept - used, 1)
    shares = [data_share(*pair, waves) for pair in zip(covariances, penalties, strict=True)]
    return {
        "coef_": (units * fit.coef)[:, :kept].ravel(),
        "intercept_": design.moments.y_mean[target] - design.moments.x_mean @ fit.coef.ravel(),
        "stderr_": np.where(units > 0, units * fit.stderr, np.inf)[:, :kept].ravel(),
        "sigma_": np.sqrt(fit.variance),
        "df_": used,
        "_band_df": 1 / (1 / fit.df[:, :kept] + 1 / spare),
        "_neighbours": neighbour_correlations(fit.shapes, design.columns.positions[:kept]),
        "_data_share": np.array(shares),
    }
