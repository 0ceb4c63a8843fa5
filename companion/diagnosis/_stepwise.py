"""The few columns that explain another, found by stepwise regression.

A regression *needs* a column if leaving it out would raise the residual sum of squares by more
than chance can, and would also either triple it, or leave less than 90% explained.
"""

from typing import NamedTuple

import numpy as np
from scipy import special
from scipy.linalg import lapack

from companion._design.summaries import column_squares
from companion._types import EPS, Array, Indices, Mask

#: A column is inflated from this VIF up: the others then explain 90% of its variance.
INFLATED = 10.0
#: The chance that an equation takes in any column that has no part in it.
_FALSE_ALARM = 0.004
#: A column that adds less than this many times the RSS only polishes an equation: among the
#: equation's columns its own VIF is then about 3 or less.
_LEAST_GAIN = 2.0
_MOST_ADDITIONS = 12


class Explanation(NamedTuple):
    """``x[subject] ≈ x[:, others] @ weights``, on centred columns of unit length."""

    subject: int
    others: list[int]
    weights: Array
    rss: float  # 1 − R²
    inverse: Array  # of the triangular factor of the others


class Stepwise:
    """Regressions among the columns of ``root``, the factor of a table with n rows."""

    def __init__(self, root: Array, gram: Array, n: int) -> None:
        self.root, self.gram = root, gram
        df = np.maximum(n - 1 - np.arange(root.shape[1] + 1), 1)
        t = special.stdtrit(df, _FALSE_ALARM / 2 / root.shape[1])
        #: By how much, as a share, dropping one of k columns must raise the RSS to beat chance.
        self.significant = t**2 / df
        #: And for the regression to need it.
        self.needed = np.maximum(self.significant, _LEAST_GAIN)
        #: The RSS that k columns leave if they explain 90%, once R² is adjusted for their number.
        self.tight = df / (n - 1) / INFLATED

    def partners(self, inverse: Array, subjects: Indices, count: int) -> Mask:
        """For each subject, the columns that beat chance in its regression on all the others.

        There are ``count`` columns, and ``inverse`` is the inverse of their factor.
        """
        # The cosines between rows of the inverse are the partial correlations, up to their sign.
        # They only propose columns, so single precision will do, in half the time.
        lengths, gain = np.sqrt(column_squares(inverse.T)), self.significant[count - 1]
        unit = (inverse / np.maximum(lengths, 1)[:, None]).astype(np.float32)
        most = 2 * len(subjects) > len(unit)
        cosines = (unit @ unit.T)[subjects] if most else unit[subjects] @ unit.T
        partners = abs(cosines) > float(gain / (1 + gain)) ** 0.5
        partners[np.arange(len(subjects)), subjects] = False
        return partners

    def fit(self, subject: int, others: list[int]) -> Explanation:
        """Regress one column on some others."""
        k = len(others)
        if not k:
            return Explanation(subject, [], np.empty(0), 1.0, np.empty((0, 0)))
        # On thousands of tiny problems, SciPy's named functions cost more than the arithmetic.
        triangle = lapack.dgeqrf(self.root[:, [*others, subject]], overwrite_a=True)[0][: k + 1]
        inverse = lapack.dtrtri(np.triu(triangle[:k, :k]))[0]
        return Explanation(subject, others, inverse @ triangle[:k, k], triangle[k, k] ** 2, inverse)

    def explain(self, subject: int, start: list[int], pool: Mask) -> Explanation:
        """From ``start``, drop needless columns and add needed ones from ``pool``."""
        fit = self._prune(subject, start)
        for _ in range(_MOST_ADDITIONS):
            # The Gram matrix only proposes a column. The accurate factor decides.
            products = self.gram[fit.others]
            free = np.maximum(1 - column_squares(fit.inverse.T @ products), 100 * EPS)
            gains = pool * (self.gram[subject] - fit.weights @ products) ** 2 / free
            gains[[subject, *fit.others]] = 0
            best = int(gains.argmax())
            if not self._needs(gains[best], fit.rss - gains[best], len(fit.others) + 1):
                break
            trial = self._prune(subject, [*fit.others, best])
            if best not in trial.others:
                break
            fit = trial
        return fit

    def _needs(self, loss: float, rss: float, k: int) -> bool:
        """Whether a regression on k columns needs one whose absence adds ``loss`` to its RSS."""
        loosens = rss + loss > self.tight[k - 1]
        return loss > 0 and loss >= rss * (self.significant if loosens else self.needed)[k]

    def _prune(self, subject: int, others: list[int]) -> Explanation:
        while (fit := self.fit(subject, others)).others:
            losses = fit.weights**2 / column_squares(fit.inverse.T)
            weakest = int(losses.argmin())
            if self._needs(losses[weakest], fit.rss, len(others)):
                break
            others = others[:weakest] + others[weakest + 1 :]
        return fit
