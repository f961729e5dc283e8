"""A run holds the folders of the cache that it uses, so that `gigl-like cache prune` leaves them.

A hold is a shared lock on the folder itself. It needs no right to write, follows a rename, and ends with its process.
Windows has no such lock, but there a folder with open files cannot be renamed.
"""

import os
import sys
import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, Self

from gigl_like.runtime.locks import locked
from gigl_like.runtime.seals import is_whole, seal
from gigl_like.runtime.staging import make_folder, publish, staging

if sys.platform != "win32":
    import fcntl


class Hold:
    """It lasts as long as this object. It sets the folder's modified time, which so tells of its last use."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        with suppress(OSError):  # The folder may be missing or read-only, or on a file system with no locks.
            if sys.platform != "win32":
                descriptor = os.open(folder, os.O_RDONLY)
                weakref.finalize(self, _release, descriptor)
                fcntl.flock(descriptor, fcntl.LOCK_SH)
            os.utime(folder)

    def __deepcopy__(self, memo: Any) -> Self:
        return self

    def __reduce__(self) -> tuple[type, tuple[Path]]:
        return Hold, (self.folder,)


def _release(descriptor: int) -> None:
    with suppress(OSError):
        os.utime(descriptor)
    os.close(descriptor)


def hold_if_whole(folder: Path) -> Hold | None:
    hold = Hold(folder)  # First, so that it cannot be pruned after the check.
    return hold if is_whole(folder) else None


def publish_held(staged: Path, folder: Path) -> Hold:
    """Seals the staged folder, and moves it into the cache."""
    seal(staged)
    hold = Hold(staged)
    publish(staged, folder)
    hold.folder = folder
    return hold


def held_or_built(folder: Path, build: Callable[[Path], Path]) -> Hold:
    """It is built once, however many runs ask. `build` gets an empty folder, and returns the one in it to keep."""
    make_folder(folder.parent, "shared_config.cache_dir")
    if hold := hold_if_whole(folder):
        return hold
    with staging(folder.parent, "shared_config.cache_dir") as work, locked(folder.with_suffix(".lock")):
        return hold_if_whole(folder) or publish_held(build(work), folder)


@contextmanager
def unless_held(folder: Path) -> Iterator[bool]:
    """Yields whether nothing holds the folder. If so, a new hold waits for the block to end."""
    if sys.platform == "win32":
        yield True
        return
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            is_free = os.path.samestat(os.fstat(descriptor), folder.stat())  # A run may have replaced it just now.
        except OSError:  # Where there are no locks, any folder may be in use.
            is_free = False
        yield is_free
    finally:
        os.close(descriptor)
