"""Whether the data determine a combination of weights, and how well."""

from dataclasses import dataclass

import numpy as np

from companion.diagnosis._words import interval, number, printable


@dataclass(frozen=True, repr=False)
class Contrast:
    """A combination ``cᵀw`` of the weights, from ``Diagnosis.contrast``.

    Attributes
    ----------
    expression : str
        The combination in words, with ``w[a]`` for the weight of column a.
    estimable : bool
        Whether every least-squares solution gives it the same value.
    se_factor : float
        Its standard error over what uncorrelated columns would give. It can be below 1.
    estimate, stderr, lower, upper : float
        Its value and interval under the report's errors: NaN without y, or if not estimable.
    level : float
        The probability that the interval covers.

    Examples
    --------
    >>> report = cp.diagnose(*cp.datasets.load_diabetes())
    >>> report.contrast({"tc": 1, "ldl": 1})
    w[tc] + w[ldl] = -0.344 (95% interval -0.6... to -0.0...)
    """

    expression: str
    estimable: bool
    se_factor: float
    estimate: float
    stderr: float
    lower: float
    upper: float
    level: float

    def __repr__(self) -> str:
        return printable(self.text())

    def text(self) -> str:
        """The combination and what is known about it, in one line."""
        if not self.estimable:
            return f"{self.expression} is not estimable: equally good fits give it any value"
        if np.isnan(self.estimate):
            return (
                f"{self.expression} is estimable, with {number(self.se_factor)} times the "
                "standard error that uncorrelated columns would give"
            )
        value, limits = interval(self.estimate, self.lower, self.upper)
        bounds = (
            f"{100 * self.level:g}% interval {limits}"
            if limits
            else "too little data for an interval"
        )
        return f"{self.expression} = {value} ({bounds})"
