"""The names that a GiGL node classification spec imports. Import them from here, and the spec runs unchanged."""

from gigl_like._batch.batch import Batch as SupervisedNodeClassificationBatch
from gigl_like._spec.results import EvalMetricsCollection, InferBatchResults
from gigl_like.compat._data import (
    DEFAULT_CONDENSED_NODE_TYPE,
    DataloaderTypes,
    DatasetMetadataPbWrapper,
    GbmlConfigPbWrapper,
    PreprocessedMetadataPbWrapper,
    SupervisedNodeClassificationDatasetDataloaders,
    dataset_metadata_pb2,
)
from gigl_like.compat._models import GraphBackend, TwoLayerGCN
from gigl_like.compat._runtime import (
    Logger,
    TorchProfiler,
    get_rank,
    get_world_size,
    is_distributed_available_and_initialized,
    tf,
)
from gigl_like.compat._specs import (
    BaseInferencer,
    BaseTrainer,
    EvalMetric,
    EvalMetricType,
    SupervisedNodeClassificationBaseInferencer,
    no_grad_eval,
)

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
