"""What a graph's times mean, and their scale. Both are saved with the transforms, as part of the model format."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from gigl_like.config.dates import DAY
from gigl_like.config.graph_types import EdgeType

_NUM_WINDOWS = 6
PERIODS = ("instant", "day", "week", "month", "year")  # What one time may stand for, finest first.


@dataclass
class TimeColumn:
    """How a column's times are written, and where they lie."""

    title: str
    earliest: int
    latest: int
    # The same, without the few strays that lie far from all other times.
    first: int
    last: int
    time_format: str = ""  # The table's, or the one that the values showed.
    is_counted: bool = False  # Whether they count seconds or another unit, and are not written as dates.
    period: str = "instant"  # One of PERIODS.
    midnights: list[int] = field(default_factory=list)  # For days: the times of day, in UTC, at which they begin.

    def period_ends(self, times: np.ndarray) -> np.ndarray:
        """The last microsecond of each time's period."""
        if self.period == "instant":
            return times
        if self.period == "day":
            return np.where(np.isin(times % DAY, self.midnights), times + DAY - 1, times)
        if self.period == "week":
            return times + 7 * DAY - 1
        periods = times.astype("datetime64[us]").astype("datetime64[M]" if self.period == "month" else "datetime64[Y]")
        return (periods + 1).astype("datetime64[us]").astype(np.int64) - 1


@dataclass
class Timeline:
    """Says when an edge becomes visible. Its keys are `nodes.TYPE`, `label_tables.TYPE` and `edges.MESSAGE_TYPE`."""

    columns: dict[str, TimeColumn] = field(default_factory=dict)
    # The columns that stand beside finer times. Their rows are visible from the end of their period.
    coarse: list[str] = field(default_factory=list)
    # The edge types that have no times of their own. Each edge is as late as its later end.
    untimed: list[str] = field(default_factory=list)
    # Those of them that are links to predict under a time split. Not even their later end may see them.
    dated_by_ends: list[str] = field(default_factory=list)

    def visible_after(self, key: str, times: np.ndarray) -> np.ndarray:
        return self.columns[key].period_ends(times) if key in self.coarse else times

    def edge_times(
        self, edge_type: EdgeType, own: np.ndarray | None, of_src: np.ndarray | None, of_dst: np.ndarray | None
    ) -> np.ndarray | None:
        """What the store keeps for edges of a message type, from the times that the tables give them and their ends.

        A destination's time can be left out: it is reached only after its time, or else it is the root.
        """
        given = [(f"edges.{edge_type}", own), (f"nodes.{edge_type.src}", of_src)]
        if f"edges.{edge_type}" in self.dated_by_ends:
            given.append((f"nodes.{edge_type.dst}", of_dst))
        visible = [self.visible_after(key, times) for key, times in given if times is not None]
        return np.max(visible, axis=0) if visible else None


@dataclass
class Clock:
    """Which types have times, and the scale of those that training saw. Durations are in microseconds."""

    nodes: list[str]
    edges: list[EdgeType]  # The message types whose edges have times, or whose sources do.
    span: int  # From the first edge to the last.
    tick: int  # The usual gap from one distinct time to the next.
    timeline: Timeline = field(default_factory=Timeline)

    @classmethod
    def from_json(cls, saved: dict[str, Any]) -> "Clock":
        timeline = Timeline(**saved.get("timeline", {}))
        timeline.columns = {key: TimeColumn(**column) for key, column in timeline.columns.items()}  # type: ignore[arg-type]
        edges = [EdgeType(*names) for names in saved["edges"]]
        return cls(saved["nodes"], edges, saved["span"], saved["tick"], timeline)

    @property
    def windows(self) -> list[int]:
        """The stretches of the past over which a node's edges are counted, shortest first."""
        return [self.span // 4**power for power in range(_NUM_WINDOWS, 0, -1)]

    def activity_dim(self, name: str) -> int:
        """For each edge type into a node: its counts, its total and its latest edge's age. Then the node's own age."""
        return (_NUM_WINDOWS + 2) * sum(edge_type.dst == name for edge_type in self.edges) + (name in self.nodes)
