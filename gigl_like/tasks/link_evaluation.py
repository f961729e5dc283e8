"""Scores a link task: every node is embedded through `infer_batch`, and pairs are scored by `link_scores`."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np
import torch
from torch import Tensor

from gigl_like.config.graph_types import EdgeType, link_task
from gigl_like.config.proto.gbml_config_pb2 import GbmlConfig
from gigl_like.data.store.arrays import SPLITS
from gigl_like.inference.ranking import Ranking, rank_links
from gigl_like.inference.scores import ModelScorer
from gigl_like.inference.tables import Space
from gigl_like.sampling.batch.batch import Batch
from gigl_like.sampling.loaders.periods import Period
from gigl_like.sampling.loaders.source import Roots
from gigl_like.tasks.record import record_links, recorded_split
from gigl_like.tasks.results import infer
from gigl_like.tasks.run import Run

if TYPE_CHECKING:
    from gigl_like.tasks.spec import ModelingTaskSpec

# Early stopping ranks the links of at most this many sources. The final metrics rank all.
_MONITORED_SOURCES = 10_000


class Embeddings:
    """Collects one rank's rows, and then gives every rank all of them."""

    def __init__(self, run: Run) -> None:
        self._source, self._space = run.source, Space(run.config)
        self._tables: dict[str, Tensor] = {}

    def add(self, batch: Batch, embeddings: Tensor | None) -> None:
        if embeddings is None or embeddings.dim() != 2:
            raise ValueError("a link task's infer_batch must give embeddings of shape [roots, width]")
        self._table(batch.root_node_type, embeddings.shape[1])[batch._roots.long()] = embeddings.float().cpu()

    def shared(self) -> dict[str, Tensor]:
        ranks, own = self._source.ranks, {name: table.shape[1] for name, table in self._tables.items()}
        widths = {name: width for each in ranks.all_gather_object(own) for name, width in each.items()}
        return {name: ranks.all_reduce(self._table(name, width)) for name, width in sorted(widths.items())}

    def _table(self, name: str, width: int) -> Tensor:
        if name not in self._tables:
            self._tables[name] = self._space.empty(len(self._source.data.graph.nodes[name]), width).zero_()
        return self._tables[name]


def scorer(
    spec: "ModelingTaskSpec", kind: EdgeType, embeddings: Mapping[str, Tensor], is_scored: np.ndarray
) -> ModelScorer:
    decode, device = (lambda src, dst: spec.link_scores(src, dst, kind)), spec._run.source.ranks.device
    return ModelScorer(decode, embeddings[kind.src], embeddings[kind.dst], is_scored, device)


def cutoffs(config: GbmlConfig) -> list[int]:
    monitored = map(int, re.findall(r"^(?:hits|recall|ndcg)@([1-9][0-9]{0,8})$", config.trainer_config.monitor))
    return sorted({*link_task(config).metric_cutoffs, *monitored, config.inferencer_config.top_k} - {0})


def rank(spec: "ModelingTaskSpec", periods: Sequence[Period], is_final: bool) -> Ranking:
    """Unless `is_final`, only what early stopping needs. A final pass leaves its record on the run."""
    run, graph = spec._run, spec._run.source.data.graph
    needs_catalogue = is_final or run.config.pb.trainer_config.monitor.startswith(("recall", "ndcg"))
    periods = sorted(
        periods if is_final else (_thinned(spec, each) for each in periods), key=lambda each: each.as_of or 0
    )

    @lru_cache(1)
    def embed(as_of: int | None) -> dict[str, Tensor]:
        source, found = replace(run.eval_source, as_of=as_of), Embeddings(run)
        roots = _roots([each for each in periods if each.as_of == as_of], needs_catalogue)
        for batch in run.inference_loader(source, roots, lambda: spec.model, None, run.eval_batch_size):
            found.add(batch, infer(spec, batch).embeddings)
        return found.shared()

    def scorer_of(period: Period) -> ModelScorer:
        is_scored = np.zeros(len(graph.nodes[period.link_type.dst]), bool)
        is_scored[_roots([period], needs_catalogue)[period.link_type.dst]] = True
        # With no table, a node that has no visible edge is there only because of a held-out link. That would tell.
        if period.link_type.dst not in run.config.pb.dataset_config.nodes:
            is_scored &= period.is_revealed
        return scorer(spec, period.link_type, embed(period.as_of), is_scored)

    ranking = rank_links(
        graph,
        periods,
        scorer_of,
        cutoffs(run.config.pb),
        link_task(run.config.pb).repeats == "allow",
        run.source.ranks,
        needs_catalogue,
    )
    if is_final and (split := SPLITS[periods[-1].split]) == recorded_split(graph):
        last = periods[-1].as_of  # Its embeddings are still cached.
        roots = _roots([each for each in periods if each.as_of == last], needs_catalogue)
        run.record = record_links(split, ranking, embed(last), roots)
    every = np.concatenate([ranking.positives, ranking.negatives])
    scores = torch.from_numpy(every.clip(min=every.min(where=every > -np.inf, initial=0)))  # Finite, for any metric.
    own = dict(spec.metrics(scores, (torch.arange(len(scores)) < len(ranking.positives)).long()))
    return replace(ranking, metrics=own | ranking.metrics | own)


def _thinned(spec: "ModelingTaskSpec", period: Period) -> Period:
    keys = spec._run.source.data.graph.nodes[period.link_type.src].key[period.pairs.src]
    return replace(period, pairs=period.pairs[keys <= np.unique(keys)[:_MONITORED_SOURCES][-1]])


def _roots(periods: Sequence[Period], needs_catalogue: bool) -> Roots:
    """The nodes whose embeddings the ranking reads."""
    found: dict[str, list[np.ndarray]] = {}
    for period in periods:
        given = period.links.eval_negatives.get(SPLITS[period.split])
        for pairs in (period.pairs, given or period.pairs):
            found.setdefault(period.link_type.src, []).append(pairs.src)
            found.setdefault(period.link_type.dst, []).append(pairs.dst)
        if given is None or needs_catalogue:
            found[period.link_type.dst].append(period.candidates)
    return {name: np.unique(np.concatenate(each)) for name, each in sorted(found.items())}
