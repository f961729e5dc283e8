"""Approximate search for the largest dot products, by faiss's inverted lists. It needs the `search` extra."""

import math
import sys
from typing import Any

import numpy as np

from gigl_like.config.errors import import_extra
from gigl_like.runtime.jit import thread_count

NOT_DOT_PRODUCTS = (
    "approximate search needs link scores that are dot products, and this model's are not. Set top_k_search: exact."
)
_FIRST_PROBES, _GROWTH = 4, 1.3
_TRAINING_ROWS = 40  # For each cluster. faiss warns of fewer.


def require_index() -> Any:
    return import_extra("faiss", "search", "Approximate search")


class Index:
    """It clusters the listed destinations, and searches the clusters that are nearest to a source."""

    def __init__(self, embeddings: np.ndarray, is_listed: np.ndarray) -> None:
        faiss = require_index()
        faiss.omp_set_num_threads(1 if sys.platform == "darwin" else thread_count())
        nodes = np.flatnonzero(is_listed)
        vectors, width = np.ascontiguousarray(embeddings[nodes], np.float32), embeddings.shape[1]
        clusters = max(min(round(math.sqrt(len(nodes))), len(nodes) // _TRAINING_ROWS), 1)
        self._index = faiss.IndexIVFFlat(faiss.IndexFlatIP(width), width, clusters, faiss.METRIC_INNER_PRODUCT)
        self._index.cp.min_points_per_centroid, self._index.cp.max_points_per_centroid = 1, _TRAINING_ROWS
        self._index.train(vectors)
        self._index.add_with_ids(vectors, nodes)
        self._index.nprobe = min(_FIRST_PROBES, clusters)

    def widen(self) -> bool:
        """Searches more clusters from now on. Returns False if it already searches all."""
        probes = self._index.nprobe
        self._index.nprobe = min(math.ceil(probes * _GROWTH), self._index.nlist)
        return self._index.nprobe > probes

    def search(self, vectors: np.ndarray, k: int) -> tuple[np.ndarray, np.ndarray]:
        """[vectors, at most k]: dot products, and their destinations or -1."""
        return self._index.search(np.ascontiguousarray(vectors, np.float32), min(k, self._index.ntotal))
