"""Writes the Python values of a config as YAML. A table in memory becomes a file in the cache."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import yaml

from gigl_like.config.errors import InputError
from gigl_like.runtime.staging import checksum, make_folder, publish, staging


def as_yaml(value: Any, cache: Path) -> str:
    text = yaml.safe_dump(_plain(value, cache), default_flow_style=True, allow_unicode=True, width=float("inf"))
    return text.removesuffix("...\n").strip()


def _plain(value: Any, cache: Path) -> Any:
    if (hasattr(value, "__arrow_c_stream__") and hasattr(value, "columns")) or isinstance(value, pa.RecordBatchReader):
        return str(_save(value, cache))
    if isinstance(value, Mapping):
        return {str(key): _plain(item, cache) for key, item in value.items()}
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, type):
        return f"{value.__module__}.{value.__qualname__}"
    if value is None or type(value) in (str, int, float, bool):
        return value
    if isinstance(value, os.PathLike) or hasattr(value, "isoformat"):
        return str(value)
    if isinstance(value, list | tuple | range) or hasattr(value, "to_list"):
        return [_plain(item, cache) for item in value]
    raise InputError(f"a config cannot hold a {type(value).__name__}. Give a table, a class or a plain value.")


def _save(given: Any, cache: Path) -> Path:
    """Named by its content, so that the same table finds the graph that was prepared from it."""
    make_folder(cache, "shared_config.cache_dir")
    try:
        table = pa.table(given)
    except (pa.ArrowException, ValueError) as error:
        raise InputError(f"a table cannot be read: {error}. Give each column one type and its own name.") from None
    # pandas' unnamed index is no column of the user's.
    table = table.select([name for name in table.column_names if not name.startswith("__index_level_")])
    with staging(cache, "shared_config.cache_dir") as work:
        pq.write_table(table.replace_schema_metadata(), work / "table", store_schema=False)
        digest = checksum(work / "table")
        target = cache / f"{digest[:20]}.parquet"
        if not target.exists() or checksum(target) != digest:
            publish(work / "table", target)
    return target
