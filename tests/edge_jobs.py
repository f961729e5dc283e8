"""A small job with labels on edges."""

import numpy as np
from harness import edge_table


def payments(job, count=400, **more):
    """A payment is fraud if it is large or its shop is a bad one. Pairs repeat."""
    random = np.random.default_rng(0)
    shop, amount = random.integers(8, size=count), random.normal(size=count).round(3)
    rows = {"src": [f"c{each}" for each in random.integers(30, size=count)], "dst": shop, "amount": amount}
    rows |= {"y": (amount > 1) | (shop < 2), "at": np.arange(count) // 2}
    rows["split"] = ["train"] * (count - 100) + ["val"] * 50 + ["test"] * 50
    job.write("payments.parquet", rows)
    job.dataset.update(
        nodes={}, edges=[edge_table("card", "pays", "shop", "payments.parquet", features=["amount"], **more)]
    )
    job.config["task_metadata"] = {"link_based_task_metadata": {"labels": ["y"]}}
    return rows
