"""A lock on a folder at a URL. A store cannot tell that a run was killed, so the run keeps rewriting a small file.

A run that finds the file watches it. If it changes, its owner is alive. No two hosts' clocks are compared.
"""

import threading
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from gigl_like.config.errors import InputError
from gigl_like.runtime import terminal
from gigl_like.runtime.remote import make_parent, storage_errors, write_whole

RENEWAL_SECONDS = 5.0
_MISSED_RENEWALS = 4


@contextmanager
def leased(file: Any, refusal: str) -> Iterator[bytes]:
    """Yields the owner's name. Raises `refusal` as an InputError if another run has the lease."""
    owner, is_done = uuid.uuid4().hex.encode(), threading.Event()

    def renew() -> None:
        while not is_done.wait(RENEWAL_SECONDS):
            with suppress(Exception):  # The next renewal may get through.
                if is_held(file, owner):
                    write_whole(file, owner + uuid.uuid4().hex.encode(), file.parent)

    with storage_errors(file.parent, InputError):
        if _is_renewed(file):
            raise InputError(refusal)
        make_parent(file)
        file.fs.pipe_file(file.path, owner)
        time.sleep(RENEWAL_SECONDS / 10)  # Of runs that start together, the last to write it has it.
        if not is_held(file, owner):
            raise InputError(refusal)
    renewer = threading.Thread(target=renew, name="lease", daemon=True)
    renewer.start()
    try:
        yield owner
    finally:
        is_done.set()
        renewer.join()
        with suppress(Exception):  # It then lapses.
            if is_held(file, owner):
                file.unlink()


def is_held(file: Any, owner: bytes) -> bool:
    return (_read(file) or b"").startswith(owner)


def _is_renewed(file: Any) -> bool:
    """A lease that has lapsed is removed."""
    if (first := _read(file)) is None:
        return False
    patience = _MISSED_RENEWALS * RENEWAL_SECONDS
    terminal.say(f"Waiting up to {patience:.0f} s to see whether the run that locked {file.parent} is alive")
    deadline = time.monotonic() + patience
    while time.monotonic() < deadline:
        time.sleep(RENEWAL_SECONDS / 10)
        if (latest := _read(file)) != first:
            return latest is not None
    file.unlink(missing_ok=True)
    return False


def _read(file: Any) -> bytes | None:
    try:
        return file.fs.cat_file(file.path)
    except FileNotFoundError:
        return None
