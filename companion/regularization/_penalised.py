"""Ridge, lasso and elastic net."""

from collections.abc import Hashable, Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from companion._design import Design
from companion._estimator import Fitted, LinearModel
from companion._limits import require_room
from companion._validation import check_number, listed
from companion._warnings import NotUniqueWarning, warn
from companion.regularization._arguments import find_columns, read_alphas, read_sets
from companion.regularization._banded import banded_ridge
from companion.regularization._fits import penalised_fits
from companion.regularization._folds import Folds
from companion.regularization._problem import Problem
from companion.regularization._ridge_search import RidgeSearch
from companion.regularization._search import fitted, warn_largest
from companion.regularization._sparse_search import search_sparse

_RIDGE_RULES = ("loo", "gcv", "cv", "evidence")


class _Penalised(LinearModel):
    l1_ratio: float
    alpha: Any
    alpha_: Any
    error_curve_: Any

    def __init__(
        self,
        alpha: float | str | Mapping[Hashable, float] = "cv",
        *,
        alphas: ArrayLike | None = None,
        cv: Any = None,
        controls: Any = None,
        fit_intercept: bool = True,
        standardize: bool = False,
    ) -> None:
        self.alpha = alpha
        self.alphas = alphas
        self.cv = cv
        self.controls = controls
        self.fit_intercept = fit_intercept
        self.standardize = standardize

    def _solve(self, design: Design) -> Fitted:
        l1_ratio = check_number(self.l1_ratio, "l1_ratio", 0, 1)
        if isinstance(self.alpha, str):
            return self._search(design, self._rule(design, self.alpha, l1_ratio), l1_ratio)
        if isinstance(self.alpha, list | tuple | np.ndarray):
            raise TypeError("alpha must be a number or a rule. Pass candidates as alphas=[...].")
        alpha = check_number(self.alpha, "alpha")
        problem = self._problem(design)
        coefs, intercepts = penalised_fits(problem.design, np.array([alpha]), l1_ratio)
        coef, intercept = problem.restore(coefs[0], intercepts[0])
        return {
            "coef_": coef.T,
            "intercept_": intercept,
            "alpha_": np.array([alpha] * design.k),
        }

    def _problem(self, design: Design) -> Problem:
        """What is left to penalise, once the controls are checked and partialled out."""
        controls = find_columns(design, self.controls, "controls")
        if len(controls) == design.p:
            raise ValueError(
                f"All {design.p:,} feature(s) are controls, so nothing is penalised. Use cp.OLS()."
            )
        problem = Problem(design, self.standardize, controls)
        if problem.partialled and problem.design.n <= design.intercept:
            raise ValueError(
                f"The {len(controls):,} control(s) fit all {design.n:,} sample(s) exactly, and "
                "leave nothing for the other columns. Give more rows, or fewer controls."
            )
        if problem.partialled and (idle := ~problem.partialled.fit.whitener.any(axis=1)).any():
            warn(
                f"The controls {listed([design.columns.names[j] for j in controls[idle]])} are "
                "constant, or determined by the other controls, and get a weight of zero. The "
                "penalised weights are not affected. Drop them.",
                NotUniqueWarning,
            )
        return problem

    def _rule(self, design: Design, rule: str, l1_ratio: float) -> str:
        """The rule to use on this design, once it is known to be possible."""
        rules = ("cv",) if l1_ratio else _RIDGE_RULES
        if rule not in rules:
            raise ValueError(f"alpha must be a number or one of {listed(rules)}; got {rule!r}.")
        if design.n < 2:
            raise ValueError(
                "alpha cannot be chosen from 1 sample. Give more rows, or a number for alpha."
            )
        folded = self.cv is not None or design.groups is not None
        if folded and rule in ("gcv", "evidence"):
            raise ValueError(
                f"alpha={rule!r} leaves no rows out, so it cannot use cv or groups. Drop them, "
                "or use alpha='cv'."
            )
        ordered = design.trials is not None or design.times is not None
        return "cv" if rule == "loo" and (folded or ordered) else rule

    def _search(self, design: Design, rule: str, l1_ratio: float) -> Fitted:
        alphas = None if self.alphas is None else np.unique(read_alphas(self.alphas))
        if alphas is not None:
            width = max(min(design.rows, design.p), 16 * design.k)
            require_room(len(alphas), width, "the search", "Use fewer alphas.")
        folds = Folds(design, self.cv) if rule == "cv" else None
        problem = self._problem(folds.whole if folds else design)
        if folds and l1_ratio:
            choice = search_sparse(problem, l1_ratio, alphas, folds)
        else:
            choice = RidgeSearch(problem, rule, alphas, folds).run()
        warn_largest(problem.design, choice, alphas is None)
        return fitted(problem, choice, rule)


class RidgeRegression(_Penalised):
    """Ridge regression: minimise ``RSS/n + alpha·‖w‖²``.

    This is scikit-learn's ``Ridge(n·alpha)``. The intercept is not penalised.

    Parameters
    ----------
    alpha : float or {"loo", "gcv", "cv", "evidence"}
        The strength of the penalty, where zero gives least squares, or the rule that chooses
        it for each target. "loo" is exact leave-one-out: each row is predicted by the fit
        without it, with the total penalty ``n·alpha`` and any standardisation held fixed.
        "gcv" is generalised cross-validation, "cv" refits this estimator on each fold, and
        "evidence" maximises the marginal likelihood. "loo" gives way to "cv" inside
        ``LinearFilter``, on a table with a time index, or if ``cv`` or ``groups`` is given.
        "gcv" and "evidence" leave no data out, and assume independent noise.
    sets : dict, optional
        ``{"name": [columns]}``, by label or, for an array, by position. Each set gets a penalty
        of its own (banded ridge), and any columns left over share one more. "loo" then gives way
        to "evidence", the only rule for sets; or ``alpha`` may be a dict of penalties by set.
    alphas : array-like, optional
        The penalties that a rule chooses from. By default, about 100 run from least squares to
        weights of almost zero. If an end wins and that matters, a ``SearchEdgeWarning`` says so.
        Among those default penalties, one whose weights are over twice as long as at the
        evidence's choice wins only if it predicts better than luck would explain.
    cv : int, scikit-learn splitter or list of (train, test) row numbers, optional
        The folds: by default 5, or one per row or group if those are fewer. A table's rows are
        dealt evenly among them, in a fixed order. A series, or a table with a time index, is
        cut into contiguous blocks, between trials where there are enough. Group splitters get
        the ``groups`` given to ``fit``; inside ``LinearFilter`` the groups are the trials, and
        the rows are the complete windows.
    controls : list of columns, optional
        Columns that are fitted but never penalised, such as a treatment or known confounders:
        by label or, for an array, by position. They keep their places in ``coef_``.
    fit_intercept : bool
        Whether the model has an intercept.
    standardize : bool
        Whether to penalise the weights of columns scaled to unit variance (unit mean square
        without an intercept). ``coef_`` is in the units of X either way.

    Attributes
    ----------
    coef_ : ndarray of shape (columns,) or (targets, columns)
    intercept_, alpha_ : float or ndarray of shape (targets,)
        With ``sets``, ``alpha_`` gains a last axis: the sets in order, then any columns left over.
    error_curve_ : ErrorCurve, or an array with one per target
        If a rule was used, without ``sets``: the error at each penalty, the range that predicts
        as well as the best, and how far each weight moves within it.

    Examples
    --------
    >>> X, y = cp.datasets.make_toy(rng=0)
    >>> cp.RidgeRegression(alpha=0.05).fit(X, y).coef_.round(1)
    array([0.6, 1.2])
    >>> cp.RidgeRegression().fit(X, y).error_curve_
    ErrorCurve(rule='loo', alpha=..., alpha_range=(..., ...))
    """

    l1_ratio = 0.0

    def __init__(
        self,
        alpha: float | str | Mapping[Hashable, float] = "loo",
        *,
        sets: Mapping[Hashable, Any] | None = None,
        alphas: ArrayLike | None = None,
        cv: Any = None,
        controls: Any = None,
        fit_intercept: bool = True,
        standardize: bool = False,
    ) -> None:
        super().__init__(
            alpha,
            alphas=alphas,
            cv=cv,
            controls=controls,
            fit_intercept=fit_intercept,
            standardize=standardize,
        )
        self.sets = sets

    def _solve(self, design: Design) -> Fitted:
        if self.sets is None:
            return super()._solve(design)
        sets, tuned = read_sets(design, self.sets), isinstance(self.alpha, str)
        if tuned:
            self._rule(design, self.alpha, 0.0)
            given = (self.cv, self.alphas, design.groups)
            if self.alpha in ("cv", "gcv") or any(value is not None for value in given):
                raise ValueError(
                    "With sets, the penalties are tuned by the evidence, which leaves no rows out "
                    "and needs no grid. Use alpha='evidence', without cv, alphas or groups."
                )
        return banded_ridge(self._problem(design), sets, None if tuned else self.alpha)


class LassoRegression(_Penalised):
    """The lasso, solved exactly: minimise ``RSS/n + alpha·‖w‖₁``.

    This is scikit-learn's ``Lasso(alpha/2)``. If dependent columns make the solution arbitrary,
    a ``NotUniqueWarning`` names them. The parameters and attributes are those of
    ``RidgeRegression``, except that there are no ``sets``, and the only rule is "cv". Its search
    starts from the least penalty at which every weight is zero.

    Examples
    --------
    >>> X, y = cp.datasets.make_toy(rng=0)
    >>> cp.LassoRegression(alpha=0.1).fit(X, y).coef_.round(1)
    array([0. , 1.5])
    >>> cp.LassoRegression().fit(X, y).error_curve_.rule
    'cv'
    """

    l1_ratio = 1.0


class ElasticNetRegression(_Penalised):
    """The elastic net: minimise ``RSS/n + alpha·(l1_ratio·‖w‖₁ + (1 − l1_ratio)·‖w‖²)``.

    It is solved exactly. ``l1_ratio`` runs from 0, which is ridge, to 1, which is lasso; the
    other parameters and the attributes are those of ``LassoRegression``.

    Examples
    --------
    >>> X, y = cp.datasets.make_toy(rng=0)
    >>> cp.ElasticNetRegression(alpha=0.1, l1_ratio=0.5).fit(X, y).coef_.round(1)
    array([0.4, 1.3])
    """

    def __init__(
        self,
        alpha: float | str = "cv",
        l1_ratio: float = 0.5,
        *,
        alphas: ArrayLike | None = None,
        cv: Any = None,
        controls: Any = None,
        fit_intercept: bool = True,
        standardize: bool = False,
    ) -> None:
        super().__init__(
            alpha,
            alphas=alphas,
            cv=cv,
            controls=controls,
            fit_intercept=fit_intercept,
            standardize=standardize,
        )
        self.l1_ratio = l1_ratio
