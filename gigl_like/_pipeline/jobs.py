"""Runs the trainer and the inferencer, in this process or on local ranks."""

import os
from collections.abc import Sequence
from functools import partial
from typing import Literal

from gigl_like._config.config import Config
from gigl_like._config.errors import InputError
from gigl_like._runtime.launch import launch

Stage = Literal["train", "infer"]


def run(config: Config, stages: Sequence[Stage], nproc: int = 1, device: str = "auto") -> None:
    if nproc == 1:
        _run_rank(config, stages, device)
    elif "RANK" in os.environ:
        raise InputError("--nproc: this process is already a rank, as under torchrun. Use torchrun's --nproc-per-node.")
    else:
        launch(partial(_run_rank, config, stages, device), nproc)


def _run_rank(config: Config, stages: Sequence[Stage], device_name: str) -> None:
    # These import torch, which a launcher does without.
    from gigl_like._pipeline.infer import infer
    from gigl_like._pipeline.train import train
    from gigl_like._runtime.ranks import Host

    with Host(device_name) as host:
        for stage in stages:
            (train if stage == "train" else infer)(config, host)
