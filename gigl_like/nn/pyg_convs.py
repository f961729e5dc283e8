"""Runs PyG's convs on blocks. There is an adapter for each way that they expect a graph."""

from typing import Any

import torch
import torch.nn.functional as F
import torch_geometric.nn as pyg
from torch import Tensor, nn

from gigl_like.config.components import parameters
from gigl_like.config.graph_types import EdgeType
from gigl_like.nn.by_type import ByType
from gigl_like.nn.conv import Conv, EdgeTensors, NodeTensors, Sizes, activate, default_heads
from gigl_like.sampling.batch.sample import Block

# Set from the data and from model_config, and so not among a conv's `args`.
SUPPLIED = ("in_channels", "out_channels", "channels", "edge_dim", "metadata", "num_relations", "nn")
# These read a node's in-edges and nothing else. Others may read degrees or further hops, as GCNConv and TAGConv do.
_LOCAL = (pyg.GATConv, pyg.GATv2Conv, pyg.TransformerConv, pyg.SAGEConv, pyg.ResGatedGraphConv, pyg.HGTConv)


def adapt(conv: type, args: dict[str, Any], sizes: Sizes) -> Conv:
    if "metadata" in parameters(conv):
        return Typed(conv, args, sizes)
    return PerRelation(conv, args, sizes) if conv in _LOCAL else Stacked(conv, args, sizes)


def _construct(conv: type, args: dict[str, Any], in_channels: Any, out: int, **known: Any) -> Any:
    takes, args = parameters(conv), dict(args)
    if conv in _LOCAL and "heads" in takes:
        args.setdefault("heads", default_heads(out))
    channels = out
    if "concat" in takes and "heads" in takes and args.setdefault("concat", out % args.get("heads", 1) == 0):
        if out % args.get("heads", 1):
            raise ValueError(f"a width of {out} cannot be shared among {args['heads']} heads")
        channels = out // args.get("heads", 1)
    if "nn" in takes:
        width = 2 * in_channels if conv is pyg.EdgeConv else in_channels  # It reads both ends of an edge.
        known["nn"] = nn.Sequential(nn.Linear(width, out), nn.ReLU(), nn.Linear(out, out))
    known |= {"in_channels": in_channels, "channels": in_channels, "out_channels": channels}
    return conv(**{name: value for name, value in known.items() if name in takes} | args)


class PerRelation(Conv):
    """A conv for each edge type, from its sources to its destinations."""

    def __init__(self, conv: type, args: dict[str, Any], sizes: Sizes) -> None:
        super().__init__()
        self.has_root_weight = "root_weight" in parameters(conv) and args.get("root_weight", True)
        self._takes_edge_attr = "edge_dim" in parameters(conv)
        convs = {}
        for edge_type, edge_dim in sizes.edges.items():
            dims: Any = sizes.nodes[edge_type.src]
            own_args = args
            if edge_type.src != edge_type.dst:
                dims = (dims, sizes.nodes[edge_type.dst])
                if "add_self_loops" in parameters(conv):  # They would join the k-th source to the k-th destination.
                    own_args = args | {"add_self_loops": False}
            convs[edge_type] = _construct(conv, own_args, dims, sizes.out, edge_dim=edge_dim or None)
        self.convs = ByType(convs)
        lonely = [name for name in sizes.nodes if not sizes.has_own_relation(name)]
        self.roots = ByType({name: nn.Linear(sizes.nodes[name], sizes.out) for name in lonely})

    def forward(self, x: NodeTensors, edge_x: EdgeTensors, block: Block, activations: ByType) -> NodeTensors:
        own = {name: x[name][: len(nodes)] for name, nodes in block.nodes.items()}
        parts = {name: [self.roots[name](rows)] if name in self.roots else [] for name, rows in own.items()}
        for edge_type, edges in block.edges.items():
            extra = {"edge_attr": edge_x[edge_type]} if self._takes_edge_attr and edge_type in edge_x else {}
            ends = (x[edge_type.src], own[edge_type.dst])
            parts[edge_type.dst].append(self.convs[edge_type](ends, edges.edge_index(), **extra))
        return activate(parts, activations)


class Typed(Conv):
    """A conv that takes a heterogeneous graph, as HGTConv does."""

    def __init__(self, conv: type, args: dict[str, Any], sizes: Sizes) -> None:
        super().__init__()
        self.is_local = conv in _LOCAL
        # PyG joins type names into module names, so it is given plain ones.
        self._names = {name: f"n{index}" for index, name in enumerate(sizes.nodes)}
        self._edge_types = {
            edge_type: (self._names[edge_type.src], f"e{index}", self._names[edge_type.dst])
            for index, edge_type in enumerate(sizes.edges)
        }
        dims = {self._names[name]: dim for name, dim in sizes.nodes.items()}
        self.conv = _construct(conv, args, dims, sizes.out, metadata=(list(dims), list(self._edge_types.values())))
        # A skip within the conv, if it has one, needs equal widths. Without it a node would lose its own features.
        lacking = [
            name for name, dim in sizes.nodes.items() if dim != sizes.out or not sizes.into(name) or not self.is_local
        ]
        self.roots = ByType({name: nn.Linear(sizes.nodes[name], sizes.out) for name in lacking})
        self.has_root_weight = True

    def forward(self, x: NodeTensors, edge_x: EdgeTensors, block: Block, activations: ByType) -> NodeTensors:
        none = torch.zeros(2, 0, dtype=torch.int64, device=block.data.device)
        edges = {
            own: block.edges[edge_type].edge_index() if edge_type in block.edges else none
            for edge_type, own in self._edge_types.items()
        }
        results = self.conv({self._names[name]: rows for name, rows in x.items()}, edges) if edges else {}
        parts = {}
        for name, nodes in block.nodes.items():
            parts[name] = [self.roots[name](x[name][: len(nodes)])] if name in self.roots else []
            if results.get(self._names[name]) is not None:
                parts[name].append(results[self._names[name]][: len(nodes)])
        return activate(parts, activations)


class Stacked(Conv):
    """Any other conv, on the whole sample as one homogeneous graph."""

    is_local = False

    def __init__(self, conv: Any, args: dict[str, Any], sizes: Sizes) -> None:
        super().__init__()
        self._sizes, self._takes = sizes, set(parameters(conv.forward))
        self._edge_dim = sum(sizes.edges.values()) if "edge_dim" in parameters(conv) else 0
        is_mixed = len(sizes.nodes) > 1
        self.inputs = ByType({name: nn.Linear(dim, sizes.out) for name, dim in sizes.nodes.items() if is_mixed})
        dim = sizes.out if is_mixed else next(iter(sizes.nodes.values()))
        known = {"edge_dim": self._edge_dim or None, "num_relations": max(len(sizes.edges), 1)}
        self.conv = _construct(conv, args, dim, sizes.out, **known)
        if getattr(self.conv, "cached", False):
            raise ValueError("cached: true would reuse the first batch's graph for every batch")
        # A trial gives the width of the result, and shows now whether the conv needs arguments that it will not get.
        self.conv.eval()
        with torch.no_grad():
            x, pair, edge_attr = torch.ones(2, dim), torch.tensor([[0, 1], [1, 0]]), torch.ones(2, self._edge_dim)
            width = self._run(x, pair, pair[0] * 0, edge_attr, torch.ones(2)).shape[1]
        self.conv.train()
        self.output = nn.Identity() if width == sizes.out else nn.Linear(width, sizes.out)

    def forward(self, x: NodeTensors, edge_x: EdgeTensors, block: Block, activations: ByType) -> NodeTensors:
        rows = {name: self.inputs[name](x[name]) if name in self.inputs else x[name] for name in block.nodes}
        counts = [len(part) for part in rows.values()]
        first = {name: sum(counts[:index]) for index, name in enumerate(rows)}
        device = block.data.device
        no_edges = torch.zeros(0, 2).long(), torch.zeros(0).long(), torch.zeros(0, self._edge_dim), torch.zeros(0)
        parts = [tuple(part.to(device) for part in no_edges)]
        for number, edge_type in enumerate(self._sizes.edges):
            if edge_type in block.edges and edge_type.src in rows:
                offsets = torch.tensor([first[edge_type.src], first[edge_type.dst]], device=device)
                pairs = block.edges[edge_type].edge_index().t() + offsets
                numbers = torch.full((len(pairs),), number, device=device)
                attributes = self._attributes(edge_type, edge_x, len(pairs), device)
                parts.append((pairs, numbers, attributes, _weights(edge_type, block)))
        pairs, numbers, attributes, weights = map(torch.cat, zip(*parts))
        out = self._run(torch.cat(list(rows.values())), pairs.t().contiguous(), numbers, attributes, weights)
        return activate({name: [part] for name, part in zip(rows, self.output(out).split(counts))}, activations)

    def _attributes(self, edge_type: EdgeType, edge_x: EdgeTensors, count: int, device: torch.device) -> Tensor:
        """Each edge type has columns of its own."""
        if not self._edge_dim or edge_type not in edge_x:
            return torch.zeros(count, self._edge_dim, device=device)
        before = sum(dim for other, dim in self._sizes.edges.items() if other < edge_type)
        return F.pad(edge_x[edge_type], (before, self._edge_dim - before - edge_x[edge_type].shape[1]))

    def _run(self, x: Tensor, edge_index: Tensor, edge_type: Tensor, edge_attr: Tensor, weight: Tensor) -> Tensor:
        offered = {"edge_type": edge_type, "edge_weight": weight} | ({"edge_attr": edge_attr} if self._edge_dim else {})
        return self.conv(x, edge_index, **{name: value for name, value in offered.items() if name in self._takes})


def _weights(edge_type: EdgeType, block: Block) -> Tensor:
    edges, stored = block.edges[edge_type], block.data.graph.edges[edge_type].weight
    if stored is None or edges.position is None:
        return torch.ones(len(edges.col), device=block.data.device)
    return block.data.take(stored, edges.position)
