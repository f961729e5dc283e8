"""Makes a config's tables, task and split from a graph or a data set."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, cast

import numpy as np
import pyarrow as pa
from torch.utils.data import Dataset

from gigl_like.config.errors import InputError
from gigl_like.config.graph_types import EDGE_TYPE_FIELDS, GRAPH_TASK, NODE_TASK
from gigl_like.data.sources.pyg import stores as pyg
from gigl_like.data.sources.pyg.columns import Columns
from gigl_like.data.sources.pyg.directions import Edges, arrange
from gigl_like.data.sources.pyg.joining import has_label_for_each_node, join


class Conversion:
    """`place` gives what stands as a table's `uri`. With `keeps_edges`, they stay exactly as they are listed.

    Attributes:
        config: The fields of a config.
        notes: Sentences that name whatever is not in the tables as it was given.
        has_edges_as_listed: Whether no reverse was added or merged.
    """

    def __init__(self, source: Any, place: Callable[[pa.Table], Any], keeps_edges: bool = False) -> None:
        self._source, self._place, self._stores = source, place, _read(source)
        self._indices = source.get_idx_split() if hasattr(source, "get_idx_split") else {}
        self._dataset: dict[str, Any] = {"nodes": {}, "edges": []}
        self.config: dict[str, Any] = {"dataset_config": self._dataset}
        self.notes: list[str] = []
        has_node_labels = any("y" in store.attributes for store in self._stores.nodes.values())
        has_graph_labels = "y" in self._stores.graphs.attributes
        self._is_graph_task = bool(self._stores.graph_of) and (has_graph_labels or not has_node_labels)
        for name, store in self._stores.nodes.items():
            self._add_nodes(name, store)
        self._add_edges(keeps_edges)
        if self._is_graph_task:
            self._add_graphs()
        if hasattr(source, "get_edge_split"):
            self.notes.append("get_edge_split() is not read, and nor are the held-out edges that it gives.")
        if unread := self._stores.unread():
            self.notes.append(
                f"These attributes are not read: {'; '.join(unread)}. "
                "To make one an input, put it in x, edge_attr or graph_attr."
            )

    def _add_nodes(self, name: str, store: pyg.Store) -> None:
        columns = Columns(store, self.notes)
        columns.add_inputs(pyg.NODE_INPUTS)
        columns.add_time(pyg.NODE_TIMES, self._is_graph_task)
        columns.arrays["id"] = np.arange(store.count)
        if self._is_graph_task:
            columns.arrays["graph"], columns.fields["graph_id"] = self._stores.graph_of[name].numpy(), "graph"
        elif "y" in store.attributes:
            if not has_label_for_each_node(store):
                raise InputError(
                    f"y has no row for each of the {store.title}. For a graph task, give a list of graphs. "
                    "For labels of edges, name it edge_label."
                )
            self._supervise(columns, self._node_masks(name, store))
            tasks = self.config.setdefault("task_metadata", {})
            task = tasks.setdefault(NODE_TASK, {"labels": columns.labels, "supervision_node_types": []})
            if task["labels"] == columns.labels:
                task["supervision_node_types"].append(name)
            else:
                self.notes.append(f"y of the {store.title} is not predicted, since another type's has another width.")
        self._dataset["nodes"][name] = columns.fields | {"uri": self._place(pa.table(columns.arrays))}

    def _add_edges(self, keeps_edges: bool) -> None:
        listed = {edge_type: self._edges(store) for edge_type, store in self._stores.edges.items()}
        tables, is_directed = (listed, True) if keeps_edges else arrange(listed)
        for edge_type, edges in tables.items():
            type_fields = dict(zip(EDGE_TYPE_FIELDS, edge_type))
            self._dataset["edges"].append(type_fields | edges.fields | {"uri": self._place(edges.table)})
            if "split" in edges.answers:
                self._dataset["split"] = {"column": "split"}
        self.config["shared_config"] = {"is_graph_directed": is_directed}
        merged = [str(key) for key in listed if key not in tables or len(tables[key].table) < len(listed[key].table)]
        if merged:
            self.notes.append(
                f"The edges {', '.join(merged)} are listed both ways, and are kept once, for an undirected graph."
            )
        within_a_type = [str(key) for key, edges in tables.items() if key.src == key.dst and len(edges.table)]
        if not is_directed and (one_way := [name for name in within_a_type if name not in merged]):
            remedy = "list their reverses as another edge type" if merged else "set shared_config.is_graph_directed"
            self.notes.append(
                f"The edges {', '.join(one_way)} are listed one way, and are read as undirected. "
                f"If their direction matters, {remedy}."
            )
        self.has_edges_as_listed = not merged and len(tables) == len(listed)

    def _edges(self, store: pyg.Store) -> Edges:
        columns = Columns(store, self.notes)
        columns.add_inputs(pyg.EDGE_INPUTS)
        columns.add_time(pyg.EDGE_TIMES, self._is_graph_task)
        columns.add_weight()
        columns.arrays |= dict(zip(("src", "dst"), store.attributes.pop("edge_index").T.numpy()))
        inputs = set(columns.arrays)
        if not self._stores.graph_of:
            if "y" in store.attributes:
                columns.add_labels("y")
            elif "edge_label_index" not in store.attributes:  # With that, the labels are of other pairs.
                columns.add_labels("edge_label")
            if "task_metadata" not in self.config:  # A config has one split, and labelled nodes come first.
                columns.add_split({})
        if columns.labels:
            self.notes.append(
                f"The {store.title} have the labels {', '.join(columns.labels)}. To predict them, name them under "
                "task_metadata.link_based_task_metadata.labels."
            )
        return Edges(pa.table(columns.arrays), columns.fields, [name for name in columns.arrays if name not in inputs])

    def _add_graphs(self) -> None:
        columns = Columns(self._stores.graphs, self.notes)
        columns.add_inputs(pyg.GRAPH_INPUTS)
        columns.arrays["id"] = np.arange(columns.store.count)
        if "y" in columns.store.attributes:
            self._supervise(columns, self._graph_masks())
        self._dataset["graphs"] = columns.fields | {"uri": self._place(pa.table(columns.arrays)), "id": "id"}
        self.config["task_metadata"] = {GRAPH_TASK: {"labels": columns.labels}}

    def _supervise(self, columns: Columns, masks: Mapping[str, np.ndarray]) -> None:
        columns.add_split(masks)
        columns.add_labels("y")
        if "split" in columns.arrays:
            self._dataset["split"] = {"column": "split"}

    def _node_masks(self, name: str, store: pyg.Store) -> dict[str, np.ndarray]:
        if self._stores.graph_of:
            return {split: mask[self._stores.graph_of[name].numpy()] for split, mask in self._graph_masks().items()}
        masks = {}
        for split, indices in self._split_indices().items():
            own = indices.get(name, []) if isinstance(indices, Mapping) else indices
            masks[split] = store.members(f"{split}_idx", own).numpy()
        return masks

    def _graph_masks(self) -> dict[str, np.ndarray]:
        """A data set that was sliced or shuffled still gives the indices of the whole one."""
        is_pyg_dataset = callable(getattr(self._source, "indices", None))
        numbers = self._source.indices() if is_pyg_dataset else range(self._stores.graphs.count)
        return {split: np.isin(numbers, indices) for split, indices in self._split_indices().items()}

    def _split_indices(self) -> dict[str, Any]:
        words = {word: split for split, words in pyg.SPLIT_WORDS.items() for word in words}
        return {words[word]: indices for word, indices in self._indices.items() if word in words}


def _read(source: Any) -> pyg.Stores:
    from torch_geometric.data.data import BaseData

    if isinstance(source, BaseData) or not isinstance(source, Iterable | Dataset):
        return pyg.read_graph(source)
    graphs = [pyg.read_graph(graph) for graph in cast(Iterable[Any], source)]
    if not graphs:
        raise InputError("the data set has no graphs.")
    labelled = [store for store in graphs[0].nodes.values() if "y" in store.attributes]
    has_graph_labels = "y" in graphs[0].graphs.attributes or not all(map(has_label_for_each_node, labelled))
    return join(graphs) if len(graphs) > 1 or has_graph_labels else graphs[0]
