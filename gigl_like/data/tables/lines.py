"""Reads text in whole lines of a bounded length, so that a small compressed file cannot fill the memory."""

import re
from collections.abc import Iterator
from typing import IO

from gigl_like.config.errors import InputError
from gigl_like.data.tables.files import File

MAX_LINE = 16_000_000
CHUNK = 1 << 22
LINE_END = re.compile(r"\r\n|\r|\n")
_TOP_LINES = 200


def top_lines(file: File, encoding: str) -> list[str]:
    """Those in which a header is looked for. Blank lines and remarks above the first other line do not count."""
    lines: list[str] = []
    size, end = 0, _TOP_LINES
    with file.text(encoding) as text:
        while len(lines) < end and size < CHUNK and (line := text.readline(MAX_LINE + 1)):
            _require_short(len(line), file, len(lines) + 1)
            if end - len(lines) == _TOP_LINES and line.lstrip()[:1] in ("", "#", "%"):
                end += 1
            size += len(line)
            lines.append(line)
    return lines


def chunks(text: IO[str], file: File, number: int = 1) -> Iterator[tuple[int, str]]:
    """Runs of whole lines, each with the number of its first. `number` is that of the line that `text` is at."""
    size = 0
    while start := text.read(CHUNK):
        chunk = start + text.readline(MAX_LINE + 1)
        if len(chunk) > MAX_LINE:
            last_line = max(start.rfind("\n"), start.rfind("\r")) + 1
            _require_short(len(chunk) - last_line, file, number + count_line_ends(start))
        size += len(chunk)
        file.refuse_expansion(size)
        yield number, chunk
        number += count_line_ends(chunk)


def count_line_ends(text: str) -> int:
    if "\r" not in text:
        return text.count("\n")
    return text.count("\n") + text.count("\r") - text.count("\r\n")


def _require_short(length: int, file: File, number: int) -> None:
    if length > MAX_LINE:
        raise InputError(
            f"{file.place(number)}: the line is longer than the limit of {MAX_LINE:,} characters. "
            "Check that this is a table with one row on each line, or save it as Parquet."
        )
