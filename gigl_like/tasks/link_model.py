"""The model of the built-in link task."""

from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from gigl_like.data.store.config_wrapper import GbmlConfigPbWrapper
from gigl_like.nn import Encoder
from gigl_like.nn.fused import linear
from gigl_like.sampling.batch.batch import Batch

MLP_WIDTH = 64
_OPEN = 2  # The gate starts nearly open.


class LinkModel(nn.Module):
    """The encoder, and a decoder for each supervised edge type.

    With `cosine`, embeddings have unit length. With `gated_cosine` their length is a learned confidence below 1, so
    that two nodes of which nothing is known, and which are thus alike, need not score best. Both are then dot products.
    """

    def __init__(self, config: GbmlConfigPbWrapper, decoder: str) -> None:
        super().__init__()
        self.encoder = Encoder(config)
        self._edge_types, self._is_normalised = config.supervision_edge_types, decoder.endswith("cosine")
        width, is_alone = self.encoder.out_dim, len(self._edge_types) == 1
        self.gate = nn.Linear(width, 1) if decoder == "gated_cosine" else None
        self.decoders = nn.ModuleList(
            _Mlp(width) if decoder == "mlp" else _Dot(width, is_alone) for _ in self._edge_types
        )

    def forward(self, batch: Batch) -> Any:
        """As the encoder's."""
        encoded = self.encoder(batch)
        return tuple(map(self._finish, encoded)) if isinstance(encoded, tuple) else self._finish(encoded)

    def decode(self, src: Tensor, dst: Tensor, edge_type: tuple[str, str, str]) -> Tensor:
        return self.decoders[self._edge_types.index(edge_type)](src, dst)

    def _finish(self, embeddings: Tensor) -> Tensor:
        scaled = F.normalize(embeddings, dim=1) if self._is_normalised else embeddings
        return scaled * (self.gate(embeddings) + _OPEN).sigmoid() if self.gate else scaled


class _Dot(nn.Module):
    """Where there are several edge types, each maps the source its own way first."""

    def __init__(self, width: int, is_alone: bool) -> None:
        super().__init__()
        self.relation = None if is_alone else nn.Parameter(torch.eye(width))

    def forward(self, src: Tensor, dst: Tensor) -> Tensor:
        src = src if self.relation is None else src @ self.relation
        if src.dim() == 3 and src.shape[1] == 1:  # Many products of one row each are slow as matrix products.
            return (src * dst).sum(dim=2)[:, None]
        if src.dim() == dst.dim() == 2 and torch.is_grad_enabled():
            return linear(src, dst)
        return src @ dst.mT


class _Mlp(nn.Module):
    """One hidden layer over both ends and their product."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.src, self.dst = nn.Linear(width, MLP_WIDTH), nn.Linear(width, MLP_WIDTH, bias=False)
        self.product, self.out = nn.Linear(width, MLP_WIDTH, bias=False), nn.Linear(MLP_WIDTH, 1)

    def forward(self, src: Tensor, dst: Tensor) -> Tensor:
        src, dst = src.unsqueeze(-2), dst.unsqueeze(-3)
        return self.out((self.product(src * dst) + self.src(src) + self.dst(dst)).relu()).squeeze(-1)
