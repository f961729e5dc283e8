"""`item_knn`: the destinations that share many sources with a source's own.

The similarity of j to i is Σ 1/√dᵤ over their common sources u, divided by dᵢ^(1-a) dⱼ^a, where d is a degree and a is
the setting `damping`. Each destination keeps its most similar ones.
"""

from typing import ClassVar

import numpy as np
from numba import prange
from scipy import sparse

from gigl_like.estimators.recommenders.past import Past
from gigl_like.estimators.recommenders.recommender import MEMORIES, Recommender, SparseScores
from gigl_like.inference.scores import Query
from gigl_like.inference.selection import offer
from gigl_like.runtime.jit import parallel_kernel

Array = np.ndarray
_MOST_NEIGHBOURS, _LEAST_NEIGHBOURS, _MOST_ENTRIES = 200, 20, 30_000_000
# Past this many paths in all, a node's long list of links is read at a stride.
_MOST_PATHS, _LEAST_READ = 100_000_000, 50
_PARTS = 64  # Each has its own scratch space.


class ItemKnn(Recommender):
    choices: ClassVar = {"damping": (2, (0.0, 0.15, 0.3, 0.5, 0.7)), "memory": (0, MEMORIES)}

    def scores(self, past: Past, query: Query, memory: float | None = None) -> SparseScores:
        damping, memory = self.settings["damping"], self.settings["memory"] if memory is None else memory
        similarity = past.shared("item_knn", damping, lambda: similarities(past, damping))
        return SparseScores(query, past, lambda: past.histories(query).profiles(memory) @ similarity)


def similarities(past: Past, damping: float) -> sparse.csr_array:
    """[destinations, destinations]."""
    links, reverse, count = past.links, past.reverse_links, past.shape[1]
    linked = np.flatnonzero(degrees := np.diff(reverse.indptr))
    width = int(np.clip(_MOST_ENTRIES // max(len(linked), 1), _LEAST_NEIGHBOURS, _MOST_NEIGHBOURS))
    nodes, values = np.full((len(linked), width), -1, np.int32), np.full((len(linked), width), -np.inf, np.float32)
    most_read, scales = max(_MOST_PATHS // max(links.nnz, 1), _LEAST_READ), degrees.clip(min=1) ** -float(damping)
    lists = links.indptr, links.indices, reverse.indptr, reverse.indices
    _most_similar(*lists, linked, scales, past.keys("dst"), most_read, nodes, values)
    rows = linked[np.nonzero(is_there := nodes >= 0)[0]]
    entries = (values[is_there] / (degrees * scales)[rows]).astype(np.float32)
    return sparse.coo_array((entries, (rows.astype(np.int32), nodes[is_there])), (count, count)).tocsr()


@parallel_kernel
def _most_similar(
    indptr: Array,
    dst: Array,
    reverse_indptr: Array,
    src: Array,
    linked: Array,
    scales: Array,
    keys: Array,
    most_read: int,
    nodes: Array,
    values: Array,
) -> None:
    for part in prange(_PARTS):
        totals, reached = np.zeros(len(keys), np.float32), np.empty(len(keys), np.int32)
        for row in range(part, len(linked), _PARTS):
            node, count = linked[row], 0
            phase = np.int64(keys[node] >> np.uint64(1))  # So that the destinations do not all read the same links.
            for source in src[reverse_indptr[node] : reverse_indptr[node + 1]]:
                own = dst[indptr[source] : indptr[source + 1]]
                stride = (len(own) - 1) // most_read + 1
                weight = np.float32(stride / np.sqrt(len(own)))
                for place in range((phase + len(own)) % stride, len(own), stride):
                    if not totals[own[place]]:
                        reached[count], count = own[place], count + 1
                    totals[own[place]] += weight
            best_nodes, best_values = nodes[row], values[row]
            for other in reached[:count]:
                value, totals[other] = np.float32(totals[other] * scales[other]), 0
                if value >= best_values[0] and other != node:
                    offer(best_nodes, best_values, other, value, keys)
