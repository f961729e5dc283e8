"""Graph neural networks from node and edge tables and one YAML file."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from gigl_like.config.errors import InputError, RunError
    from gigl_like.data.store.config_wrapper import GbmlConfigPbWrapper
    from gigl_like.pipeline.api import (
        Config,
        InferResult,
        PrepareResult,
        TrainResult,
        from_pyg,
        infer,
        load_config,
        prepare,
        train,
    )
    from gigl_like.runtime.trackers import Tracker
    from gigl_like.sampling.batch.batch import Batch
    from gigl_like.sampling.batch.edge_batch import EdgeBatch
    from gigl_like.sampling.batch.graph_batch import GraphBatch
    from gigl_like.sampling.batch.link_batch import LinkBatch
    from gigl_like.serving.explain import Explanation
    from gigl_like.serving.predictor import Prediction, Predictor, Recommendation
    from gigl_like.tasks.results import EvalMetric, EvalMetricsCollection, InferBatchResults
    from gigl_like.tasks.spec import ModelingTaskSpec

__version__ = "0.1.0"
__all__ = [
    "Batch",
    "Config",
    "EdgeBatch",
    "EvalMetric",
    "EvalMetricsCollection",
    "Explanation",
    "GbmlConfigPbWrapper",
    "GraphBatch",
    "InferBatchResults",
    "InferResult",
    "InputError",
    "LinkBatch",
    "ModelingTaskSpec",
    "Prediction",
    "Predictor",
    "PrepareResult",
    "Recommendation",
    "RunError",
    "Tracker",
    "TrainResult",
    "from_pyg",
    "infer",
    "load_config",
    "prepare",
    "train",
]

# Imported on first use, so that the commands start without torch.
_MODULES = {
    "Batch": "sampling.batch.batch",
    "Config": "pipeline.api",
    "EdgeBatch": "sampling.batch.edge_batch",
    "EvalMetric": "tasks.results",
    "EvalMetricsCollection": "tasks.results",
    "Explanation": "serving.explain",
    "GbmlConfigPbWrapper": "data.store.config_wrapper",
    "GraphBatch": "sampling.batch.graph_batch",
    "InferBatchResults": "tasks.results",
    "InferResult": "pipeline.api",
    "InputError": "config.errors",
    "LinkBatch": "sampling.batch.link_batch",
    "ModelingTaskSpec": "tasks.spec",
    "Prediction": "serving.predictor",
    "Predictor": "serving.predictor",
    "PrepareResult": "pipeline.api",
    "Recommendation": "serving.predictor",
    "RunError": "config.errors",
    "Tracker": "runtime.trackers",
    "TrainResult": "pipeline.api",
    "from_pyg": "pipeline.api",
    "infer": "pipeline.api",
    "load_config": "pipeline.api",
    "prepare": "pipeline.api",
    "train": "pipeline.api",
}


def __dir__() -> list[str]:
    return __all__


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_MODULES[name]}"), name)
