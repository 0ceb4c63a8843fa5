"""Estimate a filter from the Fourier transforms of its input and output."""

from typing import Any, Literal

import numpy as np
from scipy import fft

from companion._design.lagged import LaggedDesign
from companion._design.runs import Runs
from companion._design.welch import cross_spectra
from companion._limits import require_room
from companion._solvers.wiener import wiener
from companion._types import EPS, Array, Indices
from companion._validation import check_number, listed
from companion._warnings import NotUniqueWarning, warn
from companion.filters._lags import reach_of, read_lags
from companion.filters._layout import lagged_designs, read_layout
from companion.filters._series import Series, read_pair

_CURE = "Use fewer lags, or LinearFilter, which needs only complete windows."


def fourier_filter(
    x: Any,
    y: Any,
    lags: Any,
    *,
    method: Literal["cross-spectral", "quotient"] = "cross-spectral",
    alpha: float | Literal["auto"] = "auto",
) -> Array:
    """Solve ``(Sₓ(f) + alpha)·H(f) = Sᵧₓ(f)`` for the filter h whose transform is H.

    The spectra are Welch's, of y and of inputs scaled to unit variance, so neither units nor
    means matter. With several inputs, Sₓ is the matrix of their cross-spectra. The filter is
    held to zero outside ``lags``: the two sides' inverse transforms are equated at those lags
    alone, which keeps a sharp onset that division at each frequency would blur.

    Tapering makes this an approximation to ridge regression on the lags. It is close when the
    unbroken stretches are ten or more times as long as the span of the lags. It warns when
    they are under about four times as long, and leaves out those under twice as long.
    ``LinearFilter`` is exact on stretches of any length. If an input drifts like a random walk,
    both series are differenced first, and ``alpha`` refers to the spectrum of the steps.

    Parameters
    ----------
    x, y : array or pandas object of shape (samples,) or (samples, channels), or lists of them
        The input and output, as for ``LinearFilter``: a list holds trials and NaN marks gaps.
    lags : sequence of int
        The lags k of ``y[t] = b + Σₖ h[k]·x[t − k]``. A positive lag looks into the past.
    method : "cross-spectral" or "quotient"
        ``"quotient"`` is the plain ``H = Fᵧ/Fₓ`` of one unbroken input, for teaching. It takes the
        convolution to be circular, and fails on smooth input even when there is no noise.
    alpha : float or "auto"
        A positive floor under the input's spectrum, as a share of its mean power. By default it
        is, for each target, the highest whose generalised cross-validation score is within
        chance of the best. The quotient takes none.

    Returns
    -------
    ndarray of shape ``y.shape[1:] + x.shape[1:] + (n_lags,)``

    Examples
    --------
    >>> h = cp.datasets.damped_cosine()
    >>> x, y = cp.datasets.make_filtered(h, smoothing=3, rng=0)
    >>> for method in ["cross-spectral", "quotient"]:
    ...     estimate = cp.fourier_filter(x, y, range(60), method=method)
    ...     print(method, np.linalg.norm(estimate - h) < 0.1 * np.linalg.norm(h))
    cross-spectral True
    quotient False
    """
    shifts, floor = read_lags(lags), _read_alpha(alpha)
    if method not in ("cross-spectral", "quotient"):
        raise ValueError(f"method must be 'cross-spectral' or 'quotient'; got {method!r}.")
    inputs, outputs = read_pair(x, y, reach_of(shifts))
    if method == "quotient":
        if floor is not None:
            raise ValueError("The quotient takes no alpha. Use method='cross-spectral'.")
        filters = _quotient(inputs, outputs, shifts)
    else:
        p = len(inputs.names) * len(shifts)
        require_room(p, p, f"a filter of {p:,} weights", "Use fewer channels or lags.")
        filters = np.empty((len(outputs.names), len(inputs.names), len(shifts)))
        # Pairing y with x at the middle lag keeps every lag near the top of the tapers.
        middle = (shifts.min(keepdims=True) + shifts.max()) // 2
        layout = read_layout(middle, inputs.names)
        designs = lagged_designs(inputs, outputs, layout)
        if _drifts(designs[0][0], int(np.ptp(shifts)) + 1):
            designs = lagged_designs(_differenced(inputs), _differenced(outputs), layout)
        for pairs, targets in designs:
            filters[targets] = _cross_spectral(pairs, shifts, floor)
    return filters.reshape(*outputs.shape, *inputs.shape, len(shifts))


def _drifts(pairs: LaggedDesign, span: int) -> bool:
    """Whether some input wanders so far beside its steps that tapering would distort the filter.

    Over twelve spans, a random walk's mean squared change is twelve spans times that of one step.
    Half of that means a distortion of about 2%.
    """
    x, (starts, stops) = pairs.recording.x, pairs.unbroken()
    far = 12 * span
    long = stops - starts > far
    if not long.any():
        return False
    runs = Runs(starts[long] + far, stops[long])
    times = runs.times(np.arange(0, len(runs), len(runs) // 4096 + 1)) - pairs.lag_of[0]
    wander, step = (
        np.mean((x[times].astype(float) - x[times - lag]) ** 2, axis=0) for lag in (far, 1)
    )
    return bool((wander > 6 * span * step).any())


def _differenced(series: Series) -> Series:
    """The steps of a series. The same filter maps the input's steps to the output's."""
    steps = np.diff(series.values.astype(float), axis=0, prepend=np.nan)
    steps[series.bounds[:-1]] = np.nan
    return series._replace(values=steps)


def _read_alpha(alpha: object) -> float | None:
    if isinstance(alpha, str):
        if alpha == "auto":
            return None
    elif floor := check_number(alpha, "alpha"):
        return floor
    raise ValueError(f"alpha must be a positive number or 'auto'; got {alpha!r}.")


def _cross_spectral(pairs: LaggedDesign, lags: Indices, alpha: float | None) -> Array:
    """The filters (targets, channels, lags), from the design at the middle lag alone."""
    recording, middle, span = pairs.recording, int(pairs.lag_of[0]), int(np.ptp(lags)) + 1
    runs = _long_stretches(pairs, span)
    spectra = cross_spectra(recording, runs, middle, span)
    if spectra.overlap[span // 2] < 0.9:
        warn(
            f"The unbroken stretches of x and y are short beside the {span:,} samples that the "
            f"lags span, so tapering distorts the filter. {_CURE}"
        )
    deviation = np.sqrt(fft.irfft(np.einsum("fcc->cf", spectra.xx), spectra.size)[:, 0])
    varies = deviation > recording.eps * abs(spectra.x_mean)
    if not varies.all():
        names = listed([recording.names[c] for c in np.flatnonzero(~varies).tolist()])
        warn(
            f"These channels of x are constant: {names}. Their filters are not identified, and "
            "are returned as zero.",
            NotUniqueWarning,
        )
    scale = varies / np.where(varies, deviation, 1)
    return wiener(spectra, lags - middle, scale, alpha)


def _long_stretches(pairs: LaggedDesign, span: int) -> Runs:
    """The stretches with no gap or change of trial that are long enough to taper."""
    runs, (starts, stops) = pairs.runs, pairs.unbroken()
    long = stops - starts >= 2 * span
    kept = Runs(starts[long], stops[long])
    need = f"A spectral estimate needs unbroken stretches of at least {2 * span:,} samples"
    if not len(kept):
        raise ValueError(f"{need}, and the longest in x and y has {max(stops - starts):,}. {_CURE}")
    if 2 * len(kept) < len(runs):
        warn(f"{need}, which leaves {len(kept):,} of the {len(runs):,} in x and y. {_CURE}")
    return kept


def _quotient(inputs: Series, outputs: Series, lags: Indices) -> Array:
    """The inverse transform of Y/X at the lags, with the shape (targets, lags)."""
    x, y = (np.asarray(series.values, dtype=float) for series in (inputs, outputs))
    if x.shape[1] > 1 or len(inputs.bounds) > 2 or np.isnan(x).any() or np.isnan(y).any():
        raise ValueError(
            "The quotient needs x to be one channel, in one trial, with no NaN in x or y. Use "
            "method='cross-spectral', which takes several channels, trials and gaps."
        )
    if np.ptp(lags) >= len(x):
        raise ValueError(f"lags span more than the {len(x):,} samples of x. Use fewer lags.")
    below, above = fft.rfft(x, axis=0), fft.rfft(y, axis=0)
    absent = abs(below[:, 0]) <= 8 * EPS * np.linalg.norm(x)
    if absent.any():
        warn(
            f"x has no power at {absent.sum():,} of its {len(absent):,} frequencies, where the "
            "quotient is undefined. It was set to zero there.",
            NotUniqueWarning,
        )
        below[absent] = np.inf
    return fft.irfft(above / below, len(x), axis=0)[lags % len(x)].T
