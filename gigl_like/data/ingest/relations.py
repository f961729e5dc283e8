"""Reads an edge table's `relation_column`."""

from dataclasses import replace

from gigl_like.config.config import Config
from gigl_like.config.errors import quote, suggest
from gigl_like.config.relations import has_many_relations, picked_by_others
from gigl_like.data.features.writer import FeatureColumns
from gigl_like.data.tables import values
from gigl_like.data.tables.database import literal
from gigl_like.data.tables.table import Table

_MOST_SUGGESTED = 10_000


def relation_text(table: Table, column: str) -> str:
    """SQL for each row's relation, without padding. It is NULL where that is blank."""
    text = f"replace({values.category(table, column)}, chr(160), ' ')"
    return f"nullif(trim({text}, ' ' || chr(9) || chr(10) || chr(13)), '')"


def with_relation_input(columns: FeatureColumns, table: Table) -> FeatureColumns:
    """The relation becomes the last of the edges' categories, so that one array holds any number of relations."""
    if columns.fitted:
        return columns
    name = table.header.resolve(table.spec.relation_column)
    numeric, categorical = ([own for own in names if own != name] for names in (columns.numeric, columns.categorical))
    return replace(columns, numeric=numeric, categorical=[*categorical, name])


def pick_relations(config: Config, path: str, table: Table, must_have_rows: bool) -> None:
    """Limits a loaded table to the rows that belong to its entry."""
    spec = table.spec
    if not spec.relation_column:
        return
    text = relation_text(table, spec.relation_column)
    table.refuse(spec.relation_column, f"{text} IS NULL", "", "Name the row's relation, or remove the row.")
    if has_many_relations(spec):
        if others := picked_by_others(config.pb, spec):
            table.picked = f"{text} NOT IN ({', '.join(map(literal, others))})"
        return
    table.picked = f"{text} = {literal(spec.relation)}"
    if must_have_rows and not table.db.one(f"SELECT bool_or({table.picked}) FROM {table.sql}")[0]:
        names = table.db.arrow(f"SELECT DISTINCT {text} FROM {table.sql} ORDER BY 1 LIMIT {_MOST_SUGGESTED}")
        raise config.error(
            f"{path}.relation_column",
            f"no row of {table.name} has the relation {quote(spec.relation)} in {quote(spec.relation_column)}. "
            f"{suggest(spec.relation, names.column(0).to_pylist())} "
            "To read every relation, give the table relation_column without relation.",
        )
