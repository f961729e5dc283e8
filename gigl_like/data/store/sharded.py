"""Arrays whose rows are dealt out among ranks, and a partition's way to the others."""

import copy
import json
from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from gigl_like.data.store.arrays import chunks
from gigl_like.data.store.graph import Graph
from gigl_like.data.store.shares import SHARE

if TYPE_CHECKING:
    from gigl_like.runtime.exchange import Exchange

_HOT_SHARE = 0.1  # Of the other partitions' rows.
_HOT_BYTES = 256 << 20


class Sharded:
    """Row i is row `i // n` of rank `owners[i % n]`, where `take` reads it. It is indexed as an array is."""

    def __init__(
        self,
        exchange: "Exchange",
        key: Hashable,
        owners: Sequence[int],
        length: int,
        take: Callable[[np.ndarray], np.ndarray],
    ) -> None:
        self._exchange, self._key, self._owners, self._first = exchange, key, owners, 0
        exchange.handlers[key], like = take, take(np.empty(0, np.int64))
        self.shape, self.dtype = (length, *like.shape[1:]), like.dtype
        self._hot: tuple[np.ndarray, np.ndarray] | None = None

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            part, span = copy.copy(self), range(len(self))[index]
            part._first, part.shape = self._first + span.start, (len(span), *self.shape[1:])
            return part
        if np.ndim(index) == 0:
            return self[np.array([index % len(self)])][0]
        rows = (np.flatnonzero(index) if index.dtype == bool else index.astype(np.int64)) + self._first
        taken = np.empty((len(rows), *self.shape[1:]), self.dtype)
        if not taken.size:
            return taken
        local, slot = np.divmod(rows, len(self._owners))
        if self._hot:
            cached = self._hot[0][rows]
            places = np.flatnonzero(cached >= 0)
            taken[places], slot[places] = self._hot[1].take(cached[places], axis=0), -1
        asked = {rank: places for own, rank in enumerate(self._owners) if len(places := np.flatnonzero(slot == own))}
        requests = {rank: (local[places],) for rank, places in asked.items()}
        for rank, values in self._exchange.call(self._key, requests).items():
            taken[asked[rank]] = values
        return taken

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        whole = np.empty(self.shape, dtype or self.dtype)
        for part in chunks(len(self), 1 << 18):
            whole[part] = self[np.r_[part]]
        return whole

    def keep_hottest(self, heat: np.ndarray) -> None:
        """Keeps a copy of the other ranks' most read rows."""
        remote = np.flatnonzero(np.arange(len(self)) % len(self._owners) != self._owners.index(self._exchange.rank))
        if (row_bytes := int(np.prod(self.shape[1:])) * self.dtype.itemsize) and len(remote):
            count = min(int(_HOT_SHARE * len(remote)), _HOT_BYTES // row_bytes)
            rows, slots = remote[np.argsort(-heat[remote], kind="stable")[:count]], np.full(len(self), -1, np.int32)
            slots[rows] = np.arange(len(rows))
            self._hot = slots, self[rows]


class Peers:
    """Turns a share into a graph whose arrays reach the other partitions.

    Attributes:
        local: The share as it is stored.
        owners: For each partition, the rank that this one asks.
        slots: All the ranks, in an order that gives `v % len(slots)` to one that has the edges into node v.
    """

    def __init__(self, graph: Graph, exchange: "Exchange") -> None:
        share = json.loads((graph.folder / SHARE).read_bytes())
        self.exchange, self.local, self._lengths = exchange, Graph(graph.folder), share["lengths"]
        self.part, self.count = share["part"], share["count"]
        self.replicas = exchange.size // self.count
        self.owners = [part * self.replicas + exchange.rank % self.replicas for part in range(self.count)]
        self.slots = [slot % self.count * self.replicas + slot // self.count for slot in range(exchange.size)]
        layout = graph.layout
        for name, nodes in graph.nodes.items():
            attributes = self._reach(nodes.attributes, layout.nodes[name], "", "dense")
            graph.nodes[name] = replace(nodes, attributes=attributes)
        for edge_type, edges in graph.edges.items():
            attributes = self._reach(edges.attributes, layout.edge_attributes(edge_type), "", "dense", "codes")
            reached = self._reach(edges, layout.edges[edge_type], "", "weight", "row", "is_reversed")
            graph.edges[edge_type] = replace(reached, attributes=attributes)
        for edge_type, labelled in graph.labelled_edges.items():
            graph.labelled_edges[edge_type] = replace(labelled, attributes=graph.edges[edge_type].attributes)
        for link_type, links in graph.links.items():
            folder = layout.links[link_type]
            links.splits["train"] = self._reach(links.splits["train"], folder, "train_", "src", "dst", "time", "weight")
            graph.links[link_type] = replace(links, known=self._reach(links.known, folder, "known_", "dst", "split"))

    def _reach(self, holder: Any, folder: Path, prefix: str, *names: str) -> Any:
        """A copy of a dataclass, with these of its arrays sharded."""
        sharded = {}
        for name in names:
            if (array := getattr(holder, name)) is not None:
                key = (folder / f"{prefix}{name}").relative_to(self.local.folder).as_posix()
                take = partial(array.take, axis=0)
                sharded[name] = Sharded(self.exchange, key, self.owners, self._lengths.get(key, 0), take)
        return replace(holder, **sharded)
