"""DGL and GraphBolt on the workload. Usage: peer_dgl.py GRAPH_FOLDER WORK [dgl | graphbolt]"""

import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import dgl
import dgl.graphbolt as gb
import numpy as np
import torch
import torch.nn.functional as F
from dgl.nn import GATConv, HeteroGraphConv, SAGEConv
from pace import serve  # type: ignore[import-not-found]

FANOUTS, BATCH, WIDTHS = [15, 10, 5], 1024, [(100, 256), (256, 256), (256, 47)]
FOLDER = Path(sys.argv[1])
X, Y = (torch.from_numpy(np.load(FOLDER / f"{name}.npy")) for name in ("x", "y"))


def adjacency(dtype: torch.dtype) -> tuple[torch.Tensor, ...]:
    return tuple(torch.from_numpy(np.load(FOLDER / f"{name}.npy")).to(dtype) for name in ("indptr", "source"))


def whole_graph(dtype: torch.dtype = torch.int64) -> Any:
    return dgl.graph(("csc", (*adjacency(dtype), torch.empty(0, dtype=dtype))), num_nodes=len(X), idtype=dtype)


def batches(loader: str, fanouts: list[int], size: int = BATCH, shuffle: bool = True) -> Iterator[tuple[Any, Any, Any]]:
    """Input nodes, roots and blocks, without end."""
    if loader == "graphbolt":
        roots = gb.ItemSampler(
            gb.ItemSet(torch.arange(len(X), dtype=torch.int32), names="seeds"), size, shuffle=shuffle
        )
        # It lists fan-outs from the input layer, as DGL's own sampler does.
        pipe = roots.sample_neighbor(gb.fused_csc_sampling_graph(*adjacency(torch.int32)), fanouts[::-1])
        data_loader = gb.DataLoader(pipe)
        while True:
            yield from ((batch.input_nodes, batch.seeds, batch.blocks) for batch in data_loader)
    sampler = dgl.dataloading.NeighborSampler(fanouts[::-1])
    data_loader = dgl.dataloading.DataLoader(
        whole_graph(), torch.arange(len(X)), sampler, batch_size=size, shuffle=shuffle
    )
    while True:
        yield from data_loader


def sage() -> torch.nn.ModuleList:
    return torch.nn.ModuleList(SAGEConv(*widths, "mean") for widths in WIDTHS)


def forward(model: torch.nn.ModuleList, blocks: list[Any], x: torch.Tensor) -> torch.Tensor:
    for depth, (conv, block) in enumerate(zip(model, blocks)):
        x = conv(block, x.relu_() if depth else x).flatten(1)
    return x


def step(loader: str, model: torch.nn.ModuleList | None = None) -> Iterator[None]:
    model = model or sage()
    optimizer = torch.optim.Adam(model.parameters())
    for inputs, roots, blocks in batches(loader, FANOUTS):
        optimizer.zero_grad()
        F.cross_entropy(forward(model, blocks, X.index_select(0, inputs)), Y[roots.long()]).backward()
        optimizer.step()
        yield


def gat(loader: str) -> Iterator[None]:
    shapes = [(100, 64, 4), (256, 64, 4), (256, 47, 1)]
    return step(loader, torch.nn.ModuleList(GATConv(*shape, allow_zero_in_degree=True) for shape in shapes))


def hetero(_: str) -> Iterator[None]:
    """Even and odd nodes are two types, which makes four edge types."""
    src, dst = whole_graph().edges()
    names, edges = ("even", "odd"), {}
    for a, b in ((0, 0), (0, 1), (1, 0), (1, 1)):
        is_kept = (src % 2 == a) & (dst % 2 == b)
        edges[names[a], f"r{a}{b}", names[b]] = (src[is_kept] // 2, dst[is_kept] // 2)
    graph = dgl.heterograph(edges, dict.fromkeys(names, len(X) // 2)).formats("csc")
    del src, dst, edges
    x, y = {name: X[start::2].contiguous() for start, name in enumerate(names)}, Y[::2]
    model = torch.nn.ModuleList(
        HeteroGraphConv({name: SAGEConv(*widths, "mean") for name in graph.etypes}) for widths in WIDTHS
    )
    optimizer, sampler = torch.optim.Adam(model.parameters()), dgl.dataloading.NeighborSampler([3, 5, 8])
    loader = dgl.dataloading.DataLoader(graph, {"even": torch.arange(len(y))}, sampler, batch_size=BATCH, shuffle=True)
    while True:
        for inputs, roots, blocks in loader:
            h = {name: x[name].index_select(0, nodes) for name, nodes in inputs.items()}
            for depth, (conv, block) in enumerate(zip(model, blocks)):
                h = conv(block, {name: rows.relu_() for name, rows in h.items()} if depth else h)
            optimizer.zero_grad()
            F.cross_entropy(h["even"], y[roots["even"]]).backward()
            optimizer.step()
            yield


def link_batches(loader: str) -> Iterator[tuple[Any, ...]]:
    """Input nodes, blocks, and the rows of 1,024 links and then 1,024 negatives. Targets and reverses are removed."""
    indptr, source = adjacency(torch.int32)
    picked = torch.randint(len(source), (400 * BATCH,))
    if loader == "graphbolt":
        graph = gb.fused_csc_sampling_graph(indptr, source)
        pairs = torch.stack([source[picked], torch.searchsorted(indptr, picked, right=True).int() - 1], dim=1)
        pipe = gb.ItemSampler(gb.ItemSet(pairs, names="seeds"), BATCH).sample_uniform_negative(graph, 1)
        pipe = pipe.sample_neighbor(graph, [10, 10]).transform(
            partial(gb.exclude_seed_edges, include_reverse_edges=True)
        )
        for batch in gb.DataLoader(pipe):
            yield batch.input_nodes, batch.blocks, *batch.compacted_seeds.long().T
        return
    sampler = dgl.dataloading.as_edge_prediction_sampler(
        dgl.dataloading.NeighborSampler([10, 10]),
        exclude="reverse_id",
        reverse_eids=torch.from_numpy(np.load(FOLDER / "reverse.npy")).long(),
        negative_sampler=dgl.dataloading.negative_sampler.Uniform(1),
    )
    for inputs, links, negatives, blocks in dgl.dataloading.DataLoader(
        whole_graph(), picked, sampler, batch_size=BATCH
    ):
        yield inputs, blocks, *map(torch.cat, zip(links.edges(), negatives.edges()))


def link_step(loader: str) -> Iterator[None]:
    model = torch.nn.ModuleList(SAGEConv(width, 256, "mean") for width in (100, 256))
    optimizer, labels = torch.optim.Adam(model.parameters()), (torch.arange(2 * BATCH) < BATCH).float()
    for inputs, blocks, src, dst in link_batches(loader):
        optimizer.zero_grad()
        h = forward(model, blocks, X.index_select(0, inputs))
        F.binary_cross_entropy_with_logits(
            (h.index_select(0, src) * h.index_select(0, dst)).sum(dim=1), labels
        ).backward()
        optimizer.step()
        yield


def sample(loader: str) -> Iterator[Any]:
    return batches(loader, FANOUTS)


def infer_whole(_: str) -> Iterator[None]:
    model, graph = sage().requires_grad_(False), whole_graph(torch.int32)
    while True:
        yield
        forward(model, [graph] * 3, X)


def infer_by_loader(loader: str) -> Iterator[None]:
    """A unit is all three layers of 4,096 nodes, with a new sample for each layer as layer-wise inference needs."""
    model, hidden, samples = sage().requires_grad_(False), torch.randn(len(X), 256), batches(loader, [-1], 4096, False)
    while True:
        yield
        for conv, x, (inputs, _, blocks) in zip(model, (X, hidden, hidden), samples):
            conv(blocks[0], x.index_select(0, inputs)).relu_()


def one_node(_: str) -> Iterator[None]:
    """Its sampler is called directly, which is faster than its loader."""
    model = torch.nn.ModuleList(SAGEConv(*widths, "mean") for widths in WIDTHS[::2]).requires_grad_(False)
    graph, sampler = whole_graph(), dgl.dataloading.NeighborSampler([10, 10])
    while True:
        yield
        inputs, _roots, blocks = sampler.sample_blocks(graph, torch.randint(len(X), (1,)))
        forward(model, blocks, X.index_select(0, inputs)).softmax(dim=1).tolist()


if __name__ == "__main__":
    serve(globals()[sys.argv[2]](sys.argv[3]))
