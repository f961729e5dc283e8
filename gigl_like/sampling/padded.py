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
    if any(each.is_text_tuned for each in data.graph.schema.nodes.values()):
        return "text has no fixed length"
    if not data.is_whole:
        return "the graph and its features are not all on a GPU"
    if fanouts.strategy == "weighted" or any(-1 in each for each in fanouts.by_type.values()):
        return "weighted sampling and a fan-out of -1 have no fixed shape"
    frontier = dict.fromkeys(data.graph.nodes, 0) | {name: roots}
    for hop in range(fanouts.num_hops):
        slots = {kind: frontier[kind.dst] * each[hop] for kind, each in fanouts.by_type.items()}
        frontier = {each: sum(count for kind, count in slots.items() if kind.src == each) for each in frontier}
        if sum(slots.values()) > _MAX_SLOTS:
            return f"a batch of fixed shape would have over {_MAX_SLOTS:,} neighbours on one hop"
    return None


def padded_sample(data: GraphTensors, fanouts: Fanouts, name: str, roots: Tensor, seed: int) -> Sample:
    graph, roots = data.graph, data.send(roots)
    nodes = {each: [roots if each == name else roots[:0]] for each in graph.nodes}
    counts = {each: [len(found[0])] for each, found in nodes.items()}
    drawn: dict[EdgeType, list[tuple[Tensor, ...]]] = {kind: [] for kind in graph.edges}
    runs: dict[EdgeType, list[tuple[int, int]]] = {kind: [] for kind in graph.edges}
    for hop in range(fanouts.num_hops):
        reached = {each: [roots[:0]] for each in nodes}
        for kind, edges in graph.edges.items():
            frontier, fanout = nodes[kind.dst][hop], fanouts.by_type[kind][hop] if len(edges.source) else 0
            tables = data.table(edges.indptr), data.table(graph.nodes[kind.dst].key)
            assert tables[0] is not None and tables[1] is not None
            position, is_real = (
                each.flatten() for each in draw_slots(tables[0], tables[1], frontier, fanout, seed ^ derive_seed(kind))
            )
            weight = is_real.float() if edges.weight is None else data.take(edges.weight, position) * is_real
            first = counts[kind.src][hop] + sum(map(len, reached[kind.src]))
            col = torch.arange(first, first + len(position), dtype=torch.int32, device=data.device)
            reached[kind.src].append(data.take(edges.source, position))
            drawn[kind].append((torch.full_like(frontier, fanout), reached[kind.src][-1], col, position, weight))
            runs[kind].append((len(frontier), fanout))
        for each, found in reached.items():
            nodes[each].append(torch.cat(found))
            counts[each].append(counts[each][-1] + len(nodes[each][-1]))
    neighbours = {}
    for kind, hops in drawn.items():
        sizes, source, col, position, weight = map(torch.cat, zip(*hops))
        ends = tuple(itertools.accumulate(rows * slots for rows, slots in runs[kind]))
        neighbours[kind] = Neighbours(
            F.pad(sizes.cumsum(0), (1, 0)), source, col, position, weight, ends, tuple(runs[kind])
        )
    return Sample({each: torch.cat(found) for each, found in nodes.items()}, counts, neighbours)
