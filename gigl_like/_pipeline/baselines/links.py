"""Baselines for links. Each counts the edges of the supervised type that the model can see."""

from collections.abc import Callable
from functools import partial

import numpy as np
import torch
from scipy import sparse

from gigl_like._config.times import SECOND
from gigl_like._inference.ranking import rank_links
from gigl_like._inference.scores import Scorer
from gigl_like._loading.periods import Period
from gigl_like._runtime.ranks import Ranks
from gigl_like._spec.link_evaluation import cutoffs
from gigl_like._spec.run import Run
from gigl_like._store.graph import Graph
from gigl_like._store.links import Pairs

_WEEK = 7 * 86_400 * SECOND
_PAIRS = 256


def link_baselines(run: Run) -> dict[str, dict[str, float]]:
    graph, periods = run.source.data.graph, run.held_out_periods("test")
    scorers: dict[str, Callable[[Period], Scorer]] = {"popularity": partial(_Popularity, graph, run.source.ranks, None)}
    if graph.schema.clock and all(each.pairs.time is not None for each in periods):
        scorers["recent_popularity"] = partial(
            _Popularity, graph, run.source.ranks, min(_WEEK, graph.schema.clock.span // 4)
        )
    if not graph.peers:  # It multiplies by the whole adjacency.
        scorers["common_neighbors"] = partial(_CommonNeighbours, graph)
    return {
        name: rank_links(graph, periods, each, cutoffs(run.config.pb), run.source.ranks).metrics
        for name, each in scorers.items()
    }


def _visible(graph: Graph, period: Period, window: int | None = None) -> Pairs:
    edges = graph.edges[period.kind]
    pairs = Pairs(edges.source, np.repeat(np.arange(len(edges.indptr) - 1, dtype=np.int32), np.diff(edges.indptr)))
    if edges.time is None or period.as_of is None:
        return pairs
    return pairs[(edges.time < period.as_of) & (window is None or edges.time >= period.as_of - window)]


class _Popularity:
    """A destination's number of edges."""

    def __init__(self, graph: Graph, ranks: Ranks, window: int | None, period: Period) -> None:
        counts = np.bincount(_visible(graph, period, window).dst, minlength=len(graph.nodes[period.kind.dst]))
        if graph.peers:
            counts = ranks.total(torch.from_numpy(counts)).numpy() // graph.peers.replicas
        self._counts = counts.astype(np.float32)

    def rows(self, sources: np.ndarray) -> np.ndarray:
        return np.tile(self._counts, (len(sources), 1))

    def pairs(self, pairs: Pairs) -> np.ndarray:
        return self._counts[pairs.dst]


class _CommonNeighbours:
    """The paths of two edges between the ends. Between two node types there are none, so it is those of three."""

    def __init__(self, graph: Graph, period: Period) -> None:
        kind, pairs = period.kind, _visible(graph, period)
        self._is_one_type = kind.src == kind.dst
        if self._is_one_type:
            pairs = pairs[pairs.src != pairs.dst]
        shape = (len(graph.nodes[kind.src]), len(graph.nodes[kind.dst]))
        links = sparse.csr_array((np.ones(len(pairs), bool), (pairs.src, pairs.dst)), shape)
        self._links = (links + links.T if self._is_one_type else links).astype(np.float32)
        self._back = self._links if self._is_one_type else self._links.T.tocsr()

    def rows(self, sources: np.ndarray) -> np.ndarray:
        return (self._reach(sources) @ self._links).toarray()

    def pairs(self, pairs: Pairs) -> np.ndarray:
        parts = (pairs[start : start + _PAIRS] for start in range(0, len(pairs), _PAIRS))
        return np.concatenate([(self._reach(each.src) * self._back[each.dst]).sum(axis=1) for each in parts])

    def _reach(self, sources: np.ndarray) -> sparse.csr_array:
        """The paths that end one edge short."""
        return self._links[sources] if self._is_one_type else self._links[sources] @ self._back
