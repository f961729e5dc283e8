"""Assigns rows to splits. Each result is int8: a split's code, or NO_SPLIT."""

import numpy as np

from gigl_like._ingest import values
from gigl_like._ingest.node_index import NodeIndex
from gigl_like._ingest.table import Table
from gigl_like._proto.dataset_pb2 import HashSplit, SplitTable
from gigl_like._store.arrays import NO_SPLIT, TEST, TRAIN, VAL

_NAMES = {
    TRAIN: ("train", "training"),
    VAL: ("val", "valid", "validation", "dev"),
    TEST: ("test", "testing"),
    NO_SPLIT: ("", "na", "n/a", "nan", "null", "none"),
}


def by_hash(hashes: np.ndarray, split: HashSplit) -> np.ndarray:
    # Test comes first, so that changing the share for validation moves nothing into or out of it.
    draw = hashes / 2.0**64
    return np.select([draw < split.test, draw < split.test + split.val], [TEST, VAL], TRAIN).astype(np.int8)


def pair_hashes(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The same for a pair and its reverse. The sum goes through SplitMix64's output function."""
    z = first + second
    z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return z ^ (z >> np.uint64(31))


def by_time(times: np.ndarray, instants: tuple[int, int]) -> np.ndarray:
    return np.searchsorted(instants, times, side="right").astype(np.int8)


def by_column(table: Table, name: str) -> np.ndarray:
    text = f"lower(trim(coalesce({values.category(table, name)}, '')))"
    cases = " ".join(f"WHEN {text} IN {names} THEN {code}" for code, names in _NAMES.items())
    table.refuse(name, f"CASE {cases} END IS NULL", "is not a split", "Write train, val or test, or leave it blank.")
    return table.fetch(f"CASE {cases} END").to_numpy().astype(np.int8)


def by_table(table: Table, spec: SplitTable, index: NodeIndex) -> np.ndarray:
    """By node."""
    table.load([spec.id, spec.column])
    nodes = index.find(table, spec.id)
    table.refuse(spec.id, nodes < 0, f"is not in {index.origin}", "Add the node, or remove the row.")
    found, of_row = np.full(index.count, NO_SPLIT, np.int8), by_column(table, spec.column)
    found[nodes] = of_row
    problem = "differs from the split that another row gives the same id"
    table.refuse(spec.column, found[nodes] != of_row, problem, "Put each node in one split.")
    return found
