"""Writes the result of a query as Parquet."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from gigl_like.data.tables.database import Database

_ROW_GROUP = 1 << 17


def write_parquet(
    db: Database, file: Path, columns: Mapping[str, str], source: str, parameters: Mapping[str, Any] | None = None
) -> int:
    """`columns` has SQL by name, and `source` follows FROM. It must order the rows, since checkpoints go by the bytes.

    Returns the number of rows.
    """
    selected = ", ".join(f"{sql} AS c{number}" for number, sql in enumerate(columns.values()))
    reader = db.connection.sql(f"SELECT {selected} FROM {source}", params=parameters).to_arrow_reader(_ROW_GROUP)
    schema, count = pa.schema(zip(columns, reader.schema.types)), 0
    with file.open("wb") as out, pq.ParquetWriter(out, schema) as writer:
        for batch in reader:
            writer.write_batch(batch.rename_columns(list(columns)))
            count += len(batch)
    return count
