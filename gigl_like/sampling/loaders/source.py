"""Makes a batch of given roots. It decides the instant from which each root sees the graph."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Literal

import numpy as np
import torch
from torch import Tensor

from gigl_like.config.graph_types import GRAPHS, EdgeType, RootType
from gigl_like.config.proto.gbml_config_pb2 import Loading
from gigl_like.runtime.ranks import Ranks
from gigl_like.sampling.batch.batch import Batch, ExactEmbeddings
from gigl_like.sampling.batch.edge_batch import EdgeBatch
from gigl_like.sampling.batch.graph_batch import GraphBatch
from gigl_like.sampling.batch.tensors import GraphTensors
from gigl_like.sampling.fanouts import Fanouts
from gigl_like.sampling.padded import padded_sample, why_not_padded
from gigl_like.sampling.partitioned import view_of
from gigl_like.sampling.sampler import sample
from gigl_like.sampling.seeds import derive_seed
from gigl_like.sampling.view import View
from gigl_like.sampling.whole_graphs import whole_graphs

LabelKind = Literal["classes", "numbers", "none"]
Roots = Mapping[RootType, np.ndarray]


@dataclass(frozen=True)
class BatchSource:
    """What every loader of a run shares.

    A root is seen from `as_of` if that is set, or else from its own time, or else from the graph's present.
    """

    data: GraphTensors
    fanouts: Fanouts
    ranks: Ranks
    seed: int
    window: int | None = None
    as_of: int | None = None
    # Whether the roots are the task's examples: a label table's rows, or labelled edges. Otherwise they are nodes.
    reads_examples: bool = True
    loading: Loading = field(default_factory=Loading)

    @property
    def inference_seed(self) -> int:
        return derive_seed(self.seed, "inference")

    @property
    def view(self) -> View:
        return view_of(self.data.graph, self.window)

    @property
    def common_time(self) -> int | None:
        """For roots with no time of their own."""
        return self.data.graph.now if self.as_of is None else self.as_of

    @property
    def has_one_time(self) -> bool:
        """Whether all roots see the graph from the same instant."""
        graph = self.data.graph
        has_own = [self.locate(name, np.empty(0, np.int32))[1] is not None for name in graph.nodes]
        if graph.labelled_edges and self.reads_examples:
            has_own = [each.pairs.time is not None for each in graph.labelled_edges.values()]
        return graph.now is None or self.as_of is not None or not any(has_own)

    def locate(self, name: str, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray | None]:
        """The roots' nodes, and their own times if they have any. A node that is labelled over time has none."""
        graph = self.data.graph
        if name in graph.schema.with_examples and not (self.reads_examples and graph.nodes[name].examples):
            return rows, None
        return graph.nodes[name].locate(rows)

    def nodes_of(self, roots: Roots) -> dict[str, np.ndarray]:
        """The nodes whose embeddings the roots need, ascending."""
        found: dict[str, list[np.ndarray]] = {}
        for kind, rows in roots.items():
            if isinstance(kind, EdgeType):
                pairs = self.data.graph.labelled_edges[kind].pairs[rows]
                found.setdefault(kind.src, []).append(pairs.src)
                found.setdefault(kind.dst, []).append(pairs.dst)
            else:
                found.setdefault(kind, []).append(self.locate(kind, rows)[0])
        return {name: np.unique(np.concatenate(each)) for name, each in found.items()}

    def batch(
        self,
        kind: RootType,
        rows: np.ndarray,
        labels: LabelKind | None,
        seed: int,
        disjoint: bool,
        exact: ExactEmbeddings,
    ) -> Batch:
        """A neighbourhood is drawn on first use."""
        found = self._labels(kind, rows, labels)
        if isinstance(kind, EdgeType):
            return self._edges(kind, rows, found, seed, disjoint, exact)
        if kind == GRAPHS:
            return GraphBatch(self.data, rows, found, seed, *whole_graphs(self.data.graph, rows, self.fanouts.num_hops))
        return self._nodes(kind, rows, found, seed, disjoint, exact)

    def _edges(
        self, kind: EdgeType, rows: np.ndarray, labels: Tensor | None, seed: int, disjoint: bool, exact: ExactEmbeddings
    ) -> EdgeBatch:
        pairs = self.data.graph.labelled_edges[kind].pairs[rows]
        times = self.common_time if pairs.time is None else np.tile(pairs.time, 2)
        roots = (
            {kind.src: np.r_[pairs.src, pairs.dst]}
            if kind.src == kind.dst
            else {kind.src: pairs.src, kind.dst: pairs.dst}
        )
        places = {name: np.arange(len(each)) for name, each in roots.items()}
        for name in () if disjoint or pairs.time is not None else places:
            roots[name], places[name] = np.unique(roots[name], return_inverse=True)
        draw = partial(sample, self.data, self.fanouts, roots, seed, disjoint, self.view, times)
        indices = places[kind.src][: len(rows)], places[kind.dst][-len(rows) :]
        return EdgeBatch(self.data, kind, rows, labels, seed, draw, exact, indices)

    def _nodes(
        self, name: str, rows: np.ndarray, labels: Tensor | None, seed: int, disjoint: bool, exact: ExactEmbeddings
    ) -> Batch:
        data, (roots, own_times) = self.data, self.locate(name, rows)
        times = self.common_time if own_times is None or self.has_one_time else own_times
        disjoint |= self.reads_examples and data.graph.nodes[name].examples is not None  # A node may repeat.
        nodes = torch.from_numpy(np.array(roots))
        draw = partial(sample, data, self.fanouts, {name: roots}, seed, disjoint, self.view, times)
        is_padded = not disjoint and not why_not_padded(data, self.fanouts, name, len(roots))
        padded = partial(padded_sample, data, self.fanouts, name, nodes, seed) if is_padded else None
        batch = Batch(data, name, nodes, labels, seed, draw, padded, exact)
        batch._rows = torch.from_numpy(np.array(rows))
        return batch

    def subset(self, batch: Batch, is_kept: Tensor) -> Batch:
        """Some roots of an inference batch, with their labels."""
        rows = batch._rows[is_kept.cpu()].numpy()
        found = self.batch(batch._root_type, rows, None, self.inference_seed, True, batch._exact)
        found.labels = None if batch.labels is None else batch.labels[is_kept]
        return found

    def _labels(self, name: RootType, rows: np.ndarray, kind: LabelKind | None) -> Tensor | None:
        stored = self.data.graph.labels.get(name)
        if kind in (None, "none") or stored is None:
            return None
        found = stored.classes[rows].astype(np.int64) if kind == "classes" else stored.numbers[rows]
        return self.data.send(torch.from_numpy(found).squeeze(1))
