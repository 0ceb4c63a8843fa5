"""Share the cores among BLAS's threads and ours, and leave the process as it was.

The wheels of NumPy and SciPy each bring a BLAS, whose threads spin for a while after every call. A
solver that alternates between the two then runs several times slower than on one core. So SciPy's
is held to one thread while a fit runs. Where the two share one BLAS, nothing is held.

BLAS gains little from a second thread on a matrix of a thousand columns. A fit with several such
targets does better to give each thread a target of its own.
"""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import copy_context
from functools import cache
from pathlib import Path
from threading import Lock
from typing import TypeVar

import scipy.linalg
from threadpoolctl import ThreadpoolController

from companion._limits import MAX_ENTRIES

Item = TypeVar("Item")
Result = TypeVar("Result")

#: With fewer columns, a target's time goes to Python, which runs in one thread at a time.
_WIDE = 400
#: Even with more, about a quarter of it does, so further threads would only wait.
_MOST_WORKERS = 4
_scipy_lock, _workers_lock = Lock(), Lock()


@contextmanager
def one_scipy_thread() -> Iterator[None]:
    """Hold SciPy's BLAS to one thread."""
    with _one_thread(_blas(scipys=True), _scipy_lock):
        yield


def side_by_side(
    job: Callable[[Item], Result], items: Iterable[Item], count: int, columns: int
) -> list[Result]:
    """Do a job on ``count`` problems of so many columns, in as many threads as BLAS may use."""
    room = MAX_ENTRIES // (8 * columns**2)  # a job holds up to eight matrices
    if (workers := min(count, room, _MOST_WORKERS)) > 1 and columns >= _WIDE:
        workers = min(
            workers, max((pool["num_threads"] for pool in _blas(scipys=False).info()), default=1)
        )
        if workers > 1:
            context = copy_context()
            with (
                _one_thread(_blas(scipys=False), _workers_lock),
                ThreadPoolExecutor(workers) as pool,
            ):
                return list(pool.map(lambda item: context.copy().run(job, item), items))
    return list(map(job, items))


@contextmanager
def _one_thread(pools: ThreadpoolController, lock: Lock) -> Iterator[None]:
    """Only the thread that sets a limit can lift it, so one fit at a time holds it, for all."""
    if not lock.acquire(blocking=False):
        yield
        return
    try:
        with pools.limit(limits=1):
            yield
    finally:
        lock.release()


@cache
def _blas(scipys: bool) -> ThreadpoolController:
    """SciPy's own BLAS, or every other."""
    home = str(Path(scipy.__file__).resolve().parent)
    pools = ThreadpoolController().select(user_api="blas")
    paths = [pool["filepath"] for pool in pools.info()]
    return pools.select(filepath=[path for path in paths if path.startswith(home) == scipys])
