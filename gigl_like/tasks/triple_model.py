"""The model of knowledge graph completion, and its decoders.

Each decoder turns a question into one vector, so that one matrix product scores all its candidates. A relation and its
inverse have separate vectors. Complex numbers are kept as their real parts followed by their imaginary parts.
"""

import math

import torch
from torch import Tensor, nn

from gigl_like.data.store.config_wrapper import GbmlConfigPbWrapper
from gigl_like.nn import Encoder
from gigl_like.nn.entities import EntityVectors
from gigl_like.nn.fused import linear
from gigl_like.sampling.batch.batch import Batch
from gigl_like.sampling.batch.triple_batch import TripleBatch

_INITIAL_SCALE = 1e-3
_ENCODER_SCALE = 0.1  # At full size, the penalty on its first outputs crushes them before the relations have grown.
_FORGOTTEN = 0.5  # Beside an encoder, the share of a batch's entities that must do without their learned vectors.


class DistMult(nn.Module):
    """Σ h r t."""

    is_complex = False

    def __init__(self, num_relations: int, width: int) -> None:
        super().__init__()
        self.relations = nn.Parameter(torch.randn(num_relations, width) * _INITIAL_SCALE)

    def forward(self, entities: Tensor, relations: Tensor, candidates: Tensor) -> Tensor:
        return linear(self._moved(entities, self.relations.index_select(0, relations)), candidates)

    def _moved(self, entities: Tensor, relations: Tensor) -> Tensor:
        return entities * relations

    def cubes(self, vectors: Tensor) -> Tensor:
        """[rows]: the sum of the cubes of the moduli, which is the N3 penalty."""
        squares = vectors.square()
        if self.is_complex:
            squares = torch.add(*squares.chunk(2, dim=1))
        return (squares * (squares + 1e-20).sqrt()).sum(dim=1)

    def relation_cubes(self) -> Tensor:
        return self.cubes(self.relations)


class ComplEx(DistMult):
    """Re Σ h r conj(t)."""

    is_complex = True

    def _moved(self, entities: Tensor, relations: Tensor) -> Tensor:
        return _complex_product(entities, *relations.chunk(2, dim=1))


class TransE(DistMult):
    """-|h + r - t|²."""

    def forward(self, entities: Tensor, relations: Tensor, candidates: Tensor) -> Tensor:
        moved = self._moved(entities, self.relations.index_select(0, relations))
        # -|m - t|² is the dot product of (2m, -|m|², -1) and (t, 1, |t|²).
        left = [2 * moved, -moved.square().sum(dim=1, keepdim=True), -torch.ones_like(moved[:, :1])]
        right = [candidates, torch.ones_like(candidates[:, :1]), candidates.square().sum(dim=1, keepdim=True)]
        return linear(torch.cat(left, dim=1), torch.cat(right, dim=1))

    def _moved(self, entities: Tensor, relations: Tensor) -> Tensor:
        return entities + relations


class RotatE(TransE):
    """-|h exp(ir) - t|²."""

    is_complex = True

    def __init__(self, num_relations: int, width: int) -> None:
        super().__init__(num_relations, width // 2)
        nn.init.uniform_(self.relations, -math.pi, math.pi)

    def _moved(self, entities: Tensor, relations: Tensor) -> Tensor:
        return _complex_product(entities, relations.cos(), relations.sin())

    def relation_cubes(self) -> Tensor:
        return self.relations.new_zeros(len(self.relations))  # A rotation has no size.


def _complex_product(vectors: Tensor, real: Tensor, imaginary: Tensor) -> Tensor:
    own_real, own_imaginary = vectors.chunk(2, dim=1)
    return torch.cat([own_real * real - own_imaginary * imaginary, own_real * imaginary + own_imaginary * real], dim=1)


DECODERS = {"complex": ComplEx, "distmult": DistMult, "transe": TransE, "rotate": RotatE}


class TripleModel(nn.Module):
    """An entity's embedding is its learned vector, plus the encoder's embedding if the config has a conv.

    Training then forgets some learned vectors in each step, so that the encoder learns to place a new entity alone.
    """

    def __init__(self, config: GbmlConfigPbWrapper, decoder: str) -> None:
        super().__init__()
        model = config.gbml_config_pb.model_config
        if DECODERS[decoder].is_complex and model.out_dim % 2:
            problem = f"{decoder} keeps complex numbers as pairs, so the embeddings' width cannot be {model.out_dim}."
            raise config._config.error("model_config", f"{problem} Give an even hidden_dim or out_dim.")
        self.entities = EntityVectors(config, _INITIAL_SCALE)
        self.encoder = Encoder(config) if model.conv.name else None
        self.decoder = DECODERS[decoder](2 * len(config.relations), model.out_dim)

    def forward(self, batch: Batch) -> Tensor:
        """[entities, out_dim] for a `TripleBatch`, and [roots, out_dim] for a batch of nodes."""
        vectors = self.entities(batch)
        if self.encoder is None:
            return vectors
        if self.training:
            vectors = vectors * (torch.rand_like(vectors[:, :1]) >= _FORGOTTEN)
        if isinstance(batch, TripleBatch):
            by_type = self.encoder.embed_nodes(batch)
            return vectors + _ENCODER_SCALE * torch.cat([by_type[name] for name in batch._data.graph.nodes])
        return vectors + _ENCODER_SCALE * self.encoder(batch)
