"""Copies the embeddings in a folder of Parquet parts into the plainer forms that other tools read."""

import csv
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow.parquet as pq

from gigl_like.data.store.arrays import create_array


def export_embeddings(results: Path, formats: Sequence[str]) -> None:
    """Those of `results/nodes/TYPE` go to `results/FORMAT/nodes/TYPE`, so that the Parquet folders stay pure."""
    if not formats:
        return
    for folder in sorted({part.parent for part in results.rglob("part-*.parquet")}):
        parts = sorted(folder.glob("part-*.parquet"))
        if {"id", "embedding"} <= set(pq.read_schema(parts[0]).names):
            for name in set(formats):
                (target := results / name / folder.relative_to(results)).mkdir(parents=True)
                (_write_npy if name == "npy" else _write_tsv)(parts, target)


def _write_npy(parts: list[Path], target: Path) -> None:
    count, start, array = sum(pq.read_metadata(part).num_rows for part in parts), 0, None
    with (target / "ids.txt").open("w", encoding="utf-8", newline="") as file:
        for ids, vectors in (batch for part in parts for batch in _batches(part)):
            if array is None:
                array = create_array(target, "embeddings", vectors.dtype, count, vectors.shape[1])
            array[start : (start := start + len(ids))] = vectors
            _writer(file).writerows([node_id] for node_id in ids)


def _write_tsv(parts: list[Path], target: Path) -> None:
    for part in parts:
        with (target / part.with_suffix(".tsv").name).open("w", encoding="utf-8", newline="") as file:
            for ids, vectors in _batches(part):
                _writer(file).writerows([node_id, *row] for node_id, row in zip(ids, vectors.astype(str).tolist()))


def _writer(file: Any) -> Any:
    """An id is quoted only if it holds a tab, a quote or a line break."""
    return csv.writer(file, delimiter="\t", lineterminator="\n")


def _batches(part: Path) -> Iterator[tuple[list[Any], np.ndarray]]:
    for batch in pq.ParquetFile(part).iter_batches(4096, columns=["id", "embedding"]):
        yield batch["id"].to_pylist(), batch["embedding"].flatten(recursive=True).to_numpy().reshape(len(batch), -1)
