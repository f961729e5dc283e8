"""Results are written aside and renamed into place, so a failed run leaves the earlier ones whole."""

import hashlib
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from gigl_like._config.errors import InputError

FINISHED = "finished"  # In a folder of checkpoints.
_PREFIX = ".gigl-like-staging-"


def make_folder(folder: Path, field: str) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"{folder}: cannot make this folder: {error.strerror}. Set {field} to another.") from None


@contextmanager
def staging(parent: Path) -> Iterator[Path]:
    """An empty folder in `parent`, removed afterwards. Those that killed runs left there are removed first."""
    for old in parent.glob(f"{_PREFIX}*/new"):
        with suppress(Timeout, OSError), FileLock(old.parent / "lock", timeout=0):
            shutil.rmtree(old.parent)
    holder = parent / f"{_PREFIX}{uuid.uuid4().hex}"
    try:
        holder.mkdir()
    except OSError as error:
        raise InputError(f"{parent}: cannot write here: {error.strerror}. Choose another folder.") from None
    try:
        with FileLock(holder / "lock"):  # Held before `new` exists, so the sweep above never takes a live folder.
            (holder / "new").mkdir()
            yield holder / "new"
    finally:
        shutil.rmtree(holder, ignore_errors=True)


def publish(staged: Path, target: Path) -> None:
    """Moves a file or folder from a staging folder to `target`, replacing what is there."""
    if not target.is_dir():
        staged.replace(target)
        return
    # A folder cannot be renamed over another. The old one waits beside it, where no sweep will remove it.
    old = target.with_name(f"{target.name}.replaced-{uuid.uuid4().hex[:8]}")
    target.rename(old)
    try:
        staged.rename(target)
    except BaseException:
        old.rename(target)
        raise
    if old.is_symlink():
        old.unlink()
    else:
        shutil.rmtree(old)


def checksum(file: Path) -> str:
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()
