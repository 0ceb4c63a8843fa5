"""``diagnose`` and the report that it returns."""

from collections.abc import Hashable, Iterable, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
import pandas as pd

from companion._tables import read_model
from companion._threads import one_scipy_thread
from companion._types import Array
from companion.diagnosis import _belsley, _notes
from companion.diagnosis._analysis import Analysis
from companion.diagnosis._contrast import Contrast
from companion.diagnosis._dependencies import find_dependencies
from companion.diagnosis._page import Page, Remarks, lay_out
from companion.diagnosis._problem import Problem
from companion.diagnosis._render import as_html, as_text
from companion.diagnosis._verdicts import judge
from companion.diagnosis._weights import LEVEL
from companion.diagnosis._words import printable, shorten
from companion.inference import FTest, check_errors

if TYPE_CHECKING:
    from matplotlib.axes import Axes

#: With more columns than this, printing a report does not wait for the condition indices.
_QUICK_SVD = 200
_LONGEST_LABEL = 28


@one_scipy_thread()
def diagnose(
    X: Any,
    y: Any = None,
    missing: Literal["raise", "drop"] = "raise",
    center: bool = True,
    *,
    errors: str = "auto",
    groups: Any = None,
    sample_weight: Any = None,
    data: Any = None,
) -> "Diagnosis":
    """Say which weights of ``y = b + Xw + ε`` cannot be trusted, why, and what to do.

    The model has an intercept, so X needs no column of ones. Verdicts and dependencies do not
    depend on the columns' units, origins or order.

    Parameters
    ----------
    X : data frame, array of shape (rows, predictors), formula or fitted model
        Text and categorical columns are factors, whose weights are differences from their first
        level. One factor of more than 500 levels is absorbed: it is allowed for, but gets no
        weights. The columns of an array are named by their positions.

        A formula, such as ``"wage ~ educ * sex + I(exper**2) + C(region)"``, takes its columns
        from ``data``, and each of its terms is a predictor. A fitted statsmodels ``OLS``,
        ``WLS``, ``Logit``, ``Probit``, ``Poisson`` or ``GLM`` is diagnosed on its weighted design.
    y : array of shape (rows,) or str, optional
        The target, or the name of the column of X that holds it. With it the report has
        estimates, and tells weights that are imprecise from those that are only inflated.
    missing : "raise" or "drop"
        Whether missing values are an error, or their rows are left out and counted.
    center : bool
        Whether the condition indices and variance proportions are those of the centred columns,
        or Belsley's, of the raw columns and the intercept. Nothing else depends on it.
    errors : "auto", "classical", "robust" or "serial"
        What the intervals, tests and verdicts assume about the noise, as for ``OLS``. "auto"
        allows unequal noise, and serial noise if the residuals show it; the report says which.
        It keeps the ``cov_type`` of a fitted model that was given one.
    groups : array of shape (rows,) or str, optional
        A label for each row, or the name of the column that holds them. Rows with the same label
        may share their noise, as those of one person or firm do.
    sample_weight : array of shape (rows,) or str, optional
        The relative precision of each row, or the name of its column. A column of X that is named
        as ``y``, ``groups`` or ``sample_weight`` is not a predictor.
    data : data frame, optional
        The table of a formula.

    Returns
    -------
    Diagnosis
        Print it, or end a notebook cell with it.

    Examples
    --------
    >>> rng = np.random.default_rng(0)
    >>> X = pd.DataFrame(rng.normal(500, 100, (200, 3)), columns=["rent", "food", "savings"])
    >>> X["total"] = X["rent"] + X["food"]
    >>> report = cp.diagnose(X.round(2))
    >>> print(report.dependencies[0])
    total ≈ 1.00·rent + 1.00·food
    >>> report.table["verdict"].to_dict()
    {'rent': 'inflated', 'food': 'inflated', 'savings': 'not inflated', 'total': 'inflated'}
    >>> X, y = cp.datasets.load_diabetes()
    >>> report = cp.diagnose("y ~ bmi * bp + C(sex)", data=X.assign(y=y))
    >>> [one.kind for one in report.dependencies]
    ['product']
    """
    if not isinstance(center, bool | np.bool_):
        raise TypeError(f"center must be True or False; got {center!r}.")
    errors = check_errors(errors)
    model = read_model(
        X, y, data=data, missing=missing, sample_weight=sample_weight, groups=groups, absorb=True
    )
    return Diagnosis(Analysis(Problem(model), errors), bool(center))


class Diagnosis:
    """The report of ``diagnose``.

    Attributes
    ----------
    table : DataFrame
        A row per predictor. ``df`` counts its weights, ``vif`` is its variance inflation factor,
        generalised for a factor, and ``se_factor = vif^(1/(2·df))`` is the inflation of its
        standard error. With y, a predictor of one weight has its ``estimate``, ``stderr`` and
        95% interval (``lower``, ``upper``), and every predictor has the test (``F``, ``p``) that
        all its weights are zero. The ``verdict`` is one of these:

        - "constant" or "not identifiable": it is in an exact dependency.
        - "not inflated": its VIF is below 10; for a factor, that of every comparison of levels.
          A product of other columns is judged by the VIF that it would have if they were centred.
        - "inflated": its VIF is 10 or more, and no y or no test says whether that matters.
        - "inflated but precise": the interval's half-width is nevertheless under half of the
          estimate, or under 0.1 standard deviations of the noise per standard deviation of the
          column. A factor also has this verdict if its joint test has p below 0.05.
        - "imprecise": it is inflated, and neither holds.
    dependencies : list of Dependency
        The exact ones, then the near ones, in which a column is at least 90% explained.
    errors : str or None
        The kind of standard errors: "classical", "robust", "clustered" or "serial".
    missing : Series
        The number of missing values in each column that had any.
    n_rows : int
        The number of rows that were used.
    notes : list of str
        The report's other remarks, such as rows dropped, a row that decides a weight, or what the
        errors assume.

    Examples
    --------
    >>> report = cp.diagnose(*cp.datasets.load_diabetes())
    >>> report.table.loc[["bmi", "tc"], ["vif", "estimate", "verdict"]].round(1)
          vif  estimate       verdict
    bmi   1.5       5.6  not inflated
    tc   59.2      -1.1     imprecise
    """

    def __init__(self, analysis: Analysis, center: bool) -> None:
        self._weights, self._center = analysis.weights, center
        self.table, centred = judge(analysis)
        self.dependencies = find_dependencies(analysis, self.table)
        self.errors = None if analysis.noise is None else analysis.noise.kind
        self.missing, self.n_rows = analysis.problem.model.missing, analysis.design.n
        self._remarks = remarks = Remarks(
            list(_notes.alerts(analysis)),
            list(_notes.assumptions(analysis)),
            list(_notes.notes(analysis, self.table, self.dependencies, centred)),
            bool(analysis.spread),
        )
        self.notes = remarks.alerts + remarks.assumptions + remarks.notes

    @cached_property
    def weights(self) -> pd.DataFrame:
        """The estimate and 95% interval of every weight, a factor's as ``name[level]``.

        Examples
        --------
        >>> X = pd.DataFrame({"diet": ["a", "a", "b", "b", "c", "c"]})
        >>> cp.diagnose(X, [1, 3, 4, 6, 8, 10], errors="classical").weights.round(1)
                 estimate  stderr  lower  upper
        diet[b]       3.0     1.4   -1.5    7.5
        diet[c]       7.0     1.4    2.5   11.5
        """
        return self._weights.table()

    @cached_property
    def variance_proportions(self) -> pd.DataFrame:
        """The share of each weight's variance (columns) due to each condition index (rows).

        With ``center=False`` the intercept is the first column.

        Examples
        --------
        >>> X = pd.DataFrame({"a": [1, 2, 3, 4], "b": [1, 3, 2, 4]})  # correlated at 0.8
        >>> cp.diagnose(X).variance_proportions.round(2).to_numpy()
        array([[0.1, 0.1],
               [0.9, 0.9]])
        """
        return _belsley.variance_proportions(self._weights, self._center)

    @property
    def condition_indices(self) -> Array:
        """``s₁/sₖ`` for columns of unit length, ascending; ``inf`` for an exact dependency.

        Examples
        --------
        >>> X = pd.DataFrame({"a": [1, 2, 3, 4], "b": [1, 3, 2, 4]})  # correlated at 0.8
        >>> cp.diagnose(X).condition_indices.round(2)
        array([1., 3.])
        """
        return self.variance_proportions.index.to_numpy()

    def contrast(self, coefficients: Mapping[Hashable, float], level: float = LEVEL) -> Contrast:
        """Whether ``cᵀw`` is estimable, with its estimate and interval if there is a y.

        Parameters
        ----------
        coefficients : dict
            The entries of c, by column name; a factor's levels are named ``name[level]``.
        level : float
            The probability that the interval covers.

        Examples
        --------
        >>> X = pd.DataFrame({"a": [1, 2, 4, 7], "b": [1, 2, 4, 7]})
        >>> report = cp.diagnose(X, [2, 5, 8, 14], errors="classical")
        >>> report.contrast({"a": 1, "b": 1})
        w[a] + w[b] = 1.93 (95% interval 1.40 to 2.46)
        >>> report.contrast({"a": 1}).estimable
        False
        """
        return self._weights.contrast(coefficients, level)

    def test(self, columns: Iterable[Hashable]) -> FTest:
        """The joint test that none of some predictors matters, under the report's errors.

        Parameters
        ----------
        columns : list
            The names of predictors, or of single weights such as ``name[level]``.

        Examples
        --------
        >>> report = cp.diagnose(*cp.datasets.load_diabetes())
        >>> fats = ["tc", "ldl", "hdl", "tch"]
        >>> bool((report.table["p"][fats] > 0.05).all()), report.test(fats).p < 0.001
        (True, True)
        """
        return self._weights.test(columns)

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw each predictor's inflation, and join the predictors of each dependency.

        Examples
        --------
        >>> ax = cp.diagnose(*cp.datasets.load_diabetes()).plot()
        """
        from companion.plots._entanglement import entanglement

        place = {name: j for j, name in enumerate(self.table.index)}
        links = [([place[name] for name in one.columns], one.exact) for one in self.dependencies]
        factors, verdicts = self.table["se_factor"].to_numpy(), self.table["verdict"].to_numpy()
        return entanglement(shorten(list(place), _LONGEST_LABEL), factors, verdicts, links, ax=ax)

    def _page(self) -> Page:
        weights = self._weights
        quoted = weights.p <= _QUICK_SVD and not weights.bread.rank.dependent.size
        indices = (self.condition_indices[-1], self._center) if quoted else None
        return lay_out(weights, self.table, self.dependencies, self._remarks, indices)

    def __repr__(self) -> str:
        return printable(as_text(self._page()))

    def _repr_html_(self) -> str:
        return as_html(self._page())
