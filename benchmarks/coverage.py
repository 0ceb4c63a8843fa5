"""How often 95% intervals cover the true weight, for each kind of table on its own.

Every table has a true first weight of zero, and the interval of that weight is the one counted.
Least squares is linear, so any other true weights would give the same coverage.
"""

import warnings
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np
import statsmodels.api as sm
from numpy.random import Generator
from scipy.signal import lfilter

import companion as cp
from benchmarks import data
from benchmarks.race import Race, print_table
from benchmarks.tables import title
from companion._types import Array, Indices

SEEDS = 500
LOG_GDP = np.log(sm.datasets.macrodata.load_pandas().data["realgdp"].to_numpy())


class Sample(NamedTuple):
    """A table whose target owes nothing to its first column."""

    X: Array
    y: Array
    groups: Indices | None = None


def autoregression(rng: Generator, shape: int | tuple[int, int], *poles: float) -> Array:
    """Series along the first axis, of which a run-in of 300 steps has been dropped."""
    n, *columns = np.atleast_1d(shape)
    shocks = rng.standard_normal((n + 300, *columns))
    return lfilter([1], [1, *-np.array(poles)], shocks, axis=0)[300:]


def series(rng: Generator, n: int, *poles: float) -> Sample:
    """Three columns and the noise, all from one autoregression."""
    return Sample(autoregression(rng, (n, 3), *poles), autoregression(rng, n, *poles))


def unequal(rng: Generator, n: int, skewed: bool = False) -> Sample:
    """Noise whose spread is the size of the first column."""
    X = rng.lognormal(size=(n, 3)) if skewed else rng.standard_normal((n, 3))
    return Sample(X, X[:, 0] * rng.standard_normal(n))


def one_far_row(rng: Generator, distance: float) -> Sample:
    """One row in 100 lies far out along the first column, and has three times the noise."""
    X, y = rng.standard_normal((100, 3)), rng.standard_normal(100)
    X[0, 0], y[0] = distance, 3 * y[0]
    return Sample(X, y)


def clustered(rng: Generator, sizes: Indices, treated: int | None = None) -> Sample:
    """The first column is constant within each cluster, as is half the noise's variance."""
    groups = np.repeat(np.arange(len(sizes)), rng.permutation(sizes))
    X, (own, shared) = rng.standard_normal((len(groups), 3)), rng.standard_normal((2, len(sizes)))
    X[:, 0] = own[groups] if treated is None else groups < treated
    return Sample(X, shared[groups] + rng.standard_normal(len(groups)), groups)


def _unequal_series(rng: Generator) -> Sample:
    X, y, _ = series(rng, 200, 0.7)
    return Sample(X, y * abs(X[:, 0]))


def _blurred_series(rng: Generator) -> Sample:
    X, y, _ = series(rng, 200, 0.95)
    return Sample(X, y + 5 * rng.standard_normal(200))


def _waves(rng: Generator) -> Sample:
    X, y, _ = series(rng, 240, 0.3)
    waves = 2 * np.sin(np.pi * np.arange(240)[:, None] / 6 + rng.uniform(0, 2 * np.pi, 4))
    return Sample(X + waves[:, :3], y + waves[:, 3])


def _own_past(rng: Generator) -> Sample:
    y = autoregression(rng, 201, 0.9)
    return Sample(y[:-1, None], y[1:] - 0.9 * y[:-1])


Kinds = dict[str, Callable[[Generator], Sample]]

#: The kinds that were in view while the methods were chosen.
KINDS: Kinds = {
    "well-behaved, 30 rows": lambda rng: series(rng, 30),
    "well-behaved, 200 rows": lambda rng: series(rng, 200),
    "white noise, wandering columns": lambda rng: series(rng, 200, 1)._replace(
        y=rng.standard_normal(200)
    ),
    "unequal noise": lambda rng: unequal(rng, 200),
    "unequal noise, lognormal columns": lambda rng: unequal(rng, 200, skewed=True),
    "one noisy row, 10 sd out": lambda rng: one_far_row(rng, 10),
    "one noisy row, 30 sd out": lambda rng: one_far_row(rng, 30),
    "AR(0.5), 50 rows": lambda rng: series(rng, 50, 0.5),
    "AR(0.5)": lambda rng: series(rng, 200, 0.5),
    "AR(0.8)": lambda rng: series(rng, 200, 0.8),
    "AR(0.95)": lambda rng: series(rng, 200, 0.95),
    "random walks": lambda rng: series(rng, 200, 1),
    "random walks, 50 rows": lambda rng: series(rng, 50, 1),
    "two random walks against log GDP": lambda rng: Sample(
        autoregression(rng, (len(LOG_GDP), 2), 1), LOG_GDP
    ),
    "AR(0.95) under white noise": _blurred_series,
    "a cycle, AR(2)": lambda rng: series(rng, 200, 1.4, -0.8),
    "seasonal, AR(0.7) at lag 12": lambda rng: series(rng, 360, *[0] * 11, 0.7),
    "a yearly wave in both, at any phase": _waves,
    "AR(0.7) with unequal noise": _unequal_series,
    "the target's own past": _own_past,
    "0/1 target, a group of 8 in 200": lambda rng: Sample(
        1.0 * (np.arange(200)[:, None] % 25 == 0), 1.0 * (rng.random(200) < 0.2)
    ),
    "10 clusters": lambda rng: clustered(rng, np.full(10, 20)),
    "15 clusters": lambda rng: clustered(rng, np.full(15, 20)),
    "50 clusters": lambda rng: clustered(rng, np.full(50, 8)),
}


def _step(rng: Generator) -> Sample:
    X, y, _ = series(rng, 120, 0.8)
    X[:, 0] = np.arange(len(y)) >= len(y) // 2
    return Sample(X, y)


def _volatile(rng: Generator) -> Sample:
    spread = np.exp(autoregression(rng, 500, 0.95) / 5)
    return Sample(
        spread[:, None] * rng.standard_normal((500, 3)), spread * rng.standard_normal(500)
    )


def _long_memory(rng: Generator) -> Sample:
    kernel = np.cumprod(np.append(1, (np.arange(999) + 0.4) / np.arange(1, 1000)))
    both = lfilter(kernel, [1], rng.standard_normal((1000, 4)), axis=0)[-300:]
    return Sample(both[:, :3], both[:, 3])


def _overlapping(rng: Generator) -> Sample:
    sums = np.convolve(rng.standard_normal(311), np.ones(12), "valid")
    return Sample(autoregression(rng, (300, 3), 0.95), sums)


def _growing(rng: Generator) -> Sample:
    return Sample(autoregression(rng, (60, 2), 1), (4 + rng.standard_normal(60)).cumsum())


def _rare_group(rng: Generator) -> Sample:
    X, y, _ = series(rng, 200)
    X[:, 0] = np.arange(200) % 40 == 0
    return Sample(X, y * (1 + 3 * X[:, 0]))


def _regimes(rng: Generator) -> Sample:
    spells = (rng.random((300, 4)) < 0.03).cumsum(axis=0)
    both = np.take_along_axis(rng.standard_normal((301, 4)), spells, axis=0)
    both += rng.standard_normal((300, 4)) / 2
    return Sample(both[:, :3], both[:, 3])


def _weekdays(rng: Generator) -> Sample:
    X, y, _ = series(rng, 365, 0.5)
    week = rng.standard_normal((7, 4))[np.arange(365) % 7]
    return Sample(X + week[:, :3], y + week[:, 3])


def _sorted(rng: Generator) -> Sample:
    X, noise, _ = series(rng, 200)
    order = np.argsort(y := X[:, 1] + noise)
    return Sample(X[order], y[order])


#: The kinds that were written afterwards.
NEW_KINDS: Kinds = {
    "heavy tails, t(3)": lambda rng: Sample(rng.standard_t(3, (60, 3)), rng.standard_t(3, 60)),
    "a noisy group of 5 rows in 200": _rare_group,
    "sorted by the target": _sorted,
    "amounts that are mostly zero": lambda rng: Sample(
        1.0 * (rng.random((300, 3)) < 0.1), rng.lognormal(size=300) * (rng.random(300) < 0.2)
    ),
    "spells of volatility": _volatile,
    "long memory, d = 0.4": _long_memory,
    "overlapping sums of 12": _overlapping,
    "differenced noise, MA(−1)": lambda rng: Sample(
        *(np.diff(a, axis=0) for a in series(rng, 201)[:2])
    ),
    "levels that jump now and then": _regimes,
    "a weekly pattern in both": _weekdays,
    "a step in AR(0.8) noise": _step,
    "a target that always grows": _growing,
    "AR(0.99), 2,000 rows": lambda rng: series(rng, 2000, 0.99),
    "20 clusters of 2 to 150 rows": lambda rng: clustered(
        rng, np.geomspace(2, 150, 20).astype(int)
    ),
    "3 of 30 clusters treated": lambda rng: clustered(rng, np.full(30, 10), treated=3),
    "20 clusters, in order but unlabelled": lambda rng: clustered(rng, np.full(20, 15))._replace(
        groups=None
    ),
}


def default_interval(sample: Sample) -> Array:
    """The first weight's interval under ``errors="auto"``, which ``diagnose`` uses by default."""
    return cp.OLS(errors="auto").fit(sample.X, sample.y, groups=sample.groups).conf_int()[0]


def report(seeds: int = SEEDS) -> None:
    """Print the coverage of each method, and the median width of ours over the classical one."""
    header = ["table", "`companion`", "width", "statsmodels", "HC3", "HAC", "cluster"]
    for kinds in (KINDS, NEW_KINDS):
        with warnings.catch_warnings(action="ignore"):
            print_table(header, (_row(name, kind, seeds) for name, kind in kinds.items()))
        print()


def _row(name: str, kind: Callable[[Generator], Sample], seeds: int) -> list[str]:
    limits = np.array([_intervals(kind(np.random.default_rng(seed))) for seed in range(seeds)])
    covered = [f"{share:.0%}" for share in (limits.prod(axis=2) < 0).mean(axis=0)]
    widths = np.diff(limits)[..., 0]
    width = f"{np.median(widths[:, 0] / widths[:, 1]):.2f}"
    return [name, covered[0], width, *covered[1:], "–"][:7]


def _intervals(sample: Sample) -> list[Array]:
    """Ours and then statsmodels', which get t quantiles, and Newey and West's rule for the lags."""
    peer = sm.OLS(sample.y, sm.add_constant(sample.X)).fit()
    lags = int(4 * (len(sample.y) / 100) ** (2 / 9))
    options = [("HC3", {}), ("HAC", {"maxlags": lags, "use_correction": True})]
    if sample.groups is not None:
        options.append(("cluster", {"groups": sample.groups}))
    others = [peer.get_robustcov_results(kind, use_t=True, **more) for kind, more in options]
    return [default_interval(sample), *(fit.conf_int()[1] for fit in [peer, *others])]


def races() -> Iterator[Race]:
    """Errors and intervals of each kind. The peers' differ from ours by their small-sample factors.

    A prime number of rows is the worst case for the cosine transform behind serial errors.
    """
    for n, p, counts in [
        (200_000, 50, (20, 2_000, 50_000)),
        (100_003, 8, (1_000,)),
        (20_011, 100, (250,)),
        (3_000, 40, (50, 300)),
        (200, 5, (20,)),
    ]:
        X, y = data.table(n, p)
        large, ours = n == 200_000, partial(_ours, X, y)
        peer = {"statsmodels HC2": partial(_theirs, X, y, "HC2")}
        yield Race(
            title("robust errors", X), partial(ours, "robust"), peer, 1e-8, 5 if large else 2
        )
        for count in counts:
            groups = np.random.default_rng(count).integers(count, size=n)
            peer = {"statsmodels": partial(_theirs, X, y, "cluster", groups=groups)}
            job = title(f"errors for {count:,} clusters", X)
            yield Race(job, partial(ours, "classical", groups), peer, 0.1)
        peer = {
            "statsmodels HAC": partial(_theirs, X, y, "HAC", maxlags=int(4 * (n / 100) ** (2 / 9)))
        }
        yield Race(title("serial errors", X), partial(ours, "serial"), peer, 0.3)


def _ours(X: Array, y: Array, errors: str, groups: Indices | None = None) -> Array:
    fit = cp.OLS(errors=errors).fit(X, y, groups=groups)
    fit.conf_int()
    return fit.stderr_


def _theirs(X: Array, y: Array, kind: str, **options: object) -> Array:
    fit = sm.OLS(y, sm.add_constant(X)).fit(cov_type=kind, cov_kwds=options)
    fit.conf_int()
    return fit.bse[1:]
