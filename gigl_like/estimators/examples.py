"""The rows that an estimator learns from, or predicts."""

from functools import cached_property

import numpy as np

from gigl_like.config.graph_types import RootType
from gigl_like.estimators.inputs.columns import Block
from gigl_like.estimators.inputs.table import Inputs
from gigl_like.run import Run
from gigl_like.sampling.loaders.source import BatchSource
from gigl_like.targets.labelled import Anchors


class Examples:
    """Some nodes, edges or graphs of one type. Each is seen as of its own time."""

    def __init__(
        self,
        run: Run,
        source: BatchSource,
        root_type: RootType,
        rows: np.ndarray,
        inputs: Inputs,
        has_labels: bool = True,
    ) -> None:
        self._run, self._source, self._root_type, self._rows = run, source, root_type, rows
        self._inputs, self._has_labels = inputs, has_labels

    def __len__(self) -> int:
        return len(self._rows)

    def sample(self, most: int) -> "Examples":
        """At most so many of them, the same in every run."""
        if len(self) <= most:
            return self
        rows = self._rows[np.sort(np.random.default_rng(0).choice(len(self), most, replace=False))]
        return Examples(self._run, self._source, self._root_type, rows, self._inputs, self._has_labels)

    @property
    def features(self) -> np.ndarray:
        """float32 [rows, inputs]: own columns, aggregates, and nearby training labels. NaN is missing."""
        return self._table[0].values

    @property
    def feature_names(self) -> list[str]:
        return self._table[0].names

    @property
    def categorical(self) -> list[int]:
        """The places of the inputs that are codes of categories, and so have no order."""
        return list(range(self._table[1]))

    @property
    def labels(self) -> np.ndarray:
        """[rows] or [rows, labels]: class numbers with -1 where missing, or amounts with NaN. Only `fit` has them."""
        if not self._has_labels:
            raise ValueError("the examples that are predicted have no labels")
        labels = self._source.labels(self._root_type, self._rows, self._run.target.label_kind)
        assert labels is not None
        return self._run.target.known_labels(labels).cpu().numpy()

    @property
    def weights(self) -> np.ndarray | None:
        """[rows]: the task's `weight`, scaled so that its mean in training is 1, or None. Only `fit` has them."""
        graph = self._run.graph
        if not self._has_labels or (stored := graph.labels[self._root_type].weights) is None:
            return None
        return stored[self._rows] / graph.schema.mean_weight

    @property
    def _anchors(self) -> Anchors:
        return self._inputs.anchors(self._source, self._rows)

    @cached_property
    def _table(self) -> tuple[Block, int]:
        return self._inputs.read(self._source, self._rows)
