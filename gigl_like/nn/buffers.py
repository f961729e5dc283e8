"""Reuses large CPU buffers from step to step.

The system allocator maps and unmaps each large tensor, and faulting its pages in again costs as much as the
arithmetic on them. A buffer comes back here only when the last tensor that shares it is gone, so reuse is safe
however many forward passes are alive.
"""

import math
import threading
import weakref

import numpy as np
import torch
from torch import Tensor

_SMALLEST = 1 << 16  # Elements. The allocator reuses smaller blocks by itself.
_HEADROOM = 1.25  # Batches vary in size. Pages that are never touched cost nothing.
_MAX_IDLE = 16

_idle: list[np.ndarray] = []
_lock = threading.RLock()  # The garbage collector may return a buffer while one is being taken.


def empty(*shape: int, dtype: torch.dtype = torch.float32) -> Tensor:
    """Uninitialised, in float32 or bfloat16."""
    count = math.prod(shape)
    size = -(-count * dtype.itemsize // 4)
    if size < _SMALLEST:
        return torch.empty(shape, dtype=dtype)
    with _lock:
        fits = [(len(buffer), index) for index, buffer in enumerate(_idle) if size <= len(buffer) <= 2 * size]
        if fits:
            buffer = _idle.pop(min(fits)[1])
        else:
            # Those that were just outgrown make room, and then the oldest.
            _idle[:] = [buffer for buffer in _idle if not size / 2 < len(buffer) < size][-_MAX_IDLE:]
            buffer = aligned(int(size * _HEADROOM))
    view = buffer.view(np.float32 if dtype == torch.float32 else np.int16)[:count].reshape(shape)
    weakref.finalize(view, _give_back, buffer).atexit = False
    return torch.from_numpy(view) if dtype == torch.float32 else torch.from_numpy(view).view(dtype)


def aligned(size: int) -> np.ndarray:
    """New float32 memory that starts on a cache line. numpy asks for huge pages, which speed up scattered reads."""
    buffer = np.empty(size + 16, np.float32)
    return buffer[-buffer.ctypes.data % 64 // 4 :][:size]


def release() -> None:
    """Frees the idle buffers, before work that has another use for the memory."""
    with _lock:
        _idle.clear()


def _give_back(buffer: np.ndarray) -> None:
    with _lock:
        _idle.append(buffer)


def zeros(*shape: int) -> Tensor:
    return empty(*shape).zero_()
