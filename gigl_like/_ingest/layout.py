"""Finds the header line and the separator of delimited text. The config's column names fix both; nothing is sniffed."""

import csv
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from gigl_like._config.errors import InputError
from gigl_like._ingest.columns import MAX_COLUMNS, Header, expand_runs, fold
from gigl_like._ingest.files import File
from gigl_like._ingest.lines import MAX_LINE

BLANKS = " \t\u00a0"
_EXCEL_SEPARATOR = re.compile(r'"?sep=([^"\n])"?\W*', re.IGNORECASE)


@dataclass(frozen=True)
class Dialect:
    delimiter: str
    joins_spaces: bool = False  # Whether a run of spaces is one separator, as in aligned columns.

    def split(self, line: str) -> list[str]:
        """At most one value more than a table may have."""
        csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE))
        line = line.strip(" \n") if self.joins_spaces else line.rstrip("\n")
        reader = csv.reader([line], delimiter=self.delimiter, skipinitialspace=self != Dialect(" "))
        return [value.strip(BLANKS) for value in next(reader, [])[: MAX_COLUMNS + 1]]


@dataclass(frozen=True)
class Layout:
    dialect: Dialect
    header: Header
    skip: int  # The lines above the first row.
    has_header_line: bool


def is_remark(line: str) -> bool:
    """`#tag` is data, but `# a remark` is not."""
    return line.lstrip()[:2].rstrip(" \n") in ("#", "%")


def dialects(file: File, lines: list[str], delimiter: str) -> list[Dialect]:
    """Those to try, in order."""
    if declared := delimiter or _declared_separator(lines):
        return [Dialect(declared)]
    order = "\t,;|" if file.suffix in (".tsv", ".tab") else ",\t;|"
    return [*map(Dialect, order), Dialect(" ", joins_spaces=True)]


def find_layout(file: File, lines: list[str], spec: Any, wanted: Sequence[str]) -> Layout:
    """`lines` are the file's first, and `wanted` the names that its header must hold."""
    tried = dialects(file, lines, spec.delimiter)
    if _declared_separator(lines):
        lines = ["", *lines[1:]]
    if spec.columns:
        place = f"{file.name}, by its columns field"
        return _find_first_row(file, lines, tried, Header(expand_runs(spec.columns, place), place))
    return _find_header(file, lines, tried, wanted)


def _declared_separator(lines: list[str]) -> str:
    found = _EXCEL_SEPARATOR.fullmatch(lines[0]) if lines else None
    return found[1] if found else ""


def _find_first_row(file: File, lines: list[str], tried: list[Dialect], header: Header) -> Layout:
    for number, line in enumerate(lines):
        if not line.strip() or is_remark(line):
            continue
        for dialect in tried:
            if len(values := dialect.split(line)) == len(header.names):
                repeats_names = list(map(fold, values)) == list(map(fold, header.names))
                return Layout(dialect, header, number + repeats_names, repeats_names)
        most = max(len(dialect.split(line)) for dialect in tried)
        raise InputError(
            f"{file.name}, line {number + 1}: no separator splits this line into the {len(header.names):,} values that "
            f"the table's columns field names; it seems to have {most:,}. Correct columns, or set delimiter."
        )
    return Layout(tried[0], header, len(lines), has_header_line=False)


def _find_header(file: File, lines: list[str], tried: list[Dialect], wanted: Sequence[str]) -> Layout:
    """The first line that holds every wanted name. A `#` line serves, as in SNAP's files, if no other does.

    Failing that, the nearest to it, so that the error can name the missing column and offer the others.
    """
    folded = set(map(fold, wanted))
    best, number, dialect, names = (-1, False, False), 1, tried[0], [""]
    for at, line in enumerate(lines, 1):
        is_plain = not is_remark(line)
        forms = [line, line[1:].lstrip(" ")] if line.startswith(("#", "%")) else [line]
        for form, each in ((form, each) for form in forms[:: 1 if is_plain else -1] for each in tried):
            found = each.split(form)
            # Spaces split a title too, so they count only where the next line agrees.
            if each.joins_spaces and not _fits_next_row(lines[at:], each, len(found)):
                continue
            if (rank := (len(folded & set(map(fold, found))), is_plain, len(found) > 1)) > best:
                best, number, dialect, names = rank, at, each, found
        if best[:2] == (len(folded), True):
            break
    hint = "" if best[0] > 0 else " If the file has no header, name its columns in the table's columns field."
    header = Header(names, f"{file.name}, line {number}", hint)
    while not best[1] and number < len(lines) and is_remark(lines[number]):
        number += 1
    return Layout(dialect, header, number, has_header_line=True)


def _fits_next_row(lines: list[str], dialect: Dialect, count: int) -> bool:
    return next((len(dialect.split(line)) == count for line in lines if line.strip() and not is_remark(line)), True)
