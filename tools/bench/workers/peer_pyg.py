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
from torch_geometric.loader import NeighborLoader
from torch_geometric.nn import SAGEConv
from torch_geometric.sampler import NodeSamplerInput
from torch_sparse import SparseTensor  # type: ignore[import-not-found]


def loader() -> Any:
    x, y, indptr, source = (
        torch.from_numpy(np.load(Path(sys.argv[1], f"{name}.npy"))) for name in ("x", "y", "indptr", "source")
    )
    edges = torch.stack([source.long(), torch.repeat_interleave(indptr.diff())])
    return NeighborLoader(Data(x, edges, y=y), [15, 10, 5], batch_size=1024, shuffle=True, is_sorted=True)


def step() -> Iterator[None]:
    model = torch.nn.ModuleList(SAGEConv(*widths) for widths in itertools.pairwise([100, 256, 256, 47]))
    optimizer, batches = torch.optim.Adam(model.parameters()), loader()
    while True:
        for batch in batches:
            x, (source, target) = batch.x, batch.edge_index
            nodes, edges = (np.cumsum(each).tolist() for each in (batch.num_sampled_nodes, batch.num_sampled_edges))
            ptr = torch._convert_indices_from_coo_to_csr(target, nodes[2])
            for hop, conv in zip((2, 1, 0), model):
                shape = (nodes[hop], len(x))
                block = SparseTensor(
                    rowptr=ptr[: shape[0] + 1],
                    col=source[: edges[hop]],
                    sparse_sizes=shape,
                    is_sorted=True,
                    trust_data=True,
                )
                x = conv((x, x[: shape[0]]), block)
                x = x.relu_() if hop else x
            optimizer.zero_grad()
            F.cross_entropy(x, batch.y[: len(x)]).backward()
            optimizer.step()
            yield


def sample() -> Iterator[Any]:
    batches = loader()
    while True:
        for roots in torch.randperm(batches.data.num_nodes).split(1024):
            yield batches.node_sampler.sample_from_nodes(NodeSamplerInput(None, roots))


if __name__ == "__main__":
    serve(globals()[sys.argv[2]]())
