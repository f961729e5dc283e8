"""Each source's best destinations among those that it has no edge to."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa
import torch

from gigl_like._config.graph_types import EdgeType
from gigl_like._inference.scores import Scorer, own_blocks, strike_known
from gigl_like._inference.writer import original_ids
from gigl_like._runtime.ranks import Ranks
from gigl_like._store.arrays import TEST
from gigl_like._store.graph import Graph


def top_k(graph: Graph, kind: EdgeType, scorer: Scorer, k: int, ranks: Ranks) -> Iterator[dict[str, Any]]:
    """This rank's output columns, a block of sources at a time. A score of -inf gets no row."""
    count = len(graph.nodes[kind.dst])
    for block in own_blocks(len(graph.nodes[kind.src]), count, ranks):
        sources = np.arange(block.start, block.stop)
        scores = scorer.rows(sources)
        strike_known(scores, sources, graph.links[kind].known, TEST, kind.src == kind.dst)
        best = torch.from_numpy(scores).nan_to_num_(-torch.inf, torch.inf, -torch.inf).topk(min(k, count))
        row, place = np.nonzero(best.values.numpy() > -np.inf)
        columns: dict[str, Any] = {
            "src": _ids(graph, kind, "src", sources[row]),
            "dst": _ids(graph, kind, "dst", best.indices.numpy()[row, place]),
            "rank": (place + 1).astype(np.int32),
            "score": best.values.numpy()[row, place],
        }
        if len(graph.links) > 1:
            names = ("src_node_type", "relation", "dst_node_type")
            columns |= {name: pa.repeat(value, len(row)) for name, value in zip(names, kind)}
        yield columns


def _ids(graph: Graph, kind: EdgeType, end: str, nodes: np.ndarray) -> pa.ChunkedArray:
    """As text if the edge types' ids differ in type, since they share a column."""
    ids = original_ids(graph, getattr(kind, end), nodes)
    is_mixed = len({graph.nodes[getattr(each, end)].ids.type for each in graph.links}) > 1
    return ids.cast(pa.string()) if is_mixed else ids
