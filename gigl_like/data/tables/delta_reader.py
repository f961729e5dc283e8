"""Reads a Delta table, as a program of its own. A process that has used `deltalake` cannot use it again after a fork.

With the table's uri, it prints the latest version. With a version and a file too, it writes that version's rows there.
"""

import hashlib
import json
import posixpath
import sys

import pyarrow as pa
import pyarrow.parquet as pq
from deltalake import DeltaTable, QueryBuilder


def print_latest(uri: str) -> None:
    table = DeltaTable(uri)
    # Two copies of a table may reach one version number by different changes. Their files' names then differ.
    identity = [table.metadata().id, table.version(), sorted(map(posixpath.basename, table.file_uris()))]
    print(table.version(), hashlib.sha256(json.dumps(identity).encode()).hexdigest()[:20])


def write_rows(uri: str, version: str, file: str) -> None:
    """Of the library's two readers, only this one applies deletion vectors and renamed columns."""
    query = QueryBuilder().register("rows", DeltaTable(uri, int(version))).execute('SELECT * FROM "rows"')
    batches = pa.RecordBatchReader.from_stream(query)
    with pq.ParquetWriter(file, batches.schema, store_schema=False) as writer:
        for batch in batches:
            writer.write_batch(batch)


if __name__ == "__main__":
    try:
        if len(sys.argv) == 2:
            print_latest(sys.argv[1])
        else:
            write_rows(*sys.argv[1:])
    except Exception as error:  # Each storage has errors of its own.
        sys.exit(str(error))
