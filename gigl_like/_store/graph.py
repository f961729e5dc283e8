"""The prepared graph: a folder of arrays, mapped read-only, so that the ranks of a host share one copy.

Nodes are numbered within their type in the order of their original ids, and edges are sorted, so the store does not
depend on the order of the user's rows.
"""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from gigl_like._config.graph_types import EdgeType
from gigl_like._store.schema import Schema

# Part of every fingerprint. Raise it when the layout, or the way that tables are read, changes.
STORE_VERSION = 1
SPLITS = ("train", "val", "test")


@dataclass(frozen=True)
class Attributes:
    dense: np.ndarray  # float32 [rows, Features.dense_dim]
    codes: np.ndarray  # int32 [rows, len(Features.coded)]

    @property
    def is_empty(self) -> bool:
        return not (self.dense.shape[1] or self.codes.shape[1])


@dataclass(frozen=True)
class Labels:
    splits: dict[str, np.ndarray]  # The labelled nodes of each split, ascending.
    # int32 [nodes, labels]: -1 if missing, and the number of classes for a class that training lacks.
    classes: np.ndarray
    numbers: np.ndarray  # float32 [nodes, labels]: NaN if missing.


@dataclass(frozen=True)
class Nodes:
    ids: pa.ChunkedArray
    key: np.ndarray  # uint64 [nodes]: a hash of the original id, which seeds sampling.
    attributes: Attributes
    labels: Labels | None

    def __len__(self) -> int:
        return len(self.key)


@dataclass(frozen=True)
class Edges:
    """The edges of one type, grouped by destination: those into node v are `indptr[v]:indptr[v + 1]`."""

    indptr: np.ndarray  # int64 [destinations + 1]
    source: np.ndarray  # int32 [edges]
    weight: np.ndarray | None  # float32 [edges]
    row: np.ndarray | None  # int64 [edges]: each edge's row of `attributes`, where there are any.
    attributes: Attributes
    in_degree: np.ndarray  # float32 [destinations], weighted
    out_degree: np.ndarray  # float32 [sources], weighted
    has_loop: np.ndarray  # bool [destinations]


class Layout:
    """Where a store keeps things. Folders are numbered, since type names are the user's text."""

    def __init__(self, folder: Path, nodes: list[str], edges: list[EdgeType]) -> None:
        self.nodes = {name: folder / f"nodes-{index}" for index, name in enumerate(sorted(nodes))}
        self.edges = {kind: folder / f"edges-{index}" for index, kind in enumerate(sorted(edges))}


def create_array(folder: Path, name: str, dtype: Any, *shape: int) -> np.ndarray:
    """A new array of zeros, backed by its file."""
    folder.mkdir(exist_ok=True)
    return np.lib.format.open_memmap(folder / f"{name}.npy", "w+", dtype, tuple(map(int, shape)))


def save_array(folder: Path, name: str, array: np.ndarray) -> None:
    folder.mkdir(exist_ok=True)
    np.save(folder / f"{name}.npy", array)


def save_ids(folder: Path, ids: pa.Array) -> None:
    folder.mkdir(exist_ok=True)
    table = pa.table({"id": ids})
    with pa.ipc.new_file(str(folder / "ids.arrow"), table.schema) as file:
        file.write_table(table)


class Graph:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.transforms_dir = folder / "transforms"
        self.schema = Schema.load(self.transforms_dir)
        layout = Layout(folder, list(self.schema.nodes), list(self.schema.edges))
        self.nodes = {name: _open_nodes(path) for name, path in layout.nodes.items()}
        self.edges = {}
        for kind, path in layout.edges.items():
            # A reverse type has no attributes of its own.
            owner = path if (path / "dense.npy").exists() else layout.edges[_forward(kind)]
            self.edges[kind] = _open_edges(path, owner)

    def statistics(self) -> dict[str, Any]:
        return json.loads((self.folder / "dataset.json").read_text(encoding="utf-8"))

    def split(self, name: str) -> dict[str, np.ndarray]:
        """The labelled nodes of a split, by type."""
        return {kind: nodes.labels.splits[name] for kind, nodes in self.nodes.items() if nodes.labels}

    def split_size(self, name: str) -> int:
        return sum(map(len, self.split(name).values()))


def _forward(kind: EdgeType) -> EdgeType:
    return EdgeType(kind.dst, kind.relation.removeprefix("rev_"), kind.src)


def _map(folder: Path, name: str) -> np.ndarray:
    return np.asarray(np.load(folder / f"{name}.npy", mmap_mode="r"))


def _map_if_there(folder: Path, name: str) -> np.ndarray | None:
    return _map(folder, name) if (folder / f"{name}.npy").exists() else None


def _open_nodes(folder: Path) -> Nodes:
    labels = None
    if (classes := _map_if_there(folder, "classes")) is not None:
        labels = Labels({name: _map(folder, name) for name in SPLITS}, classes, _map(folder, "numbers"))
    ids = pa.ipc.open_file(pa.memory_map(str(folder / "ids.arrow"))).read_all()["id"]
    return Nodes(ids, _map(folder, "key"), Attributes(_map(folder, "dense"), _map(folder, "codes")), labels)


def _open_edges(folder: Path, owner: Path) -> Edges:
    return Edges(
        weight=_map_if_there(folder, "weight"),
        row=_map_if_there(folder, "row"),
        attributes=Attributes(_map(owner, "dense"), _map(owner, "codes")),
        **{name: _map(folder, name) for name in ("indptr", "source", "in_degree", "out_degree", "has_loop")},
    )
