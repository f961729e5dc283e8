"""Says how each table and column of the database is used, for the terminal and the report."""

from collections.abc import Iterator, Mapping
from typing import Any

from gigl_like.config.errors import quote, suggest
from gigl_like.config.graph_types import EdgeType
from gigl_like.config.query.settings import TABLES_PATH
from gigl_like.config.query.terms import Column
from gigl_like.data.query.conditions import canonical_text
from gigl_like.data.query.rows import Rows
from gigl_like.data.query.schema.names import inputs_of, parents_of
from gigl_like.data.query.schema.relations import time_parents
from gigl_like.data.query.schema.roles import why_ignored

_TITLES = {
    "feature": "numbers",
    "category": "categories",
    "text": "text",
    "age": "ages",
    "hour": "numbers",
    "weekday": "numbers",
}
_MOST_SUGGESTED = 10_000


def summarise(rows: Rows, has_reasons: bool) -> list[dict[str, Any]]:
    """For each table: its `name`, `rows`, `use`, `parents`, and `facts`, which has lists of phrases by title.

    It must come before the stand-ins are added. `has_reasons` says why columns are ignored, which reads them all.
    """
    summary = []
    for name, loaded in sorted(rows.loaded.items()):
        settings = rows.schema[name]
        table: dict[str, Any] = {"name": name, "rows": len(loaded), "parents": [], "facts": {}}
        summary.append(table)
        if name not in rows.plan.tables:
            table["use"] = f"left out, since no foreign keys join it to {rows.bound.entity}"
            continue
        table["use"] = "as edges" if settings.as_edges else "as nodes"
        table["parents"] = sorted(set(parents_of(settings).values()))
        facts = {
            "key": [settings.primary_key],
            "time": [_time(rows, name)],
            "foreign keys": list(_foreign_keys(rows, name)),
        }
        facts |= _inputs(rows, name) | {"not inputs": list(_not_inputs(rows, name, has_reasons))}
        facts["rows left out"] = [
            f"{count:,} with no {lack}"
            for lack, counts in (("key", rows.without_key), ("time", rows.without_time))
            if (count := counts.get(name))
        ]
        table["facts"] = {title: phrases for title, phrases in facts.items() if any(phrases)}
    return summary


def add_lost_edges(summary: list[dict[str, Any]], rows: Rows, counts: Mapping[EdgeType, int]) -> None:
    for table in summary:
        parts = [part for part in rows.plan.edges if part.table == table["name"] and not part.known_at]
        if table["use"] != "as edges":
            continue
        total = table["rows"] - rows.without_time.get(table["name"], 0)
        for part in parts:
            is_filtered = part.is_ranked and rows.bound.query.target.where  # type: ignore[union-attr]
            if (lost := total - counts[part.edge_type]) and not is_filtered:
                table["facts"].setdefault("rows left out", []).append(
                    f"{lost:,} from {part.edge_type}, for want of an end"
                )


def _time(rows: Rows, name: str) -> str:
    if rows.schema[name].time:
        return rows.schema[name].time
    parents = sorted(set(time_parents(rows.schema, name).values()))
    return f"that of {' or '.join(parents)}" if parents else ""


def _foreign_keys(rows: Rows, name: str) -> Iterator[str]:
    for column, parent in parents_of(rows.schema[name]).items():
        counts = [f"{count:,} {word}" for word, count in vars(rows.count_keys(name, column)).items() if count]
        yield f"{column} -> {parent}" + (f" ({', '.join(counts)})" if counts else "")


def _inputs(rows: Rows, name: str) -> dict[str, list[str]]:
    by_title: dict[str, dict[str, None]] = {title: {} for title in _TITLES.values()}
    parts: list[Any] = [*rows.plan.nodes, *rows.plan.edges]
    for part in (part for part in parts if part.table == name):
        for column, form in part.inputs:
            if form in _TITLES:
                by_title[_TITLES[form]][f"{column} (from {part.known_at} on)" if part.known_at else column] = None
        if part.known_at:
            by_title["ages"][part.known_at] = None
    return {f"inputs: {title}": list(columns) for title, columns in by_title.items()}


def _not_inputs(rows: Rows, name: str, has_reasons: bool) -> Iterator[str]:
    settings, target = rows.schema[name], rows.bound.query.target
    parts: list[Any] = [part for part in (*rows.plan.nodes, *rows.plan.edges) if part.table == name]  # type: ignore[attr-defined]
    shown = {own.name for part in parts for own in part.inputs} | {part.known_at for part in parts}
    for column in (*inputs_of(settings), *settings.ignore):
        if target == Column(name, column):
            yield f"{column} (the label)"
        elif column in settings.ignore:
            reason = why_ignored(rows.loaded[name].described(column)) if has_reasons else ""
            yield f"{column} ({reason or 'ignored'})"
        elif column not in shown:
            yield f"{column} (filled in late)"


def unmatched_values(rows: Rows) -> Iterator[str]:
    """A sentence on each text of the query that its column never holds."""
    for _, test in rows.bound.tests():
        column = test.operand
        if (
            not isinstance(column, Column)
            or test.operator not in ("=", "!=", "IN")
            or rows.bound.reading(test) != "category"
        ):
            continue
        value, table = rows.column(column.table, column.name, "category"), rows.sql[column.table]
        known = rows.db.arrow(f"SELECT DISTINCT {value} FROM {table} WHERE {value} IS NOT NULL ORDER BY 1")[
            0
        ].to_pylist()
        for text in test.values:
            if canonical_text(text, "category") not in known:
                yield f"no row has {column} {quote(text)}. {suggest(str(text), known[:_MOST_SUGGESTED])}"


def lines(summary: list[dict[str, Any]]) -> Iterator[tuple[str, bool]]:
    """Each with whether it is a heading."""
    yield f"The schema, which {TABLES_PATH} can correct:", True
    for table in summary:
        yield f"{table['name']}: {table['rows']:,} rows, {table['use']}", True
        for title, phrases in table["facts"].items():
            yield f"  {title:<20}{', '.join(phrases)}", False


def gaps(summary: list[dict[str, Any]]) -> Iterator[str]:
    """A line on each table that has keys with no parent, or rows that were left out."""
    for table in summary:
        phrases = [key for key in table["facts"].get("foreign keys", []) if key.endswith(("blank)", "dangling)"))]
        phrases += [f"left out {rows}" for rows in table["facts"].get("rows left out", [])]
        if phrases:
            yield f"{table['name']}: {'; '.join(phrases)}"
