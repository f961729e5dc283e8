"""Runs contenders in turns, so that a busy moment of the machine slows them all alike."""

import json
import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

TUNED = {"MALLOC_MMAP_MAX_": "0", "MALLOC_TRIM_THRESHOLD_": "8000000000"}


@dataclass
class Contender:
    name: str
    command: Sequence[object]
    environment: Mapping[str, str] = field(default_factory=dict)
    scale: float = 1  # Units that make up the whole work.
    units: int = 1  # How many times the race's units it does in a turn.
    seconds: list[float] = field(default_factory=list)
    peak_mib: float = 0

    @property
    def median(self) -> float:
        return float(np.median(self.seconds)) * self.scale

    @property
    def quartiles(self) -> list[float]:
        return list(np.percentile(self.seconds, [25, 75]) * self.scale)


class _Process:
    def __init__(self, contender: Contender) -> None:
        self._contender, self._log = contender, tempfile.TemporaryFile()  # noqa: SIM115 - it lives as long as this
        inherited = {name: value for name, value in os.environ.items() if not name.startswith(("MALLOC_", "OPENBLAS_"))}
        environment = inherited | {"DGLBACKEND": "pytorch"} | dict(contender.environment)
        command = [str(part) for part in contender.command]
        self._process = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=self._log, env=environment, text=True
        )

    def ask(self, units: int) -> list[float]:
        """With 0, waits until the worker is set up."""
        assert self._process.stdin and self._process.stdout
        if units:
            print(units, file=self._process.stdin, flush=True)
        for line in self._process.stdout:
            if line.startswith("@"):
                return json.loads(line[1:])
        self.finish()
        sys.exit(f"{self._contender.name} ended early.")

    def finish(self) -> None:
        assert self._process.stdin and self._process.stdout
        self._process.stdin.close()
        self._process.stdout.read()
        _, status, usage = os.wait4(self._process.pid, 0)
        self._process.returncode = status
        if status:
            self._log.seek(0)
            sys.exit(f"{self._contender.name} failed:\n{self._log.read().decode()}")
        # The most that was ever resident, mapped files included.
        self._contender.peak_mib = max(self._contender.peak_mib, usage.ru_maxrss / 1024)


def race_units(contenders: Sequence[Contender], rounds: int, units: int, skipped: int) -> None:
    """The first `skipped` units of each turn are not counted: they are cold, or were prefetched during the wait."""
    processes = []
    for contender in contenders:
        processes.append(_Process(contender))
        processes[-1].ask(0)
    for _ in range(rounds):
        for contender, process in zip(contenders, processes):
            contender.seconds += process.ask(skipped + units * contender.units)[skipped:]
    for process in processes:
        process.finish()


def race_commands(contenders: Sequence[Contender], rounds: int, before: Callable[[], None] = lambda: None) -> None:
    """Whole commands, from start to exit. `before` runs ahead of each."""
    for _ in range(rounds):
        for contender in contenders:
            before()
            start = time.perf_counter()
            _Process(contender).finish()
            contender.seconds.append(time.perf_counter() - start)


def anonymous_mib(pid: int) -> float:
    """A live process's memory that no file backs, and that the system thus cannot drop."""
    match = re.search(r"RssAnon:\s*(\d+) kB", Path(f"/proc/{pid}/status").read_text())
    return int(match[1]) / 1024 if match else 0


def report(title: str, contenders: Sequence[Contender], unit: str = "ms") -> None:
    """Prints a Markdown table. The ratio is a row's time over the first row's."""
    factor, digits = {"µs": (10**6, 0), "ms": (1000, 0), "s": (1, 1)}[unit]
    print(f"\n### {title}\n\n| | Median, {unit} | Quartiles | Ratio | Peak MiB |\n|---|--:|--:|--:|--:|")
    for contender in contenders:
        median, low, high = (f"{value * factor:,.{digits}f}" for value in (contender.median, *contender.quartiles))
        ratio = contender.median / contenders[0].median
        print(
            f"| {contender.name} | {median} | {low} to {high} | {ratio:.2f} | {contender.peak_mib:,.0f} |", flush=True
        )
