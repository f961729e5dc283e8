"""The names that GiGL's node and link specs import. Import them from here, and such a spec runs unchanged."""

from gigl_like.compat import os_utils
from gigl_like.compat.data import (
    DEFAULT_CONDENSED_NODE_TYPE,
    CondensedEdgeType,
    CondensedNodeType,
    Dataloaders,
    DataloaderTypes,
    DatasetMetadataPbWrapper,
    EdgeType,
    NodeType,
    PreprocessedMetadataPbWrapper,
    SupervisedNodeClassificationDatasetDataloaders,
    dataset_metadata_pb2,
)
from gigl_like.compat.encoders import GAT, GIN, GINE, HGT, GATv2, GraphSAGE, Transformer
from gigl_like.compat.link_loaders import NodeAnchorBasedLinkPredictionDatasetDataloaders
from gigl_like.compat.link_tasks import (
    BatchScores,
    NodeAnchorBasedLinkPredictionBaseTask,
    NodeAnchorBasedLinkPredictionTaskInputs,
    NodeAnchorBasedLinkPredictionTasks,
    Retrieval,
    infer_task_inputs,
)
from gigl_like.compat.models import GraphBackend, LinkPredictionDecoder, LinkPredictionGNN, TwoLayerGCN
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
    NodeAnchorBasedLinkPredictionBaseInferencer,
    SupervisedNodeClassificationBaseInferencer,
    no_grad_eval,
)
from gigl_like.compat.validation import KS_FOR_EVAL, EarlyStopper, hit_rate_at_k, mean_reciprocal_rank
from gigl_like.data.store.config_wrapper import GbmlConfigPbWrapper
from gigl_like.sampling.batch.batch import Batch as RootedNodeNeighborhoodBatch
from gigl_like.sampling.batch.batch import Batch as SupervisedNodeClassificationBatch
from gigl_like.sampling.batch.link_batch import LinkBatch as NodeAnchorBasedLinkPredictionBatch
from gigl_like.tasks.results import EvalMetricsCollection, InferBatchResults

__all__ = [
    "DEFAULT_CONDENSED_NODE_TYPE",
    "GAT",
    "GIN",
    "GINE",
    "HGT",
    "KS_FOR_EVAL",
    "BaseInferencer",
    "BaseTrainer",
    "BatchScores",
    "CondensedEdgeType",
    "CondensedNodeType",
    "DataloaderTypes",
    "Dataloaders",
    "DatasetMetadataPbWrapper",
    "EarlyStopper",
    "EdgeType",
    "EvalMetric",
    "EvalMetricType",
    "EvalMetricsCollection",
    "GATv2",
    "GbmlConfigPbWrapper",
    "GraphBackend",
    "GraphSAGE",
    "InferBatchResults",
    "LinkPredictionDecoder",
    "LinkPredictionGNN",
    "Logger",
    "NodeAnchorBasedLinkPredictionBaseInferencer",
    "NodeAnchorBasedLinkPredictionBaseTask",
    "NodeAnchorBasedLinkPredictionBatch",
    "NodeAnchorBasedLinkPredictionDatasetDataloaders",
    "NodeAnchorBasedLinkPredictionTaskInputs",
    "NodeAnchorBasedLinkPredictionTasks",
    "NodeType",
    "PreprocessedMetadataPbWrapper",
    "Retrieval",
    "RootedNodeNeighborhoodBatch",
    "SupervisedNodeClassificationBaseInferencer",
    "SupervisedNodeClassificationBatch",
    "SupervisedNodeClassificationDatasetDataloaders",
    "TorchProfiler",
    "Transformer",
    "TwoLayerGCN",
    "dataset_metadata_pb2",
    "get_rank",
    "get_world_size",
    "hit_rate_at_k",
    "infer_task_inputs",
    "is_distributed_available_and_initialized",
    "mean_reciprocal_rank",
    "no_grad_eval",
    "os_utils",
    "tf",
]
