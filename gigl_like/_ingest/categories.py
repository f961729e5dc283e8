"""Reads a column of categories. A row has one, or a set: a list, or text joined by `|`."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gigl_like._config.errors import InputError, quote
from gigl_like._ingest import values
from gigl_like._ingest.table import Table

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
    """Unless `is_set` is known from training, the training rows decide it."""
    column, kind = table.column(name), table.type_of(name)
    listed = rf"regexp_replace({column}::VARCHAR, '''\s+''', ''', ''', 'g')"  # numpy writes no commas.
    as_list = f"CASE WHEN starts_with({column}::VARCHAR, '[') THEN try({listed}::VARCHAR[]) END"
    if kind.endswith("]") and (kind.endswith(("][]", ")[]")) or is_set is False):
        raise InputError(
            f"{table.name}: column {quote(name)} holds {kind}, which is not how its categories are read. Flatten it."
        )
    if is_set is None:
        is_set = kind.endswith("]")
        if kind == "VARCHAR":
            is_joined = table.fetch(f"coalesce(contains({column}, '|'), false)").to_numpy()
            is_list = table.fetch(f"{column} IS NULL OR {as_list} IS NOT NULL").to_numpy()
            is_set = bool(is_joined[is_training].any() or (is_training.any() and is_list[is_training].all()))
    if not is_set:
        return Categories(table.fetch(values.category(table, name)), slice(None), False)
    items = (
        f"{column}::VARCHAR[]" if kind.endswith("]") else f"coalesce({as_list}, string_split({column}::VARCHAR, '|'))"
    )
    item = values.without_zero_fraction("nfc_normalize(trim(item))")
    found = table.db.arrow(
        f"""SELECT row, unnest(CASE WHEN len(items) > 0 THEN items ELSE [NULL] END) AS text FROM (
            SELECT rowid AS row, [{item} FOR item IN {items} IF trim(item) <> ''] AS items FROM {table.sql})"""
    )
    return Categories(found["text"], found["row"].to_numpy(), True)
