"""Finds each table's own ids, and the columns that hold the ids of other tables."""

from gigl_like.commands.init.graph import Nodes
from gigl_like.commands.init.sources import Source
from gigl_like.data.guessing.columns import Column, Holds
from gigl_like.data.guessing.names import END_PAIRS, neo4j_type, subject
from gigl_like.data.tables.columns import fold


def is_own_id(source: Source, column: Column) -> bool:
    """Whether it is named as the table's own id, as `id` or `user_id` in users.csv."""
    if neo4j_type(column.name).endswith("id"):
        return neo4j_type(column.name) == "id"
    is_bare = not column.subject and not any(word in pair for pair in END_PAIRS for word in column.words)
    return column.is_named_as_ids and (is_bare or column.subject == subject(source.stem) != "")


def find_key(source: Source) -> Column | None:
    """The column that tells the rows apart. One that is named as the table's id may have a few repeats."""
    ends = named_ends(source) or ()
    columns = [column for column in source.columns if column.may_be_ids and column not in ends]
    first = source.columns[0]
    if not ends and is_own_id(source, first) and first.is_unique:
        is_blank = f"{source.table.column(first.name)} IS NULL"
        source.table.refuse(first.name, is_blank, "", "Give the row an id, or remove it.")
    keys = [
        column
        for column in columns
        if not column.blanks
        and (column.is_unique or (is_own_id(source, column) and len(column.distinct) > 0.7 * column.rows))
        and (column.is_named_as_ids or column is source.columns[0] or (column.is_identifier and not _is_loose(column)))
    ]
    return max(keys, key=lambda column: (is_own_id(source, column), column.is_named_as_ids), default=None)


def named_ends(source: Source) -> tuple[Column, Column] | None:
    """Two columns that are named as a pair, such as `src` and `dst`, or `id_1` and `id_2`."""
    columns = [column for column in source.columns if column.may_be_ids]
    by_type = {neo4j_type(column.name): column for column in columns}
    if "start_id" in by_type and "end_id" in by_type:
        return by_type["start_id"], by_type["end_id"]
    if not source.has_header and len(source.columns) > 2:
        return None
    for first, second in END_PAIRS:
        for src in (column for column in columns if first in column.words):
            wanted = [second if word == first else word for word in src.words]
            for dst in (column for column in columns if column.words == wanted):
                if _are_ends(source, src, dst):
                    return src, dst
    alike = [column for column in columns if column.words == source.columns[0].words]
    if len(alike) == 2 and alike[0] is source.columns[0] and (alike[0].is_named_as_ids or not alike[0].is_unique):
        return alike[0], alike[1]
    return None


def referent(column: Column, tables: list[Nodes], least: float = 0.9) -> Nodes | None:
    """The table that the column names, or else the one that has the most of its values and the fewest others."""
    ranked = []
    for nodes in tables:
        if column is nodes.key:
            continue
        share, is_named = column.shared_with(nodes.key) / len(column.distinct), names_table(column, nodes)
        if share >= least or (is_named and share):
            ranked.append(((is_named, share, -len(nodes.key.distinct)), nodes))
    return max(ranked, key=lambda pair: pair[0])[1] if ranked else None


def names_table(column: Column, nodes: Nodes) -> bool:
    """As `team`, `team_id` and `home_team_id` name the table of teams."""
    if fold(column.name) == fold(nodes.key.name) and column.subject:
        return True
    if column.is_named_as_ids:
        return f"_{column.subject}".endswith((f"_{nodes.name}", f"_{subject(nodes.source.stem) or nodes.name}"))
    # In its own table, `flight` is a flight's number.
    return column.subject == nodes.name and nodes.name in column.words and column not in nodes.source.columns


def references(source: Source, tables: list[Nodes], key: Column | None) -> dict[Column, Nodes]:
    """The columns that hold other rows' ids. Small whole numbers are among any such ids, so they need a name too."""
    ends, referents = named_ends(source) or (), {}
    for place, column in enumerate(source.columns):
        if column is key or not column.may_be_ids or not (nodes := referent(column, tables)):
            continue
        is_leading = key is None and place < 2 and not column.is_named_as_amounts
        may_be_any_id = not column.subject and (column.is_named_as_ids or column in ends or is_leading)
        is_copy = nodes.source is source and column.is_unique and not column.is_named_as_ids
        if names_table(column, nodes) or may_be_any_id or (_is_telling(column, nodes) and not is_copy):
            referents[column] = nodes
    return referents


def _is_telling(column: Column, nodes: Nodes) -> bool:
    """Whether the values could not be among the table's ids by chance."""
    if nodes.key.holds is not Holds.INTEGERS:
        return column.holds is not Holds.INTEGERS or len(column.distinct) > 20
    return not nodes.key.counts_up and not column.counts_up


def _is_loose(column: Column) -> bool:
    """A comment or a measurement may differ in every row, and is no key."""
    return column.holds in (Holds.TEXT, Holds.MIXED) and "name" not in column.words


def _are_ends(source: Source, src: Column, dst: Column) -> bool:
    """`start_year` and `end_year` describe a row, and so do a gene's `start` and `end`."""
    if src is source.columns[0] or src.is_named_as_ids or src.is_named_as_entities:
        return True
    if len(src.words) == 1:
        return src.words[0] not in ("start", "u", "h")
    return src.holds is not Holds.INTEGERS and (src.is_identifier or src.shared_with(dst) > 20)
