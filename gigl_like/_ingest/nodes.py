"""Numbers the nodes of each type, and writes their times, examples, splits, labels and features."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from gigl_like._config.errors import InputError
from gigl_like._ingest import splits
from gigl_like._ingest.features import FeatureColumns, FeatureWriter
from gigl_like._ingest.labels import LabelledTable, write_labels
from gigl_like._ingest.node_index import NodeIndex, require_nodes
from gigl_like._ingest.table import Table
from gigl_like._ingest.times import read_times
from gigl_like._ingest.workspace import Workspace
from gigl_like._store.arrays import TRAIN, save_array
from gigl_like._store.graph import save_ids


class NodeBuilder:
    """Attributes:
    counts: By type, what `dataset.json` says of it.
    """

    def __init__(self, work: Workspace) -> None:
        self._work, self._dataset = work, work.config.pb.dataset_config
        self._labelled: dict[str, LabelledTable] = {}
        self._label_names = [label.name for label in work.saved.labels] if work.saved else []
        self._has_training_label: dict[str, np.ndarray] = {}
        self.counts: dict[str, dict[str, Any]] = {
            name: {"duplicates_dropped": 0, "new": 0} for name in sorted(work.layout.nodes)
        }

    def from_table(self, name: str) -> None:
        work, path, spec = self._work, f"dataset_config.nodes.{name}", self._dataset.nodes[name]
        fitted = work.saved.nodes[name] if work.saved else None
        has_labels = name in work.schema.supervised and name not in self._dataset.label_tables
        table, roles = self._open(path, spec, has_labels, fitted)
        columns = FeatureColumns.choose(work.config, path, spec, table, roles, fitted)
        table.load([*roles, *columns.names])
        index = self._add(name, NodeIndex.from_table(table, spec.id, spec.on_duplicate_id))
        self.counts[name]["duplicates_dropped"] = len(table) - index.count
        node_of_row = index.node_of_row(len(table))
        row_of_node = np.argsort(node_of_row)[len(table) - index.count :]
        if spec.time:
            work.node_times[name] = read_times(table, spec.time, spec.time_format)[row_of_node]
            save_array(work.layout.nodes[name], "time", work.node_times[name])
        if has_labels:
            self._supervise(name, table, row_of_node, np.arange(index.count), work.node_times.get(name))
        elif name in self._dataset.label_tables:
            self._add_examples(name, self._load_label_table(name))
        if columns.names:
            is_fitted = self._has_training_label.get(name, work.period(work.node_times.get(name), index.count) == TRAIN)
            writer = FeatureWriter(work.layout.nodes[name], work.transforms, index.count)
            features = writer.write_columns(table, columns, node_of_row, (node_of_row >= 0) & is_fitted[node_of_row])
            if not features.dense_dim and not features.coded:
                raise InputError(f"{table.name}: the feature columns hold no values. Fill them, or remove features.")
            work.schema.nodes[name] = features
            self.counts[name] |= writer.counts
        if not has_labels:
            table.drop()
        self._write_labels_if_complete()

    def from_edges(self, name: str, ends: Sequence[tuple[Table, str]]) -> None:
        """For a type with no table. `ends` are the edge tables' columns that name its nodes."""
        if name not in self._dataset.label_tables:
            self._add(name, NodeIndex.from_edges(self._work.db, ends))
            return
        table = self._load_label_table(name)
        self._add(name, NodeIndex.from_edges(self._work.db, [*ends, (table, self._dataset.label_tables[name].id)]))
        self._add_examples(name, table)
        self._write_labels_if_complete()

    def write_identity(self, name: str, has_training_edge: np.ndarray | None) -> None:
        """For a type with no features. Only nodes that training reaches get a vector: others would stay random."""
        work, index = self._work, self._work.indexes[name]
        is_reached = has_training_edge
        if is_reached is not None and name in self._has_training_label:
            is_reached = is_reached | self._has_training_label[name]
        writer = FeatureWriter(work.layout.nodes[name], work.transforms, index.count)
        work.schema.nodes[name] = writer.write_identity(
            index.ids(), is_reached, work.saved.nodes[name] if work.saved else None
        )
        self.counts[name] |= writer.counts

    def _add(self, name: str, index: NodeIndex) -> NodeIndex:
        self._work.indexes[name] = index
        save_ids(self._work.layout.nodes[name], index.ids())
        save_array(self._work.layout.nodes[name], "key", index.hashes())
        self.counts[name] = {"count": index.count} | self.counts[name]
        return index

    def _open(self, path: str, spec: Any, has_labels: bool, fitted: Any = None) -> tuple[Table, dict[str, str]]:
        """The table, and the role of each column that is no feature."""
        roles = {spec.id: "id"} | ({spec.time: "time"} if spec.time else {})
        if not has_labels:
            return self._work.open(path, spec, list(roles), fitted), roles
        patterns = self._work.config.pb.task_metadata.node_based_task_metadata.labels
        roles |= self._work.split_column
        table = self._work.open(path, spec, [*roles, *patterns], fitted)
        self._label_names = self._label_names or table.select(patterns, roles)
        return table, roles | dict.fromkeys(self._label_names, "label")

    def _load_label_table(self, name: str) -> Table:
        spec, has_labels = self._dataset.label_tables[name], name in self._work.schema.supervised
        table, roles = self._open(f"dataset_config.label_tables.{name}", spec, has_labels)
        table.load(list(roles))
        return table

    def _add_examples(self, name: str, table: Table) -> None:
        spec, index = self._dataset.label_tables[name], self._work.indexes[name]
        nodes, times = index.find(table, spec.id), read_times(table, spec.time, spec.time_format)
        table.refuse(spec.id, nodes < 0, f"is not in {index.origin}", "Add the node, or remove the row.")
        rows = np.lexsort((times, nodes))
        nodes, times, is_repeat = nodes[rows], times[rows], np.zeros(len(rows), bool)
        is_repeat[rows[1:]] = (np.diff(nodes) == 0) & (np.diff(times) == 0)
        table.refuse(spec.id, is_repeat, "has another row with the same time", "Keep one row for each id and time.")
        save_array(self._work.layout.nodes[name], "example_node", nodes)
        save_array(self._work.layout.nodes[name], "example_time", times)
        if name in self._work.schema.supervised:
            self._supervise(name, table, rows, nodes, times)

    def _supervise(
        self, name: str, table: Table, rows: np.ndarray, nodes: np.ndarray, times: np.ndarray | None
    ) -> None:
        """The arrays have an entry for each example: its row of the table, its node and its time."""
        work, index, given = self._work, self._work.indexes[name], self._dataset.split
        require_nodes(index, name)
        if given.HasField("column"):
            split = splits.by_column(table, given.column)[rows]
        elif given.HasField("table"):
            listed = work.open("dataset_config.split.table", given.table, [given.table.id, given.table.column])
            split = splits.by_table(listed, given.table, index)[nodes]
        elif given.HasField("time"):
            split = work.period(times, len(rows))
        else:
            split = splits.by_hash(index.hashes(f"split {given.hash.seed} "), given.hash)[nodes]
        self._labelled[name] = LabelledTable(table, rows, split, work.layout.nodes[name])
        self._has_training_label[name] = np.zeros(index.count, bool)
        self._has_training_label[name][nodes[split == TRAIN]] = True

    def _write_labels_if_complete(self) -> None:
        """All types share their classes, so the tables wait for the last of them."""
        schema = self._work.schema
        if not self._labelled or len(self._labelled) < len(schema.supervised):
            return
        tables = [self._labelled.pop(name) for name in schema.supervised]
        schema.labels, unlabelled = write_labels(
            self._work.config, self._label_names, tables, self._work.saved.labels if self._work.saved else None
        )
        for name, count, each in zip(schema.supervised, unlabelled, tables):
            self.counts[name]["unlabelled_in_splits"] = count
            each.table.drop()
