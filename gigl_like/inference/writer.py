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

from gigl_like.config.graph_types import GRAPHS, EdgeType, RootType
from gigl_like.data.store.graph import Graph
from gigl_like.sampling.loaders.source import BatchSource

_ROW_GROUP_BYTES = 32 << 20


def original_ids(graph: Graph, name: str, nodes: np.ndarray) -> pa.ChunkedArray:
    ids = (graph.nodes[name] if graph.graphs is None or name != GRAPHS else graph.graphs).ids.take(nodes)
    return ids.cast(pa.string()) if pa.types.is_large_string(ids.type) else ids


def end_columns(graph: Graph, kind: EdgeType, src: np.ndarray, dst: np.ndarray) -> dict[str, Any]:
    """Several predicted edge types share a file. They are then named, and ids of differing types become text."""
    kinds, found = [*graph.links, *graph.labelled_edges], {}
    for end, nodes in (("src", src), ("dst", dst)):
        ids = original_ids(graph, getattr(kind, end), nodes)
        found[end] = (
            ids.cast(pa.string()) if len({graph.nodes[getattr(each, end)].ids.type for each in kinds}) > 1 else ids
        )
    names = ("src_node_type", "relation", "dst_node_type") if len(kinds) > 1 else ()
    return found | {name: pa.repeat(value, len(src)) for name, value in zip(names, kind)}


def root_columns(source: BatchSource, kind: RootType, rows: np.ndarray, results: Mapping[str, Any]) -> dict[str, Any]:
    """A spec's results, between the columns that say whose they are."""
    graph, times, after = source.data.graph, None, {}
    if isinstance(kind, EdgeType):
        edges = graph.labelled_edges[kind]
        pairs, after = edges.pairs[rows], {"row": edges.row[rows]}
        found, times = end_columns(graph, kind, pairs.src, pairs.dst), pairs.time
    elif kind == GRAPHS:
        found = {"id": original_ids(graph, kind, rows)}
    else:
        nodes, times = source.locate(kind, rows)
        found = {"id": original_ids(graph, kind, nodes)}
        if (is_new := graph.nodes[kind].is_new) is not None:
            after = {"is_new": is_new[nodes]}
    if times is not None and source.as_of is None:
        found["time"] = pa.array(times, pa.timestamp("us", "UTC"))
    for column, values in results.items():
        if len(values) != len(rows):
            raise ValueError(f"infer_batch gave {len(values)} rows of {column} for {len(rows)} roots")
    return found | dict(results) | after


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
