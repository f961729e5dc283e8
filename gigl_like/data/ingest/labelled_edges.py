"""Writes the examples of an edge task. The edges all stay in the graph: it is their labels that are held out."""

from collections.abc import Sequence

import numpy as np

from gigl_like.config.errors import quote
from gigl_like.config.graph_types import EdgeType
from gigl_like.data.ingest.edge_rows import EdgeTables
from gigl_like.data.ingest.labels import LabelledTable
from gigl_like.data.ingest.link_copies import are_timed, is_mirror
from gigl_like.data.ingest.supervision import Supervision
from gigl_like.data.ingest.workspace import Workspace
from gigl_like.data.store.arrays import NO_SPLIT, save_array
from gigl_like.data.tables.columns import fold


def write_labelled_edges(work: Workspace, supervision: Supervision, tables: EdgeTables, edge_type: EdgeType) -> None:
    """An edge with no time of its own is predicted as of the later of its nodes, if they have times."""
    if work.has_supervision:
        _refuse_label_copies(work, tables, edge_type, supervision.names)
    rows, folder = tables[edge_type], work.layout.labelled_edges[edge_type]
    pairs, time = rows.pairs, rows.example_times(work)
    order = np.lexsort([key for key in (rows.extras.get("tie"), pairs.keys, time) if key is not None])
    of_table = np.flatnonzero(rows.is_kept)
    folder.parent.mkdir(exist_ok=True)
    for name, array in (("src", pairs.src), ("dst", pairs.dst), ("time", time), ("row", of_table)):
        if array is not None:
            save_array(folder, name, array[order])
    supervision.carry.add(f"dataset_config.edges.{list(tables).index(edge_type)}", rows.table, of_table[order], folder)
    if edge_type in supervision.root_types:
        split = rows.split(work)
        if not work.config.other_tasks:
            rows.known_in = np.maximum(rows.known_in, split)
        else:  # As an example, an edge would show that it exists, and another task may be asked just that.
            split = np.where(rows.is_held_out & (split != NO_SPLIT), np.maximum(split, rows.known_in), split)
        labelled = LabelledTable(rows.table, of_table[order], split[order], folder)
        supervision.add(edge_type, labelled, None if time is None else time[order])


def _refuse_label_copies(work: Workspace, tables: EdgeTables, labelled_type: EdgeType, labels: Sequence[str]) -> None:
    """No second file of the edges may bring their labels in, as where `rated_by` repeats `rates`, rating and all.

    Where both have times, those hide an edge's own copy.
    """
    examples, label_names = tables[labelled_type], set(map(fold, labels))
    for number, rows in enumerate(tables.values()):
        copies = [name for name in (*rows.features.names, rows.spec.weight) if fold(name) in label_names]
        if not copies or rows is examples or are_timed(rows, examples):
            continue
        if is_mirror(rows, examples, examples.split(work)):
            raise work.config.error(
                f"dataset_config.edges.{number}",
                f"{rows.edge_type} repeats the pairs of {labelled_type} and reads {quote(copies[0])}, the label, so "
                "each edge would see its own answer. Remove that input, or set mirrors_targets: false if it is another "
                "value that is known beforehand.",
            )
