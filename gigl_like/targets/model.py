"""What a target asks of a fitted model, in order to score it and write its results. Every estimator is one."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, Protocol

import numpy as np
from torch import Tensor

from gigl_like.config.graph_types import EdgeType, RootType
from gigl_like.inference.completion import TripleScorer
from gigl_like.inference.scores import Scorer
from gigl_like.sampling.batch.extras import NO_EXTRAS, Extras
from gigl_like.sampling.loaders.source import BatchSource, Roots

MetricsOf = Callable[[Tensor, Tensor, Extras], Mapping[str, float]]  # A model's `metrics`.


@dataclass(frozen=True)
class Predictions:
    """For some roots of one type. Each tensor has a row for each root."""

    root_type: RootType
    rows: np.ndarray
    embeddings: Tensor | None = None
    predictions: Tensor | None = None
    labels: Tensor | None = None  # Those of a spec's own batches, which take the place of the stored ones.


@dataclass(frozen=True)
class LinkPredictions:
    scorer: Callable[[EdgeType], Scorer]
    embeddings: Mapping[str, Tensor] = field(default_factory=dict)  # By node type, if the scores come from any.


@dataclass(frozen=True)
class TriplePredictions:
    scorer: TripleScorer
    embeddings: Mapping[str, Tensor] = field(default_factory=dict)  # As for links.


class Model(Protocol):
    """All ranks call each method. `source` says from which instant the graph is seen."""

    @property
    def node_types(self) -> list[str]:
        """The node types that get results."""

    def predict(self, source: BatchSource, roots: Roots) -> Iterator[Predictions]:
        """This rank's share. The roots are cut into parts, in order, and the parts are dealt to the ranks in turn."""

    def predict_links(
        self, source: BatchSource, nodes: Roots, embeddings: Mapping[str, Tensor] | None = None
    ) -> LinkPredictions:
        """For pairs of these nodes, or of any at their own instants. `embeddings` are those from `predict`."""

    def predict_triples(self, source: BatchSource, embeddings: Mapping[str, Tensor] | None = None) -> TriplePredictions:
        """For questions about any entities of a knowledge graph. `embeddings` are those from `predict`."""

    def metrics(self, predictions: Tensor, labels: Tensor, extras: Extras = NO_EXTRAS) -> Mapping[str, float]:
        """Of a whole split's rows."""

    def columns(self, part: Predictions) -> dict[str, Any]:
        """What is written, beside the ids."""

    def method(self, source: BatchSource) -> str:
        """How it predicts, as words for the log."""
