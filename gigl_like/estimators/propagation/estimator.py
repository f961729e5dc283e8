"""Gathers the candidates that suit a job, scales their scores on validation, and weighs them there."""

import json
from collections.abc import Mapping
from typing import Any

import numpy as np

from gigl_like.config.graph_types import EdgeType
from gigl_like.config.sizes import usable_memory
from gigl_like.estimators.estimator import Estimator, Unsuited
from gigl_like.estimators.examples import Examples
from gigl_like.estimators.inputs.labels import MOST_OUTPUTS, LabelVectors, NodeLabels
from gigl_like.estimators.inputs.paths import path_name
from gigl_like.estimators.propagation.by_row import ByRow
from gigl_like.estimators.propagation.linear import Candidate, Outputs, Validation
from gigl_like.estimators.propagation.spreading import Spreading, can_spread
from gigl_like.estimators.state import nested, under
from gigl_like.estimators.weighing import greedy_weights

_LEAST_VAL_ROWS, _MOST_ROWS = 20, 20_000
_POWERS = (1, 1.15, 1.3, 1.5, 1.75, 2)


class Propagation(Estimator):
    _family: Spreading | ByRow

    def fit(self, train: Examples, val: Examples) -> None:
        graph, memory = self.config._graph, usable_memory(self.config._config)
        vectors = LabelVectors(graph, self.has_classes)
        if len(val) < _LEAST_VAL_ROWS:
            raise Unsuited(f"there are fewer than {_LEAST_VAL_ROWS} validation labels to choose by")
        if vectors.num_outputs > MOST_OUTPUTS:
            raise Unsuited(f"there are more than {MOST_OUTPUTS} classes or labels")
        labels, self._node_type = vectors.encode(train.labels), ""
        weighted = labels if train.weights is None else labels * train.weights[:, None]
        prior = np.nan_to_num(vectors.means(weighted.sum(axis=0, keepdims=True, dtype=np.float64)))[0]
        self._outputs = Outputs(vectors, prior)
        most_rows = min(_MOST_ROWS, max(memory // 100_000, _LEAST_VAL_ROWS))
        sample, val = train.sample(most_rows), val.sample(most_rows)
        validation = Validation(self._outputs, vectors.encode(val.labels), val.weights)
        if can_spread(graph, train._root_type, vectors, memory):
            self._node_type = str(train._root_type)
            known = NodeLabels(graph, self._node_type, graph.nodes[self._node_type].key[train._rows], labels)
            self._family = Spreading(graph, self._node_type, self._outputs, known)
            candidates = list(self._family.candidates(sample, val, validation))
        else:
            self._family = ByRow(graph, self._outputs)
            candidates = list(self._family.candidates(train, sample, val, validation))
        predictions = []
        for candidate in candidates:
            scores = self._family.scores(candidate, val)
            candidate.scale = validation.best_scale(scores)[1]
            predictions.append(self._outputs.of(scores, candidate.scale))
        for candidate, weight in zip(candidates, greedy_weights(predictions, validation.loss)):
            candidate.weight = weight
        self._candidates = [candidate for candidate in candidates if candidate.weight]
        mean = sum(candidate.weight * own for candidate, own in zip(candidates, predictions))
        self._power = min(_POWERS, key=lambda power: validation.loss(self._outputs.sharpened(np.asarray(mean), power)))

    def predict(self, examples: Examples) -> np.ndarray:
        outputs = [
            candidate.weight * self._outputs.of(self._family.scores(candidate, examples), candidate.scale)
            for candidate in self._candidates
        ]
        return self._outputs.vectors.decode(self._outputs.sharpened(np.sum(outputs, axis=0), self._power))

    def contributions(self, example: Examples, output: int) -> dict[str, float]:
        """What each candidate adds to the training mean, shared among its inputs as its score is."""
        label = self.config._schema.labels[0]
        unit, shares = 1 if self.has_classes else label.std, dict[str, float]()
        for candidate in self._candidates:
            scores = self._family.scores(candidate, example)
            change = self._outputs.of(scores, candidate.scale)[0, output] - self._outputs.prior[output]
            parts = {_title(candidate): 1.0}
            if isinstance(self._family, ByRow) and scores[0, output]:
                by_input = self._family.input_scores(candidate, example)
                parts = {name: own[output] / scores[0, output] for name, own in by_input.items()}
            for name, part in parts.items():
                shares[name] = shares.get(name, 0) + float(candidate.weight * change * unit * part)
        return shares

    def save(self) -> Mapping[str, Any]:
        plan = [(own.method, own.path, own.scale, own.weight) for own in self._candidates]
        state: dict[str, Any] = {"plan": json.dumps([self._node_type, self._power, plan]), "prior": self._outputs.prior}
        if isinstance(self._family, Spreading):
            state |= {"keys": self._family.labels.keys, "labels": self._family.labels.values}
        for number, candidate in enumerate(self._candidates):
            state |= nested(str(number), candidate.arrays)
        return state

    def load(self, state: Mapping[str, Any]) -> None:
        graph, (self._node_type, self._power, plan) = self.config._graph, json.loads(state["plan"])
        self._outputs = Outputs(LabelVectors(graph, self.has_classes), state["prior"])
        self._family = ByRow(graph, self._outputs)
        if self._node_type:
            known = NodeLabels(graph, self._node_type, state["keys"], state["labels"])
            self._family = Spreading(graph, self._node_type, self._outputs, known)
        self._candidates = [
            Candidate(method, tuple(EdgeType(*step) for step in path), under(str(number), state), scale, weight)
            for number, (method, path, scale, weight) in enumerate(plan)
        ]


def _title(candidate: Candidate) -> str:
    if candidate.method == "saved":
        return "(its place in the graph)"
    return f"({candidate.method} along {path_name(candidate.path)})" if candidate.path else "(its own features)"
