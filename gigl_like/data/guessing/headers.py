"""Finds the header of delimited text with no config to name its columns, or makes names up."""

import collections
import re

from gigl_like.data.guessing.names import names_labels
from gigl_like.data.tables.columns import fold, is_glob
from gigl_like.data.tables.dialect import Dialect
from gigl_like.data.tables.files import File
from gigl_like.data.tables.layout import dialects, is_remark
from gigl_like.data.tables.lines import top_lines
from gigl_like.data.tables.matrix_market import find_matrix

_NUMBER = re.compile(r"[-+]?[\d.,]+([eE][-+]?\d+)?")


def first_row(file: File, encoding: str = "utf-8") -> tuple[list[str], bool]:
    """The first row that is as wide as most, and whether it is a header."""
    lines = top_lines(file, encoding)
    if find_matrix(file, lines, encoding):  # The reader names its columns.
        return [], True
    lines = [line for line in lines if line.strip()]
    plain = [line for line in lines if not is_remark(line) and not line.lower().startswith(("sep=", '"sep='))]
    dialect, width = _dialect(dialects(file, lines, ""), plain)
    rows = [row for row in map(dialect.split, plain) if len(row) == width]
    # A spreadsheet pads its title with empty cells.
    rows = rows[next((at for at, row in enumerate(rows) if 2 * sum(map(bool, row)) > width), 0) :]
    if not rows or _is_header(rows[0], rows[1:]):
        return (rows[0] if rows else []), True
    remarks = [dialect.split(line.lstrip("#% ")) for line in lines if is_remark(line)]
    if remarks and len(remarks[-1]) == width and all(re.fullmatch(r"[^\W\d]\w*", name) for name in remarks[-1]):
        return remarks[-1], True
    return rows[0], False


def invent_names(count: int, stem: str, label: str) -> list[str]:
    """The last column takes the name of `label`, unless that is given as `column_N`."""
    if count == 1:
        return ["id"]
    if count == 2:
        return ["id", label or "label"] if names_labels(stem) else ["src", "dst"]
    names = [f"column_{number}" for number in range(1, count + 1)]
    if label and not re.fullmatch(r"column_\d+", label) and not is_glob(label):
        names[-1] = label
    return names


def _dialect(tried: list[Dialect], lines: list[str]) -> tuple[Dialect, int]:
    """The one under which most lines have one width, and that width."""
    best_rank, best = (0, False), (tried[0], 1)
    for dialect in tried:
        for width, count in collections.Counter(len(dialect.split(line)) for line in lines).most_common(1):
            # Words in a text, or decimal commas, may split most rows alike, but not the header as well.
            fits = 2 * count > len(lines) and (not dialect.joins_spaces or count == len(lines) or not best_rank[0])
            if width > 1 and fits and (rank := (count, not dialect.joins_spaces)) > best_rank:
                best_rank, best = rank, (dialect, width)
    return best


def _is_header(first: list[str], rows: list[list[str]]) -> bool:
    below = [set(filter(None, column)) for column in zip(*rows)]
    above_numbers = [name for name, column in zip(first, below) if column and all(map(_NUMBER.fullmatch, column))]
    if "id" in map(fold, first) or any(name and not _NUMBER.fullmatch(name) for name in above_numbers):
        return True
    if any(above_numbers) or set().union(*below).intersection(first):
        return False
    # `thing_8` above `thing_39`, or `/m/027rn` above `/m/06cx9`, is a value that happens not to come again soon.
    return not any(_shape(name) != name and _shape(name) in map(_shape, column) for name, column in zip(first, below))


def _shape(text: str) -> str:
    return re.sub(r"\d[\da-z_]*", "#", text)
