"""Checkpoints for a spec's own state, and for its own loop."""

import io
from collections.abc import Iterator, Mapping
from typing import Any

import torch
from torch.optim import Optimizer

from gigl_like.config.errors import InputError, Stopped
from gigl_like.runtime.ranks import Ranks
from gigl_like.runtime.signals import stop_requests
from gigl_like.sampling.loaders.loaders import EpochLoader
from gigl_like.sampling.seeds import derive_seed
from gigl_like.training import random_state
from gigl_like.training.checkpoints import Checkpoints
from gigl_like.training.optimizer import optimizer_state


class RegisteredState:
    """Dicts, and objects with `state_dict` and `load_state_dict`, by name."""

    def __init__(self) -> None:
        self._parts: dict[str, Any] = {}

    def add(self, parts: Mapping[str, Any]) -> None:
        for name, part in parts.items():
            if not (isinstance(part, dict) or hasattr(part, "load_state_dict")):
                raise TypeError(f"register_state: {name} must be a dict, or have state_dict and load_state_dict")
        self._parts |= parts

    def state_dict(self) -> dict[str, Any]:
        state = {
            name: dict(part) if isinstance(part, dict) else part.state_dict() for name, part in self._parts.items()
        }
        torch.save(state, content := io.BytesIO())
        if unsafe := torch.serialization.get_unsafe_globals_in_checkpoint(io.BytesIO(content.getbuffer())):
            raise InputError(f"register_state: a checkpoint cannot hold {unsafe[0]}. Use tensors and plain values.")
        return state

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        for name, saved in state.items():
            if name not in self._parts:
                raise ValueError(f"register_state: {name} must be registered before the first epoch, to be restored")
            if isinstance(part := self._parts[name], dict):
                part.clear()
                part.update(saved)
            else:
                part.load_state_dict(saved)


def restore_random(states: list[dict[str, Any]], ranks: Ranks, seed: int, position: int) -> None:
    """`states` are those of the ranks that saved a checkpoint. Another number of ranks draws anew."""
    if len(states) == ranks.size:
        random_state.put(states[ranks.rank], ranks.device)
    else:
        random_state.seed(derive_seed(seed, "step", position, ranks.rank))


def checkpointed_epochs(
    count: int,
    parts: Mapping[str, Any],
    optimizer: Optimizer | None,
    loader: EpochLoader,
    checkpoints: Checkpoints,
    ranks: Ranks,
    seed: int,
) -> Iterator[int]:
    """The numbers of the epochs that are still to do. Raises Stopped, with a checkpoint saved, on SIGTERM or Ctrl-C."""
    done = 0

    def state() -> dict[str, Any]:
        return {name: part.state_dict() for name, part in parts.items()} | {
            "optimizer": optimizer and optimizer_state(optimizer, ranks),
            "progress": {"steps": done, "passes": loader.epoch},
            "random": ranks.all_gather_object(random_state.get(ranks.device)),
        }

    def load(saved: dict[str, Any]) -> None:
        nonlocal done
        for name, part in parts.items():
            part.load_state_dict(saved[name])
        if optimizer:
            optimizer.load_state_dict(saved["optimizer"])
        done, loader.epoch = saved["progress"]["steps"], saved["progress"]["passes"]
        restore_random(saved["random"], ranks, seed, done)

    checkpoints.resume(load, unit="epoch")
    with stop_requests() as is_asked_to_stop:
        while done < count:
            yield done
            done += 1
            should_stop = any(ranks.all_gather_object(is_asked_to_stop()))
            if should_stop or checkpoints.is_due(done == count):
                checkpoints.save(done, state)
            if should_stop:
                raise Stopped(f"stopped after epoch {done:,}, and saved. Give the same command to resume.")
