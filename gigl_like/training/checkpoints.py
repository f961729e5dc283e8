"""Saves and finds the state of an unfinished run.

A checkpoint is one file, `RUN-STEP.ckpt`: a line of JSON with its format, its checksum and the run's settings, then a
torch archive of tensors and plain values, which loads without running code. RUN is 8 hexadecimal digits for the job,
and 8 for its model's shapes. The file `finished` says that the command came to its end.
"""

import hashlib
import io
import json
import os
import pickle
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import torch

from gigl_like.config.errors import InputError, RunError, require_known_format
from gigl_like.runtime import remote, terminal
from gigl_like.runtime.ranks import Ranks
from gigl_like.runtime.staging import FINISHED

FORMAT_VERSION = 2
_KEPT = 2
_TIME_SHARE = 0.05  # The most of a run that saving may take. Only validations that come very quickly are passed over.
_LONGEST_GAP = 600  # Seconds.
_ANY_RUN = "[0-9a-f]" * 16


class FormerRun(NamedTuple):
    """The name that an earlier format gave this run, and what brings its state up to date."""

    name: str
    upgrade: Callable[[dict[str, Any]], dict[str, Any]]


class Checkpoints:
    """The first rank alone touches the files. `begin` comes before any use but `saved_settings`."""

    def __init__(self, folder: Path, ranks: Ranks) -> None:
        self._folder, self._ranks = folder, ranks
        self._finished = folder / FINISHED
        self.is_used = False

    def saved_settings(self, job: str) -> dict[str, Any]:
        """Those with which this job began, if it is unfinished."""

        def read() -> dict[str, Any]:
            if self._finished.exists():
                return {}
            for file in self._folder.glob(f"{job}*.ckpt"):
                with file.open("rb") as stream:
                    if header := _header(file, stream.readline()):
                        return header["settings"]
            return {}

        return self._on_first_rank(read)

    def begin(self, run: str, settings: dict[str, Any], former: FormerRun) -> None:
        self._run, self._settings, self._former = run, settings, former
        self._due_at, self._saved_at = 0.0, time.monotonic()

    def resume(self, load: Callable[[dict[str, Any]], None], unit: str = "step") -> None:
        """Calls `load` with the latest whole checkpoint of this job, if it has one and is unfinished."""
        self.is_used = True
        if not (latest := self._on_first_rank(self._read_latest)):
            return
        file, content = latest
        try:
            state = torch.load(io.BytesIO(content), "cpu", weights_only=True)
        except pickle.UnpicklingError:
            problem = "the optimizer's or scheduler's state has more than tensors and plain values, so it is not loaded"
            raise RunError(f"{file}: {problem}. Delete {self._folder} to start afresh.") from None
        load(self._former.upgrade(state) if Path(file).name.startswith(self._former.name) else state)
        terminal.say(
            f"Resuming after {unit} {state['progress']['steps']:,}, from {file}. Delete that folder to start afresh."
        )

    def is_due(self, is_last: bool) -> bool:
        return self._ranks.broadcast_object(is_last or time.monotonic() >= self._due_at)

    def is_overdue(self) -> bool:
        return self._ranks.broadcast_object(time.monotonic() >= max(self._saved_at + _LONGEST_GAP, self._due_at))

    def save(self, step: int, state: Callable[[], dict[str, Any]]) -> None:
        start, values = time.monotonic(), state()
        self._on_first_rank(lambda: self._write(step, values))
        self._saved_at = time.monotonic()
        self._due_at = start + (self._saved_at - start) / _TIME_SHARE

    def drop_others(self) -> None:
        """Those of other runs stay until this one's model is saved."""
        self._on_first_rank(lambda: self._remove(_ANY_RUN, kept=self._files()))

    def drop_all(self) -> None:
        self._on_first_rank(lambda: self._remove(_ANY_RUN, kept=[]))

    def _remove(self, run: str, kept: list[Path]) -> None:
        for suffix in (".ckpt", ".partial", ".damaged"):
            for old in self._folder.glob(f"{run}-*{suffix}"):
                if old not in kept:
                    old.unlink(missing_ok=True)

    def _on_first_rank(self, work: Callable[[], Any]) -> Any:
        """Every rank gets the result or the error."""
        result, failure = None, None
        try:
            with remote.storage_errors(self._folder):
                result = work() if self._ranks.is_first else None
        except (InputError, RunError) as error:
            failure = error
        result, failure = self._ranks.broadcast_object((result, failure))
        if failure:
            raise failure
        return result

    def _files(self) -> list[Path]:
        """The latest comes first."""
        runs = (self._run, self._former.name)
        return [file for run in runs for file in sorted(self._folder.glob(f"{run}-*.ckpt"), reverse=True)]

    def _prune(self) -> None:
        self._remove(self._run, kept=self._files()[:_KEPT])
        self._remove(self._former.name, kept=[])

    def _read_latest(self) -> tuple[str, bytes] | None:
        if self._finished.exists():
            self._remove(_ANY_RUN, kept=[])
            self._finished.unlink()
        if not self._files() and (others := list(self._folder.glob(f"{_ANY_RUN}-*.ckpt"))):
            terminal.say(
                f"The unfinished run in {self._folder} had {self._difference(others[0])}, so this one starts afresh. "
                "Its checkpoints stay until a model is saved."
            )
        for file in self._files():
            line, _, content = file.read_bytes().partition(b"\n")
            if (header := _header(file, line)) and header["sha256"] == hashlib.sha256(content).hexdigest():
                return str(file), content
            terminal.say(f"{file} is damaged, and is passed over", "yellow")
            file.rename(file.with_suffix(".damaged"))
        return None

    def _difference(self, other: Path) -> str:
        with other.open("rb") as stream:
            saved = (_header(other, stream.readline()) or {}).get("settings", {})
        changes = [
            f"{name} {saved[section][name]}, not {value}"
            for section in ("model_config", "trainer_config")
            for name, value in self._settings[section].items()
            if saved.get(section, {}).get(name, value) != value
        ]
        return f"other settings ({'; '.join(changes)})" if changes else "other tables, settings or code"

    def _write(self, step: int, state: dict[str, Any]) -> None:
        torch.save(state, content := io.BytesIO())
        header = {"format_version": FORMAT_VERSION, "sha256": hashlib.sha256(content.getbuffer()).hexdigest()}
        header |= {"settings": self._settings, "settings_sha256": _checksum(self._settings)}
        file = self._folder / f"{self._run}-{step:012}.ckpt"
        if remote.is_remote(file):  # An object appears whole or not at all, and elsewhere the checksum tells.
            remote.make_parent(file)
            file.write_bytes(json.dumps(header).encode() + b"\n" + content.getbuffer())
            self._prune()
            return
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
        self._prune()


def _header(file: Path, line: bytes) -> dict[str, Any] | None:
    """None if it is damaged."""
    try:
        header = json.loads(line)
        require_known_format(file, header["format_version"], FORMAT_VERSION)
        return header if header["sha256"] and header["settings_sha256"] == _checksum(header["settings"]) else None
    except (ValueError, KeyError, TypeError):
        return None


def _checksum(settings: dict[str, Any]) -> str:
    """They have one of their own, since they are read without the rest of the file."""
    return hashlib.sha256(json.dumps(settings, sort_keys=True).encode()).hexdigest()
