"""The small triangular matrix that stands in for a table, and for each resample of it."""

import numpy as np

from companion._design import Design
from companion._design.summaries import unit_columns
from companion._importance.shapley import triangular
from companion._solvers.rank import column_rank
from companion._types import EPS, Array, Indices

#: Dependent columns each get a direction of their own, of this length, in which the target is zero.
#: It is far above rounding and far below any real column, so a copy adds nothing to its original.
_APART = 1e-10


class Root:
    """The root of the design's ``columns``, in that order, and its target. See ``shapley``.

    The centred table is ``U·coordinates``, where U has orthonormal columns. A resample changes
    only the inner products of U, so it loses no accuracy however correlated the predictors are.
    """

    def __init__(self, design: Design, columns: Indices) -> None:
        rank, self._factor = column_rank(design), design.factor
        r, self._dependent = len(rank.independent), bool(rank.dependent.size)
        explained, rss = float((rank.target**2).sum()), float(rank.rss[0])
        if (explained + rss) / design.total_weight <= (4 * EPS * self._factor.y_mean[0]) ** 2:
            raise ValueError("y is constant, so there is no variance to share out.")
        if r >= design.n - 1:
            raise ValueError(
                f"{r:,} independent column(s) and an intercept fit any {design.n:,} rows exactly, "
                "so R² is 1 whatever y is. Give more rows, or fewer predictors."
            )
        self.r2 = explained / (explained + rss)
        self._rank, self._residual = rank, max(rss, EPS * explained) ** 0.5
        self._coordinates = np.zeros((r + 1, len(columns) + 1))
        self._coordinates[:r, :-1] = rank.full_root()[:, columns]
        self._coordinates[:, -1] = np.append(rank.target, self._residual)
        self.whole = self._root(self._coordinates[None])[0]

    def products(self, rows: Design) -> Array:
        """The inner products of ``[1, U]`` over some of the rows."""
        rank, total = self._rank, np.zeros((len(self._coordinates) + 1,) * 2)
        for X, Y, sample_weight in rows.blocks():
            U = (X - self._factor.x_mean)[:, rank.independent] @ rank.inverse
            residual = (Y - self._factor.y_mean - U @ rank.target) / self._residual
            U = np.hstack([np.ones((len(U), 1)), U, residual])
            total += U.T @ (U if sample_weight is None else U * sample_weight[:, None])
        return total

    def resampled(self, products: Array) -> Array:
        """The roots of resamples that have these inner products (resamples, r + 2, r + 2)."""
        # A resample may miss a rare level of a factor. A trace of the whole table fills the hole.
        lower = np.linalg.cholesky(products + EPS**0.5 * np.eye(products.shape[1]))
        return self._root(lower.mT[:, 1:, 1:] @ self._coordinates)  # less the intercept

    def _root(self, coordinates: Array) -> Array:
        unit = unit_columns(coordinates)
        if self._dependent:
            size = unit.shape[2]
            apart = np.broadcast_to(_APART * np.eye(size), (len(unit), size, size))
            unit = np.concatenate([unit, apart], axis=1)
        return triangular(unit)
