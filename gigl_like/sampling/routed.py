"""A view whose nodes' edges are kept in several places. It asks each for its nodes, and merges the answers."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from gigl_like.config.graph_types import EdgeType
from gigl_like.data.store.arrays import runs
from gigl_like.sampling.view import Drawn, View


@dataclass(frozen=True)
class RoutedView(View):
    def ask(
        self, name: str, method: str, subject: Any, nodes: np.ndarray, times: np.ndarray | None, *more: Any
    ) -> list[tuple[np.ndarray, Any]]:
        """Calls `method(subject, nodes, times, *more)` of a plain view, for nodes of type `name`.

        Returns at least one part: some places among the nodes, and the result for those.
        """
        raise NotImplementedError

    def draw(
        self, edge_type: EdgeType, nodes: np.ndarray, times: np.ndarray | None, fanout: int, seed: int, strategy: str
    ) -> Drawn:
        parts = self.ask(edge_type.dst, "draw", edge_type, nodes, times, fanout, seed, strategy)
        starts, stops, first = np.empty(len(nodes), np.int64), np.empty(len(nodes), np.int64), 0
        for places, drawn in parts:
            starts[places], stops[places] = drawn.ptr[:-1] + first, drawn.ptr[1:] + first
            first += len(drawn.source)
        ptr, order = runs(starts, stops)
        fields = list(zip(*(drawn for _, drawn in parts)))[1:]
        return Drawn(ptr, *(None if pieces[0] is None else np.concatenate(pieces)[order] for pieces in fields))

    def in_degree(self, edge_type: EdgeType, nodes: np.ndarray, times: np.ndarray | None) -> np.ndarray:
        return merged(self.ask(edge_type.dst, "in_degree", edge_type, nodes, times), len(nodes))

    def activity(self, name: str, nodes: np.ndarray, times: np.ndarray) -> np.ndarray:
        return merged(self.ask(name, "activity", name, nodes, times), len(nodes))


def merged(parts: list[tuple[np.ndarray, np.ndarray]], count: int) -> np.ndarray:
    result = np.empty((count, *parts[0][1].shape[1:]), parts[0][1].dtype)
    for places, values in parts:
        result[places] = values
    return result


def some(times: np.ndarray | None, places: np.ndarray) -> np.ndarray | None:
    return None if times is None else times[places]
