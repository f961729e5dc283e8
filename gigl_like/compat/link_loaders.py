"""GiGL's loaders for link prediction. They never end, and every rank has a batch at every step."""

import itertools
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cached_property, lru_cache, partial
from typing import Any

from torch import Tensor

from gigl_like.compat.data import Dataloaders, DataloaderTypes, GiglConfigWrapper
from gigl_like.compat.runtime import get_rank, get_world_size
from gigl_like.config.graph_types import link_task
from gigl_like.sampling.batch.batch import Batch
from gigl_like.sampling.batch.link_batch import LinkBatch
from gigl_like.sampling.loaders.link_loader import LinkLoader


class RandomNegatives:
    """The uniform negatives of a batch of links. They share its graph, which has neither those nor later links."""

    def __init__(self, load: Callable[[], Batch]) -> None:
        self._load = load

    @cached_property
    def _links(self) -> LinkBatch:
        links = self._load()
        assert isinstance(links, LinkBatch)
        return links

    @property
    def graph(self) -> Any:
        return self._links.graph

    @property
    def condensed_node_type_to_root_node_indices_map(self) -> dict[int, Tensor]:
        links = self._links
        return {links._type_number(links.edge_type[2]): links.candidate_indices[links.uniform_negatives]}


class _Endless(Iterable[Any]):
    """The ranks take the batches of one pass after another in turn. `wrap` is given a function that makes one."""

    def __init__(self, loader: LinkLoader, wrap: Callable[[Callable[[], Batch]], Any]) -> None:
        self._plan, self._num_batches, self._wrap = lru_cache(2)(loader.plan), loader.num_batches, wrap

    def __iter__(self) -> Iterator[Any]:
        for place in itertools.count(get_rank(), get_world_size()):
            epoch, number = divmod(place, self._num_batches)
            yield self._wrap(partial(self._plan(epoch), number))


class NodeAnchorBasedLinkPredictionDatasetDataloaders:
    """The sizes given here replace the config's. Batches of all splits have the size of training's."""

    def __init__(
        self, batch_size_map: Mapping[DataloaderTypes, int], num_workers_map: Mapping[DataloaderTypes, int]
    ) -> None:
        self._sizes = batch_size_map

    def get_training_dataloaders(
        self, gbml_config_pb_wrapper: GiglConfigWrapper, graph_backend: Any, device: Any
    ) -> Dataloaders:
        config = gbml_config_pb_wrapper.gbml_config_pb
        trainer, task = config.trainer_config, link_task(config)
        trainer.batch_size = self._sizes.get(DataloaderTypes.train_main, trainer.batch_size)
        task.num_uniform_negatives = self._sizes.get(DataloaderTypes.train_random_negative, task.num_uniform_negatives)
        return Dataloaders(**self._pair(gbml_config_pb_wrapper, "train"), **self._pair(gbml_config_pb_wrapper, "val"))

    def get_test_dataloaders(
        self, gbml_config_pb_wrapper: GiglConfigWrapper, graph_backend: Any, device: Any
    ) -> Dataloaders:
        return Dataloaders(**self._pair(gbml_config_pb_wrapper, "test"))

    def cleanup_dataloaders(self) -> None:
        """A loader holds nothing between its batches, so there is nothing to release."""

    def _pair(self, wrapper: GiglConfigWrapper, split: str) -> dict[str, Any]:
        loader = wrapper._spec.data_loader(split)
        if not isinstance(loader, LinkLoader):
            problem = "this spec predicts links. Set node_anchor_based_link_prediction_task_metadata."
            raise wrapper._config.error("task_metadata", problem)
        if not loader.num_batches:
            raise wrapper._config.error("dataset_config.split", f"this spec reads {split} links. Hold some out.")
        negatives = DataloaderTypes[f"{split}_random_negative"]
        loader.num_uniform_negatives = self._sizes.get(negatives, loader.num_uniform_negatives)
        return {
            f"{split}_main": _Endless(loader, lambda load: load()),
            negatives.value: _Endless(loader, RandomNegatives),
        }
