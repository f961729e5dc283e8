"""One node at a time: `Predictor` beside DGL, and then the server."""

import http.client
import json
import re
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np

from tools.bench.race import Contender, anonymous_mib, race_units, report
from tools.bench.suites import BIN, Bench
from tools.bench.workload import FEATURES

_REQUESTS, _CLIENTS, _LOAD_SECONDS = 3000, 8, 60


def online(bench: Bench) -> None:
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
    ours = Contender("Predictor", [sys.executable, "-m", "tools.bench.workers.predictor", config, bench.nodes])
    race_units(contenders := [ours, bench.peer("DGL", "one_node")], bench.rounds, units=500, skipped=50)
    report("One node, with two hops of 10", contenders, "µs")
    command: list[Any] = [BIN / "gigl-like", "serve", "--gbml-config", config, "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            port = next(
                int(match[1]) for line in server.stderr or () if (match := re.match(r"Serving on \S+:(\d+),", line))
            )
            _measure(port, server.pid, bench.nodes)
        finally:
            server.terminate()


class _Client:
    def __init__(self, port: int, nodes: int, seed: int) -> None:
        self._connection, self._nodes = http.client.HTTPConnection("127.0.0.1", port), nodes
        self._random = np.random.default_rng(seed)

    def ask(self, is_new: bool) -> tuple[float, int]:
        """The seconds, and the status."""
        ids = self._random.integers(self._nodes, size=10).tolist()
        row = {"id": self._nodes, "x": self._random.normal(size=FEATURES).tolist()}
        body = json.dumps(
            {"row": row, "edges": {"to": [{"dst": node_id} for node_id in ids]}} if is_new else {"ids": ids[:1]}
        )
        path, start = "/v1/predict-new" if is_new else "/v1/predict", time.perf_counter()
        self._connection.request("POST", path, body.encode(), {"Content-Type": "application/json"})
        (answer := self._connection.getresponse()).read()
        return time.perf_counter() - start, answer.status


def _measure(port: int, pid: int, nodes: int) -> None:
    print("\n### Over HTTP, from one client\n\n| | Median, ms | 99th percentile |\n|---|--:|--:|")
    for title, is_new, count in (
        ("A known node", False, _REQUESTS),
        ("A new node with 10 edges", True, _REQUESTS // 10),
    ):
        client = _Client(port, nodes, 0)
        median, tail = 1000 * np.percentile([client.ask(is_new)[0] for _ in range(count)], [50, 99])
        print(f"| {title} | {median:.1f} | {tail:.1f} |", flush=True)
    end = time.monotonic() + _LOAD_SECONDS

    def load(seed: int) -> list[int]:
        client, statuses = _Client(port, nodes, seed), list[int]()
        while time.monotonic() < end:
            statuses.append(client.ask(len(statuses) % 20 == 19)[1])
        return statuses

    with ThreadPoolExecutor(_CLIENTS) as pool:
        results, memory = pool.map(load, range(_CLIENTS)), []
        for _ in range(6):
            time.sleep(_LOAD_SECONDS / 6)
            memory.append(f"{anonymous_mib(pid):,.0f}")
        statuses = [status for client_statuses in results for status in client_statuses]
    print(
        f"\n{_CLIENTS} clients made {len(statuses):,} requests in {_LOAD_SECONDS} s, one in 20 for a new node,", end=" "
    )
    print(
        f"with {sum(status != 200 for status in statuses)} errors. Anonymous MiB over that time: {', '.join(memory)}."
    )
