"""An exact active-set method for ``½·wᵀGw − cᵀw + Σ l1ⱼ·|wⱼ| + ½·Σ l2ⱼ·wⱼ²``.

With the signs of the non-zero weights fixed, the loss is a quadratic that one Newton step
minimises. A weight that would change sign stops the step and leaves; columns whose gradient
exceeds their penalty enter. The loss falls at every step, and the method stops only when the
optimality conditions hold to rounding.
"""

import numpy as np
from scipy.linalg import lapack

from companion._limits import require_room
from companion._solvers.quadratics import Gram, Rows
from companion._types import EPS, Array, Indices

#: Columns enter together only while each keeps this share of its squared length as its own.
_DISTINCT = 1e-7
#: A pivot of columns of unit length that is smaller than this has fewer than three digits right.
LEAST_PIVOT = 1e3 * EPS


class ActiveSet:
    """The non-zero weights and a Cholesky factor of their columns, kept from solve to solve."""

    def __init__(self, quadratic: Gram | Rows) -> None:
        self.columns: Indices = np.empty(0, dtype=np.intp)
        self.weights: Array = np.empty(0)
        self._signs: Array = np.empty(0)
        self._root: Array = np.zeros((0, 0), order="F")  # the factor is its leading corner
        self._l2: Array | None = None
        self.dropped = 0  # how many times a column has left
        self.use(quadratic)

    def use(self, quadratic: Gram | Rows) -> None:
        """Take gradients from this form of the problem from now on."""
        self.quadratic, self._size = quadratic, abs(quadratic.c).max()
        self.gradient = quadratic.gradient(self.columns, self.weights)

    def move_to(self, guess: Array, l1: Array) -> bool:
        """Start the lasso from other weights, if their loss is lower and they can be factored."""
        columns, quadratic = guess.nonzero()[0], self.quadratic
        weights, k = guess[columns], len(columns)
        gradient = quadratic.gradient(columns, weights)
        ours = 2 * l1[self.columns] * self._signs - (quadratic.c + self.gradient)[self.columns]
        theirs = 2 * l1[columns] * np.sign(weights) - (quadratic.c + gradient)[columns]
        if not k or not theirs @ weights < ours @ self.weights:
            return False
        # With pivoting, the last pivots show how close the columns are to dependent.
        root, order, rank, _ = lapack.dpstrf(quadratic.block(columns, columns).T, tol=LEAST_PIVOT)
        if rank < k:
            return False
        columns, weights = columns[order - 1], weights[order - 1]
        self._reserve(k)
        self._root[:k, :k], self.gradient = root, gradient
        self.columns, self.weights, self._signs = columns, weights, np.sign(weights)
        return True

    @property
    def tolerance(self) -> float:
        """The rounding error of the gradient."""
        return 8 * EPS * (self._size + self.weights @ self._signs)

    @property
    def least_pivot(self) -> float:
        """The least squared distance of an active column from the span of the earlier ones."""
        return float(abs(self._root.diagonal()[: len(self.columns)]).min(initial=1.0)) ** 2

    def solve(self, l1: Array, l2: Array | None, polish: int = 0) -> bool:
        """Move to the minimum, then take ``polish`` more steps. False if it was not reached."""
        if l2 is not None:
            self._l2 = l2
            self._refactor()
        for _ in range(100 + 20 * len(l1)):
            pull = self.gradient[self.columns] - l1[self.columns] * self._signs
            if l2 is not None:
                pull -= l2[self.columns] * self.weights
            tolerance = self.tolerance
            if abs(pull).max(initial=0.0) <= tolerance:
                excess = abs(self.gradient) - l1
                excess[self.columns] = 0
                entering = (excess > tolerance).nonzero()[0]
                if entering.size:
                    pull = self._enter(entering, excess[entering])
                elif (polish := polish - 1) < 0:
                    return True
            self._descend(pull)
            self.gradient = self.quadratic.gradient(self.columns, self.weights)
        return False

    def project(self, columns: Indices) -> tuple[Array, Array]:
        """Columns' coordinates in the span of the active ones, and the Gram matrix of the rest."""
        k = len(self.columns)
        block = self.quadratic.block(columns, np.concatenate([self.columns, columns]))
        across, rest = block[:, :k].T, block[:, k:]
        if self._l2 is not None:
            rest = rest + np.diag(self._l2[columns])
        if k:
            across = self._triangular(across, trans=1)
            rest = rest - across.T @ across
        return across, rest

    def recipe(self, across: Array) -> Array:
        """The combination of active columns that has these coordinates."""
        return self._triangular(across) if across.size else across

    def _triangular(self, right: Array, trans: int = 0) -> Array:
        return lapack.dtrtrs(self._root[:, : len(right)], right, 0, trans)[0]

    def _descend(self, pull: Array) -> None:
        """Minimise over the active weights, dropping each that reaches zero on the way."""
        while pull.size:
            step = self._triangular(self._triangular(pull, trans=1))
            goal = self.weights + step
            crossing = (goal * self._signs < 0).nonzero()[0]
            if not crossing.size:
                self.weights = goal
                return
            fractions = self.weights[crossing] / -step[crossing]
            first = fractions.argmin()
            self.weights += fractions[first] * step
            pull = (1 - fractions[first]) * pull[self._leave(crossing[first])]

    def _enter(self, candidates: Indices, excess: Array) -> Array:
        """Activate the strongest candidates that would move off zero together. Returns the pull."""
        k = len(self.columns)
        order = (-excess).argsort(kind="stable")[: 8 + k // 2]
        candidates = candidates[order]
        signs = np.sign(self.gradient[candidates])
        pull = signs * excess[order]
        across, rest = self.project(candidates)
        while True:
            corner, failed = lapack.dpotrf(rest)
            pivots = corner.diagonal()[: failed - 1 if failed else None]
            if failed or pivots.min() < _DISTINCT**0.5:
                distinct = int(np.append(pivots > _DISTINCT**0.5, False).argmin())
                keep = np.arange(max(distinct, 1))
                if not distinct:
                    corner = self._least_corner(across[:, 0], rest[0, 0])
            else:
                keep = (lapack.dpotrs(corner, pull)[0] * signs > 0).nonzero()[0]
                if len(keep) == len(pull):
                    break
                distinct = 1
            candidates, signs, pull = candidates[keep], signs[keep], pull[keep]
            across, rest = across[:, keep], rest[keep][:, keep]
            if not distinct:
                break
        size = k + len(candidates)
        self._reserve(size)
        self._root[:k, k:size], self._root[k:size, k:size] = across, corner
        self.columns = np.concatenate([self.columns, candidates])
        self._signs = np.concatenate([self._signs, signs])
        self.weights = np.concatenate([self.weights, np.zeros(len(pull))])
        return np.concatenate([np.zeros(k), pull])

    def _least_corner(self, across: Array, rest: float) -> Array:
        """The pivot of a column in, or nearly in, the span of the active ones.

        It is kept above its own rounding error. The step along the dependency is then long but
        finite, and ends where the column that this one replaces reaches zero.
        """
        recipe = self.recipe(across)
        return np.full((1, 1), max(rest, 4 * EPS * float(1 + recipe @ recipe)) ** 0.5)

    def _leave(self, place: int) -> Indices:
        """Deactivate one column and mend the factor. Returns the places that remain."""
        k, root = len(self.columns), self._root
        self.dropped += 1
        if place < k - 1:
            after = slice(place + 1, k)
            block = min(8, k - 1 - place)
            mended = lapack.dtpqrt(0, block, root[after, after], root[place : place + 1, after])[0]
            root[:place, place : k - 1] = root[:place, after]
            root[place : k - 1, place : k - 1] = mended
        keep = np.arange(k - 1)
        keep[place:] += 1
        self.columns, self.weights = self.columns[keep], self.weights[keep]
        self._signs = self._signs[keep]
        return keep

    def _refactor(self) -> None:
        """Factor the active columns afresh, as a new ridge penalty requires."""
        if (k := len(self.columns)) and self._l2 is not None:
            gram = self.quadratic.block(self.columns, self.columns)
            gram.flat[:: k + 1] += np.maximum(self._l2[self.columns], 4 * k * EPS)
            self._root[:k, :k] = lapack.dpotrf(gram.T, overwrite_a=True)[0]

    def _reserve(self, size: int) -> None:
        if size > (old := len(self._root)):
            require_room(size, size, f"a fit with {size:,} non-zero weights", "Raise l1_ratio.")
            room = min(max(3 * size // 2, 32), len(self.gradient))
            self._root, kept = np.zeros((room, room), order="F"), self._root
            self._root[:old, :old] = kept
