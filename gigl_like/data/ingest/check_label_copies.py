"""Checks that no second file of an edge task's edges brings their labels in as an input."""

from collections.abc import Mapping, Sequence

from gigl_like.config.errors import quote
from gigl_like.config.graph_types import EdgeType
from gigl_like.data.ingest.edge_rows import EdgeRows
from gigl_like.data.ingest.link_copies import are_timed, is_mirror
from gigl_like.data.ingest.workspace import Workspace
from gigl_like.data.tables.columns import fold


def check_label_copies(
    work: Workspace, tables: Mapping[EdgeType, EdgeRows], labelled_type: EdgeType, labels: Sequence[str]
) -> None:
    """As where `rated_by` repeats `rates`, rating and all. Where both have times, those hide an edge's own copy."""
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
