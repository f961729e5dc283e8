"""Measures how alike the labels of nearby nodes are. It reads the training and validation labels, never the test's."""

import numpy as np

from gigl_like._sampling.fanouts import Fanouts
from gigl_like._sampling.sampler import sample
from gigl_like._store.graph import Graph

_ROOTS = 2000
_FANOUT = 10
_ENOUGH_PAIRS = 30


def label_agreement(graph: Graph, are_numbers: bool) -> float | None:
    """From 0 (as by chance, or less) to 1, for labelled nodes one hop apart or, failing enough of those, two.

    It is Cohen's kappa for classes and the correlation for numbers. None if there are too few such pairs.
    """
    name = max(graph.split("train"), key=lambda each: len(graph.split("train")[each]))
    labels = graph.nodes[name].labels
    assert labels is not None
    known = np.union1d(labels.splits["train"], labels.splits["val"])
    roots = known[:: -(-len(known) // _ROOTS)]
    fanouts = Fanouts(2, {kind: [_FANOUT, _FANOUT] for kind in graph.edges}, is_weighted=True)
    drawn = sample(graph, fanouts, {name: roots}, seed=0, disjoint=True).closed()
    # In a disjoint sample every node has one root. It is passed outward along the edges, a hop at a time.
    root_of = {each: np.full(len(nodes), -1) for each, nodes in drawn.nodes.items()}
    root_of[name][: len(roots)] = roots
    for hop in (1, 2):
        for kind, edges in drawn.edges.items():
            source, target = edges.first(drawn.counts[kind.dst][hop - 1]).edge_index().numpy()
            root_of[kind.src][source] = root_of[kind.dst][target]
        reached = slice(*drawn.counts[name][hop - 1 : hop + 1])
        others, own = drawn.nodes[name].numpy()[reached], root_of[name][reached]
        is_known = np.isin(others, known)
        if is_known.sum() >= _ENOUGH_PAIRS:
            values = labels.numbers if are_numbers else labels.classes
            columns = zip(values[own[is_known]].T, values[others[is_known]].T)
            return max(0.0, float(np.mean([(_correlation if are_numbers else _kappa)(*pair) for pair in columns])))
    return None


def _kappa(first: np.ndarray, second: np.ndarray) -> float:
    is_there = (first >= 0) & (second >= 0)
    first, second = first[is_there], second[is_there]
    if not len(first):
        return 0.0
    size = max(first.max(), second.max()) + 1
    chance = np.bincount(first, minlength=size) @ np.bincount(second, minlength=size) / len(first) ** 2
    return ((first == second).mean() - chance) / (1 - chance) if chance < 1 else 0.0


def _correlation(first: np.ndarray, second: np.ndarray) -> float:
    is_there = ~np.isnan(first + second)
    first, second = first[is_there], second[is_there]
    return np.corrcoef(first, second)[0, 1] if len(first) > 1 and first.std() and second.std() else 0.0
