"""Reads CSV and its kin."""

import csv
import glob
import io
import itertools
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import duckdb

from gigl_like._config.errors import InputError, quote
from gigl_like._ingest.columns import fold
from gigl_like._ingest.files import File
from gigl_like._ingest.layout import BLANKS, find_layout
from gigl_like._ingest.lines import MAX_LINE, chunks, drop_footer, last_rows, top_lines

_SPACES_LINE = re.compile(r"\n[ \t]+(?=\n|\Z)")
_SPARE_SPACES = re.compile(r'("[^"\n]*")|(?<![^ \n]) +| ++(?![^\n])')
_TOTALS = re.compile(
    r"((grand|sub)[ -]?)?(totals?|totale|totaal|sum|summe|gesamt(summe)?|итого|合计|合計|总计)( *[:(].*| [^\W\d_]+)?",
    re.IGNORECASE,
)


class TotalsRow(InputError):
    """The last row may be data or not, and `footer_rows` does not say."""


class DelimitedPart:
    """Attributes:
    footer_rows_dropped, repeated_headers_dropped: Known once the rows are inserted.
    """

    def __init__(self, file: File, spec: Any, wanted: Sequence[str]) -> None:
        self.file, self._spec = file, spec
        # Molecules with no id go by their rows' numbers, so a row with a blank SMILES must keep its place.
        self._keeps_blank_rows = bool(getattr(spec, "smiles", "")) and not spec.id
        lines = top_lines(file, spec.encoding)
        self.is_empty = not any(line.strip() for line in lines)
        self._layout = find_layout(file, lines, spec, wanted)
        self.header, self.delimiter = self._layout.header, self._layout.dialect.delimiter
        self.footer_rows_dropped = self.repeated_headers_dropped = 0

    def insert(self, db: duckdb.DuckDBPyConnection, table: str, names: Sequence[str], scratch: Path) -> None:
        fields = [f"f{index}" for index in range(len(self.header.names))]
        own = [fields[self.header.index(name)] for name in names]
        signs, may_have_blanks = set(BLANKS + '"') - {self.delimiter}, False
        # DuckDB reads a plain UTF-8 copy under a name of ours, whatever the encoding, compression and file system.
        copy = scratch / "part.csv"
        try:
            with copy.open("w", encoding="utf-8", newline="") as out:
                for chunk in self._chunks():
                    out.write(chunk)
                    may_have_blanks = may_have_blanks or any(sign in chunk for sign in signs)
            self._settle_footer(copy)
            # Trimming takes longer than reading.
            values = ", ".join(f"nullif(trim({each}, '{BLANKS}'), '')" if may_have_blanks else each for each in own)
            db.execute(
                f"""INSERT INTO {table} SELECT {values} FROM read_csv(
                    $path, auto_detect = false, header = false, hive_partitioning = false, columns = $columns,
                    delim = $delimiter, quote = '"', escape = '"', max_line_size = {MAX_LINE},
                    buffer_size = {2 * MAX_LINE}
                ) WHERE {self._keeps_blank_rows} OR ltrim(concat({", ".join(fields)}), '{BLANKS}') <> ''""",
                {"path": literal_path(copy), "columns": dict.fromkeys(fields, "VARCHAR"), "delimiter": self.delimiter},
            )
        except duckdb.InvalidInputException as error:
            raise self._explain(error) from None
        finally:
            copy.unlink(missing_ok=True)

    def place(self, row: int) -> str:
        line = next(itertools.islice((line for line, _ in self._records()), row, None), None)
        return f"{self.file.name}, line {line}" if line else f"{self.file.name}, row {row + 1}"

    def _chunks(self) -> Iterator[str]:
        """The rows. A line that is no row is left empty, so that the others keep their numbers."""
        names, repeats = self.header.names, 0
        # A header of numbers, such as pandas's `0,1`, cannot be told from a row.
        word = max((fold(name) for name in names if any(map(str.isalpha, name))), key=len, default="")
        sign = re.compile(re.escape(word) + r"(?![\w-])") if word and self._layout.has_header_line else None
        with self.file.text(self._spec.encoding) as text:
            for _ in range(self._layout.skip):
                text.readline()
            for number, chunk in chunks(text, self.file, self._layout.skip + 1):
                chunk = _SPACES_LINE.sub("\n", "\n" + chunk)[1:]
                if self._layout.dialect.joins_spaces:
                    chunk = self._join_spaces(chunk, number)
                if sign and sign.search(chunk.casefold()):
                    lines = chunk.split("\n")
                    for at, line in enumerate(lines):
                        if sign.search(line.casefold()) and self._is_header(line, number + at):
                            lines[at], repeats = "", repeats + 1
                    chunk = "\n".join(lines)
                yield chunk
        self.repeated_headers_dropped = repeats

    def _join_spaces(self, chunk: str, number: int) -> str:
        if "  " in chunk or " \n" in chunk or "\n " in chunk or " " in (chunk[:1], chunk[-1:]):
            chunk = _SPARE_SPACES.sub(r"\1", chunk)
        if (at := ("\n" + chunk).find("\n# ")) >= 0:
            number += chunk.count("\n", 0, at)
            raise InputError(
                f"{self.file.name}, line {number}: this may be a remark or a row. "
                'Move a remark to the top of the file, or write the value as "#".'
            )
        return chunk

    def _is_header(self, line: str, number: int) -> bool:
        """Files that were joined end to end repeat it."""
        found = list(map(fold, self._layout.dialect.split(line.lstrip("\ufeff"))))
        if len(found) != len(self.header.names) or not all(name in self.header for name in found):
            return False
        names = list(map(fold, self.header.names))
        if len(names) > 1 and found == names:
            return True
        if sorted(found) == sorted(names):
            raise InputError(
                f"{self.file.name}, line {number}: {quote(line)} may be a second header. Keep joined files apart, in "
                "a folder. If it is data, remove the header and name the columns in the table's columns field."
            )
        return False

    def _settle_footer(self, copy: Path) -> None:
        blanks = f'{BLANKS}"{self.delimiter}'
        if not (last := next(last_rows(copy, blanks), None)):
            return
        if self._spec.HasField("footer_rows"):
            drop_footer(copy, self.file, self._spec.footer_rows, blanks)
            self.footer_rows_dropped = self._spec.footer_rows
            return
        first, *others = [value for value in self._layout.dialect.split(last[1]) if value] or [""]
        if _TOTALS.fullmatch(first) and not re.search(r"[^\W\d_]{2}", " ".join(others)):
            with copy.open("rb") as file:
                number = self._layout.skip + 1
                while block := file.read(min(1 << 22, last[0] - file.tell())):
                    number += block.count(b"\n")
            raise TotalsRow(
                f"{self.file.name}, line {number}: the last row, {quote(last[1])}, looks like totals. "
                "Set the table's footer_rows: 1 to drop it, or footer_rows: 0 to read it as data."
            )

    def _records(self, strict: bool = False) -> Iterator[tuple[int, list[str]]]:
        """Each row that is not blank, with the line that it starts on. It is slow, and serves error messages."""
        lines = itertools.chain.from_iterable(map(io.StringIO, self._chunks()))
        reader = csv.reader(lines, delimiter=self.delimiter, strict=strict, skipinitialspace=self.delimiter != " ")
        line = self._layout.skip + 1
        try:
            for record in reader:
                if "".join(record).strip(BLANKS) or (
                    self._keeps_blank_rows and (record or len(self.header.names) == 1)
                ):
                    yield line, record
                line = self._layout.skip + reader.line_num + 1
        except csv.Error:
            raise InputError(
                f"{self.file.name}, line {line}: a quoted value does not end at the end of its field. "
                'Close the quote, and write a quote inside a value as "".'
            ) from None

    def _explain(self, error: duckdb.Error) -> InputError:
        expected = len(self.header.names)
        for line, record in self._records(strict=True):
            if len(record) < expected or any(record[expected:]):
                remedy = f"Mend or remove the line, and put quotes around any value that holds {quote(self.delimiter)}."
                if self.delimiter == " ":
                    remedy += ' A run of spaces is one separator, unless the table sets delimiter: " ".'
                return InputError(
                    f"{self.file.name}, line {line}: {len(record)} values where there are {expected} columns. "
                    f"{remedy} If the data ends above it, set footer_rows."
                )
        return InputError(f"{self.file.name}: {str(error).split('Possible')[0].strip()[:500]}")


def literal_path(path: Path) -> str:
    """DuckDB takes every path for a glob."""
    return glob.escape(str(path))
