"""GiGL's logger and rank helpers, and a stand-in for TensorFlow's summaries."""

import logging
from types import SimpleNamespace

import torch
import torch.distributed as dist

from gigl_like.runtime import terminal
from gigl_like.runtime.trackers import Trackers

TorchProfiler = torch.profiler.profile


class _ToTerminal(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        terminal.say(self.format(record))


class Logger(logging.Logger):
    """It writes to the run's log, which shows the first rank."""

    def __init__(self, name: str = "gigl") -> None:
        super().__init__(name, logging.INFO)
        self.addHandler(_ToTerminal())


def is_distributed_available_and_initialized() -> bool:
    return dist.is_available() and dist.is_initialized()


def get_rank() -> int:
    return dist.get_rank() if is_distributed_available_and_initialized() else 0


def get_world_size() -> int:
    return dist.get_world_size() if is_distributed_available_and_initialized() else 1


class _Summary:
    trackers = Trackers()  # Those of the run that was last started.

    def scalar(self, name: str, data: float, step: int | None = None) -> None:
        self.trackers.log("", {name: float(data)}, step or 0)


tf = SimpleNamespace(summary=_Summary())
