"""GiGL's view of the config and its data loaders."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from enum import Enum
from types import SimpleNamespace
from typing import Any, NamedTuple

from gigl_like.data.store.config_wrapper import GbmlConfigPbWrapper
from gigl_like.sampling.batch.batch import Batch
from gigl_like.tasks.spec import ModelingTaskSpec

DEFAULT_CONDENSED_NODE_TYPE = 0
NodeType = str
CondensedNodeType = CondensedEdgeType = int


class EdgeType(NamedTuple):
    src_node_type: str
    relation: str
    dst_node_type: str


class _NodeDataset: ...


class _LinkDataset: ...


dataset_metadata_pb2 = SimpleNamespace(
    SupervisedNodeClassificationDataset=_NodeDataset, NodeAnchorBasedLinkPredictionDataset=_LinkDataset
)


@dataclass(frozen=True)
class DatasetMetadataPbWrapper:
    output_metadata_type: type


@dataclass(frozen=True)
class PreprocessedMetadataPbWrapper:
    """Types are numbered in the order of their names."""

    condensed_node_type_to_feature_dim_map: dict[int, int]
    condensed_edge_type_to_feature_dim_map: dict[int, int]


class GraphMetadataPbWrapper:
    """The types of a batch's `graph`, with the reverses of edge types. They are numbered as their widths are."""

    def __init__(self, node_types: Iterable[str], edge_types: Iterable[tuple[str, str, str]]) -> None:
        self.node_types, self.edge_types = list(node_types), [EdgeType(*edge_type) for edge_type in edge_types]
        self.is_heterogeneous = len(self.node_types) > 1 or len(self.edge_types) > 1
        self.condensed_node_type_to_node_type_map = dict(enumerate(self.node_types))
        self.condensed_edge_type_to_edge_type_map = dict(enumerate(self.edge_types))
        self.condensed_node_types = list(self.condensed_node_type_to_node_type_map)
        self.condensed_edge_types = list(self.condensed_edge_type_to_edge_type_map)
        self.node_type_to_condensed_node_type_map = dict(zip(self.node_types, self.condensed_node_types))
        self.edge_type_to_condensed_edge_type_map: dict[tuple[str, str, str], int] = dict(
            zip(self.edge_types, self.condensed_edge_types)
        )


class GiglConfigWrapper(GbmlConfigPbWrapper):
    """What a GiGL spec gets as its `GbmlConfigPbWrapper`."""

    _spec: ModelingTaskSpec

    @property
    def preprocessed_metadata_pb_wrapper(self) -> PreprocessedMetadataPbWrapper:
        return PreprocessedMetadataPbWrapper(
            dict(enumerate(self.feature_dims.values())), dict(enumerate(self.edge_feature_dims.values()))
        )

    @property
    def graph_metadata_pb_wrapper(self) -> GraphMetadataPbWrapper:
        return GraphMetadataPbWrapper(self.feature_dims, self.edge_feature_dims)

    @property
    def dataset_metadata_pb_wrapper(self) -> DatasetMetadataPbWrapper:
        return DatasetMetadataPbWrapper(_LinkDataset if self.supervision_edge_types else _NodeDataset)


class DataloaderTypes(Enum):
    train_main = "train_main"
    val_main = "val_main"
    test_main = "test_main"
    train_random_negative = "train_random_negative"
    val_random_negative = "val_random_negative"
    test_random_negative = "test_random_negative"


@dataclass(frozen=True)
class Dataloaders:
    train_main: Iterable[Batch] | None = None
    val_main: Iterable[Batch] | None = None
    test_main: Iterable[Batch] | None = None
    train_random_negative: Iterable[Any] | None = None
    val_random_negative: Iterable[Any] | None = None
    test_random_negative: Iterable[Any] | None = None


class SupervisedNodeClassificationDatasetDataloaders:
    """The sizes given here replace the config's. Workers are threads, and there is always at least one."""

    def __init__(
        self, batch_size_map: Mapping[DataloaderTypes, int], num_workers_map: Mapping[DataloaderTypes, int]
    ) -> None:
        self._sizes, self._workers = batch_size_map, num_workers_map

    def get_training_dataloaders(
        self, gbml_config_pb_wrapper: GiglConfigWrapper, graph_backend: Any, device: Any
    ) -> Dataloaders:
        return Dataloaders(*(self._loader(gbml_config_pb_wrapper, split) for split in ("train", "val")))

    def get_test_dataloaders(
        self, gbml_config_pb_wrapper: GiglConfigWrapper, graph_backend: Any, device: Any
    ) -> Dataloaders:
        return Dataloaders(test_main=self._loader(gbml_config_pb_wrapper, "test"))

    def cleanup_dataloaders(self) -> None:
        """A loader holds nothing between its passes, so there is nothing to release."""

    def _loader(self, wrapper: GiglConfigWrapper, split: str) -> Collection[Batch]:
        trainer, loader_type = wrapper.gbml_config_pb.trainer_config, DataloaderTypes[f"{split}_main"]
        if loader_type in self._sizes:
            setattr(trainer, "batch_size" if split == "train" else "eval_batch_size", self._sizes[loader_type])
        if self._workers.get(loader_type):
            (trainer.loading if split == "train" else trainer.eval_loading).num_workers = self._workers[loader_type]
        return wrapper._spec.data_loader(split)
