"""Captures sampling, forward and backward as one CUDA graph, so that a step costs the host a single launch.

The reduction and the optimizer stay outside it, so any optimizer and any number of ranks work as before.
"""

from collections.abc import Callable
from functools import partial
from typing import Any, NoReturn

import torch
from torch import Tensor, nn
from torch.utils._python_dispatch import TorchDispatchMode

from gigl_like.config.errors import RunError
from gigl_like.config.proto.gbml_config_pb2 import TrainerConfig
from gigl_like.runtime import terminal
from gigl_like.runtime.compiling import compiling
from gigl_like.sampling.batch.batch import Batch
from gigl_like.sampling.loaders.source import BatchSource
from gigl_like.sampling.padded import padded_sample, why_not_padded
from gigl_like.training.gradient import Gradient

Pass = Callable[[], tuple[Tensor, tuple[Tensor | None, ...]]]  # Gives the loss and the gradients.

_STEPS_THAT_REPAY = 3000  # Compiling takes some ten seconds, and a replay saves some milliseconds.
_ATEN = torch.ops.aten
_INDEXING = (_ATEN.index, _ATEN.index_put, _ATEN.index_put_, _ATEN._index_put_impl_)
_HOST_VALUES = (_ATEN._local_scalar_dense, _ATEN.lift_fresh, _ATEN.equal, _ATEN.is_nonzero)


def make_gradient(
    model: nn.Module, loss_of: Callable[[Batch], Tensor], settings: TrainerConfig, source: BatchSource, steps: int
) -> Gradient:
    if settings.capture != "never" and (source.data.graph.links or source.data.graph.schema.clock):
        terminal.say("The step runs eagerly, since links and times are sampled on the host")
    elif settings.capture != "never" and not source.data.graph.schema.supervised:
        terminal.say("The step runs eagerly, since only batches of nodes have a fixed shape")
    elif settings.capture != "never" and settings.accumulation_steps > 1:
        terminal.say("The step runs eagerly, since a replay replaces the gradients and cannot add to them")
    elif settings.capture == "auto" and steps < _STEPS_THAT_REPAY:
        terminal.say(f"The step runs eagerly, since {steps:,} steps would not repay compiling it")
    elif settings.capture != "never":
        return CapturedGradient(model, loss_of, settings, source)
    return Gradient(model, loss_of, settings, source.ranks)


class CapturedGradient(Gradient):
    """Replays full batches. A short one, and every batch of a spec that cannot be captured, runs eagerly."""

    can_be_sparse = False  # A sparse gradient has no fixed shape.

    def __init__(
        self, model: nn.Module, loss_of: Callable[[Batch], Tensor], settings: TrainerConfig, source: BatchSource
    ) -> None:
        super().__init__(model, loss_of, settings, source.ranks)
        self._source, self._batch_size = source, settings.batch_size
        self._captured: dict[str, tuple[list[Tensor], Pass] | None] = {}  # By root type: its inputs, and the replay.

    def __call__(self, batch: Batch) -> Tensor:
        if len(batch) != self._batch_size:
            return super().__call__(batch)
        if batch.root_node_type not in self._captured:
            self._captured[batch.root_node_type] = self._capture(batch)
        if (captured := self._captured[batch.root_node_type]) is None:
            return super().__call__(batch)
        (roots, labels, seed), replay = captured
        assert batch.labels is not None
        roots.copy_(self._source.data.send(batch._roots))
        labels.copy_(batch.labels)
        seed.fill_(batch._seed)
        loss, gradients = replay()
        for parameter, gradient in zip(self._parameters, gradients):
            parameter.grad = gradient
        return loss

    def _capture(self, first: Batch) -> tuple[list[Tensor], Pass] | None:
        data, fanouts, name = self._source.data, self._source.fanouts, first.root_node_type
        assert first.labels is not None
        roots, labels = data.send(first._roots).clone(), first.labels.clone()
        seed = torch.zeros((), dtype=torch.int64, device=data.device)

        def run() -> tuple[Tensor, tuple[Tensor | None, ...]]:
            batch = Batch(
                data,
                name,
                roots,
                labels,
                0,
                _refuse_ragged,
                partial(padded_sample, data, fanouts, name, roots, seed),
                {},
            )
            loss, objective = self._forward(batch)
            found = torch.autograd.grad(objective, self._parameters, allow_unused=True)
            return loss, tuple(each if each is None else each.contiguous() for each in found)

        if reason := why_not_padded(data, fanouts, name, len(first)) or _trial(run, data.device):
            terminal.say(f"The step runs eagerly, since {reason}")
            return None
        terminal.say("Compiling and capturing the step")
        try:
            return [roots, labels, seed], _record(run, data.device)
        except RuntimeError as error:
            terminal.say(f"The step runs eagerly, since compiling it failed: {error}")
            return None


def _record(run: Pass, device: torch.device) -> Pass:
    if device.type != "cuda":  # There is nothing to record, but the same functions are traced on the same inputs.
        return compiling("aot_eager")(run)
    graph, stream = torch.cuda.CUDAGraph(), torch.cuda.Stream()
    stream.wait_stream(torch.cuda.current_stream())
    with compiling("inductor"):
        with torch.cuda.stream(stream):  # Compiling and tuning must be over before capture begins.
            for _ in range(3):
                run()
        torch.cuda.current_stream().wait_stream(stream)
        # Other threads, such as NCCL's watchdog, may go on calling CUDA meanwhile.
        try:
            with torch.cuda.graph(graph, stream=stream, capture_error_mode="thread_local"):
                results = run()
        except RuntimeError as error:  # CUDA's state is now in doubt, so there is no going on eagerly.
            raise RunError(f"capturing the step failed. Set trainer_config.capture: never. {error}") from error

    def replay() -> Any:
        graph.replay()
        return results

    return replay


class _NotCapturable(Exception):
    pass


def _refuse_ragged() -> NoReturn:
    raise _NotCapturable("the model reads batch.graph, or has a conv other than sage, gcn, gin and gine")


def _trial(run: Pass, device: torch.device) -> str | None:
    """Why the pass cannot be captured. A capture that fails can leave CUDA unusable, so this comes first."""
    try:
        run()  # What a spec sets up on first use does not count.
        with _RefuseHostValues(device):
            run()
    except _NotCapturable as error:
        return str(error)
    return None


class _RefuseHostValues(TorchDispatchMode):
    def __init__(self, device: torch.device) -> None:
        super().__init__()
        self._device = device

    def __torch_dispatch__(self, operator: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        is_ragged = torch.Tag.dynamic_output_shape in operator.tags
        if operator.overloadpacket in _INDEXING:  # These are ragged only with a mask.
            is_ragged = any(each is not None and each.dtype == torch.bool for each in args[1])
        if is_ragged or operator.overloadpacket in _HOST_VALUES:
            raise _NotCapturable(f"the loss passes values between the host and the device, in {operator}")
        result = operator(*args, **(kwargs or {}))
        # A host's scalar counts too: a replay would keep the value that it had when it was captured.
        if any(each.device.type != self._device.type for each in (result, *args) if isinstance(each, Tensor)):
            raise _NotCapturable(f"the loss passes values between the host and the device, in {operator}")
        return result
