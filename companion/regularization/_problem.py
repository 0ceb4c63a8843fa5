"""From the user's design to the one whose weights are all penalised alike, and back."""

import numpy as np

from companion._design import Design, ScaledDesign
from companion._design.partialled import PartialledDesign
from companion._solvers.controls import partial_out
from companion._types import Array, Indices


def in_penalty_units(design: Design, standardize: bool) -> tuple[Design, Array]:
    """The design that is penalised, and the factors (p,) that restore the user's units."""
    if not isinstance(standardize, bool | np.bool_):
        raise TypeError(f"standardize must be True or False; got {standardize!r}.")
    if not standardize:
        return design, np.ones(design.p)
    scaled = ScaledDesign.standardized(design)
    return scaled, scaled.scale


class Problem:
    """``design`` is the ``original``, standardised if asked, with its controls partialled out."""

    def __init__(
        self, original: Design, standardize: bool, controls: Indices | None = None
    ) -> None:
        self.original, self._standardize, self._controls = original, standardize, controls
        self.design, self._scale = in_penalty_units(original, standardize)
        self.partialled: PartialledDesign | None = None
        if controls is not None and controls.size:
            self.design = self.partialled = partial_out(self.design, controls)

    def on(self, rows: Design) -> "Problem":
        """The same steps, taken afresh on a training set, so that no held-out row leaks in."""
        return Problem(rows, self._standardize, self._controls)

    def restore(self, coef: Array, intercept: Array) -> tuple[Array, Array]:
        """The user's weights (..., p, k) and intercepts (..., k), from those of ``design``."""
        if self.partialled:
            coef, intercept = self.partialled.restore(coef, intercept)
        return (coef * self._scale[:, None] if self._standardize else coef), intercept
