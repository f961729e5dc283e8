"""The graph neural network that `model_config` describes."""

from collections.abc import Mapping
from typing import Any

from torch import Tensor, nn

from gigl_like.data.store.config_wrapper import GbmlConfigPbWrapper
from gigl_like.nn.by_type import ByType
from gigl_like.nn.conv import NodeTensors, Sizes
from gigl_like.nn.inputs import Input, NodeInputs
from gigl_like.nn.lookup import make_conv
from gigl_like.nn.roots import Pairs, Readout
from gigl_like.nn.terms import Activation
from gigl_like.sampling.batch.batch import Batch
from gigl_like.sampling.batch.edge_batch import EdgeBatch
from gigl_like.sampling.batch.graph_batch import GraphBatch
from gigl_like.sampling.batch.link_batch import LinkBatch
from gigl_like.sampling.batch.sample import Block


class Layer(nn.Module):
    """skip(x) + dropout(relu(norm(conv(x)))). The last layer has no norm, ReLU or dropout."""

    def __init__(self, config: GbmlConfigPbWrapper, sizes: Sizes, is_last: bool) -> None:
        super().__init__()
        model = config.gbml_config_pb.model_config
        self.out_dim = sizes.out
        self.conv = make_conv(config._config, sizes)
        has_norm = model.norm == "layer"
        self.activations = ByType(
            {name: Activation(sizes.out, has_norm, model.dropout) for name in sizes.nodes if not is_last}
        )
        skips: dict[str, nn.Module] = {}
        for name, dim in sizes.nodes.items() if model.residual else ():
            if dim == sizes.out:
                skips[name] = nn.Identity()
            elif not self.conv.has_root_weight:  # A root weight is already a linear path for a node's own features.
                skips[name] = nn.Linear(dim, sizes.out, bias=False)
        self.skips = ByType(skips)

    def forward(self, x: NodeTensors, edge_inputs: ByType, block: Block) -> NodeTensors:
        edge_x = {}
        for kind, edges in block.edges.items():
            if kind in edge_inputs:
                attributes = block.data.graph.edges[kind].attributes
                edge_x[kind] = edge_inputs[kind](block.data, attributes, *edges.features(block.data, kind))
        out = self.conv(x, edge_x, block, self.activations)
        for name in out:
            if name in self.skips:
                out[name] = out[name] + self.skips[name](block.own_rows(x[name], name))
        return out


class Encoder(nn.Module):
    """Embeds a batch's roots, with one layer for each hop.

    Each layer computes only the nodes that the next one reads. In evaluation and inference, the embeddings are exact
    where the conv allows: they are computed layer by layer from all neighbours.

    Attributes:
        out_dim: The width of an embedding.
        node_inputs: Its `NodeInputs`.
    """

    def __init__(self, config: GbmlConfigPbWrapper) -> None:
        super().__init__()
        model, hops = (
            config.gbml_config_pb.model_config,
            len(config.gbml_config_pb.dataset_config.sampling.num_neighbors),
        )
        self.out_dim = model.out_dim
        self.node_inputs = NodeInputs(config)
        edges = {
            kind: Input(config._schema, kind, config._schema.age_dim(kind), model.hidden_dim)
            for kind in config._schema.edges
        }
        self.edge_inputs = ByType({kind: each for kind, each in edges.items() if each.dim})
        self._layers: list[Layer] = []
        dims = self.node_inputs.dims
        for is_last in [False] * (hops - 1) + [True]:
            out = model.out_dim if is_last else model.hidden_dim
            self._layers.append(
                Layer(config, Sizes(dims, {kind: each.dim for kind, each in edges.items()}, out), is_last)
            )
            dims = dict.fromkeys(dims, out)
        self.layers = nn.ModuleList(self._layers)
        self.pairs = Pairs(config)
        self.readout = Readout(config) if config._schema.graphs else None

    def forward(self, batch: Batch, inputs: Mapping[str, Tensor] | None = None) -> Any:
        """[roots, out_dim], for nodes, edges or graphs. For a `LinkBatch`, a pair: [links, ...] and [candidates, ...].

        `inputs` are read in place of `node_inputs(batch)`, as when some of them are masked.
        """
        if self in batch._exact and not self.training and inputs is None:
            return self._look_up(batch)
        if inputs is None:
            batch = batch._unsampled.get(self, batch)
        x = self.embed_nodes(batch, inputs)
        if self.readout and isinstance(batch, GraphBatch):
            return self.readout(batch, x)
        if isinstance(batch, LinkBatch | EdgeBatch):
            src = x[batch.root_node_type].index_select(0, batch.root_node_indices)
            if isinstance(batch, EdgeBatch):
                return self.pairs(batch, src, x[batch.edge_type[2]].index_select(0, batch.dst_indices))
            return src, x[batch.edge_type[2]].index_select(0, batch.candidate_indices)
        return x[batch.root_node_type][: len(batch)]

    def _look_up(self, batch: Batch) -> Tensor:
        def rows(name: str, nodes: Tensor) -> Tensor:
            table = batch._exact[self][name]
            return batch._data.send(table.index_select(0, nodes.to(table.device)))

        found = rows(batch.root_node_type, batch._roots)
        if isinstance(batch, EdgeBatch):
            return self.pairs(batch, found, rows(batch.edge_type[2], batch._destinations))
        return found

    def embed_nodes(self, batch: Batch, inputs: Mapping[str, Tensor] | None = None) -> dict[str, Tensor]:
        """[nodes, out_dim] by type, for the first nodes of `batch.graph`: its roots, or all of a `GraphBatch`'s."""
        data, hops = batch._data, len(self._layers)
        tables = {
            name: table for name in data.graph.nodes if (table := self.node_inputs._table(data, name)) is not None
        }
        reads_tables = self._layers[0].conv.reads_tables and len(tables) == len(data.graph.nodes)
        if inputs is not None:
            x, sample, reads_tables = dict(inputs), batch._closed_sample(), False
        elif batch._draw_padded and self._layers[0].conv.reads_tables:
            sample = batch._draw_padded()
            x = (
                tables
                if reads_tables
                else {name: self.node_inputs._rows(data, name, nodes) for name, nodes in sample.nodes.items()}
            )
        else:
            x = tables if reads_tables else self.node_inputs(batch)
            sample = batch._sample()
        for depth, layer in enumerate(self._layers):
            reach = hops - 1 - depth if layer.conv.is_local else hops
            block = sample.block(data, reach, reads_tables and not depth)
            out = layer(x, self.edge_inputs, block) if block.nodes else {}
            # A type that is not within reach has no rows, and still has edge types that name it.
            none = next(iter((out or x).values())).new_zeros(0, layer.out_dim)
            x = {name: out.get(name, none) for name in x}
        return {name: each[: sample.counts[name][0]] for name, each in x.items()}
