from concurrent.futures import ThreadPoolExecutor
from threading import Barrier, Event, active_count, get_ident

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.signal import lfilter
from threadpoolctl import threadpool_info, threadpool_limits

import companion as cp
from companion._threads import one_scipy_thread, side_by_side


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


def all_threads():
    return [pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"]


def test_wide_jobs_run_at_once_and_in_order_while_blas_has_one_thread():
    both = Barrier(2, timeout=30)

    def job(item):
        both.wait()
        return item, all_threads()

    with threadpool_limits(2), one_scipy_thread():
        assert side_by_side(job, range(4), 4, 1000) == [(j, [1, 1]) for j in range(4)]


@pytest.mark.parametrize(("threads", "columns"), [(1, 1000), (2, 50), (2, 8000)])
def test_jobs_stay_in_the_callers_thread_if_limited_or_narrow_or_huge(threads, columns):
    with threadpool_limits(threads):
        assert side_by_side(lambda _: get_ident(), range(3), 3, columns) == [get_ident()] * 3


@pytest.mark.parametrize("error", [KeyboardInterrupt, MemoryError])
def test_a_job_that_fails_leaves_no_thread_and_no_limit_behind(error):
    def job(item):
        raise error

    with threadpool_limits(2):
        before = active_count(), all_threads()
        with pytest.raises(error):
            side_by_side(job, range(50), 50, 1000)
        assert (active_count(), all_threads()) == before


def test_a_filter_is_the_same_in_one_thread_and_in_two(rng):
    x, noise = rng.standard_normal((2, 4000, 10))
    y = x[:, :5] + np.column_stack([noise[:, :2], lfilter([1], [1, -0.7], noise[:, 2:5], axis=0)])
    fits = []
    for threads in 1, 2:
        with threadpool_limits(threads):
            fits.append(cp.LinearFilter(range(40), sets={"all": range(10)}).fit(x, y))
    assert (fits[0].noise_order_ > 0).tolist() == [False, False, True, True, True]
    assert_allclose(fits[0].coef_, fits[1].coef_, atol=1e-7)
    assert_allclose(fits[0].band(), fits[1].band(), atol=1e-7)
