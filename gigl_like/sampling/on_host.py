"""The steps of sampling on the CPU. They use numpy: torch would start a team of threads in the prefetch thread."""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from gigl_like.sampling import kernels
from gigl_like.sampling.view import View


class OnHost:
    int32, int64 = np.int32, np.int64
    number = staticmethod(kernels.number)
    concat = staticmethod(np.concatenate)

    def __init__(self, view: View) -> None:
        self.draw = view.draw

    def load(self, array: np.ndarray) -> np.ndarray:
        return array

    def cast(self, array: np.ndarray, dtype: Any) -> np.ndarray:
        return array.astype(dtype)

    def repeat(self, values: np.ndarray, ptr: np.ndarray) -> np.ndarray:
        return np.repeat(values, np.diff(ptr))

    def tensor(self, array: np.ndarray) -> Tensor:
        return torch.from_numpy(array)
