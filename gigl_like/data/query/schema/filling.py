"""Fills in a schema. What the config gives is kept, and a filled schema comes out as it went in."""

from collections.abc import Mapping

from gigl_like.config.config import Config
from gigl_like.config.errors import quote
from gigl_like.config.proto.database_pb2 import DatabaseTable
from gigl_like.config.query.settings import TABLES_PATH
from gigl_like.data.query.schema import keys, roles
from gigl_like.data.query.schema.names import INPUT_FIELDS, parents_of, with_own_spelling
from gigl_like.data.query.schema.relations import holds_events, time_parents
from gigl_like.data.query.schema.times import fill_times
from gigl_like.data.query.sources.loaded import LoadedTable


def filled_schema(
    config: Config,
    given: Mapping[str, DatabaseTable],
    tables: Mapping[str, LoadedTable],
    entity: str,
    entity_key: str,
    label: str,
) -> dict[str, DatabaseTable]:
    """`given` has the config's settings for each of the tables.

    `entity` is the table that is predicted for, and `label` is its column that is predicted, if any.
    """
    columns = {name: table.columns for name, table in tables.items()}
    given, schema = ({name: with_own_spelling(config, name, given[name], columns) for name in tables} for _ in range(2))
    for name, settings in schema.items():
        _settle_roles(config, name, settings)
    keys.fill_primary_keys(schema, tables, entity, entity_key)
    keys.fill_foreign_keys(config, schema, tables)
    keys.ignore_pointers_to_children(schema, tables, given)
    keys.forget_needless_keys(schema, given, entity)
    fill_times(config, schema, tables, entity)
    if not schema[entity].time and time_parents(schema, entity) and not holds_events(schema, entity):
        schema[entity].timeless = True  # When its shop opened says nothing of when a customer came.
    for name, settings in schema.items():
        roles.fill_roles(config, settings, tables[name], name == entity, label if name == entity else "")
        if late_keys := settings.known_at.keys() & {settings.primary_key, settings.time, *parents_of(settings)}:
            problem = f"{name}.{min(late_keys)} is a key or the row's time, which known_at cannot delay."
            raise config.error(f"{TABLES_PATH}.{name}.known_at", f"{problem} List it under ignore instead.")
    for name, settings in schema.items():
        can_be_edges = name != entity and roles.can_be_edges(schema, name)
        if settings.as_edges and not can_be_edges:
            problem = f"{quote(name)} cannot become edges: that takes two foreign keys, no text, and no table or query"
            raise config.error(f"{TABLES_PATH}.{name}.as_edges", f"{problem} that refers to it. Remove as_edges.")
        if not settings.HasField("as_edges"):
            settings.as_edges = can_be_edges and roles.suits_edges(schema, tables, name, entity)
    return schema


def _settle_roles(config: Config, name: str, settings: DatabaseTable) -> None:
    """`ignore` wins over a role, so that adding a column to it is enough in a resolved config too."""
    path = f"{TABLES_PATH}.{name}"
    if settings.time and settings.timeless:
        raise config.error(
            f"{path}.timeless", "timeless says that the rows have no time, but time names one. Remove one."
        )
    for column in settings.ignore:
        settings.foreign_keys.pop(column, None)
    role_of = dict.fromkeys([*settings.ignore, settings.time], "")
    for field in INPUT_FIELDS:
        kept = [column for column in getattr(settings, field) if role_of.setdefault(column, field)]
        for column in kept:
            if role_of[column] != field:
                raise config.error(f"{path}.{field}", f"{quote(column)} is under {role_of[column]} too. Keep one.")
        getattr(settings, field)[:] = kept
