"""Reads text in whole lines of a bounded length, so that a small compressed file cannot fill the memory."""

import mmap
import os
from collections.abc import Iterator
from pathlib import Path
from typing import IO

from gigl_like._config.errors import InputError
from gigl_like._ingest.files import File

MAX_LINE = 16_000_000
_CHUNK = 1 << 22
_TOP_LINES = 200


def top_lines(file: File, encoding: str) -> list[str]:
    """Those in which a header is looked for. Blank lines above the first with text do not count."""
    lines: list[str] = []
    size, end = 0, _TOP_LINES
    with file.text(encoding) as text:
        while len(lines) < end and size < _CHUNK and (line := text.readline(MAX_LINE + 1)):
            _require_short(len(line), file, len(lines) + 1)
            end += end - len(lines) == _TOP_LINES and not line.strip()
            size += len(line)
            lines.append(line)
    return lines


def chunks(text: IO[str], file: File, number: int = 1) -> Iterator[tuple[int, str]]:
    """Runs of whole lines, each with the number of its first. `number` is that of the line that `text` is at."""
    while chunk := text.read(_CHUNK) + text.readline(MAX_LINE + 1):
        last = chunk.rfind("\n", 0, -1) + 1
        following = number + chunk.count("\n")
        _require_short(len(chunk) - last, file, following - chunk.endswith("\n"))
        yield number, chunk
        number = following


def last_rows(copy: Path, blanks: str) -> Iterator[tuple[int, str]]:
    """From the end of a UTF-8 file: each line that holds more than `blanks`, with its offset."""
    if not (end := copy.stat().st_size):
        return
    with copy.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        while end > 0:
            start = data.rfind(b"\n", 0, end) + 1
            if (line := data[start:end].decode()).strip(blanks):
                yield start, line
            end = start - 1


def drop_footer(copy: Path, file: File, count: int, blanks: str) -> None:
    """As lines, since a footer need not have the table's columns."""
    found = [offset for _, (offset, _) in zip(range(count), last_rows(copy, blanks))]
    if len(found) < count:
        raise InputError(f"{file.name}: footer_rows is {count}, but the file has {len(found)} rows. Lower it.")
    if found:
        os.truncate(copy, found[-1])


def _require_short(length: int, file: File, number: int) -> None:
    if length > MAX_LINE:
        raise InputError(
            f"{file.name}, line {number}: the line is longer than the limit of {MAX_LINE:,} characters. "
            "Check that this is a table with one row on each line, or save it as Parquet."
        )
