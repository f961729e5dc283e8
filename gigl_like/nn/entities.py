"""The learned vectors of a knowledge graph's entities."""

import torch
from torch import Tensor, nn

from gigl_like.data.store.config_wrapper import GbmlConfigPbWrapper
from gigl_like.data.store.schema import FIRST_CODE, UNKNOWN
from gigl_like.sampling.batch.batch import Batch
from gigl_like.sampling.batch.triple_batch import TripleBatch


class EntityVectors(nn.Module):
    """One table for the entities of all types, with features or not. One that has no training triple gets zeros."""

    def __init__(self, config: GbmlConfigPbWrapper, scale: float) -> None:
        super().__init__()
        assert config._graph.triples
        table = nn.Embedding(config._graph.triples.num_codes, config.gbml_config_pb.model_config.out_dim, UNKNOWN)
        nn.init.zeros_(table.weight)
        nn.init.normal_(table.weight[FIRST_CODE:], std=scale)
        self.vectors = nn.ModuleList([table])

    def forward(self, batch: Batch) -> Tensor:
        """For the entities of a `TripleBatch`, or the roots of a batch of nodes."""
        data, triples = batch._data, batch._data.graph.triples
        assert triples
        if isinstance(batch, TripleBatch):
            entities = torch.from_numpy(batch._entities)
        else:
            entities = batch._roots + triples.entities[batch.root_node_type].start
        return self.vectors[0](data.take(triples.code, entities))
