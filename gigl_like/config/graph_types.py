"""The node and edge types that a config declares."""

from typing import Any, Final, NamedTuple

from gigl_like.config.proto.gbml_config_pb2 import (
    GbmlConfig,
    KnowledgeGraphTaskMetadata,
    NodeAnchorBasedLinkPredictionTaskMetadata,
)

NODE_TASK: Final = "node_based_task_metadata"
LINK_TASK: Final = "node_anchor_based_link_prediction_task_metadata"
EDGE_TASK: Final = "link_based_task_metadata"
GRAPH_TASK: Final = "graph_based_task_metadata"
TRIPLE_TASK: Final = "knowledge_graph_task_metadata"
MULTI_TASK: Final = "multi_task_metadata"
_TARGET_NAMES = {
    NODE_TASK: "node",
    LINK_TASK: "link",
    EDGE_TASK: "edge",
    GRAPH_TASK: "graph",
    TRIPLE_TASK: "triple",
    MULTI_TASK: "multi",
}
EDGE_TYPE_FIELDS = ("src_node_type", "relation", "dst_node_type")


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


# The types that SMILES give.
ATOM, BOND = "atom", EdgeType("atom", "bond", "atom")
# What a batch's roots are: the nodes of a type, the edges of one, or graphs. No node type can have this name.
RootType = str | EdgeType
GRAPHS = "/graphs"


def node_types(config: GbmlConfig) -> list[str]:
    if config.dataset_config.graphs.smiles:
        return [ATOM]
    ends = {end for table in config.dataset_config.edges for end in (table.src_node_type, table.dst_node_type)}
    return sorted(ends | set(config.dataset_config.nodes))


def target_name(config: GbmlConfig) -> str:
    """`node`, `link`, `edge`, `graph`, `triple` or `multi`; or nothing, if the config has no task."""
    return _TARGET_NAMES.get(config.task_metadata.WhichOneof("task") or "", "")


def single_tasks(config: GbmlConfig) -> list[GbmlConfig]:
    """The config itself; or if it has several tasks, one for each that holds nothing but its metadata."""
    tasks = config.task_metadata.multi_task_metadata.tasks
    return [GbmlConfig(task_metadata=task.task_metadata) for task in tasks] or [config]


def task_path(config: GbmlConfig) -> str:
    return f"task_metadata.{config.task_metadata.WhichOneof('task')}"


def label_task(config: GbmlConfig) -> Any:
    """The metadata of a node, edge or graph task. For any other it is empty."""
    return getattr(config.task_metadata, {"edge": EDGE_TASK, "graph": GRAPH_TASK}.get(target_name(config), NODE_TASK))


def missing_labels(config: GbmlConfig) -> list[str] | None:
    """The values that mean no label. None if the config does not say."""
    task = label_task(config)
    return list(task.missing_labels) if task.HasField("missing_labels") else None


def labelled_edge_types(config: GbmlConfig) -> list[EdgeType]:
    return list(map(EdgeType.of, config.task_metadata.link_based_task_metadata.supervision_edge_types))


def link_task(config: GbmlConfig) -> NodeAnchorBasedLinkPredictionTaskMetadata:
    return getattr(config.task_metadata, LINK_TASK)


def link_types(config: GbmlConfig) -> list[EdgeType]:
    """The edge types to predict. There are none unless the task is link prediction."""
    return list(map(EdgeType.of, link_task(config).supervision_edge_types))


def triple_task(config: GbmlConfig) -> KnowledgeGraphTaskMetadata:
    return getattr(config.task_metadata, TRIPLE_TASK)


def triple_types(config: GbmlConfig) -> list[EdgeType]:
    """The edge types whose rows are triples: all of them in a knowledge graph task, and otherwise none."""
    return list(map(EdgeType.of, config.dataset_config.edges)) if target_name(config) == "triple" else []


def ranked_types(config: GbmlConfig) -> list[EdgeType]:
    """The edge types whose rows are themselves predicted, so that training's graph must lack the held-out ones."""
    return [*link_types(config), *triple_types(config)]


def message_types(config: GbmlConfig) -> dict[EdgeType, EdgeType]:
    """Each edge type that carries messages, with the type of the table that it comes from.

    In an undirected graph, edges within a node type run both ways under one name; those between two types get a
    reverse type.
    """
    table_types = {BOND: BOND} if config.dataset_config.graphs.smiles else {}
    for edge_type in map(EdgeType.of, config.dataset_config.edges):
        table_types[edge_type] = edge_type
        if not config.shared_config.is_graph_directed and edge_type.src != edge_type.dst:
            table_types[edge_type.reverse()] = edge_type
    return dict(sorted(table_types.items()))
