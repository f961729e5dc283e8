"""The parts that the tables play in the graph."""

from dataclasses import dataclass, field

from gigl_like.commands.init.sources import Source
from gigl_like.data.guessing.columns import Column


@dataclass(eq=False)
class Nodes:
    name: str
    source: Source
    key: Column
    graph_id: Column | None = None


@dataclass(eq=False)
class End:
    """A column that holds the ids of nodes."""

    column: Column
    node_type: str
    nodes: Nodes | None  # None for a type that is known from its edges.

    @property
    def unknown(self) -> int:
        return len(self.column.distinct) - self.column.shared_with(self.nodes.key) if self.nodes else 0


@dataclass(eq=False)
class Edges:
    relation: str
    source: Source
    src: End
    dst: End
    of_nodes: Nodes | None = None  # Where the edges are a column of a node table.
    relation_column: Column | None = None  # As in a knowledge graph's triples.
    has_many_relations: bool = False  # Whether the config reads that column as the table's `relation_column`.
    remarks: list[str] = field(default_factory=list)


@dataclass(eq=False)
class Attachment:
    """A table whose rows tell of the nodes of one type, and link them to nothing. It may hold labels or splits."""

    source: Source
    ids: Column
    nodes: Nodes


@dataclass
class Graph:
    nodes: list[Nodes] = field(default_factory=list)
    edges: list[Edges] = field(default_factory=list)
    attachments: list[Attachment] = field(default_factory=list)
    graphs: Source | None = None
    graph_key: Column | None = None
    unused: dict[Source, str] = field(default_factory=dict)  # With the reason.
