"""Finds the column that says when each table's rows became known."""

from collections.abc import Mapping

import pyarrow as pa
import pyarrow.compute as pc

from gigl_like.config.config import Config
from gigl_like.config.errors import quote
from gigl_like.config.proto.database_pb2 import DatabaseTable
from gigl_like.data.guessing.columns import Column, Holds
from gigl_like.data.guessing.names import BIRTH_WORDS, JOINING_WORDS, LATE_WORDS, subject
from gigl_like.data.query.schema.names import Schema, columns_of, inputs_of, parents_of, question
from gigl_like.data.query.schema.relations import children_of, holds_events
from gigl_like.data.query.sources.loaded import LoadedTable

_PLAIN_WORDS = {"time", "timestamp", "ts", "date", "datetime", "dt", "at", "on", "day", "hour", "utc", "event"}
_FIRST_WORDS = {"created", "creation", "create", "start", "started", "begin", "inserted", "placed"}
_LATE_WORDS = LATE_WORDS | {
    "cancelled",
    "canceled",
    "deleted",
    "churn",
    "churned",
    "update",
    "finished",
    "latest",
    "next",
}
_NUMBERED_TIMES = {"at", "on", "date", "dt", "time", "timestamp", "ts", "day", "week", "month", "year"}
_MOST_BLANKS = 0.2  # With more, a column tells of something that happens only to some rows.
_MOST_EARLY_CHILDREN = 0.25


def fill_times(config: Config, schema: Schema, tables: Mapping[str, LoadedTable], entity: str) -> None:
    """Parents come last, since their times are checked against their children's."""
    unsettled = [name for name in tables if not (schema[name].HasField("time") or schema[name].timeless)]
    for name in sorted(tables, key=lambda name: bool(children_of(schema, name))):
        settings, table = schema[name], tables[name]
        if not settings.HasField("time"):
            settings.time = "" if settings.timeless else _guess_time(config, schema, tables, name, name == entity)
        for column in filter(None, (settings.time, *settings.dates, *settings.known_at.values())):
            record_format(config, settings, table, column)
    if any(settings.time for settings in schema.values()):
        for name in unsettled:
            if name != entity and parents_of(schema[name]) and not holds_events(schema, name):
                _refuse_unread_time(config, schema[name], tables[name])


def _refuse_unread_time(config: Config, settings: DatabaseTable, table: LoadedTable) -> None:
    """Numbers such as 45293 or 2024 may date the rows, which would otherwise be seen before they came."""
    taken = columns_of(settings)
    for column in (table.described(name) for name in table.columns if name not in taken):
        words = set(column.words)
        is_named = bool(_NUMBERED_TIMES.intersection(column.words[-1:])) and not words & (BIRTH_WORDS | _LATE_WORDS)
        if is_named and len(column.numbers) > 2 and not column.is_named_as_amounts:
            problem = (
                f"the numbers in {table.name}.{column.name} may say when its rows came, and the table has no other "
                f"time. If so, set its time, and its time_formats to one such as spreadsheet_days or '%Y'. If not, "
                'set its time to "".'
            )
            raise question(config, table.name, problem, "time=''")


def record_format(config: Config, settings: DatabaseTable, table: LoadedTable, column: str) -> None:
    """Today's values show how they are written. Tomorrow's few may not."""
    times = table.described(column).times
    if column in settings.time_formats:
        return
    if times.doubt:
        problem = (
            f"the times in {table.name}.{column} can be read in two ways: nothing shows {times.doubt.split('. ')[0]}."
        )
        raise question(config, table.name, problem, f"time_formats.{column}={times.time_format or 'day_first'}")
    if has_unknown_unit(table.described(column)):
        problem = f"the numbers in {table.name}.{column} may be times in several formats: {times.problem}."
        raise question(config, table.name, problem, f"time_formats.{column}=seconds")
    if times.time_format:
        settings.time_formats[column] = times.time_format


def has_unknown_unit(column: Column) -> bool:
    return bool(len(column.numbers) and column.times.problem and not column.times.time_format)


def _guess_time(config: Config, schema: Schema, tables: Mapping[str, LoadedTable], name: str, is_entity: bool) -> str:
    settings, table = schema[name], tables[name]
    taken = {settings.primary_key, *parents_of(settings), *inputs_of(settings), *settings.ignore, *settings.known_at}
    taken |= set(settings.known_at.values())
    columns = [table.described(column) for column in table.columns if column not in taken]
    columns = [column for column in columns if column.holds is Holds.TIMES and not BIRTH_WORDS & set(column.words)]
    columns = [column for column in columns if not column.times.are_steps] or columns
    candidates = [column for column in columns if not _LATE_WORDS & set(column.words)]
    if is_entity or children_of(schema, name):
        candidates = [column for column in candidates if _may_be_beginning(config, schema, tables, name, column)]
    else:  # Without a time its rows would be seen before they came. A late one only delays them.
        candidates = candidates or columns
    candidates = [column for column in candidates if not _is_often_blank(column)] or candidates
    if len(candidates) > 1:
        best = max(_fitness(name, column) for column in candidates)
        candidates = [column for column in candidates if _fitness(name, column) == best]
    if len(candidates) > 1:
        names = " or ".join(quote(column.name) for column in candidates)
        problem = f"the time at which a row of {quote(name)} became known may be {names}."
        raise question(config, name, problem, f"time={candidates[0].name}")
    return candidates[0].name if candidates else ""


def _is_often_blank(column: Column) -> bool:
    return column.blanks > _MOST_BLANKS * column.rows


def _fitness(table: str, column: Column) -> int:
    """How plainly the name says that this is the row's own time, as `order_date` does in a table of orders."""
    words = [word for word in column.words if word not in _PLAIN_WORDS]
    stems = tuple(word.removesuffix("e") for word in subject(table).split("_") if len(word) > 2)
    if all(word in _FIRST_WORDS or word.startswith(stems) for word in words):
        return 2
    return 1 if JOINING_WORDS.issuperset(words) else 0


def _may_be_beginning(
    config: Config, schema: Schema, tables: Mapping[str, LoadedTable], name: str, column: Column
) -> bool:
    """Whether most rows have the time, and have it before their children's."""
    if _fitness(name, column) == 2:
        return True
    settings, table = schema[name], tables[name]
    record_format(config, settings, table, column.name)
    times = table.times(column.name, settings.time_formats.get(column.name, ""))
    if times.null_count > _MOST_BLANKS * len(times):
        return False
    early = total = 0
    for child, foreign_key in children_of(schema, name):
        if child != name and (child_time := schema[child].time):
            own_times = tables[child].times(child_time, schema[child].time_formats.get(child_time, ""))
            is_early = pc.less(own_times, times.take(parent_rows(schema, tables, child, foreign_key)))
            early, total = early + (pc.sum(is_early).as_py() or 0), total + len(is_early) - is_early.null_count
    return early <= _MOST_EARLY_CHILDREN * total


def parent_rows(schema: Schema, tables: Mapping[str, LoadedTable], child: str, column: str) -> pa.ChunkedArray:
    """For each of the child's rows, its parent's row. It is null where the key is blank or dangles."""
    parent = tables[schema[child].foreign_keys[column]]
    keys = parent.table.fetch(parent.expression(schema[parent.name].primary_key, "key")).combine_chunks()
    return pc.index_in(tables[child].table.fetch(tables[child].expression(column, "key")), keys, skip_nulls=True)
