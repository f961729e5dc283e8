"""The scale of a graph's times. It is saved with the transforms, so its layout is part of the model format."""

from dataclasses import dataclass

from gigl_like._config.graph_types import EdgeType

_NUM_WINDOWS = 6


@dataclass
class Clock:
    """Which types have times, and the scale of those that training saw. Durations are in microseconds."""

    nodes: list[str]
    edges: list[EdgeType]  # The message types whose edges have times, or whose sources do.
    span: int  # From the first edge to the last.
    tick: int  # The usual gap from one distinct time to the next.

    @property
    def windows(self) -> list[int]:
        """The stretches of the past over which a node's edges are counted, shortest first."""
        return [self.span // 4**power for power in range(_NUM_WINDOWS, 0, -1)]

    def activity_dim(self, name: str) -> int:
        """For each edge type into a node: its counts, its total and its latest edge's age. Then the node's own age."""
        return (_NUM_WINDOWS + 2) * sum(kind.dst == name for kind in self.edges) + (name in self.nodes)
