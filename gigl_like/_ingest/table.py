"""A user's table, loaded into DuckDB: its files as one, with the place of every row known for errors.

In SQL the columns are `c0`, `c1`, ... and `rowid` numbers the rows from 0. Text files are loaded as text; each
column's role decides later how it is read.
"""

import bisect
import itertools
from collections.abc import Collection, Iterator, Sequence
from typing import Any, Literal

import numpy as np
import pyarrow as pa

from gigl_like._config.errors import InputError, quote
from gigl_like._ingest.columns import Header, fold, is_glob
from gigl_like._ingest.database import Database
from gigl_like._ingest.delimited import DelimitedPart
from gigl_like._ingest.files import File
from gigl_like._ingest.json_lines import JsonLinesPart
from gigl_like._ingest.parquet import ParquetPart, common_type
from gigl_like._runtime import terminal

_FLOAT_LISTS = (pa.list_(pa.float32()), pa.list_(pa.float64()))
Part = DelimitedPart | JsonLinesPart | ParquetPart


class Table:
    """Attributes:
    footer_rows_dropped, repeated_headers_dropped: Over all files, once the table is loaded.
    """

    def __init__(self, db: Database, files: Sequence[File], spec: Any, wanted: Sequence[str]) -> None:
        """Reads the headers. `wanted` are the names and globs that the config gives, which identify a header line."""
        self.db, self.name, self.files, self.spec = db, spec.uri, files, spec
        literal = [name for name in wanted if not is_glob(name)]
        opened = [self._open(file, spec, literal) for file in files if file.size != 0]
        self._parts = [part for part in opened if not part.is_empty]
        if len({type(part) for part in self._parts}) > 1:
            raise InputError(f"{self.name}: these files are of several formats. Give a glob that picks one.")
        # With no rows at all, an empty Parquet file still gives names and types.
        self._typed = [part for part in self._parts or opened if isinstance(part, ParquetPart)]
        first = self._parts or self._typed
        self.header = first[0].header if first else Header(list(dict.fromkeys(wanted)), self.name)
        self.is_text = not self._typed
        if self._typed and spec.footer_rows:
            raise InputError(f"{self.name}: footer_rows is for text files, and this is Parquet. Remove it.")
        self.has_decimal_commas = any(getattr(part, "delimiter", "") == ";" for part in self._parts)
        self.sql = db.new_name()
        self._columns: dict[str, str] = {}
        self._types: dict[str, str] = {}
        self._streamed: set[str] = set()
        self._starts = [0]
        self.footer_rows_dropped = self.repeated_headers_dropped = 0

    def __len__(self) -> int:
        return self._starts[-1]

    def select(self, patterns: Sequence[str], reserved: Collection[str] = ()) -> list[str]:
        """The columns that names and globs stand for, in the config's order. Globs pass over `reserved` names."""
        taken = set(map(fold, reserved))
        # From all parts, so that one which lacks a matching column is refused.
        names = {
            fold(name): name for part in self._parts[::-1] for name in part.header.names if name not in self.header
        }
        every = Header([*self.header.names, *names.values()], self.header.place)
        found: list[str] = []
        for pattern in patterns:
            if pattern in self.header or not is_glob(pattern):
                found.append(self.header.resolve(pattern))
            else:  # Sorted, so that the order of a file's columns does not matter.
                found += sorted(name for name in every.glob(pattern) if fold(name) not in taken)
        return list(dict.fromkeys(found))

    def require_equal_headers(self) -> None:
        owners = {name: part for part in self._parts for name in part.header.names if name.strip()}
        for part, name in itertools.product(self._parts, owners):
            if name not in part.header:
                problem = f"there is no column {quote(name)}, which {owners[name].file.name} has"
                raise InputError(f"{part.file.name}: {problem}. Add it, with blanks if it has no values.")

    def load(self, names: Sequence[str], features: Sequence[str] = ()) -> None:
        """Of `features`, Parquet's lists of floats are left in their files, for `stream`. They are often most of it."""
        names = [self.header.resolve(name) for name in names]
        features = [name for name in map(self.header.resolve, features) if name not in names]
        self._streamed = {name for name in features if self._typed and common_type(self._typed, name) in _FLOAT_LISTS}
        names = list(dict.fromkeys(name for name in (*names, *features) if name not in self._streamed))
        self._columns = {name: f"c{index}" for index, name in enumerate(names)}
        types = {
            sql: pa.string() if self.is_text else common_type(self._typed, name) for name, sql in self._columns.items()
        }
        empty = self.db.connection.from_arrow(pa.schema(types).empty_table())
        self._types = dict(zip(names, map(str, empty.types)))
        empty.create(self.sql)
        for part in self._parts:
            part.insert(self.db.connection, self.sql, names, self.db.scratch)
            self._starts += self.db.one(f"SELECT count(*) FROM {self.sql}")
            self.footer_rows_dropped += getattr(part, "footer_rows_dropped", 0)
            if repeats := getattr(part, "repeated_headers_dropped", 0):
                self.repeated_headers_dropped += repeats
                terminal.say(f"{part.file.name}: skipped {repeats:,} line{'s' * (repeats > 1)} that repeat the header")

    def is_streamed(self, name: str) -> bool:
        return self.header.resolve(name) in self._streamed

    def stream(self, name: str, size: int) -> Iterator[pa.ListArray]:
        """A streamed column, in order of row. A missing list is null."""
        kind = common_type(self._typed, name)
        for part in self._typed:
            yield from (column.cast(kind, safe=False) for (column,) in part.batches([name], size))

    def rows_by_file(self) -> list[tuple[File, int]]:
        """In the order of the rows. Files with no rows are left out."""
        return [(part.file, int(count)) for part, count in zip(self._parts, np.diff(self._starts)) if count]

    def drop(self) -> None:
        self.db.run(f"DROP TABLE {self.sql}")

    def column(self, name: str) -> str:
        return self._columns[self.header.resolve(name)]

    def type_of(self, name: str) -> str:
        return self._types[self.header.resolve(name)]

    def zone_of(self, name: str) -> str | None:
        """The time zone of a Parquet column of timestamps."""
        return getattr(common_type(self._typed, name), "tz", None)

    def fetch(self, expression: str) -> pa.ChunkedArray:
        """An SQL expression for every row, in order."""
        return self.db.arrow(f"SELECT {expression} FROM {self.sql}").column(0)

    def numbers(self, expression: str, dtype: Any) -> np.ndarray:
        """As `fetch`, into one of the database's arrays."""
        found, start = self.db.array(dtype, len(self)), 0
        for batch in self.db.batches(f"SELECT {expression} FROM {self.sql}"):
            found[start : (start := start + len(batch))] = batch.column(0).to_numpy(zero_copy_only=False)
        return found

    def place(self, row: int) -> str:
        index = bisect.bisect_right(self._starts, row) - 1
        return self._parts[index].place(row - self._starts[index])

    def value(self, name: str, row: int) -> Any:
        for lists in self.stream(name, 256) if self.is_streamed(name) else ():
            if row < len(lists):
                return str(lists[row].values[:20].to_pylist())
            row -= len(lists)
        return self.db.one(f"SELECT {self.column(name)}::VARCHAR FROM {self.sql} WHERE rowid = {int(row)}")[0]

    def error(self, name: str, row: int, count: int, problem: str, remedy: str) -> InputError:
        """For example: `orders.csv, line 812: user_id "u-77" is not in users.csv (3 such rows). Add it.`"""
        value = self.value(name, row)
        what = f"{name} is blank" if value in (None, "") else f"{name} {quote(value)} {problem}"
        return InputError(f"{self.place(row)}: {what}{f' ({count:,} such rows)' * (count > 1)}. {remedy}")

    def refuse(self, name: str, is_bad: str | np.ndarray, problem: str, remedy: str) -> None:
        """Raises InputError for the first row that an SQL condition, or a mask, holds for."""
        if isinstance(is_bad, str):
            row, count = self.db.one(f"SELECT min(rowid), count(*) FROM {self.sql} WHERE {is_bad}")
        else:
            row, count = int(is_bad.argmax()) if is_bad.size else 0, int(is_bad.sum())
        if count:
            raise self.error(name, row, count, problem, remedy)

    def _open(self, file: File, spec: Any, wanted: Sequence[str]) -> Part:
        if (kind := format_of(file)) == "json":
            return JsonLinesPart(file, spec, self.db.connection, self.db.scratch)
        return ParquetPart(file) if kind == "parquet" else DelimitedPart(file, spec, wanted)


def format_of(file: File) -> Literal["json", "parquet", "delimited"]:
    if file.suffix in (".jsonl", ".ndjson", ".json"):
        return "json"
    if file.suffix in (".parquet", ".pq", ".csv", ".tsv"):
        return "parquet" if file.suffix.startswith(".p") else "delimited"
    with file.binary() as stream:  # Hive, Athena and Spark write Parquet files with no suffix, or `.c000`.
        return "parquet" if stream.read(4) == b"PAR1" else "delimited"
