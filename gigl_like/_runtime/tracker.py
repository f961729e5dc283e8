"""Writes curves for TensorBoard."""

import time
from collections.abc import Mapping
from pathlib import Path

# Not torch.utils.tensorboard, which imports TensorFlow where that is installed.
from tensorboard.compat.proto.event_pb2 import Event
from tensorboard.compat.proto.summary_pb2 import Summary
from tensorboard.summary.writer.record_writer import RecordWriter


class Tracker:
    """With no folder it records nothing, as on every rank but the first."""

    def __init__(self, folder: Path | None) -> None:
        self._file = None if folder is None else folder / f"events.out.tfevents.{time.time_ns()}"
        self._write(Event(wall_time=time.time(), file_version="brain.Event:2"))

    def log(self, prefix: str, values: Mapping[str, float | None], step: int) -> None:
        known = [
            Summary.Value(tag=f"{prefix}/{name}", simple_value=value)
            for name, value in values.items()
            if value is not None
        ]
        self._write(Event(wall_time=time.time(), step=step, summary=Summary(value=known)))

    def _write(self, event: Event) -> None:
        if self._file:
            self._file.parent.mkdir(parents=True, exist_ok=True)
            with self._file.open("ab") as file:
                RecordWriter(file).write(event.SerializeToString())
