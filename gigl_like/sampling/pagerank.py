"""Neighbours by personalised PageRank.

A walk leaves its node along one edge type, and then follows edges of any type that is in use, against the direction of
messages and in proportion to any weights. It ends at each node that it reaches with the chance `restart`. A node's
score is the chance that it ends there. With one edge type, that ranks the other nodes as personalised PageRank does.

The chances are pushed along the edges that a view draws, so what is later or hidden cannot change them.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from gigl_like.config.graph_types import EdgeType
from gigl_like.data.store.arrays import chunks
from gigl_like.sampling import kernels
from gigl_like.sampling.fanouts import Fanouts
from gigl_like.sampling.view import Drawn, View

_WALKS = 256  # So many are followed together, which keeps their entries in the CPU's cache.
_WALK_SHIFT, _TYPE_SHIFT, _TYPE_MASK = 48, 32, 0xFFFF


class _Step(NamedTuple):
    """Shares of walks that arrive at nodes. A tag holds a walk's number, a node type's and a node's."""

    tags: np.ndarray
    shares: np.ndarray
    first_edges: np.ndarray  # The edges by which they left their own nodes, as places among those that were drawn.


@dataclass(frozen=True)
class PageRank:
    view: View
    fanouts: Fanouts

    def draw(
        self, edge_type: EdgeType, nodes: np.ndarray, times: np.ndarray | None, fanout: int, seed: int, strategy: str
    ) -> Drawn:
        """As `View.draw`, but the sources are the best nodes of their type, and the weights are their scores.

        One that is no direct neighbour has the place and the age of a first edge of the walks that reach it soonest.
        """
        first = self._edges(edge_type, nodes, times, self._most_edges if fanout else 0)
        parts = [self._best(edge_type, nodes, times, first, walks, fanout) for walks in chunks(len(nodes), _WALKS)]
        if not parts:
            return first._replace(weight=np.empty(0, np.float32))
        walk, source, scores, edges = map(np.concatenate, zip(*parts))
        position, age = (None if values is None else values[edges] for values in (first.position, first.age))
        return Drawn(walk.searchsorted(np.arange(len(nodes) + 1)), source, position, scores.astype(np.float32), age)

    def _best(
        self, edge_type: EdgeType, nodes: np.ndarray, times: np.ndarray | None, first: Drawn, walks: slice, fanout: int
    ) -> tuple[np.ndarray, ...]:
        """For each chosen source, by walk and best first: the walk, the node, its score and its first edge."""
        ptr = first.ptr[walks.start : walks.stop + 1]
        edges, walk = np.arange(ptr[0], ptr[-1]), np.repeat(np.arange(len(ptr) - 1), np.diff(ptr))
        weights = _weights(first, edges)
        shares = weights / np.bincount(walk, weights)[walk]
        step = _Step(self._tags(walk, edge_type.src, first.source[edges]), shares, edges)
        tags, arrived, first_edges = self._follow(step, None if times is None else times[walks])

        walk, source = (tags >> _WALK_SHIFT) + walks.start, tags.astype(np.int32)
        is_source = self._are_of(edge_type.src, tags)
        if edge_type.src == edge_type.dst:
            is_source &= source != nodes[walk]
        # Equal scores fall by id, whatever the last bits of their sums.
        order = np.flatnonzero(is_source)
        by_id = self.view.id_ranks(edge_type.src, source[order])
        order = order[np.lexsort((by_id, -arrived[order].astype(np.float32), walk[order]))]
        if fanout >= 0:
            order = order[np.arange(len(order)) - walk[order].searchsorted(walk[order]) < fanout]
        return walk[order], source[order], self.fanouts.restart * arrived[order], first_edges[order]

    def _follow(self, step: _Step, times: np.ndarray | None) -> _Step:
        """Each node that the walks reach, with all that arrives there. What waits there goes on once it is enough."""
        tags, arrived, waiting, first_edges = (
            own[:0] for own in (step.tags, step.shares, step.shares, step.first_edges)
        )
        while len(step.tags):
            known = len(tags)
            tags, places = kernels.number(tags, step.tags)
            added, is_new = np.bincount(places, step.shares, len(tags)), places >= known
            arrived, waiting, first_edges = (
                np.pad(own, (0, len(tags) - known)) for own in (arrived, waiting, first_edges)
            )
            arrived += added
            waiting += added
            np.maximum.at(first_edges, places[is_new], step.first_edges[is_new])  # Of parallel edges, the latest.
            going = np.flatnonzero(waiting >= self.fanouts.tolerance)
            step = self._step(
                _Step(tags[going], waiting[going] * (1 - self.fanouts.restart), first_edges[going]), times
            )
            waiting[going] = 0
        return _Step(tags, arrived, first_edges)

    def _step(self, going: _Step, times: np.ndarray | None) -> _Step:
        """A walk that is at a node with no visible edge is lost."""
        walk, parts = going.tags >> _WALK_SHIFT, []
        for edge_type in self.fanouts.used:
            here = np.flatnonzero(self._are_of(edge_type.dst, going.tags))
            instants = None if times is None else times[walk[here]]
            drawn = self._edges(edge_type, going.tags[here].astype(np.int32), instants, self._most_edges)
            origins = np.repeat(here, np.diff(drawn.ptr))
            tags = self._tags(walk[origins], edge_type.src, drawn.source)
            parts.append((origins, tags, _weights(drawn, np.arange(len(origins)))))
        origins, tags, weights = map(np.concatenate, zip(*parts))
        shares = going.shares[origins] * weights / np.bincount(origins, weights)[origins]
        return _Step(tags, shares, going.first_edges[origins])

    @property
    def _most_edges(self) -> int:
        """A hub passes walks on along a fixed sample of its edges. Along all of them, each share would be too small."""
        return math.ceil(1 / self.fanouts.tolerance)

    def _edges(self, edge_type: EdgeType, nodes: np.ndarray, times: np.ndarray | None, most: int) -> Drawn:
        return self.view.draw(edge_type, nodes, times, most, 0, "weighted")

    def _tags(self, walks: np.ndarray, node_type: str, nodes: np.ndarray) -> np.ndarray:
        return walks << _WALK_SHIFT | list(self.view.graph.nodes).index(node_type) << _TYPE_SHIFT | nodes

    def _are_of(self, node_type: str, tags: np.ndarray) -> np.ndarray:
        return tags >> _TYPE_SHIFT & _TYPE_MASK == list(self.view.graph.nodes).index(node_type)


def _weights(drawn: Drawn, edges: np.ndarray) -> np.ndarray:
    return np.ones(len(edges)) if drawn.weight is None else drawn.weight[edges].astype(np.float64)
