"""Reads Parquet through Arrow, so that neither a path nor a column name reaches SQL."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq

from gigl_like._config.errors import InputError, quote
from gigl_like._ingest.columns import MAX_VECTOR, Header
from gigl_like._ingest.files import File


class ParquetPart:
    def __init__(self, file: File) -> None:
        self.file = file
        with file.binary() as stream:
            parquet = pq.ParquetFile(stream, coerce_int96_timestamp_unit="us")
            self._schema, self.is_empty = parquet.schema_arrow, not parquet.metadata.num_rows
        self.header = Header(self._schema.names, file.name)

    def type_of(self, name: str) -> pa.DataType:
        return _plain(self._schema.field(self.header.index(name)).type)

    def insert(self, db: duckdb.DuckDBPyConnection, table: str, names: Sequence[str], scratch: Path) -> None:
        values_in_row = sum(256 if pa.types.is_nested(self.type_of(name)) else 1 for name in names)
        for columns in self.batches(names, max(1024, (1 << 22) // values_in_row)):
            db.from_arrow(pa.table({f"c{index}": each for index, each in enumerate(columns)})).insert_into(table)

    def batches(self, names: Sequence[str], size: int) -> Iterator[list[pa.Array]]:
        own = [self.header.resolve(name) for name in names]
        with self.file.binary() as stream:
            parquet = pq.ParquetFile(stream, buffer_size=1 << 20, pre_buffer=False, coerce_int96_timestamp_unit="us")
            self._refuse_long_lists(parquet, [name for name in own if pa.types.is_nested(self.type_of(name))])
            for batch in parquet.iter_batches(size, columns=list(dict.fromkeys(own))):
                yield [batch[name].cast(self.type_of(name)) for name in own]

    def place(self, row: int) -> str:
        return f"{self.file.name}, row {row + 1}"

    def _refuse_long_lists(self, parquet: pq.ParquetFile, names: Sequence[str]) -> None:
        """From the footer alone, since a few bytes can stand for more values than the memory holds."""
        metadata = parquet.metadata
        for leaf, path in enumerate(parquet.reader.column_paths if names else ()):
            groups = map(metadata.row_group, range(metadata.num_row_groups)) if path[0] in names else ()
            if any(group.column(leaf).num_values > MAX_VECTOR * group.num_rows for group in groups):
                raise InputError(
                    f"{self.file.name}: the lists in column {quote(path[0])} are longer than the limit of "
                    f"{MAX_VECTOR:,} values. Shorten them."
                )


def common_type(parts: Sequence[ParquetPart], name: str) -> pa.DataType:
    """The type that holds a column of every part."""
    found = pa.schema({"c": pa.null()})
    for part in parts:
        try:
            found = pa.unify_schemas([found, pa.schema({"c": part.type_of(name)})], promote_options="permissive")
        except pa.ArrowException:
            raise InputError(
                f"{part.file.name}: column {quote(name)} is {part.type_of(name)}, but {found.types[0]} in earlier "
                "parts. Write every part with one type."
            ) from None
    return pa.string() if pa.types.is_null(found.types[0]) else found.types[0]


def _plain(kind: pa.DataType) -> pa.DataType:
    """Without the distinctions that are about storage alone, or that DuckDB lacks."""
    if pa.types.is_dictionary(kind):
        return _plain(kind.value_type)
    if pa.types.is_list(kind) or pa.types.is_large_list(kind) or pa.types.is_fixed_size_list(kind):
        return pa.list_(_plain(kind.value_type))
    return pa.float32() if pa.types.is_float16(kind) else kind
