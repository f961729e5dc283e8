"""Cuts whole small graphs out of the store, as one sample. Every node is a root, so each layer computes them all."""

import numpy as np
import torch

from gigl_like.data.store.arrays import runs
from gigl_like.data.store.graph import Graph
from gigl_like.sampling.batch.sample import Neighbours, Sample


def whole_graphs(graph: Graph, rows: np.ndarray, num_hops: int) -> tuple[Sample, dict[str, np.ndarray]]:
    """The sample, and for each node type the offsets by graph."""
    nodes, offsets, edges = {}, {}, {}
    for name, members in graph.members.items():
        offsets[name], places = runs(members.indptr[rows], members.indptr[rows + 1])
        nodes[name] = members.nodes[places]
    for edge_type, stored in graph.edges.items():
        ptr, position = runs(stored.indptr[nodes[edge_type.dst]], stored.indptr[nodes[edge_type.dst] + 1])
        source = stored.source[position]
        edges_by_graph = np.diff(ptr[offsets[edge_type.dst]])
        col = graph.members[edge_type.src].place[source] + np.repeat(offsets[edge_type.src][:-1], edges_by_graph)
        edges[edge_type] = Neighbours(
            ptr=torch.from_numpy(ptr),
            source=torch.from_numpy(source),
            col=torch.from_numpy(col.astype(np.int32)),
            position=torch.from_numpy(position),
            weight=None if stored.weight is None else torch.from_numpy(stored.weight[position]),
            ends=(len(source),) * num_hops,
        )
    counts = {name: [len(numbers)] * (num_hops + 1) for name, numbers in nodes.items()}
    return Sample({name: torch.from_numpy(numbers) for name, numbers in nodes.items()}, counts, edges), offsets
