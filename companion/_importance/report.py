"""``importance``: read a table, share out its R², and name the results."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from companion._design import Design, design_of
from companion._importance.bootstrap import bootstrap_interval
from companion._importance.root import Root
from companion._importance.shapley import MOST_EXACT, exact_shares, first_and_last, sampled_shares
from companion._tables import read_model
from companion._threads import one_scipy_thread
from companion._types import Indices
from companion._validation import check_level, listed
from companion._warnings import warn
from companion.regularization._arguments import check_count, read_sets

if TYPE_CHECKING:
    from matplotlib.axes import Axes

#: Each order costs the cube of the number of columns, and at this many the job takes minutes.
_MOST_COLUMNS = 1000


@dataclass(frozen=True, eq=False, repr=False)
class Importance:
    """Three answers to "how much of the variance does this predictor explain?".

    Attributes
    ----------
    table : DataFrame
        A row for each predictor or set. ``alone`` is the R² of a fit on it alone, and ``unique``
        is what the full fit loses without it. ``shapley`` is its gain in R², averaged over all
        the orders in which the rows of this table could enter; these shares sum to ``r2``.
        ``lower`` and ``upper`` bound its share in the population. Beyond 20 rows the orders are
        sampled, and ``sampling_error`` is the standard error that this adds to ``shapley``.
    r2 : float
        The R² of the full fit.
    level : float
        The probability with which each interval is meant to cover.

    Examples
    --------
    >>> result = cp.importance(*cp.datasets.make_toy(rng=0))
    >>> bool(np.isclose(result.table["shapley"].sum(), result.r2))
    True
    """

    table: pd.DataFrame
    r2: float
    level: float

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw the three measures side by side, largest share first, for the 25 largest."""
        from companion.plots._credit import credit

        return credit(self.table, self.level, ax=ax)

    def __repr__(self) -> str:
        return f"{self._heading()}\n{self.table.round(3)}"

    def _repr_html_(self) -> str:
        return f"<p>{self._heading()}</p>{self.table.round(3).to_html(max_rows=60, border=0)}"

    def _heading(self) -> str:
        return f"Shares of R² = {self.r2:.3f}, with {100 * self.level:g}% intervals"


@one_scipy_thread()
def importance(
    X: Any,
    y: Any = None,
    sets: Mapping[Hashable, Sequence[Hashable]] | None = None,
    *,
    groups: Any = None,
    sample_weight: Any = None,
    data: Any = None,
    missing: str = "raise",
    level: float = 0.95,
    resamples: int = 400,
    rng: int | np.random.Generator | None = 0,
) -> Importance:
    """Share the R² of least squares among the predictors: alone, unique and Shapley.

    The Shapley share, also called LMG, is the mean of ``R²(S and j) − R²(S)`` over all orders of
    entry, where S holds the predictors that enter before j. Units change nothing, and exact copies
    share equally. A share describes prediction: a predictor with no effect of its own earns one by
    standing in for another.

    Parameters
    ----------
    X, y, data, missing, sample_weight
        As in ``diagnose``: a table and its target, a formula with ``data``, or a least-squares fit
        from statsmodels. A factor counts as one predictor. There may be up to 1,000 columns.
    sets : dict, optional
        ``{"name": [columns]}``, by label or, for an array, by position. A set enters the fit all
        at once, and gets one row. Predictors that are in no set keep their own rows.
    groups : array-like or str, optional
        A label for each row. The bootstrap draws whole groups. Without them it draws consecutive
        periods if the table has a time index, and otherwise takes the rows to be independent.
    level : float
        The probability with which each interval is to cover.
    resamples : int
        How many times the bootstrap redraws the table: 50 or more, or 0 for no intervals.
    rng : int, Generator or None
        The seed for the bootstrap, and for the orders if there are over 20 predictors or sets.

    Examples
    --------
    Each of two near copies explains almost everything alone, and almost nothing uniquely:

    >>> table = cp.importance(*cp.datasets.make_toy(rng=0)).table
    >>> table[["alone", "unique", "shapley"]].round(1)
       alone  unique  shapley
    0    0.9     0.0      0.4
    1    0.9     0.0      0.4
    """
    level, generator = check_level(level), np.random.default_rng(rng)
    if check_count(resamples, "resamples", 0):
        check_count(resamples, "resamples, unless it is 0,", 50)
    model = read_model(X, y, data=data, missing=missing, sample_weight=sample_weight, groups=groups)
    if model.table.y is None:
        raise ValueError("importance needs a target: pass y, or a formula such as 'y ~ a + b'.")
    if model.fit is not None and model.fit.family:
        raise TypeError(
            f"importance shares out the R² of least squares, which a {model.fit.family} fit does "
            "not have. Pass its table and target to share out that of a linear fit."
        )
    design = design_of(model.table)
    if design.p > _MOST_COLUMNS:
        raise ValueError(
            f"Too large: X has {design.p:,} columns, and importance takes {_MOST_COLUMNS:,}."
        )
    terms = _terms(design, sets)
    for note in model.notes:
        warn(note)
    widths = np.array([len(columns) for columns in terms.values()])
    root = Root(design, np.concatenate(list(terms.values())))
    table = dict(zip(("alone", "unique"), first_and_last(root.whole, widths), strict=True))
    if len(terms) <= MOST_EXACT:
        shares, stated = exact_shares(root.whole[None], widths)[0], {}
    else:
        shares, stderr = sampled_shares(root.whole, widths, generator)
        stated = {"sampling_error": stderr}
    lower = upper = np.full(len(terms), np.nan)
    if resamples:
        lower, upper = bootstrap_interval(design, root, widths, shares, level, resamples, generator)
    table |= {"shapley": shares, "lower": lower, "upper": upper, **stated}
    index = pd.Index(list(terms), tupleize_cols=False)
    return Importance(pd.DataFrame(table, index=index), root.r2, level)


def _terms(design: Design, sets: Any) -> dict[Hashable, Indices]:
    """The columns of each set, followed by those of each predictor that is in none."""
    terms = {} if sets is None else read_sets(design, sets)
    free = np.ones(design.p, dtype=bool)
    for columns in terms.values():
        free[columns] = False
    places = np.arange(design.p)
    predictors = [(term.name, places[term.columns]) for term in design.columns.predictors]
    for name, columns in predictors or zip(design.columns.names, places[:, None], strict=True):
        if free[columns].any():
            if name in terms:
                raise ValueError(
                    f"The set {listed([name])} has the name of a predictor that it does not hold. "
                    "Rename the set."
                )
            terms[name] = columns[free[columns]]
    return terms
