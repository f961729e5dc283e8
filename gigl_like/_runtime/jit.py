"""Compiles the CPU's kernels. numba's cache only saves time, so a read-only, full or damaged one is passed over."""

import functools
import pickle
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numba
from numba.core.caching import FunctionCache

_CACHE_ERRORS = (OSError, EOFError, pickle.UnpicklingError)
_threads: int | None = None  # Until a run sets it, as when the layers are used alone, numba's own count holds.


class _OptionalCache(FunctionCache):
    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            return super().load_overload(signature, context)
        except _CACHE_ERRORS:
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(*_CACHE_ERRORS):
            super().save_overload(signature, compiled)


def kernel(function: Callable[..., Any], **options: Any) -> Any:
    """As `njit(nogil=True, cache=True, **options)`."""
    compiled = numba.njit(nogil=True, **options)(function)
    with suppress(RuntimeError):  # numba found no folder that it can write to.
        compiled._cache = _OptionalCache(function)
    return compiled


def parallel_kernel(function: Callable[..., Any], **options: Any) -> Any:
    """A kernel with `prange`, to be called from Python. It runs on `thread_count()` threads, whichever one calls it."""
    compiled = kernel(function, parallel=True, **options)

    @functools.wraps(function)
    def call(*args: Any, **kwargs: Any) -> Any:
        numba.set_num_threads(thread_count())  # numba keeps a count for each calling thread.
        return compiled(*args, **kwargs)

    return call


def thread_count() -> int:
    return _threads or numba.get_num_threads()


def set_thread_count(threads: int) -> None:
    global _threads
    _threads = min(threads, numba.config.NUMBA_NUM_THREADS)
    numba.set_num_threads(_threads)
