"""The DDP wrapper for a spec that writes its own loop under `Join([self.model])`."""

import gc
import sys
import weakref
from collections import Counter
from collections.abc import Hashable, Iterator
from typing import Any

import torch
from torch import nn
from torch.distributed.algorithms.join import Join, Joinable, JoinHook
from torch.nn.parallel import DistributedDataParallel
from torch.optim import Optimizer
from torch.optim.lr_scheduler import LRScheduler
from torch.optim.optimizer import register_optimizer_step_post_hook

from gigl_like.runtime.ranks import Ranks


class JoinSafeParallel(DistributedDataParallel):
    """DDP whose ranks meet once at the end of each backward pass, and never in a forward.

    Under Join, torch's DDP takes each forward for a step. A rank that has run out then aborts or hangs if another makes
    two forwards for one loss, skips a batch, or evaluates. DDP also misses weights that are used outside `forward`,
    as a link decoder's are.

    After a Join, DDP makes only the weights equal. Here the optimizers that have stepped them follow, with their
    schedulers.
    """

    def __init__(self, module: nn.Module, ranks: Ranks) -> None:
        if any(weight.requires_grad for weight in module.parameters()):
            super().__init__(module)
        else:  # DDP refuses a module with nothing to train, so it is shown a weight that is then dropped.
            super().__init__(nn.ModuleList([module, nn.ParameterList([torch.zeros(1, device=ranks.device)])]))
            self.module = module
        self._ranks, self._census = ranks, _Census()
        stepped = self._stepped = weakref.WeakKeyDictionary[Optimizer, None]()  # In order of their first steps.
        hook = register_optimizer_step_post_hook(lambda optimizer, *_: stepped.setdefault(optimizer))
        weakref.finalize(self, hook.remove)
        self._has_left_join = self._is_averaging_queued = False
        self._divides_by_all_ranks, proxy = True, weakref.proxy(self)
        for weight in module.parameters():
            if weight.requires_grad and ranks.size > 1:
                # Autograd's hold on a hook is hidden from the garbage collector, and would keep the wrapper for ever.
                weight_hook = weight.register_post_accumulate_grad_hook(lambda _: proxy._queue_averaging())
                weakref.finalize(self, weight_hook.remove)

    def forward(self, *args: Any, **kwargs: Any) -> Any:
        return self.module(*args, **kwargs)

    def join_hook(self, **kwargs: Any) -> JoinHook:
        self._has_left_join = False
        self._divides_by_all_ranks = kwargs.get("divide_by_initial_world_size", True)
        return _CatchUp(super().join_hook(**kwargs), self)

    def _queue_averaging(self) -> None:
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
        steppers = list(_steppers(self._model))
        own_states = {key: stepper.state_dict() for key, stepper, has_stepped in steppers if has_stepped}
        states = ranks.broadcast_object(own_states, finished_last.index(True))
        for key, stepper, _ in steppers:
            if not is_last_joiner and key in states:
                stepper.load_state_dict(states[key])


class _Census:
    """This process's optimizers and schedulers. A search takes some 0.1 s, so it is repeated only after a change."""

    def __init__(self) -> None:
        self._counts: list[int] = []
        self._references: list[weakref.ref[Any]] = []

    def alive(self) -> list[Any]:
        classes: list[type] = [Optimizer, LRScheduler]
        for base in classes:
            classes += base.__subclasses__()
        counts = list(map(sys.getrefcount, classes))  # Every instance holds a reference to its class.
        if counts != self._counts or any(reference() is None for reference in self._references):
            wanted, self._counts = set(map(id, classes)), counts
            self._references = [weakref.ref(item) for item in gc.get_objects() if id(type(item)) in wanted]
        return [reference() for reference in self._references]


def _steppers(model: JoinSafeParallel) -> Iterator[tuple[Hashable, Optimizer | LRScheduler, bool]]:
    """The model's optimizers and schedulers: a key that the ranks agree on, and whether the optimizer has stepped.

    The step hook sees no scheduler, and nothing on a rank that has had no batch. The census has those.
    """
    alive = model._census.alive()
    schedulers = sorted((item for item in alive if isinstance(item, LRScheduler)), key=_settings)
    places = {id(weight): place for place, weight in enumerate(model.parameters())}
    twins = Counter[Hashable]()
    for optimizer in dict.fromkeys([*model._stepped, *(item for item in alive if isinstance(item, Optimizer))]):
        weights = tuple(places.get(id(weight)) for group in optimizer.param_groups for weight in group["params"])
        if set(weights) <= {None} or isinstance(optimizer, Joinable):  # A Joinable, such as ZeRO, keeps up by itself.
            continue
        name, has_stepped = (type(optimizer).__name__, weights), optimizer in model._stepped
        key = (name, twins[name])
        twins[name] += has_stepped
        yield key, optimizer, has_stepped
        own = [scheduler for scheduler in schedulers if getattr(scheduler, "optimizer", None) is optimizer]
        for number, scheduler in enumerate(own):
            yield (key, number, type(scheduler).__name__), scheduler, has_stepped


def _settings(scheduler: LRScheduler) -> str:
    """What tells an optimizer's schedulers apart, however far they have got."""
    public = {name: value for name, value in vars(scheduler).items() if name[0] != "_" and name != "last_epoch"}
    return repr((type(scheduler), [value for value in public.values() if isinstance(value, int | float | Counter)]))
