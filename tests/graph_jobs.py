"""Small jobs with labels on whole graphs."""

import numpy as np
import torch
from harness import edge_table
from torch_geometric.data import Data

RINGS = ["c1ccccc1", "C1CCCCC1", "c1ccncc1", "C1CCNCC1", "C1CCCC1", "c1ccoc1", "C1CC1", "c1ccsc1", "C1CCC1", "C1CCOC1"]


def use_graphs(job, graphs, labels=("y",), split=None):
    job.dataset.clear()
    job.dataset.update(graphs=graphs, split=split or {"hash": {"val": 0.2, "test": 0.2}})
    job.config["task_metadata"] = {"graph_based_task_metadata": {"labels": list(labels)}}


def table_graphs(job, seed, sizes):
    """Nodes of different graphs are interleaved. Returns each graph as PyG has it."""
    random = np.random.default_rng(seed)
    owner = random.permutation(np.repeat(np.arange(len(sizes)), sizes))
    x, found, edges = random.normal(size=(len(owner), 3)).astype(np.float32), [], []
    for graph, size in enumerate(sizes):
        pairs = random.integers(max(size, 1), size=(2, random.integers(2 * size + 1)))
        edges.append(np.flatnonzero(owner == graph)[pairs])
        attr = (edges[-1].T % 3).astype(np.float32)
        found.append(Data(torch.tensor(x[owner == graph]), torch.tensor(pairs), torch.tensor(attr)))
    src, dst = np.concatenate(edges, axis=1)
    job.write(
        "graphs.parquet", {"g": np.arange(len(sizes)), "y": np.arange(len(sizes)) % 2, "split": ["train"] * len(sizes)}
    )
    job.write("nodes.parquet", {"id": np.arange(len(x)), "g": owner, "x": list(x)})
    job.write("edges.parquet", {"src": src, "dst": dst, "a": src % 3, "b": dst % 3})
    use_graphs(job, {"uri": "graphs.parquet", "id": "g"}, split={"column": "split"})
    job.dataset["nodes"] = {"node": {"uri": "nodes.parquet", "graph_id": "g", "features": ["x"], "scaling": "none"}}
    job.dataset["edges"] = [edge_table("node", "to", "node", "edges.parquet", features=["a", "b"], scaling="none")]
    job.config["shared_config"]["is_graph_directed"] = True
    return found
