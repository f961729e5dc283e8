"""Candidates for edges, graphs, and the nodes of a graph that has times or is too large to read whole.

One is a linear model of the inputs that the trees read. Where a node has many examples, as an end of edges or over
time, another adds a fitted effect for each node.
"""

from collections.abc import Iterator
from functools import cache, partial

import numpy as np
from scipy import sparse

from gigl_like.config.graph_types import EdgeType
from gigl_like.config.times import split_instants
from gigl_like.data.store.graph import Graph
from gigl_like.estimators.examples import Examples
from gigl_like.estimators.inputs.labels import ById
from gigl_like.estimators.propagation.linear import Candidate, Outputs, Validation

_EFFECT_PENALTIES, _SWEEPS = (1, 2, 4, 8, 32), 10  # A penalty counts as so many examples with no effect.
_MOST_LABEL_VALUES = 1 << 23


class ByRow:
    def __init__(self, graph: Graph, outputs: Outputs) -> None:
        self._graph, self._outputs = graph, outputs
        self._known_nodes: dict[str, ById] = {}

    def candidates(
        self, everything: Examples, train: Examples, val: Examples, validation: Validation
    ) -> Iterator[Candidate]:
        """The effects are fitted on `everything`, of which `train` is a sample."""
        y = self._centred(train)
        for variant, scaling in enumerate(_fit_scalings(_numbers(train))):
            x, val_x = _scaled(train, scaling), _scaled(val, scaling)
            model = validation.ridge(f"row {variant}", x, y, train.weights, val_x)
            yield Candidate("row", arrays=scaling | model, variant=variant)
        if not _can_have_effects(everything):
            return
        everything = everything.sample(_MOST_LABEL_VALUES // self._outputs.vectors.width)
        with_penalty = cache(partial(self._fit_effects, everything))
        effects = with_penalty(
            validation.penalty("effects", _EFFECT_PENALTIES, lambda own: self._effects(with_penalty(own), val))
        )
        rest = validation.ridge(
            "rest", x, y - self._effects(effects, train), train.weights, val_x, self._effects(effects, val)
        )
        yield Candidate("effects", arrays=effects)
        yield Candidate("row and effects", arrays=scaling | rest | effects)

    def scores(self, candidate: Candidate, examples: Examples) -> np.ndarray:
        arrays = candidate.arrays
        scores = np.zeros((len(examples), self._outputs.vectors.num_outputs))
        if "weights" in arrays:
            scores += _scaled(examples, arrays) @ arrays["weights"] + arrays["bias"]
        if "mean effect" in arrays:
            scores += self._effects(arrays, examples)
        return scores

    def input_scores(self, candidate: Candidate, examples: Examples, outputs: np.ndarray) -> dict[str, np.ndarray]:
        """By input, its part of each row's score for that row's output."""
        arrays, parts = candidate.arrays, {}
        if "weights" in arrays:
            names = examples.feature_names[len(examples.categorical) :]
            parts = dict(zip(names, _scaled(examples, arrays).T * arrays["weights"][:, outputs]))
        if "mean effect" in arrays:
            parts["(the effects of its nodes)"] = self._effects(arrays, examples)[np.arange(len(examples)), outputs]
        return parts

    def _centred(self, examples: Examples) -> np.ndarray:
        return self._outputs.centred(self._outputs.vectors.encode(examples.labels))

    def _fit_effects(self, train: Examples, penalty: float) -> dict[str, np.ndarray]:
        """Ridge regression on the nodes' identities, solved for one role after the other."""
        residuals, arrays, members = self._centred(train).astype(np.float64), {}, {}
        for role, (node_type, nodes) in train._anchors.nodes.items():
            distinct, places = np.unique(nodes, return_inverse=True)
            members[role] = sparse.csr_array((np.ones(len(nodes)), (places, np.arange(len(nodes)))))
            arrays[f"keys {role}"] = self._graph.nodes[node_type].key[distinct]
            arrays[f"effects {role}"] = np.zeros((len(distinct), residuals.shape[1]))
        arrays["mean effect"] = np.zeros(residuals.shape[1])
        weights = np.ones((len(train), 1)) if train.weights is None else train.weights[:, None]
        for _ in range(_SWEEPS):
            for role, membership in members.items():
                residuals += membership.T @ arrays[f"effects {role}"]
                arrays[f"effects {role}"] = membership @ (weights * residuals) / (membership @ weights + penalty)
                residuals -= membership.T @ arrays[f"effects {role}"]
            mean = (weights * residuals).mean(axis=0) / (weights.mean() or 1)
            arrays["mean effect"] += mean
            residuals -= mean
        return arrays

    def _effects(self, arrays: dict[str, np.ndarray], examples: Examples) -> np.ndarray:
        """A node that training lacks has none."""
        total = np.tile(arrays["mean effect"], (len(examples), 1))
        for role, (node_type, nodes) in examples._anchors.nodes.items():
            if role not in self._known_nodes:  # All candidates have the same keys.
                self._known_nodes[role] = ById(self._graph, node_type, arrays[f"keys {role}"])
            rows = self._known_nodes[role].rows(examples._source, nodes)
            total[rows >= 0] += arrays[f"effects {role}"][rows[rows >= 0]]
        return total


def _can_have_effects(train: Examples) -> bool:
    """A node must have several examples. None of its training labels may be later than a held-out one, or its copy."""
    graph, anchors = train._run.graph, train._anchors
    if anchors.times is not None:
        has_several = len(anchors.nodes) == 2 or bool(graph.schema.with_examples)
        return has_several and split_instants(train._run.config) is not None
    if len(anchors.nodes) < 2:
        return False
    if train._run.config.pb.dataset_config.split.HasField("hash"):  # It keeps a pair's copies together.
        return True
    edge_type = EdgeType(*train._root_type)
    pairs = graph.labelled_edges[edge_type].pairs
    keys = np.minimum(pairs.keys, pairs.reversed().keys) if edge_type.src == edge_type.dst else pairs.keys
    return not np.isin(np.delete(keys, train._rows), keys[train._rows]).any()


def _numbers(examples: Examples) -> np.ndarray:
    return examples.features[:, len(examples.categorical) :]


def _fit_scalings(x: np.ndarray) -> list[dict[str, np.ndarray]]:
    """Each column's median and quartile range. The first leaves out the columns that are mostly one value.

    Those may be a thousand bits of a fingerprint, which would drown the rest. The second scales them by their range.
    """
    x = x[:: len(x) // 4000 + 1]
    x = np.where(np.isnan(x).all(axis=0), np.float32(0), x)
    least, low, centre, high, most = np.nanquantile(x, [0, 0.25, 0.5, 0.75, 1], axis=0)
    spreads = (high - low, np.where(high > low, high - low, most - least))
    return [{"centre": centre, "spread": np.where(spread > 0, spread, np.inf)} for spread in spreads]


def _scaled(examples: Examples, scaling: dict[str, np.ndarray]) -> np.ndarray:
    """It is linear near the median, and logarithmic in the tails. A missing value is at the median."""
    return np.nan_to_num(2 * np.arcsinh((_numbers(examples) - scaling["centre"]) / scaling["spread"] / 2))
