"""Says what a config must add to give tables for the types that its `graph_metadata` lists."""

import json

from gigl_like.config.graph_types import EDGE_TYPE_FIELDS, EdgeType, node_types
from gigl_like.config.proto.gbml_config_pb2 import GbmlConfig


def what_to_add(config: GbmlConfig) -> str:
    """Lines of YAML with what they are for, or nothing if every type has its table."""
    dataset, metadata = config.dataset_config, config.graph_metadata
    given = set(map(EdgeType.of, dataset.edges))
    nodes = [name for name in metadata.node_types if name not in node_types(config)]
    edges = [edge_type for edge_type in map(EdgeType.of, metadata.edge_types) if edge_type not in given]
    if not (nodes or edges):
        return ""
    lines = ["graph_metadata lists types that have no tables. Add these under dataset_config, with your own names:"]
    if nodes:
        lines += ["  nodes:", *(f"    {_text(name)}: {{uri: FILE, id: COLUMN, features: [COLUMN]}}" for name in nodes)]
    if edges:
        lines.append("  edges:")
    for edge_type in edges:
        names = ", ".join(f"{field}: {_text(name)}" for field, name in zip(EDGE_TYPE_FIELDS, edge_type))
        lines.append(f"    - {{{names}, uri: FILE, src: COLUMN, dst: COLUMN}}")
    task = config.task_metadata
    if task.HasField("node_based_task_metadata") and not task.node_based_task_metadata.labels:
        lines += ["Add this under task_metadata.node_based_task_metadata:", "  labels: [COLUMN]"]
    return "\n".join(lines)


def _text(name: str) -> str:
    return name if name.isidentifier() else json.dumps(name)
