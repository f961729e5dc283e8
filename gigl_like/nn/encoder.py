"""The graph neural network that `model_config` describes."""

from collections.abc import Iterator, Mapping
from typing import Any

from torch import Tensor, nn

from gigl_like.config.check import is_lightgcn
from gigl_like.config.graph_types import EdgeType
from gigl_like.config.relations import types_with_many_relations
from gigl_like.data.store.config_wrapper import GbmlConfigPbWrapper
from gigl_like.nn.by_type import ByType
from gigl_like.nn.conv import NodeTensors, Sizes
from gigl_like.nn.inputs import EdgeInputs, NodeInputs, edge_rows
from gigl_like.nn.lightgcn import LightGcnLayer
from gigl_like.nn.lookup import make_conv
from gigl_like.nn.overrides import is_built_in, is_intercepted, is_own_method
from gigl_like.nn.roots import Pairs, Readout
from gigl_like.nn.sharded_vectors import ShardedVectors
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
        if model.residual:
            for name, dim in sizes.nodes.items():
                if dim == sizes.out:
                    skips[name] = nn.Identity()
                elif not self.conv.has_root_weight:  # That is already a linear path for a node's own features.
                    skips[name] = nn.Linear(dim, sizes.out, bias=False)
        self.skips = ByType(skips)

    def forward(self, x: NodeTensors, edge_inputs: ByType, block: Block) -> NodeTensors:
        data, edge_x = block.data, {}
        for edge_type, edges in block.edges.items():
            if edge_type in edge_inputs:
                edge_x[edge_type] = edge_rows(edge_inputs[edge_type], data, edge_type, edges)
        out = self.conv(x, edge_x, block, self.activations)
        for name in out:
            if name in self.skips:
                out[name] = out[name] + self.skips[name](block.own_rows(x[name], name))
        return out


def _make_layers(
    config: GbmlConfigPbWrapper, node_dims: dict[str, int], edge_dims: dict[EdgeType, int], hops: int
) -> list[Layer] | list[LightGcnLayer]:
    if is_lightgcn(config._config):
        return [LightGcnLayer(config, node_dims, depth, hops) for depth in range(1, hops + 1)]
    model, layers = config.gbml_config_pb.model_config, []
    with_relations = types_with_many_relations(config.gbml_config_pb)
    for depth in range(1, hops + 1):
        out = model.out_dim if depth == hops else model.hidden_dim
        layers.append(Layer(config, Sizes(node_dims, edge_dims, out, with_relations), depth == hops))
        node_dims = dict.fromkeys(node_dims, out)
    return layers


class Encoder(nn.Module):
    """Embeds a batch's roots, with one layer for each hop.

    Each layer computes only the nodes that the next one reads. In evaluation and inference, the embeddings are exact
    where the conv allows: they are computed layer by layer from all neighbours. That would go round an override of
    `embed_nodes`, or a hook or a replacement among the inputs and layers, so an encoder with one reads samples.

    Attributes:
        out_dim: The width of an embedding.
        node_inputs: Its `NodeInputs`.
    """

    def __init__(self, config: GbmlConfigPbWrapper) -> None:
        super().__init__()
        model = config.gbml_config_pb.model_config
        self.out_dim, self._hops = model.out_dim, len(config.gbml_config_pb.dataset_config.sampling.num_neighbors)
        self.node_inputs, edges = NodeInputs(config), EdgeInputs(config, _with_direction=model.edge_direction)
        self.edge_inputs = edges.types
        layers = _make_layers(config, self.node_inputs.dims, edges.dims, self._hops)
        self.layers: Any = nn.ModuleList(layers)
        self._was_local, self._classes = layers[0].conv.is_local, {ShardedVectors, *map(type, self._parts())}
        self.pairs = Pairs(config)
        self.readout = Readout(config) if config._schema.graphs else None

    def forward(self, batch: Batch, inputs: Mapping[str, Tensor] | None = None) -> Any:
        """[roots, out_dim], for nodes, edges or graphs. For a `LinkBatch`, a pair: [links, ...] and [candidates, ...].

        `inputs` are read in place of `node_inputs(batch)`, as when some of them are masked.
        """
        if self in batch._exact and not self.training and inputs is None and self._is_as_built():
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

        embeddings = rows(batch.root_node_type, batch._roots)
        if isinstance(batch, EdgeBatch):
            return self.pairs(batch, embeddings, rows(batch.edge_type[2], batch._destinations))
        return embeddings

    def embed_nodes(self, batch: Batch, inputs: Mapping[str, Tensor] | None = None) -> dict[str, Tensor]:
        """[nodes, out_dim] by type, for the first nodes of `batch.graph`: its roots, or all of a `GraphBatch`'s."""
        data, layers = batch._data, list(self.layers)
        can_read_tables = inputs is None and self._runs_built_ins() and all(layer.conv.reads_tables for layer in layers)
        tables = {}
        if can_read_tables:
            tables = {
                name: table for name in data.graph.nodes if (table := self.node_inputs._table(data, name)) is not None
            }
        reads_tables = len(tables) == len(data.graph.nodes)
        if can_read_tables and batch._draw_padded:
            sample, x = batch._draw_padded(), tables
            if not reads_tables:
                x = {name: self.node_inputs._rows(data, name, nodes) for name, nodes in sample.nodes.items()}
        elif reads_tables:
            sample, x = batch._sample(), tables
        else:
            x = self.node_inputs(batch) if inputs is None else dict(inputs)
            sample = batch._closed_sample()
        is_local = self._is_local()
        for depth, layer in enumerate(layers):
            reach = min(len(layers) - 1 - depth, self._hops) if is_local else self._hops
            block = sample.block(data, reach, reads_tables and not depth)
            out = layer(x, self.edge_inputs, block) if block.nodes else {}
            # A type that is not within reach has no rows, and still has edge types that name it.
            some = next(iter((out or x).values()))
            none = some.new_zeros(0, some.shape[1] if out else self.out_dim)
            x = {name: out.get(name, none) for name in x}
        return {name: rows[: sample.counts[name][0]] for name, rows in x.items()}

    def _is_local(self) -> bool:
        """A user's layer or conv that does not say is taken to read as far as the one that it replaced."""
        return all(getattr(getattr(layer, "conv", None), "is_local", self._was_local) for layer in self.layers)

    def _runs_built_ins(self) -> bool:
        """Whether no user's code makes the inputs, or is handed them whole. This is cheap enough for every step."""
        inputs = self.node_inputs
        return (
            is_built_in(inputs)
            and all(map(is_built_in, inputs.types.children()))
            and len(self.layers) == self._hops
            and all(is_built_in(layer) and is_built_in(layer.conv) for layer in self.layers)
        )

    def _is_as_built(self) -> bool:
        """Whether `embed_nodes` runs no user's code, so that a node's embedding cannot depend on its batch."""
        return (
            is_own_method(self.embed_nodes)
            and self._runs_built_ins()
            and all(type(part) in self._classes and not is_intercepted(part) for part in self._parts())
        )

    def _parts(self) -> Iterator[nn.Module]:
        """Without the text encoder, which every path calls in the same way."""
        for module in (self.node_inputs.types, self.edge_inputs, *self.layers):
            yield from module.modules()
