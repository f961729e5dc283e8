"""Labels of whole graphs, such as molecules. An example is a row of the table of graphs."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from gigl_like.config.graph_types import GRAPHS, RootType
from gigl_like.data.store.arrays import map_table
from gigl_like.data.store.graph import Nodes
from gigl_like.inference.writer import PartWriter, original_ids
from gigl_like.runtime import terminal
from gigl_like.sampling.batch.batch import ExactEmbeddings
from gigl_like.sampling.batch.graph_batch import GraphBatch
from gigl_like.sampling.loaders.source import BatchSource, LabelKind
from gigl_like.sampling.whole_graphs import whole_graphs
from gigl_like.targets.defaults import fill, fill_hops, fill_length
from gigl_like.targets.example_hashes import hash_columns, told_apart
from gigl_like.targets.labelled import Anchors, LabelTarget
from gigl_like.targets.model import Model, Predictions
from gigl_like.targets.record import Record
from gigl_like.targets.target import Ends, Listed


class GraphTarget(LabelTarget):
    name, folder_name = "graph", "graphs"
    reads_whole_graphs = True

    @property
    def root_types(self) -> set[RootType]:
        return {GRAPHS}

    @property
    def _graphs(self) -> Nodes:
        assert self.graph.graphs is not None
        return self.graph.graphs

    def choose_settings(self) -> tuple[float, float]:
        model, sampling = self.config.pb.model_config, self.config.pb.dataset_config.sampling
        examples = self.graph.split_size("train")
        if not model.conv.name:
            has_features = any(edges.columns or edges.computed_dim for edges in self.graph.schema.edges.values())
            model.conv.name = "gine" if has_features else "gin"
            terminal.say(f"Conv: {model.conv.name}, since its sums count substructures")
        fill(model, hidden_dim=128, dropout=0.1, norm="layer", residual=True)
        model.readout[:] = list(dict.fromkeys(model.readout)) or ["mean", "sum"]
        if set(sampling.num_neighbors) - {-1} or sampling.by_edge_type:
            terminal.tip("graphs are read whole. Of the fan-outs, only their number counts: it is that of the layers.")
        fill_hops(self.config, [-1] * 3)
        fill(self.config.pb.trainer_config, batch_size=32 if examples < 10_000 else 128)
        fill_length(self.config, examples, steps=8000, patience=2500, least_epochs=10)
        return 0.001, 0.01

    def row_hashes(self, root_type: RootType) -> np.ndarray:
        return told_apart(hash_columns(GRAPHS, self._graphs.key))

    def entity_keys(self, source: BatchSource, root_type: RootType, rows: np.ndarray) -> np.ndarray:
        return self._graphs.key[rows]

    def batch(
        self,
        source: BatchSource,
        root_type: RootType,
        rows: np.ndarray,
        label_kind: LabelKind | None,
        seed: int,
        disjoint: bool,
        exact: ExactEmbeddings,
    ) -> GraphBatch:
        labels = source.labels(GRAPHS, rows, label_kind)
        return GraphBatch(source.data, rows, labels, seed, *whole_graphs(self.graph, rows, source.fanouts.num_hops))

    def anchors(self, source: BatchSource, root_type: RootType, rows: np.ndarray) -> Anchors:
        return Anchors({}, None, self.graph.own_attributes(GRAPHS, rows))

    def in_fixed_order(self, root_type: RootType, rows: np.ndarray) -> np.ndarray:
        labels = self.graph.labels[GRAPHS]
        return rows[np.lexsort([*labels.numbers[rows].T, *labels.classes[rows].T, self._graphs.key[rows]])]

    def ends(self, record: Record) -> dict[str, Ends]:
        return {}

    def entities(self, node_types: Iterable[str]) -> dict[str, Nodes]:
        return {GRAPHS: self._graphs}

    def write_results(self, model: Model, source: BatchSource, folder: Path, listed: Listed) -> str:
        if source.ranks.is_first and self.graph.statistics()["graphs"].get("unparsed_smiles"):
            skipped = map_table(self.graph.layout.graphs, "skipped")
            with PartWriter(folder / "skipped_graphs", 0, {}) as writer:
                writer.write(dict(zip(skipped.column_names, skipped.columns)))
        return self._write_entities(model, source, folder, listed, self.folder_name)

    def _folder_of(self, folder: Path, root_type: RootType) -> Path:
        return folder

    def _with_ids(self, source: BatchSource, part: Predictions, columns: dict[str, Any]) -> dict[str, Any]:
        return {"id": original_ids(self._graphs, part.rows)} | columns
