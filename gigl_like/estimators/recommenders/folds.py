"""The ranker's examples: parts of the links, each with a past that does not hold them."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from gigl_like.config.graph_types import EdgeType, link_task
from gigl_like.data.store.arrays import is_among, sorted_distinct
from gigl_like.data.store.links import Pairs, pair_keys
from gigl_like.estimators.recommenders.past import Past, Pasts, Relations
from gigl_like.inference.retrieval import is_held
from gigl_like.inference.scores import Query, blocks
from gigl_like.inference.selection import Listable
from gigl_like.run import Run
from gigl_like.sampling.loaders.periods import held_out_periods
from gigl_like.targets.example_hashes import pair_hashes

Array = np.ndarray
_NUM_FOLDS = 10
_MOST_PERIODS, _LEAST_PAST = 8, 0.3  # Periods go back from the end of training, while this share of it is earlier.
_LEAST_PERIOD, _MOST_PERIOD = 0.02, 0.15  # As shares of the training links. Within these, a period is as large as val.


@dataclass(frozen=True)
class Fold:
    past: Past
    links: Pairs
    is_listed: Array  # bool [destinations]: those that its past tells of.


@dataclass(frozen=True)
class Examples:
    """A block of a fold's sources, or of its events."""

    query: Query
    links: Array  # The `pair_keys` of rows and their links' destinations.
    weights: Array  # For each row.


def training_folds(run: Run, relations: Relations) -> Iterator[Fold]:
    """With times, the latest periods of training. Otherwise, or if there are too few times, random tenths."""
    graph, link_type = run.graph, relations.link_type
    links = graph.links[link_type]
    train, as_of = links.splits["train"], None
    if train.time is not None and relations.is_timed:
        share = np.clip(len(links.splits["val"]) / len(train) or 0.1, _LEAST_PERIOD, _MOST_PERIOD)
        step = max(int(share * len(train)), 1)
        starts = np.unique(train.time.searchsorted(train.time[-step::-step][:_MOST_PERIODS]))[::-1]
        starts = starts[starts >= _LEAST_PAST * len(train)]
        for start, stop in zip(starts, [len(train), *starts]):
            cutoff = int(train.time[start])
            yield Fold(Past(relations, cutoff), train[start:stop], is_held(links.destination_since, cutoff))
        if len(starts):
            return
    if graph.now is not None:
        as_of = graph.now_at_start.get("val", graph.now)
    untimed, rows = Pairs(train.src, train.dst), relations.rows[link_type]
    numbers = pair_hashes(graph, link_type, untimed, relations.is_one_type) % np.uint64(_NUM_FOLDS)
    for number in range(_NUM_FOLDS):
        held_back = untimed[numbers == number]
        # A pair's reverse is hidden with it, as in the split.
        keys = sorted_distinct((held_back.both_ways() if relations.is_one_type else held_back).keys)
        past = Past(Relations(graph, link_type, {**relations.rows, link_type: rows[~is_among(rows.keys, keys)]}), as_of)
        is_listed = is_held(links.destination_since, as_of)
        if link_type.dst not in run.config.pb.dataset_config.nodes:
            is_listed &= np.diff(past.reverse_links.indptr) > 0
        yield Fold(past, held_back, is_listed)


def validation_folds(run: Run, pasts: Pasts, link_type: EdgeType) -> Iterator[Fold]:
    for period in held_out_periods(run.graph, "val"):
        if period.link_type == link_type:
            yield Fold(
                pasts.at(link_type, period.as_of), period.pairs, is_held(period.links.destination_since, period.as_of)
            )


def examples(run: Run, fold: Fold, most: int, has_direction: bool, random: np.random.Generator) -> Iterator[Examples]:
    """For at most so many sources that have links in the fold, or so many events."""
    task, relations = link_task(run.config.pb), fold.past.relations
    stored = run.graph.links[relations.link_type]
    if stored.is_symmetric and not has_direction:
        fold = replace(fold, links=fold.links.both_ways())
    if task.evaluate_as_of == "link" and fold.links.time is not None:
        # A destination that arrives during the fold is known to its later events.
        fold = replace(fold, is_listed=is_held(stored.destination_since, fold.links.time.max()))
        rows = _event_rows(fold, most, random)
    else:
        rows = _source_rows(fold, most, relations.is_one_type or bool(task.eval_negatives.uri), random)
    for block in blocks(len(rows.sources), fold.past.shape[1]):
        own = slice(*rows.of_link.searchsorted([block.start, block.stop]))
        times = None if rows.times is None else rows.times[block]
        query = _query(fold, rows.sources[block], times, task.repeats == "allow")
        yield Examples(query, pair_keys(rows.of_link[own] - block.start, rows.dst[own]), rows.weights[block])


class _Rows(NamedTuple):
    sources: Array
    times: Array | None
    weights: Array
    of_link: Array  # For each link, its row, ascending.
    dst: Array  # For each link.


def _event_rows(fold: Fold, most: int, random: np.random.Generator) -> _Rows:
    listed = fold.links[fold.is_listed[fold.links.dst]]
    events = listed[np.sort(random.permutation(len(listed))[:most])]
    return _Rows(events.src, events.time, np.ones(len(events)), np.arange(len(events)), events.dst)


def _source_rows(fold: Fold, most: int, compares_sources: bool, random: np.random.Generator) -> _Rows:
    """Where the scores of different sources are compared, those that gain no link are examples too."""
    listed = fold.links[fold.is_listed[fold.links.dst]]
    distinct = listed[np.unique(listed.keys, return_index=True)[1]]
    active, counts = np.unique(distinct.src, return_counts=True)
    chosen = np.sort(random.permutation(len(active))[:most])
    # Metrics average over sources, so one with many links must not count for as many sources.
    sources, weights = active[chosen], np.power(counts[chosen], -0.5)
    links = distinct[is_among(distinct.src, sources)]
    of_link = sources.searchsorted(links.src)
    if compares_sources:
        idle = np.setdiff1d(np.flatnonzero(np.diff(fold.past.links.indptr)), active)
        drawn = random.permutation(idle)[: len(sources)]
        weight = len(idle) / max(len(drawn), 1) * len(sources) / max(len(active), 1)
        sources, weights = np.r_[sources, drawn], np.r_[weights, np.full(len(drawn), weight)]
    return _Rows(sources, None, weights, of_link, links.dst)


def _query(fold: Fold, sources: Array, times: Array | None, allows_repeats: bool) -> Query:
    listable = Listable(fold.is_listed, np.empty(0, np.int64), fold.past.keys("dst"))
    query, struck = Query(sources.astype(np.int32), listable, fold.is_listed, times), [listable.struck]
    if fold.past.relations.is_one_type:
        struck.append(pair_keys(np.arange(len(sources)), sources))
    if not allows_repeats:
        own = fold.past.histories(query)
        struck.append(pair_keys(own.rows, own.dst))
    return replace(query, listable=listable._replace(struck=sorted_distinct(np.concatenate(struck))))
