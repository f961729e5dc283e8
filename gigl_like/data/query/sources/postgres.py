"""Reads the tables on a PostgreSQL server's search path, in one read-only transaction."""

from collections.abc import Iterator
from typing import Any

from gigl_like.config.errors import InputError, import_extra
from gigl_like.data.query.sources.exports import DeclaredKeys, Export, IsWanted, Reference, quoted

SCHEMES = ("postgresql://", "postgres://")
_TABLES = """SELECT c.oid::int8, n.nspname::text, c.relname::text, c.relkind IN ('v', 'm', 'f')
    FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
    WHERE c.relkind IN ('r', 'p', 'v', 'm', 'f') AND NOT c.relispartition AND pg_table_is_visible(c.oid)
    AND n.nspname NOT IN ('pg_catalog', 'information_schema') ORDER BY c.relname"""
# A domain is read as the type that it is made from.
_COLUMNS = """SELECT a.attname::text, coalesce(base.typname, t.typname)::text, format_type(a.atttypid, a.atttypmod)
    FROM pg_attribute a JOIN pg_type t ON t.oid = a.atttypid LEFT JOIN pg_type base ON base.oid = t.typbasetype
    WHERE a.attrelid::int8 = $1 AND a.attnum > 0 AND NOT a.attisdropped ORDER BY a.attnum"""
_KEYS = """SELECT k.contype::text, a.attname::text, p.relname::text, b.attname::text FROM pg_constraint k
    JOIN pg_attribute a ON a.attrelid = k.conrelid AND a.attnum = k.conkey[1]
    LEFT JOIN pg_class p ON p.oid = k.confrelid
    LEFT JOIN pg_attribute b ON b.attrelid = k.confrelid AND b.attnum = k.confkey[1]
    WHERE k.conrelid::int8 = $1 AND cardinality(k.conkey) = 1
    AND (k.contype = 'p' OR (k.contype = 'f' AND pg_table_is_visible(p.oid) AND NOT p.relispartition))"""
_READ_AS_IT_IS = ("bool", "int2", "int4", "int8", "float4", "float8", "text", "bytea")
_LISTS = ("_int2", "_int4", "_int8", "_float4", "_float8", "_text", "_varchar")
_TIMES = ("date", "timestamp", "timestamptz")


def export_tables(url: str, is_wanted: IsWanted) -> Iterator[Export]:
    driver = import_extra("adbc_driver_postgresql.dbapi", "postgres", "reading PostgreSQL")
    try:
        with driver.connect(url, autocommit=True) as connection, connection.cursor() as cursor:
            cursor.execute("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY")
            for oid, schema, name, is_view in _rows(cursor, _TABLES):
                if not is_wanted(name, is_view):
                    continue
                keys, columns = _keys(cursor, oid), _rows(cursor, _COLUMNS, oid)
                selected = ", ".join(f"{_readable(*column)} AS {quoted(column[0])}" for column in columns)
                cursor.execute(f"SELECT {selected} FROM {quoted(schema, name)}")
                yield Export(name, cursor.fetch_record_batch(), keys)
    except driver.Error as error:
        problem = " ".join(str(error).split())
        raise InputError(f"{url}: cannot be read: {problem} Check the URL, PGPASSWORD and the user's rights.") from None


def _rows(cursor: Any, sql: str, *parameters: int) -> list[Any]:
    cursor.execute(sql, parameters or None)
    return cursor.fetchall()


def _keys(cursor: Any, oid: int) -> DeclaredKeys:
    keys = DeclaredKeys()
    for constraint, column, parent, parent_column in _rows(cursor, _KEYS, oid):
        if constraint == "p":
            keys.primary_key = column
        else:
            keys.references.append(Reference(column, parent, parent_column))
    return keys


def _readable(name: str, type_name: str, full_type: str) -> str:
    """The driver gives NUMERIC as text, and the types that it does not know as bytes."""
    column = quoted(name)
    if type_name in (*_READ_AS_IT_IS, *_LISTS):
        return f"{column}::{type_name}"
    if type_name in _TIMES:
        return f"CASE WHEN isfinite({column}) THEN {column}::{type_name} END"
    if type_name == "numeric" and full_type.endswith(",0)"):
        digits = int(full_type.removeprefix("numeric(").removesuffix(",0)"))
        return f"{column}::int8" if digits <= 18 else f"{column}::text"
    if type_name in ("numeric", "money"):
        return f"{column}::numeric::float8"
    return f"{column}::text"
