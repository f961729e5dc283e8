"""The batch that a link task's `loss` receives."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np
import torch
from torch import Tensor

from gigl_like.config.graph_types import EdgeType
from gigl_like.data.store.links import Pairs
from gigl_like.sampling.batch.batch import Batch
from gigl_like.sampling.batch.sample import Sample
from gigl_like.sampling.batch.tensors import GraphTensors


class LinkBatch(Batch):
    """Some links of one edge type, and the candidates that they share. Its roots are the links' sources.

    `graph` holds the neighbourhoods of sources and candidates, without the links themselves.

    Attributes:
        edge_type: (source type, relation, destination type).
        candidate_indices: int64 [candidates]: their rows among the nodes of the destination type in `graph`.
        positives: int64 [links]: each link's destination, as a place among the candidates.
        is_negative: bool [links, candidates]: the in-batch and uniform negatives that each link may use. Its source's
            known links, the source itself and nodes that did not yet exist are false. A row may be all false.
        uniform_negatives: int64 [any]: the places of the candidates that were drawn uniformly.
        hard_negatives: int64 [links, any]: places among the candidates, and -1 where a source has no more.
        log_frequency: float32 [candidates]: the log of each one's chance of being in a batch, to subtract from logits.
        source_nodes, candidate_nodes: int64 [links] and [candidates]: their numbers within their node types. These
            hold for one set of tables only.
        weights: float32 [links]: from the table's `weight`, or else 1.
    """

    def __init__(
        self,
        data: GraphTensors,
        edge_type: EdgeType,
        links: Pairs,
        candidates: np.ndarray,
        seed: int,
        draw: Callable[[], Sample],
        *,
        degrees: Callable[[str, np.ndarray], np.ndarray],
        source_indices: np.ndarray,
        candidate_indices: np.ndarray,
        positives: np.ndarray,
        is_negative: np.ndarray,
        uniform_negatives: np.ndarray,
        hard_negatives: np.ndarray,
        log_frequency: np.ndarray,
    ) -> None:
        super().__init__(data, edge_type.src, torch.from_numpy(links.src), None, seed, draw, None, {})
        self._links, self._candidates, self._degrees = links, candidates, degrees

        def send(array: np.ndarray, dtype: type = np.int64) -> Tensor:
            return data.send(torch.from_numpy(array.astype(dtype, copy=False)))

        self.edge_type: tuple[str, str, str] = edge_type
        self._source_indices, self.candidate_indices = send(source_indices), send(candidate_indices)
        self.positives, self.hard_negatives = send(positives), send(hard_negatives)
        self.uniform_negatives = send(uniform_negatives)
        self.is_negative, self.log_frequency = send(is_negative, bool), send(log_frequency, np.float32)
        self.source_nodes, self.candidate_nodes = send(links.src), send(candidates)
        self.weights = send(np.ones(len(links)) if links.weight is None else links.weight, np.float32)

    @property
    def source_ids(self) -> list[Any]:
        """For each link, its source's id in the tables."""
        return self._data.graph.nodes[self.edge_type[0]].ids.take(self._links.src).to_pylist()

    @property
    def candidate_ids(self) -> list[Any]:
        return self._data.graph.nodes[self.edge_type[2]].ids.take(self._candidates).to_pylist()

    @cached_property
    def source_degrees(self) -> Tensor:
        """float32 [links]: the source's edges of `edge_type` that the batch may see, each counted by its weight."""
        return self._data.send(torch.from_numpy(self._degrees("src", self._links.src)))

    @cached_property
    def candidate_degrees(self) -> Tensor:
        """float32 [candidates], as `source_degrees`."""
        return self._data.send(torch.from_numpy(self._degrees("dst", self._candidates)))

    @property
    def root_node_indices(self) -> Tensor:
        """int64 [links]: the sources' rows among the nodes of their type in `graph`."""
        return self._source_indices

    def _newcomers(self, name: str) -> Tensor | None:
        """A root with no visible edge has a learned vector only because of its targets, so it must do without."""
        graph, sample = self._data.graph, self._sample()
        # In a directed graph, a node with no edge into it may still have edges out.
        if graph.schema.is_directed or not (graph.schema.nodes[name].identity and sample.derived):
            return None
        degree = sum(
            sample.derived.in_degree(edge_type)[: sample.counts[name][0]]
            for edge_type in graph.edges
            if edge_type.dst == name
        )
        return torch.as_tensor(degree == 0).nonzero().flatten()
