"""Stock PyG layers, with a sampler of plain torch operations on the device. A unit is an epoch on 8% of the nodes.

Usage: peer_pyg_gpu.py GRAPH_FOLDER (trimmed | bipartite) DEVICE
"""

import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch
import torch.nn.functional as F
from pace import serve  # type: ignore[import-not-found]
from torch import Tensor
from torch_geometric.nn import GraphSAGE

DEVICE = torch.device(sys.argv[3])
X, Y, INDPTR, SOURCE = (
    torch.from_numpy(np.load(Path(sys.argv[1], f"{name}.npy"))).to(DEVICE) for name in ("x", "y", "indptr", "source")
)
PLACES = torch.full((len(X),), -1, device=DEVICE)


def sample(roots: Tensor) -> tuple[Tensor, Tensor, list[int], list[int]]:
    """It draws with replacement from nodes with more neighbours than the fan-out, which is cheaper than our draw."""
    hops, pairs = [roots], []
    PLACES[roots] = torch.arange(len(roots), device=DEVICE)
    for fanout in (15, 10, 5):
        frontier, slot, count = hops[-1], torch.arange(fanout, device=DEVICE), sum(map(len, hops))
        degree = (INDPTR[frontier + 1] - INDPTR[frontier])[:, None]
        drawn = torch.randint(2**31, (len(frontier), fanout), device=DEVICE) % degree.clamp(min=1)
        row, column = (slot < degree).nonzero().t()
        sources = SOURCE[INDPTR[frontier][row] + torch.where(degree > fanout, drawn, slot)[row, column]].long()
        hops.append(sources[PLACES[sources] < 0].unique())
        PLACES[hops[-1]] = torch.arange(count, count + len(hops[-1]), device=DEVICE)
        pairs.append(torch.stack([PLACES[sources], row + count - len(frontier)]))
    PLACES[nodes := torch.cat(hops)] = -1
    return nodes, torch.cat(pairs, dim=1), list(map(len, hops)), [hop_pairs.shape[1] for hop_pairs in pairs]


def epochs(form: str) -> Iterator[None]:
    torch.set_float32_matmul_precision("high" if DEVICE.type == "cuda" else "highest")
    model = GraphSAGE(100, 256, 3, 47).to(DEVICE)
    optimizer = torch.optim.Adam(model.parameters(), fused=True)
    train = torch.randperm(len(X), device=DEVICE)[: int(0.0803 * len(X))]
    while True:
        for roots in train[torch.randperm(len(train), device=DEVICE)].split(1024):
            nodes, edges, node_counts, edge_counts = sample(roots)
            h = X[nodes]
            if form == "trimmed":
                h = model(h, edges, num_sampled_nodes_per_hop=node_counts, num_sampled_edges_per_hop=edge_counts)
            for hops, conv in zip((3, 2, 1), model.convs if form == "bipartite" else ()):
                h = conv((h, h[: sum(node_counts[:hops])]), edges[:, : sum(edge_counts[:hops])])
                h = h.relu() if hops > 1 else h
            optimizer.zero_grad()
            loss = F.cross_entropy(h[: len(roots)], Y[roots])
            loss.backward()
            optimizer.step()
        loss.item()  # Waits for the device.
        yield


if __name__ == "__main__":
    serve(epochs(sys.argv[2]))
