"""Evaluate a formula such as ``wage ~ educ * sex + I(exper**2)``, with formulaic."""

import re
from collections import Counter
from collections.abc import Container, Hashable, Iterable, Mapping
from math import prod
from typing import Any

import numpy as np
import pandas as pd
from formulaic import Formula, ModelMatrix, ModelSpec, SimpleFormula
from formulaic.errors import FormulaicError
from formulaic.transforms import TRANSFORMS

from companion._limits import require_room
from companion._tables.coding import Predictor, level_label, used_levels
from companion._tables.factors import read_column, tidy
from companion._tables.missing import find_gaps
from companion._types import EPS, Array, Mask
from companion._validation import Numbers, as_table, epsilon, listed

#: A quoted name, or a bare one that is neither called nor an attribute.
_NAME = re.compile(r"""`(.+?)`|Q\(['"](.+?)['"]\)|(?<![\w.'"])([^\W\d]\w*)\b(?!\()""")
_ONE_FACTOR = re.compile(r"C\(`?([^,`()]+)`?(?:,\s*(?:contr\.treatment|Treatment)\b.*)?\)")
_INTERCEPT = Formula("1")
#: formulaic's own versions of these turn one missing value into a column of them.
_SKIP_GAPS = {
    "center": lambda x: x - np.nanmean(x),
    "scale": lambda x: (x - np.nanmean(x)) / np.nanstd(x, ddof=1),
}

#: The columns of a table by name. A dict of them is far quicker to look in than a data frame.
Columns = Mapping[Any, pd.Series]


def variables_in(expression: str, columns: Container[Hashable]) -> frozenset[str]:
    """The columns of the data that a term mentions."""
    named = {"".join(found) for found in _NAME.findall(expression)} | {*expression.split(":")}
    return frozenset(name for name in named if name in columns)


def plain_label(label: str) -> str:
    """A dummy's name as a data frame's factor would have it: ``g[b]`` for ``g[T.b]``."""
    return label.replace("[T.", "[")


def term_predictor(name: str, labels: Iterable[str], data: Columns) -> Predictor:
    """A term as a predictor. It has levels if it is one factor, coded against a reference."""
    own = [plain_label(label) for label in labels]
    variables, levels = variables_in(name, data), []
    column = factor_column(name, data)
    if column is not None and len(used := column.array.factorize()[1]) == len(own) + 1:
        place = {f"{name}[{level}]": level for level in used.tolist()}
        if all(label in place for label in own):
            coded = [place.pop(label) for label in own]
            levels = [*place.values(), *coded]
    return Predictor(name, own, levels, variables)


def factor_column(name: str, data: Columns) -> pd.Series | None:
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
        self.columns = self._used_columns(data)
        self.data = pd.DataFrame(self.columns, pd.RangeIndex(len(data)), copy=False)
        self.gaps = find_gaps(self.data)
        mentions = {name: variables_in(name, self.columns) for name in map(str, self.terms)}
        uses = Counter(variable for own in mentions.values() for variable in own)
        #: The terms that are one factor, whose variable no other term uses.
        self.lone_factors = {
            name: column
            for name, own in mentions.items()
            if (column := factor_column(name, self.columns)) is not None
            and {uses[variable] for variable in own} == {1}
        }
        self._dummies = {
            name
            for name, column in self.lone_factors.items()
            if column.dtype == "category" and "," not in name
        }

    def _used_columns(self, data: pd.DataFrame) -> Columns:
        """A column that stands bare is read as in a data frame. Other text is only tidied."""
        factors = [one for term in self.target + self.terms for one in term.factors]
        expressions = {one.expr for one in factors}
        computed = {one.expr for one in factors if one.eval_method is one.EvalMethod.PYTHON}
        counts, data = Counter(self._columns), data.reset_index(drop=True)
        mentions = {one: variables_in(one, counts) for one in computed}
        used = expressions.union(*mentions.values())
        if repeated := [name for name in counts if name in used and counts[name] > 1]:
            raise ValueError(f"data has several columns named {listed(repeated)}. Rename them.")
        labels = {name for one in computed if one[:2] == "C(" for name in mentions[one]}
        columns = {name: data[name] for name in counts if name in used}
        for name, column in columns.items():
            if column.dtype.kind in "biuf":
                columns[name] = _plain(column, name in labels)
            elif name in expressions:
                columns[name] = read_column(column, name)
            elif f"C({name})" in expressions and pd.api.types.infer_dtype(column) == "string":
                columns[name] = tidy(column)
        return columns

    def evaluate(self, terms: list[Any], complete: Mask) -> tuple[Mask, Array | None, ModelMatrix]:
        """Those of the rows ``complete`` where every term has a value; y in all rows; and X there.

        Rows are dropped after the terms are computed, so ``x.shift(1)`` never reaches over a gap.
        X lacks the lone factors with plain dummies, which ``coded`` makes far sooner.
        """
        target = None
        if self.target:
            name = str(self.target[0])
            if name in self.columns and self.columns[name].dtype.kind == "f":
                target = self.columns[name].to_numpy(float)
            else:
                known, left = self._matrix(self.target, complete)
                if left.shape[1] != 1:
                    raise ValueError(
                        f"The target {name!r} is not a number. For an outcome of two "
                        "kinds, write a comparison such as I(outcome == 'yes')."
                    )
                target = np.full(len(known), np.nan)
                target[known] = left[:, 0]
            complete = complete & ~np.isnan(target)
        bare = self.gaps.keys() & {one.expr for term in terms for one in term.factors}
        gaps = [self.gaps[name] for name in bare]
        gaps += [self.lone_factors[name].array.isna() for name in self._dummies]
        complete = ~np.any([~complete, *gaps], axis=0)
        terms = [*_INTERCEPT, *terms]
        known, matrix = self._matrix(terms, complete)
        if 0 < len(matrix) < complete.sum():  # a level may have gone with those rows
            known, matrix = self._matrix(terms, known)
        return known, target, matrix

    def coded(
        self, terms: list[Any], matrix: ModelMatrix, rows: Mask
    ) -> tuple[Numbers, list[Predictor]]:
        """The numbers and the predictors of the terms, given what ``evaluate`` made of them."""
        spec, computed, data = matrix.model_spec, np.asarray(matrix, dtype=float), self.columns
        data = data if rows.all() else {name: column[rows] for name, column in data.items()}
        predictors, blocks = [], []
        for term in terms:
            if (name := str(term)) in self._dummies:
                codes, levels = pd.factorize(self.lone_factors[name].array[rows], sort=True)
                names = [level_label(name, level) for level in levels.tolist()[1:]]
                blocks.append(codes[:, None] == np.arange(1, len(levels)))
            else:
                names = spec.column_names[spec.term_slices[term]]
                blocks.append(computed[:, spec.term_slices[term]])
            predictors.append(term_predictor(name, names, data))
        if empty := [one.name for one in predictors if not one.labels]:
            raise ValueError(f"{listed(empty)} has one level only. Leave it out of the formula.")
        labels = [label for one in predictors for label in one.labels]
        values = np.concatenate(blocks, axis=1, dtype=float)
        numbers = as_table(pd.DataFrame(values, np.flatnonzero(rows), labels, copy=False))
        eps = [
            max((epsilon(data[variable].dtype) for variable in one.variables), default=EPS)
            for one in predictors
        ]
        return numbers._replace(eps=np.repeat(eps, [part.shape[1] for part in blocks])), predictors

    def _matrix(self, terms: list[Any], complete: Mask) -> tuple[Mask, ModelMatrix]:
        """The rows that have a value for each of these terms, and the values."""
        data = self.data.copy(deep=False)
        for name, column in self.columns.items():
            if isinstance(column.dtype, pd.CategoricalDtype):
                used = used_levels(column if complete.all() else column[complete])
                if len(used) < len(column.dtype.categories):
                    data[name] = column.cat.set_categories(used)
        widths = [
            prod(_width(factor_column(one.expr, self.columns), complete) for one in term.factors)
            for term in terms
        ]
        cure = "Merge rare levels, or use a factor of many levels in one term only."
        require_room(len(data), sum(widths), "the formula's table", cure)
        terms = [term for term in terms if str(term) not in self._dummies]
        spec = ModelSpec(SimpleFormula(terms, _ordering="none"), output="numpy")
        dropped = set(np.flatnonzero(~complete).tolist())  # formulaic adds the rows that it drops
        try:
            with np.errstate(all="ignore"):
                matrix = spec.get_model_matrix(data, context=self._context, drop_rows=dropped)
        except FormulaicError as error:
            raise self._unreadable(error) from None
        known = complete.copy()
        known[list(dropped)] = False
        return known, matrix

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
    dtype = np.dtype(np.int64) if dtype.kind in "iu" else dtype
    return column if column.dtype == dtype else column.astype(dtype)


def _width(factor: pd.Series | None, rows: Mask) -> int:
    return 1 if factor is None else len(factor.array[rows].unique())
