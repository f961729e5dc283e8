"""Credits nodes and columns for an estimator that has no gradients, by predicting again without each of them.

A number is then at its training mean, and a category is absent, as in the network's explanation.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from gigl_like.config.graph_types import GRAPHS, RootType
from gigl_like.data.store.graph import Attributes
from gigl_like.sampling.batch.batch import Batch
from gigl_like.sampling.batch.tensors import GraphTensors
from gigl_like.sampling.loaders.source import BatchSource

_MOST_TRIALS = 48  # Of each type's nodes, the nearest first, and of each type's columns.
_ALL = slice(None)

Value = Callable[[BatchSource], float]


class _Without(GraphTensors):
    """Reads zeros in some columns of some arrays: in one node's row, or in all rows."""

    def __init__(self, data: GraphTensors, arrays: list[np.ndarray], columns: slice, node: int | None = None) -> None:
        super().__init__(data.graph, data.device)
        self._arrays, self._columns, self._node = arrays, columns, node

    def host_rows(self, array: np.ndarray, rows: np.ndarray) -> np.ndarray:
        values = np.array(array[rows])
        if any(array is blanked for blanked in self._arrays):
            values[_ALL if self._node is None else rows == self._node, self._columns] = 0
        return values


def node_credits(value: Value, source: BatchSource, batch: Batch) -> Iterator[tuple[str, int, float]]:
    whole = value(source)
    for node_type, nodes in batch._closed_sample().nodes.items():
        attributes = source.data.graph.nodes[node_type].attributes
        if not source.data.graph.schema.nodes[node_type].columns:
            continue
        for node in list(dict.fromkeys(nodes.tolist()))[:_MOST_TRIALS]:
            without = _Without(source.data, [attributes.dense, attributes.codes], _ALL, node)
            yield node_type, node, whole - value(replace(source, data=without))


def column_credits(value: Value, source: BatchSource) -> Iterator[tuple[RootType, str, float]]:
    graph, whole = source.data.graph, value(source)
    owners: dict[RootType, Attributes] = {name: nodes.attributes for name, nodes in graph.nodes.items()}
    owners |= {edge_type: edges.attributes for edge_type, edges in graph.edges.items()}
    if graph.graphs:
        owners[GRAPHS] = graph.graphs.attributes
    for owner, attributes in owners.items():
        features = graph.schema.root_features(owner)
        places = [(name, attributes.dense, span) for name, span in features.spans]
        places += [(own.name, attributes.codes, slice(at, at + 1)) for at, own in enumerate(features.coded)]
        for name, array, columns in [place for place in places if place[0] in features.columns][:_MOST_TRIALS]:
            yield owner, name, whole - value(replace(source, data=_Without(source.data, [array], columns)))
