"""Papers with their authors, subjects and references, as HeCo split them. Ids start at 0 in each node type."""

import numpy as np
import pyarrow as pa
import scipy.sparse

from tools.datasets.downloads import Downloads
from tools.datasets.tables import Files, read_pairs, split_column, vector_column

HECO = "liun-online/HeCo"


def acm(downloads: Downloads) -> Files:
    features = scipy.sparse.load_npz(downloads.get(HECO, "data/acm/p_feat.npz")).toarray()
    papers = _papers(downloads, "acm", {"split": 20, "split_40": 40, "split_60": 60})
    files: Files = {"acm/paper.parquet": papers.add_column(1, "features", vector_column(features))}
    for node_type in ("author", "subject"):
        edges = _edges(downloads, "acm", node_type)
        files[f"acm/paper_{node_type}.csv"] = edges
        files[f"acm/{node_type}.csv"] = pa.table({"id": np.unique(edges[f"{node_type}_id"])})
    return files


def aminer(downloads: Downloads) -> Files:
    return {
        "aminer/paper.csv": _papers(downloads, "aminer", {"split": 20}),
        "aminer/paper_author.csv.gz": _edges(downloads, "aminer", "author"),
        "aminer/paper_reference.csv.gz": _edges(downloads, "aminer", "reference"),
    }


def _papers(downloads: Downloads, name: str, splits: dict[str, int]) -> pa.Table:
    """`splits` gives each split column its number of training labels for each class."""

    def read(stem: str) -> np.ndarray:
        return np.load(downloads.get(HECO, f"data/{name}/{stem}.npy"), allow_pickle=False).astype(np.int64)

    labels = read("labels")
    columns = {"id": np.arange(len(labels)), "label": labels}
    for column, size in splits.items():
        members = {split: read(f"{split}_{size}") for split in ("train", "val", "test")}
        columns[column] = split_column(len(labels), members)
    return pa.table(columns)


def _edges(downloads: Downloads, name: str, node_type: str) -> pa.Table:
    """HeCo names a file by the initials of its two node types."""
    return read_pairs(downloads.get(HECO, f"data/{name}/p{node_type[0]}.txt"), "paper_id", f"{node_type}_id")
