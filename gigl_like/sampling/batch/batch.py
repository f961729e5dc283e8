"""The batch that a task spec receives."""

from collections.abc import Callable, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa
import torch
from torch import Tensor

from gigl_like.config.graph_types import RootType
from gigl_like.sampling.batch.extras import Carried, blank_carry, carried_columns
from gigl_like.sampling.batch.sample import Sample
from gigl_like.sampling.batch.tensors import GraphTensors

if TYPE_CHECKING:
    from torch_geometric.data import Data, HeteroData

# Every node's embedding by type, for each encoder that was run layer by layer.
ExactEmbeddings = Mapping[torch.nn.Module, Mapping[str, Tensor]]


class Batch:
    """Some nodes of one type, the roots, with their neighbourhoods. Its tensors are on the run's device.

    Attributes:
        root_node_type: The roots' node type.
        labels: [roots], or [roots, labels] with several label columns; None in the inferencer.
            Classes are int64, with -1 where a label is missing. Numbers are float32, with NaN.
    """

    def __init__(
        self,
        data: GraphTensors,
        root_node_type: str,
        roots: Tensor,
        labels: Tensor | None,
        seed: int,
        draw: Callable[[], Sample],
        draw_padded: Callable[[], Sample] | None,
        exact: ExactEmbeddings,
    ) -> None:
        self.root_node_type, self.labels = root_node_type, labels
        self._data, self._roots, self._draw, self._exact = data, roots, draw, exact
        self._seed, self._draw_padded = seed, draw_padded
        # What the loader calls the roots: for a label table, its examples.
        self._root_type: RootType = root_node_type
        self._rows = roots
        self._are_examples = True  # The nodes of a type that has a label table are not.
        # In place of `exact`, for a request: the same roots with all their neighbours, for the encoders that want that.
        self._unsampled: Mapping[torch.nn.Module, Batch] = {}
        self._drawn: Sample | None = None
        self._received: dict[str, np.ndarray] = {}  # Features that came from the partitions.
        self._fetched: dict[str, Tensor] = {}

    def __len__(self) -> int:
        return len(self._rows)

    @cached_property
    def weights(self) -> Tensor | None:
        """float32 [roots]: the task's `weight` column. It is None if there is none, and wherever `labels` is."""
        stored = self._data.graph.labels.get(self._root_type)
        if self.labels is None or stored is None or stored.weights is None:
            return None
        return self._data.send(torch.from_numpy(stored.weights[self._rows.numpy()]))

    @cached_property
    def carry(self) -> Carried:
        """The task's `carry` columns, by name. Numbers are float64 [roots], with NaN where one is missing.

        Any other column is a NumPy array of objects, with None.
        """
        columns = carried_columns(self._carried)
        return {name: self._data.send(own) if isinstance(own, Tensor) else own for name, own in columns.items()}

    @cached_property
    def _carried(self) -> pa.Table:
        stored = self._data.graph.carried.get(self._root_type)
        if stored is None or not self._are_examples:
            return blank_carry(self._data.graph, len(self))
        return stored.take(self._rows.numpy())

    @property
    def root_node_labels(self) -> Tensor | None:
        """GiGL's name for `labels`."""
        return self.labels

    @property
    def root_node_indices(self) -> Tensor:
        """int64 [roots]: the roots' rows among the nodes of their type in `graph`."""
        return torch.arange(len(self), device=self._data.device)

    @property
    def condensed_node_type_to_root_node_indices_map(self) -> dict[int, Tensor]:
        """GiGL's form of `root_node_indices`."""
        return {self._type_number(self.root_node_type): self.root_node_indices}

    def _type_number(self, node_type: str) -> int:
        return list(self._data.graph.schema.nodes).index(node_type)

    @cached_property
    def graph(self) -> "Data | HeteroData":
        """The neighbourhoods as one PyG graph: `Data` for one node type and at most one edge type, else `HeteroData`.

        Nodes have `x`, which is a column of ones for a type with no features. Edges have `edge_index`, and
        `edge_attr` and `edge_weight` where their table does. It holds no labels. In a graph with times, `x` ends with
        each node's recent activity, and `edge_attr` with each edge's age.
        """
        from torch_geometric.data import Data, HeteroData  # It takes seconds, and the built-in encoder does without.

        data, sample = self._data, self._closed_sample()
        nodes: dict[str, Any] = {}
        for name in sample.nodes:
            x = self._dense(name).clone() if name in self._fetched else self._dense(name)
            nodes[name] = {"x": x if x.shape[1] else x.new_ones(len(x), 1)} | self._node_fields(name)
        edges: dict[tuple[str, ...], Any] = {}
        for edge_type, neighbours in sample.edges.items():
            stored = data.graph.edges[edge_type]
            edges[tuple(edge_type)] = fields = {"edge_index": neighbours.map(data.send).edge_index()}
            if neighbours.are_ranked and neighbours.weight is not None:
                fields["edge_weight"] = data.send(neighbours.weight)
            elif neighbours.position is not None and stored.weight is not None:
                fields["edge_weight"] = data.take(stored.weight, neighbours.position)
            if stored.attributes.dense.shape[1] or neighbours.age is not None:
                fields["edge_attr"] = neighbours.features(data, edge_type)[1]
        if len(nodes) > 1 or len(edges) > 1:
            return HeteroData(nodes | edges)
        no_edges = {"edge_index": torch.zeros(2, 0, dtype=torch.int64, device=data.device)}
        return Data(**nodes[self.root_node_type], **next(iter(edges.values()), no_edges))

    def _node_fields(self, name: str) -> dict[str, Tensor]:
        """What a type's nodes have in `graph` beside `x`."""
        return {}

    def _sample(self) -> Sample:
        if self._drawn is None:
            self._drawn = self._draw()
        return self._drawn

    def _closed_sample(self) -> Sample:
        self._drawn = self._sample().closed()
        return self._drawn

    def _dense(self, name: str) -> Tensor:
        """The stored features of the closed sample's nodes, followed by their activity."""
        if name in self._fetched:
            return self._fetched[name]
        data, sample = self._data, self._closed_sample()
        if name in self._received:
            dense = data.send(torch.from_numpy(self._received.pop(name))).float()
        else:
            dense = data.take(data.graph.nodes[name].attributes.dense, sample.nodes[name])
        if sample.derived and data.graph.schema.activity_dim(name):
            return torch.cat([dense, data.send(sample.derived.activity(name))], dim=1)
        return dense

    def _newcomers(self, name: str) -> Tensor | None:
        """The rows of the nodes that are to look as if training had never seen them."""
        return None

    def _prepare(self) -> None:
        """Does the host's part of what any model will need, with no torch operation."""
        schema = self._data.graph.schema
        is_listed = self._data.graph.peers or schema.clock or any(features.coded for features in schema.nodes.values())
        sample = self._closed_sample() if is_listed else self._sample()
        for name, nodes in self._data.graph.nodes.items():
            if self._data.graph.peers and name not in self._fetched:
                self._received[name] = nodes.attributes.dense[sample.nodes[name].numpy()]
            if sample.derived and schema.activity_dim(name):
                sample.derived.activity(name)

    def _load(self) -> list[Tensor]:
        """Draws the sample and fetches the features that are not on the device. Returns every tensor held."""
        if not self._data.is_whole:
            self._fetched = {name: self._dense(name) for name in self._data.graph.nodes}
        self._prepare()
        sample = self._closed_sample()
        held = [*vars(self).values(), *self._fetched.values(), *sample.nodes.values()]
        held += [part for edges in sample.edges.values() for part in vars(edges).values()]
        return [value for value in held if isinstance(value, Tensor)]
