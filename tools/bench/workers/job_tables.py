"""What the peers' whole jobs share: reading the tables, and writing the predictions. It has no imports of ours."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
import torch
from scipy import sparse
from torch import Tensor


class Tables(NamedTuple):
    ids: pa.Array
    x: Tensor
    y: Tensor
    train: Tensor  # The numbers of the training nodes.
    indptr: Tensor  # int32, as is `source`. They list each edge both ways, by destination.
    source: Tensor


def read(folder: Path) -> Tables:
    nodes, edges = pq.read_table(folder / "nodes.parquet"), pq.read_table(folder / "edges.parquet")
    ids, count = nodes["id"].combine_chunks(), len(nodes)
    src, dst = (pc.index_in(edges[end], ids).to_numpy() for end in ("src", "dst"))
    del edges
    ends = np.concatenate([src, dst]), np.concatenate([dst, src])
    adjacency = sparse.csr_matrix((np.ones(2 * len(src), bool), ends), (count, count))
    x = torch.tensor(nodes["x"].combine_chunks().flatten().to_numpy()).view(count, -1)
    train = np.flatnonzero(pc.equal(nodes["job_split"], "train").to_numpy())
    rest = (nodes["y"].to_numpy(), train, adjacency.indptr, adjacency.indices)
    return Tables(ids, x, *map(torch.tensor, rest))


def head() -> torch.nn.Module:
    """As our node task's."""
    return torch.nn.Sequential(torch.nn.GELU(), torch.nn.Linear(47, 47))


def write(folder: Path, ids: pa.Array, logits: Tensor) -> None:
    probabilities = pa.FixedSizeListArray.from_arrays(logits.softmax(dim=1).numpy().ravel(), logits.shape[1])
    table = pa.table({"id": ids, "prediction": logits.argmax(dim=1).numpy(), "probabilities": probabilities})
    folder.mkdir(parents=True, exist_ok=True)
    pq.write_table(table, folder / "predictions.parquet", use_dictionary=False, compression="none")
