"""Ranking against a plain reference, ties included."""

import itertools

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from in_process import fanout, load, temporary_job
from link_jobs import TASK, as_links, as_shop

from gigl_like.data.store.links import Pairs
from gigl_like.estimators.baselines import links as baselines
from gigl_like.inference.metrics.link import count_rivals, retrieval
from gigl_like.inference.ranking import rank_links
from gigl_like.inference.retrieval import Catalogue
from gigl_like.sampling.loaders.periods import held_out_periods, training_periods


class Table:
    def __init__(self, scores):
        self.scores = scores.astype(np.float32)

    def rows(self, sources):
        return self.scores[sources]

    def pairs(self, pairs):
        return self.scores[pairs.src, pairs.dst]


@settings(max_examples=10)
@given(seed=st.integers(0, 10**6))
def test_catalogue_ranks_equal_a_plain_reference(seed):
    random = np.random.default_rng(seed)
    src, dst = np.array(np.triu_indices(10, 1))[:, random.random(45) < 0.6]
    split, scores = np.resize(["train", "test", "val", "test"], len(src)), random.integers(4, size=(10, 10))
    with temporary_job() as job:
        as_links(job)
        job.write("nodes.csv", {"id": np.arange(10)})
        job.write("edges.csv", {"src": src, "dst": dst, "split": split})
        job.dataset["nodes"] = {"node": {"uri": "nodes.csv"}}
        source = load(job, fanout(1))[1]
        periods = held_out_periods(source.data.graph, "test", None)
        catalogue = Catalogue(periods[0].link_type, periods[0].links.known, periods[0].split, allows_repeats=False)
        found = rank_links(
            source.data.graph, periods, lambda _: Table(scores), lambda _: catalogue, [2], source.ranks
        ).metrics
    known, ranks, recalls = {*zip(src, dst), *zip(dst, src)}, [], {}
    for a, b in zip(src[split == "test"], dst[split == "test"]):
        rivals = scores[a, [c for c in range(10) if c != a and (a, c) not in known]]
        if len(rivals):
            ranks.append(1 + (rivals > scores[a, b]).sum() + (rivals == scores[a, b]).sum() / 2)
        listed = np.r_[rivals, scores[a, dst[(src == a) & (split == "test")]]]
        recalls.setdefault(a, []).append(
            np.clip((2 - (listed > scores[a, b]).sum()) / (listed == scores[a, b]).sum(), 0, 1)
        )
    assert found["mrr"] == pytest.approx(np.mean(1 / np.array(ranks)))
    assert found["hits@2"] == pytest.approx(np.mean(np.array(ranks) <= 2))
    assert found["recall@2"] == pytest.approx(np.mean([np.mean(each) for each in recalls.values()]))


def test_a_hubs_links_are_placed_as_any_others():
    random = np.random.default_rng(0)
    scores, positives = random.integers(9, size=(1, 50)).astype(np.float32), random.integers(9, size=200)
    scores[0, :5], out = np.nan, np.empty((200, 6))
    count_rivals(
        scores,
        np.array([0, 200]),
        positives.astype(np.float32),
        np.arange(50, dtype=np.int32),
        np.arange(200, dtype=np.uint64),
        out,
    )
    own = positives[:, None]
    expected = [
        (scores > own).sum(1),
        (scores == own).sum(1),
        [45] * 200,
        (positives > own).sum(1),
        (positives == own).sum(1) - 1,
    ]
    np.testing.assert_array_equal(out[:, :5].T, expected)


@pytest.mark.parametrize("is_bipartite", [False, True])
def test_common_neighbours_are_exact_but_for_a_capped_estimate_through_a_hub(job, monkeypatch, is_bipartite):
    (as_shop if is_bipartite else as_links)(job)
    src, dst = np.r_[np.arange(1, 41), np.arange(1, 41)], np.r_[np.zeros(40, int), np.arange(40) % 10 + 41]
    job.write("edges.csv", {"src": src, "dst": dst, "split": ["train"] * 80})
    graph = load(job)[1].data.graph
    (period,) = training_periods(graph, 1)
    sizes = [len(graph.nodes[name]) for name in (period.link_type.src, period.link_type.dst)]
    links = np.zeros(sizes)
    links[period.pairs.src, period.pairs.dst] = 1
    paths = links @ links.T @ links if is_bipartite else (links + links.T) @ (links + links.T)
    scorer = baselines._Paths(graph, period.link_type, period.pairs)
    np.testing.assert_array_equal(scorer.rows(np.arange(sizes[0])), paths)
    np.testing.assert_array_equal(scorer.pairs(Pairs(*np.indices(sizes).reshape(2, -1))), paths.ravel())
    monkeypatch.setattr(baselines, "_MOST_PATHS", 10)
    capped = baselines._Paths(graph, period.link_type, period.pairs)
    assert capped._reach(np.array([1])).nnz <= 14
    assert capped.rows(np.arange(sizes[0])).sum() == pytest.approx(paths.sum())


@given(scores=st.lists(st.integers(0, 2), min_size=2, max_size=5), positives=st.integers(1, 2), k=st.integers(1, 6))
def test_recall_and_ndcg_are_their_means_over_every_order_of_ties(scores, positives, k):
    scores, gains = np.array(scores), 1 / np.log2(np.arange(5) + 2)
    orders = [
        np.array(order)
        for order in itertools.permutations(range(len(scores)))
        if (np.diff(scores[list(order)]) <= 0).all()
    ]
    hits = np.mean([order[:k] < positives for order in orders], axis=0)
    own = scores[:positives, None]
    found = retrieval((scores > own).sum(axis=1), (scores == own).sum(axis=1) - 1, np.zeros(positives, int), [k])
    expected = hits.sum() / positives, hits @ gains[: len(hits)] / gains[: min(k, positives)].sum()
    assert tuple(found.values()) == pytest.approx(expected)


@pytest.mark.parametrize("has_negatives", [False, True])
def test_ties_share_their_mean_rank_logits_are_not_squashed_and_nan_is_an_error(job, has_negatives):
    as_shop(job)
    job.dataset["nodes"] = {"item": {"uri": "items.csv", "features": ["x"], "scaling": "none"}}
    job.write("edges.csv", "src,dst,split\nu,seen,train\nu,new,test\n")
    job.write("not.csv", "src,dst,split\nu,a,test\nu,b,test\nu,c,test\n")
    job.spec("""
        class Spec(LinkPrediction):
            def infer_batch(self, batch, device):
                return InferBatchResults(batch.graph[batch.root_node_type].x[batch.root_node_indices])

            def link_scores(self, src, dst, edge_type):
                scores = src @ dst.mT
                return scores if self.model.training else scores / (scores != 0)
    """)

    def run(new, others, **options):
        job.write("items.csv", {"id": ["seen", "new", *"abc"], "x": [99, new, *[others] * 3]})
        log = job.train(*[f"{TASK}.eval_negatives.uri=not.csv"] * has_negatives, **options)
        return (
            log
            if options
            else [job.json("metrics.json")["test"][name] for name in ("mrr", "hits@1", "roc_auc", "recall@1")]
        )

    assert run(5, 5) == [0.4, 0, 0.5, 0.25]
    assert run(30, 20) == [1, 1, 1, 1]
    assert "link scores hold NaN" in run(0, 0, status=1)
