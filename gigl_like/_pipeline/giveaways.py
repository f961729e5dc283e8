"""Finds features that give a label away: one column from which a small tree predicts it all but perfectly."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from gigl_like._config.errors import quote
from gigl_like._pipeline.label_signal import correlation, kappa
from gigl_like._store.graph import Graph

ROWS, LEAST_ROWS, LABELS = 2000, 40, 8
_TOO_GOOD = 0.9


@dataclass(frozen=True)
class Giveaway:
    column: str
    label: str
    skill: float  # Cohen's kappa for classes, and the squared correlation for numbers.

    def __str__(self) -> str:
        return (
            f"{quote(self.column)} alone predicts {quote(self.label)} (skill {self.skill:.2f} of 1). "
            "If it is made from the label, or not known until the label is, remove it from the features."
        )


def giveaways(graph: Graph) -> Iterator[Giveaway]:
    """Half of some training rows fit the tree, and the others score it. Vectors and text are not examined."""
    for kind, labels in graph.labels.items():
        rows, features = labels.splits["train"], graph.schema.root_features(kind)
        rows = np.random.default_rng(0).permutation(rows)[:ROWS]
        attributes, places = graph.own_attributes(kind, rows)
        scalars = {each.name for each in features.numeric if len(each.shift) == 1}
        dense, categories = attributes.dense[places], {each.name for each in features.categorical}
        columns = [(name, dense[:, span]) for name, span in features.spans if name in scalars | categories]
        columns += [
            (each.name, attributes.codes[places][:, number, None])
            for number, each in enumerate(features.coded)
            if not features.identity
        ]
        for number, label in enumerate(graph.schema.labels[:LABELS]):
            are_numbers = not label.not_numbers and (label.is_fractional or not 0 < len(label.classes) <= 20)
            y = (labels.numbers if are_numbers else labels.classes)[rows, number]
            is_there = ~np.isnan(y) if are_numbers else y >= 0
            for name, x in columns if is_there.sum() >= LEAST_ROWS else ():
                if (skill := _skill(x[is_there], y[is_there], are_numbers)) >= _TOO_GOOD:
                    yield Giveaway(name, label.name, skill)


def _skill(x: np.ndarray, y: np.ndarray, are_numbers: bool) -> float:
    from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

    tree = (DecisionTreeRegressor if are_numbers else DecisionTreeClassifier)(
        max_leaf_nodes=64, min_samples_leaf=3, random_state=0
    )
    predicted = tree.fit(x[::2], y[::2]).predict(x[1::2])
    return float(correlation(predicted, y[1::2]) ** 2 if are_numbers else kappa(predicted, y[1::2]))
