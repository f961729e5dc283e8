"""The stored graph with one node put in, for one request. The store itself is never written to.

The node and its neighbours get fresh lists of edges, in a small graph of their own. All other nodes are read from the
store. So the node sees, and is seen, just as it would be in tables that held it.
"""

import copy
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import torch
from torch import Tensor

from gigl_like.config.graph_types import EdgeType
from gigl_like.data.store.arrays import runs
from gigl_like.data.store.graph import Attributes, Edges, Graph
from gigl_like.sampling.batch.tensors import GraphTensors
from gigl_like.sampling.loaders.source import BatchSource
from gigl_like.sampling.routed import RoutedView, some
from gigl_like.sampling.view import Drawn, View


@dataclass(frozen=True)
class NewNodes:
    """Of one type, ascending. A number is the store's for a node that is replaced, and otherwise one past its own."""

    numbers: np.ndarray
    rank: np.ndarray  # Where each falls among the store's numbers, in order of id.
    key: np.ndarray
    attributes: Attributes
    time: np.ndarray | None


@dataclass(frozen=True)
class NewEdges:
    """Of one message type. `rows` are those of `attributes`."""

    src: np.ndarray
    dst: np.ndarray
    weight: np.ndarray | None
    time: np.ndarray | None
    rows: np.ndarray
    attributes: Attributes
    is_link: np.ndarray
    is_reversed: np.ndarray | None = None


class Patch:
    """Attributes:
    touched: By type, the nodes whose edges are in `small`, ascending. There they are numbered in this order.
    extra: By the id of an array of the store, some ascending indices and the values that they have here.
    """

    def __init__(
        self, graph: Graph, name: str, node: int, nodes: Mapping[str, NewNodes], edges: Mapping[EdgeType, NewEdges]
    ) -> None:
        self.graph, self.nodes, self._name, self._node = graph, nodes, name, node
        self.extra: dict[int, tuple[np.ndarray, np.ndarray]] = {}
        self._gained: dict[EdgeType, tuple[np.ndarray, np.ndarray]] = {}  # Sources, and changes to their out-degrees.
        changed = {node_type: [np.empty(0, np.int32)] for node_type in graph.nodes}
        for node_type, new in nodes.items():
            changed[node_type].append(new.numbers)
            self._add_attributes(graph.nodes[node_type].attributes, new.numbers, new.attributes)
            self.extra[id(graph.nodes[node_type].key)] = new.numbers, new.key
            if new.time is not None:
                self.extra[id(graph.nodes[node_type].time)] = new.numbers, new.time
        for edge_type in graph.edges:
            changed[edge_type.dst].append(self._old_readers(edge_type))
            if edge_type in edges:
                changed[edge_type.dst].append(edges[edge_type].dst)
        self.small = copy.copy(graph)
        self.touched, self.small.nodes = {}, {}
        for node_type, stored in graph.nodes.items():
            self.touched[node_type] = touched = np.unique(np.concatenate(changed[node_type])).astype(np.int32)
            key, time = self._of_nodes(node_type, "key", touched), self._of_nodes(node_type, "time", touched)
            self.small.nodes[node_type] = replace(stored, key=key, time=time)
        self.small.edges = {edge_type: self._lists(edge_type, edges.get(edge_type)) for edge_type in graph.edges}

    def out_degrees(self, edge_type: EdgeType, sources: np.ndarray) -> np.ndarray:
        stored, (changed, amounts) = self.graph.edges[edge_type].out_degree, self._gained[edge_type]
        numbers, places = np.unique(changed, return_inverse=True)
        totals = np.bincount(places, amounts, len(numbers))
        totals[numbers < len(stored)] += stored[numbers[numbers < len(stored)]]
        return overlaid(stored, sources, (numbers, totals))

    def _old_readers(self, edge_type: EdgeType) -> np.ndarray:
        """The nodes that the replaced one had edges into."""
        graph, stored = self.graph, self.graph.edges[edge_type]
        if edge_type.src != self._name or self._node >= len(graph.nodes[edge_type.src]):
            return np.empty(0, np.int32)
        if graph.schema.is_directed:
            return stored.indptr.searchsorted(np.flatnonzero(stored.source == self._node), "right") - 1
        back = graph.edges[graph.opposite(edge_type) or edge_type]
        return back.source[back.indptr[self._node] : back.indptr[self._node + 1]]

    def _of_nodes(self, name: str, part: str, nodes: np.ndarray) -> Any:
        if (stored := getattr(self.graph.nodes[name], part)) is None:
            return None
        new = self.nodes.get(name)
        return overlaid(stored, nodes, (new.numbers, getattr(new, part)) if new else None)

    def _lists(self, edge_type: EdgeType, new: NewEdges | None) -> Edges:
        stored, touched = self.graph.edges[edge_type], self.touched[edge_type.dst]
        own_list = touched[touched < len(stored.in_degree)]
        known = own_list[(own_list != self._node) | (edge_type.dst != self._name)]
        ptr, position = runs(stored.indptr[known], stored.indptr[known + 1])
        is_kept = (stored.source[position] != self._node) | (edge_type.src != self._name)
        parts = {"dst": np.repeat(known, np.diff(ptr))[is_kept], "source": stored.source[position[is_kept]]}
        for name in ("weight", "time", "row", "is_reversed"):
            if (values := getattr(stored, name)) is not None:
                parts[name] = values[position[is_kept]]
        if new:
            first, clock = len(stored.attributes.dense), self.graph.schema.clock
            of_src = self._of_nodes(edge_type.src, "time", new.src)
            of_dst = self._of_nodes(edge_type.dst, "time", new.dst)
            time = clock.timeline.edge_times(edge_type, new.time, of_src, of_dst) if clock else None
            rows = first + new.rows
            added: dict[str, Any] = {"dst": new.dst, "source": new.src, "weight": new.weight, "time": time, "row": rows}
            added["is_reversed"] = new.is_reversed
            parts = {name: np.concatenate([old, added[name].astype(old.dtype)]) for name, old in parts.items()}
            self._add_attributes(stored.attributes, first + np.arange(len(new.attributes.dense)), new.attributes)
        _, before = runs(stored.indptr[own_list], stored.indptr[own_list + 1])
        lost = -np.ones(len(before)) if stored.weight is None else -stored.weight[before]
        gained = parts.get("weight", np.ones(len(parts["dst"])))
        self._gained[edge_type] = np.r_[stored.source[before], parts["source"]], np.r_[lost, gained]
        rank, own = parts["source"].astype(np.float64), self.nodes.get(edge_type.src)
        if own:
            is_new = np.isin(parts["source"], own.numbers)
            rank[is_new] = own.rank[own.numbers.searchsorted(parts["source"][is_new])]
        keys = (parts.get("is_reversed"), parts.get("weight"), rank, parts.get("time"), parts["dst"])
        order = np.lexsort([key for key in keys if key is not None])
        parts = {name: values[order] for name, values in parts.items()}
        dst = parts.pop("dst")
        for name in parts.keys() & {"weight", "row", "is_reversed"}:
            self.extra[id(getattr(stored, name))] = len(stored.source) + np.arange(len(dst)), parts[name]
        loops = dst[(dst == parts["source"]) & (edge_type.src == edge_type.dst) & ("time" not in parts)]
        self.extra[id(stored.has_loop)] = touched, np.isin(touched, loops)
        return replace(stored, indptr=np.append(dst.searchsorted(touched), len(dst)), **parts)

    def _add_attributes(self, stored: Attributes, rows: np.ndarray, new: Attributes) -> None:
        self.extra |= {id(stored.dense): (rows, new.dense), id(stored.codes): (rows, new.codes)}


def overlaid(stored: np.ndarray, rows: np.ndarray, extra: tuple[np.ndarray, np.ndarray] | None) -> np.ndarray:
    """`stored[rows]`, but for the rows that `extra` has."""
    if extra is None:
        return stored[rows]
    is_extra, values = np.isin(rows, extra[0]), np.empty((len(rows), *stored.shape[1:]), stored.dtype)
    values[is_extra], values[~is_extra] = extra[1][extra[0].searchsorted(rows[is_extra])], stored[rows[~is_extra]]
    return values


@dataclass(frozen=True)
class PatchedView(RoutedView):
    patch: Any = None

    @property
    def is_whole(self) -> bool:
        return False

    def ask(
        self, name: str, method: str, subject: Any, nodes: np.ndarray, times: np.ndarray | None, *more: Any
    ) -> list[tuple[np.ndarray, Any]]:
        touched = self.patch.touched[name]
        is_touched = np.isin(nodes, touched)
        old, new = np.flatnonzero(~is_touched), np.flatnonzero(is_touched)
        stored = getattr(View(self.graph, self.window), method)(subject, nodes[old], some(times, old), *more)
        local = touched.searchsorted(nodes[new]).astype(np.int32)
        fresh = getattr(View(self.patch.small, self.window), method)(subject, local, some(times, new), *more)
        if isinstance(fresh, Drawn):
            fresh = fresh._replace(position=fresh.position + len(self.graph.edges[subject].source))
        return [(old, stored), (new, fresh)]

    def out_degree(self, edge_type: EdgeType, sources: np.ndarray) -> np.ndarray:
        return self.patch.out_degrees(edge_type, sources)


class PatchedTensors(GraphTensors):
    """It offers no whole table, so a model reads every input through `take`."""

    def __init__(self, graph: Graph, device: torch.device, patch: Patch) -> None:
        super().__init__(graph, device)
        self._patch = patch

    def table(self, array: np.ndarray) -> None:
        return None

    def take(self, array: np.ndarray, rows: Tensor) -> Tensor:
        values = torch.from_numpy(self.host_rows(array, rows.cpu().numpy()))
        return self.send(values.float() if values.dtype == torch.float16 else values)

    def host_rows(self, array: np.ndarray, rows: np.ndarray) -> np.ndarray:
        return overlaid(array, rows, self._patch.extra.get(id(array)))

    def texts(self, name: str, nodes: np.ndarray) -> list[list[str]]:
        new = self._patch.nodes.get(name)
        if not new or new.attributes.text is None:
            return super().texts(name, nodes)
        is_new = np.isin(nodes, new.numbers)
        by_column = super().texts(name, nodes[~is_new])
        for place in np.flatnonzero(is_new):
            for texts, column in zip(by_column, new.attributes.text.columns):
                texts.insert(place, column[new.numbers.searchsorted(nodes[place])].as_py())
        return by_column


@dataclass(frozen=True)
class PatchedSource(BatchSource):
    """Its root is the request's node, seen from `as_of`."""

    patch: Any = None

    @property
    def view(self) -> View:
        return PatchedView(self.data.graph, self.window, {}, self.patch)

    def locate(self, name: str, rows: np.ndarray) -> tuple[np.ndarray, None]:
        return rows, None
