"""Small knowledge graphs."""

import numpy as np
import pyarrow.parquet as pq

TASK = "task_metadata.knowledge_graph_task_metadata"


def triples(entities=48, groups=4, count=700, seed=0):
    """Relation `step_N` leads from an entity to any of the group that is N further on. The triples are distinct."""
    random = np.random.default_rng(seed)
    head, step = random.integers(entities, size=count), random.integers(1, groups, size=count)
    tail = (head + step + groups * random.integers(entities // groups, size=count)) % entities
    head, step, tail = np.unique([head, step, tail], axis=1)
    return {
        "head": [f"e{number}" for number in head],
        "link": [f"step_{number}" for number in step],
        "tail": [f"e{number}" for number in tail],
        "split": random.choice(["train", "val", "test"], len(head), p=[0.7, 0.15, 0.15]).tolist(),
    }


def as_triples(job, columns=None):
    """Returns the rows of `edges.csv`."""
    job.write("edges.csv", columns := columns or triples())
    del job.dataset["nodes"], job.edges["relation"]
    job.edges.update(relation_column="link", src="head", dst="tail")
    job.config["task_metadata"] = {TASK.split(".")[1]: {}}
    job.config["model_config"] = {"hidden_dim": 16}
    job.config["trainer_config"].update(num_epochs=4, batch_size=64)
    return list(zip(*columns.values()))


def answers(job):
    return pq.read_table(job.out / "inference/top_k").sort_by("rank").to_pylist()
