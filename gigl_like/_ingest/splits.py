"""Assigns the nodes of a supervised type to splits."""

import numpy as np

from gigl_like._ingest import values
from gigl_like._ingest.node_index import NodeIndex
from gigl_like._ingest.table import Table
from gigl_like._proto.dataset_pb2 import HashSplit, SplitTable

# Each is int8 for a node: an index into the store's SPLITS, or NO_SPLIT.
TRAIN, VAL, TEST, NO_SPLIT = 0, 1, 2, -1
_NAMES = {
    TRAIN: ("train", "training"),
    VAL: ("val", "valid", "validation", "dev"),
    TEST: ("test", "testing"),
    NO_SPLIT: ("", "na", "n/a", "nan", "null", "none"),
}


def by_hash(index: NodeIndex, split: HashSplit) -> np.ndarray:
    # Test comes first, so that changing the share for validation moves no node into or out of it.
    draw = index.hashes(f"split {split.seed} ") / 2.0**64
    return np.select([draw < split.test, draw < split.test + split.val], [TEST, VAL], TRAIN).astype(np.int8)


def by_column(table: Table, name: str, node_of_row: np.ndarray, count: int) -> np.ndarray:
    text = f"lower(trim(coalesce({values.category(table, name)}, '')))"
    cases = " ".join(f"WHEN {text} IN {names} THEN {code}" for code, names in _NAMES.items())
    table.refuse(name, f"CASE {cases} END IS NULL", "is not a split", "Write train, val or test, or leave it blank.")
    of_row = table.fetch(f"CASE {cases} END").to_numpy()
    found, is_kept = np.full(count, NO_SPLIT, np.int8), node_of_row >= 0
    found[node_of_row[is_kept]] = of_row[is_kept]
    table.refuse(
        name,
        is_kept & (found[node_of_row] != of_row),
        "differs from the split that another row gives the same id",
        "Put each node in one split.",
    )
    return found


def by_table(table: Table, spec: SplitTable, index: NodeIndex) -> np.ndarray:
    table.load([spec.id, spec.column])
    nodes = index.find(table, spec.id)
    table.refuse(spec.id, nodes < 0, f"is not in {index.origin}", "Add the node, or remove the row.")
    return by_column(table, spec.column, nodes, index.count)
