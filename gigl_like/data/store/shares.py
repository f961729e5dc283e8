"""Cuts a partition's share out of a store.

Node v, with the edges into it, belongs to partition `v % count`. Nodes keep their numbers, and a share has an empty
list of edges for the others, so the sampler reads it as it reads a whole store. Rows of features and of links are dealt
out by the same rule. The other arrays have a few bytes for each node, and every share has them whole.
"""

import json
import os
import shutil
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from gigl_like.config.config import Config
from gigl_like.data.store.arrays import chunks, create_array, map_array, runs
from gigl_like.runtime import terminal

SHARE = "share.json"  # The whole length of each array whose rows are dealt out, by its path.
_DEALT = ("nodes-*/dense", "edges-*/dense", "edges-*/codes", "edges-*/links/train_*", "edges-*/links/known_[ds]*")
BY_EDGE = ("source", "weight", "time", "row", "is_reversed", "is_link")


@dataclass(frozen=True)
class Held:
    """The partitions whose nodes' features a host writes, out of `count`. Its array has just their rows, in order."""

    parts: range = range(1)
    count: int = 1

    def size(self, total: int) -> int:
        return sum(len(range(part, total, self.count)) for part in self.parts)

    def places(self, nodes: np.ndarray) -> tuple[np.ndarray | slice, np.ndarray]:
        """Which of these nodes are held, and their rows."""
        if len(self.parts) == self.count:
            return slice(None), nodes
        turn, part = np.divmod(nodes, self.count)
        own = np.flatnonzero((part >= self.parts.start) & (part < self.parts.stop))
        return own, turn[own] * len(self.parts) + part[own] - self.parts.start


WHOLE = Held()


@dataclass(frozen=True)
class Share:
    """Consecutive ranks have the same one, so that those of a host share one mapped copy."""

    part: int
    held: Held  # Those of all this host's ranks.

    @classmethod
    def of(cls, config: Config) -> "Share | None":
        """None if this process reads the whole graph."""
        count, size = config.pb.dataset_config.num_partitions, int(os.environ.get("WORLD_SIZE", 1))
        if count > 1 and size == 1:
            terminal.say(f"One process holds all {count} partitions. Start {count} ranks to share them out.")
        if count <= 1 or size == 1:
            return None
        if size % count:
            problem = f"{size} ranks cannot share {count} partitions evenly. Start a multiple of {count} ranks."
            raise config.error("dataset_config.num_partitions", problem)
        rank = int(os.environ["RANK"])
        first = rank - int(os.environ.get("LOCAL_RANK", 0))
        last = first + int(os.environ.get("LOCAL_WORLD_SIZE", 1)) - 1
        return cls(rank * count // size, Held(range(first * count // size, last * count // size + 1), count))


def cut(whole: Path, target: Path, part: int, held: Held) -> None:
    """Of the nodes' features, `whole` has those that are `held`."""
    count = held.count
    dealt = [file for pattern in _DEALT for file in whole.glob(f"{pattern}.npy")]
    skipped = {*dealt, *(file for name in (*BY_EDGE, "indptr") for file in whole.glob(f"edges-*/{name}.npy"))}
    shutil.copytree(
        whole, target, ignore=lambda folder, names: [name for name in names if Path(folder, name) in skipped]
    )
    lengths = {}
    for file in dealt:
        array, name = map_array(file.parent, file.stem), file.relative_to(whole).with_suffix("")
        own, length = array[part::count], len(array)
        if file.parent.name.startswith("nodes-"):
            own, length = array[part - held.parts.start :: len(held.parts)], len(map_array(file.parent, "key"))
        lengths[name.as_posix()] = length
        create_array(target / name.parent, name.name, array.dtype, *own.shape)[:] = own
    for folder in whole.glob("edges-*"):
        _cut_lists(folder, target / folder.name, part, count)
    (target / SHARE).write_text(json.dumps({"part": part, "count": count, "lengths": lengths}), encoding="utf-8")


def _cut_lists(folder: Path, target: Path, part: int, count: int) -> None:
    indptr = map_array(folder, "indptr")
    own = create_array(target, "indptr", np.int64, len(indptr))
    own[part + 1 :: count] = np.diff(indptr)[part::count]
    np.cumsum(own, out=own)
    arrays = {name: map_array(folder, name) for name in BY_EDGE if (folder / f"{name}.npy").exists()}
    copies = {name: create_array(target, name, array.dtype, own[-1]) for name, array in arrays.items()}
    for edges in chunks(int(own[-1])):
        nodes = np.arange(own.searchsorted(edges.start, "right") - 1, own.searchsorted(edges.stop))
        shift = indptr[nodes] - own[nodes]
        _, places = runs(*(own[bounds].clip(edges.start, edges.stop) + shift for bounds in (nodes, nodes + 1)))
        for name, array in arrays.items():
            copies[name][edges] = array[places]
