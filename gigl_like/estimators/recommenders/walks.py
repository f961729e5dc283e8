"""How near a source is to each destination in the graph of links: by random walks, and by common neighbours."""

import numpy as np
from numba import prange
from scipy import sparse

from gigl_like.estimators.recommenders.past import LINKS, RECEIVED, Past
from gigl_like.estimators.recommenders.recommender import SparseScores
from gigl_like.inference.scores import Query
from gigl_like.inference.selection import offer
from gigl_like.runtime.jit import kernel, parallel_kernel, thread_count

Array = np.ndarray
_RESTART = 0.15
_LEAST_MASS = 3e-5  # For each edge of a node. Less is not passed on, which bounds a walk's work in any graph.
_MOST_REACHED = 500
_MOST_NEIGHBOURS = 1024  # Of a destination, the latest.


def page_rank(past: Past, query: Query) -> SparseScores:
    """Personalised PageRank from the source's neighbours, by pushing mass along the edges (Andersen et al., 2006)."""

    def matrix() -> sparse.csr_array:
        graph, seeds = past.shared("walks", None, lambda: _undirected(past)), linked_either_way(past, query)
        width = min(_MOST_REACHED, past.shape[1])
        nodes, mass = np.full((len(query), width), -1, np.int32), np.full((len(query), width), -np.inf, np.float32)
        keys, parts = past.keys("dst"), min(thread_count(), len(query))
        _push(graph.indptr, graph.indices, seeds.indptr, seeds.indices, keys, parts, nodes, mass)
        is_reached = nodes >= 0
        ptr = np.r_[0, np.cumsum(is_reached.sum(axis=1))].astype(np.int32)
        return sparse.csr_array((mass[is_reached], nodes[is_reached], ptr), seeds.shape)

    return SparseScores(query, past, matrix, popularity_weight=1e-9)


def common_neighbours(past: Past, query: Query, rows: Array, dst: Array) -> dict[str, Array]:
    """Within one node type, for pairs in order of row. Direction does not count."""
    own, events, before = linked_either_way(past, query), past.relations.neighbours, past.instants(query)
    starts, stops = events.spans(own.indices, np.repeat(before, np.diff(own.indptr)))
    first, last = events.spans(dst, before[rows])
    recent = first if events.time is None else np.maximum(first, last - _MOST_NEIGHBOURS)
    sums = _sum_common(
        own.indptr, own.indices, (stops - starts).clip(min=2), rows, events.other, recent, last, past.shape[1]
    )
    either = np.diff(own.indptr)[rows] + (last - first) - sums[0]
    return {
        "common neighbours": sums[0],
        "Adamic-Adar": sums[1],
        "resource allocation": sums[2],
        "Jaccard": sums[0] / either.clip(min=1),
    }


def linked_either_way(past: Past, query: Query) -> sparse.csr_array:
    """[rows, destinations]: 1 for each neighbour of a source."""
    linked = past.histories(query, LINKS).profiles()
    if past.relations.is_one_type and past.graph.schema.is_directed:
        return (linked + past.histories(query, RECEIVED).profiles()).sign()
    return linked


def _undirected(past: Past) -> sparse.csr_array:
    """Its first nodes are the destinations. Sources of another type follow."""
    if past.relations.is_one_type:
        return past.links + past.reverse_links
    return sparse.block_array([[None, past.reverse_links], [past.links, None]], format="csr")


@parallel_kernel
def _push(
    indptr: Array, other: Array, seed_ptr: Array, seeds: Array, keys: Array, parts: int, nodes: Array, mass: Array
) -> None:
    """A round passes on the mass that was there when it began, so the order of the nodes does not matter."""
    count = len(indptr) - 1
    for part in prange(parts):
        waiting, settled, is_reached = np.zeros(count), np.zeros(count), np.zeros(count, np.bool_)
        reached, active, shares = np.empty(count, np.int32), np.empty(count, np.int32), np.empty(count)
        for row in range(part, len(nodes), parts):
            num_reached = seed_ptr[row + 1] - seed_ptr[row]
            reached[:num_reached] = seeds[seed_ptr[row] : seed_ptr[row + 1]]
            for node in reached[:num_reached]:
                waiting[node], is_reached[node] = 1 / num_reached, True
            num_active = num_reached
            while num_active:
                num_active = 0
                for node in reached[:num_reached]:
                    degree = indptr[node + 1] - indptr[node]
                    if degree and waiting[node] > _LEAST_MASS * degree:
                        active[num_active], shares[num_active] = node, (1 - _RESTART) * waiting[node] / degree
                        settled[node] += waiting[node]
                        waiting[node], num_active = 0, num_active + 1
                for place in range(num_active):
                    for node in other[indptr[active[place]] : indptr[active[place] + 1]]:
                        if not is_reached[node]:
                            reached[num_reached], is_reached[node], num_reached = node, True, num_reached + 1
                        waiting[node] += shares[place]
            best_nodes, best_mass = nodes[row], mass[row]
            for node in reached[:num_reached]:
                value = np.float32(_RESTART * (settled[node] + waiting[node]))
                if node < len(keys) and value >= best_mass[0]:
                    offer(best_nodes, best_mass, node, value, keys)
                waiting[node], settled[node], is_reached[node] = 0, 0, False


@kernel
def _sum_common(
    ptr: Array, own: Array, degrees: Array, rows: Array, other: Array, starts: Array, stops: Array, count: int
) -> Array:
    sums, marks, marked = np.zeros((3, len(rows)), np.float32), np.zeros(count, np.float32), -1
    for pair, row in enumerate(rows):
        if row != marked:
            if marked >= 0:
                marks[own[ptr[marked] : ptr[marked + 1]]] = 0
            marks[own[ptr[row] : ptr[row + 1]]], marked = degrees[ptr[row] : ptr[row + 1]], row
        for node in other[starts[pair] : stops[pair]]:
            if marks[node]:
                sums[0, pair] += 1
                sums[1, pair] += 1 / np.log(marks[node])
                sums[2, pair] += 1 / marks[node]
    return sums
