"""Correlation and convolution, against explicit windows."""

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view
from numpy.testing import assert_allclose

from companion._design.fft import Frames, correlate


@pytest.mark.parametrize("span", [1, 7, 90])
@pytest.mark.parametrize(("channels", "count"), [(1, 1), (1, 4), (2, 3), (5, 1), (4, 6)])
def test_every_route_gives_the_sums_over_windows(rng, channels, count, span):
    x, filters = rng.standard_normal((channels, 2000)), rng.standard_normal((count, channels, span))
    windows = sliding_window_view(x, span, axis=1)[:, :, ::-1]
    series = rng.standard_normal((count, windows.shape[1]))
    products = np.einsum("cid,si->cds", windows, series)
    assert_allclose(correlate(x, series, span), products, atol=1e-10)
    assert_allclose(Frames(x, span).correlate(series), products, atol=1e-10)
    outputs = np.einsum("cid,scd->si", windows, filters)
    assert_allclose(Frames(x, span).convolve(filters), outputs, atol=1e-11)
