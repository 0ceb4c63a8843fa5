"""Least squares within a few components, whose number is given or cross-validated."""

from typing import Any

import numpy as np
import pandas as pd

from companion._design import GRAM_LIMIT, Design
from companion._estimator import Fitted, LinearModel
from companion._limits import require_room
from companion._solvers.components import partial_least_squares, principal_fits
from companion._solvers.held_out import Fits, cross_validate
from companion._solvers.lanczos import leading_spectrum
from companion._solvers.spectrum import compact_spectrum, spectrum
from companion._types import EPS, Array, Indices
from companion._warnings import NotUniqueWarning, warn
from companion.regularization._arguments import check_count
from companion.regularization._curve import choose
from companion.regularization._folds import Folds
from companion.regularization._luck import believed
from companion.regularization._problem import Problem

#: Two variances whose relative gap is below this may differ by rounding alone.
_TIE = 4 * EPS * GRAM_LIMIT


class _Components(LinearModel):
    #: How many components the search tries first. It doubles while the best is in its later half.
    _first_tried: float = np.inf

    n_components_: Any
    cv_error_: Any

    def __init__(
        self,
        n_components: int | str = "cv",
        *,
        cv: Any = None,
        fit_intercept: bool = True,
        standardize: bool = False,
    ) -> None:
        self.n_components = n_components
        self.cv = cv
        self.fit_intercept = fit_intercept
        self.standardize = standardize

    def _path(self, design: Design, most: int) -> Fits:
        """The fits with 1, 2, …, ``most`` components."""
        raise NotImplementedError

    def _fit(self, design: Design, counts: Indices) -> tuple[Array, Array, Fitted]:
        """Weights (p, k) and intercepts with each target's count, and any other attributes."""
        raise NotImplementedError

    def _solve(self, design: Design) -> Fitted:
        if isinstance(self.n_components, str):
            if self.n_components != "cv":
                raise ValueError(
                    f"n_components must be a whole number or 'cv'; got {self.n_components!r}."
                )
            folds = Folds(design, self.cv)
            problem = Problem(folds.whole, self.standardize)
            chosen = self._search(problem, folds)
        else:
            count = check_count(self.n_components, "n_components")
            if count > design.p:
                raise ValueError(
                    f"n_components is {count:,}, but there are only {design.p:,} feature(s). "
                    f"Choose it from 1 to {design.p:,}."
                )
            problem = Problem(design, self.standardize)
            chosen = {"n_components_": np.full(design.k, count)}
        coef, intercept, more = self._fit(problem.design, chosen["n_components_"])
        coef, intercept = problem.restore(coef, intercept)
        return {"coef_": coef.T, "intercept_": intercept, **chosen, **more}

    def _search(self, problem: Problem, folds: Folds) -> Fitted:
        """Each target's best number of components, and the error at each number tried."""
        design = problem.design
        limit = min(design.p, design.n - design.intercept)
        most = int(min(self._first_tried, limit))

        def train(rows: Design) -> Fits:
            own = problem.on(rows)
            path = self._path(own.design, most)
            return lambda some: own.restore(*path(some))

        while True:
            errors, stderr = cross_validate(folds, train, most)
            counts = most - choose(errors[::-1], stderr[::-1])[1]  # the fewest, among ties
            if most == limit or 2 * counts.max() <= most:
                break
            most = min(2 * most, limit)

        def coefs(some: slice) -> Array:  # like the curves here, from most to fewest
            path = self._path(design, most - some.start)
            return path(slice(most - some.stop, most - some.start))[0][::-1]

        allowed = believed(design, errors[::-1], stderr[::-1], coefs)
        counts = most - choose(errors[::-1], stderr[::-1], allowed)[1]
        curves = np.empty(design.k, dtype=object)
        for target, own in enumerate(errors.T):
            curves[target] = pd.Series(own, pd.RangeIndex(1, most + 1, name="n_components"))
        return {"n_components_": counts, "cv_error_": curves}

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.regressor_tags.poor_score = True  # if the signal is not in the leading components
        return tags


class PrincipalComponentRegression(_Components):
    """Keep the first m terms of least squares: ``w = Σₖ₌₁ᵐ vₖ·⟨uₖ, y⟩/sₖ``, where ``X = USVᵀ``.

    The components are chosen without looking at y, so whatever signal lies along the others is
    lost. A ``NotUniqueWarning`` says if X has fewer components than were asked for, or if the
    last one kept ties with the first one dropped.

    Parameters
    ----------
    n_components : int or "cv"
        The number m of components, from 1 to the number of columns. "cv" chooses, for each
        target, the number with the least cross-validated error. As in ``RidgeRegression``, a fit
        with far longer weights wins only if it predicts better than luck would explain.
    cv : int, scikit-learn splitter or list of (train, test) row numbers, optional
        The folds, as in ``RidgeRegression``.
    fit_intercept : bool
        Whether the model has an intercept. Without one, X is not centred.
    standardize : bool
        Whether to take the components of columns scaled to unit variance. Otherwise they depend
        on the units. ``coef_`` is in the units of X either way.

    Attributes
    ----------
    coef_ : ndarray of shape (columns,) or (targets, columns)
    intercept_, n_components_ : number or ndarray of shape (targets,)
    cv_error_ : Series, or an array with one per target
        With "cv": the mean squared error on held-out rows, by the number of components.
    components_ : ndarray of shape (components, columns)
        The directions vₖ, each with its largest entry positive; zero beyond the rank of X. With
        "cv" there are as many as any target uses, and in a filter zeros fill up the square.
    explained_variance_ratio_ : ndarray of shape (components,)
        The share of the predictors' variance along each. This and ``components_`` gain a first
        axis of targets if, in a filter, those are missing at different times.

    Examples
    --------
    >>> X, y = cp.datasets.make_toy(rng=0)
    >>> fit = cp.PrincipalComponentRegression(1).fit(X, y)
    >>> fit.coef_.round(1), fit.explained_variance_ratio_.round(4)
    (array([0.6, 1.2]), array([0.9995]))
    """

    _shared = ("components_", "explained_variance_ratio_")

    components_: Array
    explained_variance_ratio_: Array

    def _path(self, design: Design, most: int) -> Fits:
        components, counts = compact_spectrum(design), np.arange(1.0, most + 1)[:, None]

        def fits(some: slice) -> tuple[Array, Array]:
            coefs = principal_fits(components, counts[some])
            return coefs, components.means.intercept(coefs)

        return fits

    def _fit(self, design: Design, counts: Indices) -> tuple[Array, Array, Fitted]:
        count = int(counts.max())
        leading = leading_spectrum(design, count) or spectrum(
            design, count=min(count + 1, design.p)
        )
        _warn_arbitrary(leading.squares, count)
        coef = principal_fits(leading, counts[None].astype(float))[0]
        vectors, squares = leading.directions[:, :count], leading.squares[:count]
        # A filter's targets may be fitted apart, and must then agree on the shape.
        rows = design.p if self.n_components == "cv" and design.trials is not None else count
        components, shares, rank = np.zeros((rows, design.p)), np.zeros(rows), len(squares)
        largest = vectors[abs(vectors).argmax(axis=0), np.arange(rank)]
        components[:rank] = (vectors * np.sign(largest)).T
        shares[:rank] = squares / (leading.means.norms**2).sum()
        more: Fitted = {
            "components_": np.broadcast_to(components, (design.k, rows, design.p)),
            "explained_variance_ratio_": np.tile(shares, (design.k, 1)),
        }
        return coef, leading.means.intercept(coef), more


class PartialLeastSquares(_Components):
    """Least squares within m directions, each the covariance ``Xᵀe`` with the last residual e.

    Unlike principal components, the directions are chosen with y in view, so fewer are needed.
    Each target gets its own (PLS1). For one target this is scikit-learn's
    ``PLSRegression(m, scale=standardize)``. Once the components reach least squares, more of them
    change nothing.

    Parameters
    ----------
    n_components : int or "cv"
        The number m of components, from 1 to the number of columns. "cv" chooses, for each
        target, as in ``PrincipalComponentRegression``. It tries up to 32, and goes on until it
        has tried twice as many as the best.
    cv, fit_intercept, standardize
        As in ``PrincipalComponentRegression``.

    Attributes
    ----------
    coef_ : ndarray of shape (columns,) or (targets, columns)
    intercept_, n_components_ : number or ndarray of shape (targets,)
    cv_error_ : Series, or an array with one per target
        With "cv": the mean squared error on held-out rows, by the number of components.

    Examples
    --------
    >>> X, y = cp.datasets.make_toy(rng=0)
    >>> fit = cp.PartialLeastSquares().fit(X, y)
    >>> int(fit.n_components_), fit.coef_.round(1)
    (1, array([0.6, 1.2]))
    """

    _first_tried = 32

    def _path(self, design: Design, most: int) -> Fits:
        require_room(most, design.p * design.k, "the components", "Use fewer components.")
        coefs, intercepts = partial_least_squares(design, most)
        return lambda some: (coefs[some], intercepts[some])

    def _fit(self, design: Design, counts: Indices) -> tuple[Array, Array, Fitted]:
        coefs, intercepts = self._path(design, int(counts.max()))(slice(None))
        targets = np.arange(design.k)
        return coefs[counts - 1, :, targets].T, intercepts[counts - 1, targets], {}


def _warn_arbitrary(squares: Array, count: int) -> None:
    if len(squares) < count:
        warn(
            f"n_components is {count:,}, but the predictors vary in only {len(squares):,} "
            "direction(s). The others get no weight. Use fewer components.",
            NotUniqueWarning,
        )
    elif len(squares) > count and squares[count] > (1 - _TIE) * squares[count - 1]:
        warn(
            f"Components {count:,} and {count + 1:,} have the same variance, so the choice "
            "between them is arbitrary. Change n_components to keep both or neither.",
            NotUniqueWarning,
        )
