"""Runs work ahead of its use, in threads."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

import torch

from gigl_like.config.proto.gbml_config_pb2 import Loading
from gigl_like.sampling.batch.batch import Batch

Item = TypeVar("Item")


def prefetch(
    make: Callable[[Item], Batch], items: Iterable[Item], device: torch.device, loading: Loading
) -> Iterator[Batch]:
    """As `map`, with each batch's sample drawn before the batch is asked for. An error is raised in its turn."""
    streams = (torch.cuda.Stream(device), torch.cuda.current_stream(device)) if device.type == "cuda" else None

    def load(item: Item) -> Batch:
        if streams is None:
            batch = make(item)
            batch._prepare()
            return batch
        # On a stream of its own, sampling and the copies from the host overlap the model's work.
        with torch.cuda.device(device), torch.cuda.stream(streams[0]):
            batch = make(item)
            for tensor in batch._load():
                if tensor.is_cuda:  # Its memory must not be reused until the model's stream is done with it.
                    tensor.record_stream(streams[1])
        streams[0].synchronize()
        return batch

    workers = loading.num_workers or 1
    depth = workers * (loading.prefetch if loading.HasField("prefetch") else 2)
    pool = ThreadPoolExecutor(workers, "prefetch")
    pending: deque[Future[Batch]] = deque()
    try:
        for item in items:
            pending.append(pool.submit(load, item))
            if len(pending) > depth:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)
