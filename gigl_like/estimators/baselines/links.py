"""Baselines for links. Each counts the edges of the supervised type that the model can see."""

from collections.abc import Callable
from functools import partial

import numpy as np
import torch
from scipy import sparse

from gigl_like.config.graph_types import link_task
from gigl_like.config.times import SECOND
from gigl_like.data.store.arrays import is_among, runs
from gigl_like.data.store.graph import Graph
from gigl_like.data.store.links import Pairs, pair_keys
from gigl_like.inference.ranking import rank_links
from gigl_like.inference.scores import Scorer
from gigl_like.runtime.ranks import Ranks
from gigl_like.sampling.loaders.periods import Period
from gigl_like.tasks.link_evaluation import cutoffs
from gigl_like.tasks.run import Run

_WEEK = 7 * 86_400 * SECOND
_PAIRS = 256
_MOST_PATHS = 2000  # Through one node.


def link_baselines(run: Run) -> dict[str, dict[str, float]]:
    graph, periods = run.source.data.graph, run.held_out_periods("test")
    scorers: dict[str, Callable[[Period], Scorer]] = {"popularity": partial(_Popularity, graph, run.source.ranks, None)}
    if graph.schema.clock and all(each.pairs.time is not None for each in periods):
        scorers["recent_popularity"] = partial(
            _Popularity, graph, run.source.ranks, min(_WEEK, graph.schema.clock.span // 4)
        )
    if not graph.peers:  # It multiplies by the whole adjacency.
        scorers["common_neighbors"] = partial(_CommonNeighbours, graph)
    allows_repeats = link_task(run.config.pb).repeats == "allow"
    return {
        name: rank_links(graph, periods, each, cutoffs(run.config.pb), allows_repeats, run.source.ranks).metrics
        for name, each in scorers.items()
    }


def _visible(graph: Graph, period: Period, window: int | None = None) -> Pairs:
    edges = graph.edges[period.link_type]
    pairs = Pairs(edges.source, np.repeat(np.arange(len(edges.indptr) - 1, dtype=np.int32), np.diff(edges.indptr)))
    if edges.time is None or period.as_of is None:
        return pairs
    return pairs[(edges.time < period.as_of) & (window is None or edges.time >= period.as_of - window)]


class _Popularity:
    """A destination's number of edges."""

    def __init__(self, graph: Graph, ranks: Ranks, window: int | None, period: Period) -> None:
        counts = np.bincount(_visible(graph, period, window).dst, minlength=len(graph.nodes[period.link_type.dst]))
        if graph.peers:
            counts = ranks.all_reduce(torch.from_numpy(counts)).numpy() // graph.peers.replicas
        self._counts = counts.astype(np.float32)

    def rows(self, sources: np.ndarray) -> np.ndarray:
        return np.tile(self._counts, (len(sources), 1))

    def pairs(self, pairs: Pairs) -> np.ndarray:
        return self._counts[pairs.dst]


class _CommonNeighbours:
    """The paths of two edges between the ends. Between two node types there are none, so it is those of three."""

    def __init__(self, graph: Graph, period: Period) -> None:
        kind, pairs = period.link_type, _visible(graph, period)
        self._is_one_type = kind.src == kind.dst
        if self._is_one_type:
            pairs = pairs[pairs.src != pairs.dst]
        shape = (len(graph.nodes[kind.src]), len(graph.nodes[kind.dst]))
        links = sparse.csr_array((np.ones(len(pairs), bool), (pairs.src, pairs.dst)), shape)
        self._links = (links + links.T if self._is_one_type else links).astype(np.float32)
        self._back = _capped(self._links if self._is_one_type else self._links.T.tocsr())

    def rows(self, sources: np.ndarray) -> np.ndarray:
        return (self._reach(sources) @ self._links).toarray()

    def pairs(self, pairs: Pairs) -> np.ndarray:
        src, dst, scores = pairs.src, pairs.dst, np.empty(len(pairs), np.float32)
        if self._is_one_type:  # The count is the same from either end, so the shorter list is walked.
            degree = np.diff(self._links.indptr)
            flips = degree[dst] > degree[src]
            src, dst = np.where(flips, dst, src), np.where(flips, src, dst)
        order = np.argsort(src, kind="stable")
        for start in range(0, len(order), _PAIRS):
            part = order[start : start + _PAIRS]
            sources, source_of = np.unique(src[part], return_inverse=True)
            reach, last = self._reach(sources), self._back[dst[part]].tocoo()
            reach.sort_indices()
            keys = pair_keys(np.repeat(np.arange(len(sources)), np.diff(reach.indptr)), reach.indices)
            wanted = pair_keys(source_of[last.row], last.col)
            is_path = is_among(wanted, keys)
            paths = last.data[is_path] * reach.data[keys.searchsorted(wanted[is_path])]
            scores[part] = np.bincount(last.row[is_path], paths, minlength=len(part))
        return scores

    def _reach(self, sources: np.ndarray) -> sparse.csr_array:
        """The paths that end one edge short."""
        return self._links[sources] if self._is_one_type else self._links[sources] @ self._back


def _capped(lists: sparse.csr_array) -> sparse.csr_array:
    """A hub keeps evenly spaced neighbours, weighted to stand for all. Else its paths would be its degree squared."""
    degree = np.diff(lists.indptr).astype(np.int64)
    kept = degree.clip(max=_MOST_PATHS)
    if (kept == degree).all():
        return lists
    indptr, numbers = runs(np.zeros_like(kept), kept)
    row = np.repeat(np.arange(len(kept)), kept)
    places = lists.indptr[row] + numbers * degree[row] // kept[row]
    return sparse.csr_array(((degree[row] / kept[row]).astype(np.float32), lists.indices[places], indptr), lists.shape)
