"""Builds a store from the tables: numbers the nodes, then writes splits, labels, features and edges."""

import json
import shutil
from pathlib import Path
from typing import Any

import duckdb
import numpy as np

from gigl_like._config.config import Config
from gigl_like._config.errors import InputError, quote
from gigl_like._config.graph_types import EdgeType, message_types, node_types
from gigl_like._ingest import splits
from gigl_like._ingest.edges import EdgeList, write_adjacency
from gigl_like._ingest.features import FeatureColumns, FeatureWriter
from gigl_like._ingest.files import File
from gigl_like._ingest.labels import LabelledTable, write_labels
from gigl_like._ingest.node_index import NodeIndex, require_nodes
from gigl_like._ingest.table import Database, Table
from gigl_like._store import statistics
from gigl_like._store.graph import Graph, Layout, save_array, save_ids
from gigl_like._store.schema import Features, Schema


def build(
    config: Config, files: dict[str, list[File]], folder: Path, scratch: Path, origin: str, saved: Path | None
) -> None:
    """`files` are by the config path of their table. With `saved` transforms nothing is fitted and no label is read."""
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
        _Builder(config, files, db, folder, origin, saved).run()
    except duckdb.OutOfMemoryException:
        raise config.error(
            "dataset_config.memory_limit", "preparing the data ran out of memory. Raise memory_limit."
        ) from None
    finally:
        db.connection.close()


class _Builder:
    def __init__(
        self, config: Config, files: dict[str, list[File]], db: Database, folder: Path, origin: str, saved: Path | None
    ) -> None:
        self._config, self._dataset, self._files, self._db = config, config.pb.dataset_config, files, db
        self._folder, self._transforms = folder, folder / "transforms"
        self._layout = Layout(folder, node_types(config.pb), list(message_types(config.pb)))
        self._saved = Schema.load(saved) if saved else None
        self._task = config.pb.task_metadata.node_based_task_metadata
        self._schema = Schema(origin, {}, {}, [], [] if saved else list(self._task.supervision_node_types), [])
        self._indexes: dict[str, NodeIndex] = {}
        self._node_counts: dict[str, dict[str, Any]] = {}
        if saved:
            shutil.copytree(saved, self._transforms)
        else:
            self._transforms.mkdir()

    def run(self) -> None:
        self._write_node_tables()
        edge_tables = [self._load_edge_table(number) for number in range(len(self._dataset.edges))]
        for name in sorted(set(self._layout.nodes) - set(self._indexes)):
            ends = [
                (table, column)
                for spec, (table, _) in zip(self._dataset.edges, edge_tables)
                for kind, column in ((spec.src_node_type, spec.src), (spec.dst_node_type, spec.dst))
                if kind == name
            ]
            self._indexes[name] = NodeIndex.from_edges(self._db, ends)
            self._write_nodes(name)
        edge_counts = [self._write_edges(spec, *loaded) for spec, loaded in zip(self._dataset.edges, edge_tables)]
        if not self._saved:
            self._schema.nodes = dict(sorted(self._schema.nodes.items()))
            self._schema.edges = dict(sorted(self._schema.edges.items()))
            self._schema.save(self._transforms)
        found = statistics.describe(Graph(self._folder), dict(sorted(self._node_counts.items())), edge_counts)
        (self._folder / "dataset.json").write_text(json.dumps(found, indent=1, ensure_ascii=False), encoding="utf-8")

    def _open(self, path: str, spec: Any, names: list[str], fitted: Features | None) -> Table:
        features = fitted.columns if fitted else [*spec.features, *spec.categorical]
        return Table(self._db, self._files[path], spec, names + features)

    def _write_node_tables(self) -> None:
        labelled: list[LabelledTable] = []
        label_names: list[str] = []
        split_column = [self._dataset.split.column] if self._dataset.split.HasField("column") else []
        for name, spec in sorted(self._dataset.nodes.items()):
            path, is_supervised = f"dataset_config.nodes.{name}", name in self._schema.supervised
            fitted = self._saved.nodes[name] if self._saved else None
            table = self._open(
                path, spec, [spec.id, *split_column * is_supervised, *list(self._task.labels) * is_supervised], fitted
            )
            roles = {spec.id: "id"}
            if is_supervised:
                label_names = label_names or table.select(self._task.labels, [spec.id, *split_column])
                roles |= dict.fromkeys(split_column, "split") | dict.fromkeys(label_names, "label")
            columns = FeatureColumns.choose(self._config, path, spec, table, roles, fitted)
            table.load([*roles, *columns.names])
            index = self._indexes[name] = NodeIndex.from_table(table, spec.id, spec.on_duplicate_id)
            node_of_row = index.node_of_row(len(table))
            is_training = node_of_row >= 0
            if is_supervised:
                require_nodes(index, name)
                split = self._split(table, index, node_of_row)
                row_of_node = np.argsort(node_of_row)[len(table) - index.count :]
                labelled.append(LabelledTable(table, row_of_node, split, self._layout.nodes[name]))
                is_training &= split[node_of_row] == splits.TRAIN
            self._write_nodes(name, (table, columns, node_of_row, is_training) if columns.names else None)
            self._node_counts[name]["duplicates_dropped"] = len(table) - index.count
            if not is_supervised:
                table.drop()
        if labelled:
            self._schema.labels, unlabelled = write_labels(self._config, label_names, labelled)
            for name, count, each in zip(self._schema.supervised, unlabelled, labelled):
                self._node_counts[name]["unlabelled_in_splits"] = count
                each.table.drop()

    def _split(self, table: Table, index: NodeIndex, node_of_row: np.ndarray) -> np.ndarray:
        split = self._dataset.split
        if split.HasField("column"):
            return splits.by_column(table, split.column, node_of_row, index.count)
        if split.HasField("table"):
            files = self._files["dataset_config.split.table"]
            return splits.by_table(
                Table(self._db, files, split.table, [split.table.id, split.table.column]), split.table, index
            )
        return splits.by_hash(index, split.hash)

    def _write_nodes(
        self, name: str, columns: tuple[Table, FeatureColumns, np.ndarray, np.ndarray] | None = None
    ) -> None:
        index, folder = self._indexes[name], self._layout.nodes[name]
        ids = index.ids()
        save_ids(folder, ids)
        save_array(folder, "key", index.hashes())
        writer = FeatureWriter(folder, self._transforms, index.count)
        if columns:
            self._schema.nodes[name] = features = writer.write_columns(*columns)
            if not features.dense_dim and not features.coded:
                raise InputError(
                    f"{columns[0].name}: the feature columns hold no values. Fill them, or remove features."
                )
        else:
            self._schema.nodes[name] = writer.write_identity(ids, self._saved.nodes[name] if self._saved else None)
        self._node_counts[name] = {"count": index.count, "duplicates_dropped": 0, "new": 0} | writer.counts

    def _load_edge_table(self, number: int) -> tuple[Table, FeatureColumns]:
        path, spec = f"dataset_config.edges.{number}", self._dataset.edges[number]
        fitted = self._saved.edges[EdgeType.of(spec)] if self._saved else None
        roles = {spec.src: "id", spec.dst: "id"} | ({spec.weight: "weight"} if spec.weight else {})
        table = self._open(path, spec, list(roles), fitted)
        columns = FeatureColumns.choose(self._config, path, spec, table, roles, fitted)
        table.load([*roles, *columns.names])
        return table, columns

    def _write_edges(self, spec: Any, table: Table, columns: FeatureColumns) -> dict[str, Any]:
        kind, merge = EdgeType.of(spec), spec.parallel_edges == "sum"
        src, dst = self._indexes[kind.src], self._indexes[kind.dst]
        edges = EdgeList.read(table, spec, src, dst, columns.names)
        writer = FeatureWriter(self._layout.edges[kind], self._transforms, len(table))
        position = np.where(edges.is_kept, np.arange(len(table)), -1) if columns.names else np.empty(0, np.int64)
        features = writer.write_columns(table, columns, position, edges.is_kept)
        table.drop()
        is_one_type, is_directed = kind.src == kind.dst, self._config.pb.shared_config.is_graph_directed
        ways = {kind: "both" if is_one_type and not is_directed else "forward"}
        if not is_one_type and not is_directed:
            ways[kind.reverse()] = "backward"
        for each, way in ways.items():
            sizes = (self._indexes[each.src].count, self._indexes[each.dst].count)
            counts = write_adjacency(self._db, edges, self._layout.edges[each], sizes, way, is_one_type, merge)
            self._schema.edges[each] = features
            self._schema.weighted += [each] * (merge or bool(spec.weight))
        kept = int(edges.is_kept.sum())
        named = {"name": str(kind), "src_node_type": kind.src, "relation": kind.relation, "dst_node_type": kind.dst}
        return named | counts | {"dropped": len(table) - kept, "merged": kept - counts["count"]} | writer.counts
