"""Exact inference: each layer is computed once for every node that the roots depend on, from all its neighbours."""

from collections.abc import Callable, Iterator, Mapping
from functools import partial

import numpy as np
import torch
from torch import Tensor

from gigl_like._loading.loaders import BatchSource, Roots
from gigl_like._sampling.sampler import sample, within_reach
from gigl_like.nn import Encoder, _buffers
from gigl_like.nn._encoder import Layer

# A chunk's nodes and in-edges, together. A conv that makes a vector for each edge gets smaller chunks.
_CHUNK = 1 << 19
_SMALL_CHUNK = 1 << 16


def can_run_layerwise(encoder: Encoder, source: BatchSource) -> bool:
    return all(layer.conv.is_local for layer in encoder._layers) and not source.fanouts.skips_some_hops


class Layerwise:
    """For one set of roots, which may be embedded many times. Ranks share the work, and each ends with all of it."""

    def __init__(self, source: BatchSource, roots: Roots) -> None:
        self._data, self._graph, self._ranks = source.data, source.data.graph, source.ranks
        self._fanouts = source.fanouts.all_neighbours()
        self._needed = [roots]  # The nodes whose inputs are needed, then those for each layer.
        for _ in range(source.fanouts.num_hops):
            self._needed.insert(0, within_reach(self._graph, self._fanouts, self._needed[0]))

    @torch.no_grad()
    def embed(self, encoder: Encoder) -> dict[str, Tensor]:
        """[all nodes, out_dim] on the host, by type. Only the roots' rows are filled."""
        inputs, x = encoder.node_inputs, {}
        for name, nodes in self._needed[0].items():
            table = inputs._table(self._data, name)
            compute = partial(self._inputs, encoder, name)
            x[name] = self._fill(name, nodes, inputs.dims[name], _SMALL_CHUNK, compute) if table is None else table
        for layer, needed in zip(encoder._layers, self._needed[1:]):
            size = _CHUNK if layer.conv.reads_tables and not encoder.edge_inputs._modules else _SMALL_CHUNK
            x = {
                name: self._fill(name, nodes, layer.out_dim, size, partial(self._layer, encoder, layer, x, name))
                for name, nodes in needed.items()
            }
        return x

    def _inputs(self, encoder: Encoder, name: str, nodes: np.ndarray) -> Tensor:
        return encoder.node_inputs._rows(self._data, name, torch.tensor(nodes))

    def _layer(self, encoder: Encoder, layer: Layer, x: Mapping[str, Tensor], name: str, nodes: np.ndarray) -> Tensor:
        drawn = sample(self._graph, self._fanouts, {name: nodes}, seed=0)
        reads_tables = layer.conv.reads_tables and self._data.device.type == "cpu"
        if not reads_tables:
            drawn = drawn.closed()
            x = {each: x[each].index_select(0, rows).to(self._data.device) for each, rows in drawn.nodes.items()}
        return layer(x, encoder.edge_inputs, drawn.block(self._data, 0, reads_tables))[name]

    def _fill(
        self, name: str, nodes: np.ndarray, width: int, size: int, compute: Callable[[np.ndarray], Tensor]
    ) -> Tensor:
        table, ranks = torch.empty(len(self._graph.nodes[name]), width), self._ranks
        chunks = list(self._chunks(name, nodes, size))
        for start in range(0, len(chunks), ranks.size):
            turn = chunks[start : start + ranks.size]
            own = compute(turn[ranks.rank]).to("cpu", table.dtype) if ranks.rank < len(turn) else None
            for rank, chunk in enumerate(turn):
                rows = own.contiguous() if own is not None and rank == ranks.rank else _buffers.empty(len(chunk), width)
                ranks.broadcast(rows, rank)
                table.index_copy_(0, torch.tensor(chunk, dtype=torch.int64), rows)
        return table

    def _chunks(self, name: str, nodes: np.ndarray, size: int) -> Iterator[np.ndarray]:
        cost = np.full(len(nodes), 16)  # A node's own row costs about as much as this many edges.
        for kind, edges in self._graph.edges.items():
            if kind.dst == name:
                cost += edges.indptr[nodes + 1] - edges.indptr[nodes]
        cuts = np.flatnonzero(np.diff(np.cumsum(cost) // size)) + 1
        return (chunk for chunk in np.split(nodes, cuts) if len(chunk))
