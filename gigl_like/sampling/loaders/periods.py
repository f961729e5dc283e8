"""Cuts a split's links into periods. A period's links are all predicted from one instant, at or before the first.

Sources and candidates then share one sample, and no candidate is seen from later than the link that it is set against.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gigl_like.config.graph_types import EdgeType
from gigl_like.data.store.arrays import ALWAYS, SPLITS, TRAIN, chunks
from gigl_like.data.store.graph import Graph
from gigl_like.data.store.links import Links, Pairs

# Held-out links that have times, and are not split by them. Each period costs an inference pass.
_HELD_OUT_PERIODS = 8


@dataclass(frozen=True)
class Period:
    link_type: EdgeType
    links: Links
    split: int
    pairs: Pairs
    as_of: int | None  # None in a graph with no times.

    @property
    def candidates(self) -> np.ndarray:
        """The destinations that are known by the period's end, ascending."""
        end = -ALWAYS
        if self.pairs.time is not None:
            end = self.pairs.time[-1] if self.split == TRAIN else self.pairs.time.max()
        return np.flatnonzero((self.links.candidate_split <= self.split) & (self.links.created <= end)).astype(np.int32)

    @cached_property
    def destinations(self) -> tuple[np.ndarray, np.ndarray]:
        """Ascending, and how many links each has. In a symmetric type, either end may be one."""
        counts = np.zeros(len(self.links.created), np.int64)
        sides = [self.pairs.dst, self.pairs.src] if self.links.is_symmetric else [self.pairs.dst]
        for ends in sides:
            for part in chunks(len(ends)):
                np.add.at(counts, np.asarray(ends[part]), 1)
        return np.flatnonzero(counts), counts[counts > 0]


def training_periods(graph: Graph, count: int) -> list[Period]:
    periods = []
    for link_type, links in graph.links.items():
        pairs = links.splits["train"]
        cuts = np.unique(np.linspace(0, len(pairs), (1 if pairs.time is None else count) + 1).astype(np.int64))
        for part in map(pairs.__getitem__, map(slice, cuts, cuts[1:])):
            periods.append(Period(link_type, links, TRAIN, part, graph.now if part.time is None else int(part.time[0])))
    return periods


def held_out_periods(graph: Graph, split: str) -> list[Period]:
    """Under a time split there is one, seen as the inferencer would have at its start. All types share the instants."""
    periods, code, start = [], SPLITS.index(split), graph.now_at_start.get(split)
    times = [links.splits[split].time for links in graph.links.values()]
    every = np.sort(np.concatenate([np.empty(0, np.int64), *(own for own in times if own is not None)]))
    starts = np.unique(every[:: max(1, -(-len(every) // _HELD_OUT_PERIODS))]) if start is None else np.array([start])
    if graph.window_starts is not None:
        starts = graph.window_starts
    for link_type, links in graph.links.items():
        pairs = links.splits[split]
        if pairs.time is None:
            periods.append(Period(link_type, links, code, pairs, graph.now))
            continue
        number = starts.searchsorted(pairs.time, "right") - 1
        for index, as_of in enumerate(starts):
            periods.append(Period(link_type, links, code, pairs[number == index], int(as_of)))
    return [period for period in periods if len(period.pairs)]
