"""Splits the supervised edges, and holds the same pairs out of the tables that repeat them."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from gigl_like._config.graph_types import EdgeType, link_types, message_types
from gigl_like._ingest.edge_rows import EdgeRows
from gigl_like._ingest.workspace import Workspace
from gigl_like._store.arrays import NO_SPLIT, TEST, TRAIN, VAL
from gigl_like._store.links import pair_keys


def split_links(
    work: Workspace, tables: Mapping[EdgeType, EdgeRows]
) -> tuple[dict[EdgeType, np.ndarray], dict[EdgeType, dict[str, Any]]]:
    """Sets `known_in` and `is_held_out` in the tables, and `links` in the schema.

    Returns, by supervised type, each row's split, and what `dataset.json` says of the splitting.
    """
    given = {kind: _given_split(work, tables[kind]) for kind in link_types(work.config.pb)}
    latest = {kind: np.full(len(rows.pairs), NO_SPLIT, np.int8) for kind, rows in tables.items()}
    notes: dict[EdgeType, dict[str, Any]] = {}
    for kind, split in given.items():
        keys = {other: _keys(rows, kind) for other, rows in tables.items() if other.joins(kind)}
        share, trained = (split <= TRAIN).mean() if len(split) else 1, keys[kind][split <= TRAIN]
        mirrors = [other for other in keys if other == kind or _mirrors(tables[other], keys[other], trained, share)]
        # A target with a time is not yet there for its batch, and neither is a copy that has one.
        hidden = [other for other in mirrors if not (tables[kind].spec.time and tables[other].spec.time)]
        work.schema.links[kind] = [each for each, table in message_types(work.config.pb).items() if table in hidden]
        notes[kind] = {"mirrored_by": [str(other) for other in mirrors if other != kind]}
        for other in mirrors:
            if other != kind and tables[kind].spec.time:
                _check_times(work, tables[kind], keys[kind], tables[other], keys[other])
            for code in () if work.splits_by_time else (VAL, TEST):
                follows = np.isin(keys[other], keys[kind][split == code])
                latest[other][follows] = latest[other][follows].clip(min=code)
    found = {kind: np.maximum(split, latest[kind]) for kind, split in given.items()}
    for kind, rows in tables.items():
        rows.is_held_out = latest[kind] > TRAIN
        rows.known_in = np.maximum(rows.known_in, latest[kind])
    return found, {
        kind: notes[kind] | {"moved_to_a_later_split": int((found[kind] != split).sum())}
        for kind, split in given.items()
    }


def _given_split(work: Workspace, rows: EdgeRows) -> np.ndarray:
    found = rows.split(work)
    if rows.kind.src == rows.kind.dst and work.config.pb.dataset_config.split.HasField("hash"):
        found[rows.pairs.src == rows.pairs.dst] = NO_SPLIT
    return found


def _keys(rows: EdgeRows, kind: EdgeType) -> np.ndarray:
    """The same for a pair and its reverse, in any table between the node types of `kind`."""
    src, dst = rows.pairs.src, rows.pairs.dst
    if kind.src == kind.dst:
        return pair_keys(np.minimum(src, dst), np.maximum(src, dst))
    return pair_keys(src, dst) if rows.kind.src == kind.src else pair_keys(dst, src)


def _mirrors(rows: EdgeRows, keys: np.ndarray, trained: np.ndarray, share: float) -> bool:
    """Judged by the training pairs, which are `share` of the supervised ones, so that no held-out pair sways it."""
    if rows.spec.HasField("mirrors_targets"):
        return rows.spec.mirrors_targets
    distinct = np.unique(keys)
    return 2 * int(np.isin(distinct, trained).sum()) > share * len(distinct)


def _check_times(
    work: Workspace, targets: EdgeRows, target_keys: np.ndarray, mirror: EdgeRows, keys: np.ndarray
) -> None:
    """Only its own times hide a copy of a timed link. A table that merely looks like a mirror may well come first."""
    path = f"dataset_config.edges.{list(work.config.pb.dataset_config.edges).index(mirror.spec)}"
    if mirror.pairs.time is None and work.splits_by_time:
        problem = f"{mirror.kind} repeats {targets.kind} without its times, and so would show the future."
        raise work.config.error(path, f"{problem} Set its time, or mirrors_targets: false if it is known beforehand.")
    if (
        mirror.pairs.time is not None
        and targets.pairs.time is not None
        and mirror.spec.mirrors_targets
        and len(target_keys)
    ):
        order = np.lexsort((targets.pairs.time, target_keys))
        first = order[target_keys[order].searchsorted(keys).clip(max=len(order) - 1)]
        is_early = mirror.is_kept.copy()
        is_early[mirror.is_kept] = (target_keys[first] == keys) & (mirror.pairs.time < targets.pairs.time[first])
        problem = f"is before the edge of {targets.kind} that it mirrors"
        mirror.table.refuse(mirror.spec.time, is_early, problem, "Give both the same time, or remove this table.")
