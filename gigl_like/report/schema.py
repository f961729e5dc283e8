"""A database's schema: a drawing of its foreign keys, and how each column is used."""

from typing import Any

from gigl_like.report.markup import Html, card, grid, note, short, tag
from gigl_like.report.subject import Subject

_WIDTH, _BOX_HEIGHT, _ROW_HEIGHT, _MOST_IN_ROW, _MOST_DRAWN = 960, 44, 110, 5, 40
_LEGEND = (
    "An arrow is a foreign key, and points at the parent. Tables with round corners become edges, and the others "
    "nodes. The table that is predicted for is shaded."
)


def section(subject: Subject) -> Html:
    compiled, graph = subject.run.config.compiled, subject.graph
    assert compiled
    entities = {*graph.schema.supervised, *(link_type.src for link_type in graph.links)}
    used = [table for table in compiled.summary if table["facts"]]
    cards = [_table_card(table) for table in compiled.summary]
    if len(used) <= _MOST_DRAWN:
        cards.insert(0, card("Foreign keys", _drawing(used, entities), note(_LEGEND), is_wide=True))
    return grid(*cards)


def _table_card(table: dict[str, Any]) -> Html:
    facts = [
        tag("li", tag("b", f"{title}: "), short(", ".join(phrases), 2000)) for title, phrases in table["facts"].items()
    ]
    return card(
        short(table["name"]), tag("ul", *facts, class_="lines"), note(f"{table['rows']:,} rows, {table['use']}.")
    )


def _drawing(tables: list[dict[str, Any]], entities: set[str]) -> Html:
    rows = _rows(tables)
    centres = {
        table["name"]: ((place + 0.5) * _WIDTH / len(row), _BOX_HEIGHT + level * _ROW_HEIGHT)
        for level, row in enumerate(rows)
        for place, table in enumerate(row)
    }
    head = tag("path", d="M0 0L8 4L0 8", class_="axis")
    parts = [tag("marker", head, id="arrow", markerWidth=9, markerHeight=9, refX=8, refY=4, orient="auto")]
    for table in tables:
        for parent in sorted(set(table["parents"]) & centres.keys() - {table["name"]}):
            (x, y), (parent_x, parent_y) = centres[table["name"]], centres[parent]
            start, end = (
                f"{x:.0f} {y - _BOX_HEIGHT / 2:.0f}",
                f"{parent_x + (x - parent_x) / 12:.0f} {parent_y + _BOX_HEIGHT / 2:.0f}",
            )
            parts.append(tag("path", d=f"M{start}L{end}", class_="axis", marker_end="url(#arrow)"))
    parts += [_box(table, *centres[table["name"]], table["name"] in entities) for table in tables]
    height = _BOX_HEIGHT * 2 + (len(rows) - 1) * _ROW_HEIGHT
    return tag("svg", *parts, viewBox=f"0 0 {_WIDTH} {height}", role="img", aria_label="Foreign keys", class_="schema")


def _rows(tables: list[dict[str, Any]]) -> list[list[dict[str, Any]]]:
    """Parents are above their children. Tables whose keys form a circle share a row."""
    rows, waiting = [], tables
    while waiting:
        names = {table["name"] for table in waiting}
        ready = [table for table in waiting if names.isdisjoint(set(table["parents"]) - {table["name"]})] or waiting
        rows += [ready[start : start + _MOST_IN_ROW] for start in range(0, len(ready), _MOST_IN_ROW)]
        waiting = [table for table in waiting if table not in ready]
    return rows


def _box(table: dict[str, Any], x: float, y: float, is_entity: bool) -> Html:
    width, corner = _WIDTH / _MOST_IN_ROW - 16, _BOX_HEIGHT / 2 if table["use"] == "as edges" else 3
    place = {"x": round(x - width / 2), "y": round(y - _BOX_HEIGHT / 2), "width": width, "height": _BOX_HEIGHT}
    return tag(
        "g",
        tag("rect", **place, rx=corner, class_="entity" if is_entity else ""),
        tag("text", short(table["name"], 24), x=round(x), y=y - 2),
        tag("text", f"{table['rows']:,} rows", x=round(x), y=y + 14, class_="count"),
    )
