"""Reads a column of times, as int64 microseconds since 1970 in UTC. No step goes through float32."""

import duckdb
import numpy as np

from gigl_like._config.errors import InputError, quote
from gigl_like._config.times import MAX_SECONDS, SECOND
from gigl_like._ingest import values
from gigl_like._ingest.database import literal
from gigl_like._ingest.table import Table

# For each unit: its nanoseconds, and its count at the start of 1970.
_UNITS = {
    "seconds": (10**9, 0),
    "milliseconds": (10**6, 0),
    "microseconds": (10**3, 0),
    "nanoseconds": (1, 0),
    "spreadsheet_days": (86_400 * 10**9, 25_569),
}
# DuckDB's cast takes more than this, such as `01/02/24` for a day in the year 1.
_ISO = r"\d{4}[-/]\d\d?[-/]\d\d?([T ]\d\d?:\d\d(:\d\d(\.\d+)?)? ?(Z|UTC|[-+]\d\d(:?\d\d)?)?)?"
_COMPACT_DATE = r"(19|20)\d\d(0[1-9]|1[0-2])(0[1-9]|[12]\d|3[01])"
_SPREADSHEET_DAY = r"(3[3-9]|4\d)\d{3}([.,]\d+)?"  # From 1990 to 2036.
_YEAR_1000 = -30_610_224_000 * SECOND


def read_times(table: Table, name: str, time_format: str) -> np.ndarray:
    """Raises InputError for a time that is blank, unreadable or ambiguous."""
    column, kind = table.column(name), table.type_of(name)
    text = f"trim({column}::VARCHAR)"
    table.refuse(name, f"coalesce({text}, '') = ''", "", "Give the row a time, or remove it.")
    remedy = "Write it as 2024-05-01T09:30:00Z, or set the table's time_format, such as '%d/%m/%Y %H:%M'."
    if kind.startswith(("TIMESTAMP", "DATE")):
        micros = f"epoch_us({column}::TIMESTAMPTZ)"
    elif time_format.lower() in _UNITS:
        micros, remedy = _count(table, name, time_format.lower()), "Correct it, or the table's time_format."
    elif time_format:
        micros = f"epoch_us(try_strptime({text}, {literal(time_format)}))"
        remedy = f"Correct it, or the table's time_format, {quote(time_format)}."
    else:
        micros = _iso_or_seconds(table, name, text)
    try:
        if "%" not in time_format and time_format.lower() not in ("", *_UNITS):
            raise duckdb.InvalidInputException(f"use % codes, as in '%d/%m/%Y', or one of {', '.join(_UNITS)}")
        times = table.numbers(f"coalesce(try({micros}), {_YEAR_1000})", np.int64)
    except (duckdb.InvalidInputException, duckdb.BinderException) as error:
        raise InputError(f"{table.name}: time_format {quote(time_format)} cannot be used: {error}.") from None
    table.refuse(name, (times <= _YEAR_1000) | (times >= MAX_SECONDS * SECOND), "is not a time", remedy)
    return times


def _iso_or_seconds(table: Table, name: str, text: str) -> str:
    is_iso, number = f"regexp_full_match(upper({text}), '{_ISO}')", f"try_cast({text} AS DOUBLE)"
    all_dates, all_days, any_iso = table.db.one(
        f"""SELECT bool_and(regexp_full_match({text}, '{_COMPACT_DATE}')),
        bool_and(regexp_full_match({text}, '{_SPREADSHEET_DAY}')), bool_or({is_iso}) FROM {table.sql}"""
    )
    if all_dates or all_days:
        remedy = f"Set time_format to {'%Y%m%d' if all_dates else 'spreadsheet_days'} or seconds."
        table.refuse(name, "true", "may be a date or seconds since 1970", remedy)
    if any_iso:  # A number among dates is a mistake, such as a bare year or a spreadsheet's count of days.
        plain = rf"regexp_replace(upper({text}), ' ?(Z|UTC)$| ([-+])', '\2')"
        return f"CASE WHEN {is_iso} THEN epoch_us({plain}::TIMESTAMPTZ) END"
    remedy = "Set time_format to milliseconds, microseconds, nanoseconds or a format such as '%Y%m%d%H%M%S'."
    table.refuse(name, f"isfinite({number}) AND abs({number}) >= {MAX_SECONDS}", "is too large for seconds", remedy)
    return _count(table, name, "seconds")


def _count(table: Table, name: str, unit: str) -> str:
    column, kind, (nanoseconds, origin) = table.column(name), table.type_of(name), _UNITS[unit]
    if kind == "FLOAT":
        problem, remedy = "is a float32, which has lost digits of the time", "Write times as timestamps or integers."
        table.refuse(name, f"abs({column}) >= {2**24} AND isfinite({column})", problem, remedy)
    if values.is_integer(kind):
        return f"(({column}::HUGEINT - {origin}) * {nanoseconds} // 1000)::BIGINT"
    text = f"replace({column}::VARCHAR, ',', '.')" if table.has_decimal_commas else f"{column}::VARCHAR"
    billionths = f"(({text}::DECIMAL(28, 9) - {origin}) * 1000000000)::HUGEINT"
    return f"({billionths} * {nanoseconds} // {10**12})::BIGINT"
