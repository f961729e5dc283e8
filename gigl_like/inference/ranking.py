"""Ranks a split's links, for the model and the baselines alike. Ranks share the work, and all get the result."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from gigl_like.config.graph_types import EdgeType
from gigl_like.data.store.arrays import SPLITS
from gigl_like.data.store.graph import Graph
from gigl_like.inference.metrics import link as link_metrics
from gigl_like.inference.metrics.link import Places
from gigl_like.inference.retrieval import Catalogue
from gigl_like.inference.scores import Scorer, own_blocks
from gigl_like.runtime.ranks import Ranks
from gigl_like.sampling.loaders.periods import Period


@dataclass(frozen=True)
class Ranking:
    metrics: dict[str, float]
    positives: np.ndarray  # The scores that `roc_auc` compares.
    negatives: np.ndarray
    links: list[tuple[Period, np.ndarray, np.ndarray]]  # Each period, with its links' scores and ranks.


def rank_links(
    graph: Graph,
    periods: Sequence[Period],
    scorer_of: Callable[[Period], Scorer],
    catalogue_of: Callable[[EdgeType], Catalogue],
    cutoffs: Sequence[int],
    ranks: Ranks,
    needs_catalogue: bool = True,
) -> Ranking:
    """Without `needs_catalogue`, a task with `eval_negatives` skips the metrics that rank every destination."""
    links = []
    ranked, compared, retrieved, scores, sources = [], [], [], [], 0
    for period in periods:
        scorer, given = scorer_of(period), period.links.eval_negatives.get(SPLITS[period.split])
        if given is None or needs_catalogue:
            source, counts = _against_catalogue(graph, period, scorer, catalogue_of(period.link_type), ranks)
            above, level, rivals, own_above, own_level = counts[:, :5].astype(np.int64).T
            retrieved.append((above + own_above, level + own_level, source + sources))
            sources += source[-1] + 1
        if given is None:
            drawn, positives = counts[rivals > 0, 5:].T
            ranked.append(Places(above, level, rivals))
        else:
            drawn, positives = scorer.pairs(given), scorer.pairs(period.pairs)
            ranked.append(link_metrics.places(positives, drawn))
        compared.append(link_metrics.places(positives, drawn))
        scores.append((positives, drawn))
        links.append((period, counts[:, 6] if given is None else positives, ranked[-1].rank))
    metrics = link_metrics.ranking(Places(*_join(ranked)), cutoffs)
    metrics = {"mrr": metrics["mrr"], "roc_auc": link_metrics.roc_auc(Places(*_join(compared)))} | metrics
    if retrieved:
        above, level, source = _join(retrieved)
        metrics |= link_metrics.retrieval(above, level, source, cutoffs)
    positives, drawn = (part.astype(np.float32) for part in _join(scores))
    return Ranking(metrics, positives, drawn, links)


def _join(parts: Sequence[Sequence[np.ndarray]]) -> list[np.ndarray]:
    return [np.concatenate(column) for column in zip(*parts)]


def _against_catalogue(
    graph: Graph, period: Period, scorer: Scorer, catalogue: Catalogue, ranks: Ranks
) -> tuple[np.ndarray, np.ndarray]:
    """For each link: its source's number from 0, and `count_rivals`' row followed by the link's own score."""
    link_type, pairs, candidates = period.link_type, period.pairs, period.candidates
    sources, firsts, source = np.unique(pairs.src, return_index=True, return_inverse=True)
    ptr, count = np.r_[firsts, len(pairs)], len(graph.nodes[link_type.dst])
    absent = np.setdiff1d(np.arange(count), candidates, assume_unique=True)
    # From the ids alone, so that every run and every baseline is set against the same non-edges.
    draws = graph.nodes[link_type.src].key[pairs.src] * np.uint64(3) ^ graph.nodes[link_type.dst].key[pairs.dst]
    own = []
    for block in own_blocks(len(sources), count, ranks):
        rows, scores = slice(ptr[block.start], ptr[block.stop]), scorer.rows(sources[block])
        counts = np.empty((rows.stop - rows.start, 7))
        counts[:, 6] = positives = scores[source[rows] - block.start, pairs.dst[rows]]
        scores[:, absent] = np.nan
        scores[source[rows] - block.start, pairs.dst[rows]] = np.nan  # `count_rivals` counts these apart.
        catalogue.strike(scores, sources[block])
        link_metrics.count_rivals(
            scores, ptr[block.start : block.stop + 1] - rows.start, positives, candidates, draws[rows], counts
        )
        own.append((rows.start, counts))
    blocks = sorted((item for part in ranks.all_gather_object(own) for item in part), key=lambda item: item[0])
    return source, np.concatenate([counts for _, counts in blocks])
