"""The usual full-batch GCN script, on the same files as our job. Usage: plain_cora.py DATA_FOLDER"""

import sys

import numpy as np
import pyarrow.parquet as pq
import torch
import torch.nn.functional as F
from torch_geometric.nn import GCN
from torch_geometric.utils import to_undirected

nodes = pq.read_table(f"{sys.argv[1]}/nodes.parquet").sort_by("id")
x, y = torch.tensor(np.stack(nodes["features"].to_numpy())), torch.tensor(nodes["label"].to_numpy()).long()
train, val, test = (torch.tensor(nodes["split"].to_numpy() == name) for name in ("train", "val", "test"))
edges = to_undirected(torch.tensor(np.loadtxt(f"{sys.argv[1]}/edges.csv", np.int64, delimiter=",", skiprows=1).T))
model = GCN(x.shape[1], 16, 2, int(y.max()) + 1, dropout=0.5, cached=True)
optimizer, best = torch.optim.Adam(model.parameters(), 0.01, weight_decay=5e-4), (0.0, 0.0)
for _ in range(200):
    optimizer.zero_grad()
    F.cross_entropy(model.train()(x, edges)[train], y[train]).backward()
    optimizer.step()
    with torch.no_grad():
        is_right = (model.eval()(x, edges).argmax(dim=1) == y).float()
    best = max(best, (float(is_right[val].mean()), float(is_right[test].mean())), key=lambda pair: pair[0])
print(best)
