"""The ranker's examples: parts of the links, each with a past that does not hold them."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from gigl_like.config.graph_types import EdgeType, link_task
from gigl_like.data.store.arrays import is_among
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
        keys = np.unique((held_back.both_ways() if relations.is_one_type else held_back).keys)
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
    task, past, links = link_task(run.config.pb), fold.past, fold.links
    if run.graph.links[past.relations.link_type].is_symmetric and not has_direction:
        links = links.both_ways()
    since, times = run.graph.links[past.relations.link_type].destination_since, None
    is_by_event = task.evaluate_as_of == "link" and links.time is not None
    if is_by_event:  # A destination that arrives during the fold is known to its later events.
        fold = replace(fold, is_listed=is_held(since, links.time.max()))  # type: ignore[union-attr]
    links = links[fold.is_listed[links.dst]]
    if is_by_event:
        links = links[np.sort(random.permutation(len(links))[:most])]
        sources, times, row_of, weights = links.src, links.time, np.arange(len(links)), np.ones(len(links))
    else:
        links = links[np.unique(links.keys, return_index=True)[1]]
        active, counts = np.unique(links.src, return_counts=True)
        chosen = np.sort(random.permutation(len(active))[:most])
        # Metrics average over sources, so one with many links must not count for as many sources.
        sources, weights = active[chosen], np.power(counts[chosen], -0.5)
        links = links[is_among(links.src, sources)]
        row_of = sources.searchsorted(links.src)
        if past.relations.is_one_type or task.eval_negatives.uri:
            # The scores of different sources are then compared, so those that gain no link are examples too.
            idle = np.setdiff1d(np.flatnonzero(np.diff(past.links.indptr)), active)
            drawn = random.permutation(idle)[: len(sources)]
            weight = len(idle) / max(len(drawn), 1) * len(sources) / max(len(active), 1)
            sources, weights = np.r_[sources, drawn], np.r_[weights, np.full(len(drawn), weight)]
    for block in blocks(len(sources), past.shape[1]):
        own = slice(*row_of.searchsorted([block.start, block.stop]))
        query = _query(fold, sources[block], None if times is None else times[block], task.repeats == "allow")
        yield Examples(query, pair_keys(row_of[own] - block.start, links.dst[own]), weights[block])


def _query(fold: Fold, sources: Array, times: Array | None, allows_repeats: bool) -> Query:
    listable = Listable(fold.is_listed, np.empty(0, np.int64), fold.past.keys("dst"))
    query, struck = Query(sources.astype(np.int32), listable, fold.is_listed, times), [listable.struck]
    if fold.past.relations.is_one_type:
        struck.append(pair_keys(np.arange(len(sources)), sources))
    if not allows_repeats:
        own = fold.past.histories(query)
        struck.append(pair_keys(own.rows, own.dst))
    return replace(query, listable=listable._replace(struck=np.unique(np.concatenate(struck))))
