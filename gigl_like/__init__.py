"""Graph neural networks from node and edge tables and one YAML file."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from gigl_like._batch.batch import Batch
    from gigl_like._batch.edge_batch import EdgeBatch
    from gigl_like._batch.graph_batch import GraphBatch
    from gigl_like._batch.link_batch import LinkBatch
    from gigl_like._config.errors import InputError
    from gigl_like._runtime.trackers import Tracker
    from gigl_like._spec.results import EvalMetric, EvalMetricsCollection, InferBatchResults
    from gigl_like._spec.spec import ModelingTaskSpec
    from gigl_like._store.config_wrapper import GbmlConfigPbWrapper

__all__ = [
    "Batch",
    "EdgeBatch",
    "EvalMetric",
    "EvalMetricsCollection",
    "GbmlConfigPbWrapper",
    "GraphBatch",
    "InferBatchResults",
    "InputError",
    "LinkBatch",
    "ModelingTaskSpec",
    "Tracker",
]

# Imported on first use, so that the commands start without torch.
_MODULES = {
    "Batch": "_batch.batch",
    "EdgeBatch": "_batch.edge_batch",
    "EvalMetric": "_spec.results",
    "EvalMetricsCollection": "_spec.results",
    "GbmlConfigPbWrapper": "_store.config_wrapper",
    "GraphBatch": "_batch.graph_batch",
    "InferBatchResults": "_spec.results",
    "InputError": "_config.errors",
    "LinkBatch": "_batch.link_batch",
    "ModelingTaskSpec": "_spec.spec",
    "Tracker": "_runtime.trackers",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_MODULES[name]}"), name)
