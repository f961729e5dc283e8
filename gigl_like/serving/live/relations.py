"""Sends each row of a file with a `relation_column` to the entry that ingest would read it under."""

from collections.abc import Mapping
from typing import Any

from gigl_like.config.graph_types import EdgeType
from gigl_like.config.proto.gbml_config_pb2 import GbmlConfig
from gigl_like.config.relations import has_many_relations, picked_by_others
from gigl_like.serving.rows.categories import tidied
from gigl_like.serving.rows.given import Rows


def by_relation(config: GbmlConfig, given: Mapping[EdgeType, Rows]) -> dict[EdgeType, Rows]:
    """Rows that are given under one relation's name may leave the column out, and get it here."""
    tables = {EdgeType.of(table): table for table in config.dataset_config.edges}
    routed: dict[EdgeType, Rows] = {}

    def add(edge_type: EdgeType, title: str, rows: list[dict[str, Any]]) -> None:
        routed[edge_type] = Rows(title, routed[edge_type].rows + rows if edge_type in routed else rows)

    for edge_type, rows in given.items():
        table = tables[edge_type]
        if not (column := table.relation_column):
            routed[edge_type] = rows
        elif not has_many_relations(table):
            for place, relation in enumerate(_relations(rows, column) if column in rows else []):
                if relation not in ("", table.relation):
                    raise rows.error(column, place, f"is not {table.relation}", "Give the row under its own relation.")
            add(edge_type, rows.title, [row | {column: table.relation} for row in rows.rows])
        else:
            if "" in (relations := _relations(rows, column)):
                raise rows.error(column, relations.index(""), "is blank", "Name the row's relation.")
            picked, by_type = picked_by_others(config, table), dict[EdgeType, list[dict[str, Any]]]()
            for row, relation in zip(rows.rows, relations):
                is_picked = relation in picked
                by_type.setdefault(_entry_of(tables, table, relation) if is_picked else edge_type, []).append(row)
            for own_type, own_rows in by_type.items():
                add(own_type, rows.title if len(by_type) == 1 else f"{rows.title}, among {own_type}", own_rows)
    return routed


def _relations(rows: Rows, column: str) -> list[str]:
    return ["" if value is None else tidied(str(value)) for value in rows.column(column)]


def _entry_of(tables: Mapping[EdgeType, Any], holder: Any, relation: str) -> EdgeType:
    wanted = holder.uri, holder.sheet, relation
    return next(edge_type for edge_type, table in tables.items() if (table.uri, table.sheet, table.relation) == wanted)
