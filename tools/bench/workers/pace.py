"""How a worker is driven: it reads a count, does that many units of work, and prints their seconds.

It has no imports of ours, since the peers run it in their own environments.
"""

import json
import sys
import time
from collections.abc import Callable, Iterator
from typing import Any


class Pacer:
    """Call `tick` between units. While another worker has its turn, it blocks."""

    def __init__(self, clock: Callable[[], float] = time.perf_counter) -> None:
        self._clock, self._wanted, self._began = clock, 0, 0.0
        self._seconds: list[float] = []

    def tick(self) -> None:
        if self._wanted:
            self._seconds.append(self._clock() - self._began)
        if len(self._seconds) == self._wanted:
            print("@" + json.dumps(self._seconds), flush=True)
            self._wanted, self._seconds = int(sys.stdin.readline() or 0), []
            if not self._wanted:
                sys.exit()
        self._began = self._clock()


def serve(units: Iterator[Any]) -> None:
    """`units` does its set-up, and then yields before each unit."""
    pacer = Pacer()
    for _ in units:
        pacer.tick()
