"""Evaluate a formula such as ``wage ~ educ * sex + I(exper**2)``, with formulaic."""

import re
from collections.abc import Hashable, Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd
from formulaic import Formula, ModelSpec, SimpleFormula
from formulaic.errors import FormulaicError
from formulaic.transforms import TRANSFORMS

from companion._limits import require_room
from companion._tables.coding import Predictor, used_levels
from companion._tables.factors import read_column, tidy
from companion._types import EPS, Mask
from companion._validation import Numbers, as_table, epsilon, listed

#: A quoted name, or a bare one that is neither called nor an attribute.
_NAME = re.compile(r"""`(.+?)`|Q\(['"](.+?)['"]\)|(?<![\w.'"])([^\W\d]\w*)\b(?!\()""")
_ONE_FACTOR = re.compile(r"C\(`?([^,`()]+)`?(?:,\s*(?:contr\.treatment|Treatment)\b.*)?\)")
#: formulaic's own versions of these turn one missing value into a column of them.
_SKIP_GAPS = {
    "center": lambda x: x - np.nanmean(x),
    "scale": lambda x: (x - np.nanmean(x)) / np.nanstd(x, ddof=1),
}


def variables_in(expression: str, columns: Iterable[Hashable]) -> frozenset[str]:
    """The columns of the data that a term mentions."""
    named = {"".join(found) for found in _NAME.findall(expression)} | {*expression.split(":")}
    return frozenset(named.intersection(columns))


def plain_label(label: str) -> str:
    """A dummy's name as a data frame's factor would have it: ``g[b]`` for ``g[T.b]``."""
    return label.replace("[T.", "[")


def term_predictor(name: str, labels: Iterable[str], data: pd.DataFrame | None) -> Predictor:
    """A term as a predictor. It has levels if it is one factor, coded against a reference."""
    own = [plain_label(label) for label in labels]
    if data is None:
        return Predictor(name, own)
    variables, levels = variables_in(name, data.columns), []
    column = factor_column(name, data)
    if column is not None and (used := column.dropna().unique()).size == len(own) + 1:
        place = {f"{name}[{level}]": level for level in used}
        if all(label in place for label in own):
            coded = [place.pop(label) for label in own]
            levels = [*place.values(), *coded]
    return Predictor(name, own, levels, variables)


def factor_column(name: str, data: pd.DataFrame) -> pd.Series | None:
    """The column whose values are the levels of a term, if the term is a single factor."""
    if (found := _ONE_FACTOR.fullmatch(name)) and found[1] in data:
        return data[found[1]]
    return data[name] if name in data and data[name].dtype.kind not in "iuf" else None


class Terms:
    """A parsed formula, and the columns of the data that it uses.

    In the formula, a dot stands for all the other columns but those that are ``taken``.
    """

    def __init__(
        self, formula: str, data: pd.DataFrame, context: Mapping[str, Any], taken: list[str]
    ) -> None:
        self._formula, self._columns = formula, list(data.columns)
        # A variable of the caller's must not hide a function such as C or log.
        self._context = {key: context[key] for key in context.keys() - TRANSFORMS} | _SKIP_GAPS
        try:
            rest = [name for name in self._columns if name not in taken]
            parsed = Formula.from_spec(formula, context={"__formulaic_variables_available__": rest})
        except (FormulaicError, SyntaxError) as error:
            raise self._unreadable(error) from None
        left, right = getattr(parsed, "lhs", []), getattr(parsed, "rhs", parsed)
        if not isinstance(right, SimpleFormula) or len(left) > 1:
            raise ValueError(f"The formula {formula!r} must have one target and one right side.")
        if "1" not in right:
            raise ValueError(
                f"The formula {formula!r} has no intercept, and inflation is measured against a "
                "model that has one. Remove the '0 +' or '- 1'."
            )
        self.target, self.terms = list(left), [term for term in right if term != "1"]
        if not self.terms:
            raise ValueError(f"The formula {formula!r} has no predictors.")
        self.data = self._used_columns(data)

    def _used_columns(self, data: pd.DataFrame) -> pd.DataFrame:
        """A column that stands bare is read as in a data frame. Other text is only tidied."""
        expressions = {one.expr for term in self.target + self.terms for one in term.factors}
        used = expressions.union(*(variables_in(one, data.columns) for one in expressions))
        data = data.loc[:, data.columns.isin(used)].reset_index(drop=True)
        if data.columns.has_duplicates:
            repeated = list(data.columns[data.columns.duplicated()])
            raise ValueError(f"data has several columns named {listed(repeated)}. Rename them.")
        for name, dtype in data.dtypes.items():
            if dtype.kind not in "biuf" and name in expressions:
                data[name] = read_column(data[name], name)
            elif f"C({name})" in expressions and pd.api.types.infer_dtype(data[name]) == "string":
                data[name] = tidy(data[name])
            elif dtype.kind in "biuf":
                labels = any(variables_in(one, [name]) for one in expressions if one[:2] == "C(")
                data[name] = _plain(data[name], labels)
        return data

    def lone_factors(self) -> dict[str, pd.Series]:
        """The terms that are one factor, whose variable no other term uses."""
        mentions = [variables_in(str(term), self.data.columns) for term in self.terms]
        return {
            str(term): column
            for term, own in zip(self.terms, mentions, strict=True)
            if (column := factor_column(str(term), self.data)) is not None
            and sum(bool(own & other) for other in mentions) == 1
        }

    def evaluate(
        self, terms: list[Any], complete: Mask
    ) -> tuple[Mask, pd.Series | None, pd.DataFrame]:
        """Those of the rows ``complete`` where every term has a value; and there, y and X.

        Rows are dropped after the terms are computed, so ``x.shift(1)`` never reaches over a gap.
        """
        rows, target = np.arange(len(complete)), None
        if self.target:
            name = str(self.target[0])
            bare = name in self.data and self.data[name].dtype.kind == "f"
            left = (
                self.data.loc[complete, [name]].dropna()
                if bare
                else self._matrix(self.target, complete)
            )
            if left.shape[1] != 1:
                raise ValueError(
                    f"The target {name!r} is not a number. For an outcome of two "
                    "kinds, write a comparison such as I(outcome == 'yes')."
                )
            target, complete = left.iloc[:, 0].astype(float), np.isin(rows, left.index)
        terms = [*Formula("1"), *terms]
        matrix = self._matrix(terms, complete)
        if 0 < len(matrix) < complete.sum():  # a level may have gone with those rows
            matrix = self._matrix(terms, np.isin(rows, matrix.index))
        return np.isin(rows, matrix.index), target, matrix

    def _matrix(self, terms: list[Any], complete: Mask) -> pd.DataFrame:
        data = self.data.copy(deep=False)
        for name, dtype in data.dtypes.items():
            if isinstance(dtype, pd.CategoricalDtype):
                used = used_levels(data[name][complete])
                if len(used) < len(dtype.categories):
                    data[name] = data[name].cat.set_categories(used)
        widths = [
            np.prod([_width(factor_column(one.expr, data)) for one in term.factors], dtype=float)
            for term in terms
        ]
        cure = "Merge rare levels, or use a factor of many levels in one term only."
        require_room(len(data), int(sum(widths)), "the formula's table", cure)
        spec = ModelSpec(SimpleFormula(terms, _ordering="none"), output="pandas")
        try:
            with np.errstate(all="ignore"):
                dropped = set(np.flatnonzero(~complete).tolist())
                return spec.get_model_matrix(data, context=self._context, drop_rows=dropped)
        except FormulaicError as error:
            raise self._unreadable(error) from None

    def _unreadable(self, error: Exception) -> ValueError:
        cause = re.sub(r"\x1b\[.*?m|⧛|⧚", "", str(error).splitlines()[0])
        return ValueError(
            f"The formula {self._formula!r} cannot be evaluated. {cause} The columns of data are "
            f"{listed(self._columns)}; put `backticks` around a name with spaces or symbols."
        )


def _plain(column: pd.Series, labels: bool) -> pd.Series:
    """Numbers in a NumPy dtype. Integers, whose powers wrap around, stay so only as ``labels``."""
    dtype = np.dtype(getattr(column.dtype, "numpy_dtype", column.dtype))
    if dtype.kind != "f" and (column.hasnans or (dtype.kind != "b" and not labels)):
        return column.astype(float)
    return column.astype(np.int64 if dtype.kind in "iu" else dtype)


def _width(factor: pd.Series | None) -> int:
    return 1 if factor is None else factor.nunique()


def coded_terms(matrix: pd.DataFrame, data: pd.DataFrame) -> tuple[Numbers, list[Predictor]]:
    """The numbers and the predictors of what ``Terms.evaluate`` returned, less its intercept."""
    names, rows = matrix.model_spec.column_names, data.iloc[matrix.index]
    predictors = [
        term_predictor(str(term), names[columns], rows)
        for term, columns in matrix.model_spec.term_slices.items()
        if term != "1"
    ]
    if empty := [one.name for one in predictors if not one.labels]:
        raise ValueError(f"{listed(empty)} has one level only. Leave it out of the formula.")
    labels = [label for one in predictors for label in one.labels]
    numbers = as_table(
        pd.DataFrame(matrix.to_numpy(float)[:, 1:], matrix.index, labels, copy=False)
    )
    eps = [max((epsilon(data[v].dtype) for v in one.variables), default=EPS) for one in predictors]
    return numbers._replace(eps=np.repeat(eps, [len(one.labels) for one in predictors])), predictors
