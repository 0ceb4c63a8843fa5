"""Estimate the linear filter that maps one series to another (chapters 9 to 13)."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, MultiOutputMixin, RegressorMixin, clone
from sklearn.metrics import r2_score
from sklearn.utils.validation import check_is_fitted

from companion._design.lagged import columns_of
from companion._estimator import LinearModel
from companion._progress import progress
from companion._types import Array
from companion._validation import check_number, check_same_columns
from companion.filters import _held_out
from companion.filters._checks import read_noise
from companion.filters._convolve import predictions
from companion.filters._drawing import FilterPlots
from companion.filters._lags import reach_of
from companion.filters._layout import all_lags, lagged_designs, read_layout
from companion.filters._report import report
from companion.filters._series import Series, read_pair, read_series
from companion.regularization._smooth import SmoothRegression


class LinearFilter(FilterPlots, MultiOutputMixin, RegressorMixin, BaseEstimator):
    """Fit ``y[t] = b + Σₖ h[k]·x[t − k] + ε[t]``, with any of this library's estimators.

    Only complete windows are used: none is padded, and none spans two trials or a NaN. A NaN
    in one target drops that row for that target alone. The lag matrix is never built. A fit that
    takes more than a few seconds shows a progress bar, unless ``TQDM_DISABLE=1`` is set.

    Parameters
    ----------
    lags : sequence of int, or dict
        The lags k, in samples, such as ``range(-5, 25)``. A positive lag looks into the past. A
        dict gives each input, or each set, lags of its own.
    estimator : estimator from this library, optional
        How the weights are estimated: ``SmoothRegression()`` by default. It is cloned.
    fs : float, optional
        The sampling rate in Hz. It only labels the axes of lags and frequencies.
    noise : "auto", "white" or int
        The order q of the noise model ``ε[t] = Σⱼ φⱼ·ε[t − j] + white noise``, which is removed
        from both sides. That costs q rows after each gap. ``"white"`` is q = 0. With
        ``SmoothRegression``, ``"auto"`` chooses q, up to 32, and guards against too few lags (see
        Notes). Other estimators then fit the series as they are, and the bands of ``OLS`` allow
        for the noise that it leaves.
    controls : list of columns of x
        Columns that are fitted at lag 0 with no penalty, such as a trend or the seasons. Columns
        are named by label or, in an array, by position.
    sets : dict of lists of columns of x, optional
        Inputs of one kind and in the same units, listed in order, such as the bands of a
        spectrogram. The default prior is then smooth across them, as far as the evidence supports.
        Inputs that have no natural order do better in no set.
    baseline : "shared" or "trial"
        Whether there is one intercept, or one for each trial.

    Attributes
    ----------
    coef_ : ndarray of shape ``y.shape[1:] + x.shape[1:] + (n_lags,)``
        The filters, which are zero outside an input's own lags. Controls are left out.
    control_coef_ : ndarray of shape ``y.shape[1:] + (n_controls,)``
    predictive_coef_ : ndarray with the shape of ``coef_``
        The weights that ``predict`` uses: ``coef_``, unless a warning said otherwise (see Notes).
    intercept_ : float or ndarray of shape ``y.shape[1:]``
        With ``baseline="trial"``, it is the mean over the rows, and ``predict`` uses it.
    baseline_ : ndarray of shape ``y.shape[1:] + (n_trials,)``
        The intercept in each trial, or NaN if the trial has no complete window.
    lags_ : ndarray of shape (n_lags,)
        The lags as given or, for a dict, their union in ascending order.
    n_rows_, noise_order_ : int or ndarray of shape ``y.shape[1:]``
        How many samples of each target the fit used, and q.
    noise_coef_ : ndarray of shape ``y.shape[1:] + (largest q,)``
        φ, padded with zeros.
    estimator_ : estimator
        The fitted clone, with a column for each input and lag. A set's inputs are adjacent.

    Notes
    -----
    A response that goes on beyond the lags biases the weights within them, hugely so if the input
    is smooth. With ``SmoothRegression`` and ``noise="auto"``, an end of the window moves out by
    half a window for as long as lags beyond it improve the fit, and ``coef_`` is the part that
    was asked for. Where that part alone predicts poorly, ``fit`` warns, and ``predict`` uses
    weights on the same lags that make up for the rest. A window that starts at lag 0 or 1 moves
    into the future only if that also makes the weights smaller, since feedback from the output
    to the input shows there too. Any other ``noise`` fits just the lags given. So does a target
    that is among its own inputs, which is taken as a request for a forecast.

    Examples
    --------
    >>> h = cp.datasets.damped_cosine(40)
    >>> x, y = cp.datasets.make_filtered(h, n=5000, smoothing=2, noise=0.5, rng=0)
    >>> fit = cp.LinearFilter(range(40)).fit(x, y)
    >>> bool(np.linalg.norm(fit.coef_ - h) < 0.1 * np.linalg.norm(h))
    True
    >>> lower, upper = fit.band(0.95)
    >>> ax = fit.plot()
    """

    def __init__(
        self,
        lags: ArrayLike | Mapping[Hashable, ArrayLike],
        estimator: LinearModel | None = None,
        fs: float | None = None,
        noise: str | int = "auto",
        *,
        controls: Sequence[Hashable] = (),
        sets: Mapping[Hashable, Sequence[Hashable]] | None = None,
        baseline: str = "shared",
    ) -> None:
        self.lags = lags
        self.estimator = estimator
        self.fs = fs
        self.noise = noise
        self.controls = controls
        self.sets = sets
        self.baseline = baseline

    def fit(self, x: Any, y: Any) -> Self:
        """Fit to an input and an output, with time along axis 0.

        Each is an array or a data frame, or a list of them with one per trial.
        """
        lags = all_lags(self.lags)
        inputs, outputs = read_pair(x, y, reach_of(lags))
        layout = read_layout(self.lags, inputs.names, self.controls, self.sets)
        estimator, noise = self._estimator(), read_noise(self.noise)
        designs = lagged_designs(
            inputs, outputs, layout, estimator.fit_intercept, self.baseline == "trial"
        )
        with progress(len(outputs.names), "output"):
            fitted = report(estimator, designs, noise, inputs, outputs)
        self.estimator_, self.lags_, self._fit = estimator, lags, fitted
        self._layout, self._inputs, self._outputs = layout, inputs.names, outputs.names

        # Each weight that is not a control's has a place among the inputs and the lags.
        channels, own = columns_of([term for term in layout if not term.control])
        self._lagged, place = np.unique(channels, return_inverse=True)
        order = np.argsort(lags)
        self._places = place * len(lags) + order[np.searchsorted(lags[order], own)]
        everything = len(self._lagged) == len(inputs.names)
        self._shape = (*(inputs.shape if everything else self._lagged.shape), len(lags))

        def per_output(values: Any) -> Any:
            return values.reshape(outputs.shape + values.shape[1:])[()]

        self.coef_ = per_output(self._arranged(fitted.coef[:, : len(own)]))
        self.predictive_coef_ = per_output(self._arranged(fitted.predictive[:, : len(own)]))
        self.control_coef_ = per_output(fitted.coef[:, len(own) :])
        self.intercept_, self.baseline_ = per_output(fitted.intercept), per_output(fitted.baselines)
        self.n_rows_, self.noise_order_ = per_output(fitted.rows), per_output(fitted.orders)
        self.noise_coef_ = per_output(fitted.noise_coef)
        return self

    def predict(self, x: Any) -> Array | list[Array]:
        """The output for an input, of the same length: NaN where the window is incomplete."""
        check_is_fitted(self)
        inputs = read_series(x, "x", reach_of(self.lags_))
        return inputs.split(self._predict(inputs).reshape(-1, *np.shape(self.intercept_)))

    def score(self, x: Any, y: Any, sample_weight: None = None) -> float:
        """R² over the samples that have a complete window, averaged over the targets.

        With ``baseline="trial"``, each trial's mean is first taken from output and prediction.
        """
        if sample_weight is not None:
            raise ValueError("A filter takes no sample_weight. Set the samples to ignore to NaN.")
        return float(np.mean([r2_score(*pair) for pair in self._compared(x, y)]))

    def held_out(self, x: Any, y: Any, cv: int = 5) -> pd.DataFrame:
        """How well a filter with these settings predicts samples that it was not fitted to.

        The recording is cut into ``cv`` contiguous blocks, between trials if there are enough.
        Each block is predicted by a fit to the others. This filter need not have been fitted.

        Returns
        -------
        DataFrame
            A row per output, with ``r2`` and Pearson's ``r`` over all the blocks.

        Examples
        --------
        >>> x, y = cp.datasets.make_filtered([1, 0.5], n=5000, smoothing=0, noise=0.5, rng=0)
        >>> cp.LinearFilter(range(2)).held_out(x, y).round(1)
                 r2    r
        output
        0       0.8  0.9
        """
        return self._study(x, y, cv).scores()

    def contributions(self, x: Any, y: Any, cv: int = 5) -> pd.DataFrame:
        """What each set of inputs, and each input in no set, adds to the held-out R².

        The blocks are those of ``held_out``. The controls are in every fit.

        Returns
        -------
        DataFrame
            A row per set, or per output and set. ``alone`` is what the set adds to the controls,
            and ``unique`` is what it adds to the controls and all the other sets.
        """
        return self._study(x, y, cv).contributions()

    def _estimator(self) -> LinearModel:
        """A fresh estimator, once the settings that need no data have been checked."""
        if self.fs is not None and not check_number(self.fs, "fs"):
            raise ValueError("fs must be a positive sampling rate; got 0.")
        if not isinstance(self.estimator, LinearModel | None):
            raise TypeError(
                "estimator must be one of companion's, such as cp.OLS() or cp.RidgeRegression(); "
                f"got {self.estimator!r}. Fit any other to cp.lag_matrix(x, lags)."
            )
        estimator = SmoothRegression() if self.estimator is None else clone(self.estimator)
        if len(getattr(estimator, "controls", None) or ()):
            raise ValueError("Give controls to LinearFilter, and not to its estimator.")
        if self.baseline not in ("shared", "trial"):
            raise ValueError(f"baseline must be 'shared' or 'trial'; got {self.baseline!r}.")
        if self.baseline == "trial" and not estimator.fit_intercept:
            raise ValueError("baseline='trial' fits intercepts, so it needs fit_intercept=True.")
        return estimator

    def _study(self, x: Any, y: Any, cv: int) -> _held_out.Study:
        inputs, outputs = read_pair(x, y, reach_of(all_lags(self.lags)))
        layout = read_layout(self.lags, inputs.names, self.controls, self.sets)
        settings = self._estimator(), read_noise(self.noise), self.baseline == "trial"
        return _held_out.Study(inputs, outputs, layout, *settings, cv)

    def _predict(self, inputs: Series) -> Array:
        """Predictions (samples, targets) for the trials laid end to end."""
        _check_channels(inputs, self._inputs, "x")
        return predictions(inputs, self._layout, self._fit.predictive) + self._fit.level

    def _compared(self, x: Any, y: Any) -> list[tuple[Array, Array]]:
        """Each target and its prediction, wherever both exist."""
        check_is_fitted(self)
        inputs, outputs = read_pair(x, y, reach_of(self.lags_))
        predicted = self._predict(inputs)
        _check_channels(outputs, self._outputs, "y")
        if np.isnan(outputs.values + predicted).all(axis=0).any():
            raise ValueError(
                "There is nothing to score: y has no value where x has a complete window for "
                f"lags {self.lags_.min()} to {self.lags_.max()}. Use a longer stretch."
            )
        return _held_out.compared(outputs, predicted, self.baseline == "trial")


def filter_mse(fitted: LinearFilter, x: Any, y: Any) -> float:
    """Minus the mean squared error over complete windows, averaged over the targets.

    Pass it as ``scoring=`` to scikit-learn's model selection, which takes greater as better.

    Examples
    --------
    >>> from sklearn.model_selection import TimeSeriesSplit, cross_val_score
    >>> x, y = cp.datasets.make_filtered([1, 0.5], n=20_000, noise=0.1, rng=0)
    >>> model = cp.LinearFilter(range(2), cp.OLS())
    >>> cross_val_score(model, x, y, cv=TimeSeriesSplit(3), scoring=cp.filter_mse).round(2)
    array([-0.01, -0.01, -0.01])
    """
    return -float(np.mean([np.mean((a - b) ** 2) for a, b in fitted._compared(x, y)]))


def _check_channels(series: Series, fitted: Any, argument: str) -> None:
    if len(series.names) != len(fitted):
        raise ValueError(
            f"{argument} has {len(series.names):,} channel(s), but the filter was fitted with "
            f"{len(fitted):,}. The expected shape is (samples, {len(fitted)}), with time first."
        )
    if len(fitted) > 1:
        check_same_columns(series.names, fitted, argument)
