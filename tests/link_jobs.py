"""Small link jobs."""

import numpy as np
import pyarrow.parquet as pq
from harness import edge_table

TASK = "task_metadata.node_anchor_based_link_prediction_task_metadata"
BUYS = {"src_node_type": "user", "relation": "buys", "dst_node_type": "item"}


def as_links(job, **task):
    """The default job's one node type, with no table."""
    job.dataset.pop("nodes")
    job.config["task_metadata"] = {TASK.split(".")[1]: task}
    job.config["model_config"] = {"hidden_dim": 16, "estimators": ["network"]}
    job.config["trainer_config"]["should_run_baselines"] = True
    return task


def as_shop(job, **task):
    """Users and items, known from `edges.csv`."""
    job.edges.update(BUYS)
    return as_links(job, supervision_edge_types=[BUYS], **task)


def purchases(users=80, items=40, tastes=4, each=6, seed=0):
    """Each user buys items of one taste. With one taste, the graph is random."""
    random = np.random.default_rng(seed)
    pairs = [
        (f"u{user}", f"i{item * tastes + user % tastes}")
        for user in range(users)
        for item in random.choice(items // tastes, each, replace=False)
    ]
    src, dst = map(list, zip(*pairs))
    return {
        "src": src,
        "dst": dst,
        "split": random.choice(["train", "val", "test"], len(src), p=[0.7, 0.1, 0.2]).tolist(),
    }


def add_table(job, src, relation, dst, columns, **fields):
    job.write(f"{relation}.csv", columns)
    job.dataset["edges"].append(edge_table(src, relation, dst, f"{relation}.csv", **fields))


def top_k(job):
    """By source, its rows in order of rank."""
    found = {}
    for row in pq.read_table(job.out / "inference/top_k").sort_by("rank").to_pylist():
        found.setdefault(row["src"], []).append(row)
    return found
