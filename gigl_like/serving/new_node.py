"""Turns a request's row and edges into a patch."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa

from gigl_like.config.config import Config
from gigl_like.config.errors import InputError, quote, shorten, suggest
from gigl_like.config.graph_types import EdgeType, message_types
from gigl_like.config.proto.dataset_pb2 import EdgeTable
from gigl_like.data.ingest.node_index import id_hash
from gigl_like.data.store.arrays import is_among, map_array
from gigl_like.data.store.clock import Timeline
from gigl_like.data.store.graph import Graph
from gigl_like.data.store.links import Pairs
from gigl_like.data.store.lookup import Lookup
from gigl_like.data.store.schema import UNKNOWN
from gigl_like.data.tables.columns import Header, fold
from gigl_like.estimators.recommenders.events import table_rows
from gigl_like.sampling.batch.extras import blank_carry
from gigl_like.sampling.batch.tensors import GraphTensors
from gigl_like.serving.patch import NewEdges, NewNodes, Patch
from gigl_like.serving.rows import RowReader, Rows
from gigl_like.serving.spelling import plain

Row = Mapping[str, Any]
MAX_EDGES = 500_000  # Of one relation, in one request.
_SURROGATE = re.compile(r"[\ud800-\udfff]")


class NewNode:
    """Raises InputError, which names the field.

    Attributes:
        latest: The time after which it and all its edges are visible, if any of them has a time.
        carried: Its row of the task's `carry` columns.
    """

    def __init__(
        self,
        config: Config,
        graph: Graph,
        lookups: Mapping[str, Lookup],
        reader: RowReader,
        name: str,
        row: Row,
        edges: Mapping[str, Sequence[Row]],
    ) -> None:
        self._config, self._graph, self._lookups, self._reader, self.name = config, graph, lookups, reader, name
        spec = config.pb.dataset_config.nodes.get(name)
        column, row = spec.id if spec else "id", _as_row("row", row)
        self.id = lookups[name].own_form(_value(row, column, "row"))
        if self.id is None:
            raise InputError(
                f"row: {column} must be the node's id, as {'text' if lookups[name].is_text else 'an integer'}."
            )
        self._new: dict[str, dict[Any, int]] = {name: {}}  # By type and id.
        stored = lookups[name].find(self.id)
        self.number = self._new[name][self.id] = len(graph.nodes[name]) if stored is None else stored
        self._next_number = {node_type: len(nodes) for node_type, nodes in graph.nodes.items()}
        self._next_number[name] += stored is None
        self._timeline = graph.schema.clock.timeline if graph.schema.clock else Timeline()
        read = None
        if spec:
            features = replace(graph.schema.nodes[name], identity=None)
            times = self._timeline.columns.get(f"nodes.{name}")
            read = reader.read("row", [row], spec, features, times, config.pb.dataset_config.feature_dtype)
        self.time, self.carried = read.time if read else None, _carried(graph, name, row)
        self.edges: dict[EdgeType, NewEdges] = {}
        if not isinstance(edges, Mapping):
            raise InputError("edges must be a dict, from each relation to a list of its rows.")
        for relation, given_rows in edges.items():
            title = f"edges.{shorten(str(relation), 80)}"
            if rows := [_as_row(title, edge) for edge in _as_list(title, given_rows)]:
                self._add_edges(title, self._table(relation), rows)
        nodes = {node_type: self._nodes(node_type, read if node_type == name else None) for node_type in self._new}
        self.patch = Patch(graph, name, self.number, nodes, self.edges)
        timed = {f"nodes.{name}": self.time} | {f"edges.{edge_type}": new.time for edge_type, new in self.edges.items()}
        visible = [self._timeline.visible_after(key, own) for key, own in timed.items() if own is not None and len(own)]
        self.latest = max((int(after.max()) for after in visible), default=None)
        own = nodes[name]
        self.key = int(own.key[0])
        if graph.schema.nodes[name].identity:
            self.is_new = bool(own.attributes.codes[0, 0] == UNKNOWN)
        else:
            self.is_new = not is_among(own.key[:1], map_array(graph.transforms_dir, graph.layout.known_ids[name]))[0]

    def link_rows(self, data: GraphTensors) -> dict[EdgeType, Pairs]:
        """Its edges as the recommenders read them. `data` has the patch."""
        graph, rows = self._graph, {}
        for edge_type, new in self.edges.items():
            of_src, of_dst = (
                None if graph.nodes[name].time is None else data.host_rows(graph.nodes[name].time, nodes)  # type: ignore[arg-type]
                for name, nodes in ((edge_type.src, new.src), (edge_type.dst, new.dst))
            )
            visible = replace(new, time=self._timeline.edge_times(edge_type, new.time, of_src, of_dst))
            rows[edge_type] = table_rows(graph, edge_type, new.src, new.dst, visible, of_dst)
        return rows

    def _table(self, relation: str) -> EdgeTable:
        tables = self._config.pb.dataset_config.edges
        own = [table for table in tables if self.name in (table.src_node_type, table.dst_node_type)]
        matches = [table for table in own if relation in (table.relation, str(EdgeType.of(table)))]
        if len(matches) != 1:
            known = [str(EdgeType.of(table)) for table in matches] or [table.relation for table in own]
            raise InputError(
                f"edges: {quote(relation)} is not one relation of {self.name} nodes. {suggest(relation, known)}"
            )
        return matches[0]

    def _add_edges(self, title: str, spec: EdgeTable, rows: Sequence[Row]) -> None:
        edge_type = EdgeType.of(spec)
        if edge_type in self.edges:
            raise InputError(f"{title}: the rows of {edge_type} are given under two names. Put them in one list.")
        ends = [self._ends(f"{title}, line {number}", spec, row) for number, row in enumerate(rows, 1)]
        times = self._timeline.columns.get(f"edges.{edge_type}")
        schema = self._graph.schema
        read = self._reader.read(
            title, rows, spec, schema.edges[edge_type], times, signs=schema.signs.get(str(edge_type), [])
        )
        src, dst = np.array(ends, np.int32).T
        kept = np.flatnonzero((src >= 0) & (dst >= 0))
        for message_type in [name for name, table in message_types(self._config.pb).items() if table == edge_type]:
            ways = [(src, dst, kept) if message_type == edge_type else (dst, src, kept)]
            if edge_type.src == edge_type.dst and not self._graph.schema.is_directed:
                ways.append((dst, src, kept[src[kept] != dst[kept]]))
            messages = (np.concatenate(parts) for parts in zip(*((a[own], b[own], own) for a, b, own in ways)))
            self.edges[message_type] = _messages(*messages, read=read, is_summed=spec.parallel_edges == "sum")

    def _ends(self, place: str, spec: EdgeTable, row: Row) -> tuple[int, int]:
        """An end that is left out is the node itself. An unknown one is -1, if it is to be dropped."""
        ends, header = [], Header(list(row), place)
        # One end may be left out only if the other names a different node, so that a misspelt name is no self-loop.
        named = [column for column in (spec.src, spec.dst) if column in header]
        given = [self._lookups[self.name].own_form(_value(row, column, place)) for column in named]
        for column, name in ((spec.src, spec.src_node_type), (spec.dst, spec.dst_node_type)):
            is_loop = spec.src_node_type == spec.dst_node_type and given == [self.id]
            if column not in header and name == self.name and given and not is_loop:
                ends.append(self.number)
                continue
            lookup = self._lookups[name]
            if (own := lookup.own_form(_value(row, column, place))) is None:
                raise InputError(f"{place}: {column} must be the id of a {name} node.")
            if (number := self._new.get(name, {}).get(own, lookup.find(own))) is not None:
                ends.append(number)
            elif name not in self._config.pb.dataset_config.nodes:  # Such a type is known from its edges.
                self._new.setdefault(name, {})[own] = self._next_number[name]
                ends.append(self._next_number[name])
                self._next_number[name] += 1
            elif spec.on_unknown_node == "drop":
                ends.append(-1)
            else:
                raise InputError(
                    f"{place}: {column} {quote(own)} is not a {name} node. Correct it, or leave the edge out."
                )
        if (self.name, self.number) not in zip((spec.src_node_type, spec.dst_node_type), ends):
            raise InputError(f"{place}: neither {spec.src} nor {spec.dst} is the row's node. Send only its own edges.")
        return ends[0], ends[1]

    def _nodes(self, name: str, read: Rows | None) -> NewNodes:
        ids, numbers = list(self._new[name]), np.array(list(self._new[name].values()))
        features = self._graph.schema.nodes[name]
        places = np.array([self._lookups[name].place(node_id) for node_id in ids])
        rank = np.where(numbers < len(self._graph.nodes[name]), numbers, places - 0.5)
        attributes = read.attributes if read and not features.identity else self._reader.identities(ids, features)
        keys = np.array(list(map(id_hash, ids)), np.uint64)
        return NewNodes(numbers, rank, keys, attributes, read.time if read else None)


def _carried(graph: Graph, name: str, row: Row) -> pa.Table:
    """A column that the row leaves out is blank."""
    if name not in graph.carried or name in graph.schema.with_examples:
        return blank_carry(graph, 1)
    given, columns = {fold(column): value for column, value in row.items()}, {}
    for column in graph.carried[name].schema:
        try:
            value = pa.array([given.get(fold(column.name))], from_pandas=True)
            is_number = pa.types.is_floating(value.type) and pa.types.is_integer(column.type)
            columns[column.name] = value if is_number else value.cast(column.type)
        except (pa.ArrowException, OverflowError):
            raise InputError(f"row: {column.name} must be of the type {column.type}, as in the table.") from None
    return pa.table(columns)


def _as_row(title: str, given: Any) -> dict[str, Any]:
    if not hasattr(given, "items"):
        raise InputError(f"{title}: a row must be a dict of its columns, not {quote(given)}.")
    try:
        row = {str(name): plain(value) for name, value in given.items()}
    except RecursionError:
        raise InputError(f"{title}: a value is nested too deeply. Give numbers, text and lists of them.") from None
    for name, value in row.items():
        if any(isinstance(text, str) and _SURROGATE.search(text) for text in (name, value)):
            raise InputError(f"{title}: {name!a} holds half of a character. Send whole ones.")
    return row


def _as_list(title: str, rows: Any) -> Sequence[Any]:
    if hasattr(rows, "__arrow_c_stream__"):
        rows = pa.table(rows)
    elif not isinstance(rows, list | tuple):
        raise InputError(f"{title}: give a list of rows, or a table.")
    if len(rows) > MAX_EDGES:
        problem = f"there are {len(rows):,} rows, and the limit is {MAX_EDGES:,}"
        raise InputError(f"{title}: {problem}. Add the node to the tables, and run the inferencer.")
    return rows.to_pylist() if isinstance(rows, pa.Table) else rows


def _value(row: Row, column: str, place: str) -> Any:
    return row[Header(list(row), place).resolve(column)]


def _messages(src: np.ndarray, dst: np.ndarray, rows: np.ndarray, *, read: Rows, is_summed: bool) -> NewEdges:
    weight, time = (None if values is None else values[rows] for values in (read.weight, read.time))
    if not is_summed:
        is_reversed = np.arange(len(rows)) >= len(np.unique(rows))  # A row's second message follows all the first ones.
        return NewEdges(src, dst, weight, time, rows, read.attributes, read.is_link[rows], is_reversed)
    edges = np.column_stack([values for values in (src, dst, time) if values is not None])
    _, first, group = np.unique(edges, return_index=True, return_inverse=True, axis=0)
    total = np.bincount(group.ravel(), weight, len(first))
    is_link, time = np.bincount(group.ravel(), read.is_link[rows]) > 0, None if time is None else time[first]
    return NewEdges(src[first], dst[first], total, time, rows[first], read.attributes, is_link)
