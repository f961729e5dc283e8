"""Tells whether the order of the two ends in an edge table's rows means anything."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gigl_like.config.graph_types import EdgeType
from gigl_like.data.store.graph import Graph
from gigl_like.sampling.partitioned import view_of

_NODES, _FANOUT = 2000, 10
_NEARLY_ALL = 0.98


def has_direction(graph: Graph, edge_type: EdgeType) -> bool:
    """Not if the rows list the smaller id first, or the larger, as a self-join does. That would leak the ids' order."""
    is_reversed, stored = graph.edges[edge_type].is_reversed, graph.nodes[edge_type.dst]
    if is_reversed is None:
        return False
    nodes = np.arange(0, len(stored), len(stored) // _NODES + 1, dtype=np.int32)
    times = None if graph.now is None else np.full(len(nodes), graph.now)
    drawn = view_of(graph, reads_direction=True).draw(edge_type, nodes, times, _FANOUT, 0, "uniform")
    src, dst = drawn.source, np.repeat(nodes, np.diff(drawn.ptr))
    is_loop, is_reversed = src == dst, is_reversed[drawn.position]
    if is_loop.all():
        return False
    # Nodes are numbered in the order of their ids. As text, n10 comes before n9, so shorter ids are tried first too.
    src_length, dst_length = (pc.utf8_length(stored.ids.take(end).cast(pa.string())).to_numpy() for end in (src, dst))
    for is_smaller in (src < dst, np.where(src_length == dst_length, src < dst, src_length < dst_length)):
        share = (is_smaller != is_reversed)[~is_loop].mean()
        if max(share, 1 - share) >= _NEARLY_ALL:
            return False
    return True
