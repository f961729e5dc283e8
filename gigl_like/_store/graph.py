"""The prepared graph: a folder of arrays, mapped read-only, so that the ranks of a host share one copy.

Nodes are numbered within their type in the order of their original ids, and edges are sorted, so the store does not
depend on the order of the user's rows. Times are int64 microseconds since 1970, in UTC.
"""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from gigl_like._config.graph_types import EdgeType
from gigl_like._store.arrays import SPLITS, map_array, map_if_there
from gigl_like._store.links import Links
from gigl_like._store.schema import Schema

# Part of every fingerprint. Raise it when the layout, or the way that tables are read, changes.
STORE_VERSION = 3


@dataclass(frozen=True)
class Attributes:
    dense: np.ndarray  # float32 [rows, Features.dense_dim]
    codes: np.ndarray  # int32 [rows, len(Features.coded)]

    @property
    def is_empty(self) -> bool:
        return not (self.dense.shape[1] or self.codes.shape[1])


@dataclass(frozen=True)
class Examples:
    """The rows of a label table, in order of node and then time."""

    node: np.ndarray  # int32
    time: np.ndarray


@dataclass(frozen=True)
class Labels:
    """A row is one of the type's `examples` if it has any, and otherwise a node."""

    splits: dict[str, np.ndarray]  # The labelled rows of each split, ascending.
    # int32 [rows, labels]: -1 if missing, and the number of classes for a class that training lacks.
    classes: np.ndarray
    numbers: np.ndarray  # float32 [rows, labels]: NaN if missing.


@dataclass(frozen=True)
class Nodes:
    ids: pa.ChunkedArray
    key: np.ndarray  # uint64 [nodes]: a hash of the original id, which seeds sampling.
    attributes: Attributes
    labels: Labels | None
    time: np.ndarray | None
    examples: Examples | None

    def __len__(self) -> int:
        return len(self.key)

    def locate(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray | None]:
        """The nodes of some rows, as `Labels` has them, and their times if they have any."""
        if self.examples:
            return self.examples.node[rows], self.examples.time[rows]
        return rows, None if self.time is None else self.time[rows]


@dataclass(frozen=True)
class Edges:
    """The edges of one type, grouped by destination: those into node v are `indptr[v]:indptr[v + 1]`.

    They are in order of time if they have times, and otherwise of source. Links that a hash or a column holds out are
    not among them.
    """

    indptr: np.ndarray  # int64 [destinations + 1]
    source: np.ndarray  # int32 [edges]
    weight: np.ndarray | None  # float32 [edges]
    time: np.ndarray | None  # The later of the edge's own time and its source's.
    row: np.ndarray | None  # int64 [edges]: each edge's row of `attributes`, where there are any.
    attributes: Attributes
    in_degree: np.ndarray  # float32 [destinations], weighted
    out_degree: np.ndarray  # float32 [sources], weighted
    has_loop: np.ndarray  # bool [destinations]; all false where edges have times, since a loop may lie in the future.


class Layout:
    """Where a store keeps things. Folders are numbered, since type names are the user's text."""

    def __init__(self, folder: Path, nodes: list[str], edges: list[EdgeType]) -> None:
        self.nodes = {name: folder / f"nodes-{index}" for index, name in enumerate(sorted(nodes))}
        self.edges = {kind: folder / f"edges-{index}" for index, kind in enumerate(sorted(edges))}
        self.links = {kind: path / "links" for kind, path in self.edges.items()}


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
        self.links = {kind: Links.open(layout.links[kind]) for kind in self.schema.links}
        # The first instant from which everything can be seen.
        self.now = int(map_array(folder, "now")[0]) if self.schema.clock else None

    def statistics(self) -> dict[str, Any]:
        return json.loads((self.folder / "dataset.json").read_text(encoding="utf-8"))

    def split(self, name: str) -> dict[str, np.ndarray]:
        """The labelled rows of a split, by node type."""
        return {kind: nodes.labels.splits[name] for kind, nodes in self.nodes.items() if nodes.labels}

    def split_size(self, name: str) -> int:
        return sum(map(len, self.split(name).values())) + sum(len(each.splits[name]) for each in self.links.values())

    def subsample(self, split: str, share: float) -> None:
        """Keeps a fixed random share of a split's examples, in this process. Any share above 0 keeps one."""
        groups: list[Any] = [each.labels.splits for each in self.nodes.values() if each.labels]
        for splits in groups + [each.splits for each in self.links.values()]:
            order = np.random.default_rng(0).permutation(len(splits[split]))
            splits[split] = splits[split][np.sort(order[: max(round(share * len(order)), share > 0)])]

    def opposite(self, kind: EdgeType) -> EdgeType | None:
        """The type that holds the same edges the other way, if the graph is undirected between two node types."""
        if self.schema.is_directed or kind.src == kind.dst:
            return None
        return kind.reverse() if kind.reverse() in self.edges else _forward(kind)


def _forward(kind: EdgeType) -> EdgeType:
    return EdgeType(kind.dst, kind.relation.removeprefix("rev_"), kind.src)


def _open_nodes(folder: Path) -> Nodes:
    labels = None
    if (classes := map_if_there(folder, "classes")) is not None:
        labels = Labels({name: map_array(folder, name) for name in SPLITS}, classes, map_array(folder, "numbers"))
    ids = pa.ipc.open_file(pa.memory_map(str(folder / "ids.arrow"))).read_all()["id"]
    examples = None
    if (node := map_if_there(folder, "example_node")) is not None:
        examples = Examples(node, map_array(folder, "example_time"))
    attributes = Attributes(map_array(folder, "dense"), map_array(folder, "codes"))
    return Nodes(ids, map_array(folder, "key"), attributes, labels, map_if_there(folder, "time"), examples)


def _open_edges(folder: Path, owner: Path) -> Edges:
    return Edges(
        weight=map_if_there(folder, "weight"),
        time=map_if_there(folder, "time"),
        row=map_if_there(folder, "row"),
        attributes=Attributes(map_array(owner, "dense"), map_array(owner, "codes")),
        **{name: map_array(folder, name) for name in ("indptr", "source", "in_degree", "out_degree", "has_loop")},
    )
