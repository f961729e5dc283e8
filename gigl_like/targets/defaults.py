"""Fills in the settings that a config leaves out. docs/defaults.md gives the evidence for each target's rules."""

import math
import re
from collections.abc import Sequence
from typing import Any

from gigl_like.config.config import Config

WEIGHS_ACTIVITY = "the data has times, and it weighs a node's own activity apart from its neighbours'"


def fill(message: Any, **values: Any) -> None:
    for name, value in values.items():
        if not message.HasField(name):
            setattr(message, name, value)


def fill_hops(config: Config, fanouts: list[int]) -> None:
    sampling = config.pb.dataset_config.sampling
    hops = max((len(entry.num_neighbors) for entry in sampling.by_edge_type), default=len(fanouts))
    sampling.num_neighbors[:] = sampling.num_neighbors or (fanouts + fanouts[-1:] * hops)[:hops]


def fill_length(config: Config, examples: int, steps: int, patience: int, least_epochs: int) -> None:
    """From the steps that a run should take at most, and those that it should wait for a better score."""
    trainer = config.pb.trainer_config
    in_epoch = math.ceil(examples / trainer.batch_size)
    fill(trainer, num_epochs=within(steps / in_epoch, least_epochs, 300))
    fill(trainer, early_stop_patience=within(patience / (trainer.val_every_num_steps or in_epoch), 3, 50))


def named_cutoffs(config: Config, metrics: Sequence[str]) -> list[int]:
    """Each K for which `monitor` or `require` names one of these metrics, as in `hits@K`."""
    trainer, pattern = config.pb.trainer_config, rf"^(?:{'|'.join(metrics)})@([1-9][0-9]{{0,8}})$"
    return [int(k) for name in (trainer.monitor, *trainer.require) for k in re.findall(pattern, name)]


def within(value: float, least: int, most: int) -> int:
    return min(max(round(value), least), most)
