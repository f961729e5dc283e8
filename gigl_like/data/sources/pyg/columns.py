"""Turns the attributes of one type into a table's columns, and the config's fields that name them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyarrow as pa
import torch
from torch import Tensor

from gigl_like.config.errors import InputError
from gigl_like.data.sources.pyg.stores import SPLIT_NAMES, SPLIT_WORDS, Store

_MAX_CATEGORICAL_COLUMNS = 64


@dataclass
class Columns:
    """`notes` is shared by all tables, and gets a sentence for anything that is read in part."""

    store: Store
    notes: list[str]
    arrays: dict[str, Any] = field(default_factory=dict)
    fields: dict[str, Any] = field(default_factory=dict)
    labels: list[str] = field(default_factory=list)

    def add_inputs(self, names: Sequence[str]) -> None:
        """In PyG, an attribute of int64 holds categories."""
        for name in names:
            if (values := self.store.take_rows(name)) is None or not values.numel():
                continue
            if values.dtype == torch.int64 and values.shape[1] <= _MAX_CATEGORICAL_COLUMNS:
                columns = {f"{name}{number}": column.numpy() for number, column in enumerate(values.T)}
                self.arrays |= columns
                self.fields.setdefault("categorical", []).extend(columns)
            else:
                self._add_feature(name, values)

    def add_time(self, names: Sequence[str], is_graph_task: bool) -> None:
        """Of several names, the first that is there. A graph is read whole, so its times are features."""
        name = next((name for name in names if name in self.store.attributes), "")
        if (values := self.store.take_rows(name)) is None:
            return
        if is_graph_task:
            self._add_feature(name, values)
        elif values.shape[1] != 1:
            raise InputError(f"{name} has {values.shape[1]:,} values for each of the {self.store.title}. Give it one.")
        else:
            self.arrays["time"] = values.flatten().numpy()
            self.fields |= {"time": "time", "time_format": "seconds"}

    def add_weight(self) -> None:
        """A table's weight is one number, 0 or more. Any other is a feature."""
        if (values := self.store.take_rows("edge_weight")) is None:
            return
        if values.shape[1] != 1 or (values < 0).any():
            self._add_feature("edge_weight", values)
        else:
            self.arrays["edge_weight"], self.fields["weight"] = values.flatten().numpy(), "edge_weight"

    def add_labels(self, name: str) -> None:
        """Classes are numbered from 0, and one negative number beside them, such as -1 or -100, means no label."""
        if (rows := self.store.take_rows(name)) is None:
            return
        values = rows.numpy()
        is_missing = values < 0
        if values.dtype.kind != "i" or not (values == 0).any() or len(np.unique(values[is_missing])) != 1:
            is_missing[:] = False
        else:
            self.notes.append(
                f"{name} of the {self.store.title} is {values.min()} in {is_missing.sum():,} places, which are read "
                "as having no label. If it is a label, number the classes from 0, or give amounts as floats."
            )
        self.labels = [name] if values.shape[1] == 1 else [f"{name}{number}" for number in range(values.shape[1])]
        for label, column, mask in zip(self.labels, values.T, is_missing.T):
            self.arrays[label] = pa.array(column, mask=mask)

    def add_split(self, given_masks: Mapping[str, np.ndarray]) -> None:
        """From the store's masks or indices, or else from the data set's `given_masks`."""
        codes = np.full(self.store.count, -1, np.int8)
        for code, (split, names) in enumerate(SPLIT_NAMES.items()):
            name = next((name for name in names if name in self.store.attributes), "")
            if (values := self.store.take(name)) is not None:
                mask = self.store.members(name, values).numpy()
                if values.dim() > 1 and values.shape[1] > 1:
                    self.notes.append(f"{name} holds {values.shape[1]:,} splits, and the first is used.")
            elif split in given_masks:
                mask = given_masks[split]
            else:
                continue
            if (codes[mask] >= 0).any():
                raise InputError(f"the train, val and test masks of the {self.store.title} overlap. Put each in one.")
            codes[mask] = code
        if (codes >= 0).any():
            self.arrays["split"] = pa.array(list(SPLIT_WORDS)).take(pa.array(codes, mask=codes < 0))

    def _add_feature(self, name: str, values: Tensor) -> None:
        """float32, unless that would round the values."""
        single = values.float()
        is_exact = values.dtype == torch.float32 or (single.to(values.dtype) == values).all()
        flat = (single if is_exact else values.double()).numpy().ravel()
        self.arrays[name] = pa.FixedSizeListArray.from_arrays(pa.array(flat), values.shape[1])
        self.fields.setdefault("features", []).append(name)
