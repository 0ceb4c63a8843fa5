"""Print the tables of the book's appendix on accuracy and speed."""

import argparse
import platform
from importlib.metadata import version
from itertools import chain

from threadpoolctl import threadpool_limits

from benchmarks import accuracy, coverage, filters, race, recovery, remedies, scale, tables

PACKAGES = ["numpy", "scipy", "scikit-learn", "statsmodels", "mne", "mtrf"]


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    others = chain(tables.others(), filters.others(), remedies.races(), coverage.races())
    parts = {
        "accuracy": accuracy.report,
        "coverage": coverage.report,
        "recovery": recovery.report,
        "headline": lambda: race.report(
            chain(tables.headline(), filters.headline(args.threads)), args.only
        ),
        "others": lambda: race.report(others, args.only, False),
        "scale": scale.report,
    }
    parser.add_argument("--part", choices=parts, action="append", help="the default is all")
    parser.add_argument("--only", default="", help="time just the races whose job has this text")
    parser.add_argument("--threads", type=int, default=1, help="for every library alike")
    args = parser.parse_args()
    print(f"{platform.machine()}, {args.threads} thread(s), Python {platform.python_version()},")
    print(", ".join(f"{name} {version(name)}" for name in PACKAGES))
    with threadpool_limits(args.threads):
        for name in args.part or parts:
            print(f"\n## {name}\n")
            parts[name]()


main()
