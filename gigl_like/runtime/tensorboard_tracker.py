"""Writes curves for TensorBoard."""

import shutil
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any

# Not torch.utils.tensorboard, which imports TensorFlow where that is installed.
from tensorboard.compat.proto.event_pb2 import Event
from tensorboard.compat.proto.summary_pb2 import Summary
from tensorboard.summary.writer.record_writer import RecordWriter

from gigl_like.runtime.trackers import Tracker

_RUN_PREFIX = "gigl-like-run-"


class TensorBoard(Tracker):
    """Curves are written live. In `output_dir`, those of earlier runs go when this one's model is saved."""

    def __init__(self, log_dir: str = "") -> None:
        self._log_dir = log_dir

    def start(self, output_dir: Path, parameters: Mapping[str, Any], statistics: Mapping[str, Any]) -> None:
        name = f"{_RUN_PREFIX}{time.strftime('%Y%m%d-%H%M%S')}-{time.time_ns() % 10**6:06}"
        self._folder = output_dir / (self._log_dir or "tensorboard") / name
        self._file = self._folder / f"events.out.tfevents.{time.time_ns()}"
        self._write(Event(wall_time=time.time(), file_version="brain.Event:2"))

    def log(self, metrics: Mapping[str, float], step: int) -> None:
        values = [Summary.Value(tag=name, simple_value=value) for name, value in metrics.items()]
        self._write(Event(wall_time=time.time(), step=step, summary=Summary(value=values)))

    def finish(self, model_dir: Path | None) -> None:
        if not model_dir or self._log_dir:
            return
        for old in self._folder.parent.glob(f"{_RUN_PREFIX}*"):
            if old != self._folder:
                shutil.rmtree(old, ignore_errors=True)

    def _write(self, event: Event) -> None:
        self._folder.mkdir(parents=True, exist_ok=True)
        with self._file.open("ab") as file:
            RecordWriter(file).write(event.SerializeToString())
