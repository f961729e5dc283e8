"""Keeps the examples that trained a model out of every split that it is later scored on.

An example is known by a 64-bit hash of its type and its original ids, and of its time if it can recur. So the record
holds whatever the order of the rows or the rule of the split. These hashes are part of the model format.
"""

import hashlib
from collections.abc import Iterator

import numpy as np

from gigl_like.config.config import Config
from gigl_like.config.errors import InputError
from gigl_like.config.graph_types import GRAPHS, EdgeType, RootType
from gigl_like.data.store.arrays import chunks, is_among, scratch_array
from gigl_like.data.store.graph import Graph
from gigl_like.data.store.links import Pairs
from gigl_like.pipeline.outputs.model_folder import SavedModel
from gigl_like.pipeline.setup.prepare import graph_of
from gigl_like.runtime import terminal

NONE = np.empty(0, np.uint64)


def of_model(saved: SavedModel, config: Config, device: str) -> np.ndarray:
    """For a model with no record, they are those that its own split takes for training from `config`'s tables."""
    trained, own_split = saved.config.pb, config.copy()
    if saved.trained_examples is not None:
        return saved.trained_examples
    is_supervised = saved.schema.labels or saved.schema.links
    if trained.dataset_config.split == config.pb.dataset_config.split or not is_supervised:
        return NONE
    own_split.pb.dataset_config.split.CopyFrom(trained.dataset_config.split)
    own_split.pb.dataset_config.num_partitions = 1
    own_split.pb.task_metadata.CopyFrom(trained.task_metadata)
    try:
        return of_graph(graph_of(own_split, device, saved, with_supervision=True), config, NONE)
    except InputError:  # These are other tables than the model's: they lack its labels or its split.
        return NONE


def of_graph(graph: Graph, config: Config, earlier: np.ndarray) -> np.ndarray:
    """The ascending hashes of the training split, with the `earlier` ones of a model that it started from."""
    hashes = scratch_array(config.output_dir, np.uint64, len(earlier) + graph.split_size("train"))
    hashes[: len(earlier)] = earlier
    end = len(earlier)
    for part in _training_hashes(graph):
        new = part[~is_among(part, earlier)]
        hashes[end : end + len(new)] = new
        end += len(new)
    hashes[:end].sort()
    return hashes[:end]


def leave_out(trained: np.ndarray, graph: Graph, config: Config, split: str) -> int:
    """Takes the `trained` examples out of a held-out split, in this process. Returns how many there were."""
    if not len(trained):
        return 0
    size = graph.split_size(split)
    for root_type, labels in graph.labels.items():
        rows = labels.splits[split]
        labels.splits[split] = rows[~is_among(_label_hashes(graph, root_type)[rows], trained)]
    for edge_type, links in graph.links.items():
        pairs = links.splits[split]
        links.splits[split] = pairs[~is_among(_pair_hashes(graph, edge_type, pairs, links.is_symmetric), trained)]
    left_out = size - graph.split_size(split)
    if left_out and left_out == size:
        problem = f"the saved model was trained on all {size:,} examples of the {split} split, so none can be scored."
        raise config.error("dataset_config.split", f"{problem} Use its own split, or hold out examples that are new.")
    if left_out:
        terminal.say(
            f"Leaving {left_out:,} of {size:,} {split} examples out, since the saved model was trained on them"
        )
    return left_out


def _training_hashes(graph: Graph) -> Iterator[np.ndarray]:
    for root_type, rows in graph.split("train").items():
        yield _label_hashes(graph, root_type)[rows]
    for edge_type, links in graph.links.items():
        pairs = links.splits["train"]
        for part in chunks(len(pairs), 1 << 20):
            yield _pair_hashes(graph, edge_type, pairs[np.r_[part]], links.is_symmetric)


def _label_hashes(graph: Graph, root_type: RootType) -> np.ndarray:
    """One for each row of the type's labels."""
    if isinstance(root_type, EdgeType):
        return _told_apart(_pair_hashes(graph, root_type, graph.labelled_edges[root_type].pairs, is_symmetric=False))
    if graph.graphs is not None and root_type == GRAPHS:
        return _told_apart(_hash(root_type, graph.graphs.key))
    nodes = graph.nodes[root_type]
    if nodes.examples:
        return _hash(root_type, nodes.key[nodes.examples.node], nodes.examples.time)
    return _hash(root_type, nodes.key)


def _pair_hashes(graph: Graph, edge_type: EdgeType, pairs: Pairs, is_symmetric: bool) -> np.ndarray:
    src, dst = graph.nodes[edge_type.src].key[pairs.src], graph.nodes[edge_type.dst].key[pairs.dst]
    if is_symmetric:
        src, dst = np.minimum(src, dst), np.maximum(src, dst)
    if pairs.time is None:
        return _hash(str(edge_type), src, dst)
    return _hash(str(edge_type), src, dst, pairs.time)


def _told_apart(hashes: np.ndarray) -> np.ndarray:
    """Numbers the copies of a hash, since a column may put parallel edges, or one molecule, in several splits."""
    order = np.argsort(hashes, kind="stable")
    copy_numbers = np.empty(len(hashes), np.int64)
    copy_numbers[order] = np.arange(len(hashes)) - np.searchsorted(hashes[order], hashes[order])
    return _hash("copy", hashes, copy_numbers)


def _hash(name: str, *columns: np.ndarray) -> np.ndarray:
    """Folds each 64-bit column in with SplitMix64's output function."""
    state = np.full(len(columns[0]), int.from_bytes(hashlib.sha256(name.encode()).digest()[:8]), np.uint64)
    for column in columns:
        state = state + column.astype(np.uint64)
        state = (state ^ (state >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
        state = (state ^ (state >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
        state ^= state >> np.uint64(31)
    return state
