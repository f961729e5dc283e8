"""A whole job in DGL, on blocks and then the whole graph. Usage: job_dgl.py GRAPH_FOLDER OUTPUT_FOLDER"""

import itertools
import sys
from pathlib import Path
from typing import Any

import dgl
import job_tables  # type: ignore[import-not-found]
import torch
import torch.nn.functional as F
from dgl.nn import SAGEConv

tables = job_tables.read(Path(sys.argv[1]))
convs = torch.nn.ModuleList(SAGEConv(*widths, "mean") for widths in itertools.pairwise([100, 256, 256, 47]))
for layer in convs.modules():
    if isinstance(layer, torch.nn.Linear):
        layer.reset_parameters()  # DGL's larger initial weights leave the head's GELU dead after a few steps.
head = job_tables.head()


def whole_graph(dtype: torch.dtype) -> Any:
    adjacency = (tables.indptr.to(dtype), tables.source.to(dtype), torch.empty(0, dtype=dtype))
    return dgl.graph(("csc", adjacency), num_nodes=len(tables.x), idtype=dtype)


def forward(blocks: list[Any], x: torch.Tensor) -> torch.Tensor:
    for depth, (conv, block) in enumerate(zip(convs, blocks)):
        x = conv(block, x.relu_() if depth else x)
    return head(x)


optimizer = torch.optim.AdamW([*convs.parameters(), *head.parameters()], 0.003)
sampler = dgl.dataloading.NeighborSampler([5, 10, 15])
graph = whole_graph(torch.int64)  # DGL 2.3 crashes on sampled blocks of int32.
for inputs, roots, blocks in dgl.dataloading.DataLoader(graph, tables.train, sampler, batch_size=1024, shuffle=True):
    optimizer.zero_grad()
    F.cross_entropy(forward(blocks, tables.x.index_select(0, inputs)), tables.y[roots.long()]).backward()
    optimizer.step()
with torch.no_grad():
    job_tables.write(Path(sys.argv[2]), tables.ids, forward([whole_graph(torch.int32)] * 3, tables.x))
