"""Writes one rank's results as Parquet."""

import json
from collections.abc import Mapping
from pathlib import Path
from types import TracebackType
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import torch

from gigl_like._store.graph import Graph
from gigl_like._store.schema import UNKNOWN

_ROW_GROUP_BYTES = 32 << 20


def original_ids(graph: Graph, name: str, nodes: np.ndarray) -> pa.ChunkedArray:
    ids = graph.nodes[name].ids.take(nodes)
    return ids.cast(pa.string()) if pa.types.is_large_string(ids.type) else ids


def node_columns(
    graph: Graph, name: str, nodes: np.ndarray, times: np.ndarray | None, results: Mapping[str, Any]
) -> dict[str, Any]:
    """A spec's results, between the columns that say whose they are."""
    found = {"id": original_ids(graph, name, nodes)}
    if times is not None:
        found["time"] = pa.array(times, pa.timestamp("us", "UTC"))
    found |= results
    if graph.schema.nodes[name].identity is not None:
        found["is_new"] = graph.nodes[name].attributes.codes[nodes, 0] == UNKNOWN
    for column, values in found.items():
        if len(values) != len(nodes):
            raise ValueError(f"infer_batch gave {len(values)} rows of {column} for {len(nodes)} roots")
    return found


class PartWriter:
    """The file is made with the first rows, so a rank with none leaves none."""

    def __init__(self, folder: Path, rank: int, metadata: Mapping[str, Any]) -> None:
        self._file = folder / f"part-{rank:05}.parquet"
        self._metadata = {key: json.dumps(value, ensure_ascii=False) for key, value in metadata.items()}
        self._pending: list[pa.Table] = []
        self._pending_bytes = 0
        self._writer: pq.ParquetWriter | None = None

    def __enter__(self) -> "PartWriter":
        return self

    def __exit__(self, kind: type | None, error: BaseException | None, trace: TracebackType | None) -> None:
        if error is None:
            self._flush()
        if self._writer:
            self._writer.close()

    def write(self, columns: Mapping[str, Any]) -> None:
        found = {name: _to_arrow(values) for name, values in columns.items()}
        self._pending.append(pa.table(found, metadata=self._metadata))
        self._pending_bytes += self._pending[-1].nbytes
        if self._pending_bytes > _ROW_GROUP_BYTES:
            self._flush()

    def _flush(self) -> None:
        if self._pending:
            table = pa.concat_tables(self._pending)
            if self._writer is None:
                self._file.parent.mkdir(parents=True, exist_ok=True)
                # Vectors of floats neither repeat nor compress.
                self._writer = pq.ParquetWriter(
                    self._file, table.schema, use_dictionary=["prediction"], compression="none"
                )
            self._writer.write_table(table)
        self._pending, self._pending_bytes = [], 0


def _to_arrow(values: Any) -> pa.Array:
    """A tensor or array of [rows, ...] becomes nested lists. Anything else is what `pyarrow.array` takes."""
    if isinstance(values, pa.Array | pa.ChunkedArray):
        return values
    if isinstance(values, torch.Tensor):
        values = values.detach().cpu()
        values = (values.float() if values.dtype in (torch.bfloat16, torch.float16) else values).numpy()
    if not isinstance(values, np.ndarray) or values.ndim == 1:
        return pa.array(values)
    inner = _to_arrow(values.reshape(len(values) * values.shape[1], *values.shape[2:]))
    return pa.ListArray.from_arrays(np.arange(len(values) + 1, dtype=np.int32) * values.shape[1], inner)
