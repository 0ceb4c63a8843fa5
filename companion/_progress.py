"""A progress bar that appears only once a fit has run for a few seconds."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from tqdm import tqdm

_PATIENCE = 3  # seconds
_bar: ContextVar[tqdm | None] = ContextVar("bar", default=None)


class _Bar(tqdm):
    monitor_interval = 0  # so that no thread outlives the fit


@contextmanager
def progress(total: int, unit: str) -> Iterator[None]:
    """Count the calls to ``advance`` towards a total. Inside another bar, count towards that."""
    if _bar.get() is not None:
        yield
        return
    with _Bar(
        total=total,
        unit=unit,
        desc="Fitting",
        delay=_PATIENCE,
        leave=False,
        miniters=0,
        smoothing=0,
    ) as bar:
        token = _bar.set(bar)
        try:
            yield
        finally:
            _bar.reset(token)


def advance(steps: int = 1) -> None:
    """Move the bar on, if there is one. With no steps, just show that the fit is alive."""
    if (bar := _bar.get()) is not None:
        bar.update(steps)
