"""The Gaussian posterior of the weights, under a prior for each term.

With the prior ``N(0, σ²P⁻¹)``, the posterior mean is ``(XᵀX + P)⁻¹Xᵀy`` and its covariance is
``σ²(XᵀX + P)⁻¹``. The precision P has a block for each term, and is zero between terms.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from companion._linalg import cholesky, invert_lower, solve_lower
from companion._types import EPS, Array, Indices
from companion.bayes.evidence import NOISE_FLOOR, Likelihood


class Gram(NamedTuple):
    """``XᵀX``, ``Xᵀy`` and ``yᵀy`` for one target. y and the columns have lengths near one."""

    xx: Array
    xy: Array
    yy: float
    df: int
    size: float = 0  # of the entries from which these were left by subtraction, if they were

    def likelihood(self) -> Likelihood:
        """The same problem in the basis of its singular vectors."""
        return Likelihood.from_gram(self.xx[None], self.xy[None], np.array([self.yy]), self.df)


class Posterior(NamedTuple):
    """The minimiser of ``‖y − Xw‖² + wᵀPw``, and that minimum."""

    coef: Array
    loss: float
    root: Array  # the lower Cholesky factor of XᵀX + P

    @classmethod
    def under(
        cls, gram: Gram, precisions: Sequence[Array], places: Sequence[Indices] | None = None
    ) -> "Posterior":
        """Solve with a precision for each block of columns: consecutive ones, or those listed."""
        return cls.from_root(gram, penalised_root(gram.xx, precisions, gram.size, places))

    @classmethod
    def from_root(cls, gram: Gram, root: Array) -> "Posterior":
        """Solve with a factor that is already at hand."""
        rotated = solve_lower(root, gram.xy)
        loss = max(gram.yy - float(rotated @ rotated), 0) + NOISE_FLOOR * gram.df
        return cls(solve_lower(root, rotated, transposed=True), loss, root)

    def unshrunk(self, gram: Gram) -> "Posterior":
        """Refit the residuals for as long as the steps shorten, which leads to least squares."""
        coef, last = self.coef, np.inf
        while True:
            step = Posterior.from_root(gram._replace(xy=gram.xy - gram.xx @ coef), self.root).coef
            if not (size := float(np.linalg.norm(step))) < 0.95 * last:
                return self._replace(coef=coef)
            coef, last = coef + step, size


def penalised_root(
    xx: Array, precisions: Sequence[Array], size: float = 0, places: Sequence[Indices] | None = None
) -> Array:
    """The lower Cholesky factor of ``XᵀX + P``, with enough added to outweigh rounding errors."""
    jitter = 4 * len(xx) * EPS
    while True:
        system, stop = xx.copy(), 0
        for j, precision in enumerate(precisions):
            own = slice(stop, stop := stop + len(precision))
            system[(own, own) if places is None else np.ix_(places[j], places[j])] += precision
        diagonal = np.einsum("jj->j", system)
        diagonal += jitter * (diagonal + size)
        try:
            return cholesky(system)
        except np.linalg.LinAlgError:  # whitening can cancel many digits of a singular XᵀX
            if (jitter := 100 * jitter) > 1:
                raise


def log_det(root: Array) -> float:
    """The logarithm of a determinant, from the matrix's Cholesky factor."""
    return 2 * float(np.log(root.diagonal()).sum())


def each_alone(gram: Gram, precisions: list[Array]) -> Iterator[Gram]:
    """The problem for each term in turn, once the weights of all others are integrated out.

    The caller may change a term's precision as it arrives, and later terms see the change.
    Halving the list each time makes the whole sweep about as costly as one matrix inverse.
    """

    def halves(gram: Gram, first: int, last: int) -> Iterator[Gram]:
        if last - first == 1:
            yield gram
            return
        middle = (first + last) // 2
        cut = sum(map(len, precisions[first:middle]))
        head, tail = slice(cut), slice(cut, None)
        yield from halves(integrate_out(gram, head, tail, precisions[middle:last]), first, middle)
        yield from halves(integrate_out(gram, tail, head, precisions[first:middle]), middle, last)

    return halves(gram, 0, len(precisions))


def integrate_out(gram: Gram, kept: slice, others: slice, precisions: Sequence[Array]) -> Gram:
    """The problem on the kept columns, when the others are fitted under their priors.

    This is partialling out with a penalty: the Schur complement of the others' block.
    """
    whitener = invert_lower(penalised_root(gram.xx[others, others], precisions, gram.size))
    x, y = whitener @ gram.xx[others, kept], whitener @ gram.xy[others]
    return Gram(
        gram.xx[kept, kept] - x.T @ x, gram.xy[kept] - y @ x, gram.yy - float(y @ y), gram.df, 1
    )


def hold_others(gram: Gram, posterior: Posterior, kept: slice | Indices) -> Gram:
    """The problem on the kept columns, when the others stay at their posterior mean.

    This is the same as integrating them out if they are uncorrelated with the kept ones, and far
    cheaper. Either way, it has the right gradient at that mean.
    """
    rows, coef = gram.xx[kept], posterior.coef[kept]
    xx = rows[:, kept]
    xy = gram.xy[kept] - rows @ posterior.coef + xx @ coef
    return Gram(xx, xy, posterior.loss + float(coef @ xy), gram.df, gram.size)
