"""The recommenders' arithmetic against dense references."""

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from in_process import load, temporary_job
from link_jobs import as_links, as_shop
from scipy import sparse

from gigl_like.estimators.baselines import links as baselines
from gigl_like.estimators.recommenders import ease, factors, item_knn, walks
from gigl_like.estimators.recommenders.pair_inputs import pair_inputs
from gigl_like.estimators.recommenders.past import LINKS, RECEIVED, SENT, Pasts
from gigl_like.estimators.recommenders.weighing import softmax_weights
from gigl_like.inference.scores import Query
from gigl_like.inference.selection import Listable

SECOND = 10**6
seeds = st.integers(0, 10**6)


def past_of(src, dst, times=None, is_bipartite=True, as_of=None):
    """Ids are numbers in the store, if every one up to the largest is used."""
    with temporary_job() as job:
        (as_shop if is_bipartite else as_links)(job)
        job.write(
            "edges.csv", {"src": src, "dst": dst, "split": ["train"] * len(src), "t": src if times is None else times}
        )
        job.edges.update({"timeless": True} if times is None else {"time": "t"})
        config, source = load(job)
    return Pasts(config._config, source.data.graph).at(next(iter(source.data.graph.links)), as_of)


def random_links(seed, sources, destinations):
    links = np.random.default_rng(seed).random((sources, destinations)) < 0.3
    links[np.arange(sources), np.arange(sources) % destinations] = True
    links[np.arange(destinations) % sources, np.arange(destinations)] = True
    return links.astype(float)


def query_of(past, sources=None, times=None):
    everything = np.ones(past.shape[1], bool)
    sources = np.arange(past.shape[0]) if sources is None else sources
    return Query(
        sources.astype(np.int32), Listable(everything, np.empty(0, np.int64), past.keys("dst")), everything, times
    )


@settings(max_examples=6)
@given(seed=seeds, shape=st.sampled_from([(12, 7), (7, 12)]))
def test_ease_is_the_closed_form_whichever_side_is_inverted(seed, shape):
    links = random_links(seed, *shape)
    past = past_of(*np.nonzero(links))
    inverse = np.linalg.inv(links.T @ links + 3 * np.eye(shape[1]))
    columns, apply = ease.solve(past, 3, 100)
    assert columns.tolist() == list(range(shape[1]))
    np.testing.assert_allclose(apply(past.links), links - links @ inverse / inverse.diagonal(), atol=1e-4)
    capped = ease.solve(past, 3, 4)[0]
    assert len(capped) == 4 and links.sum(0)[capped].min() >= np.delete(links.sum(0), capped).max()


@settings(max_examples=6)
@given(seed=seeds)
def test_item_similarities_follow_their_formula(seed):
    links = random_links(seed, 12, 9)
    degrees = links.sum(0)
    expected = (links / np.sqrt(links.sum(1, keepdims=True))).T @ links / np.outer(degrees**0.7, degrees**0.3)
    np.fill_diagonal(expected, 0)
    np.testing.assert_allclose(item_knn.similarities(past_of(*np.nonzero(links)), 0.3).toarray(), expected, rtol=1e-5)


@given(seed=seeds)
def test_a_sources_factors_solve_its_weighted_least_squares(seed):
    links, of_items = random_links(seed, 5, 20), np.random.default_rng(seed).normal(size=(20, 4)).astype(np.float32)
    whitened = torch.from_numpy(of_items) @ factors._whitening(torch.from_numpy(of_items), 2)
    scores = factors._solved(sparse.csr_array(links.astype(np.float32)), whitened, 5, 10) @ whitened.T
    for own, row in zip(links, scores):
        weighted = of_items.T * (1 + 5 * own)
        np.testing.assert_allclose(
            row, of_items @ np.linalg.solve(weighted @ of_items + 2 * np.eye(4), weighted @ own), atol=2e-3
        )


@settings(max_examples=6)
@given(seed=seeds)
def test_walks_and_common_neighbours_equal_matrix_products(seed):
    links = np.triu(random_links(seed, 10, 10) + np.eye(10, k=1) > 0, 1).astype(float)
    past, links = past_of(*np.nonzero(links), is_bipartite=False), links + links.T
    query, degrees, (rows, dst) = query_of(past), links.sum(1), np.indices((10, 10)).reshape(2, -1)
    steps = links / degrees[:, None]
    expected = 0.15 * steps @ np.linalg.inv(np.eye(10) - 0.85 * steps)
    np.testing.assert_allclose(walks.page_rank(past, query).dense(), expected, atol=1e-3)
    common = walks.common_neighbours(past, query, rows, dst)
    for name, weights in (("common neighbours", 1), ("resource allocation", 1 / degrees.clip(min=2))):
        np.testing.assert_allclose(common[name], (links * weights @ links).ravel(), rtol=1e-5)
    np.testing.assert_array_equal(baselines._Paths(past, query).dense(), links @ links)


def test_paths_of_three_edges_are_exact_but_for_a_capped_estimate_through_a_hub(monkeypatch):
    links = np.zeros((40, 11))
    links[:, 0] = links[np.arange(40), np.arange(40) % 10 + 1] = 1
    past = past_of(*np.nonzero(links))
    np.testing.assert_array_equal(baselines._Paths(past, query_of(past)).dense(), links @ links.T @ links)
    monkeypatch.setattr(baselines, "_MOST_PATHS", 10)
    past = past_of(*np.nonzero(links))
    capped = baselines._Paths(past, query_of(past)).dense()
    assert capped.sum() == pytest.approx((links @ links.T @ links).sum()) and (capped != links @ links.T @ links).any()


@settings(max_examples=8)
@given(seed=seeds)
def test_a_pairs_inputs_count_only_what_is_strictly_earlier_than_its_row(seed):
    random = np.random.default_rng(seed)
    src, times = np.resize(np.arange(6), 80), random.integers(1, 40, size=80)
    dst = (src + random.integers(1, 6, size=80)) % 6
    past = past_of(src, dst, times, is_bipartite=False, as_of=10 * SECOND)
    sources, others, instants = (
        random.integers(6, size=20),
        random.integers(6, size=20),
        random.integers(10, 41, size=20),
    )
    query = query_of(past, sources, instants * SECOND)
    scores = {"PageRank": walks.page_rank(past, query)}
    inputs = pair_inputs(past, query, scores, [LINKS, SENT, RECEIVED], np.arange(20), others)
    for row, (source, other, instant) in enumerate(zip(sources, others, instants)):
        is_past = times < instant
        is_sent, ages = is_past & (src == source) & (dst == other), (times[is_past].max() - times) * SECOND / past.span
        neighbours = [{*dst[is_past & (src == node)], *src[is_past & (dst == node)]} for node in (source, other)]
        expected = {
            "pair: count of sent": is_sent.sum(),
            "pair: count of received": (is_past & (src == other) & (dst == source)).sum(),
            "pair: age of the last of sent": ages[is_sent].min() if is_sent.any() else np.nan,
            "pair: recent count (1/4) of sent": np.exp2(-4 * ages[is_sent]).sum(),
            "source: count of links": (is_past & ((src == source) | (dst == source))).sum(),
            "destination: count of sent": (is_past & (dst == other)).sum(),
            "destination: recent share (1/16) of sent": np.average(
                dst[is_past] == other, weights=np.exp2(-16 * ages[is_past])
            ),
            "common neighbours": len(neighbours[0] & neighbours[1]),
        }
        assert {name: inputs[name][row] for name in expected} == pytest.approx(expected, abs=1e-5, nan_ok=True)


def test_the_blends_weights_are_those_that_made_the_links():
    random = np.random.default_rng(0)
    scores = random.normal(size=(4000, 10, 3))
    chosen = (scores @ [2, 1, -1] + random.gumbel(size=(4000, 10))).argmax(axis=1)
    is_link = (np.arange(10) == chosen[:, None]).ravel()
    weights = softmax_weights(scores.reshape(-1, 3), is_link, np.ones(40_000), np.arange(0, 40_000, 10))
    assert weights[0] / weights[1] == pytest.approx(2, abs=0.2) and weights[2] == 0
