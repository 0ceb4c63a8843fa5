"""The design of a filter with an intercept for each trial.

Partialling out those intercepts subtracts each trial's own mean from every column and target.
The moments are those about the grand mean, less the part that lies between the trials.
"""

from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np

from companion._design.base import Block, Design
from companion._design.lagged import Lagged, LaggedDesign, Recording
from companion._design.runs import Runs
from companion._design.summaries import Factor, Moments, column_squares
from companion._types import EPS, Array


class WithinTrialsDesign(LaggedDesign):
    """A lagged design whose columns and targets have a mean of zero within every trial."""

    def __init__(
        self, recording: Recording, inputs: Sequence[Lagged], runs: Runs, intercept: bool
    ) -> None:
        super().__init__(recording, inputs, runs, intercept)
        self._row_bounds = runs.rows_before(recording.bounds)
        self.n -= int(np.count_nonzero(np.diff(self._row_bounds))) - 1

    @cached_property
    def means(self) -> tuple[Array, Array]:
        return np.zeros(self.p), np.zeros(self.k)

    def blocks(self) -> Iterator[Block]:
        (_, x_means, y_means), stop = self.trial_means, 0
        for X, Y, _ in super().blocks():
            rows = np.arange(stop, stop := stop + len(X))
            trial = np.searchsorted(self._row_bounds, rows, side="right") - 1
            yield Block(X - x_means[trial], Y - y_means[trial], None)

    def _moments(self) -> Moments:
        if (whole := self._fast_moments) is not None:
            counts, X, Y = self.trial_means
            roots = np.sqrt(counts)[:, None]
            X, Y = roots * (X - whole.x_mean), roots * (Y - whole.y_mean)
            xx, xy, yy = whole.xx - X.T @ X, whole.xy - X.T @ Y, whole.yy - column_squares(Y)
            within, total = np.append(xx.diagonal(), yy), np.append(whole.xx.diagonal(), whole.yy)
            if (within >= 1e-3 * total).all():  # or else too many digits have cancelled
                return Moments(*self.means, xx, xy, yy)
        return Design._moments(self)

    def rounding(self, summary: Moments | Factor) -> Array:
        """Subtracting the trials' means leaves their rounding behind."""
        counts, X, _ = self.trial_means
        return super().rounding(summary) + (self.columns.eps + self.rows * EPS) * np.sqrt(
            counts @ X**2
        )

    def _level(self, coef: Array, times: slice) -> Array:
        (_, X, Y), (x_origin, y_origin) = self.trial_means, self.origin
        levels = Y - y_origin - (X - x_origin[self.channel_of]) @ coef
        samples = np.arange(times.start, times.stop)
        return levels.T[:, np.searchsorted(self.recording.bounds, samples, side="right") - 1]
