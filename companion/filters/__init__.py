"""Linear filters between time series (chapters 9 to 13)."""

from companion.filters._filter import LinearFilter, filter_mse
from companion.filters._fourier import fourier_filter
from companion.filters._grid import event_input, on_grid
from companion.filters._lags import lag_matrix

__all__ = ["LinearFilter", "event_input", "filter_mse", "fourier_filter", "lag_matrix", "on_grid"]
