"""Baselines for links. Each counts the edges of the supervised type that the model can see."""

from abc import abstractmethod
from collections.abc import Mapping

import numpy as np
import torch
from scipy import sparse
from torch import Tensor

from gigl_like.config.graph_types import EdgeType
from gigl_like.config.times import SECOND
from gigl_like.data.store.arrays import is_among, runs
from gigl_like.data.store.graph import Graph
from gigl_like.data.store.links import Pairs, pair_keys
from gigl_like.estimators.run_estimator import RunEstimator
from gigl_like.inference.scores import Scorer
from gigl_like.run import Run
from gigl_like.sampling.loaders.source import BatchSource, Roots
from gigl_like.targets.model import LinkPredictions

_WEEK = 7 * 86_400 * SECOND
_PAIRS = 256
_MOST_PATHS = 2000  # Through one node.


class _Counting(RunEstimator):
    """It learns nothing in `fit`, and counts the edges that are visible when it is asked."""

    def predict_links(
        self, source: BatchSource, nodes: Roots, embeddings: Mapping[str, Tensor] | None = None
    ) -> LinkPredictions:
        return LinkPredictions(lambda link_type, _: self._scorer(link_type, source.as_of))

    @abstractmethod
    def _scorer(self, link_type: EdgeType, as_of: int | None) -> Scorer: ...


class Popularity(_Counting):
    def _scorer(self, link_type: EdgeType, as_of: int | None) -> Scorer:
        return _Degrees(self.run, link_type, _visible(self.run.graph, link_type, as_of))


class RecentPopularity(_Counting):
    def _scorer(self, link_type: EdgeType, as_of: int | None) -> Scorer:
        clock = self.run.graph.schema.clock
        assert clock
        return _Degrees(self.run, link_type, _visible(self.run.graph, link_type, as_of, min(_WEEK, clock.span // 4)))


class CommonNeighbours(_Counting):
    def _scorer(self, link_type: EdgeType, as_of: int | None) -> Scorer:
        return _Paths(self.run.graph, link_type, _visible(self.run.graph, link_type, as_of))


def _visible(graph: Graph, link_type: EdgeType, as_of: int | None, window: int | None = None) -> Pairs:
    edges = graph.edges[link_type]
    pairs = Pairs(edges.source, np.repeat(np.arange(len(edges.indptr) - 1, dtype=np.int32), np.diff(edges.indptr)))
    if edges.time is None or as_of is None:
        return pairs
    return pairs[(edges.time < as_of) & (window is None or edges.time >= as_of - window)]


class _Degrees:
    """A destination's number of edges."""

    def __init__(self, run: Run, link_type: EdgeType, visible: Pairs) -> None:
        counts = np.bincount(visible.dst, minlength=len(run.graph.nodes[link_type.dst]))
        if run.graph.peers:
            counts = run.ranks.all_reduce(torch.from_numpy(counts)).numpy() // run.graph.peers.replicas
        self._counts = counts.astype(np.float32)

    def rows(self, sources: np.ndarray) -> np.ndarray:
        return np.tile(self._counts, (len(sources), 1))

    def pairs(self, pairs: Pairs) -> np.ndarray:
        return self._counts[pairs.dst]


class _Paths:
    """The paths of two edges between the ends. Between two node types there are none, so it is those of three."""

    def __init__(self, graph: Graph, link_type: EdgeType, pairs: Pairs) -> None:
        self._is_one_type = link_type.src == link_type.dst
        if self._is_one_type:
            pairs = pairs[pairs.src != pairs.dst]
        shape = (len(graph.nodes[link_type.src]), len(graph.nodes[link_type.dst]))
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
