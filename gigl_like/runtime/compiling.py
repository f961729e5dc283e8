"""Marks the pure tensor functions that are worth compiling. They are compiled only while a step is being captured."""

import functools
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, TypeVar, cast

import torch

Function = TypeVar("Function", bound=Callable[..., Any])

_backend: ContextVar[str | None] = ContextVar("backend", default=None)


def compilable(function: Function) -> Function:
    @functools.cache
    def compiled(backend: str) -> Any:
        return torch.compile(function, backend=backend, dynamic=False, fullgraph=True)

    @functools.wraps(function)
    def dispatch(*args: Any) -> Any:
        backend = _backend.get()
        return (compiled(backend) if backend else function)(*args)

    return cast(Function, dispatch)


@contextmanager
def compiling(backend: str) -> Iterator[None]:
    token = _backend.set(backend)
    try:
        # Each layer, hop and type has shapes of its own, and so a version of its own.
        with torch._dynamo.config.patch(recompile_limit=128):
            yield
    finally:
        _backend.reset(token)
