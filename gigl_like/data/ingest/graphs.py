"""Numbers the graphs of a graph task, and writes their labels, their features and which nodes each has."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gigl_like.config.errors import InputError
from gigl_like.config.graph_types import ATOM, GRAPHS
from gigl_like.data.features.writer import FeatureColumns, FeatureWriter
from gigl_like.data.ingest.check_molecules import refuse_unread_smiles
from gigl_like.data.ingest.labels import LabelledTable
from gigl_like.data.ingest.molecules import Molecules
from gigl_like.data.ingest.node_index import NodeIndex
from gigl_like.data.ingest.supervision import Supervision
from gigl_like.data.ingest.workspace import Workspace
from gigl_like.data.sources import chemistry
from gigl_like.data.sources.scaffold_split import by_scaffold
from gigl_like.data.store.arrays import NO_SPLIT, TRAIN, save_array, save_table
from gigl_like.data.store.schema import Features
from gigl_like.data.tables.table import Table

_PATH = "dataset_config.graphs"


class GraphBuilder:
    """Attributes:
    counts: What `dataset.json` says of the graphs.
    molecules: If they come from SMILES.
    """

    def __init__(self, work: Workspace, supervision: Supervision) -> None:
        self._work, spec = work, work.config.pb.dataset_config.graphs
        fitted = work.saved.graphs if work.saved else None
        roles = {spec.id: "id", spec.smiles: "smiles"}
        table, roles = supervision.open(_PATH, spec, roles, bool(supervision.root_types), fitted)
        columns = FeatureColumns.choose(work.config, _PATH, spec, table, roles, fitted)
        table.load([*roles, *columns.names] or table.header.names[:1])
        if spec.id:
            self._index = NodeIndex.from_table(table, spec.id, spec.on_duplicate_id)
        else:
            self._index = NodeIndex(work.db, f"SELECT rowid AS id, rowid AS row FROM {table.sql}", "BIGINT", table.name)
        self.counts: dict[str, Any] = {"duplicates_dropped": len(table) - self._index.count}
        rows = self._index.rows()
        kept, bits = np.arange(len(rows)), fitted.computed_dim if fitted else spec.morgan_bits
        self.molecules = self._parse(table, rows, bits) if spec.smiles else None
        if self.molecules:
            kept = np.flatnonzero(self.molecules.is_parsed)
        if supervision.root_types and not len(kept):
            raise InputError(f"{table.name}: there are no graphs. Check that it has rows.")
        rows, folder = rows[kept], work.layout.graphs
        save_table(folder, "ids", pa.table({"id": self._index.ids().take(kept)}))
        save_array(folder, "key", self.molecules.keys() if self.molecules else self._index.hashes())
        supervision.carry.add(_PATH, table, rows, folder)
        self._is_training = np.ones(len(rows), bool)
        if supervision.root_types:
            split = self._split(supervision, table, rows, kept)
            supervision.add(GRAPHS, LabelledTable(table, rows, split, folder), None)
            self._is_training = supervision.is_training(split)
        self._write_features(table, columns, rows, bits)
        table.drop()
        if self.molecules:
            self._write_members(ATOM, self.molecules.graph_of_atom())

    def add_members(self, name: str, table: Table, column: str, row_of_node: np.ndarray) -> None:
        graphs = self._index.find(table, column)
        table.refuse(column, graphs < 0, f"is not in {self._index.origin}", "Add the graph, or remove its nodes.")
        self._write_members(name, graphs[row_of_node])

    def _parse(self, table: Table, rows: np.ndarray, bits: int) -> Molecules:
        work, dataset = self._work, self._work.config.pb.dataset_config
        smiles = table.fetch(f"coalesce({table.column(dataset.graphs.smiles)}::VARCHAR, '')").take(rows)
        with_scaffolds = work.has_supervision and dataset.split.HasField("scaffold")
        molecules = Molecules(smiles, chemistry.Reader(bits, with_scaffolds))
        refuse_unread_smiles(table, dataset.graphs.smiles, rows, smiles, molecules.problems)
        places = np.flatnonzero(~molecules.is_parsed)
        places = places[np.argsort(rows[places])]
        reasons = pa.array([f"The SMILES {problem}." for problem in molecules.problems[places]], pa.string())
        ids = self._index.ids().take(places)
        skipped = pa.table({"id": ids, "row": rows[places], "smiles": smiles.take(places), "reason": reasons})
        save_table(work.layout.graphs, "skipped", skipped)
        save_table(work.layout.graphs, "smiles", pa.table({"smiles": smiles.filter(molecules.is_parsed)}))
        self.counts["unparsed_smiles"] = skipped.select(["row", "smiles"]).to_pylist()
        self.counts["unread_stereo"] = pc.sum(pc.match_substring_regex(smiles, chemistry.UNREAD_STEREO)).as_py() or 0
        return molecules

    def _split(self, supervision: Supervision, table: Table, rows: np.ndarray, kept: np.ndarray) -> np.ndarray:
        """The rows of one molecule go where the first of them goes, unless the user gave each row its split."""
        if not self.molecules:
            return supervision.split(table, rows, self._index, kept, None)
        config, originals = self._work.config, self.molecules.originals()
        given = config.pb.dataset_config.split
        if given.HasField("scaffold"):
            return by_scaffold(config, self.molecules.scaffolds().take(originals), originals, rows)
        if not any(map(given.HasField, ("column", "files", "table"))):
            return supervision.split(table, rows, self._index, kept[originals], None)
        split = supervision.split(table, rows, self._index, kept, None)
        is_trained_on = np.isin(originals, originals[split == TRAIN])
        self.counts["held_out_and_in_training"] = int((is_trained_on & (split != TRAIN) & (split != NO_SPLIT)).sum())
        return split

    def _write_features(self, table: Table, columns: FeatureColumns, rows: np.ndarray, bits: int) -> None:
        work, position, is_training = self._work, np.full(len(table), -1), np.zeros(len(table), bool)
        position[rows], is_training[rows] = np.arange(len(rows)), self._is_training
        writer = FeatureWriter(work.layout.graphs, work.transforms, len(rows), start=work.start_of(GRAPHS))
        work.schema.graphs = writer.write_columns(table, columns, position, is_training, Features(computed_dim=bits))
        if self.molecules and bits:
            self.molecules.write_fingerprints(writer.rest)
        self.counts = {"count": len(rows)} | writer.counts | self.counts

    def _write_members(self, name: str, graph_of: np.ndarray) -> None:
        work, folder = self._work, self._work.layout.nodes[name]
        work.graph_of[name], work.is_in_training_graph[name] = graph_of, self._is_training[graph_of]
        work.schema.graph_size += float(work.is_in_training_graph[name].sum() / max(self._is_training.sum(), 1))
        nodes = np.argsort(graph_of, kind="stable").astype(np.int32)
        indptr = np.concatenate([[0], np.cumsum(np.bincount(graph_of, minlength=len(self._is_training)))])
        place = np.empty_like(nodes)
        place[nodes] = np.arange(len(nodes)) - indptr[graph_of[nodes]]
        for part, array in (("indptr", indptr), ("nodes", nodes), ("place", place)):
            save_array(folder, f"graph_{part}", array)
