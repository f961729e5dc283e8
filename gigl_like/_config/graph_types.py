"""The node and edge types that a config declares."""

from typing import Any, NamedTuple

from gigl_like._proto.gbml_config_pb2 import GbmlConfig, NodeAnchorBasedLinkPredictionTaskMetadata

LINK_TASK = "node_anchor_based_link_prediction_task_metadata"


class EdgeType(NamedTuple):
    src: str
    relation: str
    dst: str

    @classmethod
    def of(cls, message: Any) -> "EdgeType":
        return cls(message.src_node_type, message.relation, message.dst_node_type)

    def reverse(self) -> "EdgeType":
        return EdgeType(self.dst, f"rev_{self.relation}", self.src)

    def joins(self, other: "EdgeType") -> bool:
        """Whether both are between the same node types, in either direction."""
        return {self.src, self.dst} == {other.src, other.dst}

    def __str__(self) -> str:
        return f"{self.src} -{self.relation}-> {self.dst}"


def node_types(config: GbmlConfig) -> list[str]:
    ends = {end for table in config.dataset_config.edges for end in (table.src_node_type, table.dst_node_type)}
    return sorted(ends | set(config.dataset_config.nodes))


def link_task(config: GbmlConfig) -> NodeAnchorBasedLinkPredictionTaskMetadata:
    return getattr(config.task_metadata, LINK_TASK)


def link_types(config: GbmlConfig) -> list[EdgeType]:
    """The edge types to predict. There are none unless the task is link prediction."""
    return [EdgeType.of(each) for each in link_task(config).supervision_edge_types]


def message_types(config: GbmlConfig) -> dict[EdgeType, EdgeType]:
    """Each edge type that carries messages, with the type of the table that it comes from.

    In an undirected graph, edges within a node type run both ways under one name; those between two types get a
    reverse type.
    """
    found = {}
    for table in config.dataset_config.edges:
        kind = EdgeType.of(table)
        found[kind] = kind
        if not config.shared_config.is_graph_directed and kind.src != kind.dst:
            found[kind.reverse()] = kind
    return dict(sorted(found.items()))
