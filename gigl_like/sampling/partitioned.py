"""The view of a partitioned graph. A node's edges are drawn by a rank that has them, just as one process would."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from gigl_like.config.graph_types import EdgeType
from gigl_like.data.store.graph import Graph
from gigl_like.data.store.links import Pairs
from gigl_like.data.store.sharded import Peers
from gigl_like.sampling.routed import RoutedView, some
from gigl_like.sampling.view import Drawn, View

_KEY = "view"


def view_of(graph: Graph, window: int | None = None, reads_direction: bool = False) -> View:
    return PartitionedView(graph, window, reads_direction=reads_direction) if graph.peers else View(graph, window)


def answer_views(peers: Peers) -> None:
    peers.exchange.handlers[_KEY] = partial(_answer, peers)


@dataclass(frozen=True)
class PartitionedView(RoutedView):
    targets: tuple[EdgeType, Pairs] | None = None  # Each partition finds its own edges to hide.
    reads_direction: bool = False

    def without(self, edge_type: EdgeType, targets: Pairs) -> View:
        hides_edges = self.graph.schema.links[edge_type] or self.graph.links[edge_type].siblings
        return replace(self, targets=(edge_type, targets) if hides_edges else None)

    @property
    def is_whole(self) -> bool:
        return self.targets is None and self.graph.schema.clock is None

    def ask(
        self, name: str, method: str, subject: Any, nodes: np.ndarray, times: np.ndarray | None, *more: Any
    ) -> list[tuple[np.ndarray, Any]]:
        peers = self._peers
        owner = nodes % peers.count
        asked = {
            rank: places
            for part, rank in enumerate(peers.owners)
            if len(places := np.flatnonzero(owner == part)) or part == peers.part
        }
        calls = {
            rank: (*self._settings, method, subject, nodes[positions], some(times, positions), *more)
            for rank, positions in asked.items()
        }
        return [(asked[rank], answer) for rank, answer in peers.exchange.call(_KEY, calls).items()]

    def hidden_out(self, edge_type: EdgeType, sources: np.ndarray) -> np.ndarray:
        calls = dict.fromkeys(self._peers.owners, (*self._settings, "hidden_out", edge_type, sources))
        return np.sum(list(self._peers.exchange.call(_KEY, calls).values()), axis=0)

    @property
    def _settings(self) -> tuple[Any, ...]:
        return self.window, self.targets, self.reads_direction

    @property
    def _peers(self) -> Peers:
        assert self.graph.peers is not None
        return self.graph.peers


def _answer(
    peers: Peers,
    window: int | None,
    targets: tuple[EdgeType, Pairs] | None,
    reads_direction: bool,
    method: str,
    *arguments: Any,
) -> Any:
    view = View(peers.local, window)
    answer = getattr(view.without(*targets) if targets else view, method)(*arguments)
    if not isinstance(answer, Drawn):
        return answer
    edges = peers.local.edges[arguments[0]]
    if edges.weight is None and edges.row is None and not reads_direction:  # Nothing would be read at these places.
        return answer._replace(position=None)
    return answer._replace(position=answer.position * peers.count + peers.part)  # As `Sharded` numbers them.
