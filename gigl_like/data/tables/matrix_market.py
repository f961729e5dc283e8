"""Recognises Matrix Market files, whose first row is the matrix's size and no edge."""

import re
from dataclasses import dataclass

from gigl_like.config.errors import InputError
from gigl_like.data.tables.files import File
from gigl_like.data.tables.lines import chunks

_BANNER = re.compile(r"%+ ?MatrixMarket\b", re.IGNORECASE)
_SIZE = re.compile(r"\s*(\d{1,18})[ \t]+(\d{1,18})[ \t]+(\d{1,18})\s*")
_ENTRY = re.compile(r"\s*(\d{1,18})[ \t]+(\d{1,18})(?:\s|$)")
_LINE_WITH_TEXT = re.compile(r"^[ \t]*\S", re.MULTILINE)


@dataclass(frozen=True)
class Matrix:
    size_line: int  # Its number, from 1.
    is_symmetric: bool  # If so, the file lists each edge in one direction only.


def find_matrix(file: File, lines: list[str], encoding: str) -> Matrix | None:
    """`lines` are the file's first. With no banner, a size line is known by agreeing with the rows below it."""
    banner = lines[0].lower() if lines and _BANNER.match(lines[0]) else ""
    rows = [(number, line) for number, line in enumerate(lines, 1) if line.strip() and not line.startswith("%")]
    size = _SIZE.fullmatch(rows[0][1]) if rows else None
    if banner and not (size and "coordinate" in banner):
        raise InputError(
            f"{file.name}: a Matrix Market file must be in coordinate format, with a size line of three numbers. "
            "Save the matrix as a sparse one."
        )
    if not size:
        return None
    size_line, (height, width, expected) = rows[0][0], map(int, size.groups())
    entries = [_ENTRY.match(line) for _, line in rows[1:]]
    is_within_size = all(entry and int(entry[1]) <= height and int(entry[2]) <= width for entry in entries)
    # A few rows of small numbers may agree by chance.
    if not banner and not (is_within_size and (file.suffix == ".mtx" or len(entries) >= 20)):
        return None
    count = _count_rows(file, encoding, size_line)
    if count == expected:
        return Matrix(size_line, "symmetric" in banner or "hermitian" in banner)
    if banner or file.suffix == ".mtx":
        raise InputError(
            f"{file.place(size_line)}: this Matrix Market size line gives {expected:,} entries, but {count:,} follow. "
            "Check that the file is whole. If the line is an edge, give the file another suffix than .mtx."
        )
    return None


def _count_rows(file: File, encoding: str, skip: int) -> int:
    with file.text(encoding) as text:
        for _ in range(skip):
            text.readline()
        return sum(len(_LINE_WITH_TEXT.findall(chunk)) for _, chunk in chunks(text, file, skip + 1))
