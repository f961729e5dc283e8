"""Finds and drops the rows at the end of a text file that are not data: totals and notes."""

import itertools
import mmap
import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from gigl_like.config.errors import InputError
from gigl_like.data.tables.files import File

TOTALS = (
    r"((grand|sub|overall)[ -]?)?(totals?|totale|totaal|sum|summe|suma|gesamt(summe)?|итого|合计|合計|总计)"
    r"( *[:(].*| \D+)?"
)
MAX_FOOTER_ROWS = 20  # How far from the end totals are looked for.
_SUMMARY = re.compile(r"(average|avg|mean|median|count|min|minimum|max|maximum|std|stdev)\b\D*", re.IGNORECASE)
_MARGIN = re.compile(r"All|(?i:average|avg|mean|median):?")  # pandas names its totals `All`.
_WORD = re.compile(r"[^\W\d_]{2}")


class TotalsRow(InputError):
    """The last rows may be data or not, and `footer_rows` does not say. The attribute of that name would drop them."""

    footer_rows = 1


def last_lines(copy: Path, blanks: str) -> Iterator[tuple[int, str]]:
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
    offsets = [offset for offset, _ in itertools.islice(last_lines(copy, blanks), count)]
    if len(offsets) < count:
        raise InputError(f"{file.name}: footer_rows is {count}, but the file has {len(offsets)} rows. Lower it.")
    if offsets:
        os.truncate(copy, offsets[-1])


def count_footer_rows(last_rows: Sequence[list[str]], width: int) -> int:
    """How many rows look like totals and notes. `last_rows` begins with the file's very last."""
    count = 0
    for number, row in enumerate(last_rows, 1):
        first, *others = [value for value in row if value] or [""]
        has_words = bool(_WORD.search(" ".join(others)))
        is_summary = bool(others) and _names_a_summary(first, last_rows[number:])
        if (is_summary or re.fullmatch(TOTALS, first, re.IGNORECASE)) and not has_words:
            count = number
        elif not others and width > 1:
            # A row whose other values are all blank has an id like those above it, and a note does not.
            is_sentence = ": " in first or first.count(" ") >= 2
            if is_sentence and row[0] and len(row) == width and _has_one_word_ids(last_rows[number:]):
                count = number
        elif not (first.endswith(":") or len(others) < min(2, width - 1) or _SUMMARY.fullmatch(first)):
            break
    return count


def _names_a_summary(text: str, rows_above: Sequence[list[str]]) -> bool:
    """`Max` or `Count` may be a name, but not below rows that all begin with a value that has digits."""
    if _MARGIN.fullmatch(text):
        return True
    if not _SUMMARY.fullmatch(text):
        return False
    ids = [row[0] for row in rows_above if not _SUMMARY.fullmatch(row[0])]
    return bool(ids) and all(re.search(r"\d", above) for above in ids)


def _has_one_word_ids(rows: Sequence[list[str]]) -> bool:
    ids = [row[0] for row in rows if any(row[1:]) and not re.fullmatch(TOTALS, row[0], re.IGNORECASE)]
    return bool(ids) and not any(" " in text for text in ids)
