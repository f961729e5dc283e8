"""Changes the learning rate as the config says."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import torch
from torch.optim.lr_scheduler import LambdaLR, LRScheduler, ReduceLROnPlateau

from gigl_like.config.components import arguments, find_class, parameters
from gigl_like.config.config import Config
from gigl_like.training.best import Score

# From 1 at the start of the run towards 0 at its end.
_CURVES: dict[str, Callable[[float], float]] = {
    "warmup": lambda done: 1.0,
    "linear": lambda done: 1 - done,
    "cosine": lambda done: (1 + math.cos(math.pi * done)) / 2,
}
_CLASSES = {"step": "torch.optim.lr_scheduler.StepLR", "plateau": "torch.optim.lr_scheduler.ReduceLROnPlateau"}
_PATH = "trainer_config.scheduler"


@dataclass
class _CurveArgs:
    warmup_steps: int | None = None
    min_factor: float = 0.0


class Schedule:
    """`share_done` is the part of the run's batches that is done. Unlike steps, it survives a change of ranks."""

    def __init__(
        self, config: Config, optimizer: torch.optim.Optimizer, total_steps: int, share_done: Callable[[], float]
    ) -> None:
        self._scheduler: LRScheduler | None = None
        self._config, self._total_steps = config, total_steps
        # A class's schedule keeps the length that it began with, and is stretched if the number of ranks changes.
        self._length, self._owed = total_steps, 0.0
        given = config.pb.trainer_config.scheduler
        if given.name.lower() in _CURVES:
            args = _CurveArgs(**arguments(config, f"{_PATH}.args", given.args, _CurveArgs))
            curve = _CURVES[given.name.lower()]
            warmup = args.warmup_steps
            if warmup is None:
                warmup = total_steps // 20 if curve is _CURVES["warmup"] else 0
            if warmup < 0 or not 0 <= args.min_factor <= 1:
                raise config.error(f"{_PATH}.args", "warmup_steps must be 0 or more, and min_factor from 0 to 1.")

            def factor(step: int) -> float:
                decay = args.min_factor + (1 - args.min_factor) * curve(share_done())
                return min(1, (step + 1) / max(warmup, 1)) * decay

            self._scheduler = LambdaLR(optimizer, factor)
        elif given.name:
            self._scheduler = _construct(config, optimizer, total_steps)
        elif len(given.args):
            raise config.error(_PATH, "scheduler has args and no name. Add one, such as cosine.")

    def after_step(self, is_last: bool) -> None:
        if not self._scheduler or is_last or isinstance(self._scheduler, ReduceLROnPlateau):
            return
        self._owed += 1 if isinstance(self._scheduler, LambdaLR) else self._length / self._total_steps
        while self._owed >= 1:
            self._owed -= 1
            try:
                if isinstance(self._scheduler, LambdaLR) or self._scheduler.last_epoch < self._length - 1:
                    self._scheduler.step()
            except (ValueError, ZeroDivisionError) as error:
                raise self._config.error(f"{_PATH}.args", f"the scheduler failed: {error}. Correct its args.") from None

    def after_validation(self, score: Score | None) -> None:
        if score and isinstance(self._scheduler, ReduceLROnPlateau):
            self._scheduler.mode = "max" if score.is_higher_better else "min"
            if math.isinf(self._scheduler.best):
                self._scheduler.best = -math.inf if score.is_higher_better else math.inf
            self._scheduler.step(score.value)

    def state_dict(self) -> dict[str, Any]:
        scheduler = self._scheduler and self._scheduler.state_dict()
        return {"scheduler": scheduler, "length": self._length, "owed": self._owed}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self._length, self._owed = state["length"], state["owed"]
        if self._scheduler:
            self._scheduler.load_state_dict(state["scheduler"])


def _construct(config: Config, optimizer: torch.optim.Optimizer, total_steps: int) -> LRScheduler:
    given = config.pb.trainer_config.scheduler
    built_in = dict.fromkeys(_CURVES, "") | _CLASSES
    scheduler_class = find_class(config, f"{_PATH}.name", given.name, built_in, LRScheduler)
    lengths = {"total_steps": total_steps, "T_max": total_steps, "step_size": math.ceil(total_steps / 3)}
    takes = parameters(scheduler_class)
    supplied = {name: value for name, value in lengths.items() if name in takes and name not in given.args}
    reserved = ["optimizer", *supplied]
    if scheduler_class is ReduceLROnPlateau:
        reserved.append("mode")
    args = arguments(config, f"{_PATH}.args", given.args, scheduler_class, supplied=reserved)
    try:
        return scheduler_class(optimizer, **supplied, **args)
    except (ValueError, TypeError, KeyError, ZeroDivisionError) as error:
        raise config.error(f"{_PATH}.args", f"{given.name} refuses its arguments: {error}. Correct them.") from None
