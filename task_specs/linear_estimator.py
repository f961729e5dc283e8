"""An estimator of your own, to blend with the others: ridge regression of one label on the inputs of the trees."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from gigl_like import Estimator, Examples, Unsuited


class Ridge(Estimator):
    @dataclass
    class Args:
        penalty: float = 10.0

    def fit(self, train: Examples, val: Examples) -> None:
        if len(self.config.label_names) > 1:
            raise Unsuited("it predicts one label only")
        train = train.sample(50_000)
        x = np.nan_to_num(train.features).astype(np.float64)
        y = np.eye(len(self.config.classes[0]))[train.labels] if self.has_classes else train.labels
        scale = 1 / (x.std(axis=0) + 1e-6)
        scale[train.categorical] = 0  # Codes have no order.
        z = (x - x.mean(axis=0)) * scale
        self.weights = (np.linalg.solve(z.T @ z + self.args.penalty * np.eye(len(scale)), z.T @ y).T * scale).T
        self.bias = np.asarray(y.mean(axis=0) - x.mean(axis=0) @ self.weights)

    def predict(self, examples: Examples) -> np.ndarray:
        scores = np.nan_to_num(examples.features) @ self.weights + self.bias
        if not self.has_classes:
            return scores
        scores = scores.clip(0.01, 1)
        return scores / scores.sum(axis=1, keepdims=True)

    def save(self) -> Mapping[str, np.ndarray]:
        return {"weights": self.weights, "bias": self.bias}

    def load(self, state: Mapping[str, Any]) -> None:
        self.weights, self.bias = state["weights"], state["bias"]
