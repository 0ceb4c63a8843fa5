"""The estimate of a least-squares fit, whatever the noise and the rank.

Write the intercept's column and the centred columns as ``X = QR``, with orthonormal Q. The error
of ``cᵀw`` is then ``uᵀQᵀε``, where ``u = R⁻ᵀc`` and ε is the noise, so its variance is ``uᵀMu``
with ``M = QᵀCov(ε)Q``. That is the sandwich of chapter 12: R is its bread and M its meat. Only
the meat depends on the noise, and for classical noise it is ``σ²I``.

Working with R and never with ``XᵀX`` keeps the digits of a well-determined combination of badly
determined weights. All targets share R.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import linalg

from companion._design import Design
from companion._solvers.rank import ColumnRank
from companion._types import Array, Indices, Mask
from companion.inference._estimate import Estimate, FTest, Interval, f_tail, t_interval

#: Multipliers that are typed to seven digits match a dependency.
_TYPED = 1e-6
#: Rounding never excuses a mismatch of more than this share of the multipliers.
_PLAIN_MISMATCH = 1e-2
#: The fewest rows of a matrix that BLAS multiplies at nearly its full speed.
_PANEL = 24


class Bread:
    """Turns combinations of the intercept and the weights into coordinates along Q."""

    def __init__(self, design: Design, rank: ColumnRank) -> None:
        self.rank, self.mean, self.norms = rank, design.factor.x_mean, design.factor.norms
        #: The height of Q's first column in a row of weight one. It is zero with no intercept.
        self.height = design.intercept * design.total_weight**-0.5
        if rank.dependent.size:
            # Rounding in the columns moves the recipes as noise moves the weights of a regression.
            rounding = design.rounding(design.factor)
            self._blur = rounding[rank.dependent] + rounding[rank.independent] @ abs(rank.recipes)

    def coordinates(self, c: Array, intercept: float = 0) -> Array:
        """The vector u (..., 1 + r) of the combination ``intercept·b + cᵀw``."""
        u = _combined(c - intercept * self.mean, self.of_weights)
        u[..., 0] = intercept * self.height
        return u

    @cached_property
    def of_weights(self) -> Array:
        """The vectors u (p + 1, 1 + r) of each weight, and last of the intercept."""
        u = np.zeros((len(self.mean) + 1, 1 + len(self.rank.independent)))
        u[self.rank.independent, 1:] = self.rank.inverse
        u[-1] = -self.mean @ u[:-1]
        u[-1, 0] = self.height
        return u

    @cached_property
    def lengths(self) -> Array:
        """Their lengths, which are classical standard errors over σ; NaN where not identified."""
        rank = self.rank
        level = self.mean[rank.independent] @ rank.inverse
        lengths = np.sqrt(np.concatenate([rank.variances, [self.height**2 + level @ level]]))
        if rank.dependent.size:
            lengths[:-1][~rank.identified] = np.nan
        if not self.height or (rank.dependent.size and not self.estimable(0 * self.mean, 1)):
            lengths[-1] = np.nan
        return lengths

    def estimable(self, c: Array, intercept: float = 0) -> Mask:
        """Whether every least-squares solution gives the combination the same value."""
        rank = self.rank
        if not rank.dependent.size:
            return np.ones(c.shape[:-1], dtype=bool)
        centred, size = c - intercept * self.mean, abs(c) + intercept * self.height * self.norms
        mismatch = centred[..., rank.dependent] - centred[..., rank.independent] @ rank.recipes
        size = size[..., rank.dependent] + size[..., rank.independent] @ abs(rank.recipes)
        blur = np.linalg.norm(self.coordinates(c, intercept), axis=-1, keepdims=True) * self._blur
        slack = _TYPED * size + (blur if intercept else np.minimum(blur, _PLAIN_MISMATCH * size))
        return (abs(mismatch) <= slack).all(axis=-1)

    def restrictions(self, columns: Indices) -> Array:
        """Independent estimable combinations (q, p) that are zero if the columns are not needed."""
        norms, free = np.where(self.norms > 0, self.norms, 1), np.eye(len(columns))
        if not self.rank.identified[columns].all():
            directions, sizes, _ = linalg.svd(self._null[columns])
            free = directions[:, np.count_nonzero(sizes > _TYPED) :].T
        c = np.zeros((len(free), len(norms)))
        c[:, columns] = free * norms[columns]
        return c

    @cached_property
    def _null(self) -> Array:
        """Orthonormal combinations (p, p − r) of the columns of unit length that vanish."""
        rank = self.rank
        null = np.zeros((len(self.mean), len(rank.dependent)))
        null[rank.independent], null[rank.dependent] = rank.recipes, -np.eye(null.shape[1])
        null *= np.where(self.norms > 0, self.norms, 1)[:, None]
        return linalg.qr(null, mode="economic")[0]


@dataclass(frozen=True)
class Meat:
    """A matrix M that was estimated from the residuals of separate rows or clusters."""

    matrix: Array  # (1 + r, 1 + r)
    df: Array  # (p + 1,) for each weight, and last for the intercept
    units: float  # the number of independent pieces that were summed
    kind: str = "given"  # or "robust", "clustered" or "serial"
    assumption: str = "The covariance was given"
    #: Orthonormal coordinates (m, 1 + r) along which the residuals cannot show the noise.
    unseen: Array | None = None
    #: The few rows of Q with most leverage, on which a combination of weights may lean.
    levers: Array | None = None

    def root(self) -> Array:
        """A matrix L with ``M = LLᵀ``."""
        try:
            return np.asarray(np.linalg.cholesky(self.matrix), dtype=float)
        except np.linalg.LinAlgError:  # M is singular, as with few clusters
            values, vectors = np.linalg.eigh(self.matrix)
            return vectors * np.sqrt(np.maximum(values, 0))

    def sees(self, u: Array) -> Mask:
        """Whether the residuals say anything about the error of each combination."""
        if self.unseen is None:
            return np.ones(u.shape[:-1], dtype=bool)
        return _length(u @ self.unseen.T) <= _PLAIN_MISMATCH * _length(u)


class LeastSquaresEstimate(Estimate):
    """One target's least-squares weights. Without ``meat``, the noise is classical.

    ``sigma`` is the standard deviation of the noise, which has ``df_resid`` degrees of freedom.
    """

    def __init__(
        self,
        coef: Array,
        intercept: float,
        bread: Bread,
        sigma: float,
        df_resid: float,
        meat: Meat | None = None,
    ) -> None:
        self.coef, self.intercept, self.bread, self.meat = coef, intercept, bread, meat
        self.sigma, self.df_resid = sigma, df_resid
        self.df = df_resid if meat is None else meat.df[:-1]

    @property
    def kind(self) -> str:
        """The name of the model of the noise."""
        return "classical" if self.meat is None else self.meat.kind

    @property
    def reason(self) -> str:
        """What that model assumes, why it was chosen, and why any weight is left without it."""
        if self.meat is None:
            return "Classical errors, which assume independent rows with equal noise."
        if (np.isnan(self.all_stderr) == np.isnan(self.bread.lengths)).all():
            return f"{self.meat.assumption}."
        return (
            f"{self.meat.assumption}. A weight that rests on one group alone has no standard "
            "error, as the fit absorbs that group's noise."
        )

    @property
    def r2(self) -> float:
        """The share of the target's sum of squares that is explained; NaN if it has none."""
        explained = float(_length(self.bread.rank.full_root() @ self.coef)) ** 2
        total = explained + (self.sigma**2 * self.df_resid if self.df_resid else 0)
        return explained / total if total else np.nan

    @cached_property
    def covariance(self) -> Array:  # type: ignore[override]
        """The covariance of the weights, with NaN for those that are not identified."""
        root = self._root(np.eye(len(self.coef)))
        root[~self.bread.rank.identified] = np.nan
        return root @ root.T

    @property
    def stderr(self) -> Array:
        """The standard error of each weight, or NaN if it is not identified."""
        return self.all_stderr[:-1].copy()

    @cached_property
    def all_stderr(self) -> Array:
        """The standard errors of the weights, and last of the intercept."""
        if self.meat is None:
            return self.sigma * self.bread.lengths
        known = ~np.isnan(self.bread.lengths) & self.meat.sees(self.bread.of_weights)
        return np.where(known, _length(self._roots[0]), np.nan)

    @property
    def all_df(self) -> Array:
        """Their degrees of freedom."""
        return np.full(len(self.coef) + 1, self.df_resid) if self.meat is None else self.meat.df

    def contrast(self, c: Array, level: float) -> Interval:
        """The interval of ``cᵀw`` for each c along the last axis; NaN if it is not estimable."""
        value = np.where(self.bread.estimable(c), c @ self.coef, np.nan)[()]
        return t_interval(value, np.sqrt(self.variance_of(c)), self.df_of(c), level)

    def variance_of(self, c: Array, intercept: float = 0) -> Array:
        """The variance of ``intercept·b + cᵀw``; NaN if it is not estimable."""
        variance = _length(self._root(c, intercept)) ** 2
        return np.where(self.bread.estimable(c, intercept), variance, np.nan)[()]

    def df_of(self, c: Array) -> float | Array:
        """The fewest among the weights used, or fewer if ``cᵀw`` leans on a row of its own."""
        df = super().df_of(c)
        if self.meat is None or self.meat.levers is None:
            return df
        shares = (unit_rows(self.bread.coordinates(c)) @ self.meat.levers.T) ** 2
        return np.minimum(df, 1 / np.maximum(np.vecdot(shares, shares), 1 / self.df_resid))

    def prediction_error(self, X: Array, noise: Array) -> tuple[Array, float | Array]:
        """The standard error and df of ``b + xᵀw`` at each row, plus new noise of ``noise·σ²``."""
        fitted, new = self.variance_of(X, 1), noise * self.sigma**2
        if self.meat is None or not self.sigma:
            return np.sqrt(fitted + new), self.df_resid
        own = np.minimum(self.df_of(X - self.bread.mean), self.meat.df[-1])
        share = np.divide(fitted, fitted + new, out=np.ones(len(X)), where=new > 0)
        df = 1 / (share**2 / own + (1 - share) ** 2 / self.df_resid)  # Satterthwaite's rule
        return np.sqrt(fitted + new), np.minimum(df, self.df_resid)

    def test(self, columns: Indices) -> FTest:
        """Test that the fit needs none of these columns, even if some are exactly dependent.

        The inverse of a matrix that is summed from m pieces is too large on average. As in
        Hotelling's test, the p-value allows for that by the factor ``(m − q + 1)/m``.
        """
        c = self.bread.restrictions(columns) if self.df_resid > 0 else np.empty((0, len(self.coef)))
        root, q = self._root(c), len(c)
        df, shrink = self.df_resid, 1.0
        if self.meat is not None:
            spare = self.meat.units - q + 1
            df, shrink = min(self.meat.df[columns].min(), spare), spare / self.meat.units
        if not (q and df > 0 and np.isfinite(root).all()):
            return FTest(np.nan, np.nan, q, float(max(df, 0)))
        triangle, statistic = np.asarray(np.linalg.qr(root.T, mode="r")), np.inf
        if triangle.diagonal().all():
            scores = linalg.solve_triangular(triangle, c @ self.coef, trans="T")
            statistic = float(scores @ scores) / q
        elif not self.coef[columns].any():
            statistic = np.nan
        return FTest(statistic, f_tail(shrink * statistic, q, df), q, float(df))

    def _root(self, c: Array, intercept: float = 0) -> Array:
        """Vectors whose inner products are the covariances of the combinations."""
        if self.meat is None:
            return self.sigma * self.bread.coordinates(c, intercept)
        of_weights, of_mean = self._roots
        root = _combined(c - intercept * self.bread.mean, of_weights) + intercept * of_mean
        if self.meat.unseen is not None:
            root[~self.meat.sees(self.bread.coordinates(c, intercept))] = np.nan
        return root

    @cached_property
    def _roots(self) -> tuple[Array, Array]:
        """Those of each weight and the intercept, and that of the fit at the columns' means."""
        assert self.meat is not None
        root = self.meat.root()
        return product(self.bread.of_weights, root), self.bread.height * root[0]


def _combined(c: Array, rows: Array) -> Array:
    """Combinations (..., p) of the first p rows, of which they often use just a few."""
    used = np.flatnonzero(c.any(axis=tuple(range(c.ndim - 1))))
    return product(c[..., used], rows[used])


def product(left: Array, right: Array) -> Array:
    """``left @ right``, in half the time if ``left`` is triangular, as its zeros are skipped."""
    if left.ndim != 2 or not 2 * _PANEL <= len(left) <= 2 * len(right):
        return left @ right
    result = np.empty((len(left), right.shape[1]))
    for start in range(0, len(left), _PANEL):
        own = slice(start, start + _PANEL)
        used = np.flatnonzero(left[own].any(axis=0))
        span = slice(used.min(initial=len(right)), used.max(initial=0) + 1)
        np.matmul(left[own, span], right[span], out=result[own])
    return result


def unit_rows(matrix: Array) -> Array:
    """The rows scaled to length one, apart from those that are zero."""
    lengths = _length(matrix)[..., None]
    return matrix / np.where(lengths > 0, lengths, 1)


def _length(vectors: Array) -> Array:
    return np.sqrt(np.vecdot(vectors, vectors))
