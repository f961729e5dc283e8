"""Makes a batch of given roots. It decides the instant from which each root sees the graph."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Literal

import numpy as np
import torch
from torch import Tensor

from gigl_like.config.graph_types import RootType
from gigl_like.config.proto.gbml_config_pb2 import Loading
from gigl_like.runtime.ranks import Ranks
from gigl_like.sampling.batch.batch import Batch, ExactEmbeddings
from gigl_like.sampling.batch.tensors import GraphTensors
from gigl_like.sampling.fanouts import Fanouts
from gigl_like.sampling.padded import padded_sample, why_not_padded
from gigl_like.sampling.partitioned import view_of
from gigl_like.sampling.sampler import sample
from gigl_like.sampling.seeds import derive_seed
from gigl_like.sampling.view import View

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
    batch_size: int = 1024

    @property
    def inference_seed(self) -> int:
        return derive_seed(self.seed, "inference")

    @property
    def view(self) -> View:
        return view_of(self.data.graph, self.window, self.fanouts.reads_direction)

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
            has_own = [edges.pairs.time is not None for edges in graph.labelled_edges.values()]
        return graph.now is None or self.as_of is not None or not any(has_own)

    def locate(self, name: str, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray | None]:
        """The roots' nodes, and their own times if they have any. A node that is labelled over time has none."""
        return self.data.graph.nodes[name].locate(rows) if self.has_examples(name) else (rows, None)

    def has_examples(self, root_type: RootType) -> bool:
        """Whether this type's roots are rows as `Labels` has them, and not nodes that are labelled over time."""
        graph = self.data.graph
        if root_type not in graph.schema.with_examples:
            return True
        return self.reads_examples and graph.nodes[str(root_type)].examples is not None

    def batch(
        self,
        name: str,
        rows: np.ndarray,
        label_kind: LabelKind | None,
        seed: int,
        disjoint: bool,
        exact: ExactEmbeddings,
    ) -> Batch:
        """Of nodes, or of a label table's rows. The neighbourhood is drawn on first use."""
        data, (roots, own_times) = self.data, self.locate(name, rows)
        times = self.common_time if own_times is None or self.has_one_time else own_times
        disjoint |= self.reads_examples and data.graph.nodes[name].examples is not None  # A node may repeat.
        nodes = torch.from_numpy(np.array(roots))
        draw = partial(sample, data, self.fanouts, {name: roots}, seed, disjoint, self.view, times)
        is_padded = not disjoint and not why_not_padded(data, self.fanouts, name, len(roots))
        padded = partial(padded_sample, data, self.fanouts, name, nodes, seed) if is_padded else None
        batch = Batch(data, name, nodes, self.labels(name, rows, label_kind), seed, draw, padded, exact)
        batch._rows, batch._are_examples = torch.from_numpy(np.array(rows)), self.has_examples(name)
        return batch

    def labels(self, root_type: RootType, rows: np.ndarray, label_kind: LabelKind | None) -> Tensor | None:
        stored = self.data.graph.labels.get(root_type)
        if label_kind in (None, "none") or stored is None:
            return None
        labels = stored.classes[rows].astype(np.int64) if label_kind == "classes" else stored.numbers[rows]
        return self.data.send(torch.from_numpy(labels).squeeze(1))
