"""The training loss. It is read from the device, and shared among the ranks, only now and then."""

import math
from typing import Any

import torch
from torch import Tensor

from gigl_like.config.errors import RunError
from gigl_like.runtime.ranks import Ranks


class Meter:
    """All but `add` are collectives, and raise RunError if a loss was not finite."""

    def __init__(self, ranks: Ranks) -> None:
        self._ranks = ranks
        self._unread: list[tuple[int, Tensor, int]] = []
        self._sums = {"running": [0.0, 0], "mean": [0.0, 0]}

    def add(self, step: int, loss: Tensor, count: int) -> None:
        self._unread.append((step, loss.float().reshape(()).clone(), count))

    def running(self) -> float:
        """Since this was last called."""
        return self._take("running")

    def mean(self) -> float:
        """Since this was last called."""
        return self._take("mean")

    def state_dict(self) -> dict[str, Any]:
        self._read()
        return self._sums

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self._sums = state

    def _take(self, name: str) -> float:
        self._read()
        (total, count), self._sums[name] = self._sums[name], [0.0, 0]
        return total / count if count else math.nan

    def _read(self) -> None:
        losses = torch.stack([loss for _, loss, _ in self._unread]).tolist() if self._unread else []
        own, self._unread = [(step, loss, count) for (step, _, count), loss in zip(self._unread, losses)], []
        entries = [entry for part in self._ranks.all_gather_object(own) for entry in part]
        for step, loss, count in sorted(entries, key=lambda entry: entry[0]):
            if not math.isfinite(loss):
                raise RunError(
                    f"the training loss is {loss} at step {step:,}. Lower the optimizer's lr, or check the loss."
                )
            for sums in self._sums.values():
                sums[0], sums[1] = sums[0] + loss * count, sums[1] + count
