"""What every command's process would otherwise pay for. It starts no thread, so that the processes can be forked."""

import gc
import importlib

import numpy as np
from numba.core.dispatcher import Dispatcher

from gigl_like.sampling import kernels, time_kernels
from gigl_like.sampling.loaders import negatives

OURS = ["commands.cli", "data.ingest.build", "pipeline.train", "pipeline.infer", "pipeline.evaluate", "pipeline.driver"]
OURS += ["estimators.baselines.labels", "runtime.tensorboard_tracker"]
OURS += ["pipeline.setup.job_config", "nn.sum_convs", "nn.attention", "data.query.compiler"]
for name in (
    "harness",
    "torch._dynamo",
    "torch_geometric",
    "sklearn.metrics",
    "sklearn.tree",
    "torch.profiler",
    *(f"gigl_like.{each}" for each in OURS),
):
    importlib.import_module(name)
kernels.spans(np.zeros(2, np.int64), np.zeros(1, np.int32))  # numba sets itself up on its first call.
# Loading a parallel kernel would start threads, so only the others are taken from numba's cache.
for module in (kernels, time_kernels, negatives):
    for kernel in vars(module).values():
        if isinstance(kernel, Dispatcher) and kernel.stats.cache_path:
            for signature, *_ in kernel._cache._cache_file._load_index():
                kernel.compile(signature)
gc.freeze()
