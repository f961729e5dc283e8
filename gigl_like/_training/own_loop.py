"""The DDP wrapper for a spec that writes its own loop under `Join([self.model])`."""

import inspect
from typing import Any

import torch
from torch import nn
from torch.distributed.algorithms.join import JoinHook
from torch.nn.parallel import DistributedDataParallel
from torch.optim import Optimizer
from torch.optim.lr_scheduler import LRScheduler
from torch.utils._pytree import tree_map_only

from gigl_like._batch.link_batch import LinkBatch
from gigl_like._runtime.ranks import Ranks


class JoinSafeParallel(DistributedDataParallel):
    """DDP without two of its traps.

    After a Join, DDP's forward still waits for the other ranks, so evaluation with uneven batches hangs. Here a
    forward with no gradient, or in eval mode after a Join, goes straight to the module. And DDP makes only the weights
    equal after a Join. Here the optimizers and schedulers follow, if they are attributes of the spec or local
    variables of its methods.
    """

    def __init__(self, module: nn.Module, spec: object, ranks: Ranks) -> None:
        super().__init__(module, find_unused_parameters=True)
        self._owner = (spec, ranks)
        self.has_left_join = False

    def forward(self, *args: Any, **kwargs: Any) -> Any:
        is_evaluation = not torch.is_grad_enabled() or (self.has_left_join and not self.training)
        if is_evaluation:
            return self.module(*args, **kwargs)
        if not any(isinstance(each, LinkBatch) for each in args):
            return super().forward(*args, **kwargs)
        with self.module.register_forward_hook(_tie_to_parameters):
            return super().forward(*args, **kwargs)

    def join_hook(self, **kwargs: Any) -> JoinHook:
        self.has_left_join = False
        return _CatchUp(super().join_hook(**kwargs), self)


def _tie_to_parameters(module: nn.Module, _: Any, outputs: Any) -> Any:
    """A link decoder runs after `forward`. DDP would take its weights for unused, and fail when they got gradients."""
    nothing = sum(each.flatten()[:0].sum() for each in module.parameters() if each.requires_grad)
    return tree_map_only(torch.Tensor, lambda each: each + nothing if each.requires_grad else each, outputs)


def unwrapped(model: nn.Module) -> nn.Module:
    return model.module if isinstance(model, JoinSafeParallel) else model


class _CatchUp(JoinHook):
    def __init__(self, inner: JoinHook, model: JoinSafeParallel) -> None:
        self._inner, self._model, (self._spec, self._ranks) = inner, model, model._owner

    def main_hook(self) -> None:
        self._inner.main_hook()

    def post_hook(self, is_last_joiner: bool) -> None:
        self._inner.post_hook(is_last_joiner)
        self._model.has_left_join = True
        finished_last = self._ranks.gather(is_last_joiner)
        if all(finished_last):
            return
        found = _steppers(self._spec)
        states = self._ranks.share({name: each.state_dict() for name, each in found.items()}, finished_last.index(True))
        for name, each in found.items() if not is_last_joiner else ():
            if name in states:
                each.load_state_dict(states[name])


def _steppers(spec: object) -> dict[str, Optimizer | LRScheduler]:
    """By the names that the spec's code gives them, which are the same on every rank."""
    named = {f"self.{name}": value for name, value in vars(spec).items()}
    frame = inspect.currentframe()
    while frame := frame.f_back if frame else None:
        if frame.f_locals.get("self") is spec:
            named |= {f"{frame.f_code.co_name}.{name}": value for name, value in frame.f_locals.items()}
    for name, value in list(named.items()):
        if isinstance(value, list | tuple | dict) and len(value) < 100:
            named |= {
                f"{name}.{key}": item for key, item in (value.items() if isinstance(value, dict) else enumerate(value))
            }
    return {name: value for name, value in named.items() if isinstance(value, Optimizer | LRScheduler)}
