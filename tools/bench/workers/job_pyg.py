"""A whole job in PyG, on bipartite blocks and then the whole graph. Usage: job_pyg.py GRAPH_FOLDER OUTPUT_FOLDER"""

import itertools
import sys
from pathlib import Path

import job_tables  # type: ignore[import-not-found]
import torch
import torch.nn.functional as F
from peer_pyg import forward  # type: ignore[import-not-found]
from torch_geometric.data import Data
from torch_geometric.loader import NeighborLoader
from torch_geometric.nn import SAGEConv
from torch_sparse import SparseTensor  # type: ignore[import-not-found]

tables = job_tables.read(Path(sys.argv[1]))
indptr, source = tables.indptr.long(), tables.source.long()
data = Data(tables.x, torch.stack([source, torch.repeat_interleave(indptr.diff())]), y=tables.y)
convs = torch.nn.ModuleList(SAGEConv(*widths) for widths in itertools.pairwise([100, 256, 256, 47]))
head = job_tables.head()
optimizer = torch.optim.AdamW([*convs.parameters(), *head.parameters()], 0.003)
for batch in NeighborLoader(data, [15, 10, 5], input_nodes=tables.train, batch_size=1024, shuffle=True, is_sorted=True):
    logits = head(forward(convs, batch))
    optimizer.zero_grad()
    F.cross_entropy(logits, batch.y[: len(logits)]).backward()
    optimizer.step()
x, shape = tables.x, (len(tables.x), len(tables.x))
adjacency = SparseTensor(rowptr=indptr, col=source, sparse_sizes=shape, is_sorted=True, trust_data=True)
with torch.no_grad():
    for depth, conv in enumerate(convs):
        x = conv(x.relu_() if depth else x, adjacency)
    job_tables.write(Path(sys.argv[2]), tables.ids, head(x))
