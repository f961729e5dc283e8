"""The forward and backward pass of one batch."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

import torch
from torch import Tensor

from gigl_like.config.proto.gbml_config_pb2 import TrainerConfig
from gigl_like.runtime.ranks import Ranks
from gigl_like.sampling.batch.batch import Batch


def is_summed(settings: TrainerConfig, ranks: Ranks) -> bool:
    """Whether a step has several batches, whose gradients are then sums over their examples and not means."""
    return ranks.size * settings.accumulation_steps > 1


class Gradient:
    """Calling it adds to the gradients as `StepSync.step` expects them, and returns the batch's mean loss."""

    def __init__(self, loss_of: Callable[[Batch], Tensor], settings: TrainerConfig, ranks: Ranks) -> None:
        self._loss_of, self._is_bf16, self._ranks = loss_of, settings.precision == "bf16", ranks
        self._is_summed = is_summed(settings, ranks)

    def __call__(self, batch: Batch) -> Tensor:
        # With the cache of cast weights, the gradients of a weight that is used twice would be summed in bfloat16.
        with torch.autocast(self._ranks.device.type, torch.bfloat16, self._is_bf16, cache_enabled=False):
            loss = self._loss_of(batch)
        (loss * len(batch) if self._is_summed else loss).backward()
        return loss.detach()


@contextmanager
def tensor_float(device: torch.device) -> Iterator[None]:
    """On a GPU, lets float32 matrix products use TF32, unless the caller has chosen a precision.

    Evaluation runs outside it. torch's older settings cannot be read once its newer one has been set, so this reads
    the newer one, and sets an older one, which keeps both readable.
    """
    matmul = torch.backends.cuda.matmul
    if device.type != "cuda" or matmul.fp32_precision != "none":
        yield
        return
    matmul.allow_tf32 = True
    try:
        yield
    finally:
        matmul.allow_tf32 = False
        matmul.fp32_precision = "none"
