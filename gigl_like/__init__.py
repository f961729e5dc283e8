"""Graph neural networks from node and edge tables and one YAML file."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from gigl_like._batch.batch import Batch
    from gigl_like._batch.edge_batch import EdgeBatch
    from gigl_like._batch.graph_batch import GraphBatch
    from gigl_like._batch.link_batch import LinkBatch
    from gigl_like._config.errors import InputError, RunError
    from gigl_like._online.explain import Explanation
    from gigl_like._online.predictor import Prediction, Predictor, Recommendation
    from gigl_like._pipeline.api import (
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
    from gigl_like._runtime.trackers import Tracker
    from gigl_like._spec.results import EvalMetric, EvalMetricsCollection, InferBatchResults
    from gigl_like._spec.spec import ModelingTaskSpec
    from gigl_like._store.config_wrapper import GbmlConfigPbWrapper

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
    "Batch": "_batch.batch",
    "Config": "_pipeline.api",
    "EdgeBatch": "_batch.edge_batch",
    "EvalMetric": "_spec.results",
    "EvalMetricsCollection": "_spec.results",
    "Explanation": "_online.explain",
    "GbmlConfigPbWrapper": "_store.config_wrapper",
    "GraphBatch": "_batch.graph_batch",
    "InferBatchResults": "_spec.results",
    "InferResult": "_pipeline.api",
    "InputError": "_config.errors",
    "LinkBatch": "_batch.link_batch",
    "ModelingTaskSpec": "_spec.spec",
    "Prediction": "_online.predictor",
    "Predictor": "_online.predictor",
    "PrepareResult": "_pipeline.api",
    "Recommendation": "_online.predictor",
    "RunError": "_config.errors",
    "Tracker": "_runtime.trackers",
    "TrainResult": "_pipeline.api",
    "from_pyg": "_pipeline.api",
    "infer": "_pipeline.api",
    "load_config": "_pipeline.api",
    "prepare": "_pipeline.api",
    "train": "_pipeline.api",
}


def __dir__() -> list[str]:
    return __all__


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_MODULES[name]}"), name)
