"""Locks that the system releases when their process ends, however it ends."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from gigl_like.config.errors import InputError
from gigl_like.runtime.file_errors import removed


@contextmanager
def locked(file: Path, refusal: str | None = None) -> Iterator[None]:
    """Waits for the lock; or with a `refusal`, raises that as an InputError if another run has it."""
    # A soft lock is a file that merely exists, and so would outlive a killed run.
    lock = FileLock(file, blocking=refusal is None, fallback_to_soft=False)
    try:
        lock.acquire()
    except Timeout:
        raise InputError(refusal) from None
    except FileNotFoundError:
        raise removed(file.parent) from None
    except (OSError, NotImplementedError) as error:
        raise InputError(
            f"{file.parent}: cannot lock a file here: {getattr(error, 'strerror', None) or error}. "
            "Choose a folder that can be written, on a file system that has locks."
        ) from None
    try:
        yield
    finally:
        lock.release()
