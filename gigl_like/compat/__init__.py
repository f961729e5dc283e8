"""The names that a GiGL node classification spec imports. Import them from here, and the spec runs unchanged."""

from gigl_like.compat.data import (
    DEFAULT_CONDENSED_NODE_TYPE,
    DataloaderTypes,
    DatasetMetadataPbWrapper,
    PreprocessedMetadataPbWrapper,
    SupervisedNodeClassificationDatasetDataloaders,
    dataset_metadata_pb2,
)
from gigl_like.compat.models import GraphBackend, TwoLayerGCN
from gigl_like.compat.runtime import (
    Logger,
    TorchProfiler,
    get_rank,
    get_world_size,
    is_distributed_available_and_initialized,
    tf,
)
from gigl_like.compat.specs import (
    BaseInferencer,
    BaseTrainer,
    EvalMetric,
    EvalMetricType,
    SupervisedNodeClassificationBaseInferencer,
    no_grad_eval,
)
from gigl_like.data.store.config_wrapper import GbmlConfigPbWrapper
from gigl_like.sampling.batch.batch import Batch as SupervisedNodeClassificationBatch
from gigl_like.tasks.results import EvalMetricsCollection, InferBatchResults

__all__ = [
    "DEFAULT_CONDENSED_NODE_TYPE",
    "BaseInferencer",
    "BaseTrainer",
    "DataloaderTypes",
    "DatasetMetadataPbWrapper",
    "EvalMetric",
    "EvalMetricType",
    "EvalMetricsCollection",
    "GbmlConfigPbWrapper",
    "GraphBackend",
    "InferBatchResults",
    "Logger",
    "PreprocessedMetadataPbWrapper",
    "SupervisedNodeClassificationBaseInferencer",
    "SupervisedNodeClassificationBatch",
    "SupervisedNodeClassificationDatasetDataloaders",
    "TorchProfiler",
    "TwoLayerGCN",
    "dataset_metadata_pb2",
    "get_rank",
    "get_world_size",
    "is_distributed_available_and_initialized",
    "no_grad_eval",
    "tf",
]
