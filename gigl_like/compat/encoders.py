"""The encoders that GiGL's link spec can name, built of PyG's convs."""

import itertools
from collections.abc import Callable, Mapping, Sequence
from typing import Any, ClassVar

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch_geometric import nn as pyg


class _Homogeneous(nn.Module):
    """A stack of one conv. `conv_kwargs` go to each layer, and the outputs of several heads are averaged."""

    conv: ClassVar[type]
    reads_edges: ClassVar[bool] = True

    def __init__(
        self,
        in_dim: int,
        hid_dim: int,
        out_dim: int,
        conv_kwargs: Mapping[str, Any] | None = None,
        edge_dim: int | None = None,
        num_layers: int = 2,
        activation: Callable[[Tensor], Tensor] = F.relu,
        dropout: float = 0.0,
        should_l2_normalize_embedding_layer_output: bool = False,
    ) -> None:
        super().__init__()
        self._has_edges = bool(self.reads_edges and edge_dim)
        options = dict(conv_kwargs or {})
        if "heads" in options:
            options["concat"] = False
        if self._has_edges:
            options["edge_dim"] = edge_dim
        widths = [in_dim, *[hid_dim] * (num_layers - 1), out_dim]
        self.layers = nn.ModuleList(self._layer(*pair, options) for pair in itertools.pairwise(widths))
        self._activation, self._dropout = activation, nn.Dropout(dropout)
        self._has_unit_length = should_l2_normalize_embedding_layer_output

    def _layer(self, in_dim: int, out_dim: int, options: dict[str, Any]) -> Any:
        return self.conv(in_dim, out_dim, **options)

    def forward(self, data: Any, device: torch.device | None = None) -> Tensor:
        x, edges = data.x, {"edge_attr": data.edge_attr} if self._has_edges else {}
        for number, layer in enumerate(self.layers):
            x = layer(self._dropout(self._activation(x)) if number else x, data.edge_index, **edges)
        return F.normalize(x) if self._has_unit_length else x


class GraphSAGE(_Homogeneous):
    conv, reads_edges = pyg.SAGEConv, False


class GAT(_Homogeneous):
    conv = pyg.GATConv


class GATv2(_Homogeneous):
    conv = pyg.GATv2Conv


class Transformer(_Homogeneous):
    conv = pyg.TransformerConv


class GINE(_Homogeneous):
    """Where edges have no features, it is GIN."""

    def _layer(self, in_dim: int, out_dim: int, options: dict[str, Any]) -> Any:
        conv = pyg.GINEConv if self._has_edges else pyg.GINConv
        return conv(nn.Sequential(nn.Linear(in_dim, out_dim), nn.ReLU(), nn.Linear(out_dim, out_dim)), **options)


class GIN(GINE):
    reads_edges = False


class HGT(nn.Module):
    """PyG puts the names of types in those of weights, where not every name is allowed. So it is given numbers."""

    def __init__(
        self,
        node_type_to_feat_dim_map: Mapping[str, int],
        edge_type_to_feat_dim_map: Mapping[tuple[str, str, str], int],
        hid_dim: int,
        out_dim: int = 128,
        num_layers: int = 2,
        num_heads: int = 2,
        should_l2_normalize_embedding_layer_output: bool = False,
    ) -> None:
        super().__init__()
        self._nodes = nodes = {name: f"n{number}" for number, name in enumerate(node_type_to_feat_dim_map)}
        self._edges = {
            (src, relation, dst): (nodes[src], f"r{number}", nodes[dst])
            for number, (src, relation, dst) in enumerate(edge_type_to_feat_dim_map)
        }
        widths, metadata = node_type_to_feat_dim_map, (list(nodes.values()), list(self._edges.values()))
        self.inputs = nn.ModuleDict({key: nn.Linear(widths[name], hid_dim) for name, key in nodes.items()})
        self.layers = nn.ModuleList(pyg.HGTConv(hid_dim, hid_dim, metadata, num_heads) for _ in range(num_layers))
        self.output, self._has_unit_length = nn.Linear(hid_dim, out_dim), should_l2_normalize_embedding_layer_output

    def forward(
        self, data: Any, output_node_types: Sequence[str], device: torch.device | None = None
    ) -> dict[str, Tensor]:
        states = {key: self.inputs[key](data[name].x).relu() for name, key in self._nodes.items()}
        given, no_edges = data.edge_index_dict, torch.zeros(2, 0, dtype=torch.int64, device=self.output.weight.device)
        edges = {key: given.get(edge_type, no_edges) for edge_type, key in self._edges.items()}
        for layer in self.layers:
            states |= layer(states, edges)  # A type that no edge leads to keeps its state.
        outputs = {name: self.output(states[self._nodes[name]]) for name in output_node_types}
        return {name: F.normalize(output) if self._has_unit_length else output for name, output in outputs.items()}
