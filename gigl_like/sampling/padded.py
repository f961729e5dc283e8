"""Samples with fixed shapes, which the host never waits for.

Each node has `fanout` slots for each edge type, and a slot with no neighbour has weight 0. Nodes that are reached twice
are not merged, so the sample is a tree for each root. Only convs that sum weighted neighbours can read it.
"""

import itertools

import torch
import torch.nn.functional as F
from torch import Tensor

from gigl_like.config.graph_types import EdgeType
from gigl_like.sampling.batch.sample import Neighbours, Sample
from gigl_like.sampling.batch.tensors import GraphTensors
from gigl_like.sampling.fanouts import Fanouts
from gigl_like.sampling.on_device import draw_slots
from gigl_like.sampling.seeds import derive_seed

_MAX_SLOTS = 1 << 22


def why_not_padded(data: GraphTensors, fanouts: Fanouts, name: str, roots: int) -> str | None:
    if data.graph.schema.clock or data.graph.links:
        return "links and times are sampled on the host"
    if any(features.is_text_tuned for features in data.graph.schema.nodes.values()):
        return "text has no fixed length"
    if not data.is_whole:
        return "the graph and its features are not all on a GPU"
    if fanouts.strategy in ("weighted", "ppr") or any(-1 in by_hop for by_hop in fanouts.by_type.values()):
        return "weighted sampling, ppr and a fan-out of -1 have no fixed shape"
    frontier = dict.fromkeys(data.graph.nodes, 0) | {name: roots}
    for hop in range(fanouts.num_hops):
        slots = {edge_type: frontier[edge_type.dst] * by_hop[hop] for edge_type, by_hop in fanouts.by_type.items()}
        frontier = {
            node_type: sum(count for edge_type, count in slots.items() if edge_type.src == node_type)
            for node_type in frontier
        }
        if sum(slots.values()) > _MAX_SLOTS:
            return f"a batch of fixed shape would have over {_MAX_SLOTS:,} neighbours on one hop"
    return None


def padded_sample(data: GraphTensors, fanouts: Fanouts, name: str, roots: Tensor, seed: int) -> Sample:
    graph, roots = data.graph, data.send(roots)
    nodes = {node_type: [roots if node_type == name else roots[:0]] for node_type in graph.nodes}
    counts = {node_type: [len(parts[0])] for node_type, parts in nodes.items()}
    drawn: dict[EdgeType, list[tuple[Tensor, ...]]] = {edge_type: [] for edge_type in graph.edges}
    runs: dict[EdgeType, list[tuple[int, int]]] = {edge_type: [] for edge_type in graph.edges}
    for hop in range(fanouts.num_hops):
        reached = {node_type: [roots[:0]] for node_type in nodes}
        for edge_type, edges in graph.edges.items():
            frontier, fanout = nodes[edge_type.dst][hop], fanouts.by_type[edge_type][hop] if len(edges.source) else 0
            indptr, key = data.table(edges.indptr), data.table(graph.nodes[edge_type.dst].key)
            assert indptr is not None and key is not None
            position, is_real = draw_slots(indptr, key, frontier, fanout, seed ^ derive_seed(edge_type))
            position, is_real = position.flatten(), is_real.flatten()
            weight = is_real.float() if edges.weight is None else data.take(edges.weight, position) * is_real
            first = counts[edge_type.src][hop] + sum(map(len, reached[edge_type.src]))
            col = torch.arange(first, first + len(position), dtype=torch.int32, device=data.device)
            source = data.take(edges.source, position)
            reached[edge_type.src].append(source)
            drawn[edge_type].append((torch.full_like(frontier, fanout), source, col, position, weight))
            runs[edge_type].append((len(frontier), fanout))
        for node_type, parts in reached.items():
            nodes[node_type].append(torch.cat(parts))
            counts[node_type].append(counts[node_type][-1] + len(nodes[node_type][-1]))
    neighbours = {}
    for edge_type, hops in drawn.items():
        sizes, source, col, position, weight = map(torch.cat, zip(*hops))
        ends = tuple(itertools.accumulate(rows * slots for rows, slots in runs[edge_type]))
        ptr = F.pad(sizes.cumsum(0), (1, 0))
        neighbours[edge_type] = Neighbours(ptr, source, col, position, weight, ends, tuple(runs[edge_type]))
    return Sample({node_type: torch.cat(parts) for node_type, parts in nodes.items()}, counts, neighbours)
