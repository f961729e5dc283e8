"""Turns an edge table into the sorted adjacency of each edge type that it gives."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from gigl_like._ingest import values
from gigl_like._ingest.node_index import NodeIndex
from gigl_like._ingest.table import Database, Table
from gigl_like._proto.dataset_pb2 import EdgeTable
from gigl_like._store.graph import create_array


@dataclass
class EdgeList:
    """The rows of an edge table, with their ends numbered."""

    # `src` and `dst`; `weight` if there are weights; and with features, `row` and `tie`, a hash of them.
    columns: dict[str, np.ndarray]
    is_kept: np.ndarray  # By row of the table.

    @classmethod
    def read(cls, table: Table, spec: EdgeTable, src: NodeIndex, dst: NodeIndex, features: list[str]) -> "EdgeList":
        columns = {"src": src.find(table, spec.src), "dst": dst.find(table, spec.dst)}
        if spec.on_unknown_node == "error":
            for end, name, index in (("src", spec.src, src), ("dst", spec.dst, dst)):
                remedy = "Add the node, or set on_unknown_node: drop."
                table.refuse(name, columns[end] < 0, f"is not in {index.origin}", remedy)
        is_kept = (columns["src"] >= 0) & (columns["dst"] >= 0)
        if spec.weight:
            values.refuse_mixed_separators(table, spec.weight)
            weight = table.fetch(values.number(table, spec.weight)).to_numpy()
            is_bad = is_kept & ~((weight >= 0) & (weight < 1e30))
            table.refuse(spec.weight, is_bad, "is not a weight", "Give every edge a finite weight of 0 or more.")
            columns["weight"] = np.where(is_kept, weight, 0).astype(np.float32)
        if features:
            columns["row"] = np.arange(len(table))
            columns["tie"] = table.fetch(f"hash({', '.join(map(table.column, features))})").to_numpy()
        return cls(columns if is_kept.all() else {name: each[is_kept] for name, each in columns.items()}, is_kept)


def write_adjacency(
    db: Database, edges: EdgeList, folder: Path, sizes: tuple[int, int], direction: str, is_one_type: bool, merge: bool
) -> dict[str, Any]:
    """Writes edges `forward`, `backward` or `both` ways, and returns counts of them as the table has them.

    `sizes` are the numbers of source and destination nodes of the type being written.
    """
    db.connection.register("edge_list", pa.table(edges.columns))
    rest = "".join(f", {name}" for name in edges.columns if name not in ("src", "dst"))
    forward = f"SELECT src, dst{rest} FROM edge_list"
    backward = f"SELECT dst AS src, src AS dst{rest} FROM edge_list"
    query = {"forward": forward, "backward": backward, "both": f"{forward} UNION ALL {backward} WHERE src <> dst"}[
        direction
    ]
    has_weight, has_rows = merge or "weight" in edges.columns, "row" in edges.columns
    if merge:
        total = "sum(weight)" if "weight" in edges.columns else "count(*)"
        query = f"SELECT src, dst, {total}::FLOAT AS weight FROM ({query}) GROUP BY ALL"
    count = db.connection.execute(f"SELECT count(*) FROM ({query})").fetchall()[0][0]
    arrays = {"src": create_array(folder, "source", np.int32, count)}
    if has_weight:
        arrays["weight"] = create_array(folder, "weight", np.float32, count)
    if has_rows:
        arrays["row"] = create_array(folder, "row", np.int64, count)
    tally, start = _Tally(sizes, is_one_type), 0
    # Parallel edges are ordered by their content, so that the order of rows does not matter.
    order = "dst, src" + ", weight" * has_weight + ", tie" * has_rows
    ordered = db.connection.sql(f"SELECT dst, {', '.join(arrays)} FROM ({query}) ORDER BY {order}")
    for batch in ordered.to_arrow_reader(1 << 20):
        found = {name: batch[name].to_numpy() for name in batch.column_names}
        for name, array in arrays.items():
            array[start : start + len(batch)] = found[name]
        tally.add(found["src"], found["dst"], found.get("weight"), direction == "both")
        start += len(batch)
    db.connection.unregister("edge_list")
    tally.save(folder)
    return {"count": tally.edges, "self_loops": tally.loops, "parallel": tally.parallel}


class _Tally:
    """Degrees and counts, from batches of edges in sorted order."""

    def __init__(self, sizes: tuple[int, int], is_one_type: bool) -> None:
        self._is_one_type = is_one_type
        self._incoming = np.zeros(sizes[1], np.int64)
        self._in_degree, self._out_degree = np.zeros(sizes[1]), np.zeros(sizes[0])
        self._has_loop = np.zeros(sizes[1], bool)
        self._last = (-1, -1)
        self.edges = self.loops = self.parallel = 0

    def add(self, src: np.ndarray, dst: np.ndarray, weight: np.ndarray | None, is_mirrored: bool) -> None:
        np.add.at(self._incoming, dst, 1)
        amount = 1.0 if weight is None else weight.astype(np.float64)
        np.add.at(self._in_degree, dst, amount)
        np.add.at(self._out_degree, src, amount)
        if self._is_one_type:
            self._has_loop[dst[src == dst]] = True
            self.loops += int((src == dst).sum())
        repeats = (src == np.r_[self._last[0], src[:-1]]) & (dst == np.r_[self._last[1], dst[:-1]])
        is_counted = src <= dst if is_mirrored else np.ones(len(src), bool)
        self.edges += int(is_counted.sum())
        self.parallel += int((repeats & is_counted).sum())
        self._last = (src[-1], dst[-1])

    def save(self, folder: Path) -> None:
        np.cumsum(self._incoming, out=create_array(folder, "indptr", np.int64, len(self._incoming) + 1)[1:])
        create_array(folder, "in_degree", np.float32, len(self._in_degree))[:] = self._in_degree
        create_array(folder, "out_degree", np.float32, len(self._out_degree))[:] = self._out_degree
        create_array(folder, "has_loop", bool, len(self._has_loop))[:] = self._has_loop
