"""Decides whether the tables are directed, so that every edge carries one message each way with its own attributes.

PyG lists an undirected edge twice. A config lists it once, and has one `is_graph_directed` for all its tables.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gigl_like.config.graph_types import EdgeType
from gigl_like.data.store.links import pair_keys


@dataclass(frozen=True)
class Edges:
    table: pa.Table
    fields: dict[str, Any]
    answers: list[str]  # The columns of labels and the split, which no message carries.

    @cached_property
    def pairs(self) -> np.ndarray:
        return np.sort(pair_keys(self.table["src"].to_numpy(), self.table["dst"].to_numpy()))

    def flipped(self) -> "Edges":
        return replace(self, table=self.table.rename_columns({"src": "dst", "dst": "src"}))

    def covers(self, other: "Edges") -> bool:
        """Whether this has the other's rows, in each of the other's columns. Both have the same pairs."""
        names = other.table.column_names
        if not set(names) <= set(self.table.column_names) or self.table.select(names).schema != other.table.schema:
            return False
        if len(names) == 2 or not len(other.table):
            return True
        return np.array_equal(_sorted_rows(self.table.select(names)), _sorted_rows(other.table))


def arrange(edges: Mapping[EdgeType, Edges]) -> tuple[dict[EdgeType, Edges], bool]:
    """The tables, and whether they are directed."""
    reverses = _reverses(edges)
    if len(reverses) == len(edges):
        return dict(edges), True
    if (undirected := _listed_once(edges, reverses)) is not None:
        return undirected, False
    directed = dict(edges)
    named_as_reverses = {edge_type.reverse() for edge_type in edges}
    for edge_type, one_way in edges.items():
        if edge_type not in reverses and edge_type not in named_as_reverses and edge_type.reverse() not in edges:
            directed[edge_type.reverse()] = Edges(one_way.flipped().table.drop(one_way.answers), one_way.fields, [])
    return directed, True


def _reverses(edges: Mapping[EdgeType, Edges]) -> dict[EdgeType, EdgeType]:
    """Pairs off the types that list the same edges the other way round. A type may be its own reverse."""
    flipped = {edge_type: forward.flipped() for edge_type, forward in edges.items()}
    candidates = [
        (first, second)
        for first in edges
        for second in edges
        if (first.src, first.dst) == (second.dst, second.src)
        and len(edges[first].table) == len(edges[second].table)
        and np.array_equal(edges[first].pairs, flipped[second].pairs)
    ]
    # Several relations can join the same pairs, so a type's name is the first guide to its reverse.
    candidates.sort(key=lambda pair: (pair[0].reverse() != pair[1], pair[0] != pair[1]))
    reverses: dict[EdgeType, EdgeType] = {}
    for first, second in candidates:
        if first not in reverses and second not in reverses:
            reverses |= {first: second, second: first}
    return reverses


def _listed_once(
    edges: Mapping[EdgeType, Edges], reverses: Mapping[EdgeType, EdgeType]
) -> dict[EdgeType, Edges] | None:
    """The tables of an undirected graph. None if that would lose what tells an edge from its reverse."""
    kept: dict[EdgeType, Edges] = {}
    for edge_type, forward in edges.items():
        reverse = reverses.get(edge_type)
        if reverse is None:
            kept[edge_type] = forward
        elif reverse == edge_type:
            if not forward.covers(forward.flipped()):
                return None
            kept[edge_type] = replace(forward, table=forward.table.filter(pc.field("src") <= pc.field("dst")))
        elif edge_type.src == edge_type.dst:  # As with `cites` and `cited_by`, the two names tell the direction.
            return None
        elif reverse not in kept:
            if forward.covers(edges[reverse].flipped()):
                kept[edge_type] = forward
            elif not edges[reverse].covers(forward.flipped()):
                return None
    has_taken_name = any(edge_type.src != edge_type.dst and edge_type.reverse() in kept for edge_type in kept)
    return None if has_taken_name else kept


def _sorted_rows(table: pa.Table) -> np.ndarray:
    """Each row's bytes, in an order that does not depend on the table's."""
    blocks = []
    for column in table.columns:
        values = column.combine_chunks()
        if pa.types.is_fixed_size_list(values.type):
            values = values.flatten()
        elif pa.types.is_string(values.type):
            values = pc.index_in(values, pc.unique(values).sort())
        blocks.append(values.to_numpy(zero_copy_only=False).view(np.uint8).reshape(len(table), -1))
    rows = np.concatenate(blocks, axis=1)
    return np.sort(rows.view(f"V{rows.shape[1]}").ravel())
