"""What is compared with what."""

import json
import subprocess
import sys
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

from tools.bench.environments import python_of
from tools.bench.race import TUNED, Contender, race_units, report

BIN, WORKERS = Path(sys.executable).parent, Path(__file__).parent / "workers"


class Bench:
    def __init__(self, folder: Path, nodes: int, rounds: int) -> None:
        self.folder, self.nodes, self.rounds, self.graph = folder, nodes, rounds, folder / str(nodes)
        # Not in this process, whose peak memory every child would inherit as its own.
        subprocess.run([sys.executable, "-m", "tools.bench.workload", self.graph, str(nodes)], check=True)
        self.config = self.write_config(
            "job", {"node": "nodes.parquet"}, [("node", "node", "edges.parquet")], [15, 10, 5]
        )

    def write_config(
        self, name: str, nodes: dict[str, str], edges: list[tuple[str, str, str]], fanouts: list[int]
    ) -> Path:
        """Also prepares the graph, so that ingest is in no other figure."""
        config: dict[str, Any] = {
            "dataset_config": {
                "nodes": {kind: {"uri": uri, "features": ["x"]} for kind, uri in nodes.items()},
                "edges": [
                    {"src_node_type": src, "relation": "to", "dst_node_type": dst, "uri": uri}
                    for src, dst, uri in edges
                ],
                "split": {"column": "split"},
                "sampling": {"num_neighbors": fanouts},
            },
            "task_metadata": {
                "node_based_task_metadata": {"labels": ["y"], "supervision_node_types": [next(iter(nodes))]}
            },
            "model_config": {
                "conv": "sage",
                "hidden_dim": 256,
                "out_dim": 47,
                "dropout": 0,
                "norm": "none",
                "residual": False,
            },
            "trainer_config": {"batch_size": 1024, "num_epochs": 1000, "early_stop_patience": 0},
            "shared_config": {"output_dir": "out", "cache_dir": "cache"},
        }
        file = self.graph / f"{name}.json"
        file.write_text(json.dumps(config))
        subprocess.run([BIN / "gigl-like", "prepare", "--gbml-config", file], check=True, capture_output=True)
        return file

    def ours(self, name: str, spec: str, *sets: str, config: Path | None = None) -> Contender:
        flags = [
            part
            for each in (f"trainer_config.cls_path=tools.bench.workers.ours.{spec}", *sets)
            for part in ("--set", each)
        ]
        return Contender(name, [BIN / "trainer", "--device", "cpu", "--gbml-config", config or self.config, *flags])

    def peer(self, name: str, work: str) -> Contender:
        library = "pyg" if name == "PyG" else "dgl"
        return Contender(
            name,
            [python_of(library, self.folder / "peers"), WORKERS / f"peer_{library}.py", self.graph, work, name.lower()],
        )


def tuned(contender: Contender) -> Contender:
    return replace(contender, name=f"{contender.name}, tuned allocator", environment=TUNED, seconds=[])


def step(bench: Bench) -> None:
    peers = [bench.peer(name, "step") for name in ("DGL", "GraphBolt", "PyG")]
    contenders = [bench.ours("gigl-like", "Step"), *peers, *map(tuned, peers)]
    race_units(contenders, bench.rounds, units=5, skipped=3)
    report("Training step", contenders)


SUITES: dict[str, Callable[[Bench], None]] = {"step": step}
