"""Numbers the nodes of each type, and writes their times, examples, splits, labels and features."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from gigl_like.config.errors import InputError, quote
from gigl_like.data.features.text import write_text
from gigl_like.data.features.writer import FeatureColumns, FeatureWriter
from gigl_like.data.ingest.graphs import GraphBuilder
from gigl_like.data.ingest.labels import LabelledTable
from gigl_like.data.ingest.node_index import NodeIndex
from gigl_like.data.ingest.supervision import Supervision
from gigl_like.data.ingest.time_columns import read_time_column
from gigl_like.data.ingest.workspace import Workspace
from gigl_like.data.store.arrays import TRAIN, is_among, map_array, save_array, save_table
from gigl_like.data.store.schema import UNKNOWN, Features
from gigl_like.data.tables.table import Table


class NodeBuilder:
    """Attributes:
    counts: By type, what `dataset.json` says of it.
    """

    def __init__(self, work: Workspace, supervision: Supervision, graphs: GraphBuilder | None) -> None:
        self._work, self._dataset = work, work.config.pb.dataset_config
        self._supervision, self._graphs = supervision, graphs
        self._has_training_label: dict[str, np.ndarray] = {}
        self.counts: dict[str, dict[str, Any]] = {
            name: {"duplicates_dropped": 0, "new": 0} for name in sorted(work.layout.nodes)
        }

    def from_table(self, name: str) -> None:
        work, path, spec = self._work, f"dataset_config.nodes.{name}", self._dataset.nodes[name]
        fitted = work.saved.nodes[name] if work.saved else None
        has_labels = name in self._supervision.root_types and name not in self._dataset.label_tables
        roles = {spec.id: "id", spec.time: "time", spec.graph_id: "graph_id"}
        table, roles = self._supervision.open(path, spec, roles, has_labels, fitted)
        columns = FeatureColumns.choose(work.config, path, spec, table, roles, fitted)
        table.load([*roles, *columns.categorical, *columns.text], columns.numeric)
        index = self._add(name, NodeIndex.from_table(table, spec.id, spec.on_duplicate_id))
        self.counts[name]["duplicates_dropped"] = len(table) - index.count
        row_of_node = index.rows()
        if spec.time:
            work.node_times[name] = read_time_column(work.timeline, f"nodes.{name}", table, spec)[row_of_node]
            save_array(work.layout.nodes[name], "time", work.node_times[name])
        if self._graphs:
            self._graphs.add_members(name, table, spec.graph_id, row_of_node)
        self._supervision.carry.add(path, table, row_of_node, work.layout.nodes[name])
        done = [table]
        if has_labels:
            done = self._supervise(name, table, row_of_node, np.arange(index.count), work.node_times.get(name))
        elif name in self._dataset.label_tables:
            done += self._add_examples(name, self._load_label_table(name))
        if columns.names or self._graphs:
            self._write_features(name, table, columns, row_of_node)
        for done_table in done:
            done_table.drop()

    def from_edges(self, name: str, ends: Sequence[tuple[Table, str]]) -> None:
        """For a type with no table. `ends` are the edge tables' columns that name its nodes."""
        if name not in self._dataset.label_tables:
            self._add(name, NodeIndex.from_edges(self._work.db, ends))
            return
        table = self._load_label_table(name)
        self._add(name, NodeIndex.from_edges(self._work.db, [*ends, (table, self._dataset.label_tables[name].id)]))
        for done_table in self._add_examples(name, table):
            done_table.drop()

    def write_identity(self, name: str, has_training_edge: np.ndarray | None) -> None:
        """For a type with no features. Only nodes that training reaches get a vector: others would stay random."""
        work, index = self._work, self._work.indexes[name]
        is_reached = has_training_edge
        if is_reached is not None and name in self._has_training_label:
            is_reached = is_reached | self._has_training_label[name]
        writer = FeatureWriter(work.layout.nodes[name], work.transforms, index.count, held=work.held)
        fitted = work.saved.nodes[name] if work.saved else None
        work.schema.nodes[name] = writer.write_identity(index.ids(), is_reached, fitted)
        self.counts[name] |= writer.counts

    def write_novelty(self, name: str) -> None:
        """Marks the nodes that training lacks. The model keeps a hash of each id that it had."""
        work, folder = self._work, self._work.layout.nodes[name]
        if work.schema.nodes[name].identity:
            is_new = map_array(folder, "codes")[:, 0] == UNKNOWN
        else:
            keys, file = map_array(folder, "key"), work.layout.known_ids[name]
            if not work.saved:
                is_known = work.period(work.node_times.get(name), len(keys)) == TRAIN
                save_array(work.transforms, file, np.sort(keys[is_known]))
            is_new = ~is_among(keys, map_array(work.transforms, file))
        save_array(folder, "is_new", is_new)
        self.counts[name]["new"] = int(is_new.sum())

    def _write_features(self, name: str, table: Table, columns: FeatureColumns, row_of_node: np.ndarray) -> None:
        work, folder, count = self._work, self._work.layout.nodes[name], len(row_of_node)
        is_reachable = work.is_in_training_graph.get(name)
        if is_reachable is None:
            is_reachable = work.period(work.node_times.get(name), count) == TRAIN
        is_fitted = self._has_training_label.get(name, is_reachable)
        is_visible = np.zeros(len(table), bool)
        is_visible[row_of_node] = is_reachable
        node_of_row, is_training = np.full(len(table), -1, np.int32), np.zeros(len(table), bool)
        node_of_row[row_of_node], is_training[row_of_node] = np.arange(count), is_fitted
        # A node of one small graph is never seen again, so with no features it gets a constant and no learned vector.
        more = Features(text=columns.text, computed_dim=int(not columns.names))
        more.text_width = work.text_model.width if columns.text else 0
        dtype = self._dataset.feature_dtype
        writer = FeatureWriter(folder, work.transforms, count, dtype, work.start_of(name), work.held)
        features = writer.write_columns(table, columns, node_of_row, is_training, more, is_visible)
        if not (features.dense_dim or features.coded or features.text):
            raise InputError(f"{table.name}: the feature columns hold no values. Fill them, or remove features.")
        if columns.text:
            blanks = write_text(work.text_model, table, columns.text, row_of_node, folder, writer.rest, work.held)
            writer.counts["missing"] |= blanks
        elif more.computed_dim:
            writer.rest[:] = 1
        work.schema.nodes[name] = features
        self.counts[name] |= writer.counts

    def _add(self, name: str, index: NodeIndex) -> NodeIndex:
        self._work.indexes[name] = index
        save_table(self._work.layout.nodes[name], "ids", pa.table({"id": index.ids()}))
        save_array(self._work.layout.nodes[name], "key", index.hashes())
        self.counts[name] = {"count": index.count} | self.counts[name]
        return index

    def _load_label_table(self, name: str) -> Table:
        spec, has_labels = self._dataset.label_tables[name], name in self._supervision.root_types
        path, roles = f"dataset_config.label_tables.{name}", {spec.id: "id", spec.time: "time"}
        table, roles = self._supervision.open(path, spec, roles, has_labels)
        table.load(list(roles))
        return table

    def _add_examples(self, name: str, table: Table) -> list[Table]:
        spec, index = self._dataset.label_tables[name], self._work.indexes[name]
        nodes = index.find(table, spec.id)
        times = read_time_column(self._work.timeline, f"label_tables.{name}", table, spec)
        table.refuse(spec.id, nodes < 0, f"is not in {index.origin}", "Add the node, or remove the row.")
        rows = np.lexsort((times, nodes))
        nodes, times, is_repeat = nodes[rows], times[rows], np.zeros(len(rows), bool)
        is_repeat[rows[1:]] = (np.diff(nodes) == 0) & (np.diff(times) == 0)
        table.refuse(spec.id, is_repeat, "has another row with the same time", "Keep one row for each id and time.")
        save_array(self._work.layout.nodes[name], "example_node", nodes)
        save_array(self._work.layout.nodes[name], "example_time", times)
        self._supervision.carry.add(f"dataset_config.label_tables.{name}", table, rows, self._work.layout.nodes[name])
        return self._supervise(name, table, rows, nodes, times) if name in self._supervision.root_types else [table]

    def _supervise(
        self, name: str, table: Table, rows: np.ndarray, nodes: np.ndarray, times: np.ndarray | None
    ) -> list[Table]:
        """The arrays have an entry for each example. Returns the tables whose labels have been written."""
        index = self._work.indexes[name]
        if not index.count:
            raise InputError(f"{index.origin}: there are no {quote(name)} nodes. Check that the table has rows.")
        split = self._supervision.split(table, rows, index, nodes, times)
        if not self._work.config.other_tasks:  # Tasks that share an encoder must all fit the same inputs.
            self._has_training_label[name] = np.zeros(index.count, bool)
            self._has_training_label[name][nodes[self._supervision.is_training(split)]] = True
        return self._supervision.add(name, LabelledTable(table, rows, split, self._work.layout.nodes[name]), times)
