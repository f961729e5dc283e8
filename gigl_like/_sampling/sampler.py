"""Samples neighbourhoods on the CPU. It keeps no state, so any thread may call it."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from gigl_like._batch.sample import Neighbours, Sample
from gigl_like._config.graph_types import EdgeType
from gigl_like._sampling import kernels
from gigl_like._sampling.fanouts import Fanouts
from gigl_like._store.graph import Graph

_NO_NODES = np.empty(0, np.int32)


def derive_seed(*parts: object) -> int:
    """A 64-bit seed that is the same in every process."""
    return int.from_bytes(hashlib.blake2b("\0".join(map(str, parts)).encode(), digest_size=8).digest(), "little")


def sample(
    graph: Graph, fanouts: Fanouts, roots: Mapping[str, np.ndarray], seed: int, disjoint: bool = False
) -> Sample:
    """Draws outward from distinct roots, against the direction of messages.

    With `disjoint`, each root gets its own copy of every node that it reaches. That costs more, and makes its
    neighbourhood independent of the other roots.
    """
    walk = _Walk(graph, fanouts, roots, seed, disjoint)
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

    ptr: np.ndarray
    source: np.ndarray
    position: np.ndarray | None
    weight: np.ndarray | None
    col: np.ndarray


class _Walk:
    """A node is held as an int64 tag: its number in the low 32 bits, and in a disjoint sample its root's above them."""

    def __init__(
        self, graph: Graph, fanouts: Fanouts, roots: Mapping[str, np.ndarray], seed: int, disjoint: bool
    ) -> None:
        self._graph, self._fanouts, self._seed, self._disjoint = graph, fanouts, seed, disjoint
        self._tags = {name: roots.get(name, _NO_NODES).astype(np.int64) for name in graph.nodes}
        first = 0
        for tags in self._tags.values() if disjoint else ():
            tags |= np.arange(first, first := first + len(tags)) << 32
        self._counts = {name: [len(tags)] for name, tags in self._tags.items()}
        self._hops: dict[EdgeType, list[_Hop]] = {kind: [] for kind in graph.edges}
        self._is_open = False

    def expand(self, hop: int) -> None:
        """Draws the edges into the nodes that the previous hop reached."""
        for kind, edges in self._graph.edges.items():
            nodes, fanout = self._frontier(kind.dst).astype(np.int32), self._fanouts.by_type[kind][hop]
            key, seed = self._graph.nodes[kind.dst].key, np.uint64(derive_seed(self._seed, kind))
            if edges.weight is not None and self._fanouts.is_weighted:
                ptr, position, weight = kernels.draw_weighted(edges.indptr, edges.weight, key, nodes, fanout, seed)
            else:
                ptr, position = kernels.draw_uniform(edges.indptr, key, nodes, fanout, seed)
                weight = None if edges.weight is None else kernels.gather(edges.weight, position)
            kept = None if edges.weight is None and edges.row is None else position
            self._hops[kind].append(_Hop(ptr, kernels.gather(edges.source, position), kept, weight, _NO_NODES))
        self._is_open = True

    def number(self) -> None:
        """Adds the nodes that the latest hop reached, and points its edges at them."""
        reached: dict[str, list[tuple[_Hop, np.ndarray]]] = {name: [] for name in self._tags}
        for kind, hops in self._hops.items():
            tags = hops[-1].source.astype(np.int64)
            if self._disjoint:
                tags |= np.repeat(self._frontier(kind.dst) >> 32 << 32, np.diff(hops[-1].ptr))
            reached[kind.src].append((hops[-1], tags))
        for name, found in reached.items():
            if found:
                self._tags[name], places = kernels.number(self._tags[name], np.concatenate([tags for _, tags in found]))
                start = 0
                for hop, tags in found:
                    hop.col = places[start : (start := start + len(tags))]
            self._counts[name].append(len(self._tags[name]))
        self._is_open = False

    def result(self) -> Sample:
        edges = {}
        for kind, hops in self._hops.items():
            offsets = np.cumsum([0] + [len(hop.source) for hop in hops])
            ptr = _join([offsets[:1]] + [hop.ptr[1:] + offset for hop, offset in zip(hops, offsets)])
            position = None if hops[0].position is None else _join([hop.position for hop in hops])
            weight = None if hops[0].weight is None else _join([hop.weight for hop in hops])
            source, col = _join([hop.source for hop in hops]), _join([hop.col for hop in hops])
            edges[kind] = Neighbours(ptr, source, col, position, weight)
        nodes = {name: torch.from_numpy(tags.astype(np.int32)) for name, tags in self._tags.items()}
        counts = {name: list(each) for name, each in self._counts.items()}
        return Sample(nodes, counts, edges, self._close if self._is_open else None)

    def _close(self) -> Sample:
        if self._is_open:
            self.number()
        return self.result()

    def _frontier(self, name: str) -> np.ndarray:
        return self._tags[name][([0, *self._counts[name]])[-2] :]


def _join(arrays: list) -> Tensor:
    return torch.from_numpy(arrays[0] if len(arrays) == 1 else np.concatenate(arrays))
