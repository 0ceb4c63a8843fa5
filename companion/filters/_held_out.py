"""Score a filter on contiguous blocks that it was not fitted to, with and without each set.

Neighbouring samples share their noise, so samples that are left out at random would be given away
by their neighbours. A block is left out by setting its outputs to NaN.
"""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import pandas as pd
from sklearn.metrics import r2_score

from companion._design.lagged import Lagged
from companion._estimator import LinearModel
from companion._progress import progress
from companion._types import Array
from companion.filters._convolve import predictions
from companion.filters._layout import complete_rows, lagged_designs
from companion.filters._report import gather
from companion.filters._series import Series
from companion.ols import OLS
from companion.regularization._arguments import check_count


class Study:
    """A recording, the filter to fit to it, and the blocks to leave out."""

    def __init__(
        self,
        inputs: Series,
        outputs: Series,
        layout: Sequence[Lagged],
        estimator: LinearModel,
        noise: str | int,
        baselines: bool,
        cv: int,
    ) -> None:
        self.inputs, self.layout, self.estimator = inputs, layout, estimator
        self.noise, self.baselines, folds = noise, baselines, check_count(cv, "cv", 2)
        lagged_designs(inputs, outputs, layout)  # which says so if there is nothing to fit
        # Every model is fitted and scored on the rows of the largest.
        complete = complete_rows(inputs.values, layout, inputs.bounds)
        self.outputs = outputs._replace(values=np.where(complete[:, None], outputs.values, np.nan))
        times = np.flatnonzero(~np.isnan(self.outputs.values).all(axis=1))
        if len(times) < 2 * folds:
            raise ValueError(f"cv={folds} needs {2 * folds} complete windows; got {len(times)}.")
        trials = np.unique(inputs.bounds[np.searchsorted(inputs.bounds, times, side="right") - 1])
        starts = trials if len(trials) >= folds else times
        self.cuts = [*starts[np.arange(folds) * len(starts) // folds], len(complete)]

    def scores(self) -> pd.DataFrame:
        """R² and Pearson's r of each output."""
        with progress((len(self.cuts) - 1) * len(self.outputs.names), "fit"):
            pairs = self._held_out(self.layout)
        r = [np.corrcoef(a, b)[0, 1] if np.ptp(a) and np.ptp(b) else np.nan for a, b in pairs]
        index = pd.Index(self.outputs.names, name="output", tupleize_cols=False)
        return pd.DataFrame({"r2": [r2_score(*pair) for pair in pairs], "r": r}, index)

    def contributions(self) -> pd.DataFrame:
        """What each term adds to the controls, and to everything else."""
        terms = [j for j, own in enumerate(self.layout) if not own.control]
        everything = frozenset(terms)
        alone, without = [frozenset([j]) for j in terms], [everything - {j} for j in terms]
        models, r2 = {frozenset(), everything, *alone, *without}, {}
        with progress((len(models) - 1) * (len(self.cuts) - 1) * len(self.outputs.names), "fit"):
            for model in models:
                layout = [own for j, own in enumerate(self.layout) if own.control or j in model]
                pairs = self._held_out(layout) if layout else []
                r2[model] = np.array([r2_score(*pair) for pair in pairs] or 0)
        columns = {
            "alone": np.transpose([r2[own] - r2[frozenset()] for own in alone]).ravel(),
            "unique": np.transpose([r2[everything] - r2[own] for own in without]).ravel(),
        }
        index = pd.Index([self.layout[j].name for j in terms], name="set", tupleize_cols=False)
        if self.outputs.shape:
            index = pd.MultiIndex.from_product([self.outputs.names, index], names=["output", "set"])
        return pd.DataFrame(columns, index)

    def _held_out(self, layout: Sequence[Lagged]) -> list[tuple[Array, Array]]:
        """Each output, and its prediction by the fits that left it out."""
        estimator, noise = self.estimator, self.noise
        if all(own.control for own in layout):
            estimator, noise = OLS(fit_intercept=estimator.fit_intercept), "white"
            layout = [own._replace(control=False) for own in layout]
        predicted = np.full(self.outputs.values.shape, np.nan)
        for start, stop in pairwise(self.cuts):
            training = self.outputs._replace(values=self.outputs.values.copy())
            training.values[start:stop] = np.nan
            designs = lagged_designs(
                self.inputs, training, layout, estimator.fit_intercept, self.baselines
            )
            fit = gather(estimator, designs, noise)
            predicted[start:stop] = (
                predictions(self.inputs, layout, fit.predictive)[start:stop] + fit.level
            )
        return compared(self.outputs, predicted, self.baselines)


def compared(outputs: Series, predicted: Array, within_trials: bool) -> list[tuple[Array, Array]]:
    """Each output and its prediction where both exist, less each trial's means if so asked."""
    pairs = []
    for actual, own in zip(outputs.values.T, predicted.T, strict=True):
        times = np.flatnonzero(~np.isnan(actual + own))
        sides = [np.asarray(side[times], dtype=float) for side in (actual, own)]
        if within_trials:
            trial = np.searchsorted(outputs.bounds, times, side="right")
            sides = [
                side - np.bincount(trial, side)[trial] / np.bincount(trial)[trial] for side in sides
            ]
        pairs.append((sides[0], sides[1]))
    return pairs
