"""The written form of triples."""

from typing import Any

import numpy as np
import pyarrow as pa

from gigl_like.data.store.graph import Graph
from gigl_like.data.store.triples import Triples
from gigl_like.inference.writer import original_ids


def triple_columns(graph: Graph, triples: Triples) -> dict[str, Any]:
    """With several node types, the types are named too, and ids of differing types become text."""
    assert graph.triples
    by_field = zip(*graph.triples.relations)
    src_types, relations, dst_types = (pa.array(names).take(triples.relation) for names in by_field)
    columns = {"src": _ids(graph, triples.head), "relation": relations, "dst": _ids(graph, triples.tail)}
    if len(graph.nodes) > 1:
        columns |= {"src_node_type": src_types, "dst_node_type": dst_types}
    return columns


def _ids(graph: Graph, entities: np.ndarray) -> pa.ChunkedArray:
    assert graph.triples
    types = graph.triples.type_numbers(entities)
    parts = [
        original_ids(graph.nodes[name], entities[types == number] - numbers.start)
        for number, (name, numbers) in enumerate(graph.triples.entities.items())
    ]
    if len({part.type for part in parts}) > 1:
        parts = [part.cast(pa.string()) for part in parts]
    by_type = pa.chunked_array([chunk for part in parts for chunk in part.chunks], parts[0].type)
    return by_type.take(np.argsort(np.argsort(types, kind="stable")))
