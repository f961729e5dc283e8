"""Gives one rank its share of a split's links, with their negatives and a sample that cannot see them."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache, partial

import numpy as np

from gigl_like.config.errors import InputError
from gigl_like.config.graph_types import link_task
from gigl_like.config.proto.gbml_config_pb2 import GbmlConfig
from gigl_like.sampling.batch.link_batch import LinkBatch
from gigl_like.sampling.loaders import negatives
from gigl_like.sampling.loaders.loaders import EpochLoader, Plan
from gigl_like.sampling.loaders.periods import Period
from gigl_like.sampling.loaders.source import BatchSource
from gigl_like.sampling.sampler import sample
from gigl_like.sampling.seeds import derive_seed
from gigl_like.sampling.view import View


class LinkLoader(EpochLoader):
    """A batch's links are of one period, and each period is cut into batches of nearly equal size."""

    def __init__(self, source: BatchSource, split: str, periods: Sequence[Period], config: GbmlConfig) -> None:
        self.periods, self._task = periods, link_task(config)
        self.num_uniform_negatives = self._task.num_uniform_negatives
        self._sizes = [-(-len(period.pairs) // config.trainer_config.batch_size) for period in periods]
        self._pool = lru_cache(len(source.data.graph.links))(lambda index: periods[index].candidates)
        super().__init__(source, split, sum(self._sizes))

    def plan(self, epoch: int) -> Plan:
        seed = self._source.seed
        random = np.random.default_rng([seed, epoch])
        batches = [
            (index, rows)
            for index, size in enumerate(self._sizes)
            for rows in np.array_split(random.permutation(len(self.periods[index].pairs)), size)
        ]
        order = random.permutation(len(batches))

        def load(number: int) -> LinkBatch:
            index, rows = batches[order[number]]
            return self._batch(index, rows, derive_seed(seed, self.split, epoch, order[number]))

        return load

    def _batch(self, index: int, rows: np.ndarray, seed: int) -> LinkBatch:
        source, task, period = self._source, self._task, self.periods[index]
        link_type, pairs, random = period.link_type, period.pairs[rows], np.random.default_rng(seed % 2**64)
        if period.links.is_symmetric:  # Either end may be the source.
            flips = random.random(len(pairs)) < 0.5
            pairs = replace(pairs, src=np.where(flips, pairs.dst, pairs.src), dst=np.where(flips, pairs.src, pairs.dst))
        pool = self._pool(index)
        uniform = pool[random.choice(len(pool), min(self.num_uniform_negatives, len(pool)), replace=False)]
        hard = negatives.draw_hard(period, pairs.src, task.num_hard_negatives, random)
        hard[period.links.candidate_split[hard] > period.split] = -1
        candidates = np.unique(np.concatenate([pairs.dst, uniform, hard[hard >= 0]]))
        is_negative, hard_places = negatives.allowed(period, pairs, candidates), candidates.searchsorted(hard)
        is_hard = (hard >= 0) & np.take_along_axis(is_negative, hard_places, axis=1)
        in_batch = pairs.dst if task.use_in_batch_negatives else pairs.dst[:0]
        if not (is_shared := np.isin(candidates, np.concatenate([in_batch, uniform]))).all():
            is_negative &= is_shared
        roots = {link_type.dst: candidates}
        roots[link_type.src] = np.union1d(pairs.src, roots.get(link_type.src, pairs.src))
        view = source.view.without(link_type, pairs)
        share = len(uniform) / max(len(pool), 1)
        return LinkBatch(
            source.data,
            link_type,
            pairs,
            candidates,
            seed,
            partial(sample, source.data, source.fanouts, roots, seed, False, view, period.as_of),
            degrees=partial(_degrees, view, period),
            source_indices=roots[link_type.src].searchsorted(pairs.src),
            candidate_indices=roots[link_type.dst].searchsorted(candidates),
            positives=candidates.searchsorted(pairs.dst),
            is_negative=is_negative,
            uniform_negatives=candidates.searchsorted(uniform),
            hard_negatives=np.where(is_hard, hard_places, -1),
            log_frequency=negatives.log_frequency(period, candidates, len(in_batch), share),
        )


def _degrees(view: View, period: Period, end: str, nodes: np.ndarray) -> np.ndarray:
    """Of some sources or destinations, in the supervised type."""
    link_type, times = period.link_type, None if period.as_of is None else np.full(len(nodes), period.as_of)
    if end == "dst":
        return view.in_degree(link_type, nodes, times)
    if not view.graph.schema.is_directed:
        return view.in_degree(view.graph.opposite(link_type) or link_type, nodes, times)
    if view.graph.edges[link_type].time is not None:
        raise InputError("source_degrees: a directed graph with times does not keep them. Unset is_graph_directed.")
    return (view.out_degree(link_type, nodes) - view.hidden_out(link_type, nodes)).clip(min=0).astype(np.float32)
