"""Reads CSV and its kin."""

import glob
import itertools
import re
from collections import Counter, deque
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import duckdb

from gigl_like.config.errors import InputError, quote
from gigl_like.data.tables.columns import fold
from gigl_like.data.tables.database import Database
from gigl_like.data.tables.dialect import BLANKS, INNER_CR, INNER_LF, RowScanner, count_file_lines
from gigl_like.data.tables.files import File
from gigl_like.data.tables.footers import MAX_FOOTER_ROWS, TotalsRow, count_footer_rows, drop_footer, last_lines
from gigl_like.data.tables.layout import find_layout
from gigl_like.data.tables.lines import MAX_LINE, chunks, top_lines

_SPARE_SPACES = re.compile(r'("[^"\n]*")|(?<![^ \n]) +| ++(?![^\n])')
_SPACES_LINE = re.compile(r"\n[ \t]+(?=\n|\Z)")


class DelimitedPart:
    """Attributes:
    lines_skipped: By reason, the lines that are neither the header nor a row. Known once the rows are inserted.
    """

    def __init__(self, file: File, spec: Any, wanted: Sequence[str]) -> None:
        self.file, self._spec = file, spec
        # Molecules with no id go by their rows' numbers, so a row with a blank SMILES must keep its place.
        self._keeps_blank_rows = bool(getattr(spec, "smiles", "")) and not spec.id
        lines = top_lines(file, spec.encoding)
        self.is_empty = not any(line.strip() for line in lines)
        self.layout = find_layout(file, lines, spec, wanted)
        self.header, self.delimiter = self.layout.header, self.layout.dialect.delimiter
        self.lines_skipped: Counter[str] = Counter()

    def insert(self, db: Database, table: str, names: Sequence[str]) -> int:
        """Returns the number of rows."""
        fields = [f"f{index}" for index in range(len(self.header.names))]
        values = [fields[self.header.index(name)] for name in names]
        signs, may_have_blanks, line_count = set(BLANKS + '"') - {self.delimiter}, False, 0
        scanner = self._scanner()
        # DuckDB reads a plain UTF-8 copy under a name of ours, whatever the encoding, compression and file system.
        copy = db.scratch / "part.csv"
        try:
            with copy.open("w", encoding="utf-8", newline="") as out:
                for _, chunk in self._chunks(scanner):
                    out.write(chunk)
                    line_count += chunk.count("\n")
                    may_have_blanks = may_have_blanks or any(sign in chunk for sign in signs)
            self._settle_footer(copy)
            if may_have_blanks:  # Trimming takes longer than reading.
                values = [f"nullif(trim({value}, '{BLANKS}'), '')" for value in values]
            if scanner.has_values_of_several_lines:
                values = [f"translate({value}, '{INNER_LF}{INNER_CR}', chr(10) || chr(13))" for value in values]
            ((row_count,),) = db.connection.execute(
                f"""INSERT INTO {table} SELECT {", ".join(values)} FROM read_csv(
                    $path, auto_detect = false, header = false, hive_partitioning = false, columns = $columns,
                    delim = $delimiter, quote = $quote, escape = $quote, max_line_size = {MAX_LINE},
                    buffer_size = {2 * MAX_LINE}
                ) WHERE {self._keeps_blank_rows} OR ltrim(concat({", ".join(fields)}), '{BLANKS}') <> ''""",
                {
                    "path": literal_path(copy),
                    "columns": dict.fromkeys(fields, "VARCHAR"),
                    "delimiter": self.delimiter,
                    "quote": '"' if self.layout.dialect.has_quoting else "",
                },
            ).fetchall()
        except duckdb.InvalidInputException as error:
            raise self._explain(error) from None
        finally:
            copy.unlink(missing_ok=True)
        self.lines_skipped["blank_rows"] = line_count - row_count - self.lines_skipped.total()
        self.lines_skipped["lines_above_rows"] = self.layout.skip - self.layout.header_lines
        return row_count

    def place(self, row: int) -> str:
        number = next(itertools.islice((number for number, _ in self._rows()), row, None), None)
        return self.file.place(number) if number else f"{self.file.name}, row {row + 1}"

    def top_columns(self) -> Iterator[Sequence[str]]:
        """The values of every column, whether the job reads it or not, in the file's first lines."""
        rows = map(self.layout.dialect.split, top_lines(self.file, self._spec.encoding)[self.layout.skip :])
        return zip(*(row for row in rows if len(row) == len(self.header.names)))

    def _scanner(self) -> RowScanner:
        return RowScanner(self.file, self.layout.dialect, len(self.header.names), bool(self._spec.quoting))

    def _chunks(self, scanner: RowScanner) -> Iterator[tuple[int, str]]:
        """Runs of rows, one on each line. A line that is no row is left empty, so the others keep their numbers."""
        # A header of numbers, such as pandas's `0,1`, cannot be told from a row.
        words = [word for name in self.header.names for word in name.casefold().split() if any(map(str.isalpha, word))]
        sign = None
        if words and self.layout.header_lines:
            sign = re.compile(re.escape(max(words, key=len)) + r"(?![\w-])")
        repeats = 0
        with self.file.text(self._spec.encoding, newline="") as text:
            for _ in range(self.layout.skip):
                text.readline()
            for first, chunk in scanner.rewrite(chunks(text, self.file, self.layout.skip + 1)):
                if chunk and not chunk.endswith("\n"):
                    chunk += "\n"
                chunk = _SPACES_LINE.sub("\n", "\n" + chunk)[1:]
                if self.layout.dialect.joins_spaces:
                    chunk = self._join_spaces(chunk, first)
                if sign and sign.search(chunk.casefold()):
                    lines = []
                    for number, line in _numbered_lines(chunk, first):
                        is_repeat = bool(sign.search(line.casefold())) and self._is_header(line, number)
                        lines.append("\n" if is_repeat else line + "\n")
                        repeats += is_repeat
                    chunk = "".join(lines)
                yield first, chunk
        self.lines_skipped["repeated_headers"] = repeats

    def _join_spaces(self, chunk: str, first: int) -> str:
        if "  " in chunk or " \n" in chunk or "\n " in chunk or chunk.startswith(" "):
            chunk = _SPARE_SPACES.sub(r"\1", chunk)
        if (offset := ("\n" + chunk).find("\n# ")) >= 0:
            raise InputError(
                f"{self.file.place(first + count_file_lines(chunk[:offset]))}: this may be a remark or a row. "
                'Move a remark to the top of the file, or write the value as "#".'
            )
        return chunk

    def _is_header(self, line: str, number: int) -> bool:
        """Files that were joined end to end repeat it."""
        text = line.lstrip("\ufeff").replace(INNER_LF, " ").replace(INNER_CR, " ")
        values = list(map(fold, self.layout.dialect.split(text)))
        if len(values) != len(self.header.names) or not all(name in self.header for name in values):
            return False
        names = list(map(fold, self.header.names))
        if len(names) > 1 and values == names:
            return True
        if sorted(values) == sorted(names):
            raise InputError(
                f"{self.file.place(number)}: {quote(line)} may be a second header. Keep joined files apart, in "
                "a folder. If it is data, remove the header and name the columns in the table's columns field."
            )
        return False

    def _settle_footer(self, copy: Path) -> None:
        spec, blanks = self._spec, f'{BLANKS}"{self.delimiter}'
        if not next(last_lines(copy, blanks), None) or (spec.HasField("footer_rows") and spec.footer_rows == 0):
            return
        drop_footer(copy, self.file, spec.footer_rows, blanks)
        self.lines_skipped["footer_rows"] = spec.footer_rows
        last = [line for _, line in itertools.islice(last_lines(copy, blanks), MAX_FOOTER_ROWS)]
        rows = [self.layout.dialect.split(line) for line in last]
        count = count_footer_rows(rows, len(self.header.names))
        if not count or set(rows[count - 1]) & set(spec.real_ids):
            return
        line = last[count - 1]
        number, _ = deque((row for row in self._rows() if any(row[1])), spec.footer_rows + count)[0]
        needed = spec.footer_rows + count
        subject = f"the last row, {quote(line)}, looks" if needed == 1 else f"the rows from {quote(line)} on look"
        keep = "list its first value under real_ids" if spec.footer_rows else "footer_rows: 0"
        error = TotalsRow(
            f"{self.file.place(number)}: {subject} like totals or a note. "
            f"Set the table's footer_rows: {needed} to drop that, or {keep} to read it as data."
        )
        error.footer_rows = needed
        raise error

    def _rows(self) -> Iterator[tuple[int, list[str]]]:
        """Each row that is loaded, with the line that it starts on. It is slow, and serves error messages."""
        for first, chunk in self._chunks(self._scanner()):
            for number, line in _numbered_lines(chunk, first):
                values = self.layout.dialect.split(line) if '"' in line else line.split(self.delimiter)
                is_kept_blank = self._keeps_blank_rows and (line or len(self.header.names) == 1)
                if is_kept_blank or "".join(values).strip(BLANKS):
                    yield number, values

    def _explain(self, error: duckdb.Error) -> InputError:
        expected = len(self.header.names)
        for number, values in self._rows():
            if len(values) < expected or any(values[expected:]):
                remedy = f"Mend or remove the line, and put quotes around any value that holds {quote(self.delimiter)}."
                if self.delimiter == " ":
                    remedy += ' A run of spaces is one separator, unless the table sets delimiter: " ".'
                if any(self.delimiter in value for value in values):
                    remedy += " If the file does not quote its values, set quoting: none."
                return InputError(
                    f"{self.file.place(number)}: {len(values)} values where there are {expected} columns. "
                    f"{remedy} If the data ends above it, set footer_rows."
                )
        return InputError(f"{self.file.name}: {str(error).split('Possible')[0].strip()[:500]}")


def _numbered_lines(chunk: str, number: int) -> Iterator[tuple[int, str]]:
    has_inner_breaks = INNER_LF in chunk or INNER_CR in chunk
    for line in chunk.split("\n")[:-1]:
        yield number, line
        number += 1 + count_file_lines(line) if has_inner_breaks else 1


def literal_path(path: Path) -> str:
    """DuckDB takes every path for a glob."""
    return glob.escape(str(path))
