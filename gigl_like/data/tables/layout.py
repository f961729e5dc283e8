"""Finds the header line and the separator of delimited text.

The usual separators are tried in a fixed order, until a line holds the columns that the config names.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from gigl_like.config.errors import InputError
from gigl_like.data.tables.columns import Header, expand_runs, fold
from gigl_like.data.tables.dialect import Dialect
from gigl_like.data.tables.files import File
from gigl_like.data.tables.matrix_market import find_matrix

_EXCEL_SEPARATOR = re.compile(r'"?sep=([^"\n])"?\W*', re.IGNORECASE)
_MAX_LINES_OF_ROW = 30


@dataclass(frozen=True)
class Layout:
    dialect: Dialect
    header: Header
    skip: int  # The lines above the first row.
    header_lines: int  # How many of those are the header.
    is_symmetric_matrix: bool = False


def is_remark(line: str) -> bool:
    """`#tag` is data, but `# a remark` is not."""
    return line.lstrip()[:2].rstrip(" \n") in ("#", "%", "##", "%%")


def dialects(file: File, lines: list[str], delimiter: str) -> list[Dialect]:
    """Those to try, in order. A comma comes later where it may be a decimal mark."""
    if declared := delimiter or _declared_separator(lines):
        return [Dialect(declared)]
    has_other_commas = any(re.search(r"(?<!\d),|,(?!\d)", line) for line in lines)
    order = ["\t", ",", ";", "|", "::"] if has_other_commas else ["\t", ";", ",", "|", "::"]
    present = [mark for mark in order if any(mark in line for line in lines)]
    # With none of them there is one column, whose values may hold spaces.
    order = present or ["\t" if file.suffix in (".tsv", ".tab") else ","]
    return [*map(Dialect, order), Dialect(" ", joins_spaces=True)]


def find_layout(file: File, lines: list[str], spec: Any, wanted: Sequence[str]) -> Layout:
    """`lines` are the file's first, and `wanted` the names that its header must hold."""
    tried = [replace(dialect, has_quoting=spec.quoting != "none") for dialect in dialects(file, lines, spec.delimiter)]
    names = list(spec.columns)
    if matrix := find_matrix(file, lines, spec.encoding):
        lines = [""] * matrix.size_line + lines[matrix.size_line :]
        width = next((len(line.split()) for line in lines if line.strip()), 3)
        names = names or ["src", "dst", "weight"][:width]
    elif _declared_separator(lines):
        lines = ["", *lines[1:]]
    if not names:
        return _find_header(file, lines, tried, wanted)
    place = f"{file.name}, by its columns field" if spec.columns else file.name
    layout = _find_first_row(file, lines, tried, Header(expand_runs(names, place), place))
    return replace(layout, is_symmetric_matrix=bool(matrix and matrix.is_symmetric))


def _declared_separator(lines: list[str]) -> str:
    declaration = _EXCEL_SEPARATOR.fullmatch(lines[0]) if lines else None
    return declaration[1] if declaration else ""


def _row_at(lines: list[str], index: int, dialect: Dialect) -> tuple[list[str], int]:
    """The values of the row that begins at a line, and its number of lines. A quoted value may hold line breaks."""
    text = lines[index]
    values = dialect.split(text)
    if dialect.has_quoting and text.count('"') % 2:
        for count, line in enumerate(lines[index + 1 : index + _MAX_LINES_OF_ROW], 2):
            text += line
            if text.count('"') % 2 == 0:
                joined = dialect.split(text)
                is_whole_already = max(2, len(joined)) <= len(values) == len(dialect.split(line))  # Stray quotes.
                if not is_whole_already and not any("\n" in value and '"' in value for value in joined):
                    return joined, count
                break
    return values, 1


def _find_first_row(file: File, lines: list[str], tried: list[Dialect], header: Header) -> Layout:
    width = len(header.names)
    first = next((index for index, line in enumerate(lines) if line.strip() and not is_remark(line)), None)
    if first is None:
        return Layout(tried[0], header, len(lines), header_lines=0)
    first_rows = {dialect: _row_at(lines, first, dialect) for dialect in tried}
    fitting = [dialect for dialect in tried if len(first_rows[dialect][0]) == width]
    if not fitting:
        most = max(len(values) for values, _ in first_rows.values())
        raise InputError(
            f"{file.place(first + 1)}: no separator splits this line into the {width:,} values that "
            f"the table's columns field names; it seems to have {most:,}. Correct columns, or set delimiter."
        )
    # The first line may fit by chance, as when a title in it has commas.
    dialect = max(fitting, key=lambda dialect: _mostly_fits(lines[first : first + 20], dialect, width))
    values, count = first_rows[dialect]
    header_lines = count if list(map(fold, values)) == list(map(fold, header.names)) else 0
    return Layout(dialect, header, first + header_lines, header_lines)


def _mostly_fits(lines: list[str], dialect: Dialect, width: int) -> bool:
    return 2 * sum(len(dialect.split(line)) == width for line in lines) > len(lines)


def _find_header(file: File, lines: list[str], tried: list[Dialect], wanted: Sequence[str]) -> Layout:
    """The first line that holds every wanted name. A `#` line serves, as in SNAP's files, if no other does.

    Failing that, the nearest to it, so that the error can name the missing column and offer the others.
    """
    folded = set(map(fold, wanted))
    best, start, count, dialect, names = (-1, False, False), 0, 1, tried[0], [""]
    for index, line in enumerate(lines):
        for candidate, values, own_count in _possible_headers(lines, index, tried):
            if (rank := (len(folded & set(map(fold, values))), not is_remark(line), len(values) > 1)) > best:
                best, start, count, dialect, names = rank, index, own_count, candidate, values
        if best[:2] == (len(folded), True):
            break
    matches, is_plain, _ = best
    hint = "" if matches > 0 else " If the file has no header, name its columns in the table's columns field."
    skip = start + count
    if matches == len(folded):
        _refuse_rows_above_header(file, lines[:start], lines[skip:], dialect)
    while not is_plain and skip < len(lines) and is_remark(lines[skip]):
        skip += 1
    return Layout(dialect, Header(names, file.place(start + 1), hint), skip, count)


def _possible_headers(lines: list[str], index: int, tried: list[Dialect]) -> Iterator[tuple[Dialect, list[str], int]]:
    """Each way to read a line: the dialect, the names, and the number of lines that they take."""
    line = lines[index]
    forms = [line]
    if line.startswith(("#", "%")):
        forms.insert(0 if is_remark(line) else 1, line.lstrip("#% "))
    for form in forms:
        for dialect in tried:
            values, count = _row_at([form, *lines[index + 1 : index + _MAX_LINES_OF_ROW]], 0, dialect)
            # Spaces split a title too, so they count only where the next line agrees.
            if not dialect.joins_spaces or _fits_next_row(lines[index + count :], dialect, len(values)):
                yield dialect, values, count


def _fits_next_row(lines: list[str], dialect: Dialect, count: int) -> bool:
    return next((len(dialect.split(line)) == count for line in lines if line.strip() and not is_remark(line)), True)


def _refuse_rows_above_header(file: File, above: list[str], below: list[str], dialect: Dialect) -> None:
    """Sorting or shuffling a file's lines moves its header down. The rows above it must not pass for a title."""
    if not above or any(is_remark(line) or not line.strip() for line in above):
        return
    shapes = [_shape(line, dialect) for line in above]
    known = {_shape(line, dialect) for line in below if line.strip()} or {shapes[0]}
    is_numeric = all(shape and all(shape) for shape in shapes)
    if set(map(len, shapes)) <= set(map(len, known)) and shapes[-1] in known and (is_numeric or len(above) >= 5):
        raise InputError(
            f"{file.place(len(above) + 1)}: this is the header, but the lines above it look like rows. "
            "Move the header to the top. If they are not rows, put a blank line between them and the header."
        )


def _shape(line: str, dialect: Dialect) -> tuple[bool, ...]:
    """For each value, whether it has a digit."""
    return tuple(any(map(str.isdigit, value)) for value in dialect.split(line))
