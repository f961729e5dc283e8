"""From the embeddings of nodes to those of edges and of graphs."""

import torch
from torch import Tensor, nn

from gigl_like.config.graph_types import GRAPHS, RootType
from gigl_like.data.store.config_wrapper import GbmlConfigPbWrapper
from gigl_like.data.store.graph import Attributes
from gigl_like.nn.by_type import ByType
from gigl_like.nn.conv import NodeTensors
from gigl_like.nn.inputs import Input
from gigl_like.nn.terms import Activation, sum_by
from gigl_like.sampling.batch.edge_batch import EdgeBatch
from gigl_like.sampling.batch.graph_batch import GraphBatch
from gigl_like.sampling.batch.tensors import GraphTensors


class _Join(nn.Module):
    """One linear map, of what the nodes give and of a root's own features."""

    def __init__(self, config: GbmlConfigPbWrapper, owner: RootType, width: int) -> None:
        super().__init__()
        model = config.gbml_config_pb.model_config
        self.inputs = Input(config._schema, owner, 0, model.hidden_dim)
        self.nodes = nn.Linear(width, model.out_dim)
        self.own = nn.Linear(self.inputs.dim, model.out_dim, bias=False) if self.inputs.dim else None

    def forward(self, parts: list[Tensor], data: GraphTensors, attributes: Attributes, rows: Tensor) -> Tensor:
        out = self.nodes(torch.cat(parts, dim=1))
        if not self.own:
            return out
        return out + self.own(self.inputs(data, attributes, rows, data.take(attributes.dense, rows)))


class Pairs(nn.Module):
    """Reads an edge's two ends, their product and its features."""

    def __init__(self, config: GbmlConfigPbWrapper) -> None:
        super().__init__()
        schema, width = config._schema, 3 * config.gbml_config_pb.model_config.out_dim
        self.types = ByType({edge_type: _Join(config, edge_type, width) for edge_type in schema.labelled_edges})

    def forward(self, batch: EdgeBatch, src: Tensor, dst: Tensor) -> Tensor:
        data, edge_type = batch._data, batch._edge_type
        return self.types[edge_type]([src, dst, src * dst], data, data.graph.edges[edge_type].attributes, batch._stored)


class Readout(nn.Module):
    """Pools each type's nodes in each way that `model_config.readout` names. A graph with none gets zeros."""

    def __init__(self, config: GbmlConfigPbWrapper) -> None:
        super().__init__()
        model, names = config.gbml_config_pb.model_config, list(config._schema.nodes)
        self._ways, self._size = list(model.readout), max(config._schema.graph_size, 1)
        self.activations = ByType({name: Activation(model.out_dim, model.norm == "layer") for name in names})
        self.gates = ByType({name: nn.Linear(model.out_dim, 1) for name in names if "attention" in self._ways})
        self.join = _Join(config, GRAPHS, model.out_dim * len(names) * len(self._ways))

    def forward(self, batch: GraphBatch, x: NodeTensors) -> Tensor:
        parts = []
        for name, rows in x.items():
            rows, owner, ptr = self.activations[name](rows).float(), batch._owner[name], batch._ptr[name]
            total = sum_by(rows, owner, len(batch))
            # A sum is in units of the mean training graph, so that it has the scale of a mean.
            pooled = {"sum": total / self._size, "mean": total / ptr.diff().clamp(min=1)[:, None]}
            if name in self.gates:
                scores = self.gates[name](rows).float()
                shares = (scores - torch.segment_reduce(scores.detach(), "max", offsets=ptr, unsafe=True)[owner]).exp()
                # A graph's largest share is 1, so the clamp touches only graphs with no nodes.
                total_share = sum_by(shares, owner, len(batch)).clamp(min=1)
                pooled["attention"] = sum_by(rows * shares, owner, len(batch)) / total_share
            parts += [pooled[way] for way in self._ways]
        assert batch._data.graph.graphs is not None
        return self.join(parts, batch._data, batch._data.graph.graphs.attributes, batch._rows)
