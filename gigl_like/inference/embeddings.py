"""Collects the embeddings that a link task's scores are made from."""

import numpy as np
import torch
from torch import Tensor

from gigl_like.config.config import Config
from gigl_like.inference.tables import Space
from gigl_like.sampling.loaders.source import BatchSource


def as_link_embeddings(embeddings: Tensor | None) -> Tensor:
    """A float32 copy on the host. The network may reuse its buffers for the next batch."""
    if embeddings is None or embeddings.dim() != 2:
        raise ValueError("a link task's infer_batch must give embeddings of shape [roots, width]")
    return embeddings.to("cpu", torch.float32, copy=True)


class Embeddings:
    """Takes one rank's rows, and then gives every rank all of them, as a table for each node type."""

    def __init__(self, config: Config, source: BatchSource) -> None:
        self._nodes, self._ranks, self._space = source.data.graph.nodes, source.ranks, Space(config)
        self._tables: dict[str, Tensor] = {}

    def add(self, node_type: str, nodes: np.ndarray, embeddings: Tensor | None) -> None:
        rows = as_link_embeddings(embeddings)
        self._table(node_type, rows.shape[1])[torch.tensor(nodes).long()] = rows

    def all_reduce(self) -> dict[str, Tensor]:
        own_widths = {name: table.shape[1] for name, table in self._tables.items()}
        widths = {name: width for part in self._ranks.all_gather_object(own_widths) for name, width in part.items()}
        return {name: self._ranks.all_reduce(self._table(name, width)) for name, width in sorted(widths.items())}

    def _table(self, node_type: str, width: int) -> Tensor:
        if node_type not in self._tables:
            self._tables[node_type] = self._space.empty(len(self._nodes[node_type]), width).zero_()
        return self._tables[node_type]
