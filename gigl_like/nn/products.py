"""Matrix products on a CPU, by the library that suits it. The choice never depends on a timing, so runs repeat exactly.

torch's MKL is made for Intel's CPUs, and runs at half speed on AMD's. There, each of numba's threads calls SciPy's
OpenBLAS on its share of the rows. OpenBLAS's own threads stay idle, since they would spin beside numba's.
"""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

import numpy as np
import torch
from llvmlite.binding import get_host_cpu_features
from numba import prange
from torch import Tensor

from gigl_like.runtime.jit import parallel_kernel, thread_count

Array = np.ndarray
_LEAST_MULTIPLICATIONS = 1 << 24  # A smaller product gains less than the call costs.


@cache
def prefers_openblas() -> bool:
    return torch.backends.mkl.is_available() and _has_feature("sse4a")  # Only AMD's CPUs have it.


@cache
def has_bfloat16() -> bool:
    """Whether the CPU multiplies it. One that does not is faster in float32."""
    return _has_feature("avx512bf16") or _has_feature("bf16")


def _has_feature(name: str) -> bool:
    return bool(get_host_cpu_features().get(name))


def product_dtype() -> torch.dtype:
    """bfloat16 under autocast, and otherwise float32. The products of bfloat16 are summed in float32."""
    is_asked = torch.is_autocast_enabled("cpu") and torch.get_autocast_dtype("cpu") == torch.bfloat16
    return torch.bfloat16 if is_asked and has_bfloat16() else torch.float32


def multiply(left: Tensor, right: Tensor, out: Tensor) -> None:
    """out = left @ right. `left` and `out` are contiguous, and `right` is contiguous or the transpose of that."""
    if _is_for_openblas(left, right.shape[1]):
        with _blas_on_one_thread():
            _multiply(left.numpy(), right.numpy(), out.numpy(), thread_count())
    else:
        torch.mm(left, right, out=out)


def add_outer_products(left: Tensor, right: Tensor, total: Tensor) -> None:
    """total += left.T @ right, for two contiguous matrices with the same rows. `total` is float32."""
    if _is_for_openblas(left, right.shape[1]):
        by_thread = np.empty((thread_count(), *total.shape), np.float32)
        with _blas_on_one_thread():
            _add_outer_products(left.numpy(), right.numpy(), by_thread, total.numpy())
    elif left.dtype == total.dtype:
        total.addmm_(left.t(), right)
    else:
        total += left.t() @ right


def _is_for_openblas(left: Tensor, width: int) -> bool:
    return left.dtype == torch.float32 and left.numel() * width >= _LEAST_MULTIPLICATIONS and prefers_openblas()


@contextmanager
def _blas_on_one_thread() -> Iterator[None]:
    with _blas_lock(os.getpid()), _blas().limit(limits=1):
        yield


@cache
def _blas_lock(process: int) -> threading.Lock:
    """A fork's child gets its own, since the parent's may be held."""
    return threading.Lock()


@cache
def _blas() -> Any:
    import scipy.linalg.cython_blas  # noqa: F401 - numba calls this library, and it must be loaded to be found.
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(internal_api="openblas")


@parallel_kernel
def _multiply(left: Array, right: Array, out: Array, threads: int) -> None:
    for thread in prange(threads):
        start, stop = thread * len(left) // threads, (thread + 1) * len(left) // threads
        if stop > start:
            np.dot(left[start:stop], right, out[start:stop])


@parallel_kernel
def _add_outer_products(left: Array, right: Array, by_thread: Array, total: Array) -> None:
    threads = min(len(by_thread), len(left))
    for thread in prange(threads):
        start, stop = thread * len(left) // threads, (thread + 1) * len(left) // threads
        np.dot(left[start:stop].T, right[start:stop], by_thread[thread])
    for row in prange(len(total)):
        for part in range(threads):
            for column in range(total.shape[1]):
                total[row, column] += by_thread[part, row, column]
