"""Bands, totals and contrasts of a fitted filter.

Each is a combination of the weights, so each comes from the target's ``Estimate``.
"""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_is_fitted

from companion._design.lagged import Lagged
from companion._estimator import LinearModel
from companion._types import Array, Indices
from companion.bayes.estimate import PosteriorEstimate, frequencies, tapered_waves
from companion.filters._report import Report
from companion.inference import Estimate, Interval, combination


class FilterIntervals:
    """The methods of ``LinearFilter`` that say how sure its weights are."""

    fs: float | None
    coef_: Array
    lags_: Indices
    estimator_: LinearModel
    _fit: Report
    _layout: Sequence[Lagged]
    _inputs: Sequence[Hashable]
    _outputs: Sequence[Hashable]
    _lagged: Indices  # the channels that are not controls
    _places: Indices  # of each of their columns in one target's flattened ``coef_``
    _shape: tuple[int, ...]  # of one target's ``coef_``

    def band(self, level: float = 0.95, simultaneous: bool = False) -> tuple[Array, Array]:
        """The ``(lower, upper)`` limits of the filters, each shaped like ``coef_``.

        A pointwise band misses a share ``1 − level`` of the weights, on average over lags and
        recordings. A ``simultaneous`` one holds the whole of one filter, from one input to one
        output, with probability ``level``. The default's bands allow for detail that the data
        could not have detected, and need not be centred on ``coef_``. Those of ``OLS`` are
        confidence bands. Other estimators have none.
        """
        limits = []
        for estimate, shown in self._estimates():
            lower, upper = estimate.band(level)
            for runs in self._runs() if simultaneous else ():
                wider = estimate.band(level, shown[runs])
                lower[shown[runs]], upper[shown[runs]] = (side[shown[runs]] for side in wider)
            limits.append((lower[shown], upper[shown]))
        lower, upper = (self._arranged(np.array(side)) for side in zip(*limits, strict=True))
        return lower.reshape(self.coef_.shape), upper.reshape(self.coef_.shape)

    def contrast(
        self, c: Mapping[Hashable, ArrayLike] | ArrayLike, level: float = 0.95
    ) -> Interval:
        """The estimate, standard error and interval of a combination of each target's weights.

        ``c`` is an array shaped like one target's ``coef_``, or a dict by input of one multiplier
        for all its lags, or one for each of ``lags_``.
        """
        check_is_fitted(self)
        vector = combination(c, [self._inputs[j] for j in self._lagged], self._shape)
        return self._combined([vector[None, self._places]], level, ())

    def total(self, level: float = 0.95) -> Interval:
        """The sum of each filter over its lags: the lasting effect of a lasting unit of input.

        Each of ``estimate``, ``stderr``, ``lower`` and ``upper`` is shaped like ``coef_`` without
        its last axis. A total is often well determined where single weights are not. The default
        shrinks a faint tail, so its interval need not be centred on its estimate.

        Examples
        --------
        >>> x, y = cp.datasets.make_filtered([0.5, 1, 0.5], n=5000, smoothing=3, rng=0)
        >>> total = cp.LinearFilter(range(10)).fit(x, y).total()
        >>> bool(total.lower < 2 < total.upper < total.lower + 0.05)
        True
        """
        check_is_fitted(self)
        return self._sums(self.lags_.max(keepdims=True), level, self._shape[:-1])

    def cumulative(self, level: float = 0.95) -> Interval:
        """The running sum of each filter up to each lag, which is its response to a step.

        Each of ``estimate``, ``stderr``, ``lower`` and ``upper`` is shaped like ``coef_``.
        """
        check_is_fitted(self)
        return self._sums(self.lags_, level, self._shape)

    def data_share(self) -> tuple[Array, Array]:
        """Frequencies, and how much of each filter the data determine at each, from 0 to 1.

        The prior determines the rest. Frequencies are in Hz if ``fs`` is given, and otherwise
        in cycles per sample. The shares are shaped like ``coef_``, with frequency for lag.
        Each is relative to the prior behind its own band, so compare the precision of two fits by
        their bands. Each describes a band of frequencies about as wide as the lags can resolve, and
        is a share of the doubt that remains there. A pure tone settles one frequency and leaves the
        rest of its band to the prior, so it gives nearly 0 even at its own frequency.
        """
        check_is_fitted(self)
        grid, (inputs, lags) = frequencies(self.lags_), np.divmod(self._places, len(self.lags_))
        shares = []
        for outcome in self._fit.outcomes:
            estimate = outcome.fitted.get("_estimates", [None])[0]
            if not isinstance(estimate, PosteriorEstimate):
                raise ValueError(
                    f"{type(self.estimator_).__name__} has no prior to weigh against the data. Use "
                    "the default estimator, or cp.SmoothRegression(differences=0), which is ridge."
                )
            for own in inputs == np.arange(len(self._lagged))[:, None]:
                waves = tapered_waves(self.lags_[lags[own]], grid)
                shares.append(estimate.data_share(outcome.shown[own], waves))
        return grid * (self.fs or 1), np.reshape(shares, (*self.coef_.shape[:-1], -1))

    def _arranged(self, values: Array) -> Array:
        """Values (targets, columns) as filters, with zeros outside each input's own lags."""
        arranged = np.zeros((len(values), int(np.prod(self._shape))))
        arranged[:, self._places] = values
        return arranged.reshape(len(values), *self._shape)

    def _estimates(self) -> list[tuple[Estimate, Indices]]:
        """Each target's estimate, and its columns that were asked for."""
        check_is_fitted(self)
        found = [(own.estimate, own.shown) for own in self._fit.outcomes if own.estimate]
        if not found:
            raise ValueError(
                f"{type(self.estimator_).__name__} has no valid band: its weights are biased by an "
                "amount that it does not estimate. Use the default estimator, "
                "cp.SmoothRegression(), or cp.OLS()."
            )
        return found

    def _runs(self) -> list[Indices]:
        """The columns of each filter in order of lag, stacked for filters of the same length."""
        alike: dict[int, list[Indices]] = {}
        stop = 0
        for own in self._layout:
            for _ in () if own.control else own.channels:
                alike.setdefault(len(own.lags), []).append(stop + np.argsort(own.lags))
                stop += len(own.lags)
        return [np.array(runs) for runs in alike.values()]

    def _sums(self, upto: Indices, level: float, shape: tuple[int, ...]) -> Interval:
        inputs, lags = np.divmod(self._places, len(self.lags_))
        included = self.lags_[lags] <= upto[:, None]
        return self._combined(
            [included & (inputs == c) for c in range(len(self._lagged))], level, shape
        )

    def _combined(self, blocks: list[Any], level: float, shape: tuple[int, ...]) -> Interval:
        """Every target's intervals for the combinations in the rows of some matrices."""
        fields = []
        for estimate, shown in self._estimates():
            c = np.zeros((sum(map(len, blocks)), len(estimate.coef)))
            c[:, shown] = np.concatenate(blocks)
            own = estimate.contrast(c, level)
            fields.append([own.estimate, own.stderr, own.lower, own.upper])
        shape = self.coef_.shape[: -len(self._shape)] + shape
        return Interval(*(field.reshape(shape)[()] for field in np.swapaxes(fields, 0, 1)))
