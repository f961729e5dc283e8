"""Stores made from a few columns, in the test's own process."""

import numpy as np

from gigl_like.config.load import checked_config
from gigl_like.data.ingest.cache import prepared_graph

COUNT = 400


def store(job, columns, categorical=(), saved=None, start=None, order=slice(None), training=300, **settings):
    rows = {
        "id": np.arange(COUNT),
        "y": np.arange(COUNT) % 2,
        "split": np.where(np.arange(COUNT) < training, "train", "val"),
    }
    job.write("nodes.parquet", {name: list(column[order]) for name, column in (rows | columns).items()})
    job.write("edges.csv", "src,dst\n0,1\n")
    features = [name for name in columns if name not in categorical]
    job.nodes.update(uri="nodes.parquet", features=features, categorical=list(categorical), **settings)
    config = checked_config(job.save(), [])
    return prepared_graph(config, saved and saved.transforms_dir, warm_start=start and start.transforms_dir)


def spoiled(column, rows, value):
    column = column.astype(float)
    column[rows] = value
    return column
