"""Whether the response passes an end of the window, and the wider window to fit if it does.

What lies outside the lags is not noise, since it is correlated with what lies inside. One rule
decides: add a few lags beyond an end, and if they improve the fit by more than chance, move the end
out by half a window and ask again. Lags that reach into the future must also make the weights
smaller. A real response there relieves the other lags, whereas feedback from the output only adds
weight.
"""

import numpy as np

from companion._design import LaggedDesign
from companion._design.lagged import Lagged
from companion._design.runs import Runs
from companion._limits import MAX_ENTRIES
from companion._types import Indices, Mask
from companion.filters._layout import complete_rows

#: How many lags are tried beyond each end. The nearest ones carry most of what lies farther out.
#: After a long window they are spread over an eighth of it, or its last lags could imitate them.
_PROBE = 8
#: A window is widened to at most twice the columns that were asked for, or to this many.
_FEW_COLUMNS = 512


def probe_of(design: LaggedDesign) -> LaggedDesign:
    """The design with a few more lags at both ends, as far as there are rows for them."""
    return _extended(design, np.ones(2, dtype=bool), _PROBE, design, spread=True) or design


def widened(design: LaggedDesign, ends: Mask, asked: LaggedDesign) -> LaggedDesign | None:
    """The design with half a window more at those ends, or None if there is no room."""
    longest = max(len(own.lags) for own in design.inputs)
    return _extended(design, ends, max(longest // 2, 2 * _PROBE), asked)


def outside(wide: LaggedDesign, narrow: LaggedDesign) -> Indices:
    """How many steps each column lies beyond the narrow window: negative before it, 0 within."""
    steps = []
    for own, inner in zip(wide.inputs, narrow.inputs, strict=True):
        beyond = own.lags - np.clip(own.lags, inner.lags.min(), inner.lags.max())
        steps += [beyond // _step(inner.lags)] * len(own.channels)
    return np.concatenate(steps)


def starts_at_present(design: LaggedDesign) -> bool:
    """Whether some input's first lag is 0 or 1, so that earlier ones reach into the future."""
    return any(own.lags.min() in (0, 1) and not own.control for own in design.inputs)


def _extended(
    design: LaggedDesign, ends: Mask, count: int, asked: LaggedDesign, spread: bool = False
) -> LaggedDesign | None:
    """Add up to ``count`` lags at those ends, keeping half the rows, and two for each column."""
    recording = design.recording
    while count:
        inputs = [
            _with_more_lags(own, ends[0] * count, ends[1] * count, spread) for own in design.inputs
        ]
        p = sum(len(own.channels) * len(own.lags) for own in inputs)
        if design.p < p <= max(2 * asked.p, _FEW_COLUMNS) and 3 * p**2 <= MAX_ENTRIES:
            complete = complete_rows(recording.x, inputs, recording.bounds)
            runs = Runs.where(complete & ~np.isnan(recording.y[:, 0]))
            if len(runs) >= max(asked.rows / 2, 2 * p):
                return design.remade(inputs, runs)
        count //= 2
    return None


def _with_more_lags(own: Lagged, before: int, after: int, spread: bool) -> Lagged:
    if own.control:
        return own
    first, step = own.lags.min(), _step(own.lags)
    early, late = first - step * np.arange(before, 0, -1), np.arange(1, after + 1)
    if spread:
        late = np.maximum(
            late, np.geomspace(1, max(len(own.lags) // _PROBE, 1), after).round().astype(np.intp)
        )
    early = early[early > 0] if first > 1 else early  # the present is passed by a test of its own
    return own._replace(lags=np.concatenate([early, own.lags, own.lags.max() + step * late]))


def _step(lags: Indices) -> int:
    return max(int(np.gcd.reduce(lags - lags[0])), 1)
