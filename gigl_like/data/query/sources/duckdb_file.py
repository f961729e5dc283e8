"""Reads a DuckDB file, with no access to other files or the network."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import duckdb

from gigl_like.config.errors import InputError
from gigl_like.data.query.sources.exports import BATCH_ROWS, DeclaredKeys, Export, IsWanted, Reference, quoted

_SETTINGS: dict[str, Any] = {
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "python_enable_replacements": False,
    "enable_external_access": False,
}
_TABLES = """SELECT table_schema, table_name, table_type = 'VIEW' FROM information_schema.tables
    WHERE table_catalog = current_database() ORDER BY ALL"""
_KEYS = """SELECT constraint_type, constraint_column_names[1], referenced_table, referenced_column_names[1]
    FROM duckdb_constraints() WHERE schema_name = ? AND table_name = ? AND len(constraint_column_names) = 1"""
_READ_AS_TEXT = ("INTERVAL", "UNION", "BIT", "BIGNUM", "UHUGEINT", "HUGEINT", "VARIANT", "GEOMETRY", "TIME WITH")


def export_tables(file: Path, is_wanted: IsWanted) -> Iterator[Export]:
    try:
        with duckdb.connect(file, read_only=True, config=_SETTINGS) as connection:
            connection.execute("SET TimeZone = 'UTC'")
            ((catalog,),) = connection.execute("SELECT current_database()").fetchall()
            for schema, table, is_view in connection.execute(_TABLES).fetchall():
                if is_wanted(name := _name(schema, table), is_view):
                    keys = _keys(connection, schema, table)
                    yield Export(name, _rows(connection, quoted(catalog, schema, table)), keys)
    except duckdb.Error as error:
        raise InputError(
            f"{file}: cannot be read: {error}. Check the file, and close any program that has it open."
        ) from None


def _name(schema: str, table: str) -> str:
    return table if schema == "main" else f"{schema}.{table}"


def _keys(connection: duckdb.DuckDBPyConnection, schema: str, table: str) -> DeclaredKeys:
    keys = DeclaredKeys()
    for constraint, column, parent, parent_column in connection.execute(_KEYS, [schema, table]).fetchall():
        if constraint == "PRIMARY KEY":
            keys.primary_key = column
        elif constraint == "FOREIGN KEY":
            keys.references.append(Reference(column, _name(schema, parent), parent_column))
    return keys


def _rows(connection: duckdb.DuckDBPyConnection, table: str) -> Any:
    selected = []
    for name, sql_type, *_ in connection.execute(f"DESCRIBE SELECT * FROM {table}").fetchall():
        cast = "::VARCHAR" if sql_type.startswith(_READ_AS_TEXT) else ""  # Parquet has no such types.
        selected.append(f"{quoted(name)}{cast} AS {quoted(name)}")
    return connection.sql(f"SELECT {', '.join(selected)} FROM {table}").to_arrow_reader(BATCH_ROWS)
