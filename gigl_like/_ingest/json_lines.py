"""Reads JSON Lines. Values arrive as text, as from a CSV file, so numbers keep every digit."""

import itertools
import json
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import duckdb

from gigl_like._config.errors import InputError
from gigl_like._ingest.columns import MAX_COLUMNS, Header
from gigl_like._ingest.delimited import literal_path
from gigl_like._ingest.files import File
from gigl_like._ingest.lines import chunks, drop_footer, last_rows

_OBJECTS = "read_json_objects($path, format = 'newline_delimited', hive_partitioning = false)"
_FRACTION = re.compile(r":[ \t]*(-?[0-9]+[.eE][-+.0-9eE]*)")
# Every string is matched whole, so that none of its text is taken for a value.
_STRING_OR_FRACTION = re.compile(rf'("[^"\\\n]*(?:\\.[^"\\\n]*)*")|{_FRACTION.pattern}')


class JsonLinesPart:
    def __init__(self, file: File, spec: Any, db: duckdb.DuckDBPyConnection, scratch: Path) -> None:
        self.file, self._spec, self._db, self._scratch = file, spec, db, scratch
        self.footer_rows_dropped = 0
        # Any row may leave a key out, so the header is the keys of them all.
        keys = self._query(
            f"""SELECT DISTINCT unnest(CASE json_type(json) WHEN 'OBJECT' THEN json_keys(json) ELSE [NULL] END)
            FROM {_OBJECTS} ORDER BY 1 NULLS FIRST LIMIT {MAX_COLUMNS + 1}""",
            {},
        )
        if (None,) in keys:
            raise self._explain("a line is not an object")
        self.header = Header([key for (key,) in keys], file.name)
        self.is_empty = not keys

    def insert(self, db: duckdb.DuckDBPyConnection, table: str, names: Sequence[str], scratch: Path) -> None:
        keys = [self.header.resolve(name).replace("~", "~0").replace("/", "~1") for name in names]
        values = ", ".join(f"nullif(found[{index + 1}], '')" for index in range(len(names)))
        self._query(
            f"""INSERT INTO {table} SELECT {values}
            FROM (SELECT json_extract_string(json, $keys) AS found FROM {_OBJECTS})""",
            {"keys": [f"/{key}" for key in keys]},
            should_quote=True,
        )

    def place(self, row: int) -> str:
        line, _ = next(itertools.islice(self._lines(), row, None))
        return f"{self.file.name}, line {line}"

    def _query(self, sql: str, parameters: dict[str, Any], should_quote: bool = False) -> list[Any]:
        copy = self._scratch / "part.jsonl"
        with self.file.text(self._spec.encoding) as text, copy.open("w", encoding="utf-8", newline="") as out:
            for _, chunk in chunks(text, self.file):
                out.write(_quote_fractions(chunk) if should_quote else chunk)
        if any(last_rows(copy, " \t")):
            drop_footer(copy, self.file, self._spec.footer_rows, " \t")
            self.footer_rows_dropped = self._spec.footer_rows
        try:
            return self._db.execute(sql, parameters | {"path": literal_path(copy)}).fetchall()
        except duckdb.InvalidInputException as error:
            raise self._explain(str(error)) from None
        finally:
            copy.unlink()

    def _lines(self) -> Iterator[tuple[int, str]]:
        with self.file.text(self._spec.encoding) as text:
            yield from ((number, line) for number, line in enumerate(text, 1) if line.strip())

    def _explain(self, cause: str) -> InputError:
        for number, line in self._lines():
            try:
                is_object = isinstance(json.loads(line), dict)
            except (ValueError, RecursionError):
                is_object = False
            if not is_object:
                return InputError(f"{self.file.name}, line {number}: not a JSON object. Write one object on each line.")
        return InputError(f"{self.file.name}: {cause[:500]}")


def _quote_fractions(chunk: str) -> str:
    """DuckDB would rewrite them, and so merge the ids 1.1 and 1.10."""
    if not _FRACTION.search(chunk):
        return chunk
    return _STRING_OR_FRACTION.sub(lambda found: found[1] or f':"{found[2]}"', chunk)
