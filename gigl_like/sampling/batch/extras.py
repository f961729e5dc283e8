"""What examples have beside their inputs and labels: the task's `weight` and `carry` columns."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyarrow as pa
import torch
from torch import Tensor

from gigl_like.config.graph_types import RootType
from gigl_like.data.store.graph import Graph

# By column: a float64 tensor of numbers, with NaN where one is missing, or else an array of objects, with None.
Carried = Mapping[str, Any]


@dataclass(frozen=True)
class Extras:
    """Of some rows, on the host."""

    weights: Tensor | None = None
    carry: Carried = field(default_factory=dict)

    @classmethod
    def of(cls, graph: Graph, parts: Sequence[tuple[RootType, np.ndarray]]) -> "Extras":
        """For labelled rows, in runs of one type."""
        weights = [own[rows] for root_type, rows in parts if (own := graph.labels[root_type].weights) is not None]
        tables = [graph.carried[root_type].take(rows) for root_type, rows in parts if root_type in graph.carried]
        return cls(
            torch.from_numpy(np.concatenate(weights)) if weights else None,
            carried_columns(pa.concat_tables(tables)) if tables else {},
        )

    def __getitem__(self, rows: np.ndarray) -> "Extras":
        weights = None if self.weights is None else self.weights[rows]
        return Extras(weights, {name: values[rows] for name, values in self.carry.items()})

    @property
    def weight_array(self) -> np.ndarray | None:
        return None if self.weights is None else self.weights.double().numpy()


NO_EXTRAS = Extras()


def carried_columns(table: pa.Table) -> Carried:
    columns: dict[str, Any] = {}
    for name, column in zip(table.column_names, table.columns):
        if pa.types.is_integer(column.type) or pa.types.is_floating(column.type) or pa.types.is_decimal(column.type):
            columns[name] = torch.tensor(column.cast(pa.float64(), safe=False).to_numpy())
        else:
            columns[name] = np.fromiter(column.to_pylist(), object, len(column))
    return columns


def blank_carry(graph: Graph, count: int) -> pa.Table:
    """For rows that are no examples, such as the nodes of a type that has a label table."""
    types = {"integers": pa.int64(), "numbers": pa.float64(), "other": pa.string()}
    return pa.table({name: pa.nulls(count, types[reading]) for name, reading in graph.schema.carried.items()})
