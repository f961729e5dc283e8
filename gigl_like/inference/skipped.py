"""Lists, among the results, the rows of a table of molecules that have none."""

from pathlib import Path

from gigl_like.data.store.arrays import map_table
from gigl_like.data.store.graph import Graph
from gigl_like.inference.writer import PartWriter


def write_skipped(graph: Graph, results: Path) -> None:
    if not graph.statistics().get("graphs", {}).get("unparsed_smiles"):
        return
    skipped = map_table(graph.folder / "graphs", "skipped")
    with PartWriter(results / "skipped_graphs", 0, {}) as writer:
        writer.write(dict(zip(skipped.column_names, skipped.columns)))
