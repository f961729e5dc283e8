"""`make bench`, or `make bench ARGS="step --nodes 50000"`."""

import argparse
from pathlib import Path

from tools.bench import intervals, online, reasons, scale, search, suites
from tools.bench.suites import Bench

DEFAULT = [suites.step, suites.models, suites.gat, suites.hetero, suites.links, suites.sampling, suites.past]
DEFAULT += [suites.inference, suites.ingest, suites.small, suites.molecules, online.online, scale.partitions]
DEFAULT += [search.search, reasons.reasons, intervals.intervals]
# The others need a GPU, root, or 40 GB of disk.
SUITES = {suite.__name__: suite for suite in (*DEFAULT, suites.gpu, scale.hosts, scale.out_of_core)}


def main() -> None:
    parser = argparse.ArgumentParser("bench", description=__doc__)
    parser.add_argument(
        "suites", nargs="*", metavar="SUITE", help=f"any of {', '.join(SUITES)} (default: all but the last 3)"
    )
    parser.add_argument("--nodes", type=int, default=500_000, help="the graph's size; it has 50 edges for each node")
    parser.add_argument("--rounds", type=int, default=3, help="turns for each contender")
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu", help="for the gpu suite")
    parser.add_argument(
        "--data",
        type=Path,
        default=Path("data"),
        metavar="FOLDER",
        help="public data sets, for small, molecules and reasons",
    )
    arguments = parser.parse_args()
    if unknown := set(arguments.suites) - set(SUITES):
        parser.error(f"there is no suite {min(unknown)}")
    bench = Bench(Path(".bench").absolute(), arguments.nodes, arguments.rounds, arguments.device, arguments.data)
    print(f"## {arguments.nodes:,} nodes")
    for name in arguments.suites or [suite.__name__ for suite in DEFAULT]:
        SUITES[name](bench)


if __name__ == "__main__":
    main()
