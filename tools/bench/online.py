"""One node at a time: `Predictor` beside DGL, and the server alone, under load and after many appends."""

import http.client
import json
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import psutil
import yaml

from tools.bench.race import Contender, anonymous_mib, race_units, report
from tools.bench.suites import BIN, Bench
from tools.bench.workload import FEATURES

_REQUESTS, _WARM_UP = 500, 50  # Of each sort, in each round.
_CLIENTS, _LOAD_SECONDS = 32, 4
_EDGES_FOR_EACH_NODE, _EDGES_AT_ONCE = 2, 25_000
_MOVIE, _LAST_RATING = "0111161", 1_378_067_265

Random = np.random.Generator
MakeRequest = Callable[[Random], tuple[str, Any]]


def _trained(bench: Bench) -> Path:
    def edit(config: Any) -> None:
        config["trainer_config"] = {
            "num_epochs": 1,
            "should_run_baselines": False,
            "ratio": {"train": 0.01, "val": 0, "test": 0},
        }
        config["inferencer_config"], config["shared_config"]["output_dir"] = {"mode": "sampled"}, "online"

    config = bench.write_config(
        "online", {"node": "nodes.parquet"}, [("node", "node", "edges.parquet")], [10, 10], edit
    )
    subprocess.run([BIN / "trainer", "--gbml-config", config], check=True, capture_output=True)
    return config


def online(bench: Bench) -> None:
    ours = Contender("Predictor", [sys.executable, "-m", "tools.bench.workers.predictor", _trained(bench), bench.nodes])
    race_units(contenders := [ours, bench.peer("DGL", "one_node")], bench.rounds, units=500, skipped=50)
    report("One node, with two hops of 10", contenders, "µs")


def serving(bench: Bench) -> None:
    measure_serving(_trained(bench), bench.nodes, bench.rounds)
    if config := bench.public_job("movies"):
        shared = {"output_dir": str(bench.folder / "movies"), "cache_dir": str(bench.folder / "cache")}
        trainer = {"num_epochs": 1, "should_run_baselines": False}
        job = yaml.safe_load(config.read_bytes()) | {"shared_config": shared, "trainer_config": trainer}
        (config := bench.folder / "live-movies.yaml").write_text(yaml.safe_dump(job))
        subprocess.run([BIN / "trainer", "--gbml-config", config], check=True, capture_output=True)
        measure_lists(config)


def measure_serving(config: Path, nodes: int, rounds: int) -> None:
    """Servers with and without the appended edges take turns, so that the machine's moods fall on both alike."""
    known, new = partial(_known_node, nodes), partial(_new_node, nodes)
    with _server(config) as plain, _server(config) as grown:
        count, before = _EDGES_FOR_EACH_NODE * nodes, grown.memory()
        seconds = sum(grown.timed(partial(_edges, nodes, _EDGES_AT_ONCE), max(count // _EDGES_AT_ONCE, 1)))
        after, reload = grown.memory(), grown.timed(lambda _: ("reload", {}), 1)[0]
        print(
            f"\nAppending {count:,} edges took {seconds:.1f} s, and a reload that replayed them {reload:.1f} s.",
            end=" ",
        )
        print(f"The worker's anonymous memory went from {before:,.0f} to {after:,.0f} MiB.")
        grown.timed(partial(_edges, nodes, 1), 1)
        sorts: dict[str, tuple[_Server, MakeRequest]] = {
            "A known node": (plain, known),
            "A new node with 10 edges": (plain, new),
            f"A known node, after {count:,} appended edges": (grown, known),
            "A new node, after them": (grown, new),
            "Appending one edge": (grown, partial(_edges, nodes, 1)),
        }
        _report_latencies(sorts, rounds)
        with _server(config, "--workers", "2") as two:
            _report_loads([(plain, 1, 1), (plain, 1, _CLIENTS), (two, 2, _CLIENTS)], known, rounds)


def measure_lists(config: Path) -> None:
    """A user rates a movie, and then asks for a list."""
    print("\n### A list after each append\n\n| `--refresh-seconds` | p50, ms | Slowest |\n|--:|--:|--:|")
    for refresh_seconds, count in ((0, 7), (300, 200)):
        with _server(config, "--refresh-seconds", str(refresh_seconds)) as server:
            seconds = [_list_after_rating(server, user) for user in range(1, count + 2)][1:]
        print(f"| {refresh_seconds} | {1000 * np.median(seconds):,.0f} | {1000 * max(seconds):,.0f} |", flush=True)


def _list_after_rating(server: "_Server", user: int) -> float:
    rating = {"user_id": user, "movie_id": _MOVIE, "timestamp": _LAST_RATING + user}
    server.timed(lambda _: ("append", {"edges": {"rates": [rating]}}), 1)
    return server.timed(lambda _: ("top-k", {"id": user, "k": 20}), 1)[0]


class _Server:
    def __init__(self, port: int, pid: int) -> None:
        self._port, self._pid, self._seeds = port, pid, np.random.SeedSequence(0)

    def memory(self) -> float:
        return max(anonymous_mib(child.pid) for child in psutil.Process(self._pid).children())

    def timed(self, make_request: MakeRequest, count: int, deadline: float = np.inf) -> list[float]:
        """The seconds of each request of one client, which sends the next as soon as it has an answer."""
        connection, seconds = http.client.HTTPConnection("127.0.0.1", self._port), list[float]()
        random = np.random.default_rng(self._seeds.spawn(1)[0])
        while len(seconds) < count and time.perf_counter() < deadline:
            route, body = make_request(random)
            text, start = json.dumps(body).encode(), time.perf_counter()
            connection.request("POST", f"/v1/{route}", text, {"Content-Type": "application/json"})
            answer = (reply := connection.getresponse()).read()
            seconds.append(time.perf_counter() - start)
            if reply.status != 200:
                raise RuntimeError(f"/v1/{route} answered {reply.status}: {answer.decode()}")
        connection.close()
        return seconds


@contextmanager
def _server(config: Path, *flags: str) -> Iterator[_Server]:
    with tempfile.TemporaryDirectory(dir=config.parent) as journal:
        command: list[Any] = [BIN / "gigl-like", "serve", "--gbml-config", config, "--port", "0", "--journal", journal]
        with subprocess.Popen([*command, *flags], stderr=subprocess.PIPE, text=True) as process:
            try:
                lines = (re.match(r"Serving on \S+:(\d+),", line) for line in process.stderr or ())
                yield _Server(int(next(filter(None, lines))[1]), process.pid)
            finally:
                process.terminate()


def _known_node(nodes: int, random: Random) -> tuple[str, Any]:
    return "predict", {"ids": [int(random.integers(nodes))]}


def _new_node(nodes: int, random: Random) -> tuple[str, Any]:
    edges = [{"dst": node_id} for node_id in random.integers(nodes, size=10).tolist()]
    return "predict-new", {"row": {"id": nodes, "x": random.normal(size=FEATURES).tolist()}, "edges": {"to": edges}}


def _edges(nodes: int, count: int, random: Random) -> tuple[str, Any]:
    pairs = random.integers(nodes, size=(count, 2)).tolist()
    return "append", {"edges": {"to": [{"src": src, "dst": dst} for src, dst in pairs]}}


def _report_latencies(sorts: dict[str, tuple[_Server, MakeRequest]], rounds: int) -> None:
    seconds: dict[str, list[float]] = {title: [] for title in sorts}
    for _ in range(rounds):
        for title, (server, make_request) in sorts.items():
            seconds[title] += server.timed(make_request, _WARM_UP + _REQUESTS)[_WARM_UP:]
    print("\n### Over HTTP, from one client\n\n| | p50, ms | p99 | p50 over the first |\n|---|--:|--:|--:|")
    first = 1000 * np.median(next(iter(seconds.values())))
    for title, own in seconds.items():
        median, tail = 1000 * np.percentile(own, [50, 99])
        print(f"| {title} | {median:.2f} | {tail:.2f} | {median / first:.2f} |", flush=True)


def _report_loads(loads: list[tuple[_Server, int, int]], make_request: MakeRequest, rounds: int) -> None:
    """Each load is a server, its workers and its clients."""
    seconds: list[list[float]] = [[] for _ in loads]
    for _ in range(rounds):
        for own, (server, _, clients) in zip(seconds, loads):
            ask = partial(server.timed, make_request, sys.maxsize, time.perf_counter() + _LOAD_SECONDS)
            with ThreadPoolExecutor(clients) as pool:
                for client in [pool.submit(ask) for _ in range(clients)]:
                    own += client.result()
    print("\n### Known nodes, with the clients on the same cores\n")
    print("| Workers | Clients | Requests a second | Ratio | p50, ms | p99 |\n|--:|--:|--:|--:|--:|--:|")
    for own, (_, workers, clients) in zip(seconds, loads):
        (median, tail), rate = 1000 * np.percentile(own, [50, 99]), len(own) / rounds / _LOAD_SECONDS
        print(f"| {workers} | {clients} | {rate:,.0f} | {len(own) / len(seconds[0]):.2f} | {median:.2f} | {tail:.2f} |")
