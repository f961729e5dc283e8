"""What every command's process would otherwise pay for. It starts no thread, so that the processes can be forked."""

import gc
import importlib

import numpy as np

from gigl_like._sampling import kernels

OURS = ["_cli.main", "_ingest.build", "_pipeline.train", "_pipeline.infer", "_pipeline.evaluate", "_pipeline.jobs"]
OURS += ["_pipeline.baselines.links", "_pipeline.baselines.labels", "_runtime.tensorboard_tracker"]
for name in ("harness", "torch._dynamo", "torch_geometric", "sklearn.metrics", *(f"gigl_like.{each}" for each in OURS)):
    importlib.import_module(name)
kernels.spans(np.zeros(2, np.int64), np.zeros(1, np.int32))  # numba sets itself up on its first call.
gc.freeze()
