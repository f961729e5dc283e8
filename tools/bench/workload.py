"""The benchmark's graph: synthetic, with power-law degrees (Chung-Lu), as Parquet and, for the peers, as arrays."""

import sys
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from scipy import sparse

FEATURES, CLASSES, MEAN_DEGREE = 100, 47, 50
YEAR = 365 * 86_400


def ensure_graph(folder: Path, count: int) -> None:
    """`count` nodes. The edge table lists each edge once, and the arrays list it both ways."""
    recipe, marker = Path(__file__).read_text(), folder / "recipe.txt"
    if marker.exists() and marker.read_text() == recipe:
        return
    folder.mkdir(parents=True, exist_ok=True)
    random, wanted = np.random.default_rng(0), count * MEAN_DEGREE // 2
    chance = (np.arange(count) + 30.0) ** (-2 / 3)
    shuffled, drawn = random.permutation(count), int(wanted * 1.2)
    a, b = (random.permutation(np.repeat(shuffled, random.multinomial(drawn, chance / chance.sum()))) for _ in range(2))
    pairs = np.sort((np.minimum(a, b) * count + np.maximum(a, b))[a != b])
    pairs = random.permutation(pairs[np.r_[True, np.diff(pairs) > 0]])[:wanted]
    src, dst = np.divmod(pairs, count)
    into, source = np.divmod(np.sort(np.concatenate([pairs, dst * count + src])), count)
    indptr = np.r_[0, np.bincount(into, minlength=count).cumsum()]
    x = random.standard_normal((count, FEATURES), np.float32)
    y = _labels(x, indptr, source)
    split = random.choice(["train", "val", "test"], count, p=[0.98, 0.01, 0.01])
    job_split = pa.array(split, mask=(split == "train") & (np.arange(count) % 5 > 0))
    vectors = pa.FixedSizeListArray.from_arrays(x.ravel(), FEATURES).cast(pa.list_(pa.float32()))
    nodes = pa.table({"id": np.arange(count), "x": vectors, "y": y, "split": split, "job_split": job_split})
    pq.write_table(nodes, folder / "nodes.parquet", row_group_size=1 << 16)
    pq.write_table(pa.table({"src": src, "dst": dst}), folder / "edges.parquet")
    for name, array in {"indptr": indptr, "source": source.astype(np.int32), "x": x, "y": y}.items():
        np.save(folder / f"{name}.npy", array)
    for side, name in enumerate(("even", "odd")):  # The same graph with two node types.
        pq.write_table(nodes.take(np.arange(side, count, 2)), folder / f"{name}.parquet", row_group_size=1 << 16)
    a, b = np.where(src % 2 <= dst % 2, (src, dst), (dst, src))
    for odd_ends, name in enumerate(("even-even", "even-odd", "odd-odd")):
        pq.write_table(pa.table({"src": a, "dst": b}).filter(a % 2 + b % 2 == odd_ends), folder / f"{name}.parquet")
    _write_times(folder, count, src, dst, random)
    marker.write_text(recipe)


def _labels(x: np.ndarray, indptr: np.ndarray, source: np.ndarray) -> np.ndarray:
    """Each class has one of a node's own features and one of its neighbours' means. The largest sum wins."""
    adjacency = sparse.csr_array((np.ones(len(source), np.float32), source, indptr), (len(x), len(x)))
    means = adjacency @ x[:, CLASSES : 2 * CLASSES] / np.diff(indptr).clip(min=1)[:, None]
    return (x[:, :CLASSES] + 3 * means).argmax(axis=1)


def _write_times(folder: Path, count: int, src: np.ndarray, dst: np.ndarray, random: np.random.Generator) -> None:
    """Each edge at a random second of a year, and each node labelled at one."""
    time, at = random.integers(YEAR, size=len(src)), random.integers(YEAR, size=count)
    pq.write_table(pa.table({"src": src, "dst": dst, "time": time}), folder / "events.parquet")
    pq.write_table(pa.table({"id": np.arange(count), "time": at, "y": at % CLASSES}), folder / "labels.parquet")
    order = np.argsort(np.concatenate([src * count + dst, dst * count + src]))  # That of source.npy.
    np.save(folder / "reverse.npy", np.argsort(order)[(order + len(src)) % len(order)].astype(np.int32))
    np.save(folder / "label_time.npy", at)
    np.save(folder / "time.npy", np.tile(time, 2)[order])


if __name__ == "__main__":
    ensure_graph(Path(sys.argv[1]), int(sys.argv[2]))
