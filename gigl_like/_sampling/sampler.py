"""Samples neighbourhoods, where the graph's structure is. It keeps no state, so any thread may call it."""

import itertools
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from torch import Tensor

from gigl_like._batch.sample import Neighbours, Sample
from gigl_like._batch.tensors import GraphTensors
from gigl_like._config.graph_types import EdgeType
from gigl_like._sampling import kernels
from gigl_like._sampling.fanouts import Fanouts
from gigl_like._sampling.on_device import OnDevice
from gigl_like._sampling.on_host import OnHost
from gigl_like._sampling.seeds import derive_seed
from gigl_like._store.graph import Graph

Array = Any  # A numpy array on the host, and a tensor on a device.


def sample(
    data: GraphTensors, fanouts: Fanouts, roots: Mapping[str, np.ndarray], seed: int, disjoint: bool = False
) -> Sample:
    """Draws outward from distinct roots, against the direction of messages.

    With `disjoint`, each root gets its own copy of every node that it reaches. That costs more, and makes its
    neighbourhood independent of the other roots.
    """
    walk = _Walk(data, fanouts, roots, seed, disjoint)
    for hop in range(fanouts.num_hops):
        if hop:
            walk.number()
        walk.expand(hop)
    return walk.result()


def within_reach(graph: Graph, fanouts: Fanouts, nodes: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
    """The nodes and all their neighbours, ascending, for every type."""
    is_marked = {name: np.zeros(len(each), bool) for name, each in graph.nodes.items()}
    for name, members in nodes.items():
        is_marked[name][members] = True
    for kind, edges in graph.edges.items():
        if any(fanouts.by_type[kind]) and kind.dst in nodes and not is_marked[kind.src].all():
            kernels.mark_sources(edges.indptr, edges.source, np.array(nodes[kind.dst]), is_marked[kind.src])
    return {name: np.flatnonzero(each).astype(np.int32) for name, each in is_marked.items()}


@dataclass
class _Hop:
    """The edges of one type that one hop drew."""

    ptr: Array
    source: Array
    position: Array
    weight: Array | None
    col: Array


class _Walk:
    """A node is held as an int64 tag: its number in the low 32 bits, and in a disjoint sample its root's above them."""

    def __init__(
        self, data: GraphTensors, fanouts: Fanouts, roots: Mapping[str, np.ndarray], seed: int, disjoint: bool
    ) -> None:
        self._graph, self._fanouts, self._seed, self._disjoint = data.graph, fanouts, seed, disjoint
        self._ops: Any = OnDevice(data) if data.has_structure else OnHost(data.graph)
        self._tags, first = {}, 0
        for name in data.graph.nodes:
            tags = np.array(roots.get(name, ()), np.int64)
            if disjoint:
                tags |= np.arange(first, first := first + len(tags)) << 32
            self._tags[name] = self._ops.load(tags)
        self._counts = {name: [len(tags)] for name, tags in self._tags.items()}
        self._hops: dict[EdgeType, list[_Hop]] = {kind: [] for kind in data.graph.edges}
        self._is_open = False

    def expand(self, hop: int) -> None:
        """Draws the edges into the nodes that the previous hop reached."""
        for kind, hops in self._hops.items():
            nodes, fanout = self._ops.cast(self._frontier(kind.dst), self._ops.int32), self._fanouts.by_type[kind][hop]
            ptr, source, position, weight = self._ops.draw(
                kind, nodes, fanout, self._seed ^ derive_seed(kind), self._fanouts.is_weighted
            )
            hops.append(_Hop(ptr, source, position, weight, source[:0]))
        self._is_open = True

    def number(self) -> None:
        """Adds the nodes that the latest hop reached, and points its edges at them."""
        ops = self._ops
        reached: dict[str, list[tuple[_Hop, Array]]] = {name: [] for name in self._tags}
        for kind, hops in self._hops.items():
            tags = ops.cast(hops[-1].source, ops.int64)
            if self._disjoint:
                tags |= ops.repeat(self._frontier(kind.dst) >> 32 << 32, hops[-1].ptr)
            reached[kind.src].append((hops[-1], tags))
        for name, found in reached.items():
            if found:
                self._tags[name], places = ops.number(self._tags[name], ops.concat([tags for _, tags in found]))
                start = 0
                for hop, tags in found:
                    hop.col = places[start : (start := start + len(tags))]
            self._counts[name].append(len(self._tags[name]))
        self._is_open = False

    def result(self) -> Sample:
        edges, join = {}, self._join
        for kind, hops in self._hops.items():
            stored, offsets = (
                self._graph.edges[kind],
                tuple(itertools.accumulate((len(hop.source) for hop in hops), initial=0)),
            )
            edges[kind] = Neighbours(
                ptr=join([hops[0].ptr[:1]] + [hop.ptr[1:] + offset for hop, offset in zip(hops, offsets)]),
                source=join([hop.source for hop in hops]),
                col=join([hop.col for hop in hops]),
                position=None if stored.weight is None and stored.row is None else join([hop.position for hop in hops]),
                weight=None if stored.weight is None else join([hop.weight for hop in hops]),
                ends=offsets[1:],
            )
        nodes = {name: join([self._ops.cast(tags, self._ops.int32)]) for name, tags in self._tags.items()}
        counts = {name: list(each) for name, each in self._counts.items()}
        return Sample(nodes, counts, edges, self._close if self._is_open else None)

    def _close(self) -> Sample:
        if self._is_open:
            self.number()
        return self.result()

    def _frontier(self, name: str) -> Array:
        return self._tags[name][([0, *self._counts[name]])[-2] :]

    def _join(self, arrays: list[Array]) -> Tensor:
        return self._ops.tensor(arrays[0] if len(arrays) == 1 else self._ops.concat(arrays))
