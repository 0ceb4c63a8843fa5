"""Write a dependency as an equation in the user's names and units."""

from typing import NamedTuple

import numpy as np

from companion._design.summaries import column_squares
from companion._tables.coding import level_label
from companion._types import Array, Indices
from companion.diagnosis._analysis import Analysis
from companion.diagnosis._stepwise import INFLATED
from companion.diagnosis._words import number, signed_sum

Terms = list[tuple[float | None, str]]


class Equation(NamedTuple):
    """``Σ weights·x[columns] ≈ constant``, solved for ``subject``, whose weight is 1."""

    columns: Indices
    weights: Array
    subject: int  # a place in columns
    constant: float  # zero if it is negligible
    unexplained: float  # 1 − R² of the subject; zero if the equation is exact

    @property
    def exact(self) -> bool:
        return not self.unexplained

    @property
    def is_total(self) -> bool:
        """Whether the columns simply add up to a constant."""
        return bool(self.constant) and np.allclose(self.weights, 1, atol=self.slack, rtol=0)

    @property
    def slack(self) -> float:
        """How far from 1 a coefficient can be, and still be read as 1."""
        return 1e-5 if self.exact else 0.05


def exact_equation(analysis: Analysis, combination: Array) -> Equation:
    """From a vanishing combination of the columns of unit length."""
    columns = np.flatnonzero(combination)
    subject = _subject(analysis, columns, combination[columns], np.ones(len(columns), dtype=bool))
    weights = combination[columns] / analysis.norms[columns]
    weights /= weights[subject]
    design, means = analysis.design, analysis.means[columns]
    blur = abs(weights) @ design.rounding(design.factor)[columns]
    slack = blur * (design.n**-0.5 + abs(means / analysis.norms[columns]).sum())
    constant = float(weights @ means)
    return Equation(columns, weights, subject, constant * (abs(constant) > slack), 0.0)


def near_equation(analysis: Analysis, places: list[int]) -> Equation:
    """From some of the analysis's directions, by regressing one of them on the others."""
    turned = analysis.directions
    places = sorted(places, key=lambda place: turned.columns[place])
    columns = turned.columns[places]
    inverse = np.linalg.inv(np.linalg.qr(turned.root[:, places], mode="r"))
    vifs = column_squares(inverse.T)
    allowed = vifs >= max(min(INFLATED, vifs.max()), vifs.max() / 100)
    subject = _subject(analysis, columns, inverse @ inverse[vifs.argmax()], allowed)
    weights = inverse @ inverse[subject] / analysis.norms[columns]
    weights /= weights[subject]

    # The constant is shown if it is three standard errors from zero.
    n, means, others = analysis.design.n, analysis.means[columns], np.arange(len(places)) != subject
    noise = analysis.norms[columns[subject]] / (vifs[subject] * max(n - len(places), 1)) ** 0.5
    triangle = np.asarray(np.linalg.qr(turned.root[:, np.array(places)[others]], mode="r"))
    reach = np.linalg.solve(triangle.T, (means / analysis.norms[columns])[others])
    constant = float(weights @ means)
    shown = abs(constant) > 3 * noise * (1 / n + reach @ reach) ** 0.5
    return Equation(columns, weights, subject, constant * shown, float(1 / vifs[subject]))


def main_columns(analysis: Analysis, equation: Equation) -> set[int]:
    """The columns that weigh at least a quarter as much as any other."""
    loadings = abs(equation.weights * analysis.norms[equation.columns])
    return set(equation.columns[loadings >= loadings.max() / 4].tolist())


def _subject(analysis: Analysis, columns: Indices, loadings: Array, allowed: np.ndarray) -> int:
    """The place to solve for: a number before a factor, a total before its parts, else the last."""
    sizes = analysis.layout.sizes[analysis.layout.owner[columns]]
    signs = np.sign(loadings)
    alone = (signs[:, None] == signs).sum(axis=1) == 1
    weight = (abs(loadings) / abs(loadings).max()).round(3) * (len(columns) > 2)
    return int(np.lexsort((columns, weight, alone, -sizes, allowed))[-1])


def write(analysis: Analysis, equation: Equation) -> str:
    """The equation as text. ``f(a)`` stands for a combination of the columns that code a."""
    layout, exact = analysis.layout, equation.exact
    owners, sign = layout.owner[equation.columns], "=" if equation.exact else "≈"
    if equation.is_total and (layout.sizes[owners] == 1).all():
        parts: Terms = [(None, str(layout.labels[j])) for j in equation.columns]
        total = analysis.means[equation.columns].sum()
        return f"{signed_sum(parts, exact)} {sign} {number(total, 6 if exact else 3, trim=exact)}"

    sides: dict[int, Terms] = {}
    constant = equation.constant
    for predictor in dict.fromkeys(owners.tolist()):
        columns, weights = (
            equation.columns[owners == predictor],
            equation.weights[owners == predictor],
        )
        if layout.sizes[predictor] == 1:
            sides[predictor] = [(weights[0], str(layout.labels[columns[0]]))]
        elif exact and (short := _few_levels(analysis, predictor, columns, weights)):
            sides[predictor], constant = short[0], constant - short[1]
        else:
            sides[predictor] = [(None, f"f({layout.names[predictor]})")]
    left = sides.pop(int(owners[equation.subject]))
    flip = -1 if (left[0][0] or 1) < 0 else 1
    right = [(c and -flip * c, name) for terms in sides.values() for c, name in terms]
    right.sort(key=lambda term: (term[0] or 1) < 0)
    if all(c is not None for c, _ in left + right) and abs(constant) > 1e-9 * abs(
        equation.constant
    ):
        first = (right[0][0] or 1) < 0 < flip * constant
        right.insert(0 if first else len(right), (flip * constant, ""))
    left = [(c and flip * c, name) for c, name in left]
    return f"{signed_sum(left, exact=True)} {sign} {signed_sum(right, exact)}"


def _few_levels(
    analysis: Analysis, predictor: int, columns: Indices, weights: Array
) -> tuple[Terms, float] | None:
    """A factor's part in an exact equation as one or two dummies and a constant, if it can be."""
    layout = analysis.layout
    if not (levels := layout.predictors[predictor].levels):
        return None
    values = np.zeros(len(levels))
    values[1 + columns - layout.starts[predictor]] = weights
    usual = np.sort(values)[len(values) // 2]
    unusual = np.flatnonzero(abs(values - usual) > 1e-6 * abs(values).max())
    if len(unusual) > min(2, len(levels) - 2):
        return None
    name = layout.names[predictor]
    return [(values[k] - usual, level_label(name, levels[k])) for k in unusual.tolist()], float(
        usual
    )
