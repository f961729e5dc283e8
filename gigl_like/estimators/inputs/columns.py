"""Turns stored features into a few named columns of numbers, in which NaN is missing."""

from collections.abc import Iterable
from functools import partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from gigl_like.config.graph_types import RootType
from gigl_like.data.store.arrays import chunks
from gigl_like.data.store.graph import Attributes, Graph
from gigl_like.data.store.schema import FIRST_CODE, Numeric
from gigl_like.sampling.loaders.source import BatchSource

_WIDEST_OWN, _WIDEST = 256, 32  # A wider vector, of a root or of a neighbour, is replaced by principal components.
_COMPONENTS = 32
_COMMON_CODES = 8
_FITTED_ROWS = 4096
_VALUES_AT_ONCE = 1 << 22
_LARGEST = 1e30  # Sums of many such values still fit in float32.


class Block(NamedTuple):
    names: list[str]
    values: np.ndarray  # float32 [rows, names]

    def first(self, count: int) -> "Block":
        return Block(self.names[:count], self.values[:, :count])

    def renamed(self, template: str, *parts: str) -> "Block":
        """The template's first `{}` is each column's name. Users' text goes in `parts`."""
        return Block([template.format(name, *parts) for name in self.names], self.values)


class Parts(NamedTuple):
    amounts: Block
    flags: Block  # Each is 0 or 1, so only their means and sums tell anything.

    @property
    def whole(self) -> Block:
        return joined(self, len(self.amounts.values))


def column(name: str, values: np.ndarray) -> Block:
    return Block([name], values.astype(np.float32)[:, None])


def joined(blocks: Iterable[Block], count: int) -> Block:
    parts = [Block([], np.empty((count, 0), np.float32)), *blocks]
    return Block([name for part in parts for name in part.names], np.hstack([part.values for part in parts]))


class Columns:
    """What must be fitted is fitted on the first rows that are read of a type, so training's must come first.

    Attributes:
        fitted: The principal axes of wide vectors, and the commonest codes of columns with many categories.
    """

    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self._words: dict[str, list[str]] = {}
        self.fitted: dict[str, np.ndarray] = {}

    def numbers(
        self, source: BatchSource, owner: RootType, attributes: Attributes, rows: np.ndarray, widest: int = _WIDEST_OWN
    ) -> Parts:
        read = partial(self._numbers, source, owner, attributes, widest=widest)
        size = max(_VALUES_AT_ONCE // max(attributes.dense.shape[1], 1), 1)
        if len(rows) <= size:
            return read(rows)
        if not any(key.startswith(f"{owner}/") for key in self.fitted):
            read(rows[:: len(rows) // size + 1])  # It fits, on rows from all over.
        parts = [read(rows[part]) for part in chunks(len(rows), size)]
        return Parts(*(Block(own[0].names, np.vstack([block.values for block in own])) for own in zip(*parts)))

    def _numbers(
        self, source: BatchSource, owner: RootType, attributes: Attributes, rows: np.ndarray, widest: int
    ) -> Parts:
        dense = source.data.host_rows(attributes.dense, rows).astype(np.float32, copy=False)
        features, amounts, flags = self._graph.schema.root_features(owner), [], []
        numeric = {number.name: number for number in features.numeric}
        categories = {category.name: category for category in features.categorical}
        for name, span in features.spans:
            values = dense[:, span]
            if name in categories:
                words = self._vocabulary(f"{owner}/{name}", owner, name)
                seen = [code for code in range(len(words)) if code not in categories[name].unseen_codes]
                flags.append(Block([f"{name} = {words[code]}" for code in seen], values[:, seen]))
            elif name in numeric and numeric[name].flags_missing:
                amounts.append(self._amounts(owner, name, numeric[name], values[:, :-1], widest))
                amounts[-1].values[values[:, -1] > 0.5] = np.nan
                flags.append(column(f"{name} is missing", values[:, -1] > 0.5))
            else:
                amounts.append(self._amounts(owner, name, numeric.get(name), values, widest))
        return Parts(joined(amounts, len(rows)), joined(flags, len(rows)))

    def codes(self, source: BatchSource, owner: RootType, attributes: Attributes, rows: np.ndarray) -> Block:
        """The columns with many categories, by their codes."""
        codes = source.data.host_rows(attributes.codes, rows)
        names = [category.name for category in self._graph.schema.root_features(owner).coded]
        return Block(names, np.where(codes < FIRST_CODE, np.nan, codes).astype(np.float32))

    def averageable(self, source: BatchSource, owner: RootType, attributes: Attributes, rows: np.ndarray) -> Parts:
        """The numbers, and whether a row has each of the commonest codes."""
        amounts, flags = self.numbers(source, owner, attributes, rows, _WIDEST)
        blocks, codes = [flags], source.data.host_rows(attributes.codes, rows)
        features = self._graph.schema.root_features(owner)
        for category, own in zip([] if features.identity else features.coded, codes.T):
            if (key := f"{owner}/{category.name}") not in self.fitted:
                distinct, counts = np.unique(own[own >= FIRST_CODE], return_counts=True)
                self.fitted[key] = distinct[np.argsort(-counts, kind="stable")[:_COMMON_CODES]]
            words = self._vocabulary(key, owner, category.name)
            blocks += [column(f"{category.name} = {words[code]}", own == code) for code in self.fitted[key]]
        return Parts(amounts, joined(blocks, len(rows)))

    def _amounts(self, owner: RootType, name: str, numeric: Numeric | None, values: np.ndarray, widest: int) -> Block:
        """`numeric` is None for text, and for inputs that are computed."""
        if values.shape[1] > widest:
            if (key := f"{owner}/{name}") not in self.fitted:
                self.fitted[key] = _principal_axes(values)
            values = (values @ self.fitted[key]).astype(np.float32)
            return Block([f"{name}, component {place + 1}" for place in range(values.shape[1])], values)
        names = [f"{name}[{place}]" for place in range(values.shape[1])] if values.shape[1] > 1 else [name]
        return Block(names, _unscaled(numeric, values) if numeric else values)

    def _vocabulary(self, key: str, owner: RootType, name: str) -> list[str]:
        """By code."""
        if key not in self._words:
            (category,) = (own for own in self._graph.schema.root_features(owner).categorical if own.name == name)
            self._words[key] = [
                "(new)",
                "(blank)",
                *category.values(self._graph.transforms_dir, pa.string()).to_pylist(),
            ]
        return self._words[key]


def _unscaled(column: Numeric, inputs: np.ndarray) -> np.ndarray:
    """In the column's own units, so that a sum is one of amounts. A value that scaling clipped stays clipped."""
    values = inputs * np.array(column.scale) + np.array(column.shift)
    for quantiles in column.quantiles:
        values[:, quantiles.place] = np.interp(inputs[:, quantiles.place], quantiles.scores, quantiles.values)
    return values.clip(-_LARGEST, _LARGEST).astype(np.float32)


def _principal_axes(values: np.ndarray) -> np.ndarray:
    """float64 [width, components], so that a row's projection hardly depends on the rows beside it."""
    from sklearn.utils.extmath import randomized_svd

    sample = values[:: len(values) // _FITTED_ROWS + 1].astype(np.float64)
    if len(sample) < 2:
        return np.empty((values.shape[1], 0))
    return np.ascontiguousarray(randomized_svd(sample - sample.mean(axis=0), _COMPONENTS, random_state=0)[2].T)
