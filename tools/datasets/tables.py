"""Builds and writes the tables. A `split` column holds train, val, test, or nothing."""

import csv
import gzip
import io
import os
from collections.abc import Iterable, Mapping
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

# Tables, or bytes to keep as they are, by path within the data folder.
Files = dict[str, pa.Table | bytes]


def read_pairs(file: Path, first: str = "src", second: str = "dst", delimiter: str | None = None) -> pa.Table:
    """A text file with two whole numbers on each line, and no header."""
    return pair_table(np.loadtxt(file, np.int64, delimiter=delimiter, ndmin=2), first, second)


def pair_table(pairs: np.ndarray, first: str = "src", second: str = "dst") -> pa.Table:
    """`pairs` is [rows, 2]."""
    return pa.table({first: pairs[:, 0], second: pairs[:, 1]})


def vector_column(matrix: np.ndarray) -> pa.Array:
    return pa.array(list(np.asarray(matrix, np.float32)), pa.list_(pa.float32()))


def split_column(count: int, members: Mapping[str, Iterable[int]]) -> pa.Array:
    """`members` gives the row numbers of each split."""
    split_of = {int(row): split for split, rows in members.items() for row in rows}
    return pa.array([split_of.get(row) for row in range(count)], pa.string())


def write_files(folder: Path, files: Files) -> None:
    """Each name's suffixes choose its format: `.parquet` or CSV, and `.gz` to compress."""
    for name, content in files.items():
        if isinstance(content, bytes):
            encoded = content
        elif name.endswith(".parquet"):
            encoded = _as_parquet(content)
        else:
            encoded = _as_csv(content)
        write_atomically(folder / name, gzip.compress(encoded, 6, mtime=0) if name.endswith(".gz") else encoded)


def write_atomically(file: Path, content: bytes) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    partial = file.with_name(f".{file.name}.{os.getpid()}.partial")
    try:
        partial.write_bytes(content)
        partial.replace(file)
    finally:
        partial.unlink(missing_ok=True)


def _as_parquet(table: pa.Table) -> bytes:
    stream = io.BytesIO()
    pq.write_table(table, stream, compression="zstd")
    return stream.getvalue()


def _as_csv(table: pa.Table) -> bytes:
    stream = io.StringIO()
    writer = csv.writer(stream, lineterminator="\n")  # Arrow's own writer quotes every text.
    writer.writerow(table.column_names)
    writer.writerows(zip(*table.to_pydict().values()))
    return stream.getvalue().encode()
