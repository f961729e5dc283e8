"""The store's arrays, as tensors for a device."""

import warnings

import numpy as np
import torch
from torch import Tensor

from gigl_like._store.graph import Graph


class GraphTensors:
    def __init__(self, graph: Graph, device: torch.device) -> None:
        self.graph, self.device = graph, device
        self._views: dict[int, Tensor] = {}

    def table(self, array: np.ndarray) -> Tensor:
        """A whole array of the store, on the host and not copied. Writing to it would crash the process."""
        if id(array) not in self._views:
            with warnings.catch_warnings(action="ignore", category=UserWarning):  # That it is not writable.
                self._views[id(array)] = torch.from_numpy(array)
        return self._views[id(array)]

    def take(self, array: np.ndarray, rows: Tensor) -> Tensor:
        """A copy of some rows, on the device."""
        return self.table(array).index_select(0, rows.cpu()).to(self.device)
