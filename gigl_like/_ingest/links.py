"""Writes the targets of each supervised edge type, its known pairs and the user's negatives."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from gigl_like._config.errors import InputError, quote
from gigl_like._config.graph_types import LINK_TASK, EdgeType, link_task
from gigl_like._ingest import splits
from gigl_like._ingest.edge_rows import EdgeRows, read_pairs
from gigl_like._ingest.workspace import Workspace
from gigl_like._store.arrays import ALWAYS, NO_SPLIT, SPLITS, TEST, TRAIN
from gigl_like._store.links import Links, Lists, Pairs

_NO_PAIRS = Pairs(np.empty(0, np.int32), np.empty(0, np.int32))


def first_split(work: Workspace, tables: Mapping[EdgeType, EdgeRows], name: str) -> np.ndarray:
    """By node, the first split in which it has an edge. That is one past test if it has none."""
    found = np.full(work.indexes[name].count, TEST + 1, np.int8)
    for rows, nodes in _ends(tables, name):
        np.minimum.at(found, nodes, rows.known_in)
    return found


def write_links(
    work: Workspace, tables: Mapping[EdgeType, EdgeRows], kind: EdgeType, split: np.ndarray | None
) -> dict[str, Any]:
    """`split` is by row, and None at inference. Returns counts of the rows that are not used."""
    rows, task, sources = tables[kind], link_task(work.config.pb), work.indexes[kind.src].count
    pairs, is_loop = rows.pairs, (rows.pairs.src == rows.pairs.dst) & (kind.src == kind.dst)
    is_symmetric = kind.src == kind.dst and not work.config.pb.shared_config.is_graph_directed
    split = np.full(len(pairs), NO_SPLIT, np.int8) if split is None else split
    counts = {"self_loops": int(is_loop.sum()), "in_no_split": int(((split == NO_SPLIT) & ~is_loop).sum())}
    ways = [pairs[~is_loop], pairs[~is_loop].reversed()][: 1 + is_symmetric]
    known_in = np.tile(np.maximum(split[~is_loop], TRAIN), len(ways))
    known = Lists.of(np.concatenate([each.keys for each in ways]), known_in, sources)
    targets = {name: _ordered(pairs[(split == code) & ~is_loop], code) for code, name in enumerate(SPLITS)}
    hard = _NO_PAIRS
    negatives: dict[str, Pairs] = {}
    if task.hard_negatives.uri and work.has_supervision:
        hard, _, counts["hard_negatives_dropped"] = _read_negatives(work, kind, "hard_negatives", [])
    if task.eval_negatives.uri and work.has_supervision:
        negatives, counts["eval_negatives_dropped"] = _eval_negatives(work, kind, targets)
    hard_lists = Lists.of(hard.keys, np.zeros(len(hard), np.int8), sources)
    Links(targets, known, hard_lists, negatives, *_candidates(work, tables, kind.dst), is_symmetric).save(
        work.layout.links[kind]
    )
    return counts


def _ordered(pairs: Pairs, split: int) -> Pairs:
    if pairs.time is None:
        keys = np.sort(pairs.keys) if split == TRAIN else np.unique(pairs.keys)
        return Pairs((keys >> 32).astype(np.int32), keys.astype(np.int32))
    pairs = pairs[np.lexsort((pairs.keys, pairs.time))]
    return pairs if split == TRAIN else pairs[np.unique(pairs.keys, return_index=True)[1]]


def _candidates(work: Workspace, tables: Mapping[EdgeType, EdgeRows], name: str) -> tuple[np.ndarray, np.ndarray]:
    """A node with no table is known only through its edges, so a held-out or later edge must not reveal it."""
    count = work.indexes[name].count
    if name in work.config.pb.dataset_config.nodes:
        return np.zeros(count, np.int8), work.node_times.get(name, np.full(count, ALWAYS))
    split, created = first_split(work, tables, name), np.full(count, -ALWAYS)
    for rows, nodes in _ends(tables, name):
        times, is_known = rows.times(work, "src", "dst"), rows.known_in == TRAIN
        np.minimum.at(created, nodes[is_known], ALWAYS if times is None else times[is_known])
    return split, np.where(split == TRAIN, created, ALWAYS)


def _ends(tables: Mapping[EdgeType, EdgeRows], name: str) -> list[tuple[EdgeRows, np.ndarray]]:
    return [
        (rows, getattr(rows.pairs, end))
        for kind, rows in tables.items()
        for end in ("src", "dst")
        if getattr(kind, end) == name
    ]


def _eval_negatives(work: Workspace, kind: EdgeType, targets: Mapping[str, Pairs]) -> tuple[dict[str, Pairs], int]:
    column = next(iter(work.split_column), "split")
    pairs, split, dropped = _read_negatives(work, kind, "eval_negatives", [column])
    found = {}
    for code, name in list(enumerate(SPLITS))[1:]:
        own = pairs[split == code]
        found[name] = own[np.argsort(own.keys)]
        if len(targets[name]) and not len(own):
            uri = link_task(work.config.pb).eval_negatives.uri
            raise InputError(f"{uri}: no row has {column} {quote(name)}, and that split has links. Add its negatives.")
    return found, dropped + int((split <= TRAIN).sum())


def _read_negatives(
    work: Workspace, kind: EdgeType, field: str, split_column: list[str]
) -> tuple[Pairs, np.ndarray, int]:
    """The pairs, their splits if there is a column of them, and the number of rows that were dropped."""
    spec = getattr(link_task(work.config.pb), field)
    table = work.open(f"task_metadata.{LINK_TASK}.{field}", spec, names := [spec.src, spec.dst, *split_column])
    table.load(names)
    pairs, is_kept = read_pairs(table, spec, work.indexes[kind.src], work.indexes[kind.dst])
    split = splits.by_column(table, split_column[0])[is_kept] if split_column else np.zeros(len(pairs), np.int8)
    table.drop()
    return pairs, split, len(is_kept) - len(pairs)
