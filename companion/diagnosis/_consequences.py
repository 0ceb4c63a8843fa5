"""What a near dependency does to the weights: what the data determine, and what they do not.

Leaving out the columns J hands their effect to the others, whose weights move by
``−(G⁻¹)·J (G⁻¹)_JJ⁻¹ w_J``, where G is the Gram matrix. That is the omitted-variable formula. It
changes what the other weights mean, so it is shown here and never recommended.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from companion._types import Array, Indices
from companion._validation import listed
from companion.diagnosis._analysis import Analysis
from companion.diagnosis._contrast import Contrast
from companion.diagnosis._equations import Equation
from companion.diagnosis._stepwise import INFLATED
from companion.diagnosis._weights import LEVEL
from companion.diagnosis._words import figures, interval, number, signed_sum
from companion.inference import FTest

NOTHING_TO_DO = "Nothing needs doing: each weight is precise in spite of it, or known to be small."
ASK_FOR_Y = "Pass y to see whether it matters."
#: A report shows how so many weights would move, if they move by a tenth of themselves.
_MOST_MOVES, _NOTABLE = 3, 0.1
#: Among more predictors than this, leaving out any one of them is beside the point.
_MOST_TO_COMPARE = 8


class Consequences:
    """Sentences on the weights of one table. ``rows`` holds its predictors' verdicts and tests."""

    def __init__(self, analysis: Analysis, rows: pd.DataFrame) -> None:
        self._analysis, self._layout = analysis, analysis.layout
        self._verdicts = rows["verdict"].to_numpy()
        self.judged = bool(analysis.spread)
        self._p = rows["p"].to_numpy() if self.judged else np.full(len(rows), np.nan)
        self._tests: dict[bytes, FTest] = {}

    def test(self, columns: Indices) -> FTest | None:
        """The joint test of the predictors that these columns belong to."""
        owners = np.unique(self._layout.owner[columns])
        if not self.judged or self._layout.absorbed in owners:
            return None
        if (key := owners.tobytes()) not in self._tests:
            whole = np.flatnonzero(np.isin(self._layout.owner, owners))
            self._tests[key] = self._analysis.weights.fitted().test(whole)
        return None if np.isnan(self._tests[key].p) else self._tests[key]

    def jointly(self, columns: Indices) -> str:
        """That test as a sentence, if there is one."""
        test = self.test(columns)
        return "" if test is None else f"Together they have {figures(test)}."

    def clearly_needed(self, column: int) -> bool:
        """Whether a predictor matters beyond any doubt, even though the others nearly repeat it."""
        return bool(self._p[self._layout.owner[column]] < 0.001)

    def harmless(self, columns: Indices) -> bool:
        """Whether every weight among these columns is precise, or is not inflated at all."""
        owners = self._layout.owner[columns]
        verdicts = self._verdicts[owners[owners != self._layout.absorbed]]
        return set(verdicts) <= {"inflated but precise", "not inflated"}

    def describe(self, columns: Indices, determined: str) -> str:
        """What is known about some entangled columns, given a sentence on what is determined."""
        if self.harmless(columns):
            return NOTHING_TO_DO
        if (test := self.test(columns)) is None:
            unsplit = "The data can say little about how their effect is split."
            return join(unsplit, determined, "" if self.judged else ASK_FOR_Y)
        if test.p < 1 - LEVEL:
            known = f"Together they matter ({figures(test)}), but their shares are poorly known."
        else:
            known = f"Even together they add nothing clear to the other columns ({figures(test)})."
        return join(known, determined, self._omission(columns))

    def along(self, equation: Equation) -> str:
        """The effect of the subject's main partner, when the subject moves along with it."""
        analysis, labels = self._analysis, self._layout.labels
        loadings = abs(equation.weights * analysis.norms[equation.columns])
        loadings[equation.subject] = 0
        partner = int(loadings.argmax())
        pair = equation.columns[[partner, equation.subject]]
        slopes = np.array([1, float(f"{-equation.weights[partner]:.3g}")])
        terms = [(slope, f"w[{labels[j]}]") for slope, j in zip(slopes, pair, strict=True)]
        if (joint := self._determined(pair, slopes, signed_sum(terms, exact=True))) is None:
            return ""
        first, second = (listed([labels[j]]) for j in pair)
        shown = joint.expression if np.isnan(joint.lower) else joint.text()
        return (
            f"Report the sum {shown}, which is the effect of {first} when {second} moves with it."
        )

    def together(self, columns: Indices, leader: int) -> str:
        """The effect of one column of a crowd, when the others move with it as they usually do."""
        analysis = self._analysis
        if not self.judged or (self._layout.sizes[self._layout.owner[columns]] > 1).any():
            return ""
        root = analysis.design.factor.root
        slopes = (root[:, leader] @ root)[columns] / analysis.norms[leader] ** 2
        if (joint := self._determined(columns, slopes, "")) is None or np.isnan(joint.lower):
            return ""
        value, limits = interval(joint.estimate, joint.lower, joint.upper)
        return (
            f"When {listed([self._layout.labels[leader]])} rises by 1 and the rest move with it, "
            f"the effect is {value} (95% interval {limits})."
        )

    def _determined(self, columns: Indices, slopes: Array, expression: str) -> Contrast | None:
        """A combination of weights, unless other dependencies leave that inflated too."""
        c = np.zeros(self._analysis.weights.p)
        c[columns] = slopes
        joint = self._analysis.weights.combination(c, expression)
        return joint if joint.se_factor**2 < INFLATED else None

    def _omission(self, columns: Indices) -> str:
        """What leaving out the predictor with the least evidence of its own would do."""
        owners = np.unique(self._layout.owner[columns])
        if len(owners) > _MOST_TO_COMPARE:
            return ""
        p = np.where(self._verdicts[owners] == "imprecise", np.nan_to_num(self._p[owners]), 0)
        if p.max() < 1 - LEVEL:
            return "Keep them all: the fit needs even those whose weights are imprecise."
        return self.without(int(owners[p.argmax()]), columns)

    def without(self, predictor: int, watched: Indices) -> str:
        """How the weights of the ``watched`` columns would move if a predictor were left out."""
        analysis, layout = self._analysis, self._layout
        basis, omitted = analysis.basis, layout.columns(predictor)
        if analysis.fit is None or not self.judged or not basis.identified[omitted].all():
            return ""
        coef, own = analysis.fit.coef[:, 0], np.isin(basis.independent, omitted)
        axes, after = np.linalg.qr(basis.inverse[own].T).Q, coef.copy()
        after[basis.independent] -= basis.inverse @ (axes @ (axes.T @ basis.target[:, 0]))
        shown = basis.identified & (layout.sizes[layout.owner] == 1) & (layout.owner != predictor)
        flips, shifts = shown & (coef * after < 0), abs(after - coef) * analysis.norms
        moved = shown & (abs(after - coef) > _NOTABLE * abs(coef))
        moved &= np.isin(np.arange(len(coef)), watched)
        name = listed([layout.names[predictor]])
        if not moved.any():
            still = [layout.labels[j] for j in watched[shown[watched]]]
            return f"Leaving out {name} would hardly move {listed(still, most=4)}." if still else ""
        largest = sorted(np.flatnonzero(moved), key=lambda j: -shifts[j])[:_MOST_MOVES]
        moves = [
            f"{listed([layout.labels[j]])} from {number(coef[j])} to {number(after[j])}"
            for j in largest
        ]
        flipped = [layout.labels[j] for j in np.flatnonzero(flips)]
        signs = f", and reverse the sign of {listed(flipped, most=4)}" if flipped else ""
        return (
            f"Leaving out {name} would credit its effect to the rest: it would move the weight of "
            f"{_and(moves)}{signs}."
        )


def join(*sentences: str) -> str:
    """A paragraph of those sentences that are not empty."""
    return " ".join(filter(None, sentences))


def _and(parts: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(parts[:-1]), parts[-1]]))
