"""Cross-spectra by Welch's method: products of the transforms of tapered, overlapping segments."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft

from companion._design.fft import Spectra, frame_sums
from companion._design.lagged import Recording
from companion._design.runs import Runs
from companion._limits import require_room
from companion._types import Array, Indices

#: A taper blurs a filter by about (span/length)², so segments are this many spans long.
_SPANS = 32


class CrossSpectra(NamedTuple):
    """Spectra at ``size//2 + 1`` frequencies, scaled to average to a variance or covariance."""

    size: int
    xx: Spectra  # (frequencies, channels, channels)
    xy: Spectra  # (frequencies, channels, targets)
    yy: Array  # (targets,) the variances
    x_mean: Array  # (channels,)
    overlap: Array  # (size,) the share of the tapers' weight that survives each shift
    samples: float  # how many untapered samples would be about as informative


def cross_spectra(recording: Recording, runs: Runs, delay: int, span: int) -> CrossSpectra:
    """The spectra of ``x[t − delay]`` and ``y[t]``, less their means, over the times in runs.

    Segments are padded with zeros, so that no shift within ``span`` wraps round.
    """
    longest = max(_SPANS * span, 256)
    starts, lengths = _segments(runs, longest)
    size = fft.next_fast_len(int(lengths.max()) + span, real=True)
    channels, targets, count = recording.x.shape[1], recording.y.shape[1], size // 2 + 1
    width = channels + targets
    require_room(2 * count, channels * width, "the cross-spectrum", "Use fewer channels or lags.")
    batch = int(np.clip(2**21 // (size * width), 1, max(2**17 // (size * width), 16)))

    def batches(length: int) -> Iterator[Array]:
        """The segments of one length, about the origin and padded: (series, segments, size)."""
        own = starts[lengths == length]
        x, y = (sliding_window_view(side.T, length, axis=1) for side in (recording.x, recording.y))
        padded = np.zeros((width, min(batch, len(own)), size))
        for first in range(0, len(own), batch):
            some = own[first : first + batch]
            samples, level = padded[:, : len(some), :length], origin[:, None, None]
            np.subtract(x[:, some - delay], level[:channels], out=samples[:channels])
            np.subtract(y[:, some], level[channels:], out=samples[channels:])
            yield padded[:, : len(some)]

    distinct, counts = np.unique(lengths, return_counts=True)
    origin = np.append(recording.x[starts[0] - delay], recording.y[starts[0]]).astype(float)
    sums, energy = np.zeros(width), 0.0
    for length, number in zip(distinct, counts, strict=True):
        weights = _taper(length) ** 2
        sums += sum((samples[..., :length] @ weights).sum(axis=1) for samples in batches(length))
        energy += number * weights.sum()
    origin += sums / energy

    products = np.zeros((count, channels, width), dtype=complex)
    yy, taper_power = np.zeros(targets), np.zeros(count)
    for length, number in zip(distinct, counts, strict=True):
        taper = _taper(length)
        taper_power += number * abs(fft.rfft(taper, size)) ** 2
        for samples in batches(length):
            samples[..., :length] *= taper
            spectra = fft.rfft(samples)
            products += frame_sums(spectra, spectra[:channels]).transpose(0, 2, 1)
            yy += np.vecdot(samples[channels:], samples[channels:]).sum(axis=1)
    products /= energy
    xx, xy = products[:, :, :channels], products[:, :, channels:]
    overlap = fft.irfft(taper_power / energy, size)
    # A lone taper v keeps (Σv²)²/Σv⁴ = 18/35 of its samples; overlapping ones lose only the ends.
    effective = len(runs) - 17 / 35 * np.minimum(runs.stops - runs.starts, longest).sum()
    return CrossSpectra(size, xx, xy, yy / energy, origin[:channels], overlap, effective)


def _taper(length: int) -> Array:
    return np.sin(np.pi * (np.arange(length) + 0.5) / length) ** 2


def _segments(runs: Runs, longest: int) -> tuple[Indices, Indices]:
    """The starts and lengths of segments that cover each run and overlap by about two thirds."""
    whole = runs.stops - runs.starts
    lengths = np.minimum(whole, longest)
    hops = -(-3 * (whole - lengths) // lengths)
    numbered = Runs(np.zeros_like(hops), hops + 1)
    run, number = (
        np.repeat(np.arange(len(hops)), hops + 1),
        numbered.times(np.arange(len(numbered))),
    )
    offsets = number * (whole - lengths)[run] // np.maximum(hops, 1)[run]
    return runs.starts[run] + offsets, lengths[run]
