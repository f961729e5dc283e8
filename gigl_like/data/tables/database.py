"""The DuckDB that tables are loaded into, and the arrays that are kept beside it."""

import itertools
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import duckdb
import numpy as np
import pyarrow as pa

from gigl_like.data.store.arrays import chunks, scratch_array

_SMALL = 1 << 22


def literal(text: str) -> str:
    """Text, quoted for SQL."""
    return "'" + text.replace("'", "''") + "'"


class Database:
    """A private DuckDB that spills into `scratch`, and never uses the network."""

    def __init__(self, scratch: Path) -> None:
        self.scratch = scratch
        settings: dict[str, Any] = {
            "autoinstall_known_extensions": False,
            "autoload_known_extensions": False,
            "python_enable_replacements": False,
            "temp_directory": str(scratch / "spill"),
        }
        self.connection = duckdb.connect(config=settings)
        self.connection.execute(
            "SET enable_progress_bar = false; SET GLOBAL TimeZone = 'UTC'; SET GLOBAL Calendar = 'gregorian'"
        )
        self._numbers = itertools.count()

    def new_name(self) -> str:
        return f"t{next(self._numbers)}"

    def drop_tables(self) -> None:
        names = self.connection.execute("SELECT table_name FROM duckdb_tables()").fetchall()
        self.connection.execute("SELECT 1" + "".join(f"; DROP TABLE {name}" for (name,) in names))

    def array(self, dtype: Any, count: int) -> np.ndarray:
        """Zeros. Many are kept on disk."""
        return scratch_array(self.scratch, dtype, count) if count > _SMALL else np.zeros(count, dtype)

    def computed(self, dtype: Any, count: int, compute: Callable[[slice], np.ndarray]) -> np.ndarray:
        """Such an array, filled a part at a time."""
        array = self.array(dtype, count)
        for part in chunks(count):
            array[part] = compute(part)
        return array

    def kept(self, values: np.ndarray, is_kept: np.ndarray) -> np.ndarray:
        """`values[is_kept]`, as such an array."""
        if (count := int(np.count_nonzero(is_kept))) == len(values):
            return values
        array, start = self.array(values.dtype, count), 0
        for own in (values[part][is_kept[part]] for part in chunks(len(values))):
            array[start : (start := start + len(own))] = own
        return array

    def run(self, sql: str) -> None:
        self.connection.execute(sql)

    def one(self, sql: str) -> Any:
        """The first row."""
        return self.connection.execute(sql).fetchall()[0]

    def arrow(self, sql: str) -> pa.Table:
        return self.connection.sql(sql).to_arrow_table()

    def batches(self, sql: str, size: int = 1 << 20) -> Iterator[pa.RecordBatch]:
        # On a cursor of its own, so that other queries can run between batches.
        with self.connection.cursor() as cursor:
            yield from cursor.sql(sql).to_arrow_reader(size)
