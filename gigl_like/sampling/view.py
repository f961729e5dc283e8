"""The part of the stored graph that a sample may see, and everything that is derived from that part alone."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from gigl_like.config.errors import InputError
from gigl_like.config.graph_types import EdgeType
from gigl_like.data.store.graph import Graph
from gigl_like.data.store.links import Pairs
from gigl_like.sampling import kernels, time_kernels

MAX_EDGES = 1 << 26  # On one hop of one batch.
_NOTHING = np.empty(0, np.int64), np.empty(0, bool)


class Spans(NamedTuple):
    """For some nodes, where their edges of the past start and stop in the store, and the hidden ones among those."""

    starts: np.ndarray
    stops: np.ndarray
    gaps: np.ndarray  # [nodes, 2]: each one's part of `hidden`.
    hidden: np.ndarray


class Drawn(NamedTuple):
    """Edges by destination. They are numpy arrays on the host, and tensors on a device."""

    ptr: Any
    source: Any
    position: Any  # Their places in the store.
    weight: Any  # None, as is `age`, where the edges have none.
    age: Any


@dataclass(frozen=True)
class View:
    """Each method takes `times`: for each node, the instant that it is seen from. That is None in a graph with none."""

    graph: Graph
    window: int | None = None
    # Places in the store, ascending; and a filter for the nodes that they lead into.
    hidden: Mapping[EdgeType, tuple[np.ndarray, np.ndarray]] = field(default_factory=dict)

    def without(self, kind: EdgeType, targets: Pairs) -> "View":
        """With the targets hidden, and their reverses, their copies and the other edges of their rows."""
        graph, hidden = self.graph, {}
        for other in graph.schema.links[kind]:
            edges = graph.edges[other]
            ways = [way for name, way in ((kind.src, targets), (kind.dst, targets.reversed())) if name == other.src]
            keys = np.unique(np.concatenate([way.reversed().keys for way in ways]))
            hidden[other] = (
                kernels.find_edges(edges.indptr, edges.source, keys, edges.time is None),
                kernels.filter_of(keys >> 32),
            )
        for other, siblings in graph.links[kind].siblings.items():
            places, nodes = siblings.of(targets, graph.edges[other].indptr)
            copies, may_have = hidden.get(other, (places, False))
            hidden[other] = (np.union1d(copies, places), may_have | kernels.filter_of(nodes))
        return View(graph, self.window, hidden)

    @property
    def is_whole(self) -> bool:
        return not self.hidden and self.graph.schema.clock is None

    def span(self, kind: EdgeType, nodes: np.ndarray, times: np.ndarray | None) -> Spans:
        edges = self.graph.edges[kind]
        starts, stops = kernels.spans(edges.indptr, nodes)
        if edges.time is not None:
            whole_starts = starts.copy() if self.window else starts
            time_kernels.narrow(edges.time, starts, stops, times, self.window or 0)
            if self.window and (created := self._later_end_times(kind)) is not None:
                # An untimed edge is as late as its later end, so a payment of today still reaches an old card.
                starts = np.where(created[nodes] + self.window >= times, whole_starts, starts)
        hidden, may_have = self.hidden.get(kind, _NOTHING)
        return Spans(starts, stops, kernels.find_gaps(hidden, may_have, nodes, starts, stops), hidden)

    def draw(
        self, kind: EdgeType, nodes: np.ndarray, times: np.ndarray | None, fanout: int, seed: int, strategy: str
    ) -> Drawn:
        edges, spans = self.graph.edges[kind], self.span(kind, nodes, times)
        if fanout < 0 or len(nodes) * fanout > MAX_EDGES:
            _check_size(spans, fanout)
        keys = kernels.gather(self.graph.nodes[kind.dst].key, nodes)
        arguments = (*spans, keys, fanout, np.uint64(seed % 2**64))
        if edges.weight is not None and strategy == "weighted":
            ptr, position, weight = kernels.draw_weighted(*arguments, edges.weight)
        else:
            ptr, position = kernels.draw_unweighted(*arguments, strategy == "recent" and edges.time is not None)
            weight = None if edges.weight is None else kernels.gather(edges.weight, position)
        age = None if edges.time is None else self._scaled(time_kernels.ages(edges.time, ptr, position, times))[:, None]
        return Drawn(ptr, kernels.gather(edges.source, position), position, weight, age)

    def in_degree(self, kind: EdgeType, nodes: np.ndarray, times: np.ndarray | None) -> np.ndarray:
        """float32, weighted."""
        spans, weight = self.span(kind, nodes, times), self.graph.edges[kind].weight
        if weight is not None:
            return kernels.total_weights(*spans, weight)
        return (spans.stops - spans.starts - (spans.gaps[:, 1] - spans.gaps[:, 0])).astype(np.float32)

    def source_degree(self, kind: EdgeType, sources: np.ndarray, times: np.ndarray | None) -> np.ndarray | None:
        """The in-degree within a node type, and the out-degree between two. None if the past of that is not kept."""
        if back := kind if kind.src == kind.dst else self.graph.opposite(kind):
            return self.in_degree(back, sources, times)
        if (clock := self.graph.schema.clock) and (kind in clock.edges or kind.dst in clock.nodes):
            return None
        return (self.out_degree(kind, sources) - self.hidden_out(kind, sources)).clip(min=0).astype(np.float32)

    def out_degree(self, kind: EdgeType, sources: np.ndarray) -> np.ndarray:
        return self.graph.edges[kind].out_degree[sources]

    def hidden_out(self, kind: EdgeType, sources: np.ndarray) -> np.ndarray:
        """The weight of each source's hidden edges."""
        edges, (hidden, _) = self.graph.edges[kind], self.hidden.get(kind, _NOTHING)
        order = np.argsort(lost := edges.source[hidden], kind="stable")
        totals = np.r_[0, np.cumsum(np.ones(len(hidden)) if edges.weight is None else edges.weight[hidden[order]])]
        first, last = (lost[order].searchsorted(sources, side) for side in ("left", "right"))
        return totals[last] - totals[first]

    def activity(self, name: str, nodes: np.ndarray, times: np.ndarray) -> np.ndarray:
        """float32 [nodes, activity_dim], as `Clock.activity_dim` lays it out. Counts and ages are logarithmic."""
        clock, parts = self.graph.schema.clock, [np.empty((len(nodes), 0), np.float32)]
        assert clock is not None
        for kind in (each for each in clock.edges if each.dst == name):
            arguments = (*self.span(kind, nodes, times), times, np.array(clock.windows))
            found = time_kernels.count_recent(self.graph.edges[kind].time, *arguments, clock.span)
            latest = self._scaled(found[:, -1])
            np.log1p(found, out=found)
            found *= 0.5
            found[:, -1] = latest
            parts.append(found)
        if (created := self.graph.nodes[name].time) is not None:
            parts.append(self._scaled((times - created[nodes]).clip(min=0).astype(np.float32))[:, None])
        return parts[1] if len(parts) == 2 else np.concatenate(parts, axis=1)

    def _later_end_times(self, kind: EdgeType) -> np.ndarray | None:
        """The times of the destinations, for an edge type whose stored times are only those of its sources."""
        clock = self.graph.schema.clock
        return self.graph.nodes[kind.dst].time if clock and f"edges.{kind}" in clock.timeline.untimed else None

    def _scaled(self, ages: np.ndarray) -> np.ndarray:
        """From -2 for a new event to 1 for one as old as training's whole span."""
        clock = self.graph.schema.clock
        assert clock is not None
        return np.log1p(ages / np.float32(clock.tick)) * np.float32(3 / np.log1p(clock.span / clock.tick)) - 2


def _check_size(spans: Spans, fanout: int) -> None:
    """The largest node is not counted, since no smaller batch could spare it."""
    sizes = (spans.stops - spans.starts).clip(0, fanout if fanout >= 0 else None)
    if (total := sizes.sum()) - sizes.max(initial=0) > MAX_EDGES:
        raise InputError(
            f"one hop of a batch would have {total:,} edges, over the limit of {MAX_EDGES:,}. "
            "Lower num_neighbors, batch_size or inference_batch_size."
        )
