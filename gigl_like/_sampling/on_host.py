"""The steps of sampling on the CPU. They use numpy: torch would start a team of threads in the prefetch thread."""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from gigl_like._config.graph_types import EdgeType
from gigl_like._sampling import kernels
from gigl_like._store.graph import Graph


class OnHost:
    int32, int64 = np.int32, np.int64
    number = staticmethod(kernels.number)
    concat = staticmethod(np.concatenate)

    def __init__(self, graph: Graph) -> None:
        self._graph = graph

    def draw(self, kind: EdgeType, nodes: np.ndarray, fanout: int, seed: int, is_weighted: bool) -> tuple[Any, ...]:
        """Offsets by node; and for each edge its source, its place in the store, and its weight or None."""
        edges, key, bits = self._graph.edges[kind], self._graph.nodes[kind.dst].key, np.uint64(seed % 2**64)
        if edges.weight is not None and is_weighted:
            ptr, position, weight = kernels.draw_weighted(edges.indptr, edges.weight, key, nodes, fanout, bits)
        else:
            ptr, position = kernels.draw_uniform(edges.indptr, key, nodes, fanout, bits)
            weight = None if edges.weight is None else kernels.gather(edges.weight, position)
        return ptr, kernels.gather(edges.source, position), position, weight

    def load(self, array: np.ndarray) -> np.ndarray:
        return array

    def cast(self, array: np.ndarray, dtype: Any) -> np.ndarray:
        return array.astype(dtype)

    def repeat(self, values: np.ndarray, ptr: np.ndarray) -> np.ndarray:
        return np.repeat(values, np.diff(ptr))

    def tensor(self, array: np.ndarray) -> Tensor:
        return torch.from_numpy(array)
