"""Reads a SQLite file, in one transaction."""

import sqlite3
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

import pyarrow as pa

from gigl_like.config.errors import InputError
from gigl_like.data.query.sources.exports import BATCH_ROWS, DeclaredKeys, Export, IsWanted, Reference, quoted

_TABLES = r"""SELECT name, type = 'view' FROM sqlite_master
    WHERE type IN ('table', 'view') AND name NOT LIKE 'sqlite\_%' ESCAPE '\' AND sql NOT LIKE 'CREATE VIRTUAL%'
    ORDER BY name"""


def export_tables(file: Path, is_wanted: IsWanted) -> Iterator[Export]:
    try:
        with closing(sqlite3.connect(f"{file.as_uri()}?mode=ro", uri=True, isolation_level=None)) as connection:
            connection.execute("BEGIN")
            for name, is_view in connection.execute(_TABLES).fetchall():
                if is_wanted(name, is_view):
                    yield Export(name, _rows(connection, file, name), _keys(connection, name))
    except sqlite3.Error as error:
        raise _unreadable(file, error) from None


def _unreadable(place: object, error: sqlite3.Error) -> InputError:
    return InputError(f"{place}: cannot be read: {error}. Check the file, and that no program has locked it.")


def _keys(connection: sqlite3.Connection, table: str) -> DeclaredKeys:
    primary = connection.execute("SELECT name FROM pragma_table_info(?) WHERE pk > 0", [table]).fetchall()
    foreign = connection.execute('SELECT id, "from", "table", "to" FROM pragma_foreign_key_list(?)', [table]).fetchall()
    widths = Counter(number for number, *_ in foreign)
    references = [Reference(column, parent, to or "") for number, column, parent, to in foreign if widths[number] == 1]
    return DeclaredKeys(primary[0][0] if len(primary) == 1 else "", references)


def _rows(connection: sqlite3.Connection, file: Path, table: str) -> pa.RecordBatchReader:
    """SQLite gives each value a type of its own, so a column gets the narrowest type that holds them all."""
    names = [name for name, *_ in connection.execute(f"SELECT * FROM {quoted(table)} LIMIT 0").description]
    selected, fields = [], []
    for name in names:
        stored = connection.execute(f"SELECT DISTINCT typeof({quoted(name)}) FROM {quoted(table)}").fetchall()
        sql_type, arrow_type = _common_type({storage_class for (storage_class,) in stored} - {"null"})
        selected.append(f"CAST({quoted(name)} AS {sql_type})")
        fields.append(pa.field(name, arrow_type))
    cursor = connection.execute(f"SELECT {', '.join(selected)} FROM {quoted(table)}")

    def batches() -> Iterator[pa.RecordBatch]:
        try:
            while rows := cursor.fetchmany(BATCH_ROWS):
                yield pa.record_batch(list(map(list, zip(*rows))), schema=pa.schema(fields))
        except sqlite3.Error as error:
            raise _unreadable(f"{file}, table {table}", error) from None

    return pa.RecordBatchReader.from_batches(pa.schema(fields), batches())


def _common_type(storage_classes: set[str]) -> tuple[str, pa.DataType]:
    if storage_classes == {"integer"}:
        return "INTEGER", pa.int64()
    if storage_classes and storage_classes <= {"integer", "real"}:
        return "REAL", pa.float64()
    if "blob" in storage_classes:
        return "BLOB", pa.binary()
    return "TEXT", pa.string()
