"""In a job with times, refuses an untimed edge table whose file has times. Its rows would be seen before they came."""

import re
from typing import TYPE_CHECKING

import numpy as np

from gigl_like.config.dates import SECOND, YEAR
from gigl_like.config.errors import quote
from gigl_like.config.graph_types import label_task, labelled_edge_types, ranked_types
from gigl_like.config.proto.dataset_pb2 import EdgeTable
from gigl_like.config.tables import graph_tables
from gigl_like.config.times import is_timed
from gigl_like.data.ingest.check_times import example_keys
from gigl_like.data.ingest.splits import words_of
from gigl_like.data.ingest.workspace import Workspace
from gigl_like.data.tables.columns import fold
from gigl_like.data.tables.date_shapes import (
    MOST,
    SPREADSHEET_DAY,
    are_dates,
    digit_formats,
    latest_reading,
    mostly,
    telling_digit_formats,
)
from gigl_like.data.tables.table import Table
from gigl_like.data.tables.times import is_typed

if TYPE_CHECKING:
    from gigl_like.data.ingest.edge_rows import EdgeRows

_SAMPLE = 300  # A column is judged by this many of its distinct values.
_TIME_WORDS = {"time", "timestamp", "ts", "date", "datetime", "dt", "at", "on", "day", "week", "month", "year", "step"}
_NODE_DATE_WORDS = {"birth", "birthday", "birthdate", "born", "dob", "founded", "signup", "registered", "release"}
# These may date an edge too, such as a membership. They are a node's if each of its many edges has the same one.
_JOINING_WORDS = {"join", "joined", "since", "open", "opened", "hire", "hired", "launch", "launched", "released"}
_NUMBER, _YEAR = r"\d+(\.\d+)?", r"(19|20)\d\d(\.0)?"
_SINCE_1970 = r"(\d{9}|1\d{9})(\d{3}){0,3}(\.\d+)?"  # In seconds, or a finer unit.


def unused_columns(work: Workspace, path: str, spec: EdgeTable, table: Table) -> list[str]:
    """The columns of an edge table that must be loaded, to see whether they hold times."""
    config = work.config.pb
    if work.saved or spec.time or spec.timeless or not is_timed(config) or work.shared_rows.described_ends(path):
        return []
    used = [spec.src, spec.dst, spec.weight, spec.relation_column, *label_task(config).labels]
    for other_path, other in graph_tables(config).items():
        if work.shared_rows.overlap(path, other_path):
            used += [getattr(other, role, "") for role in ("id", "src", "dst")]
    return [name for name in table.single_value_columns() if fold(name) not in set(map(fold, used))]


def check_timeless(work: Workspace, path: str, rows: "EdgeRows") -> None:
    for name in unused_columns(work, path, rows.spec, rows.table):
        texts = _sample(rows.table, name)
        if texts and _holds_times(work, rows.table, name, texts) and not _is_date_of_node(work, rows, name, texts):
            raise work.config.error(
                path,
                f"this job has times, but {rows.edge_type} has none, although {rows.table.name} has times in the "
                f"column {quote(name)}, such as {quote(texts[0])}. Every example would see its rows, even those that "
                f"came later. Set time: {quote(name)} on the table, or timeless: true if its rows hold at every time.",
            )


def _sample(table: Table, name: str) -> list[str]:
    text = f"upper(left(trim({table.column(name)}::VARCHAR), 100))"
    given = f"SELECT DISTINCT {text} AS text FROM {table.sql} WHERE regexp_matches({text}, '[0-9]')"
    return table.db.arrow(f"SELECT text FROM ({given}) ORDER BY hash(text) LIMIT {_SAMPLE}").column(0).to_pylist()


def _holds_times(work: Workspace, table: Table, name: str, texts: list[str]) -> bool:
    if is_typed(table, name) or are_dates(texts):
        return True
    if not mostly(texts, _NUMBER):
        return False
    numbers = np.unique([float(text) for text in texts if re.fullmatch(_NUMBER, text)])
    words, columns = words_of(name), work.timeline.columns.values()
    first, last = max((own.first for own in columns), default=0), max((own.last for own in columns), default=0)
    if words & _TIME_WORDS:
        counts_steps = last < 10 * YEAR  # The job's own times are small numbers.
        is_year = "year" in words and mostly(texts, _YEAR)
        is_day = bool(words & {"date", "datetime", "timestamp"}) and mostly(texts, SPREADSHEET_DAY)
        return counts_steps or is_year or is_day or mostly(texts, _SINCE_1970) or bool(digit_formats(numbers))
    if "id" in words:
        return False
    if len(numbers) >= 10 and numbers.max() >= 100_000 and telling_digit_formats(numbers):  # Not postcodes.
        return True
    # Under any other name, numbers must count from 1970 to within a year of the job's events.
    counts = (numbers * unit for unit in (SECOND, 1000, 1, 0.001))
    return first >= 10 * YEAR and any(np.mean((first - YEAR < own) & (own < last + YEAR)) > MOST for own in counts)


def _is_date_of_node(work: Workspace, rows: "EdgeRows", name: str, texts: list[str]) -> bool:
    """Whether the column has one value for each node at an end, and something else says that it is the node's.

    An order's date is the same on all its lines too. So a date that is only joined on must give no future away, or
    be named for a beginning, or belong to a type that examples are about.
    """
    table, spec, words, nodes = rows.table, rows.spec, words_of(name), work.config.pb.dataset_config.nodes
    starts = [work.timeline.columns[key].earliest for key in example_keys(work) if key in work.timeline.columns]
    days = [latest_reading(text) for text in texts]
    is_earlier, is_past = (
        bool(starts) and all(day is not None and day < min(starts) - gap for day in days) for gap in (0, YEAR)
    )
    pair = f"({table.column(spec.src)}, {table.column(spec.dst)})"
    for node_type, end in ((spec.src_node_type, spec.src), (spec.dst_node_type, spec.dst)):
        most_dates, mean_edges = table.db.one(
            f"""SELECT max(dates), avg(edges) FROM (SELECT count(DISTINCT {table.column(name)}) AS dates,
            count(DISTINCT {pair}) AS edges FROM {table.sql} GROUP BY {table.column(end)})"""
        )
        if most_dates != 1:
            continue
        if is_past or words & _NODE_DATE_WORDS:
            return True
        is_joined_on = node_type in nodes and mean_edges >= 2 and len(texts) > 1
        if is_joined_on and (
            is_earlier or nodes[node_type].time or words & _JOINING_WORDS or _has_examples(work, node_type)
        ):
            return True
    return False


def _has_examples(work: Workspace, node_type: str) -> bool:
    edge_types = (*ranked_types(work.config.pb), *labelled_edge_types(work.config.pb))
    ends = [end for edge_type in edge_types for end in (edge_type.src, edge_type.dst)]
    return node_type in work.schema.supervised or node_type in ends
