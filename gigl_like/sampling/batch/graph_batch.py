"""The batch that a graph task's spec receives."""

import numpy as np
import torch
from torch import Tensor

from gigl_like.config.graph_types import GRAPHS
from gigl_like.sampling.batch.batch import Batch
from gigl_like.sampling.batch.sample import Sample
from gigl_like.sampling.batch.tensors import GraphTensors


class GraphBatch(Batch):
    """Some whole graphs. `labels` has a row for each.

    In `graph`, nodes are in order of graph, and each type has PyG's `batch` and `ptr`, as its pooling functions expect.
    """

    def __init__(
        self,
        data: GraphTensors,
        rows: np.ndarray,
        labels: Tensor | None,
        seed: int,
        sample: Sample,
        ptr: dict[str, np.ndarray],
    ) -> None:
        super().__init__(data, next(iter(ptr)), torch.tensor(rows), labels, seed, lambda: sample, None, {})
        self._root_type = GRAPHS
        self._ptr = {name: data.send(torch.from_numpy(offsets)) for name, offsets in ptr.items()}
        self._owner = {
            name: data.send(torch.from_numpy(np.repeat(np.arange(len(rows)), np.diff(offsets))))
            for name, offsets in ptr.items()
        }

    @property
    def root_node_indices(self) -> Tensor:
        raise TypeError("a GraphBatch's roots are graphs, not nodes. Pool the nodes by graph.batch")

    @property
    def features(self) -> Tensor:
        """[graphs, graph_feature_dim]: the features of their table, and then any fingerprint."""
        assert self._data.graph.graphs is not None
        return self._data.take(self._data.graph.graphs.attributes.dense, self._rows)

    def _node_fields(self, name: str) -> dict[str, Tensor]:
        return {"batch": self._owner[name], "ptr": self._ptr[name]}

    def _load(self) -> list[Tensor]:
        return [*super()._load(), *self._ptr.values(), *self._owner.values()]
