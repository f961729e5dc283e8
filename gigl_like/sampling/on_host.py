"""The steps of sampling on the CPU. They use numpy: torch would start a team of threads in the prefetch thread."""

from typing import Any

import numpy as np
import torch

from gigl_like.sampling import kernels
from gigl_like.sampling.pagerank import PageRank
from gigl_like.sampling.view import View


class OnHost:
    int32, int64 = np.int32, np.int64
    number = staticmethod(kernels.number)
    concat = staticmethod(np.concatenate)
    load = staticmethod(np.asarray)
    tensor = staticmethod(torch.from_numpy)

    def __init__(self, chooser: View | PageRank) -> None:
        self.draw = chooser.draw

    def cast(self, array: np.ndarray, dtype: Any) -> np.ndarray:
        return array.astype(dtype)

    def repeat(self, values: np.ndarray, ptr: np.ndarray) -> np.ndarray:
        return np.repeat(values, np.diff(ptr))
