"""The DDP wrapper for a spec that writes its own loop under `Join([self.model])`."""

import inspect
from typing import Any

import torch
from torch import Tensor, nn
from torch.distributed.algorithms.join import Join, JoinHook
from torch.nn.parallel import DistributedDataParallel
from torch.optim import Optimizer
from torch.optim.lr_scheduler import LRScheduler

from gigl_like.runtime.ranks import Ranks


class JoinSafeParallel(DistributedDataParallel):
    """DDP whose ranks meet once at the end of each backward pass, and never in a forward.

    Under Join, torch's DDP takes each forward for a step. A rank that has run out then aborts or hangs if another makes
    two forwards for one loss, skips a batch, or evaluates. DDP also misses weights that are used outside `forward`,
    as a link decoder's are.

    After a Join, DDP makes only the weights equal. Here the optimizers and schedulers follow, if they are attributes
    of the spec or local variables of its methods.
    """

    def __init__(self, module: nn.Module, spec: object, ranks: Ranks) -> None:
        super().__init__(module)
        self._spec, self._ranks = spec, ranks
        self._has_left_join = self._is_averaging_queued = False
        self._divides_by_all_ranks = True
        for weight in module.parameters():
            if weight.requires_grad and ranks.size > 1:
                weight.register_post_accumulate_grad_hook(self._queue_averaging)

    def forward(self, *args: Any, **kwargs: Any) -> Any:
        return self.module(*args, **kwargs)

    def join_hook(self, **kwargs: Any) -> JoinHook:
        self._has_left_join = False
        self._divides_by_all_ranks = kwargs.get("divide_by_initial_world_size", True)
        return _CatchUp(super().join_hook(**kwargs), self)

    def _queue_averaging(self, _: Tensor) -> None:
        is_evaluation = self._has_left_join and not self.module.training
        if self.require_backward_grad_sync and not is_evaluation and not self._is_averaging_queued:
            self._is_averaging_queued = True
            torch.autograd.Variable._execution_engine.queue_callback(self._after_backward)

    def _after_backward(self) -> None:
        self._is_averaging_queued = False
        if notice := Join.notify_join_context(self):
            notice.wait()
        self._average_gradients(has_batch=True)

    @torch.no_grad()
    def _average_gradients(self, has_batch: bool) -> None:
        """A collective. A weight that no rank used keeps no gradient. Buffers follow the first rank with a batch."""
        ranks, weights = self._ranks, list(self.module.parameters())
        flags = [has_batch and rank == ranks.rank for rank in range(ranks.size)]
        flags += [has_batch and weight.grad is not None for weight in weights]
        counts = ranks.all_reduce(torch.tensor(flags, dtype=torch.int32, device=ranks.device)).tolist()
        active, used = counts[: ranks.size], [weight for weight, count in zip(weights, counts[ranks.size :]) if count]
        parts = [
            weight.grad.to_dense() if has_batch and weight.grad is not None else torch.zeros_like(weight)
            for weight in used
        ]
        mean = ranks.all_reduce(torch.cat([part.flatten() for part in parts]))
        mean /= ranks.size if self._divides_by_all_ranks else sum(active)
        for buffer in self.module.buffers():
            ranks.broadcast(buffer.data, active.index(1))
        if not has_batch:
            return
        tables = (module for module in self.module.modules() if isinstance(module, nn.Embedding | nn.EmbeddingBag))
        sparse = {id(table.weight) for table in tables if table.sparse}
        for weight, values in zip(used, mean.split([weight.numel() for weight in used])):
            gradient = torch.empty_like(weight).copy_(values.view(weight.shape))
            weight.grad = gradient.to_sparse(1) if id(weight) in sparse else gradient


def unwrapped(model: nn.Module) -> nn.Module:
    return model.module if isinstance(model, JoinSafeParallel) else model


class _CatchUp(JoinHook):
    """What a rank does once it has run out of batches."""

    def __init__(self, ddp_hook: JoinHook, model: JoinSafeParallel) -> None:
        self._ddp_hook, self._model = ddp_hook, model

    def main_hook(self) -> None:
        self._model._average_gradients(has_batch=False)

    def post_hook(self, is_last_joiner: bool) -> None:
        self._ddp_hook.post_hook(is_last_joiner)  # It makes the weights equal.
        self._model._has_left_join = True
        ranks = self._model._ranks
        finished_last = ranks.all_gather_object(is_last_joiner)
        if all(finished_last):
            return
        steppers = _steppers(self._model._spec)
        own_states = {name: stepper.state_dict() for name, stepper in steppers.items()}
        states = ranks.broadcast_object(own_states, finished_last.index(True))
        for name, stepper in steppers.items():
            if not is_last_joiner and name in states:
                stepper.load_state_dict(states[name])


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
