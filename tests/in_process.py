"""Builds stores, batches and encoders in the test's own process, for property tests of the fast paths."""

import tempfile
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import torch
from harness import Job, edge_table
from link_jobs import TASK

from gigl_like.config.graph_types import link_task
from gigl_like.config.load import checked_config
from gigl_like.config.times import window
from gigl_like.data.ingest.cache import prepared_graph
from gigl_like.data.store.config_wrapper import GbmlConfigPbWrapper
from gigl_like.runtime.ranks import Ranks
from gigl_like.sampling.batch.tensors import GraphTensors
from gigl_like.sampling.fanouts import Fanouts
from gigl_like.sampling.loaders.link_loader import LinkLoader
from gigl_like.sampling.loaders.periods import training_periods
from gigl_like.sampling.loaders.source import BatchSource

CPU = torch.device("cpu")
PLAIN = ["model_config={hidden_dim: 8, out_dim: 4, dropout: 0, norm: none, residual: false, conv: {name: sage}}"]


@contextmanager
def temporary_job():
    with tempfile.TemporaryDirectory() as folder:
        yield Job(Path(folder))


def random_graph(job, seed, count, num_edges, edge_features=False, weights=False, two_types=False):
    """Node ids are 0 to count - 1, which are also their numbers in the store. Returns x and the edge columns."""
    random = np.random.default_rng(seed)
    x = random.normal(size=(count, 5)).astype(np.float32)
    nodes = {"id": np.arange(count), "x": list(x), "y": np.arange(count) % 2, "split": ["train"] * count}
    job.write("nodes.parquet", nodes)
    job.nodes.update(uri="nodes.parquet", scaling="none")
    src, dst = random.integers(count, size=(2, num_edges))
    # PyG's GCN merges repeated self-loops, where the store keeps every parallel edge.
    is_kept = [a != b or (a, b) not in zip(src[:row], dst[:row]) for row, (a, b) in enumerate(zip(src, dst))]
    edges = {"src": src[is_kept], "dst": dst[is_kept]}
    edges |= {name: random.uniform(0.1, 3, len(edges["src"])).astype(np.float32) for name in ("e1", "e2", "w")}
    job.write("edges.parquet", edges)
    job.edges.update(uri="edges.parquet", scaling="none", features=["e1", "e2"] * edge_features)
    if weights:
        job.edges["weight"] = "w"
    if two_types:
        job.write("items.parquet", {"id": np.arange(4), "z": list(random.normal(size=(4, 3)))})
        job.write("has.parquet", {"src": random.integers(count, size=count), "dst": random.integers(3, size=count)})
        job.dataset["nodes"]["item"] = {"uri": "items.parquet", "features": ["z"]}
        job.dataset["edges"].append(edge_table("node", "has", "item", "has.parquet"))
    return torch.from_numpy(x), {name: torch.from_numpy(each) for name, each in edges.items()}


def load(job, *sets, device=CPU, budget=None):
    """The config wrapper and batch source that a run would have."""
    config = checked_config(job.save(), [*PLAIN, *sets])
    graph = prepared_graph(config)
    source = BatchSource(
        GraphTensors(graph, device, budget), Fanouts.of(config.pb), Ranks(0, 1, device), 0, window(config)
    )
    return GbmlConfigPbWrapper(config, graph), source


def fanout(*numbers):
    return f"dataset_config.sampling.num_neighbors={list(numbers)}"


def batch_of(source, roots, seed=0, disjoint=False, node_type="node"):
    return source.batch(node_type, np.array(roots, np.int32), "classes", seed, disjoint, {})


def link_batches(job, *sets, epochs=1):
    config, source = load(
        job, "trainer_config.batch_size=1024", f"{TASK}={{num_uniform_negatives: 1024, num_snapshots: 1}}", *sets
    )
    periods = training_periods(source.data.graph, link_task(config.gbml_config_pb).num_snapshots)
    loader = LinkLoader(source, "train", periods, config.gbml_config_pb)
    return [batch for _ in range(epochs) for batch in loader]
