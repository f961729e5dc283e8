"""The steps of sampling on the CPU. They use numpy: torch would start a team of threads in the prefetch thread."""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from gigl_like._config.graph_types import EdgeType
from gigl_like._sampling import kernels
from gigl_like._sampling.view import View


class OnHost:
    int32, int64 = np.int32, np.int64
    number = staticmethod(kernels.number)
    concat = staticmethod(np.concatenate)

    def __init__(self, view: View) -> None:
        self._view = view

    def draw(
        self, kind: EdgeType, nodes: np.ndarray, times: np.ndarray | None, fanout: int, seed: int, strategy: str
    ) -> tuple[Any, ...]:
        """Offsets by node; and for each edge its source, its place in the store, and its weight or None."""
        view, edges = self._view, self._view.graph.edges[kind]
        keys = kernels.gather(view.graph.nodes[kind.dst].key, nodes)
        arguments = (*view.span(kind, nodes, times), keys, fanout, np.uint64(seed % 2**64))
        if edges.weight is not None and strategy == "weighted":
            ptr, position, weight = kernels.draw_weighted(*arguments, edges.weight)
        else:
            ptr, position = kernels.draw_unweighted(*arguments, strategy == "recent" and edges.time is not None)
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
