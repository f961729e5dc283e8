"""A cached folder lists its own files, so that one which has since lost a file, or part of one, is never used."""

import json
import zlib
from pathlib import Path

_SEAL = "seal.json"
_CHECKED_BYTES = 1 << 20  # Of each file. Reading all of a large graph would cost what the cache is there to save.


def seal(folder: Path) -> None:
    files = [file for file in folder.rglob("*") if file.is_file() and file != folder / _SEAL]
    marks = {file.relative_to(folder).as_posix(): _mark(file) for file in files}
    (folder / _SEAL).write_text(json.dumps(marks), encoding="utf-8")


def is_whole(folder: Path) -> bool:
    """Whether it was sealed, and still has every file as it then was."""
    try:
        marks = json.loads((folder / _SEAL).read_bytes())
        return all(_mark(folder / name) == mark for name, mark in marks.items())
    except (OSError, ValueError):
        return False


def _mark(file: Path) -> list[int]:
    with file.open("rb") as stream:
        return [file.stat().st_size, zlib.crc32(stream.read(_CHECKED_BYTES))]
