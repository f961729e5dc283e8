"""The steps from a database's tables to a job's: load, fill in the schema, plan, find the examples, and write."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import duckdb
import numpy as np
from google.protobuf.json_format import MessageToDict

from gigl_like.config.compiled_query import EXAMPLES
from gigl_like.config.config import Config
from gigl_like.config.errors import InputError, quote, suggest
from gigl_like.config.graph_types import label_task, missing_labels
from gigl_like.config.proto.database_pb2 import DatabaseTable
from gigl_like.config.query.settings import TABLES_PATH, in_query, parsed_query
from gigl_like.config.query.terms import Column, QueryMistake
from gigl_like.config.sizes import memory_limit
from gigl_like.config.times import iso
from gigl_like.data.guessing.columns import why_amounts
from gigl_like.data.query import checks, summary
from gigl_like.data.query.binding import name_of, named_columns, table_of
from gigl_like.data.query.examples import Examples, find_examples
from gigl_like.data.query.graph_tables import GraphWriter
from gigl_like.data.query.job import plan_of
from gigl_like.data.query.purpose import Purpose
from gigl_like.data.query.rows import Rows
from gigl_like.data.query.schema.filling import Asked, filled_schema
from gigl_like.data.query.schema.names import matching
from gigl_like.data.query.sources.listing import ListedTable
from gigl_like.data.query.sources.loaded import LoadedTable
from gigl_like.data.query.windows import labelled_windows, last_event
from gigl_like.data.tables.database import Database


def build(
    given: Config, listed: Mapping[str, ListedTable], purpose: Purpose, folder: Path, scratch: Path
) -> dict[str, Any]:
    """Writes the tables to `folder`. Returns what was found: the `database`, `split`, `spec`, `present` and so on."""
    config, db = given.copy(), Database(scratch, memory_limit(given))
    try:
        with db.connection:
            return _build(config, db, listed, purpose, folder)
    except duckdb.OutOfMemoryException:
        remedy = "Raise memory_limit, or the container's own limit if that is lower."
        raise config.error("dataset_config.memory_limit", f"compiling the query ran out of memory. {remedy}") from None


def _build(
    config: Config, db: Database, listed: Mapping[str, ListedTable], purpose: Purpose, folder: Path
) -> dict[str, Any]:
    reasons: dict[str, dict[str, str]] = {}
    if purpose.has_saved_schema:
        loaded = _load_known(config, db, listed)
    else:
        loaded, reasons = _load_and_fill(config, db, listed)
    task = label_task(config.pb)
    kept_as_is = [name for name in dict.fromkeys([task.weight, *task.carry]) if name]
    rows = Rows(db, plan_of(config), loaded, kept_as_is, missing_labels(config.pb) or [])
    record: dict[str, Any] = {"database": MessageToDict(config.pb.dataset_config.database), "present": None}
    record["summary"] = summary.summarise(rows, reasons)
    try:
        checks.check_keys(config, rows)
        examples = _examples(config, rows, purpose, record)
    except InputError:
        summary.show(record["summary"])  # A wrong guess there is the likeliest cause.
        raise
    record["tips"] = list(checks.tips(examples, record["present"]))
    examples.write(folder / EXAMPLES)
    summary.add_lost_edges(record["summary"], rows, GraphWriter(rows, examples).write(folder))
    return record


def _examples(config: Config, rows: Rows, purpose: Purpose, record: dict[str, Any]) -> Examples:
    """Adds to `record` the present, and any split and spec that it chooses."""
    query, times, starts = rows.bound.query, None, list[int]()
    if not query.fills_column:
        record["present"] = last = last_event(config, rows, purpose.has_labels)
        times = np.array([last])
        if purpose.times:
            times = np.array(purpose.times)
        elif purpose.has_labels:
            windows = labelled_windows(config, rows, last)
            times, starts = windows.times, [windows.val, windows.test]
            record["split"] = list(map(iso, starts))
    examples = find_examples(rows, times, purpose.has_labels, starts)
    if not purpose.has_saved_schema:
        checks.check_examples(config, examples)
        record["spec"] = _spec(rows)
    return examples


def _load_and_fill(
    config: Config, db: Database, listed: Mapping[str, ListedTable]
) -> tuple[dict[str, LoadedTable], dict[str, dict[str, str]]]:
    """Fills in the config's schema, and says why columns were ignored. The query's names are checked first."""
    tables, given = config.pb.dataset_config.database.tables, {name: DatabaseTable() for name in listed}
    for name in sorted(tables):
        if tables[name].skip:
            continue
        if not (own_name := matching(name, listed)):
            raise config.error(
                f"{TABLES_PATH}.{name}", f"the database has no table {quote(name)}. {suggest(name, listed)}"
            )
        given[own_name].MergeFrom(tables[name])
        del tables[name]
    with in_query(config):
        query = parsed_query(config.pb)
        named = [(column, table_of(column, listed)) for column in named_columns(query)]
        loaded = {name: LoadedTable(db, name, listed[name], given[name]) for name in sorted(listed)}
        for column, table in named:
            name_of(column, table, loaded[table].columns)
            if not len(loaded[table]):
                raise QueryMistake(column.table_span, f"{quote(table)} has no rows. Check the database.")
    entity = table_of(query.entity, listed)
    key = name_of(query.entity, entity, loaded[entity].columns)
    label = matching(query.target_column.name, loaded[entity].columns) if query.fills_column else ""
    schema, reasons = filled_schema(config, given, loaded, Asked(entity, key, label or ""))
    for name, settings in schema.items():
        tables[name].CopyFrom(settings)
    return loaded, reasons


def _load_known(config: Config, db: Database, listed: Mapping[str, ListedTable]) -> dict[str, LoadedTable]:
    """Tables that have been added since training are not read."""
    loaded = {}
    for name in plan_of(config).tables:
        if not (own_name := matching(name, listed)):
            problem = f"the model reads the table {quote(name)}, which the database lacks. {suggest(name, listed)}"
            raise config.error("dataset_config.database.uri", problem)
        loaded[name] = LoadedTable(db, name, listed[own_name], config.pb.dataset_config.database.tables[name])
    return loaded


def _spec(rows: Rows) -> str:
    query = rows.bound.query
    if query.top_k:
        return "link_prediction"
    if query.test:
        return "node_classification"
    if isinstance(query.target, Column):
        column = rows.loaded[rows.bound.entity].described(query.target.name)
        settings = rows.schema[rows.bound.entity]
        if query.target.name in settings.categorical or not why_amounts(column):
            return "node_classification"
    return "node_regression"
