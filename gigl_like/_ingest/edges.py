"""Turns an edge table into the sorted adjacency of each edge type that it gives."""

from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from gigl_like._config.graph_types import EdgeType
from gigl_like._ingest.edge_rows import EdgeRows
from gigl_like._ingest.features import FeatureWriter
from gigl_like._ingest.workspace import Workspace
from gigl_like._store.arrays import create_array

_DTYPES = {"src": np.int32, "weight": np.float32, "time": np.int64, "row": np.int64}


def write_edges(work: Workspace, rows: EdgeRows) -> dict[str, Any]:
    """Returns what `dataset.json` says of the table."""
    kind, table = rows.kind, rows.table
    writer = FeatureWriter(work.layout.edges[kind], work.transforms, len(table))
    position = np.where(rows.is_kept, np.arange(len(table)), -1) if rows.features.names else np.empty(0, np.int64)
    features = writer.write_columns(table, rows.features, position, rows.is_training_row())
    table.drop()
    sources = {kind: ["src"]}
    if not work.config.pb.shared_config.is_graph_directed:
        sources = {kind: ["src", "dst"]} if kind.src == kind.dst else {kind.reverse(): ["dst"], kind: ["src"]}
    for each, ends in sources.items():
        tally = _write_adjacency(work, rows, each, ends)
        work.schema.edges[each] = features
        work.schema.weighted += [each] * (rows.spec.parallel_edges == "sum" or bool(rows.spec.weight))
    held_out, kept = int(rows.is_held_out.sum()), len(rows.pairs)
    named = {"name": str(kind), "src_node_type": kind.src, "relation": kind.relation, "dst_node_type": kind.dst}
    counts = {
        "count": tally.edges + held_out,
        "held_out": held_out,
        "self_loops": tally.loops,
        "parallel": tally.parallel,
    }
    return named | counts | {"dropped": len(table) - kept, "merged": kept - counts["count"]} | writer.counts


def _write_adjacency(work: Workspace, rows: EdgeRows, kind: EdgeType, ends: list[str]) -> "_Tally":
    """Each row gives a message from each of these ends to its other end."""
    db, folder = work.db.connection, work.layout.edges[kind]
    columns = {"src": rows.pairs.src, "dst": rows.pairs.dst} | rows.extras
    times = {f"{end}_time": own for end in ends if (own := rows.times(work, end)) is not None}
    db.register("edge_list", pa.table(columns | times | {"is_held_out": rows.is_held_out}))
    query = " UNION ALL ".join(
        f"""SELECT {end} AS src, {"dst" if end == "src" else "src"} AS dst{"".join(f", {name}" for name in rows.extras)}
        {f", {end}_time AS time" * bool(times)} FROM edge_list WHERE NOT is_held_out{" AND src <> dst" * number}"""
        for number, end in enumerate(ends)
    )
    names = {*columns, *["time"] * bool(times)}
    if rows.spec.parallel_edges == "sum":
        total = "sum(weight)" if "weight" in columns else "count(*)"
        query = f"SELECT src, dst{', time' * bool(times)}, {total}::FLOAT AS weight FROM ({query}) GROUP BY ALL"
        names.add("weight")
    count = db.execute(f"SELECT count(*) FROM ({query})").fetchall()[0][0]
    arrays = {
        name: create_array(folder, "source" if name == "src" else name, dtype, count)
        for name, dtype in _DTYPES.items()
        if name in names
    }
    sizes = (work.indexes[kind.src].count, work.indexes[kind.dst].count)
    tally, start = _Tally(sizes, kind.src == kind.dst, is_mirrored=len(ends) > 1), 0
    # Parallel edges are ordered by their content, so that the order of rows does not matter.
    order = ", ".join(name for name in ("dst", "time", "src", "weight", "tie") if name in names)
    for batch in db.sql(f"SELECT dst, {', '.join(arrays)} FROM ({query}) ORDER BY {order}").to_arrow_reader(1 << 20):
        found = {name: batch[name].to_numpy() for name in batch.column_names}
        for name, array in arrays.items():
            array[start : start + len(batch)] = found[name]
        tally.add(found)
        start += len(batch)
    db.unregister("edge_list")
    tally.save(folder)
    return tally


class _Tally:
    """Degrees and counts, from batches of edges in sorted order."""

    def __init__(self, sizes: tuple[int, int], is_one_type: bool, is_mirrored: bool) -> None:
        self._is_one_type, self._is_mirrored = is_one_type, is_mirrored
        self._incoming = np.zeros(sizes[1], np.int64)
        self._in_degree, self._out_degree = np.zeros(sizes[1]), np.zeros(sizes[0])
        self._has_loop = np.zeros(sizes[1], bool)
        self._last: dict[str, int] = {}
        self.edges = self.loops = self.parallel = 0

    def add(self, edges: dict[str, np.ndarray]) -> None:
        src, dst, weight = edges["src"], edges["dst"], edges.get("weight")
        np.add.at(self._incoming, dst, 1)
        amount = 1.0 if weight is None else weight.astype(np.float64)
        np.add.at(self._in_degree, dst, amount)
        np.add.at(self._out_degree, src, amount)
        if self._is_one_type:
            self._has_loop[dst[src == dst]] = "time" not in edges
            self.loops += int((src == dst).sum())
        repeats = np.ones(len(src), bool)
        for name in edges.keys() & {"src", "dst", "time"}:
            repeats &= edges[name] == np.r_[self._last.get(name, -1), edges[name][:-1]]
            self._last[name] = edges[name][-1]
        is_counted = src <= dst if self._is_mirrored else np.ones(len(src), bool)
        self.edges += int(is_counted.sum())
        self.parallel += int((repeats & is_counted).sum())

    def save(self, folder: Path) -> None:
        np.cumsum(self._incoming, out=create_array(folder, "indptr", np.int64, len(self._incoming) + 1)[1:])
        create_array(folder, "in_degree", np.float32, len(self._in_degree))[:] = self._in_degree
        create_array(folder, "out_degree", np.float32, len(self._out_degree))[:] = self._out_degree
        create_array(folder, "has_loop", bool, len(self._has_loop))[:] = self._has_loop
