"""What a search for the penalty leaves behind."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from companion._types import Array, Indices, Mask

if TYPE_CHECKING:
    from matplotlib.axes import Axes

#: Errors that agree to this share are tied, and the larger penalty wins.
_TIE = 1e-10


class SearchEdgeWarning(UserWarning):
    """The best penalty lies at an end of the range that was searched.

    Examples
    --------
    >>> import warnings
    >>> with warnings.catch_warnings(record=True, action="always") as caught:
    ...     fit = cp.RidgeRegression(alphas=[10, 100]).fit(*cp.datasets.make_toy(rng=0))
    >>> caught[0].category is cp.regularization.SearchEdgeWarning
    True
    """


@dataclass(frozen=True, eq=False, repr=False)
class ErrorCurve:
    """One target's estimated prediction error at each penalty tried: a fit's ``error_curve_``.

    A penalty *predicts as well as the best* if the curve stays within one standard error of
    its minimum all the way there. Weights that move far within that range are set by the
    choice of penalty, and not by the data. The range is not a confidence interval.

    Attributes
    ----------
    rule : str
        The rule that was used. It is "cv" where "loo" had to leave out blocks or groups.
    alphas, errors, stderr : ndarray of shape (alphas,)
        The penalties, ascending, with the mean squared error at each and its standard error.
    alpha : float
        The best penalty.
    alpha_range : tuple of float
        The least and the greatest penalty tried that predict as well. The greatest is the
        choice of the one-standard-error rule.
    coef, coef_low, coef_high : ndarray of shape (columns,)
        Each weight at the best penalty, and its extremes over that range.
    names : sequence
        The names of the columns.

    Examples
    --------
    >>> curve = cp.RidgeRegression().fit(*cp.datasets.make_toy(rng=0)).error_curve_
    >>> curve.alpha_range[0] < 1e-6 and curve.alpha_range[1] > 0.1
    True
    >>> list(curve.table())
    ['weight', 'low', 'high', 'movement']
    """

    rule: str
    alphas: Array
    errors: Array
    stderr: Array
    alpha: float
    alpha_range: tuple[float, float]
    coef: Array
    coef_low: Array
    coef_high: Array
    names: Sequence[Hashable]

    def table(self) -> pd.DataFrame:
        """A row per column: its weight, and how far that moves within ``alpha_range``.

        A weight that stays clear of zero need not be real: that of pure noise usually does too.
        """
        low, high = self.coef_low, self.coef_high
        columns = {"weight": self.coef, "low": low, "high": high, "movement": high - low}
        return pd.DataFrame(columns, index=list(self.names))

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw the error against the penalty, with ``alpha_range`` shaded."""
        from companion.plots._choice import error_curve

        return error_curve(
            self.alphas, self.errors, self.stderr, self.alpha, self.alpha_range, ax=ax
        )

    def plot_weights(self, ax: "Axes | None" = None) -> "Axes":
        """Draw each weight, and how far it moves within ``alpha_range``."""
        from companion.plots._choice import weight_ranges

        return weight_ranges(self.coef, self.coef_low, self.coef_high, names=self.names, ax=ax)

    def __repr__(self) -> str:
        low, high = self.alpha_range
        return (
            f"ErrorCurve(rule={self.rule!r}, alpha={self.alpha:.3g}, "
            f"alpha_range=({low:.3g}, {high:.3g}))"
        )


def choose(
    errors: Array, stderr: Array, allowed: Mask | bool = True
) -> tuple[Indices, Indices, Indices]:
    """For curves (alphas, k): the first place as good as the best, the best, and the last.

    The best is sought among the places that are ``allowed``.
    """
    count, k = errors.shape
    places, targets = np.arange(count)[:, None], np.arange(k)
    least = errors.min(axis=0, where=allowed, initial=np.inf)
    best = (places * (allowed & (errors <= least * (1 + _TIE)))).max(axis=0)
    worse = errors > errors[best, targets] + stderr[best, targets]
    first = ((places + 1) * (worse & (places < best))).max(axis=0)
    last = np.where(worse & (places > best), places, count).min(axis=0) - 1
    return first, best, last
