"""Builds a store from the tables: first the nodes with their labels and features, then the edges and links."""

import json
import shutil
from pathlib import Path

import duckdb
import numpy as np

from gigl_like._config.config import Config
from gigl_like._config.errors import quote
from gigl_like._config.graph_types import EdgeType, link_types, message_types, node_types
from gigl_like._config.times import split_instants
from gigl_like._ingest.clock import fit_clock, present
from gigl_like._ingest.edge_rows import EdgeRows, load_edge_table
from gigl_like._ingest.edges import write_edges
from gigl_like._ingest.files import File
from gigl_like._ingest.link_splits import split_links
from gigl_like._ingest.links import first_split, write_links
from gigl_like._ingest.nodes import NodeBuilder
from gigl_like._ingest.table import Database
from gigl_like._ingest.workspace import Workspace
from gigl_like._store import statistics
from gigl_like._store.arrays import TRAIN, save_array
from gigl_like._store.graph import Graph, Layout
from gigl_like._store.schema import Schema


def build(
    config: Config,
    files: dict[str, list[File]],
    folder: Path,
    scratch: Path,
    origin: str,
    saved: Path | None,
    with_supervision: bool,
) -> None:
    """`files` are by the config path of their table. With `saved` transforms nothing is fitted."""
    transforms = folder / "transforms"
    if saved:
        shutil.copytree(saved, transforms)
    else:
        transforms.mkdir()
    layout = Layout(folder, node_types(config.pb), list(message_types(config.pb)))
    supervised = list(config.pb.task_metadata.node_based_task_metadata.supervision_node_types) * with_supervision
    schema, fitted = (
        Schema(origin, {}, {}, [], supervised, [], config.pb.shared_config.is_graph_directed),
        Schema.load(saved) if saved else None,
    )
    db = Database(scratch)
    limit = config.pb.dataset_config.memory_limit
    try:
        if limit:
            try:
                db.connection.execute("SET memory_limit = ?", [limit])
            except duckdb.Error:
                raise config.error(
                    "dataset_config.memory_limit", f"{quote(limit)} is no size. Write it as 2GB."
                ) from None
        _write(Workspace(config, files, db, layout, transforms, schema, fitted, with_supervision), folder)
    except duckdb.OutOfMemoryException:
        raise config.error(
            "dataset_config.memory_limit", "preparing the data ran out of memory. Raise memory_limit."
        ) from None
    finally:
        db.connection.close()


def _write(work: Workspace, folder: Path) -> None:
    dataset, nodes = work.config.pb.dataset_config, NodeBuilder(work)
    for name in sorted(dataset.nodes):
        nodes.from_table(name)
    loaded = [(spec, *load_edge_table(work, number)) for number, spec in enumerate(dataset.edges)]
    for name in sorted(set(work.layout.nodes) - set(dataset.nodes)):
        ends = [
            (table, column)
            for spec, table, _ in loaded
            for kind, column in ((spec.src_node_type, spec.src), (spec.dst_node_type, spec.dst))
            if kind == name
        ]
        nodes.from_edges(name, ends)
    tables = {EdgeType.of(each[0]): EdgeRows.read(work, *each) for each in loaded}
    splits, notes = split_links(work, tables) if work.has_supervision else ({}, {})
    holds_edges_back = bool(splits) or work.splits_by_time
    for name in sorted(set(work.layout.nodes) - set(work.schema.nodes)):
        nodes.write_identity(name, first_split(work, tables, name) == TRAIN if holds_edges_back else None)
    edge_counts = [write_edges(work, rows) for rows in tables.values()]
    link_counts = {kind: write_links(work, tables, kind, splits.get(kind)) for kind in link_types(work.config.pb)}
    if clock := work.saved.clock if work.saved else fit_clock(work, tables):
        save_array(folder, "now", np.array([present(work, tables, clock)]))
    if not work.saved:
        schema = work.schema
        schema.nodes, schema.edges = dict(sorted(schema.nodes.items())), dict(sorted(schema.edges.items()))
        schema.clock, schema.with_examples = clock, sorted(dataset.label_tables)
        schema.save(work.transforms)
    del tables
    link_counts = {kind: link_counts[kind] | each for kind, each in notes.items()}
    found = statistics.describe(Graph(folder), nodes.counts, edge_counts, link_counts, split_instants(work.config))
    (folder / "dataset.json").write_text(json.dumps(found, indent=1, ensure_ascii=False), encoding="utf-8")
