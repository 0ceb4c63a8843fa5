from concurrent.futures import ThreadPoolExecutor
from threading import Event

import numpy as np
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

import companion as cp


def scipy_threads():
    return [pool["num_threads"] for pool in threadpool_info() if "scipy.libs" in pool["filepath"]]


pytestmark = pytest.mark.skipif(not scipy_threads(), reason="SciPy has no BLAS of its own here")


def fit(during):
    """Fit a model that calls a function from inside its solver."""
    return cp.BasisRegression(lambda at: during() or np.eye(2)).fit(np.eye(4, 2), np.arange(4))


def test_overlapping_fits_from_two_threads_leave_the_limit_as_it_was():
    first_in, second_in, seen = Event(), Event(), []

    def first():
        seen.extend(scipy_threads())
        first_in.set()
        assert second_in.wait(30)

    def second():  # which starts under the first one's limit, and ends after it
        second_in.set()
        earlier.result(30)

    before = scipy_threads()
    with ThreadPoolExecutor(2) as pool:
        earlier = pool.submit(fit, first)
        assert first_in.wait(30)
        pool.submit(fit, second).result(30)
        assert (seen, scipy_threads()) == ([1], before)


def test_an_interrupted_fit_lifts_the_limit():
    seen = []

    def interrupt():
        raise KeyboardInterrupt

    with threadpool_limits(2):
        with pytest.raises(KeyboardInterrupt):
            fit(interrupt)
        assert scipy_threads() == [2]
        fit(lambda: seen.extend(scipy_threads()))
    assert seen == [1]
