"""Each source's best destinations."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import torch

from gigl_like.config.graph_types import EdgeType
from gigl_like.data.store.arrays import TEST
from gigl_like.data.store.graph import Graph
from gigl_like.inference.scores import Scorer, own_blocks, strike_known, strike_sources
from gigl_like.inference.writer import end_columns
from gigl_like.runtime.ranks import Ranks


def top_k(
    graph: Graph, kind: EdgeType, every: np.ndarray, scorer: Scorer, k: int, allows_repeats: bool, ranks: Ranks
) -> Iterator[dict[str, Any]]:
    """This rank's output columns, a block of `every` source at a time. A score of -inf gets no row."""
    count = len(graph.nodes[kind.dst])
    for block in own_blocks(len(every), count, ranks):
        sources = every[block]
        scores = scorer.rows(sources)
        strike_sources(scores, sources, kind)
        if not allows_repeats:
            strike_known(scores, sources, graph.links[kind].known, TEST)
        best = torch.from_numpy(scores).nan_to_num_(-torch.inf, torch.inf, -torch.inf).topk(min(k, count))
        row, place = np.nonzero(best.values.numpy() > -np.inf)
        ends = end_columns(graph, kind, sources[row], best.indices.numpy()[row, place])
        yield ends | {"rank": (place + 1).astype(np.int32), "score": best.values.numpy()[row, place]}
