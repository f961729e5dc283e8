"""Copies a database to a folder of Parquet files in the cache. The folder is named by its content."""

import hashlib
import json
from collections.abc import Iterable, Iterator
from dataclasses import asdict
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from gigl_like.config.config import Config
from gigl_like.config.errors import InputError, quote
from gigl_like.data.query.sources import postgres, sqlite_file
from gigl_like.data.query.sources.exports import Export, IsWanted
from gigl_like.data.tables.columns import fold
from gigl_like.runtime import terminal
from gigl_like.runtime.holds import Hold, hold_if_whole, publish_held
from gigl_like.runtime.locks import locked
from gigl_like.runtime.staging import checksums, make_folder, staging

INDEX = "_database.json"  # By table: its file, and its declared keys.
_SQLITE, _DUCKDB = b"SQLite format 3\0", b"DUCK"


def take_snapshot(config: Config) -> None:
    """Sets `snapshot_uri` to the database itself if it is a folder, and otherwise to a copy of it as it is now."""
    database = config.pb.dataset_config.database
    named = {fold(name): table for name, table in database.tables.items()}

    def is_wanted(name: str, is_view: bool) -> bool:
        """A view may sum up all time, so it is read only if the schema names it."""
        return not named[fold(name)].skip if fold(name) in named else not is_view

    if database.uri.startswith(postgres.SCHEMES):
        exports = postgres.export_tables(database.uri, is_wanted)
    elif (file := Path(database.uri.removeprefix("file://"))).is_file():
        exports = _of_file(config, file, is_wanted)
    else:
        config.snapshot_uri = database.uri
        return
    terminal.say(f"Reading the database {database.uri}")
    hold = save_snapshot(exports, Path(config.pb.shared_config.cache_dir, "databases"), database.uri)
    config.snapshot_uri = str(hold.folder)
    config.cache_holds.append(hold)


def _of_file(config: Config, file: Path, is_wanted: IsWanted) -> Iterator[Export]:
    from gigl_like.data.query.sources import duckdb_file  # It imports DuckDB, which a cached run can do without.

    with file.open("rb") as stream:
        start = stream.read(len(_SQLITE))
    if start == _SQLITE:
        return sqlite_file.export_tables(file, is_wanted)
    if start[8:12] == _DUCKDB:
        return duckdb_file.export_tables(file, is_wanted)
    problem = f"{file} is neither a SQLite nor a DuckDB file. For tables in files, name the folder that holds them."
    raise config.error("dataset_config.database.uri", problem)


def save_snapshot(exports: Iterable[Export], cache: Path, source: str) -> Hold:
    make_folder(cache, "shared_config.cache_dir")
    with staging(cache, "shared_config.cache_dir") as work:
        (tables := work / "tables").mkdir()
        index = {}
        for number, export in enumerate(exports):
            file = tables / f"{number}.parquet"
            try:
                with pq.ParquetWriter(file, export.rows.schema.remove_metadata()) as writer:
                    for batch in export.rows:
                        writer.write_batch(batch)
            except pa.ArrowException as error:
                problem = f"table {quote(export.name)} cannot be read: {error}."
                raise InputError(f"{source}: {problem} Correct it, or give the table skip: true.") from None
            index[export.name] = {"file": file.name, **asdict(export.keys)}
        (tables / INDEX).write_text(json.dumps(index), encoding="utf-8")
        folder = cache / hashlib.sha256(json.dumps(checksums(tables), sort_keys=True).encode()).hexdigest()[:20]
        with locked(folder.with_suffix(".lock")):
            return hold_if_whole(folder) or publish_held(tables, folder)
