"""Correlation and convolution over a short span of lags, by FFTs of overlapping frames."""

from typing import TypeAlias

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from scipy import fft

from companion._types import Array

Spectra: TypeAlias = NDArray[np.complex128]

#: For so few channels, a matrix product at each frequency does not repay its copying.
_FEW = 2
#: Transforming a series costs about as much as this many dot products with it.
_DOTS = 30


def correlate(x: Array, series: Array, span: int) -> Array:
    """The same as ``Frames(x, span).correlate(series)``, but by dot products if there are few."""
    if len(x) * len(series) * span > _DOTS * (len(x) + len(series)):
        return Frames(x, span).correlate(series)
    return np.array([[np.correlate(own, other)[::-1] for other in series] for own in x]).mT


class Frames:
    """The spectra of a stretch x (channels, samples), for windows of ``span`` samples.

    Output position i goes with the window ``x[:, i : i + span]``, and delay d with its sample
    ``x[:, i + span − 1 − d]``. There are ``samples − span + 1`` positions.
    """

    def __init__(self, x: Array, span: int) -> None:
        self.span, self.length = span, x.shape[1] - span + 1
        self.size = fft.next_fast_len(min(max(8 * span, 256), x.shape[1]), real=True)
        self.hop = self.size - span + 1
        self.count = -(-self.length // self.hop)
        padded = np.zeros((len(x), self.count * self.hop + span - 1))
        padded[:, : x.shape[1]] = x
        self._spectra = fft.rfft(sliding_window_view(padded, self.size, axis=1)[:, :: self.hop])

    def correlate(self, series: Array) -> Array:
        """``Σᵢ series[s, i]·x[c, i + span − 1 − d]``, with the shape (channels, span, series)."""
        frames, whole = np.zeros((len(series), self.count, self.size)), (self.count - 1) * self.hop
        frames[:, :-1, : self.hop] = series[:, :whole].reshape(len(series), -1, self.hop)
        frames[:, -1, : self.length - whole] = series[:, whole:]
        products = frame_sums(self._spectra, fft.rfft(frames))
        return fft.irfft(products, self.size, axis=0)[self.span - 1 :: -1].transpose(1, 0, 2)

    def convolve(self, filters: Array) -> Array:
        """``Σ filters[s, c, d]·x[c, i + span − 1 − d]``, with the shape (series, positions)."""
        gains = fft.rfft(filters, self.size)
        if filters.shape[1] == 1:
            outputs = gains * self._spectra[0]
        else:
            outputs = (_by_frequency(gains) @ _by_frequency(self._spectra)).transpose(1, 2, 0)
        frames = fft.irfft(outputs, self.size)
        return frames[:, :, self.span - 1 :].reshape(len(filters), -1)[:, : self.length]


def frame_sums(left: Spectra, right: Spectra) -> Spectra:
    """``Σ left[a, frame, f]·conj(right[b, frame, f])`` over frames, with the shape (f, a, b)."""
    if min(len(left), len(right)) <= _FEW:
        return (
            np.array([(own.conj() * right).sum(axis=1) for own in left]).conj().transpose(2, 0, 1)
        )
    return _by_frequency(left) @ _by_frequency(right.conj()).mT


def _by_frequency(spectra: Spectra) -> Spectra:
    """Frequency first, so that sums over frames or channels are matrix products."""
    return np.ascontiguousarray(spectra.transpose(2, 0, 1))
