"""Edge tables with a `relation_column`.

Such a table is one edge type, named after the column. A relation that the task or the sampling names is given an entry
of its own, which picks its rows from the same file, and the first entry keeps the rest.
"""

from collections.abc import Iterable

from gigl_like.config.config import Config
from gigl_like.config.graph_types import EdgeType, labelled_edge_types, link_types, message_types, single_tasks
from gigl_like.config.proto.dataset_pb2 import EdgeTable
from gigl_like.config.proto.gbml_config_pb2 import GbmlConfig


def has_many_relations(table: EdgeTable) -> bool:
    return bool(table.relation_column) and table.relation == table.relation_column


def types_with_many_relations(config: GbmlConfig) -> frozenset[EdgeType]:
    """Reverse types are among them."""
    tables = {EdgeType.of(table) for table in config.dataset_config.edges if has_many_relations(table)}
    return frozenset(edge_type for edge_type, table_type in message_types(config).items() if table_type in tables)


def picked_by_others(config: GbmlConfig, table: EdgeTable) -> list[str]:
    """The relations of a table of many that other entries take from its file.

    A file's rows may give edges between several pairs of columns. An entry then takes only those of its own pair.
    """
    entries = [
        other
        for other in config.dataset_config.edges
        if (other.uri, other.sheet, other.relation_column) == (table.uri, table.sheet, table.relation_column)
    ]
    other_ends = {_ends(other) for other in entries if has_many_relations(other)} - {_ends(table)}
    return [other.relation for other in entries if not has_many_relations(other) and _ends(other) not in other_ends]


def _ends(table: EdgeTable) -> tuple[str, str]:
    return table.src, table.dst


def name_relations(config: Config) -> None:
    for table in config.pb.dataset_config.edges:
        table.relation = table.relation or table.relation_column
    for task in single_tasks(config.pb):
        add_picked_tables(config, [*link_types(task), *labelled_edge_types(task)])
    add_picked_tables(config, map(EdgeType.of, config.pb.dataset_config.sampling.by_edge_type))


def add_picked_tables(config: Config, edge_types: Iterable[EdgeType]) -> None:
    """Adds an entry for each of these types that has none, if a table of many relations joins its node types."""
    tables = config.pb.dataset_config.edges
    for edge_type in edge_types:
        holders = [
            number
            for number, table in enumerate(tables)
            if has_many_relations(table) and (table.src_node_type, table.dst_node_type) == edge_type[::2]
        ]
        if len(holders) != 1 or edge_type in message_types(config.pb) or not edge_type.relation:
            continue
        old_path, new_path = (f"dataset_config.edges.{number}" for number in (holders[0], len(tables)))
        tables.append(tables[holders[0]])
        tables[-1].relation = edge_type.relation
        for path, place in list(config.places.items()):
            if f"{path}.".startswith(f"{old_path}."):
                config.places[new_path + path.removeprefix(old_path)] = place
