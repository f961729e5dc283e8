"""The store's arrays, as tensors for a device."""

import warnings
from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor

from gigl_like.data.store.graph import Graph


class GraphTensors:
    """With no `budget` the arrays stay mapped on the host, which is all that a CPU needs.

    With one, in bytes, they are copied to the device as far as it goes: first the structure, all or nothing, and then
    each feature table. A table that does not fit stays mapped, behind a cache of its most sampled rows.

    Attributes:
        has_structure: Whether the structure is on the device, so that sampling can run there.
        is_whole: Whether the features are there too.
        spare: The bytes of the budget that are left.
    """

    def __init__(self, graph: Graph, device: torch.device, budget: int | None = None) -> None:
        self.graph, self.device, self.spare = graph, device, budget or 0
        self._mapped: dict[int, Tensor] = {}
        self._resident: dict[int, Tensor] = {}
        self._cached: dict[int, _HotRows] = {}
        self.has_structure = budget is not None and self._place(list(_structure(graph)))
        self.is_whole = self.has_structure
        if budget is None:
            return
        tables = {name: nodes.attributes.dense for name, nodes in graph.nodes.items()}
        left_out = {}
        for name, table in sorted(tables.items(), key=lambda item: item[1].nbytes):
            if not self._place([table]):
                left_out[name] = table
        has_edge_features = self._place([edges.attributes.dense for edges in graph.edges.values()])
        self.is_whole &= has_edge_features and not left_out
        for name, table in left_out.items():
            rows = (self.spare // len(left_out) - 4 * len(table)) // table[0].nbytes
            if rows > 0:
                hottest = torch.from_numpy(np.argsort(-graph.heat(name), kind="stable")[:rows])
                self._cached[id(table)] = _HotRows(self.mapped(table), hottest, device)
        if left_out:
            self.spare = 0

    def table(self, array: np.ndarray) -> Tensor | None:
        """A whole array of the store, if it is where the device can read it. It must not be written to."""
        if id(array) in self._resident:
            return self._resident[id(array)]
        return self.mapped(array) if self.device.type == "cpu" and id(array) not in self._cached else None

    def take(self, array: np.ndarray, rows: Tensor) -> Tensor:
        """A copy of some rows, on the device. Features are float32."""
        if not isinstance(array, np.ndarray):  # It is sharded.
            taken = self.send(torch.from_numpy(array[rows.cpu().numpy()]))
        elif (table := self.table(array)) is not None:
            taken = table.index_select(0, self.send(rows))
        elif id(array) in self._cached:
            taken = self._cached[id(array)].take(self.send(rows))
        else:
            taken = _fetch(self.mapped(array), rows, self.device)
        return taken.float() if taken.dtype == torch.float16 else taken

    def host_rows(self, array: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """A copy of some rows, as they are stored."""
        return array[rows]

    def texts(self, name: str, nodes: np.ndarray) -> list[list[str]]:
        """For each column of text that is kept as it is."""
        table = self.graph.nodes[name].attributes.text
        return [] if table is None else [column.to_pylist() for column in table.take(nodes).columns]

    def send(self, tensor: Tensor) -> Tensor:
        """To the device, without making the host wait for it."""
        if tensor.device.type == "cpu" and self.device.type == "cuda":
            tensor = tensor.pin_memory()
        return tensor.to(self.device, non_blocking=True)

    def mapped(self, array: np.ndarray) -> Tensor:
        """A whole array of the store, on the host. Writing to it would crash the process."""
        if id(array) not in self._mapped:
            with warnings.catch_warnings(action="ignore", category=UserWarning):  # That it is not writable.
                self._mapped[id(array)] = torch.from_numpy(array.view(np.int64) if array.dtype == np.uint64 else array)
        return self._mapped[id(array)]

    def _place(self, arrays: list[np.ndarray]) -> bool:
        if (size := sum(array.nbytes for array in arrays)) > self.spare:
            return False
        self._resident |= {id(array): self.mapped(array).to(self.device) for array in arrays}
        self.spare -= size
        return True


class _HotRows:
    def __init__(self, table: Tensor, hottest: Tensor, device: torch.device) -> None:
        self._table, self._rows = table, table.index_select(0, hottest).to(device)
        slots = torch.full((len(table),), -1, dtype=torch.int32)
        slots[hottest] = torch.arange(len(hottest), dtype=torch.int32)
        self._slots = slots.to(device)

    def take(self, rows: Tensor) -> Tensor:
        slots = self._slots.index_select(0, rows)
        taken, misses = self._rows.index_select(0, slots.clamp(min=0)), (slots < 0).nonzero().flatten()
        return taken.index_copy_(0, misses, _fetch(self._table, rows[misses], taken.device))


def _fetch(table: Tensor, rows: Tensor, device: torch.device) -> Tensor:
    """Gathers on the host into pinned memory, from which the copy runs in the background."""
    staged = torch.empty(len(rows), *table.shape[1:], dtype=table.dtype, pin_memory=device.type == "cuda")
    return torch.index_select(table, 0, rows.cpu(), out=staged).to(device, non_blocking=True)


def _structure(graph: Graph) -> Iterator[np.ndarray]:
    for nodes in graph.nodes.values():
        yield from (nodes.key, nodes.attributes.codes)
    for edges in graph.edges.values():
        yield from (edges.indptr, edges.source, edges.attributes.codes)
        yield from (edges.in_degree, edges.out_degree, edges.has_loop)
        yield from (array for array in (edges.weight, edges.row, edges.is_reversed) if array is not None)
