"""Turns a failure of the file system into one line that names the place and the cause."""

import errno
import os
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from gigl_like.config.errors import InputError, RunError

_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
# These give the system's words in errors of their own, with no number. Ours stands for the compiled ones that it calls.
_WRITERS = ("gigl_like", "safetensors", "tokenizers", "transformers", "torch", "pyarrow", "shutil")
_FAULTS = (errno.EROFS, errno.EIO, errno.ESTALE, errno.ENOLCK, errno.EMFILE)


@contextmanager
def file_errors(*folders: Path) -> Iterator[None]:
    """`folders` are those that the block writes in, or by default the temporary one.

    Other errors, such as a spec's own, keep their tracebacks.
    """
    try:
        yield
    except RunError:
        raise
    except Exception as error:
        places = " or ".join(map(str, folders)) or os.environ.get("TMPDIR", "the temporary folder")
        for cause in _causes(error):
            if reason := _lack_of_room(cause):
                place = getattr(cause, "filename", None) or places
                raise RunError(f"{place}: cannot write: {reason}. Make room, and run the same command again.") from None
        if not isinstance(error, OSError):
            raise
        if raising_package(error) == "tempfile" and error.filename is None:  # It could write in none of those it tried.
            raise RunError(f"{error.strerror}: each is full or read-only. Make room, or set TMPDIR.") from None
        if error.errno in _FAULTS:
            raise RunError(f"{error.filename or places}: {os.strerror(error.errno)}. Check its file system.") from None
        for folder in folders:
            if f"{folder}{os.sep}" in str(error):
                remedy = "Check that it can be written and is not cleaned during a run, and run the same command again."
                raise RunError(f"{folder}: {' '.join(str(error).split())[:500]}. {remedy}") from None
        raise


def removed(folder: Path) -> RunError:
    return RunError(f"{folder}: this was removed during the run. Run the same command again.")


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    """A reader may have taken a failed write for a fault of the table that it was copying."""
    while error is not None:
        if not isinstance(error, InputError):
            yield error
        error = error.__context__


def _lack_of_room(error: BaseException) -> str | None:
    text = str(error) if raising_package(error) in _WRITERS else ""
    for number in _NO_ROOM:
        if getattr(error, "errno", None) == number or os.strerror(number) in text:
            return os.strerror(number)
    return None


def raising_package(error: BaseException) -> str:
    """The top-level package of the innermost frame. It tells a spec's own error from one that has the same words."""
    frames = [frame for frame, _ in traceback.walk_tb(error.__traceback__)]
    return frames[-1].f_globals.get("__name__", "").partition(".")[0] if frames else ""
