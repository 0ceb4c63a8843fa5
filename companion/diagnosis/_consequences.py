"""What a near dependency does to the weights: what the data determine, and what they do not.

Leaving out the columns J hands their weights to the others, whose weights move by
``−(G⁻¹)·J (G⁻¹)_JJ⁻¹ w_J``, where G is the Gram matrix. That is the omitted-variable formula. It
changes what the other weights mean, so it is shown here and never recommended.
"""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
import pandas as pd

from companion._types import Array, Indices, Mask
from companion._validation import listed
from companion.diagnosis._analysis import Analysis
from companion.diagnosis._contrast import Contrast
from companion.diagnosis._equations import Equation
from companion.diagnosis._stepwise import INFLATED
from companion.diagnosis._verdicts import precise_weights
from companion.diagnosis._weights import LEVEL
from companion.diagnosis._words import figures, interval, number, signed_sum
from companion.inference import FTest

NO_REMEDY = "Precision needs no remedy"
YOUR_QUESTION = (
    "Whether a column belongs depends on your question: keep the one that you study, and its "
    "confounders."
)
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
        """Whether every weight of these predictors is precise, or is not inflated at all."""
        owner = self._layout.owner
        return bool(self._sound[np.isin(owner, owner[columns])].all())

    @cached_property
    def _sound(self) -> Mask:
        owner = self._layout.owner
        sound = (self._verdicts[owner] == "not inflated") | (owner == self._layout.absorbed)
        if self.judged:
            sound |= precise_weights(self._analysis) & self._analysis.basis.identified
        return sound

    def describe(self, columns: Indices, determined: str) -> str:
        """What is known about some entangled columns, given a sentence on what is determined."""
        if self.harmless(columns):
            return join(
                f"{NO_REMEDY}: each weight is precise in spite of this, or known to be small.",
                self.reversal(np.unique(self._layout.owner[columns]), columns),
            )
        if (test := self.test(columns)) is None:
            unsplit = "The data can say little about each weight on its own."
            return join(unsplit, determined, "" if self.judged else ASK_FOR_Y)
        if test.p < 1 - LEVEL:
            known = f"Together they matter ({figures(test)}), but their shares are poorly known."
        else:
            known = f"Even together they add nothing clear to the other columns ({figures(test)})."
        return join(known, determined, self._omission(columns))

    def along(self, equation: Equation) -> str:
        """The slope for the subject's main partner, when the subject moves along with it."""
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
            f"The data do determine the sum {shown}, which is the slope for {first} when {second} "
            "moves with it."
        )

    def together(self, columns: Indices, leader: int) -> str:
        """The slope for one column of a crowd, when the others move with it as they usually do."""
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
            f"the slope is {value} (95% interval {limits})."
        )

    def _determined(self, columns: Indices, slopes: Array, expression: str) -> Contrast | None:
        """A combination of weights, unless other dependencies leave that inflated too."""
        c = np.zeros(self._analysis.weights.p)
        c[columns] = slopes
        joint = self._analysis.weights.combination(c, expression)
        return joint if joint.se_factor**2 < INFLATED else None

    def _omission(self, columns: Indices) -> str:
        """What leaving out a predictor would do.

        The table does not say which one is being studied, so both of a pair are shown. Among
        more, it is the one with the least evidence of its own, which is the likeliest to be cut.
        """
        owners = np.unique(self._layout.owner[columns])
        if len(owners) > _MOST_TO_COMPARE:
            return ""
        p = np.where(self._verdicts[owners] == "imprecise", np.nan_to_num(self._p[owners]), 0)
        needed = p.max() < 1 - LEVEL
        keep = "To predict, keep them all." if needed else ""
        if len(owners) == 2:
            return join(keep, self._omissions(self._weakest_first(owners), columns))
        if needed:
            return join(keep, self.reversal(owners, columns))
        return self._omissions(owners[[p.argmax()]], columns)

    def reversal(self, predictors: Indices, watched: Indices) -> str:
        """The omission of one of these, if any would reverse a ``watched`` weight's clear sign."""
        if len(predictors) > _MOST_TO_COMPARE or self._analysis.fit is None:
            return ""
        layout, coef = self._layout, self._analysis.fit.coef[:, 0]
        clear = watched[(self._p[layout.owner[watched]] < 1 - LEVEL) & ~layout.in_block(watched)]
        for predictor in self._weakest_first(predictors):
            after, others = self._refit(predictor), clear[layout.owner[clear] != predictor]
            if after is not None and (coef * after < 0)[others].any():
                return self._omissions(np.array([predictor]), watched)
        return ""

    def _weakest_first(self, predictors: Indices) -> Indices:
        return predictors[np.argsort(-self._p[predictors], kind="stable")]

    def _omissions(self, predictors: Indices, watched: Indices) -> str:
        moves = join(*(self.without(predictor, watched) for predictor in predictors.tolist()))
        return moves and join(moves, YOUR_QUESTION)

    def _refit(self, predictor: int) -> Array | None:
        """The weights without a predictor, if they can be told."""
        fit, basis, omitted = (
            self._analysis.fit,
            self._analysis.basis,
            self._layout.columns(predictor),
        )
        if fit is None or not self.judged or not basis.identified[omitted].all():
            return None
        axes = np.linalg.qr(basis.inverse[np.isin(basis.independent, omitted)].T).Q
        after = fit.coef[:, 0].copy()
        after[basis.independent] -= basis.inverse @ (axes @ (axes.T @ basis.target[:, 0]))
        return after

    def without(self, predictor: int, watched: Indices) -> str:
        """How the weights of the ``watched`` columns would move if a predictor were left out."""
        analysis, layout = self._analysis, self._layout
        if analysis.fit is None or (after := self._refit(predictor)) is None:
            return ""
        basis, coef = analysis.basis, analysis.fit.coef[:, 0]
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
        # A GLM's refit would also weight the rows anew.
        roughly = ", roughly" if (given := analysis.problem.model.fit) and given.family else ""
        return f"Leaving out {name} would move the weight of {_and(moves)}{roughly}{signs}."


def join(*sentences: str) -> str:
    """A paragraph of those sentences that are not empty."""
    return " ".join(filter(None, sentences))


def _and(parts: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(parts[:-1]), parts[-1]]))
