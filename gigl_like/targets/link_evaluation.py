"""Scores a model on held-out links, period by period."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import lru_cache

import numpy as np
import torch

from gigl_like.config.config import Config
from gigl_like.config.graph_types import EdgeType
from gigl_like.data.store.arrays import SPLITS
from gigl_like.data.store.graph import Graph
from gigl_like.inference.ranking import rank_links
from gigl_like.inference.retrieval import Catalogue
from gigl_like.inference.scores import Scorer
from gigl_like.sampling.loaders.periods import Period
from gigl_like.sampling.loaders.source import BatchSource, Roots
from gigl_like.targets.model import LinkPredictions, Model
from gigl_like.targets.record import Evaluation, defined, record_links, recorded_split

# Early stopping ranks the links of at most this many sources. The final metrics rank all.
_MONITORED_SOURCES = 10_000


def evaluate_links(
    config: Config,
    model: Model,
    source: BatchSource,
    periods: Sequence[Period],
    catalogue_of: Callable[[EdgeType], Catalogue],
    cutoffs: list[int],
    is_final: bool,
) -> Evaluation:
    graph = source.data.graph
    needs_catalogue = is_final or config.pb.trainer_config.monitor.startswith(("recall", "ndcg"))
    if not is_final:
        periods = [_thinned(graph, period) for period in periods]
    periods = sorted(periods, key=lambda period: period.as_of or 0)

    @lru_cache(1)
    def predict(as_of: int | None) -> tuple[LinkPredictions, Roots]:
        nodes = _ranked_nodes([period for period in periods if period.as_of == as_of], needs_catalogue)
        return model.predict_links(replace(source, as_of=as_of), nodes), nodes

    def scorer_of(period: Period) -> Scorer:
        dst_type = period.link_type.dst
        is_scored = np.zeros(len(graph.nodes[dst_type]), bool)
        is_scored[_ranked_nodes([period], needs_catalogue)[dst_type]] = True
        # With no table, a node that has no visible edge is there only because of a held-out link. That would tell.
        if dst_type not in config.pb.dataset_config.nodes:
            is_scored &= period.is_revealed
        return predict(period.as_of)[0].scorer(period.link_type, is_scored)

    ranking = rank_links(graph, periods, scorer_of, catalogue_of, cutoffs, source.ranks, needs_catalogue)
    record = None
    if is_final and (split := SPLITS[periods[-1].split]) == recorded_split(graph):
        predicted, nodes = predict(periods[-1].as_of)  # It is still cached.
        record = record_links(split, ranking, cutoffs, predicted.embeddings, nodes)
    scores = np.concatenate([ranking.positives, ranking.negatives])
    scores = scores.clip(min=scores.min(where=scores > -np.inf, initial=0))  # Finite, for any metric.
    scored = [torch.from_numpy(scores), (torch.arange(len(scores)) < len(ranking.positives)).long()]
    own_metrics = dict(model.metrics(*scored))
    return Evaluation(defined(own_metrics | ranking.metrics | own_metrics), scored, record, ranking.links)


def _thinned(graph: Graph, period: Period) -> Period:
    keys = graph.nodes[period.link_type.src].key[period.pairs.src]
    return replace(period, pairs=period.pairs[keys <= np.unique(keys)[:_MONITORED_SOURCES][-1]])


def _ranked_nodes(periods: Sequence[Period], needs_catalogue: bool) -> Roots:
    """The nodes whose scores the ranking reads."""
    nodes: dict[str, list[np.ndarray]] = {}
    for period in periods:
        negatives = period.links.eval_negatives.get(SPLITS[period.split])
        for pairs in (period.pairs, negatives or period.pairs):
            nodes.setdefault(period.link_type.src, []).append(pairs.src)
            nodes.setdefault(period.link_type.dst, []).append(pairs.dst)
        if negatives is None or needs_catalogue:
            nodes[period.link_type.dst].append(period.candidates)
    return {node_type: np.unique(np.concatenate(parts)) for node_type, parts in sorted(nodes.items())}
