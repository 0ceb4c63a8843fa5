"""A smoothness prior over ordered columns (chapter 11).

The prior ``w ~ N(0, σ²K)`` is tuned by marginal likelihood, and the weights are the posterior mean
``(XᵀX + K⁻¹)⁻¹Xᵀy``. Their intervals come from the posterior under a more cautious prior, which
adds to K whatever the data could have missed.
"""

from collections.abc import Sequence
from functools import partial
from numbers import Integral
from typing import Any, ClassVar

import numpy as np

from companion._design import Design, ScaledDesign
from companion._estimator import Fitted, LinearModel
from companion._limits import require_room
from companion._linalg import invert_lower
from companion._progress import advance
from companion._types import Array, Indices
from companion._validation import check_number
from companion.bayes.caution import cautious_priors
from companion.bayes.estimate import PosteriorEstimate
from companion.bayes.evidence import NOISE_FLOOR
from companion.bayes.likelihood import Likelihood
from companion.bayes.posterior import Gram, Mean, penalised_root, posterior_mean, unshrunk
from companion.bayes.priors import DifferencePrior, LocalisedPrior, Tuned
from companion.bayes.sets import Product
from companion.bayes.tuning import Tuner
from companion.inference import ContrastMixin
from companion.regularization._problem import in_penalty_units


class SmoothRegression(ContrastMixin, LinearModel):
    """The posterior mean under ``w ~ N(0, K)``, where K makes neighbouring weights alike.

    ``K[i, j] = s[i]·s[j]·(exp(−d²/2) + r·exp(−d))/(1 + r)``, with ``d = |i − j|/ℓ``.

    The length ℓ, the roughness r and the envelope s (a height, a centre and a width on each
    side) are tuned by marginal likelihood, under weak hyperpriors. The length can fall to zero, so
    sharp weights stay sharp where the data resolve them. Ridge is a member of the family, and is
    taken if no other has greater evidence. A table's columns are taken as ordered and evenly
    spaced. In a ``LinearFilter`` each input or set has a prior of its own, so its units do not
    matter, and inputs share one where the evidence cannot tell theirs apart.

    Standard errors and intervals also allow for spikes, steps and slow swells too small for the
    data to detect. Under a penalty on ``differences`` they are those of the plain posterior.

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
        The posterior mean and its root mean squared error: 0 and ``inf`` if a channel is constant.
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

    __metadata_request__fit: ClassVar[dict[str, bool]] = {"groups": False}
    _models_noise: ClassVar[bool] = True

    stderr_: Array
    sigma_: Any
    df_: Any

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

    def _solve(self, design: Design) -> Fitted:
        self._check(design)
        design, units = in_penalty_units(design, self.standardize)
        alpha = None if isinstance(self.alpha, str) else self.alpha
        problem = _Problem(design, units, self._order, alpha)
        solve = problem.localised if self._order is None else problem.differences
        results = [solve(target) for target in range(design.k)]
        return {key: np.array([own[key] for own in results]) for key in results[0]}

    def _check(self, design: Design) -> None:
        """Refuse bad parameters, and more weights than there is room to tune."""
        p, terms = design.p, design.columns.terms
        widest, width = max(term.width for term in terms), min(len(t.positions) for t in terms)
        cure = "Use fewer columns or lags, or cp.RidgeRegression()."
        require_room(
            max(8 * widest**2 // p, 3 * p), p, f"a smoothness prior on {p:,} weights", cure
        )
        if design.groups is not None:
            raise ValueError(
                "SmoothRegression assumes independent rows, so it cannot use groups. Drop them, "
                "or use cp.RidgeRegression(), which leaves out whole groups."
            )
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


class _Problem:
    """A design whose terms, and whose targets in turn, are scaled to have lengths near one."""

    def __init__(
        self, design: Design, units: Array, order: int | None, alpha: float | None
    ) -> None:
        self.terms, self.df = design.columns.terms, max(design.n - design.intercept, 1)
        norms, scale = design.moments.norms, np.zeros(design.p)
        varies = norms > design.rounding(design.moments)
        for term in self.terms:
            if varies[term.columns].any():
                scale[term.columns] = np.mean(norms[term.columns] ** 2) ** -0.5
        self.design, self.units = ScaledDesign(design, scale), units * scale
        moments = self.design.moments
        self.sizes = np.sqrt(np.maximum(moments.yy, 0))  # rounding can take a constant's below zero
        self.order, self.alpha = order, alpha
        design.release()
        self.grams = [
            Gram(moments.xx, xy / (size or 1), 1.0, self.df)
            for xy, size in zip(moments.xy.T, self.sizes, strict=True)
        ]
        if alpha is None:
            family = LocalisedPrior if order is None else partial(DifferencePrior, order=order)
            self.tuner, self.exact = Tuner(self.grams, self.terms, family), self._exact()

    def localised(self, target: int) -> dict[str, Any]:
        """The attributes of one target under the default prior."""
        gram, (tuned, fit) = self.grams[target], self.tuner.tune(target, self.exact[target])
        priors, spent = cautious_priors(tuned)
        root = penalised_root(gram, [prior.precision for _, prior in priors])
        cautious = posterior_mean(gram, root).coef
        if fit.loss < 2 * NOISE_FLOOR * self.df:  # there is no noise, so nothing should be shrunk
            fit = fit._replace(coef=(cautious := unshrunk(gram, root)))
        whitener = invert_lower(root, overwrite=True)
        result = self._attributes(target, fit, cautious, whitener, priors, spent)
        variance, length, roughness = np.empty((3, self.design.p))
        for (inputs, lags, _), _, columns, positions, _ in tuned:
            assert lags.theta is not None
            variance[columns] = np.kron(inputs.K.diagonal(), lags.K.diagonal())
            length[columns] = max(np.ptp(positions), 1) * np.exp(lags.theta[1])
            roughness[columns] = np.exp(lags.theta[2])
        return result | {
            "prior_sd_": result["sigma_"] * self.units * np.sqrt(variance),
            "length_": self._per_input(length),
            "roughness_": self._per_input(roughness),
        }

    def differences(self, target: int) -> dict[str, Any]:
        """The attributes of one target under a penalty on differences, given or to be tuned."""
        gram, design, order, alpha = self.grams[target], self.design, self.order or 0, self.alpha
        # A penalty alpha in the user's units is this many times as strong on the scaled columns.
        strengths = np.array(
            [design.total_weight * (design.scale[t.columns.start] or 1) ** 2 for t in self.terms]
        )
        if alpha is None:
            priors = [own.prior for own in self.tuner.tune(target, self.exact[target])[0]]
        else:
            priors = [
                Product(
                    Tuned.ridge(t.inputs),
                    DifferencePrior(t.positions, order).given(alpha * strength),
                    np.empty(t.width),
                )
                for t, strength in zip(self.terms, strengths, strict=True)
            ]
        root = penalised_root(gram, [prior.precision for prior in priors])
        fit, whitener = posterior_mean(gram, root), invert_lower(root, overwrite=True)
        placed = [
            (np.r_[term.columns], prior) for term, prior in zip(self.terms, priors, strict=True)
        ]
        result = self._attributes(
            target, fit, fit.coef, whitener, placed, float(np.vdot(whitener @ gram.xx, whitener))
        )
        alphas = np.concatenate([np.asarray(prior.lags.theta) for prior in priors]) / strengths
        return result | {"alpha_": self._per_input(alphas.repeat([t.width for t in self.terms]))}

    def _exact(self) -> Sequence[Likelihood | None]:
        """A table's columns may differ so much in size that its Gram matrix is too coarse."""
        if self.design.trials is not None or not len((factor := self.design.factor).root):
            return [None] * self.design.k
        sizes = np.where(self.sizes > 0, self.sizes, 1)
        return Likelihood.from_root(
            factor.root, factor.target / sizes, factor.rss / sizes**2, self.df
        )

    def _attributes(
        self,
        target: int,
        fit: Mean,
        cautious: Array,
        whitener: Array,
        priors: Sequence[tuple[Indices, Product]],
        spent: float,
    ) -> dict[str, Any]:
        """What every prior reports, in the user's units.

        The posterior behind the bands has the mean ``cautious``, and the Gram matrix of
        ``whitener`` for its covariance.
        """
        size, moments, (mean, loss) = self.sizes[target], self.design.moments, fit
        sigma, units = size * np.sqrt(loss / self.df), self.units
        estimate = PosteriorEstimate(
            coef=size * units * mean,
            bias=size * units * (cautious - mean),
            root=whitener,
            units=sigma * units,
            df=max(self.df - spent, 1),
            unknown=units == 0,
            priors=priors,
        )
        advance()
        return {
            "coef_": estimate.coef,
            "intercept_": moments.y_mean[target] - size * moments.x_mean @ mean,
            "stderr_": estimate.stderr,
            "sigma_": sigma,
            "df_": spent,
            "_estimates": estimate,
        }

    def _per_input(self, values: Array) -> Array:
        """One value for each input, from one for each column; a bare number for a table."""
        return np.squeeze(
            np.concatenate([values[t.columns][:: len(t.positions)] for t in self.terms])
        )
