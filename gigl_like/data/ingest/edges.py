"""Turns an edge table into the sorted adjacency of each edge type that it gives."""

from typing import Any

import numpy as np
import pyarrow as pa

from gigl_like.config.graph_types import EdgeType
from gigl_like.config.relations import has_many_relations
from gigl_like.data.features.writer import FeatureWriter
from gigl_like.data.ingest.edge_rows import EdgeRows
from gigl_like.data.ingest.tally import Tally
from gigl_like.data.ingest.workspace import Workspace
from gigl_like.data.store.arrays import TRAIN, chunks, create_array, map_array
from gigl_like.data.store.content_order import content_keys
from gigl_like.data.store.schema import FIRST_CODE

_DTYPES = {
    "src": np.int32,
    "weight": np.float32,
    "time": np.int64,
    "row": np.int64,
    "origin": np.int64,
    "is_reversed": np.bool_,
    "is_link": np.bool_,
}


def write_edges(work: Workspace, rows: EdgeRows) -> dict[str, Any]:
    """Returns what `dataset.json` says of the table."""
    edge_type, table = rows.edge_type, rows.table
    writer = FeatureWriter(work.layout.edges[edge_type], work.transforms, len(table), start=work.start_of(edge_type))
    position, is_training = np.empty(0, np.int64), np.empty(0, bool)
    if rows.features.names:
        position = work.db.computed(np.int64, len(table), lambda part: np.where(rows.is_kept[part], np.r_[part], -1))
        is_training = rows.by_table_row(rows.known_in == TRAIN)
    features = writer.write_columns(table, rows.features, position, is_training)
    num_picked = table.db.one(f"SELECT count(*) FROM {table.sql} WHERE {table.picked}")[0]
    table.drop()
    if "row" in rows.extras:  # A server puts a new edge among the stored ones by the same keys.
        dense, codes = (map_array(work.layout.edges[edge_type], name) for name in ("dense", "codes"))
        parts = (rows.extras["row"][part] for part in chunks(len(rows.pairs), 1 << 14))
        keys = (content_keys(dense[part], codes[part]) for part in parts)
        rows.extras["tie"] = work.db.joined(np.float64, len(rows.pairs), keys)
    if work.config.pb.shared_config.is_graph_directed:
        sources = {edge_type: ["src"]}
    elif edge_type.src == edge_type.dst:
        sources = {edge_type: ["src", "dst"]}
    else:
        sources = {edge_type.reverse(): ["dst"], edge_type: ["src"]}
    for message_type, ends in sources.items():
        tally = _write_adjacency(work, rows, message_type, ends)
        work.schema.edges[message_type] = features
        if rows.spec.parallel_edges == "sum" or rows.spec.weight:
            work.schema.weighted.append(message_type)
    for part in chunks(len(rows.pairs)):
        tally.share_out(rows.pairs.dst[part][rows.is_held_out[part]])
    counts = tally.counts(edge_type, int(rows.is_held_out.sum()), len(rows.pairs), num_picked) | writer.counts
    if has_many_relations(rows.spec):
        counts["relations"] = features.categorical[-1].num_codes - FIRST_CODE
    return counts


def _write_adjacency(work: Workspace, rows: EdgeRows, edge_type: EdgeType, ends: list[str]) -> Tally:
    """Each row gives a message from each of these ends to its other end."""
    db, folder = work.db.connection, work.layout.edges[edge_type]
    columns = {"src": rows.pairs.src, "dst": rows.pairs.dst} | rows.extras
    times = {f"{end}_time": own for end in ends if (own := rows.visible_times(work, end)) is not None}
    db.register("edge_list", pa.table(columns | times | {"is_held_out": rows.is_held_out}))
    selects, is_marked = [], len(ends) > 1 and rows.spec.parallel_edges != "sum"
    for end in ends:
        selected = [f"{end} AS src", "dst" if end == "src" else "src AS dst", *rows.extras]
        if is_marked:
            selected.append(f"{end == 'dst'} AS is_reversed")
        if times:
            selected.append(f"{end}_time AS time")
        selects.append(f"SELECT {', '.join(selected)} FROM edge_list WHERE NOT is_held_out")
    if len(ends) > 1:
        selects[1] += " AND src <> dst"  # A loop gives one message.
    keys = ["src", "dst", "time"] if times else ["src", "dst"]
    query, names = " UNION ALL ".join(selects), {*columns, *keys}
    if is_marked:
        names.add("is_reversed")
    if rows.spec.parallel_edges == "sum":
        total = "sum(weight)" if "weight" in columns else "count(*)"
        # An edge that several rows make has no one origin.
        origin = ", CASE WHEN count(*) = 1 THEN min(origin) ELSE -1 END AS origin" if "origin" in columns else ""
        is_link = ", bool_or(is_link) AS is_link" if "is_link" in columns else ""
        query = f"SELECT {', '.join(keys)}, {total}::FLOAT AS weight{origin}{is_link} FROM ({query}) GROUP BY ALL"
        names.add("weight")
    count = db.execute(f"SELECT count(*) FROM ({query})").fetchall()[0][0]
    arrays = {
        name: create_array(folder, "source" if name == "src" else name, dtype, count)
        for name, dtype in _DTYPES.items()
        if name in names
    }
    sizes = (work.indexes[edge_type.src].count, work.indexes[edge_type.dst].count)
    partitions = work.config.pb.dataset_config.num_partitions
    tally, start = Tally(sizes, edge_type.src == edge_type.dst, len(ends) > 1, partitions), 0
    # Parallel edges are ordered by their content, so that the order of rows does not matter.
    sort_keys = ("dst", "time", "src", "weight", "tie", "is_reversed", "is_link")
    order = ", ".join(name for name in sort_keys if name in names)
    for batch in db.sql(f"SELECT dst, {', '.join(arrays)} FROM ({query}) ORDER BY {order}").to_arrow_reader(1 << 20):
        edges = {name: batch[name].to_numpy(zero_copy_only=False) for name in batch.column_names}
        for name, array in arrays.items():
            array[start : start + len(batch)] = edges[name]
        tally.add(edges)
        start += len(batch)
    db.unregister("edge_list")
    tally.save(folder)
    return tally
