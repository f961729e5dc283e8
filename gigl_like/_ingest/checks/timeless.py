"""In a job with times, refuses an untimed edge table whose file has times. Its rows would be seen before they came."""

import re
from typing import TYPE_CHECKING

from gigl_like._config.dates import ORDERS, PARTS, SECOND, YEAR, read_day
from gigl_like._config.errors import quote
from gigl_like._config.graph_types import label_task
from gigl_like._config.tables import graph_tables
from gigl_like._config.times import COMPACT_DATE, describes_an_end, is_timed
from gigl_like._ingest.checks.times import example_keys
from gigl_like._ingest.columns import fold
from gigl_like._ingest.table import Table
from gigl_like._ingest.workspace import Workspace
from gigl_like._proto.dataset_pb2 import EdgeTable

if TYPE_CHECKING:
    from gigl_like._ingest.edge_rows import EdgeRows

_SAMPLE = 300  # A column is judged by this many of its distinct values.
_MOST = 0.9
_TIME_WORDS = {"time", "timestamp", "ts", "date", "datetime", "dt", "at", "on", "day", "week", "month", "year", "step"}
_NODE_DATE_WORDS = {"birth", "birthday", "birthdate", "born", "dob", "founded", "signup", "registered", "release"}
_PLAIN_DATE = rf"{COMPACT_DATE}(T?\d{{4}}(\d\d)?Z?)?|(19|20)\d\d-(0[1-9]|1[0-2])"
# Dates only under a name that says so: YYMMDD, YYYYMM, a year, a spreadsheet's day, or some unit since 1970.
_NUMERIC_DATE = r"\d\d(0[1-9]|1[0-2])[0-3]\d|(19|20)\d\d(0[1-9]|1[0-2])|(\d{9}|1\d{9})(\d{3}){0,3}(\.\d+)?"
_YEAR, _SPREADSHEET_DAY = r"(19|20)\d\d(\.0)?", r"[34]\d{4}(\.\d+)?"


def unused_columns(work: Workspace, path: str, spec: EdgeTable, table: Table) -> list[str]:
    """The columns of an edge table that must be loaded, to see whether they hold times."""
    config = work.config.pb
    if work.saved or spec.time or spec.timeless or not is_timed(config) or describes_an_end(config, spec):
        return []
    files = {file.path for file in work.files[path]}
    used = [spec.src, spec.dst, spec.weight, *label_task(config).labels]
    for other_path, other in graph_tables(config).items():
        if files & {file.path for file in work.files[other_path]}:
            used += [getattr(other, role, "") for role in ("time", "id", "src", "dst")]
    return [name for name in table.single_value_columns() if fold(name) not in set(map(fold, used))]


def check_timeless(work: Workspace, path: str, rows: "EdgeRows") -> None:
    for name in unused_columns(work, path, rows.spec, rows.table):
        texts = _sample(rows.table, name)
        if texts and _holds_times(work, rows.table, name, texts) and not _is_date_of_node(work, rows, name, texts):
            raise work.config.error(
                path,
                f"this job has times, but {rows.kind} has none, although {rows.table.name} has times in the column "
                f"{quote(name)}, such as {quote(texts[0])}. Every example would see its rows, even those that came "
                f"later. Set time: {quote(name)} on the table, or timeless: true if its rows hold at every time.",
            )


def _sample(table: Table, name: str) -> list[str]:
    text = f"upper(left(trim({table.column(name)}::VARCHAR), 100))"
    given = f"SELECT DISTINCT {text} AS text FROM {table.sql} WHERE regexp_matches({text}, '[0-9]')"
    return table.db.arrow(f"SELECT text FROM ({given}) ORDER BY hash(text) LIMIT {_SAMPLE}").column(0).to_pylist()


def _holds_times(work: Workspace, table: Table, name: str, texts: list[str]) -> bool:
    def mostly(pattern: str) -> bool:
        return sum(bool(re.fullmatch(pattern, text)) for text in texts) > _MOST * len(texts)

    if table.type_of(name).startswith(("TIMESTAMP", "DATE")) or mostly(_PLAIN_DATE):
        return True
    if not mostly(r"\d+(\.\d+)?"):
        return sum(_latest_reading(text) is not None for text in texts) > _MOST * len(texts)
    words, columns = _words(name), work.timeline.columns.values()
    first, last = max((own.first for own in columns), default=0), max((own.last for own in columns), default=0)
    if words & _TIME_WORDS:
        counts_steps = last < 10 * YEAR  # The job's own times are small numbers.
        is_year, is_day = "year" in words and mostly(_YEAR), "date" in words and mostly(_SPREADSHEET_DAY)
        return counts_steps or is_year or is_day or mostly(_NUMERIC_DATE)
    # Under any other name, numbers must count from 1970 to within a year of the job's events.
    numbers = [float(text) for text in texts if re.fullmatch(r"\d+(\.\d+)?", text)]
    if first < 10 * YEAR or "id" in words:
        return False
    units = (SECOND, 1000, 1, 0.001)
    return any(sum(first - YEAR < own * unit < last + YEAR for own in numbers) > _MOST * len(texts) for unit in units)


def _is_date_of_node(work: Workspace, rows: "EdgeRows", name: str, texts: list[str]) -> bool:
    """Whether the column has one value for each node at an end, and something else says that it is the node's."""
    table, spec = rows.table, rows.spec
    starts = [work.timeline.columns[key].earliest for key in example_keys(work) if key in work.timeline.columns]
    days = [_latest_reading(text) for text in texts]
    is_past = bool(starts) and all(day is not None and day < min(starts) - YEAR for day in days)
    pair = f"({table.column(spec.src)}, {table.column(spec.dst)})"
    for node_type, end in ((spec.src_node_type, spec.src), (spec.dst_node_type, spec.dst)):
        most_dates, mean_edges = table.db.one(
            f"""SELECT max(dates), avg(edges) FROM (SELECT count(DISTINCT {table.column(name)}) AS dates,
            count(DISTINCT {pair}) AS edges FROM {table.sql} GROUP BY {table.column(end)})"""
        )
        is_joined_on = node_type in work.config.pb.dataset_config.nodes and mean_edges >= 2 and len(texts) > 1
        if most_dates == 1 and (is_past or is_joined_on or _words(name) & _NODE_DATE_WORDS):
            return True
    return False


def _latest_reading(text: str) -> int | None:
    """The day that the text names, in whichever order of day and month makes it latest. None if it is no date."""
    if not (parts := re.match(PARTS, text)):
        return None
    days = (read_day(parts["day"] + (parts["year"] or ""), order) for order in ORDERS)
    return max((day for day in days if day is not None), default=None)


def _words(name: str) -> set[str]:
    return {word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name)}
