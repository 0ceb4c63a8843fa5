import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from threadpoolctl import threadpool_info, threadpool_limits

import companion as cp


def pools():
    return {p["filepath"]: p["num_threads"] for p in threadpool_info() if p["user_api"] == "blas"}


def test_fits_from_several_threads_agree_and_leave_the_process_as_it_was(rng):
    x, y = rng.standard_normal((2, 3000))
    seen = []

    def basis(lags):
        seen.append(pools())  # from inside a fit
        return np.eye(len(lags))

    def fit(estimator):
        return cp.LinearFilter(range(40), estimator).fit(x, y).coef_

    models = [None, cp.BasisRegression(basis)] * 4
    with threadpool_limits(2):
        before, threads = pools(), threading.active_count()
        with ThreadPoolExecutor(4) as pool:
            results = list(pool.map(fit, models))
        np.testing.assert_allclose(results, [fit(model) for model in models], atol=1e-12)
        assert all(info == before for info in [*seen, pools()])
        assert threading.active_count() == threads
