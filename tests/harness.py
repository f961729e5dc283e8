"""Writes small jobs, and runs the commands on them in real processes."""

import json
import multiprocessing
import os
import signal
import sys
import textwrap
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq
import safetensors.numpy
import yaml

ROOT = Path(__file__).parent.parent
BIN = Path(sys.executable).parent
LABELS = "task_metadata.node_based_task_metadata.labels"

# Each command is a fresh process, forked from one that has already paid for the slow imports.
PROCESSES = multiprocessing.get_context("forkserver")
PROCESSES.set_forkserver_preload(["preload"])
os.environ["PYTHONPATH"] = os.pathsep.join([str(ROOT / "tests"), *filter(None, [os.environ.get("PYTHONPATH")])])


@dataclass
class Result:
    status: int
    log: str


def _command(argv, folder, log, environment):
    import torch

    from gigl_like.commands import cli
    from gigl_like.runtime import launch

    launch.START_METHOD = "fork"  # Nothing has run here yet, and the ranks are spared the imports too.
    torch.set_num_threads(1)
    os.environ.update(
        OMP_NUM_THREADS="1", XDG_CACHE_HOME=str(folder / "cache"), COLUMNS="200", MLFLOW_DISABLE_TELEMETRY="true"
    )
    os.environ.update(environment)
    signal.signal(signal.SIGINT, signal.default_int_handler)  # A shell starts background jobs with it ignored.
    os.chdir(folder)
    os.dup2(os.open(log, os.O_WRONLY | os.O_CREAT | os.O_TRUNC), 2)
    sys.argv = argv
    getattr(cli, argv[0].replace("-", "_"))()


class Job:
    """A folder with `job.yaml`. By default: `nodes.csv` (id, x, y, split) and `edges.csv` (src, dst)."""

    def __init__(self, folder):
        self.folder, self.out = folder, folder / "out"
        folder.mkdir(exist_ok=True)
        self.nodes = {"uri": "nodes.csv", "features": ["x"]}
        self.edges = edge_table("node", "to", "node", "edges.csv")
        self.config = {
            "dataset_config": {"nodes": {"node": self.nodes}, "edges": [self.edges], "split": {"column": "split"}},
            "task_metadata": {"node_based_task_metadata": {"labels": ["y"], "supervision_node_types": ["node"]}},
            "model_config": {"hidden_dim": 8, "estimators": ["network"]},
            "trainer_config": {"num_epochs": 2, "should_run_baselines": False},
            "shared_config": {"output_dir": "out", "cache_dir": "cache"},
        }
        self.dataset = self.config["dataset_config"]
        self.write("nodes.csv", "id,x,y,split\na,1,0,train\nb,2,1,train\nc,3,0,val\nd,4,1,test\n")
        self.write("edges.csv", "src,dst\na,b\nb,c\nc,d\n")
        self.environment, self._runs = {}, 0

    def write(self, name, content):
        """Text, bytes, or a dict of columns to be saved as the name's suffix says."""
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, dict):
            table = pa.table(content)
            pq.write_table(table, path) if name.endswith(".parquet") else pyarrow.csv.write_csv(table, path)
        else:
            path.write_bytes(content if isinstance(content, bytes) else textwrap.dedent(content).encode())
        return path

    def communities(self, count=120, classes=2, seed=0):
        """Labels that features show faintly, and neighbours show well. Returns the node columns."""
        random = np.random.default_rng(seed)
        y = np.arange(count) % classes
        nodes = {
            "id": [f"n{number}" for number in range(count)],
            "x": (y + random.normal(0, 0.7, count)).round(4),
            "y": y,
            "split": random.choice(["train", "val", "test"], count, p=[0.5, 0.25, 0.25]),
        }
        src = random.integers(count, size=4 * count)
        dst = (src + classes * random.integers(1, count // classes, len(src))) % count
        self.write("nodes.csv", nodes)
        self.write("edges.csv", {"src": [f"n{each}" for each in src], "dst": [f"n{each}" for each in dst]})
        return nodes

    def spec(self, source):
        """Uses the class `Spec` of this source, as a module beside the config."""
        imports = "import torch\nfrom gigl_like import *\nfrom gigl_like.nn import *\nfrom gigl_like.tasks import *\n"
        self.write("my_spec.py", imports + textwrap.dedent(source))
        self.config["trainer_config"]["cls_path"] = "my_spec.Spec"

    def save(self):
        return self.write("job.yaml", yaml.safe_dump(self.config, allow_unicode=True))

    def start(self, *argv):
        self._runs += 1
        log = self.folder / f"log-{self._runs}"
        process = PROCESSES.Process(target=_command, args=(list(argv), self.folder, log, self.environment))
        process.start()
        return process, log

    def finish(self, process, log):
        process.join(300)
        if process.is_alive():
            process.kill()
            raise AssertionError(f"the command hung:\n{log.read_text()}")
        return Result(process.exitcode, log.read_text())

    def command(self, command, *sets, nproc=1, config=None, status=0):
        flags = [part for each in sets for part in ("--set", each)] + ["--nproc", str(nproc)]
        flags += ["--device", "cpu"] * ("--device" not in command)
        result = self.finish(*self.start(*command.split(), "--gbml-config", str(config or self.save()), *flags))
        assert result.status == status, result.log
        return result.log

    def prepare(self, *sets):
        """Returns the store that `gigl-like prepare` built."""
        from gigl_like.data.store.graph import Graph

        log = self.command("gigl-like prepare", *sets)
        return Graph(Path(next(line for line in log.splitlines() if "/graphs/" in line).split(" in ")[-1]))

    def train(self, *sets, **options):
        return self.command("trainer", *sets, **options)

    def infer(self, *sets, **options):
        return self.command("inferencer", *sets, **options)

    def run(self, *sets, **options):
        return self.command("gigl-like run", *sets, **options)

    def refused(self, *sets, command="gigl-like prepare", **options):
        """The message of a run that exits with status 2."""
        log = self.command(command, *sets, status=2, **options)
        assert "Traceback" not in log
        return log[log.index("error: ") :]

    def json(self, name):
        return json.loads((self.out / name).read_text())

    def scores(self):
        """metrics.json without what differs from run to run."""
        metrics = self.json("metrics.json")
        for estimator in metrics["estimators"].values():
            del estimator["seconds"]
        return metrics

    def weights(self):
        return safetensors.numpy.load_file(self.out / "model/model.safetensors")

    def table(self, node_type="node"):
        return pq.read_table(self.out / "inference/nodes" / node_type)

    def results(self, node_type="node"):
        """Rows by id. Each id must be there once."""
        rows = self.table(node_type).to_pylist()
        assert len({row["id"] for row in rows}) == len(rows)
        return {row["id"]: row for row in rows}

    def embeddings(self, node_type="node"):
        return {key: np.array(row["embedding"]) for key, row in self.results(node_type).items()}

    def snapshot(self):
        files = (
            path
            for path in self.out.rglob("*")
            if path.is_file() and not {"tensorboard", "checkpoints"} & set(path.parts)
        )
        return {path: path.read_bytes() for path in files}


def edge_table(src, relation, dst, uri, **more):
    return {"src_node_type": src, "relation": relation, "dst_node_type": dst, "uri": uri, **more}


def assert_close(first, second, tolerance=1e-5):
    assert first.keys() == second.keys()
    for key in first:
        np.testing.assert_allclose(first[key], second[key], atol=tolerance, rtol=tolerance, err_msg=str(key))


def stored_edges(graph, number=0):
    """(src id, dst id, place in the store) for each edge of an edge type."""
    kind, edges = list(graph.edges.items())[number]
    src, dst = (graph.nodes[name].ids.to_pylist() for name in (kind.src, kind.dst))
    ends = np.repeat(np.arange(len(dst)), np.diff(edges.indptr))
    return [(src[a], dst[b], place) for place, (a, b) in enumerate(zip(edges.source, ends))]


def stored_features(graph, node_type="node"):
    nodes = graph.nodes[node_type]
    return dict(zip(nodes.ids.to_pylist(), nodes.attributes.dense.tolist()))
