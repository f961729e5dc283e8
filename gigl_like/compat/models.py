"""The models that GiGL's specs build."""

from collections.abc import Sequence
from enum import Enum
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch_geometric.data import HeteroData
from torch_geometric.nn import GCNConv


class GraphBackend(Enum):
    PYG = "PyG"


class TwoLayerGCN(nn.Module):
    """Dropout is off in eval mode whatever `is_training` says, so predictions are the same each time."""

    graph_backend = GraphBackend.PYG

    def __init__(
        self,
        in_dim: int,
        out_dim: int,
        hid_dim: int = 16,
        is_training: bool = True,
        should_l2_normalize_output: bool = False,
        **kwargs: Any,
    ) -> None:
        super().__init__()
        self.conv1, self.conv2 = (GCNConv(*widths, **kwargs) for widths in ((in_dim, hid_dim), (hid_dim, out_dim)))
        self._dropout, self._has_unit_length = nn.Dropout(0.5 if is_training else 0.0), should_l2_normalize_output

    def forward(self, data: Any) -> Tensor:
        out = self.conv2(self._dropout(self.conv1(data.x, data.edge_index).relu()), data.edge_index)
        return F.normalize(out) if self._has_unit_length else out


class LinkPredictionDecoder(nn.Module):
    """The dot product of each query with each candidate."""

    def forward(self, query_embeddings: Tensor, candidate_embeddings: Tensor) -> Tensor:
        return query_embeddings @ candidate_embeddings.mT


class LinkPredictionGNN(nn.Module):
    graph_backend = GraphBackend.PYG

    def __init__(self, encoder: nn.Module, decoder: nn.Module, tasks: nn.Module | None = None) -> None:
        super().__init__()
        self.encoder, self.decoder, self.tasks = encoder, decoder, tasks

    def forward(self, data: Any, output_node_types: Sequence[str], device: torch.device) -> dict[str, Tensor]:
        if isinstance(data, HeteroData):
            return dict(self.encoder(data=data, output_node_types=output_node_types, device=device))
        return {output_node_types[0]: self.encoder(data=data, device=device)}

    def decode(self, query_embeddings: Tensor, candidate_embeddings: Tensor) -> Tensor:
        scores: Tensor = self.decoder(query_embeddings, candidate_embeddings)
        return scores
