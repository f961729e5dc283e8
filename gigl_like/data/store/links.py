"""What the store keeps for an edge type that is predicted: its targets, and what may be set against them."""

import json
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

import numpy as np

from gigl_like.config.graph_types import EdgeType
from gigl_like.data.store.arrays import SPLITS, TRAIN, map_array, map_if_there, runs, save_array


def pair_keys(src: np.ndarray, dst: np.ndarray) -> np.ndarray:
    """One int64 for each pair, which sorts by source and then destination."""
    return src.astype(np.int64) << 32 | dst


def last_seen(split: str, start: int | None) -> int:
    """The last split whose edges a held-out one sees. `start` is its own, under a time split."""
    return TRAIN if start is None else SPLITS.index(split) - 1


@dataclass(frozen=True)
class Pairs:
    src: np.ndarray  # int32
    dst: np.ndarray
    time: np.ndarray | None = None

    def __len__(self) -> int:
        return len(self.src)

    def __getitem__(self, rows: Any) -> "Pairs":
        return Pairs(self.src[rows], self.dst[rows], None if self.time is None else self.time[rows])

    @property
    def keys(self) -> np.ndarray:
        return pair_keys(self.src, self.dst)

    @property
    def unordered_keys(self) -> np.ndarray:
        """The same for a pair and its reverse."""
        return pair_keys(np.minimum(self.src, self.dst), np.maximum(self.src, self.dst))

    def reversed(self) -> "Pairs":
        return Pairs(self.dst, self.src, self.time)


@dataclass(frozen=True)
class Lists:
    """The distinct destinations of each source, ascending: those of node v are `indptr[v]:indptr[v + 1]`."""

    indptr: np.ndarray  # int64 [sources + 1]
    dst: np.ndarray  # int32
    split: np.ndarray  # int8: the first split in which each pair is known.

    @classmethod
    def of(cls, keys: np.ndarray, split: np.ndarray, num_sources: int) -> "Lists":
        order = np.argsort(split, kind="stable")
        keys, first = np.unique(keys[order], return_index=True)
        indptr = np.searchsorted(keys, np.arange(num_sources + 1) << 32)
        return cls(indptr, keys.astype(np.int32), split[order[first]])


@dataclass(frozen=True)
class Siblings:
    """The stored edges of another type that were made from the same rows of a file as some links."""

    link: np.ndarray  # int64, ascending: the key of each edge's link.
    time: np.ndarray | None  # That link's time.
    # Where the edge is: its destination, and its place among that node's edges. Both hold in any partition's share.
    node: np.ndarray
    offset: np.ndarray

    def of(self, targets: Pairs, indptr: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The places of these links' edges in the store, ascending, and the nodes that they lead into."""
        keys = np.unique(targets.keys)
        _, entries = runs(self.link.searchsorted(keys), self.link.searchsorted(keys, "right"))
        if self.time is not None and targets.time is not None and len(targets):
            entries = entries[self.time[entries] >= targets.time.min()]  # An earlier event of the pair stays.
        nodes = self.node[entries]
        places = indptr[nodes] + self.offset[entries]
        is_here = places < indptr[nodes + 1]  # A share has no edges into the nodes of other partitions.
        return np.unique(places[is_here]), nodes[is_here]


@dataclass(frozen=True)
class Links:
    # Training links are in order of time and then pair, copies included. Held-out ones are distinct, in order of pair.
    splits: dict[str, Pairs]
    known: Lists  # Every edge of the type, both ways if it is symmetric.
    hard_negatives: Lists
    eval_negatives: dict[str, Pairs]  # By held-out split. Empty if the config names none.
    # By held-out split: the keys of those of its links and negatives whose ends an earlier split joins, ascending.
    repeats: dict[str, np.ndarray]
    siblings: dict[EdgeType, Siblings]  # By message type.
    candidate_split: np.ndarray  # int8 [destinations]: the first split in which each node is known.
    created: np.ndarray  # [destinations]: the time from which each can be a negative.
    is_symmetric: bool  # Whether (a, b) and (b, a) are one link.

    def save(self, folder: Path) -> None:
        parts: dict[str, Any] = {"known": self.known, "hard": self.hard_negatives} | self.splits
        parts |= {f"not_{split}": pairs for split, pairs in self.eval_negatives.items()}
        parts |= {f"sibling_{number}": edges for number, edges in enumerate(self.siblings.values())}
        for name, part in parts.items():
            for field, array in vars(part).items():
                if array is not None:
                    save_array(folder, f"{name}_{field}", array)
        for split, keys in self.repeats.items():
            save_array(folder, f"repeats_{split}", keys)
        (folder / "siblings.json").write_text(json.dumps(list(self.siblings)), encoding="utf-8")
        save_array(folder, "candidate_split", self.candidate_split)
        save_array(folder, "created", self.created)
        save_array(folder, "is_symmetric", np.array([self.is_symmetric]))

    @classmethod
    def open(cls, folder: Path) -> "Links":
        def part(part_class: type, name: str) -> Any:
            return part_class(*(map_if_there(folder, f"{name}_{field.name}") for field in fields(part_class)))

        sibling_types = json.loads((folder / "siblings.json").read_bytes())
        has_negatives = map_if_there(folder, "not_test_src") is not None
        return cls(
            {split: part(Pairs, split) for split in SPLITS},
            part(Lists, "known"),
            part(Lists, "hard"),
            {split: part(Pairs, f"not_{split}") for split in SPLITS[1:] if has_negatives},
            {split: map_array(folder, f"repeats_{split}") for split in SPLITS[1:]},
            {EdgeType(*names): part(Siblings, f"sibling_{number}") for number, names in enumerate(sibling_types)},
            map_array(folder, "candidate_split"),
            map_array(folder, "created"),
            bool(map_array(folder, "is_symmetric")[0]),
        )
