"""The default graph model in plain PyG, on its `DataLoader`. A unit is an epoch, from graphs that are in memory."""

import sys
from collections.abc import Iterator
from pathlib import Path

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch_geometric.data import Batch, Data
from torch_geometric.loader import DataLoader
from torch_geometric.nn import GINEConv, global_add_pool, global_mean_pool

from gigl_like.config.graph_types import GRAPHS
from gigl_like.config.load import checked_config
from gigl_like.data.ingest.cache import prepared_graph
from gigl_like.sampling.whole_graphs import whole_graphs
from tools.bench.workers.pace import serve

WIDTH, LAYERS, DROPOUT, BATCH_SIZE = 128, 3, 0.1, 128


class Model(nn.Module):
    def __init__(self, atom_dim: int, bond_dim: int, size: float) -> None:
        super().__init__()
        self.convs = nn.ModuleList(
            GINEConv(nn.Sequential(nn.Linear(dim, WIDTH), nn.ReLU(), nn.Linear(WIDTH, WIDTH)), edge_dim=bond_dim)
            for dim in [atom_dim] + [WIDTH] * (LAYERS - 1)
        )
        self.norms = nn.ModuleList(nn.LayerNorm(WIDTH) for _ in range(LAYERS))
        self.skip, self.join, self.size = nn.Linear(atom_dim, WIDTH, bias=False), nn.Linear(2 * WIDTH, WIDTH), size
        self.head = nn.Sequential(nn.LayerNorm(WIDTH), nn.GELU(), nn.Dropout(DROPOUT), nn.Linear(WIDTH, 2))

    def forward(self, batch: Batch) -> Tensor:
        x = batch.x
        for depth, (conv, norm) in enumerate(zip(self.convs, self.norms)):
            out, skip = conv(x, batch.edge_index, batch.edge_attr), x if depth else self.skip(x)
            x = norm(out + skip).relu() if depth == LAYERS - 1 else F.dropout(norm(out).relu(), DROPOUT) + skip
        pooled = [global_mean_pool(x, batch.batch), global_add_pool(x, batch.batch) / self.size]
        return self.head(self.join(torch.cat(pooled, dim=1)))


def epochs(config: Path) -> Iterator[None]:
    graph, molecules = prepared_graph(checked_config(config)), []
    (atoms,), (bonds,) = graph.nodes.values(), graph.edges.values()
    assert bonds.row is not None
    for row in graph.split("train")[GRAPHS]:
        sample, _ = whole_graphs(graph, row[None], 1)
        (nodes,), (edges,) = sample.nodes.values(), sample.edges.values()
        assert edges.position is not None
        x, attr = atoms.attributes.dense[nodes.numpy()], bonds.attributes.dense[bonds.row[edges.position.numpy()]]
        y = torch.tensor(graph.labels[GRAPHS].classes[row]).long()
        molecules.append(Data(torch.from_numpy(x), edges.edge_index(), torch.from_numpy(attr), y))
    model = Model(x.shape[1], attr.shape[1], graph.schema.graph_size)
    optimizer = torch.optim.AdamW(model.parameters(), 0.001, fused=True)
    while True:
        yield
        for batch in DataLoader(molecules, BATCH_SIZE, shuffle=True):
            F.cross_entropy(model(batch), batch.y).backward()
            optimizer.step()
            optimizer.zero_grad()


if __name__ == "__main__":
    serve(epochs(Path(sys.argv[1])))
