"""What samplers and models read of a graph that has gained rows."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from torch import Tensor

from gigl_like.config.graph_types import EdgeType
from gigl_like.sampling import kernels, time_kernels
from gigl_like.sampling.batch.tensors import GraphTensors
from gigl_like.sampling.loaders.source import BatchSource
from gigl_like.sampling.view import Drawn, Spans, View, check_size
from gigl_like.serving.live.lists import EdgeLists, degrees
from gigl_like.serving.live.nodes import LiveNodes


@dataclass(frozen=True)
class LiveView(View):
    """It reads a node's stored edges and its added ones, and merges the answers."""

    lists: Mapping[EdgeType, EdgeLists] = field(default_factory=dict)  # Those that have changed.
    nodes: Mapping[str, LiveNodes] = field(default_factory=dict)

    def id_ranks(self, name: str, nodes: np.ndarray) -> np.ndarray:
        return self.nodes[name].ranks(nodes)

    def draw(
        self, edge_type: EdgeType, nodes: np.ndarray, times: np.ndarray | None, fanout: int, seed: int, strategy: str
    ) -> Drawn:
        if edge_type not in self.lists:
            return super().draw(edge_type, nodes, times, fanout, seed, strategy)
        lists, spans = self.lists[edge_type], self._spans(edge_type, nodes, times)
        by_rank, stored = Spans.whole(np.zeros(len(nodes), np.int64), degrees(spans)), lists.stored
        check_size(by_rank, fanout)
        draw = (self.keys(edge_type.dst, nodes), fanout, np.uint64(seed % 2**64))
        if stored.weight is not None and strategy == "weighted":
            every = lists.locate_all(spans)
            listed = Spans.whole(every.ptr[:-1], every.ptr[1:])
            ptr, drawn, weight = kernels.draw_weighted(*listed, *draw, lists.values("weight", every.slots))
            slots, position = every.slots[drawn], every.position[drawn]
        else:
            takes_last = strategy == "recent" and stored.time is not None
            ptr, slots, position = lists.locate(spans, *kernels.draw_unweighted(*by_rank, *draw, takes_last))
            weight = None if stored.weight is None else lists.values("weight", slots)
        age = None
        if stored.time is not None:
            ages = time_kernels.ages(lists.values("time", slots), ptr, np.arange(len(slots)), times)
            age = self.scaled_ages(ages)[:, None]
        return Drawn(ptr, lists.values("source", slots), position, weight, age)

    def in_degree(self, edge_type: EdgeType, nodes: np.ndarray, times: np.ndarray | None) -> np.ndarray:
        if edge_type not in self.lists:
            return super().in_degree(edge_type, nodes, times)
        lists, spans = self.lists[edge_type], self._spans(edge_type, nodes, times)
        if lists.stored.weight is None:
            return degrees(spans).astype(np.float32)
        of_stored = kernels.total_weights(*Spans.whole(*spans[:2]), lists.stored.weight)
        return of_stored + kernels.total_weights(*Spans.whole(*spans[2:]), lists.pooled("weight"))

    def recent_counts(self, edge_type: EdgeType, nodes: np.ndarray, times: np.ndarray) -> np.ndarray:
        if edge_type not in self.lists:
            return super().recent_counts(edge_type, nodes, times)
        lists, spans = self.lists[edge_type], self._spans(edge_type, nodes, times)
        stored = self.count_recent(lists.stored.time, Spans.whole(*spans[:2]), times)
        added = self.count_recent(lists.pooled("time"), Spans.whole(*spans[2:]), times)
        # The last column is the latest edge's age, which is a stand-in where a span is empty.
        is_added_later = (spans[3] > spans[2]) & ((spans[1] == spans[0]) | (added[:, -1] < stored[:, -1]))
        stored[is_added_later, -1] = added[is_added_later, -1]
        stored[:, :-1] += added[:, :-1]
        return stored

    def _spans(self, edge_type: EdgeType, nodes: np.ndarray, times: np.ndarray | None) -> np.ndarray:
        lists = self.lists[edge_type]
        spans = lists.spans(nodes)
        if lists.stored.time is not None:
            self.narrow(edge_type, lists.stored.time, spans[0], spans[1], nodes, times)
            self.narrow(edge_type, lists.pooled("time"), spans[2], spans[3], nodes, times)
        return spans


class LiveTensors(GraphTensors):
    """An array that has changed is read row by row, on the host. The others stay where `stored` put them."""

    def __init__(self, stored: GraphTensors) -> None:
        vars(self).update(vars(stored), has_structure=False, is_whole=False, _mapped=dict(stored._mapped))

    def table(self, array: np.ndarray) -> Tensor | None:
        return super().table(array) if isinstance(array, np.ndarray) else None


@dataclass(frozen=True)
class LiveSource(BatchSource):
    lists: Any = None
    nodes: Any = None

    @property
    def view(self) -> View:
        return LiveView(self.data.graph, self.window, {}, self.lists, self.nodes)
