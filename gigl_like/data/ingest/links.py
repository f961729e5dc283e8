"""Writes the targets of each supervised edge type, its known pairs and the user's negatives."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from gigl_like.config.errors import InputError, quote
from gigl_like.config.graph_types import LINK_TASK, EdgeType, link_task, message_types
from gigl_like.data.ingest import splits
from gigl_like.data.ingest.edge_rows import EdgeRows, EdgeTables, read_pairs
from gigl_like.data.ingest.link_splits import LinkRows
from gigl_like.data.ingest.workspace import Workspace
from gigl_like.data.store.arrays import ALWAYS, NO_SPLIT, SPLITS, TEST, TRAIN, VAL, map_array
from gigl_like.data.store.links import Links, Lists, Pairs, Siblings

_NO_PAIRS = Pairs(np.empty(0, np.int32), np.empty(0, np.int32))


def first_split(work: Workspace, tables: EdgeTables, name: str) -> np.ndarray:
    """By node, the first split in which it has an edge. That is one past test if it has none."""
    first = np.full(work.indexes[name].count, TEST + 1, np.int8)
    for rows, nodes in _ends(tables, name):
        np.minimum.at(first, nodes, rows.known_in)
    return first


def write_links(work: Workspace, tables: EdgeTables, link_type: EdgeType, decided: LinkRows | None) -> dict[str, Any]:
    """`decided` is None at inference. Returns counts of the rows that are not used."""
    rows, task, sources = tables[link_type], link_task(work.config.pb), work.indexes[link_type.src].count
    decided = decided or LinkRows(np.full(len(rows.pairs), NO_SPLIT, np.int8), np.ones(len(rows.pairs), bool), {})
    is_one_type = link_type.src == link_type.dst
    is_symmetric = is_one_type and not work.config.pb.shared_config.is_graph_directed
    is_pair = (rows.pairs.src != rows.pairs.dst) | (not is_one_type)
    pairs = Pairs(rows.pairs.src, rows.pairs.dst, rows.example_times(work), rows.extras.get("weight"))[is_pair]
    split, is_link = decided.split[is_pair], decided.is_link[is_pair]
    counts = {"self_loops": int((~is_pair).sum()), "in_no_split": int((split == NO_SPLIT).sum())}
    is_hidden = rows.is_held_out | (rows.known_in > TEST)  # The second are after the end of test.
    seen_in = np.where(is_hidden, rows.known_in, decided.split.clip(min=TRAIN))[is_pair]

    def keys_of(is_chosen: np.ndarray | slice) -> np.ndarray:
        chosen = pairs[is_chosen]
        return np.concatenate([chosen.keys, chosen.reversed().keys]) if is_symmetric else chosen.keys

    # A row that is no link is a fair negative in its own split. Only later ones take its pair to be known.
    known = Lists.of(keys_of(slice(None)), np.tile(seen_in + ~is_link, 2 if is_symmetric else 1), sources)
    targets = {
        name: _ordered(pairs[(split == code) & is_link], keeps_copies=code == TRAIN or task.evaluate_as_of == "link")
        for code, name in enumerate(SPLITS)
    }
    hard = _NO_PAIRS
    if task.hard_negatives.uri and work.has_supervision:
        hard, _, counts["hard_negatives_dropped"] = _read_negatives(work, link_type, "hard_negatives", [])
        # Held-out links stay among them: if training spared those, it would have been told of them.
        is_trained = np.isin(hard.keys, keys_of(is_link & (seen_in == TRAIN)))
        hard, counts["hard_negatives_that_are_links"] = hard[~is_trained], int(is_trained.sum())
    negatives: dict[str, Pairs] = {}
    if task.eval_negatives.uri and work.has_supervision:
        # Across time, a pair is a link only in the splits where it has an event.
        link_keys = {
            code: keys_of(is_link & (split == code) if work.splits_by_time else is_link) for code in (VAL, TEST)
        }
        negatives, dropped = _eval_negatives(work, link_type, targets, link_keys)
        counts |= dropped
    repeats = {}
    for code in (VAL, TEST):
        scored = np.union1d(targets[SPLITS[code]].keys, negatives.get(SPLITS[code], _NO_PAIRS).keys)
        earlier = keys_of(seen_in < code) if work.splits_by_time else _NO_PAIRS.keys  # Else copies share a split.
        repeats[SPLITS[code]] = scored[np.isin(scored, earlier)]
    has_source_table = link_type.src in work.config.pb.dataset_config.nodes
    Links(
        targets,
        known,
        Lists.of(hard.keys, np.zeros(len(hard), np.int8), sources),
        negatives,
        repeats,
        _siblings(work, rows, decided.origins),
        *_candidates(work, tables, link_type.dst),
        np.full(sources, ALWAYS) if has_source_table else _held_since(work, tables, link_type.src),
        _held_since(work, tables, link_type.dst),
        is_symmetric,
    ).save(work.layout.links[link_type])
    return counts


def _siblings(work: Workspace, rows: EdgeRows, origins: Mapping[EdgeType, np.ndarray]) -> dict[EdgeType, Siblings]:
    """From the adjacency that is already written, in which `origin` is each edge's row of its own table."""
    siblings = {}
    for message_type, table_type in message_types(work.config.pb).items():
        if table_type not in origins:
            continue
        indptr, own_row = (map_array(work.layout.edges[message_type], name) for name in ("indptr", "origin"))
        link_row = np.where(own_row >= 0, origins[table_type][own_row], -1)
        places = np.flatnonzero(link_row >= 0)
        links = rows.pairs[link_row[places]]
        keys, time = links.keys, links.time
        if rows.edge_type.src == rows.edge_type.dst:  # A batch hides its links' reverses too.
            keys, places = np.concatenate([keys, links.reversed().keys]), np.tile(places, 2)
            time = None if time is None else np.tile(time, 2)
        order = np.argsort(keys, kind="stable")
        nodes = (indptr.searchsorted(places[order], "right") - 1).astype(np.int32)
        time = None if time is None else time[order]
        siblings[message_type] = Siblings(keys[order], time, nodes, places[order] - indptr[nodes])
    return siblings


def _ordered(pairs: Pairs, keeps_copies: bool) -> Pairs:
    """With copies, by time and then pair. Without, the first row of each pair, by pair."""
    pairs = pairs[np.lexsort([key for key in (pairs.weight, pairs.keys, pairs.time) if key is not None])]
    return pairs if keeps_copies else pairs[np.unique(pairs.keys, return_index=True)[1]]


def _candidates(work: Workspace, tables: EdgeTables, name: str) -> tuple[np.ndarray, np.ndarray]:
    """A node with no table is known only through its edges, so a held-out or later edge must not reveal it."""
    count = work.indexes[name].count
    if name in work.config.pb.dataset_config.nodes:
        return np.zeros(count, np.int8), work.node_times.get(name, np.full(count, ALWAYS))
    split, created = first_split(work, tables, name), np.full(count, -ALWAYS)
    for rows, nodes in _ends(tables, name):
        times, is_known = rows.times(work), rows.known_in == TRAIN
        np.minimum.at(created, nodes[is_known], ALWAYS if times is None else times[is_known])
    return split, np.where(split == TRAIN, created, ALWAYS)


def _held_since(work: Workspace, tables: EdgeTables, name: str) -> np.ndarray:
    """By node, the time after which the tables hold it."""
    count = work.indexes[name].count
    if name in work.config.pb.dataset_config.nodes:
        return work.node_times[name] - 1 if name in work.node_times else np.full(count, ALWAYS)
    since = np.full(count, -ALWAYS)
    for rows, nodes in _ends(tables, name):
        times, is_stored = rows.times(work), ~rows.is_held_out
        np.minimum.at(since, nodes[is_stored], ALWAYS if times is None else times[is_stored])
    return since


def _ends(tables: EdgeTables, name: str) -> list[tuple[EdgeRows, np.ndarray]]:
    return [
        (rows, getattr(rows.pairs, end))
        for edge_type, rows in tables.items()
        for end in ("src", "dst")
        if getattr(edge_type, end) == name
    ]


def _eval_negatives(
    work: Workspace, link_type: EdgeType, targets: Mapping[str, Pairs], link_keys: Mapping[int, np.ndarray]
) -> tuple[dict[str, Pairs], dict[str, int]]:
    """By held-out split, its negatives but for those among its `link_keys`; and counts of what was left out."""
    column, uri = next(iter(work.split_column), "split"), link_task(work.config.pb).eval_negatives.uri
    pairs, split, dropped = _read_negatives(work, link_type, "eval_negatives", [column])
    negatives, num_links = {}, 0
    for code, keys in link_keys.items():
        name, listed = SPLITS[code], pairs[split == code]
        if len(targets[name]) and not len(listed):
            raise InputError(f"{uri}: no row has {column} {quote(name)}, and that split has links. Add its negatives.")
        kept = listed[~np.isin(listed.keys, keys)]
        if len(targets[name]) and not len(kept):
            raise InputError(f"{uri}: every {name} pair is a link of {link_type}. List pairs that are not links.")
        negatives[name] = kept[np.argsort(kept.keys)]
        num_links += len(listed) - len(kept)
    dropped += int((split <= TRAIN).sum())
    return negatives, {"eval_negatives_dropped": dropped, "eval_negatives_that_are_links": num_links}


def _read_negatives(
    work: Workspace, link_type: EdgeType, field: str, split_column: list[str]
) -> tuple[Pairs, np.ndarray, int]:
    """The pairs, their splits if there is a column of them, and the number of rows that were dropped."""
    spec = getattr(link_task(work.config.pb), field)
    table = work.open(f"task_metadata.{LINK_TASK}.{field}", spec, names := [spec.src, spec.dst, *split_column])
    table.load(names)
    pairs, is_kept = read_pairs(table, spec, work.indexes[link_type.src], work.indexes[link_type.dst])
    split = splits.by_column(table, split_column[0])[is_kept] if split_column else np.zeros(len(pairs), np.int8)
    table.drop()
    return pairs, split, len(is_kept) - len(pairs)
