"""The forward and backward pass of one batch."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

import torch
from torch import Tensor, nn

from gigl_like.config.proto.gbml_config_pb2 import TrainerConfig
from gigl_like.runtime.ranks import Ranks
from gigl_like.sampling.batch.batch import Batch


def is_summed(settings: TrainerConfig, ranks: Ranks) -> bool:
    """Whether a step has several batches, whose gradients are then sums over their examples and not means."""
    return ranks.size * settings.accumulation_steps > 1


class Gradient:
    """Calling it adds to the gradients as `StepSync.step` expects them, and returns the batch's mean loss."""

    can_be_sparse = True

    def __init__(
        self, model: nn.Module, loss_of: Callable[[Batch], Tensor], settings: TrainerConfig, ranks: Ranks
    ) -> None:
        self._parameters = [each for each in model.parameters() if each.requires_grad]
        self._loss_of, self._is_bf16, self._ranks = loss_of, settings.precision == "bf16", ranks
        self._is_summed = is_summed(settings, ranks)

    def __call__(self, batch: Batch) -> Tensor:
        loss, objective = self._forward(batch)
        objective.backward()
        return loss

    def _forward(self, batch: Batch) -> tuple[Tensor, Tensor]:
        # Autocast's cache of cast weights cannot be captured.
        with torch.autocast(self._ranks.device.type, torch.bfloat16, self._is_bf16, cache_enabled=False):
            loss = self._loss_of(batch)
        return loss.detach(), loss * len(batch) if self._is_summed else loss


@contextmanager
def tensor_float(device: torch.device) -> Iterator[None]:
    """On a GPU, lets float32 matrix products use TF32. Evaluation runs outside it, at full precision."""
    before = torch.get_float32_matmul_precision()
    if device.type == "cuda" and before == "highest":
        torch.set_float32_matmul_precision("high")
    try:
        yield
    finally:
        torch.set_float32_matmul_precision(before)
