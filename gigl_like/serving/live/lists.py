"""Each node's edges of one type, in the order that a store which held them all would list them.

Only added edges take memory. They lie in a pool, grouped by destination, and each knows where it falls among the stored
ones. So a draw costs what it does in the store, however many edges a node has or has gained.
"""

from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np

from gigl_like.data.store.arrays import runs
from gigl_like.data.store.graph import Edges
from gigl_like.serving.live import kernels
from gigl_like.serving.live.arrays import Growing, Overlay
from gigl_like.serving.live.kernels import IS_WHOLE, LIMIT, START, STOP
from gigl_like.serving.live.nodes import LiveNodes
from gigl_like.serving.live.undo import Undo

_NO_TIMES = np.empty(0, np.int64)
_LEAST_TIDIED = 1 << 16

Columns = Mapping[str, np.ndarray]  # `source` and `position`, and `time` and `weight` where the edges have them.
TieKeys = Callable[[np.ndarray], list[np.ndarray]]  # From positions to what orders parallel edges, first key first.


class Located(NamedTuple):
    """Some edges, grouped by destination."""

    ptr: np.ndarray
    slots: np.ndarray  # As `kernels.locate` gives them.
    position: np.ndarray  # Past those of the store for an added edge.


class EdgeLists:
    def __init__(self, undo: Undo, stored: Edges, sources: LiveNodes, tie_keys: TieKeys) -> None:
        self._undo, self.stored, self._sources, self._tie_keys = undo, stored, sources, tie_keys
        self._headers = Overlay(undo, np.broadcast_to(np.zeros(4, np.int64), (len(stored.in_degree), 4)))
        dtypes = {"source": np.int32, "position": np.int64, "stored_after": np.int64}
        dtypes |= {name: own.dtype for name in ("time", "weight") if (own := getattr(stored, name)) is not None}
        self._pool = {name: Growing(undo, dtype) for name, dtype in dtypes.items()}
        self._size_when_tidy = 0

    @property
    def is_changed(self) -> bool:
        return self._headers.is_changed

    def add_nodes(self, count: int) -> None:
        self._headers.extend(0, count)

    def pooled(self, name: str) -> np.ndarray:
        return self._pool[name].buffer

    def spans(self, nodes: np.ndarray) -> np.ndarray:
        """As `kernels.both_spans` gives them."""
        return self._spans(nodes, self._headers[nodes])

    def _spans(self, nodes: np.ndarray, headers: np.ndarray) -> np.ndarray:
        return kernels.both_spans(self.stored.indptr, nodes.astype(np.int32), np.ascontiguousarray(headers))

    def locate(self, spans: np.ndarray, ptr: np.ndarray, ranks: np.ndarray) -> Located:
        return Located(ptr, *kernels.locate(ptr, ranks, spans, self.pooled("stored_after"), self.pooled("position")))

    def locate_all(self, spans: np.ndarray) -> Located:
        return self.locate(spans, *runs(np.zeros(spans.shape[1], np.int64), degrees(spans)))

    def values(self, name: str, slots: np.ndarray) -> np.ndarray:
        """The `source`, `time` or `weight` of some edges."""
        return kernels.gather_slots(getattr(self.stored, name), self.pooled(name), slots)

    def parallel_to(self, dst: np.ndarray, new: Columns) -> tuple[np.ndarray, np.ndarray]:
        """The edges that have the ends and the time of new ones: for each, the new one's place, and its own slot."""
        stored, pooled = self._equal_ranges(self.spans(dst), new)
        (stored_ptr, in_store), (pooled_ptr, in_pool) = runs(*stored), runs(*pooled)
        owners = [np.repeat(np.arange(len(dst)), np.diff(ptr)) for ptr in (stored_ptr, pooled_ptr)]
        return np.concatenate(owners), np.concatenate([in_store, ~in_pool])

    def positions(self, slots: np.ndarray) -> np.ndarray:
        positions = slots.copy()
        positions[slots < 0] = self.pooled("position")[~slots[slots < 0]]
        return positions

    def insert(self, dst: np.ndarray, new: Columns) -> None:
        keys = [dst, *([new["time"]] if "time" in new else []), self._sources.ranks(new["source"])]
        order = np.lexsort([*keys, *self._tie_keys(new["position"])][::-1])
        dst, new = dst[order], {name: values[order] for name, values in new.items()}
        headers = np.ascontiguousarray(self._headers[dst])
        stored, pooled = self._equal_ranges(self._spans(dst, headers), new)
        new["stored_after"] = self._among_parallel(stored, new["position"], None)
        before = self._among_parallel(pooled, new["position"], self.pooled("position"))
        # Edges with times mostly come in order, and so at the ends of their lists.
        plan = kernels.plan_insertion(dst, headers, before, self._pool["source"].size, "time" in new)
        nodes, headers, slots, moved_from, moved_to, size = plan
        for name, column in self._pool.items():
            column.resize(size)
            column.buffer[moved_to] = column.buffer[moved_from]
            column.buffer[slots] = new[name]
        self._headers.put(nodes, headers)

    def remove(self, nodes: np.ndarray, positions: np.ndarray) -> None:
        """Of edges into these distinct nodes. What is left of their lists is copied to the pool."""
        listed = self.locate_all(self.spans(nodes))
        is_kept, size = ~np.isin(listed.position, positions), self._pool["source"].size
        ptr = size + np.r_[0, np.cumsum(is_kept)][listed.ptr]
        columns = {"position": listed.position[is_kept], "stored_after": np.zeros(ptr[-1] - size, np.int64)}
        columns |= {name: self.values(name, listed.slots[is_kept]) for name in self._pool.keys() - columns.keys()}
        for name, values in columns.items():
            self._pool[name].extend(values)
        headers = np.empty((len(nodes), 4), np.int64)
        headers[:, START], headers[:, STOP], headers[:, LIMIT], headers[:, IS_WHOLE] = ptr[:-1], ptr[1:], ptr[1:], 1
        self._headers.put(nodes, headers)

    def tidy(self) -> None:
        """Frees the slots that lists have moved out of, once those may be half of the pool. It cannot be undone."""
        if self._pool["source"].size < 2 * self._size_when_tidy + _LEAST_TIDIED:
            return
        size, kept = 0, []
        for headers in (self._headers.changed.values, self._headers.added.values):
            ptr, slots = runs(headers[:, START], headers[:, LIMIT])
            headers[:, :IS_WHOLE] += (size + ptr[:-1] - headers[:, START])[:, None]
            size += len(slots)
            kept.append(slots)
        slots = np.concatenate(kept)
        for column in self._pool.values():
            column.buffer, column.size = column.buffer[slots], size
        self._size_when_tidy = size

    def _equal_ranges(self, spans: np.ndarray, new: Columns) -> tuple[np.ndarray, np.ndarray]:
        """In the store, and in the pool."""
        wanted = new["source"], new.get("time", _NO_TIMES), self._sources.id_order
        stored_time, pooled_time = (self.stored.time, self.pooled("time")) if "time" in new else (_NO_TIMES, _NO_TIMES)
        return (
            kernels.equal_ranges(self.stored.source, stored_time, spans[0], spans[1], *wanted),
            kernels.equal_ranges(self.pooled("source"), pooled_time, spans[2], spans[3], *wanted),
        )

    def _among_parallel(self, ranges: np.ndarray, positions: np.ndarray, position_at: np.ndarray | None) -> np.ndarray:
        """Where each new edge goes within its range, by a binary search of them all at once."""
        low, high = ranges
        while len(open_ones := np.flatnonzero(low < high)):
            middle = (low[open_ones] + high[open_ones]) >> 1
            is_later, is_decided = np.ones(len(middle), bool), np.zeros(len(middle), bool)
            old_keys = self._tie_keys(middle if position_at is None else position_at[middle])
            for old, own in zip(old_keys, self._tie_keys(positions[open_ones])):
                is_later &= is_decided | (own >= old)
                is_decided |= own != old
            low[open_ones[is_later]], high[open_ones[~is_later]] = middle[is_later] + 1, middle[~is_later]
        return low


def degrees(spans: np.ndarray) -> np.ndarray:
    return spans[1] - spans[0] + spans[3] - spans[2]
