"""Turns an edge table into the sorted adjacency of each edge type that it gives."""

from typing import Any

import numpy as np
import pyarrow as pa

from gigl_like.config.graph_types import EdgeType
from gigl_like.data.features.writer import FeatureWriter
from gigl_like.data.ingest.edge_rows import EdgeRows
from gigl_like.data.ingest.tally import Tally
from gigl_like.data.ingest.workspace import Workspace
from gigl_like.data.store.arrays import chunks, create_array

_DTYPES = {"src": np.int32, "weight": np.float32, "time": np.int64, "row": np.int64, "origin": np.int64}


def write_edges(work: Workspace, rows: EdgeRows) -> dict[str, Any]:
    """Returns what `dataset.json` says of the table."""
    kind, table = rows.kind, rows.table
    writer = FeatureWriter(work.layout.edges[kind], work.transforms, len(table), start=work.start_of(kind))
    position, is_training = np.empty(0, np.int64), np.empty(0, bool)
    if rows.features.names:
        position = work.db.computed(np.int64, len(table), lambda part: np.where(rows.is_kept[part], np.r_[part], -1))
        is_training = rows.is_training_row()
    features = writer.write_columns(table, rows.features, position, is_training)
    table.drop()
    sources = {kind: ["src"]}
    if not work.config.pb.shared_config.is_graph_directed:
        sources = {kind: ["src", "dst"]} if kind.src == kind.dst else {kind.reverse(): ["dst"], kind: ["src"]}
    for each, ends in sources.items():
        tally = _write_adjacency(work, rows, each, ends)
        work.schema.edges[each] = features
        work.schema.weighted += [each] * (rows.spec.parallel_edges == "sum" or bool(rows.spec.weight))
    for part in chunks(len(rows.pairs)):
        tally.share_out(rows.pairs.dst[part][rows.is_held_out[part]])
    return tally.counts(kind, int(rows.is_held_out.sum()), len(rows.pairs), len(table)) | writer.counts


def _write_adjacency(work: Workspace, rows: EdgeRows, kind: EdgeType, ends: list[str]) -> Tally:
    """Each row gives a message from each of these ends to its other end."""
    db, folder = work.db.connection, work.layout.edges[kind]
    columns = {"src": rows.pairs.src, "dst": rows.pairs.dst} | rows.extras
    times = {f"{end}_time": own for end in ends if (own := rows.visible_times(work, end)) is not None}
    db.register("edge_list", pa.table(columns | times | {"is_held_out": rows.is_held_out}))
    query = " UNION ALL ".join(
        f"""SELECT {end} AS src, {"dst" if end == "src" else "src"} AS dst{"".join(f", {name}" for name in rows.extras)}
        {f", {end}_time AS time" * bool(times)} FROM edge_list WHERE NOT is_held_out{" AND src <> dst" * number}"""
        for number, end in enumerate(ends)
    )
    names = {*columns, *["time"] * bool(times)}
    if rows.spec.parallel_edges == "sum":
        total = "sum(weight)" if "weight" in columns else "count(*)"
        # An edge that several rows make has no one origin.
        origin = ", CASE WHEN count(*) = 1 THEN min(origin) ELSE -1 END AS origin" if "origin" in columns else ""
        query = f"SELECT src, dst{', time' * bool(times)}, {total}::FLOAT AS weight{origin} FROM ({query}) GROUP BY ALL"
        names.add("weight")
    count = db.execute(f"SELECT count(*) FROM ({query})").fetchall()[0][0]
    arrays = {
        name: create_array(folder, "source" if name == "src" else name, dtype, count)
        for name, dtype in _DTYPES.items()
        if name in names
    }
    sizes = (work.indexes[kind.src].count, work.indexes[kind.dst].count)
    tally, start = Tally(sizes, kind.src == kind.dst, len(ends) > 1, work.config.pb.dataset_config.num_partitions), 0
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
