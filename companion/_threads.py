"""Hold SciPy's BLAS to one thread while a fit runs.

The wheels of NumPy and SciPy each bring a BLAS, whose threads spin for a while after every call. A
solver that alternates between the two then runs several times slower than on one core. NumPy makes
the passes over the rows and keeps its threads. Where the two share one BLAS, nothing is held.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from threading import Lock

import scipy.linalg
from threadpoolctl import ThreadpoolController

_lock = Lock()


@contextmanager
def one_scipy_thread() -> Iterator[None]:
    """Only the thread that sets a limit can lift it, so one fit at a time holds it, for all."""
    if not _lock.acquire(blocking=False):
        yield
        return
    try:
        with _scipy_blas().limit(limits=1):
            yield
    finally:
        _lock.release()


@cache
def _scipy_blas() -> ThreadpoolController:
    home, pools = str(Path(scipy.__file__).resolve().parent), ThreadpoolController()
    paths = [pool["filepath"] for pool in pools.info()]
    return pools.select(filepath=[path for path in paths if path.startswith(home)])
