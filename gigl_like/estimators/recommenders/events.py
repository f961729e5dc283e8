"""Edges as the recommenders read them: each row of a table once, grouped by one end, in order of time."""

from typing import Any

import numpy as np

from gigl_like.config.graph_types import EdgeType
from gigl_like.data.store.graph import Graph
from gigl_like.data.store.links import Pairs
from gigl_like.runtime.jit import kernel
from gigl_like.sampling.time_kernels import narrow

Array = np.ndarray


def stored_rows(graph: Graph, edge_type: EdgeType) -> Pairs:
    edges = graph.edges[edge_type]
    dst = np.repeat(np.arange(len(edges.indptr) - 1, dtype=np.int32), np.diff(edges.indptr))
    created = graph.nodes[edge_type.dst].time
    return table_rows(graph, edge_type, edges.source, dst, edges, None if created is None else created[dst])


def table_rows(graph: Graph, edge_type: EdgeType, src: Array, dst: Array, edges: Any, created: Array | None) -> Pairs:
    """From the messages of a type, without loops, dislikes and the messages that run against their rows.

    `edges` are the store's or a live graph's. A row is no earlier than its destination, which was `created` then.
    """
    is_kept = np.ones(len(src), bool) if edges.is_link is None else edges.is_link.copy()
    if edge_type.src == edge_type.dst:
        is_kept &= src != dst
        if not graph.schema.is_directed:  # Summed edges have no direction left.
            is_kept &= src < dst if edges.is_reversed is None else ~edges.is_reversed
    times = [time for time in (edges.time, created) if time is not None]
    return Pairs(src, dst, np.max(times, axis=0) if times else None, edges.weight)[is_kept]


class Events:
    """The pairs of node v are `indptr[v]:indptr[v + 1]`. Methods take, for each node, the instant it is seen from."""

    def __init__(self, pairs: Pairs, num_sources: int) -> None:
        order = np.lexsort([key for key in (pairs.dst, pairs.time, pairs.src) if key is not None])
        self.indptr = np.r_[0, np.cumsum(np.bincount(pairs.src, minlength=num_sources))]
        self.other = pairs.dst[order]
        self.time, self.weight = (None if values is None else values[order] for values in (pairs.time, pairs.weight))
        self._decayed: dict[float, Array] = {}

    def spans(self, nodes: Array, before: Array) -> tuple[Array, Array]:
        """Where each node's past starts and stops."""
        starts, stops = self.indptr[nodes], self.indptr[nodes + 1]
        if self.time is not None:
            narrow(self.time, starts, stops, before, 0)
        return starts, stops

    def time_at(self, places: Array, is_there: Array) -> Array:
        """float64, with NaN where there is none."""
        assert self.time is not None
        times = np.full(len(places), np.nan)
        times[is_there] = self.time[places[is_there]]
        return times

    def decayed_count(self, starts: Array, stops: Array, now: Array, half_life: float) -> Array:
        """Of some spans. An event counts half as much after each half-life."""
        assert self.time is not None
        if half_life not in self._decayed:
            self._decayed[half_life] = _running_counts(self.indptr, self.time, half_life)
        counts, has_any = np.zeros(len(starts), np.float32), stops > starts
        last = stops[has_any] - 1
        counts[has_any] = self._decayed[half_life][last] * np.exp2(
            (self.time[last] - now[has_any]).clip(max=0) / half_life
        )
        return counts


@kernel
def _running_counts(indptr: Array, time: Array, half_life: float) -> Array:
    """Each node's decayed count just after each of its events."""
    counts = np.empty(len(time), np.float32)
    for node in range(len(indptr) - 1):
        count = 0.0
        for place in range(indptr[node], indptr[node + 1]):
            if count:
                count *= np.exp2((time[place - 1] - time[place]) / half_life)
            count += 1
            counts[place] = count
    return counts
