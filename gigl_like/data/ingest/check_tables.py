"""Checks that a table's settings fit its file."""

from gigl_like.config.config import Config
from gigl_like.config.errors import quote, suggest
from gigl_like.data.tables.table import Table


def check_settings(config: Config, path: str, table: Table) -> None:
    spec = table.spec
    for name in getattr(spec, "sets", ()):
        if name not in table.header:
            raise config.error(f"{path}.sets", f"there is no column {quote(name)}. {suggest(name, table.header.names)}")
    if table.is_symmetric_matrix and hasattr(spec, "src_node_type"):
        is_one_way = config.pb.shared_config.is_graph_directed or spec.src_node_type != spec.dst_node_type
        if is_one_way:
            raise config.error(
                path,
                f"{table.name} is a symmetric Matrix Market file, which lists only half of its entries. "
                "Give both ends one node type and set is_graph_directed: false, or save the matrix as general.",
            )
