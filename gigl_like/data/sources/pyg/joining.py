"""Joins a data set's graphs into one."""

from collections.abc import Collection, Sequence

import torch
from torch import Tensor

from gigl_like.config.errors import InputError
from gigl_like.data.sources.pyg import stores as pyg
from gigl_like.data.sources.pyg.stores import Store, Stores

_GRAPHS = "graphs"


def join(graphs: Sequence[Stores]) -> Stores:
    """PyG's own batching loses what the first graph lacks, and cannot tell k labels of a graph from k graphs'."""
    _place_labels(graphs)
    joined = Stores({}, {}, _join([graph.graphs for graph in graphs], _GRAPHS, (*pyg.GRAPH_INPUTS, *pyg.MASKS, "y")))
    starts = {}
    for name in dict.fromkeys(name for graph in graphs for name in graph.nodes):
        parts = [graph.nodes.get(name) or Store("", 0) for graph in graphs]
        joined.nodes[name] = _join(parts, max(part.title for part in parts), pyg.ON_NODES)
        counts = torch.tensor([part.count for part in parts])
        joined.graph_of[name], starts[name] = torch.repeat_interleave(counts), counts.cumsum(0) - counts
    for edge_type in dict.fromkeys(edge_type for graph in graphs for edge_type in graph.edges):
        parts = [graph.edges.get(edge_type) or Store("", 0) for graph in graphs]
        names = {*pyg.EDGE_INPUTS, *pyg.EDGE_TIMES, "edge_index", "edge_weight"}
        joined.edges[edge_type] = store = _join(parts, max(part.title for part in parts), names)
        if unknown := {edge_type.src, edge_type.dst} - starts.keys():
            raise InputError(f"nothing says how many nodes of type {min(unknown)} there are. Set their num_nodes.")
        offsets = torch.stack([starts[edge_type.src], starts[edge_type.dst]], dim=1)
        offsets = offsets.repeat_interleave(torch.tensor([part.count for part in parts]), dim=0)
        store.attributes["edge_index"] = store.attributes.get("edge_index", offsets) + offsets
    return joined


def has_label_for_each_node(store: Store) -> bool:
    return store.as_tensor("y", store.attributes["y"]).shape[:1] == (store.count,)


def _place_labels(graphs: Sequence[Stores]) -> None:
    """Moves each `y`, and any mask of one value, to its graph, unless every `y` has a row for each node."""
    labelled = [(graph, graph.nodes[pyg.NODE]) for graph in graphs if graph.nodes.keys() == {pyg.NODE}]
    labelled = [(graph, nodes) for graph, nodes in labelled if "y" in nodes.attributes]
    sizes = {nodes.count for _, nodes in labelled}
    if sizes - {1} and all(has_label_for_each_node(nodes) for _, nodes in labelled):
        if len(sizes) == 1 and torch.as_tensor(labelled[0][1].attributes["y"]).dim() == 1:
            raise InputError(
                f"every graph has {min(sizes)} nodes and as many values of y. Give y the shape [1, {min(sizes)}] for "
                f"labels of the graph, or [{min(sizes)}, 1] for labels of its nodes."
            )
        return
    for graph, nodes in labelled:
        graph.graphs.attributes["y"] = nodes.attributes.pop("y")
        for name in nodes.attributes.keys() & pyg.MASKS:
            if name.endswith("_mask") and nodes.as_tensor(name, nodes.attributes[name]).numel() == 1:
                graph.graphs.attributes[name] = nodes.attributes.pop(name)


def _join(parts: Sequence[Store], title: str, read_names: Collection[str]) -> Store:
    """Attributes that are never read keep only their names."""
    joined = Store(title, sum(part.count for part in parts))
    filled = [(number, part) for number, part in enumerate(parts) if part.count]
    for name in dict.fromkeys(name for _, part in filled for name in part.attributes):
        try:
            joined.attributes[name] = _join_attribute(name, filled, title) if name in read_names else None
        except InputError:
            if name not in pyg.LOOSE_NAMES:
                raise
            joined.attributes[name] = None
    return joined


def _join_attribute(name: str, parts: Sequence[tuple[int, Store]], title: str) -> Tensor:
    blocks = {}
    for number, part in parts:
        if name not in part.attributes:
            raise InputError(f"graph {number:,} has no {name}, and others have. Give it to every graph, or to none.")
        if title == _GRAPHS:
            blocks[number] = part.as_tensor(name, part.attributes[name]).reshape(1, -1)
        elif name in pyg.MASKS:
            blocks[number] = part.members(name, part.attributes[name])[:, None]
        else:
            blocks[number] = part.as_rows(name, part.attributes[name])
    first, width = parts[0][0], blocks[parts[0][0]].shape[1]
    for number, block in blocks.items():
        if block.shape[1] != width:
            raise InputError(
                f"{name} has {width:,} values a row in graph {first:,}, and {block.shape[1]:,} in graph {number:,}. "
                "Give it one width."
            )
    joined = torch.cat(list(blocks.values()))
    return joined.flatten().nonzero().flatten() if name.endswith("_idx") else joined
