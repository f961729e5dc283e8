"""The sampler against a plain description of what it must draw."""

import itertools
from collections import Counter

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from in_process import batch_of, fanout, load, random_graph, temporary_job
from scipy.stats import chisquare

from gigl_like.sampling import kernels

DIRECTED = "shared_config.is_graph_directed=true"


def draw(degree, count, size, seed, weights=None):
    """For `count` nodes, each with its own `degree` edges."""
    keys, starts = np.random.default_rng(0).integers(2**63, size=count).astype(np.uint64), np.arange(count) * degree
    arguments = (
        starts,
        starts + degree,
        np.zeros((count, 2), np.int32),
        np.empty(0, np.int64),
        keys,
        size,
        np.uint64(seed),
    )
    if weights is None:
        return kernels.draw_unweighted(*arguments, False)
    return kernels.draw_weighted(*arguments, np.tile(np.float32(weights), count))


@given(degree=st.integers(2, 7), share=st.floats(0, 1), seed=st.integers(0, 2**64 - 1))
def test_every_subset_of_neighbours_is_equally_likely(degree, share, seed):
    size = 1 + int(share * (degree - 2))
    _, position = draw(degree, 4000, size, seed)
    seen = Counter(map(tuple, np.sort(position.reshape(-1, size) % degree).tolist()))
    assert set(seen) == set(itertools.combinations(range(degree), size))
    assert chisquare(list(seen.values())).pvalue > 1e-5


@pytest.mark.parametrize(("degree", "size"), [(4, 1), (300, 15), (40, 30)])
def test_one_node_draws_each_position_equally_often_over_seeds(degree, size):
    draws = np.array([draw(degree, 1, size, seed)[1] for seed in range(4000)])
    assert all(len(set(drawn)) == size for drawn in draws)
    expected = 4000 * size / degree
    assert np.abs(np.bincount(draws.ravel(), minlength=degree) - expected).max() < 4.5 * np.sqrt(
        expected * (1 - size / degree)
    )


def test_weighted_draws_follow_the_weights_and_skip_zeros():
    weights = np.array([0, 1, 3])
    ptr, position, corrected = draw(3, 8000, 3, 1, weights)
    assert set(np.diff(ptr)) == {2}
    assert corrected.tolist() == weights[position % 3].tolist()
    _, position, corrected = draw(3, 8000, 1, 1, weights)
    assert np.bincount(position % 3) / 8000 == pytest.approx([0, 0.25, 0.75], abs=0.02)


def test_corrected_weights_are_unbiased():
    weights = np.float32([1, 1, 2, 3, 5, 20])
    _, position, corrected = draw(6, 40_000, 3, 2, weights)
    assert np.bincount(position % 6, corrected) / 40_000 == pytest.approx(weights, rel=0.05)


@settings(max_examples=15)
@given(seed=st.integers(0, 10**6), sizes=st.lists(st.integers(-1, 3), min_size=1, max_size=3), disjoint=st.booleans())
def test_a_sample_holds_real_edges_in_hop_order_up_to_the_fanout(seed, sizes, disjoint):
    with temporary_job() as job:
        x, edges = random_graph(job, seed, 15, 45, edge_features=True, weights=True)
        _, source = load(job, fanout(*sizes), DIRECTED)
        batch = batch_of(source, [4, 1, 9], seed, disjoint)
        graph, sample = batch.graph, batch._sample()
        nodes, counts = sample.nodes["node"].long(), sample.counts["node"]
        assert nodes[batch.root_node_indices].tolist() == [4, 1, 9]
        assert disjoint or len(nodes.unique()) == len(nodes)
        torch.testing.assert_close(graph.x, x[nodes])
        drawn = Counter(
            zip(*nodes[graph.edge_index].tolist(), graph.edge_attr[:, 0].tolist(), graph.edge_weight.tolist())
        )
        assert drawn.keys() <= set(zip(*(edges[name].tolist() for name in ("src", "dst", "e1", "w"))))
        assert disjoint or set(drawn.values()) <= {1}
        for hop, (start, stop) in enumerate(itertools.pairwise([0, *counts])):
            for row in range(start, stop):
                degree, limit = int((edges["dst"] == nodes[row]).sum()), [*sizes, 0][hop]
                sources = graph.edge_index[0, graph.edge_index[1] == row]
                assert len(sources) == (degree if limit < 0 else min(degree, limit))
                assert all(place < counts[hop + 1] for place in sources)


def test_fanout_by_edge_type_covers_its_reverse(job):
    random_graph(job, 0, 30, 200, two_types=True)
    entry = "{src_node_type: node, relation: has, dst_node_type: item, num_neighbors: [0, 0]}"
    _, source = load(job, fanout(2, 1), f"dataset_config.sampling.by_edge_type=[{entry}]")
    graph = batch_of(source, [0, 1]).graph
    assert graph["item", "rev_has", "node"].num_edges == graph["item"].num_nodes == 0
    assert (graph["node", "to", "node"].edge_index[1] < 2).sum() == 4
