"""LightGCN (He et al., 2020): a node's embedding is the mean of its vectors at layers 0 to L.

Each layer sees only what the one before it returned, in a sample as in layer-wise inference. So a hidden layer returns
two vectors side by side for each node: its vector at that layer, and then the sum of its vectors so far.
"""

from typing import Any

import torch
from torch import nn

from gigl_like.data.store.config_wrapper import GbmlConfigPbWrapper
from gigl_like.nn.by_type import ByType
from gigl_like.nn.conv import Conv, EdgeTensors, NodeTensors, Sizes, activate
from gigl_like.nn.fused import fused_linear
from gigl_like.nn.lookup import make_conv
from gigl_like.nn.sum_convs import symmetric_sum
from gigl_like.sampling.batch.sample import Block

_NO_ACTIVATIONS = ByType({})


class LightGcn(Conv):
    """Σ xⱼ / √(dᵢ dⱼ), as PyG's `LGConv`. Each edge type has its own degrees, as in `Gcn`, and no self-loop is added.

    xⱼ is the first `sizes.out` columns of a node's row, or for the types in `sizes.nodes`, a linear map of the row.
    """

    reads_tables = True

    def __init__(self, sizes: Sizes) -> None:
        super().__init__()
        self._width = sizes.out
        self.input_maps = ByType({name: nn.Linear(dim, sizes.out, bias=False) for name, dim in sizes.nodes.items()})

    def forward(self, x: NodeTensors, edge_x: EdgeTensors, block: Block, activations: ByType) -> NodeTensors:
        zeros = torch.zeros(self._width, device=block.data.device)
        # A type that no edge leads to is left with zeros.
        parts = {name: [zeros.expand(len(nodes), -1)] for name, nodes in block.nodes.items()}
        for edge_type in block.edges:
            rows, degrees = x[edge_type.src], (block.in_degree(edge_type), block.source_degree(edge_type))
            # Mapping the sum equals summing the mapped rows, and needs no copy of the table.
            if edge_type.src in self.input_maps:
                matrix = self.input_maps[edge_type.src].weight
            else:
                matrix = torch.eye(self._width, rows.shape[1], device=rows.device)
            term = symmetric_sum(rows, edge_type, block, *degrees)
            parts[edge_type.dst].append(fused_linear([term], matrix, zeros, None))
        return activate(parts, activations)


class LightGcnLayer(nn.Module):
    """Stands in for the encoder's `Layer`. The first reads the nodes' inputs, and the last returns the mean."""

    def __init__(self, config: GbmlConfigPbWrapper, input_dims: dict[str, int], depth: int, num_layers: int) -> None:
        super().__init__()
        width = config.gbml_config_pb.model_config.out_dim
        self._width, self._num_layers, self._is_last = width, num_layers, depth == num_layers
        self.out_dim = width if self._is_last else 2 * width
        mapped_dims = {name: dim for name, dim in input_dims.items() if depth == 1 and _needs_map(config, name, dim)}
        self.conv: Any = make_conv(config._config, Sizes(mapped_dims, {}, width))

    def forward(self, x: NodeTensors, edge_inputs: ByType, block: Block) -> NodeTensors:
        out = {}
        for name, current in self.conv(x, {}, block, _NO_ACTIVATIONS).items():
            own = block.own_rows(x[name], name)
            input_map = self.conv.input_maps.get(name)
            # The last columns are the sum so far. At the first layer they are the whole row, which is layer 0.
            total = current + (input_map(own) if input_map else own[:, -self._width :])
            out[name] = total / (self._num_layers + 1) if self._is_last else torch.cat([current, total], dim=1)
        return out


def _needs_map(config: GbmlConfigPbWrapper, name: str, dim: int) -> bool:
    """Only a learned vector is layer 0 as it is. Fixed inputs of the right width would leave nothing to learn."""
    model = config.gbml_config_pb.model_config
    is_learned = config._schema.nodes[name].identity is not None and model.node_vectors != "spectral"
    return not (is_learned and dim == model.hidden_dim == model.out_dim)
