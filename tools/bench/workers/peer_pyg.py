"""PyG in its fastest form: pyg-lib's sampler, and stock convs on one bipartite sparse block for each hop.

Usage: peer_pyg.py GRAPH_FOLDER WORK
"""

import itertools
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from pace import serve  # type: ignore[import-not-found]
from torch_geometric.data import Data
from torch_geometric.loader import LinkNeighborLoader, NeighborLoader
from torch_geometric.nn import SAGEConv
from torch_geometric.sampler import NeighborSampler, NodeSamplerInput
from torch_sparse import SparseTensor  # type: ignore[import-not-found]


def array(name: str) -> torch.Tensor:
    return torch.from_numpy(np.load(Path(sys.argv[1], f"{name}.npy")))


def graph() -> Any:
    edges = torch.stack([array("source").long(), torch.repeat_interleave(array("indptr").diff())])
    return Data(array("x"), edges, y=array("y"))


def loader() -> Any:
    return NeighborLoader(graph(), [15, 10, 5], batch_size=1024, shuffle=True, is_sorted=True)


def forward(model: torch.nn.ModuleList, batch: Any) -> torch.Tensor:
    x, (source, target) = batch.x, batch.edge_index
    nodes, edges = (np.cumsum(by_hop).tolist() for by_hop in (batch.num_sampled_nodes, batch.num_sampled_edges))
    ptr = torch._convert_indices_from_coo_to_csr(target, nodes[-2])
    for hop, conv in zip(reversed(range(len(model))), model):
        shape = (nodes[hop], len(x))
        block = SparseTensor(
            rowptr=ptr[: shape[0] + 1], col=source[: edges[hop]], sparse_sizes=shape, is_sorted=True, trust_data=True
        )
        x = conv((x, x[: shape[0]]), block)
        x = x.relu_() if hop else x
    return x


def step() -> Iterator[None]:
    model = torch.nn.ModuleList(SAGEConv(*widths) for widths in itertools.pairwise([100, 256, 256, 47]))
    optimizer, batches = torch.optim.Adam(model.parameters()), loader()
    while True:
        for batch in batches:
            x = forward(model, batch)
            optimizer.zero_grad()
            F.cross_entropy(x, batch.y[: len(x)]).backward()
            optimizer.step()
            yield


def link_step() -> Iterator[None]:
    """PyG's loader cannot remove a batch's targets, so it is spared that work."""
    model, data = torch.nn.ModuleList(SAGEConv(width, 256) for width in (100, 256)), graph()
    optimizer, labels = torch.optim.Adam(model.parameters()), (torch.arange(2048) < 1024).float()
    links = data.edge_index[:, torch.randint(data.num_edges, (400 * 1024,))]
    for batch in LinkNeighborLoader(data, [10, 10], links, neg_sampling="triplet", batch_size=1024, is_sorted=True):
        h = forward(model, batch)
        src, dst = batch.src_index.repeat(2), torch.cat([batch.dst_pos_index, batch.dst_neg_index])
        optimizer.zero_grad()
        F.binary_cross_entropy_with_logits(
            (h.index_select(0, src) * h.index_select(0, dst)).sum(dim=1), labels
        ).backward()
        optimizer.step()
        yield


def sample() -> Iterator[Any]:
    batches = loader()
    while True:
        for roots in torch.randperm(batches.data.num_nodes).split(1024):
            yield batches.node_sampler.sample_from_nodes(NodeSamplerInput(None, roots))


def sample_past(strategy: str = "uniform") -> Iterator[Any]:
    data, times = graph(), array("label_time")
    data.time = array("time")
    sampler = NeighborSampler(data, [15, 10], time_attr="time", temporal_strategy=strategy)
    while True:
        for roots in torch.randperm(data.num_nodes).split(1024):
            yield sampler.sample_from_nodes(NodeSamplerInput(None, roots, times[roots]))


def sample_recent() -> Iterator[Any]:
    return sample_past("last")


if __name__ == "__main__":
    serve(globals()[sys.argv[2]]())
