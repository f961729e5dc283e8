"""Features and training labels, spread over the graph and read by linear models. It is strongest where labels are few.

Each way of spreading them is a candidate, which gives a score for each class or amount. Validation scales the scores
and weighs the candidates. Means along paths are computed from today's tables. Diffusion and the spectral embedding need
the whole graph, so their scores are saved by id, and a new node takes the mean of its neighbours'.
"""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np

from gigl_like.config.graph_types import EdgeType
from gigl_like.data.store.arrays import chunks
from gigl_like.data.store.graph import Graph
from gigl_like.estimators.estimator import Estimator, Unsuited
from gigl_like.estimators.examples import Examples
from gigl_like.estimators.inputs.labels import FOLDS, MOST_OUTPUTS, ById, LabelVectors, NodeLabels
from gigl_like.estimators.inputs.paths import Path, end_of, mean_along, paths_from
from gigl_like.estimators.state import nested, under
from gigl_like.estimators.weighing import greedy_weights
from gigl_like.estimators.whole_graph import WholeGraph, unit_rows
from gigl_like.sampling.loaders.source import BatchSource

_HOPS, _MOST_PATHS, _MOST_EDGE_TYPES = 4, 16, 12
_LEAST_VAL_ROWS, _MOST_ROWS = 20, 20_000
_MOST_EDGES, _MOST_VALUES = 5_000_000, 1 << 26  # The second is of any one table with a row for each node.
_MOST_WORK = 2e10  # Edges, times the numbers that pass along each, for all paths of one sort.
_MOST_SPECTRAL_NODES, _SPECTRAL_WIDTHS = 200_000, (32, 128)
_PENALTIES = (0.01, 0.1, 1, 10)  # Times the mean squared length of a training row.
_WIDE = 50  # A row with more features is scaled to unit length, as a document's words should be.


@dataclass
class _Candidate:
    source: str  # "features", "labels" or "saved".
    path: Path = ()
    arrays: dict[str, np.ndarray] = field(default_factory=dict)
    scale: float = 1.0
    weight: float = 0.0


class Propagation(Estimator):
    def fit(self, train: Examples, val: Examples) -> None:
        graph, self._node_type = train._source.data.graph, str(train._root_type)
        self._vectors = LabelVectors(graph, self.has_classes)
        _require_suited(graph, self._node_type, self._vectors, len(val))
        keys, labels = graph.nodes[self._node_type].key[train._rows], self._vectors.encode(train.labels)
        self._labels = NodeLabels(graph, self._node_type, keys, labels)
        self._prior = np.nan_to_num(self._vectors.means(labels.sum(axis=0, keepdims=True, dtype=np.float64)))[0]
        train, val = train.sample(_MOST_ROWS), val.sample(_MOST_ROWS)
        self._truth = self._vectors.encode(val.labels)
        candidates, predictions = [], []
        for candidate, scores in (*self._along_paths(train, val), *self._by_position(train, val)):
            candidate.scale = self._best_scale(scores)[1]
            candidates.append(candidate)
            predictions.append(self._outputs(scores, candidate.scale))
        for candidate, weight in zip(candidates, greedy_weights(predictions, self._loss)):
            candidate.weight = weight
        self._candidates = [candidate for candidate in candidates if candidate.weight]

    def _along_paths(self, train: Examples, val: Examples) -> Iterator[tuple[_Candidate, np.ndarray]]:
        """Each candidate, with its scores on validation."""
        source, graph = train._source, train._source.data.graph
        by_size = sorted(graph.edges, key=lambda edge_type: -len(graph.edges[edge_type].source))[:_MOST_EDGE_TYPES]
        paths = [(), *paths_from(self._node_type, by_size, _HOPS, 4 * _MOST_PATHS)]
        widths = {self._node_type: FOLDS * self._vectors.width}
        for path in _affordable(graph, self._node_type, paths[1:], widths):
            candidate = _Candidate("labels", path)
            yield candidate, self._scores(candidate, source, val._rows)
        widths = {name: nodes.attributes.dense.shape[1] for name, nodes in graph.nodes.items()}
        for path in _affordable(graph, self._node_type, paths, widths):
            features = partial(_features, source, end_of(self._node_type, path))
            x = mean_along(source, path, np.r_[train._rows, val._rows], features)
            weights, bias = self._ridge(x[: len(train)], train, x[len(train) :])
            yield _Candidate("features", path, {"weights": weights, "bias": bias}), x[len(train) :] @ weights + bias

    def _by_position(self, train: Examples, val: Examples) -> Iterator[tuple[_Candidate, np.ndarray]]:
        graph = train._source.data.graph
        whole, nodes = WholeGraph(train._source), np.arange(len(graph.nodes[self._node_type]))
        own, tables = whole.spans[self._node_type], []
        seeds = np.zeros((whole.size, FOLDS * self._vectors.width), np.float32)
        seeds[own] = self._labels.by_fold(nodes)
        by_fold = whole.diffuse(seeds)
        totals = by_fold.reshape(whole.size, FOLDS, -1).sum(axis=1)
        totals[own] = self._labels.of_other_folds(nodes, by_fold[own])
        tables.append(self._centred_means(totals))
        if whole.size <= _MOST_SPECTRAL_NODES:
            embedding = whole.embedding(max(_SPECTRAL_WIDTHS))
            for width in _SPECTRAL_WIDTHS:
                x = unit_rows(embedding[:, :width])
                weights, bias = self._ridge(x[own][train._rows], train, x[own][val._rows])
                tables.append((x @ weights + bias).astype(np.float32))
        for scores in tables:
            arrays: dict[str, np.ndarray] = {}
            for name, span in whole.spans.items():
                arrays |= {f"keys {name}": graph.nodes[name].key, f"scores {name}": scores[span]}
            yield _Candidate("saved", arrays=arrays), scores[own][val._rows]

    def _ridge(self, x: np.ndarray, train: Examples, val_x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Weights and a bias for centred labels, with the penalty that does best on validation."""
        centre = x.mean(axis=0, dtype=np.float64)
        x, y = x - centre, self._centred_means(self._vectors.encode(train.labels))
        is_dual = len(x) < x.shape[1]
        values, vectors = np.linalg.eigh(x @ x.T if is_dual else x.T @ x)
        basis, projected = (x.T @ vectors, vectors.T @ y) if is_dual else (vectors, vectors.T @ (x.T @ y))
        unit = values.sum() / len(x) + 1e-12
        trials = [basis @ (projected / (values + penalty * unit)[:, None]) for penalty in _PENALTIES]
        weights = min(trials, key=lambda trial: self._best_scale((val_x - centre) @ trial)[0])
        return weights, -centre @ weights

    def _centred_means(self, totals: np.ndarray) -> np.ndarray:
        return np.nan_to_num(self._vectors.means(totals) - self._prior).astype(np.float32)

    def _best_scale(self, scores: np.ndarray) -> tuple[float, float]:
        """The least validation loss, and the factor on the scores that gives it."""
        spread = float(scores.std()) + 1e-12
        factors = np.geomspace(0.1, 8, 14) / spread if self.has_classes else np.linspace(0.1, 1.5, 8)
        return min((self._loss(self._outputs(scores, factor)), float(factor)) for factor in factors)

    def _outputs(self, scores: np.ndarray, scale: float) -> np.ndarray:
        """[rows, outputs]: probabilities, or standardised amounts."""
        if not self.has_classes:
            return self._prior + scale * scores
        label_of = self._vectors.label_of
        odds = self._prior * np.exp((scale * scores.astype(np.float64)).clip(-200, 200))
        return odds / (odds @ (label_of[:, None] == label_of))

    def _loss(self, outputs: np.ndarray) -> float:
        """The squared error on validation, which for probabilities is the Brier score."""
        truth, is_known = np.hsplit(self._truth, [self._vectors.num_outputs])
        return float((np.square(outputs - truth) * is_known[:, self._vectors.label_of]).mean())

    def _scores(self, candidate: _Candidate, source: BatchSource, nodes: np.ndarray) -> np.ndarray:
        if candidate.source == "labels":
            return self._centred_means(self._labels.along(source, candidate.path, nodes))
        if candidate.source == "saved":
            return self._saved_scores(candidate, source, nodes)

        def projected(ends: np.ndarray) -> np.ndarray:
            node_type, weights = end_of(self._node_type, candidate.path), candidate.arrays["weights"]
            parts = (_features(source, node_type, ends[part]) @ weights for part in chunks(len(ends), 8192))
            return np.vstack([np.empty((0, weights.shape[1])), *parts])

        return mean_along(source, candidate.path, nodes, projected) + candidate.arrays["bias"]

    def _saved_scores(self, candidate: _Candidate, source: BatchSource, nodes: np.ndarray) -> np.ndarray:
        def with_count(node_type: str, members: np.ndarray) -> np.ndarray:
            rows, table = self._by_id[node_type].rows(members), candidate.arrays[f"scores {node_type}"]
            values = np.zeros((len(members), table.shape[1] + 1), np.float32)
            values[rows >= 0] = np.column_stack([table[rows[rows >= 0]], np.ones((rows >= 0).sum())])
            return values

        totals = with_count(self._node_type, nodes)
        new = np.flatnonzero(totals[:, -1] == 0)
        for edge_type in source.data.graph.edges:
            if len(new) and edge_type.dst == self._node_type:
                totals[new] += mean_along(source, (edge_type,), nodes[new], partial(with_count, edge_type.src))
        return totals[:, :-1] / np.maximum(totals[:, -1:], 1e-12)

    def predict(self, examples: Examples) -> np.ndarray:
        outputs = sum(
            candidate.weight * self._outputs(self._scores(candidate, examples._source, examples._rows), candidate.scale)
            for candidate in self._candidates
        )
        return self._vectors.decode(np.asarray(outputs))

    def save(self) -> Mapping[str, Any]:
        plan = [(own.source, own.path, own.scale, own.weight) for own in self._candidates]
        state: dict[str, Any] = {"plan": json.dumps([self._node_type, plan]), "prior": self._prior}
        if any(candidate.source == "labels" for candidate in self._candidates):
            state |= {"keys": self._labels.keys, "labels": self._labels.values}
        for number, candidate in enumerate(self._candidates):
            state |= nested(str(number), candidate.arrays)
        return state

    def load(self, state: Mapping[str, Any]) -> None:
        graph, (self._node_type, plan) = self.config._graph, json.loads(state["plan"])
        self._vectors, self._prior = LabelVectors(graph, self.has_classes), state["prior"]
        if "keys" in state:
            self._labels = NodeLabels(graph, self._node_type, state["keys"], state["labels"])
        self._candidates = [
            _Candidate(source, tuple(EdgeType(*step) for step in path), under(str(number), state), scale, weight)
            for number, (source, path, scale, weight) in enumerate(plan)
        ]
        saved = [candidate.arrays for candidate in self._candidates if candidate.source == "saved"]
        self._by_id = {name: ById(graph, name, arrays[f"keys {name}"]) for arrays in saved[:1] for name in graph.nodes}


def _require_suited(graph: Graph, node_type: str, vectors: LabelVectors, num_val: int) -> None:
    num_nodes, num_edges = sum(map(len, graph.nodes.values())), sum(len(edges.source) for edges in graph.edges.values())
    if node_type not in graph.schema.supervised:
        raise Unsuited("it predicts labels of nodes only")
    if graph.schema.clock or graph.schema.with_examples:
        raise Unsuited("it reads the whole graph at once, and this one has times")
    if num_val < _LEAST_VAL_ROWS:
        raise Unsuited(f"there are fewer than {_LEAST_VAL_ROWS} validation labels to choose by")
    if vectors.num_outputs > MOST_OUTPUTS:
        raise Unsuited(f"there are more than {MOST_OUTPUTS} classes or labels")
    if num_edges > _MOST_EDGES or num_nodes * FOLDS * vectors.width > _MOST_VALUES:
        raise Unsuited("the graph is too large to read whole")


def _affordable(graph: Graph, node_type: str, paths: list[Path], widths: Mapping[str, int]) -> Iterator[Path]:
    """The first paths that end at a type with something to spread, as far as the limits go."""
    work, count = 0, 0
    for path in paths:
        width = widths.get(end := end_of(node_type, path), 0)
        if (
            not width
            or width * max(len(graph.nodes[name]) for name in (end, *(step.dst for step in path))) > _MOST_VALUES
        ):
            continue
        work, count = work + width * sum(len(graph.edges[step].source) for step in path), count + 1
        if work > _MOST_WORK or count > _MOST_PATHS:
            return
        yield path


def _features(source: BatchSource, node_type: str, nodes: np.ndarray) -> np.ndarray:
    x = source.data.host_rows(source.data.graph.nodes[node_type].attributes.dense, nodes).astype(np.float32)
    return unit_rows(x) if x.shape[1] > _WIDE else x
