"""What the encoder asks of a conv."""

import math
from dataclasses import dataclass

from torch import Tensor, nn

from gigl_like.config.graph_types import EdgeType
from gigl_like.nn.by_type import ByType
from gigl_like.sampling.batch.sample import Block

NodeTensors = dict[str, Tensor]
EdgeTensors = dict[EdgeType, Tensor]


@dataclass(frozen=True)
class Sizes:
    nodes: dict[str, int]  # Input widths.
    edges: dict[EdgeType, int]  # Widths of edge features, 0 where there are none.
    out: int
    with_relations: frozenset[EdgeType] = frozenset()  # The edge types whose features name each edge's relation.

    def into(self, name: str) -> list[EdgeType]:
        return [edge_type for edge_type in self.edges if edge_type.dst == name]

    def has_own_relation(self, name: str) -> bool:
        """Whether edges join this type to itself. Only then can a self-loop carry a node's own features."""
        return any(edge_type.src == name for edge_type in self.into(name))


class Conv(nn.Module):
    """One layer, for every node type. The messages of a node's edge types are summed."""

    # Whether a node's result depends only on itself and its in-edges. Such a conv can be trimmed by hop and run
    # layer by layer. Any other is given the whole sample.
    is_local = True
    # Whether its cost is independent of the rows of `x` that the block does not name, so `x` can be a whole table.
    # Such a conv also weights its edges, and so can read a padded sample.
    reads_tables = False
    # Whether a node's own features have weights apart from its neighbours'.
    has_root_weight = False
    # Whether a conv that reads tables still makes a vector for each edge.
    has_edge_messages = False

    def forward(self, x: NodeTensors, edge_x: EdgeTensors, block: Block, activations: ByType) -> NodeTensors:
        """[destinations, out] for each type of the block, through that type's activation if it has one."""
        raise NotImplementedError

    def project(self, x: NodeTensors) -> EdgeTensors:
        """For many blocks over the same tables: what is cheaper to compute once, to be `Block.projected`."""
        return {}


def default_heads(width: int) -> int:
    return math.gcd(4, width)


def activate(parts: dict[str, list[Tensor]], activations: ByType) -> NodeTensors:
    """Sums each type's parts, and applies its activation."""
    out = {name: sum(terms[1:], terms[0]) for name, terms in parts.items()}
    return {name: activations[name](rows) if name in activations else rows for name, rows in out.items()}
