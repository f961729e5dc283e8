"""The tables that a config names, by their dotted paths."""

from typing import Any

from gigl_like.config.graph_types import LINK_TASK, EdgeType, labelled_edge_types, link_task
from gigl_like.config.proto.gbml_config_pb2 import GbmlConfig


def all_tables(config: GbmlConfig) -> dict[str, Any]:
    return graph_tables(config) | supervision_tables(config)


def graph_tables(config: GbmlConfig) -> dict[str, Any]:
    """Those that the trainer and the inferencer both read."""
    dataset = config.dataset_config
    tables: dict[str, Any] = {f"nodes.{name}": table for name, table in sorted(dataset.nodes.items())}
    tables |= {f"edges.{number}": table for number, table in enumerate(dataset.edges)}
    tables |= {f"label_tables.{name}": table for name, table in sorted(dataset.label_tables.items())}
    if dataset.HasField("graphs"):
        tables["graphs"] = dataset.graphs
    return {f"dataset_config.{path}": table for path, table in tables.items()}


def scaled_tables(config: GbmlConfig) -> dict[str, Any]:
    """Those that can have features."""
    return {path: table for path, table in graph_tables(config).items() if hasattr(table, "scaling")}


def labelled_tables(config: GbmlConfig) -> dict[str, Any]:
    """Those that hold the task's labels."""
    dataset, nodes = config.dataset_config, config.task_metadata.node_based_task_metadata.supervision_node_types
    paths = [f"{'label_tables' if name in dataset.label_tables else 'nodes'}.{name}" for name in nodes] + ["graphs"]
    labelled = labelled_edge_types(config)
    paths += [f"edges.{number}" for number, table in enumerate(dataset.edges) if EdgeType.of(table) in labelled]
    return {path: table for path, table in graph_tables(config).items() if path.partition(".")[2] in paths}


def supervision_tables(config: GbmlConfig) -> dict[str, Any]:
    """Those that only the trainer reads."""
    tables: dict[str, Any] = {"dataset_config.split.table": config.dataset_config.split.table}
    for name in ("hard_negatives", "eval_negatives"):
        tables[f"task_metadata.{LINK_TASK}.{name}"] = getattr(link_task(config), name)
    return {path: table for path, table in tables.items() if table.uri}
