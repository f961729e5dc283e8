"""The batch that an edge task's spec receives."""

from collections.abc import Callable

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from gigl_like.config.graph_types import EdgeType
from gigl_like.sampling.batch.batch import Batch, ExactEmbeddings
from gigl_like.sampling.batch.sample import Sample
from gigl_like.sampling.batch.tensors import GraphTensors


class EdgeBatch(Batch):
    """Some edges of one type, with the neighbourhoods of their ends. `labels` has a row for each edge.

    An edge with a time sees only what is strictly earlier, and so is not in `graph`. One with no time is.

    Attributes:
        edge_type: (source type, relation, destination type).
        dst_indices: int64 [edges]: the destinations' rows among the nodes of their type in `graph`.
    """

    def __init__(
        self,
        data: GraphTensors,
        edge_type: EdgeType,
        rows: np.ndarray,
        labels: Tensor | None,
        seed: int,
        draw: Callable[[], Sample],
        exact: ExactEmbeddings,
        indices: tuple[np.ndarray, np.ndarray],
    ) -> None:
        edges = data.graph.labelled_edges[edge_type]
        super().__init__(data, edge_type.src, torch.from_numpy(edges.pairs.src[rows]), labels, seed, draw, None, exact)
        self.edge_type: tuple[str, str, str] = edge_type
        self._root_type, self._rows, self._edge_type = edge_type, torch.tensor(rows), edge_type
        self._destinations, self._stored = torch.from_numpy(edges.pairs.dst[rows]), torch.from_numpy(edges.row[rows])
        self._src_indices, self.dst_indices = (data.send(torch.from_numpy(places)) for places in indices)

    @property
    def root_node_indices(self) -> Tensor:
        """int64 [edges]: the sources' rows among the nodes of their type in `graph`."""
        return self._src_indices

    @property
    def features(self) -> Tensor:
        """[edges, edge_feature_dims[edge_type]]: their own features. Where `edge_attr` has an age, this has 0."""
        data, edge_type = self._data, self._edge_type
        dense = data.take(data.graph.edges[edge_type].attributes.dense, self._stored)
        return F.pad(dense, (0, data.graph.schema.age_dim(edge_type)))
