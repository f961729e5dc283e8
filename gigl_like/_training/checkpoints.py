"""Saves and finds the state of an unfinished run.

A checkpoint is one file, `JOB-STEP.ckpt`: a line of JSON with its format and checksum, then a torch archive of tensors
and plain values, which loads without running code. `JOB.finished` says that the run's model was saved.
"""

import hashlib
import io
import json
import os
import pickle
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch

from gigl_like._config.errors import InputError, RunError
from gigl_like._runtime import terminal
from gigl_like._runtime.ranks import Ranks

FORMAT_VERSION = 1
_KEPT = 2
_TIME_SHARE = 0.05  # The most of a run that saving may take. Only validations that come very quickly are passed over.
_JOB = "[0-9a-f]" * 16


class Checkpoints:
    """`job` is 16 hexadecimal digits that tell this run from any other. The first rank alone touches the files."""

    def __init__(self, folder: Path, job: str, ranks: Ranks) -> None:
        self._folder, self._job, self._ranks = folder, job, ranks
        self._finished = folder / f"{job}.finished"
        self._due_at = 0.0

    def resume(self, load: Callable[[dict[str, Any]], None]) -> None:
        """Calls `load` with the latest whole checkpoint of this job, if it has one and is unfinished."""
        if not (found := self._on_first_rank(self._read_latest)):
            return
        file, content = found
        try:
            state = torch.load(io.BytesIO(content), "cpu", weights_only=True)
        except pickle.UnpicklingError:
            problem = "the optimizer's or scheduler's state has more than tensors and plain values, so it is not loaded"
            raise RunError(f"{file}: {problem}. Delete {self._folder} to start afresh.") from None
        load(state)
        terminal.say(f"Resuming after step {state['progress']['steps']:,}, from {file}")

    def is_due(self, is_last: bool) -> bool:
        return self._ranks.share(is_last or time.monotonic() >= self._due_at)

    def save(self, step: int, state: Callable[[], dict[str, Any]]) -> None:
        start, found = time.monotonic(), state()
        self._on_first_rank(lambda: self._write(step, found))
        self._due_at = start + (time.monotonic() - start) / _TIME_SHARE

    def finish(self) -> None:
        if self._ranks.is_first and self._files():
            self._finished.touch()

    def _on_first_rank(self, work: Callable[[], Any]) -> Any:
        """Every rank gets the result or the error."""
        found, failure = None, None
        try:
            found = work() if self._ranks.is_first else None
        except (InputError, RunError) as error:
            failure = error
        found, failure = self._ranks.share((found, failure))
        if failure:
            raise failure
        return found

    def _files(self) -> list[Path]:
        return sorted(self._folder.glob(f"{self._job}-*.ckpt"), reverse=True)

    def _read_latest(self) -> tuple[Path, bytes] | None:
        if self._finished.exists():
            for file in (*self._files(), self._finished):
                file.unlink()
        for file in self._files():
            try:
                line, _, content = file.read_bytes().partition(b"\n")
                header = json.loads(line)
                if header["format_version"] > FORMAT_VERSION:
                    raise InputError(
                        f"{file}: the checkpoint's format is newer than {FORMAT_VERSION}. Upgrade gigl-like."
                    )
                if header["sha256"] == hashlib.sha256(content).hexdigest():
                    return file, content
            except (OSError, ValueError, KeyError, TypeError):
                pass
            terminal.say(f"{file} is damaged, and is passed over", "yellow")
            file.rename(file.with_suffix(".damaged"))
        return None

    def _write(self, step: int, state: dict[str, Any]) -> None:
        torch.save(state, content := io.BytesIO())
        header = {"format_version": FORMAT_VERSION, "sha256": hashlib.sha256(content.getbuffer()).hexdigest()}
        file = self._folder / f"{self._job}-{step:012}.ckpt"
        partial = file.with_suffix(".partial")
        try:
            self._folder.mkdir(parents=True, exist_ok=True)
            with partial.open("wb") as out:
                out.writelines([json.dumps(header).encode() + b"\n", content.getbuffer()])
                out.flush()
                os.fsync(out.fileno())
            partial.replace(file)
        except OSError as error:
            if partial.exists():
                partial.unlink()
            problem = f"cannot save a checkpoint: {error.strerror}. Any earlier one is whole"
            raise RunError(f"{self._folder}: {problem}. Make room, and give the same command to resume.") from None
        kept = self._files()[:_KEPT]
        for suffix in (".ckpt", ".partial", ".damaged", ".finished"):
            for old in self._folder.glob(f"{_JOB}*{suffix}"):
                if old not in kept:
                    old.unlink(missing_ok=True)
