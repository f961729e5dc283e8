"""Writes the examples of an edge task. The edges all stay in the graph: it is their labels that are held out."""

import numpy as np

from gigl_like.data.ingest.edge_rows import EdgeRows
from gigl_like.data.ingest.labels import LabelledTable
from gigl_like.data.ingest.supervision import Supervision
from gigl_like.data.ingest.workspace import Workspace
from gigl_like.data.store.arrays import save_array


def write_labelled_edges(work: Workspace, supervision: Supervision, rows: EdgeRows) -> None:
    """An edge with no time of its own is predicted as of the later of its nodes, if they have times."""
    pairs, folder = rows.pairs, work.layout.labelled_edges[rows.edge_type]
    time = rows.example_times(work)
    order = np.lexsort([key for key in (rows.extras.get("tie"), pairs.keys, time) if key is not None])
    of_table = np.flatnonzero(rows.is_kept)
    folder.parent.mkdir(exist_ok=True)
    for name, array in (("src", pairs.src), ("dst", pairs.dst), ("time", time), ("row", of_table)):
        if array is not None:
            save_array(folder, name, array[order])
    if rows.edge_type in supervision.root_types:
        split = rows.split(work)
        rows.known_in = np.maximum(rows.known_in, split)
        supervision.add(rows.edge_type, LabelledTable(rows.table, of_table[order], split[order], folder))
