"""Reads a column of categories. A row has one, or a set: a list, or text joined by a separator."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gigl_like.config.errors import InputError, quote
from gigl_like.data.features.sets import holds_sets, set_items
from gigl_like.data.tables import values
from gigl_like.data.tables.table import Table

MAX_SET_VALUES = 1024  # Each is a dense input. Rarer ones share the slot of unknown values.


@dataclass(frozen=True)
class Categories:
    text: pa.ChunkedArray  # Null for a row with none.
    rows: np.ndarray | slice  # The row that each is in.
    is_set: bool

    def vocabulary(self, is_training: np.ndarray) -> pa.Array:
        seen = self.text.filter(pa.array(is_training[self.rows])).drop_null()
        if not self.is_set:
            return pc.unique(seen).sort()
        counts = pa.Table.from_struct_array(pc.value_counts(seen))
        commonest = counts.sort_by([("counts", "descending"), ("values", "ascending")])["values"][:MAX_SET_VALUES]
        return commonest.combine_chunks().sort()


def read_categories(table: Table, name: str, is_set: bool | None, is_training: np.ndarray) -> Categories:
    """Unless `is_set` is known from training, the table's `sets` or the training rows decide it."""
    sql_type = table.type_of(name)
    if sql_type.endswith("]") and (sql_type.endswith(("][]", ")[]")) or is_set is False):
        raise InputError(
            f"{table.name}: column {quote(name)} holds {sql_type}, which is not how its categories are read. "
            "Flatten it."
        )
    if is_set is None:
        is_set = holds_sets(table, name, is_training)
    if not is_set:
        return Categories(tidy_spaces(table.fetch(values.category(table, name))), slice(None), False)
    member = values.without_zero_fraction("nfc_normalize(trim(item))")
    members = table.db.arrow(
        f"""SELECT row, unnest(CASE WHEN len(items) > 0 THEN items ELSE [NULL] END) AS text FROM (
            SELECT rowid AS row, [{member} FOR item IN {set_items(table, name)} IF trim(item) <> ''] AS items
            FROM {table.sql})"""
    )
    return Categories(tidy_spaces(members["text"]), members["row"].to_numpy(), True)


def tidy_spaces(text: pa.Array | pa.ChunkedArray) -> pa.Array | pa.ChunkedArray:
    """Padding and no-break spaces make no new category. A value of padding alone is null."""
    text = pc.utf8_trim(pc.replace_substring(text, "\u00a0", " "), " \t\r\n\0")
    return pc.if_else(pc.equal(text, ""), None, text)
