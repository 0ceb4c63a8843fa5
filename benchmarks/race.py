"""Time ``companion`` beside its peers, once their answers are known to agree."""

import re
import time
import tracemalloc
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

Call = Callable[[], Any]
#: Where the size starts in the name of a race, such as "ridge, 3,000 × 40".
_SIZE = re.compile(r", [\d,]+ (?:×|samples|rows)")


class Race(NamedTuple):
    """Calls that return the same quantity, to within ``tolerance`` of its largest entry."""

    job: str
    ours: Call
    peers: dict[str, Call]
    tolerance: float = 1e-8
    target: float = 2


def seconds(call: Call) -> tuple[float, Any]:
    """The best wall-clock time of repeated calls, and the answer.

    A call is repeated for half a second, and at least three times unless it takes over three.
    """
    times: list[float] = []
    while sum(times) < 0.5 or (len(times) < 3 and sum(times) < 3):
        start = time.perf_counter()
        answer = call()
        times.append(time.perf_counter() - start)
    return min(times), answer


def peak_megabytes(call: Call) -> float:
    """The most memory that Python and NumPy hold during a call, beyond its inputs."""
    tracemalloc.start()
    call()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def gap(answer: Any, reference: Any) -> float:
    """The largest difference, over the largest entry of the reference."""
    answer, reference = np.ravel(answer), np.ravel(reference)
    return float(abs(answer - reference).max() / abs(reference).max())


def run(race: Race, memory: bool) -> list[str]:
    """A row of the table. The fastest peer that agrees sets the ratio."""
    with warnings.catch_warnings(action="ignore"):
        own, answer = seconds(race.ours)
        timed = {name: seconds(call) for name, call in race.peers.items()}
        gaps = {name: gap(theirs, answer) for name, (_, theirs) in timed.items()}
        agreeing = [name for name in timed if gaps[name] <= race.tolerance]
        peers = "; ".join(
            f"{name} {duration(taken)}"
            + ("" if name in agreeing else f" (off by {gaps[name]:.0e})")
            for name, (taken, _) in timed.items()
        )
        row = [race.job, duration(own), peers]
        if not agreeing:
            return [*row, "–", "no peer agrees", f"{race.target:g}×", *["–"] * memory]
        best = min(agreeing, key=lambda name: timed[name][0])
        ratio = timed[best][0] / own
        verdict = f"{race.target:g}×" + ("" if ratio >= race.target else " **missed**")
        row += [f"{gaps[best]:.0e}", f"{ratio:,.{(ratio < 20) + (ratio < 0.1)}f}×", verdict]
        if memory:
            row.append(
                f"{peak_megabytes(race.ours):,.0f} / {peak_megabytes(race.peers[best]):,.0f}"
            )
    return row


def report(races: Iterable[Race], only: str = "", memory: bool = True) -> None:
    """Run the races whose job contains ``only``, and print them and a summary by job."""
    header = ["job", "`companion`", "peers", "agreement", "ratio", "target"]
    ratios: dict[str, list[float]] = {}

    def rows() -> Iterator[list[str]]:
        for race in (race for race in races if only in race.job):
            yield (row := run(race, memory))
            if row[4].endswith("×"):
                job = _SIZE.split(race.job)[0]
                ratios.setdefault(job, []).append(float(row[4][:-1].replace(",", "")))

    print_table(header + ["peak MB, ours / peer"] * memory, rows())
    print()
    print_table(
        ["job", "sizes", "worst", "median"],
        (
            [job, str(len(own)), f"{min(own):,g}×", f"{round(np.median(own), 1):,g}×"]
            for job, own in ratios.items()
        ),
    )


def print_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """Print Markdown, a row as soon as it is ready."""
    print("| " + " | ".join(header) + " |\n|" + " --- |" * len(header))
    for row in rows:
        print("| " + " | ".join(row) + " |", flush=True)


def duration(taken: float) -> str:
    """A time to three figures."""
    return f"{taken:.3g} s" if taken >= 0.9995 else f"{1000 * taken:.3g} ms"
