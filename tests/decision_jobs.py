"""A small job with a rare class and amounts of money."""

import numpy as np

TASK = "task_metadata.node_based_task_metadata"


def loans(job, count=900, seed=0):
    """`x` sets the odds of a default, and the edges tell nothing. Returns the node columns."""
    random = np.random.default_rng(seed)
    x = random.normal(size=count).round(4)
    nodes = {
        "id": [f"n{number:04}" for number in range(count)],
        "x": x,
        "noise": random.normal(size=count).round(4),
        "amount": random.lognormal(3, 1, count).round(2),
        "branch": random.choice(["007", "010", "120"], count),
        "y": (random.random(count) < 1 / (1 + np.exp(2 - 2 * x))).astype(int),
        "split": np.array(["train", "val", "test"])[np.arange(count) % 3],
    }
    job.write("nodes.csv", nodes)
    job.write("edges.csv", {"src": nodes["id"], "dst": random.permutation(nodes["id"])})
    job.nodes["features"] = ["x", "noise"]
    job.config["trainer_config"] |= {"num_epochs": 5, "batch_size": 64}
    return nodes


def written(job, nodes, column):
    """A column of the inferencer's results, in the order of `nodes`."""
    results = job.results()
    return np.array([results[node][column] for node in nodes["id"]])
