"""What remains of a design when some of its columns, the controls, are partialled out.

Split the columns into X and the controls Z, and regress X and Y on Z:

    X⊥ = X − Z·A,    Y⊥ = Y − Z·B.

Whatever the weights w of X, the best weights for Z are ``B − A·w``, and the residual is then
``Y⊥ − X⊥·w``. So any fit, penalised or not, can be made on X⊥ and Y⊥ alone. This is the
Frisch–Waugh–Lovell theorem of chapter 4. ``_solvers.controls`` finds A and B.
"""

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np

from companion._design.base import Block, Design
from companion._design.summaries import GRAM_LIMIT, Factor, Moments
from companion._design.terms import Columns, Term
from companion._types import Array, Indices


class ControlFit(NamedTuple):
    """The regression of the other p columns and the k targets on q controls of rank r."""

    controls: Indices  # (q,) their places among the parent's columns
    kept: Indices  # (p,) the places of the other columns
    means: Array  # (q,) of the controls; zeros without an intercept
    x_coef: Array  # (q, p) A
    y_coef: Array  # (q, k) B
    whitener: Array  # (q, r) turns the centred controls into orthonormal columns
    rows: int  # how many rows the regression was made on


class PartialledDesign(Design):
    """The residual columns X⊥ and targets Y⊥. They keep the means of X and Y.

    Each independent control uses up one observation, so ``n`` is the parent's less their rank,
    and ``n − intercept`` is still the number of degrees of freedom. ``take`` gives some of these
    same residual rows: it does not fit the controls again.
    """

    def __init__(self, parent: Design, fit: ControlFit) -> None:
        n = parent.n - (fit.whitener.shape[1] if parent.rows == fit.rows else 0)
        columns = select_columns(parent.columns, fit.kept)
        super().__init__(columns, parent.k, parent.rows, n, parent.total_weight, parent.intercept)
        self.parent, self.fit, self.trials, self.groups = parent, fit, parent.trials, parent.groups
        self.times = parent.times

    def restore(self, coef: Array, intercept: Array) -> tuple[Array, Array]:
        """The parent's weights (..., p + q, k) and intercepts (..., k), from this design's."""
        fit = self.fit
        control_coef = fit.y_coef - fit.x_coef @ coef
        full = np.empty((*coef.shape[:-2], self.parent.p, self.k))
        full[..., fit.kept, :], full[..., fit.controls, :] = coef, control_coef
        return full, intercept - fit.means @ control_coef

    def blocks(self) -> Iterator[Block]:
        fit = self.fit
        for X, Y, sample_weight in self.parent.blocks():
            Z = X[:, fit.controls] - fit.means
            yield Block(X.take(fit.kept, 1) - Z @ fit.x_coef, Y - Z @ fit.y_coef, sample_weight)

    def control_axes(self) -> Iterator[Array]:
        """Block by block, orthonormal columns that span the centred and weighted controls.

        The squared length of a row is the leverage that the controls give it.
        """
        for X, _, sample_weight in self.parent.blocks():
            axes = (X[:, self.fit.controls] - self.fit.means) @ self.fit.whitener
            yield axes if sample_weight is None else axes * np.sqrt(sample_weight)[:, None]

    def take(self, rows: slice | Indices) -> "PartialledDesign":
        return PartialledDesign(self.parent.take(rows), self.fit)

    def release(self) -> None:
        vars(self).pop("moments", None)
        self.parent.release()

    def _moments(self) -> Moments:
        """From the parent's moments, unless the controls explain so much that those cancel."""
        if self.parent.wide:
            return super()._moments()
        old, (controls, kept, means, A, B, _, _) = self.parent.moments, self.fit
        zz, zx, zy = old.xx[controls][:, controls], old.xx[controls][:, kept], old.xy[controls]
        # Zᵀ·X⊥ and Zᵀ·Y⊥ are zero on all the rows, but not on some of them.
        x_rest, y_rest = zx - zz @ A, zy - zz @ B
        xx = old.xx[np.ix_(kept, kept)]
        xx -= np.vstack([zx, A]).T @ np.vstack([A, x_rest])
        xy = old.xy[kept] - zx.T @ B - A.T @ y_rest
        yy = old.yy - ((zy + y_rest) * B).sum(axis=0)
        removed = (old.norms[controls] @ abs(np.hstack([A, B]))) ** 2
        if (removed > GRAM_LIMIT**0.5 * np.append(xx.diagonal(), yy)).any():
            return super()._moments()
        shift = old.x_mean[controls] - means
        return Moments(
            old.x_mean[kept] - shift @ A, old.y_mean - shift @ B, (xx + xx.T) / 2, xy, yy
        )

    def residuals(self, coef: Array) -> tuple[Array, Array]:
        gradient, rss = self.parent.residuals(self.restore(coef, np.zeros(self.k))[0])
        return gradient[self.fit.kept] - self.fit.x_coef.T @ gradient[self.fit.controls], rss

    def rounding(self, summary: Moments | Factor) -> Array:
        """A residual inherits the rounding of its column and of all that was taken from it."""
        return self._inherited

    @cached_property
    def _inherited(self) -> Array:
        parent, fit = self.parent, self.fit
        rounding = parent.rounding(parent.summary)
        return rounding[fit.kept] + rounding[fit.controls] @ abs(fit.x_coef)


class ControlDesign(Design):
    """The controls as columns, with the parent's other columns and its targets as targets."""

    def __init__(self, parent: Design, controls: Indices) -> None:
        self.parent, self.controls = parent, controls
        self.kept = np.delete(np.arange(parent.p), controls)
        columns, k = select_columns(parent.columns, controls), len(self.kept) + parent.k
        super().__init__(columns, k, parent.rows, parent.n, parent.total_weight, parent.intercept)

    def blocks(self) -> Iterator[Block]:
        for X, Y, sample_weight in self.parent.blocks():
            yield Block(X[:, self.controls], np.hstack([X.take(self.kept, 1), Y]), sample_weight)

    def take(self, rows: slice | Indices) -> "ControlDesign":
        return ControlDesign(self.parent.take(rows), self.controls)

    def _moments(self) -> Moments:
        if self.parent.wide:
            return super()._moments()
        old, controls, kept = self.parent.moments, self.controls, self.kept
        return Moments(
            old.x_mean[controls],
            np.append(old.x_mean[kept], old.y_mean),
            old.xx[np.ix_(controls, controls)],
            np.hstack([old.xx[np.ix_(controls, kept)], old.xy[controls]]),
            np.append(old.xx.diagonal()[kept], old.yy),
        )


def select_columns(columns: Columns, chosen: Indices) -> Columns:
    """Some of the columns, given in ascending order, with what is left of each term."""
    terms, positions = [], columns.positions[chosen]
    for term in columns.terms:
        start, stop = np.searchsorted(chosen, [term.columns.start, term.columns.stop]).tolist()
        if stop > start:
            own = term.positions if stop - start == term.width else positions[start:stop]
            terms.append(Term(term.name, slice(start, stop), own))
    return Columns([columns.names[j] for j in chosen.tolist()], columns.eps[chosen], terms)
