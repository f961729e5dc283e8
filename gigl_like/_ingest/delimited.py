"""Reads CSV and its kin. The config's column names fix the header line and the separator; nothing is sniffed."""

import csv
import glob
import itertools
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import duckdb

from gigl_like._config.errors import InputError, quote
from gigl_like._ingest.columns import Header, fold
from gigl_like._ingest.files import File

_DELIMITERS = ",\t;| "
_HEADER_LINES = 200  # How far down the header may be.
_MAX_LINE = 16_000_000
_SPACES_LINE = re.compile(r"\n[ \t]+(?=\n|\Z)")
_BLANKS = " \t\u00a0"


class DelimitedPart:
    def __init__(self, file: File, spec: Any, wanted: Sequence[str]) -> None:
        self.file, self._encoding = file, spec.encoding
        csv.field_size_limit(max(csv.field_size_limit(), _MAX_LINE))
        with file.text(spec.encoding) as text:
            lines = list(itertools.islice(iter(lambda: text.readline(_MAX_LINE), ""), _HEADER_LINES))
        self.is_empty = not any(line.strip() for line in lines)
        delimiters = spec.delimiter or ("\t" if file.suffix in (".tsv", ".tab") else "") + _DELIMITERS
        if spec.columns:
            self._skip, self.delimiter = self._find_first_row(lines, delimiters, list(spec.columns))
            self.header = Header(spec.columns, f"{file.name}, by its columns field")
        else:
            self._skip, self.delimiter, names = _find_header(lines, delimiters, wanted)
            self.header = Header(names, f"{file.name}, line {self._skip}")

    def insert(self, db: duckdb.DuckDBPyConnection, table: str, names: Sequence[str], scratch: Path) -> None:
        # DuckDB reads a plain UTF-8 copy under a name of ours, whatever the encoding, compression and file system.
        copy = scratch / "part.csv"
        with self._rows() as text, copy.open("w", encoding="utf-8", newline="") as out:
            while chunk := text.read(1 << 22) + text.readline(_MAX_LINE):
                out.write(_SPACES_LINE.sub("\n", "\n" + chunk)[1:])
        fields = [f"f{index}" for index in range(len(self.header.names))]
        values = ", ".join(f"nullif(trim({fields[self.header.index(name)]}, $blanks), '')" for name in names)
        try:
            db.execute(
                f"""INSERT INTO {table} SELECT {values} FROM read_csv(
                    $path, auto_detect = false, header = false, hive_partitioning = false, columns = $columns,
                    delim = $delimiter, quote = '"', escape = '"', max_line_size = {_MAX_LINE},
                    buffer_size = {2 * _MAX_LINE}
                ) WHERE ltrim(concat({", ".join(fields)}), $blanks) <> ''""",
                {
                    "path": literal_path(copy),
                    "columns": dict.fromkeys(fields, "VARCHAR"),
                    "delimiter": self.delimiter,
                    "blanks": _BLANKS,
                },
            )
        except duckdb.InvalidInputException as error:
            raise self._explain(error) from None
        finally:
            copy.unlink()

    def place(self, row: int) -> str:
        line = next(itertools.islice((line for line, _ in self._records()), row, None), None)
        return f"{self.file.name}, line {line}" if line else f"{self.file.name}, row {row + 1}"

    @contextmanager
    def _rows(self) -> Iterator[IO[str]]:
        with self.file.text(self._encoding) as text:
            for _ in range(self._skip):
                text.readline()
            yield text

    def _records(self, strict: bool = False) -> Iterator[tuple[int, list[str]]]:
        """Each row that is not blank, with the line that it starts on. It is slow, and serves error messages."""
        with self._rows() as text:
            reader = csv.reader(text, delimiter=self.delimiter, strict=strict, skipinitialspace=self.delimiter != " ")
            line = self._skip + 1
            try:
                for record in reader:
                    if "".join(record).strip(_BLANKS):
                        yield line, record
                    line = self._skip + reader.line_num + 1
            except csv.Error:
                raise InputError(
                    f"{self.file.name}, line {line}: a quoted value does not end at the end of its field. "
                    'Close the quote, and write a quote inside a value as "".'
                ) from None

    def _explain(self, error: duckdb.Error) -> InputError:
        expected = len(self.header.names)
        for line, record in self._records(strict=True):
            if len(record) < expected or any(record[expected:]):
                return InputError(
                    f"{self.file.name}, line {line}: {len(record)} values where there are {expected} columns. "
                    f"Mend or remove the line, and put quotes around any value that holds {quote(self.delimiter)}."
                )
        return InputError(f"{self.file.name}: {str(error).split('Possible')[0].strip()}")

    def _find_first_row(self, lines: list[str], delimiters: str, columns: list[str]) -> tuple[int, str]:
        """With no header: the lines to skip, and the separator. `#tag` is data, but `# a remark` is not."""
        for number, line in enumerate(lines):
            if not line.strip() or line.split()[0] == "#":
                continue
            for delimiter in delimiters:
                if len(values := _split(line, delimiter)) == len(columns):
                    repeats_names = list(map(fold, values)) == list(map(fold, columns))
                    return number + repeats_names, delimiter
            raise InputError(
                f"{self.file.name}, line {number + 1}: no separator splits this line into the {len(columns)} values "
                "that the table's columns field names. Correct columns, or set delimiter."
            )
        return len(lines), delimiters[0]


def literal_path(path: Path) -> str:
    """DuckDB takes every path for a glob."""
    return glob.escape(str(path))


def _split(line: str, delimiter: str) -> list[str]:
    reader = csv.reader([line.rstrip("\n")], delimiter=delimiter, skipinitialspace=delimiter != " ")
    return [value.strip(_BLANKS) for value in next(reader, [])]


def _find_header(lines: list[str], delimiters: str, wanted: Sequence[str]) -> tuple[int, str, list[str]]:
    """The first line that holds every wanted name, with its number and separator.

    Failing that, the nearest to it, so that the error can name the missing column and offer the others.
    """
    folded = set(map(fold, wanted))
    best, found = (-1, 0), (1, delimiters[0], [""])
    for number, line in enumerate(lines, 1):
        for delimiter in delimiters:
            names = _split(line, delimiter)
            matches = len(folded & set(map(fold, names)))
            # Spaces split a title too, so they count only where the next line agrees.
            if delimiter == " " != delimiters and not _fits_next_line(lines[number:], len(names)):
                continue
            if (rank := (matches, len(names) > 1)) > best:
                best, found = rank, (number, delimiter, names)
        if best[0] == len(folded):
            break
    return found


def _fits_next_line(lines: list[str], count: int) -> bool:
    return next((len(_split(line, " ")) == count for line in lines if line.strip()), True)
