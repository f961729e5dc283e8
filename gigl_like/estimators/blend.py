"""The model of a job: a weighted mean of the predictions of the network and of the other estimators."""

import json
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from torch import Tensor

from gigl_like.estimators.estimator import Estimator, Unsuited
from gigl_like.estimators.inputs.table import Inputs
from gigl_like.estimators.member import ROWS_AT_ONCE, Member, own_parts
from gigl_like.estimators.network.network import Network
from gigl_like.estimators.run_estimator import RunEstimator
from gigl_like.estimators.state import State, nested, under
from gigl_like.runtime import terminal
from gigl_like.sampling.loaders.source import BatchSource, Roots
from gigl_like.targets.model import LinkPredictions, Predictions

NETWORK = "network"


class Blend(RunEstimator):
    """The network's spec gives the metrics and the written columns, even where the network itself is not listed.

    Attributes:
        members: The estimators other than the network. Once they are weighed, only those with a weight are run.
        weights: By name, for all that were fitted. They sum to 1.
        seconds: How long each took to fit.
    """

    def __init__(self, network: Network, makers: Mapping[str, Callable[[], Estimator]], has_network: bool) -> None:
        super().__init__(network.run)
        self.network, self.has_network = network, has_network
        root_types = sorted(self.run.target.root_types, key=str) if makers else []
        self._inputs = {root_type: Inputs(self.run, root_type) for root_type in root_types}
        self.members = {name: Member(self.run, make, self._inputs, self.metrics) for name, make in makers.items()}
        self.weights = {NETWORK: 1.0} if has_network else {}
        self.seconds: dict[str, float] = {}

    @property
    def estimators(self) -> dict[str, RunEstimator]:
        return {NETWORK: self.network, **self.members} if self.has_network else {**self.members}

    def fit(self) -> None:
        """Fits each estimator, and gives them equal weights."""
        reasons = []
        for name, estimator in self.estimators.items():
            start = time.monotonic()
            try:
                estimator.fit()
            except Unsuited as reason:
                reasons.append(f"{name} is left out, since {reason}")
                terminal.say(f"The estimator {reasons[-1]}")
                del self.members[name]
                continue
            self.seconds[name] = round(time.monotonic() - start, 2)
            if name != NETWORK:
                terminal.say(f"Fitted {name} in {self.seconds[name]:.1f} s")
        if not self.seconds:
            raise self.run.config.error("model_config.estimators", f"{'; '.join(reasons)}. Add network to the list.")
        if self.members:  # The first rank has fitted the inputs.
            self._load_inputs(self.run.ranks.broadcast_object(self._saved_inputs()))
        self.weights = dict.fromkeys(self.seconds, 1 / len(self.seconds))

    def save(self) -> State:
        """All but the network's weights. It is empty if the network is the only estimator."""
        if not self.members:
            return {}
        state = {"weights": json.dumps(self.weights)}
        if self._weighted:
            state |= self._saved_inputs()
        for number, name in enumerate(self.weights):
            if name in self._weighted:
                state |= nested(str(number), self.members[name].save())
        return state

    def load(self, state: State) -> None:
        if state:
            self.weights = json.loads(state["weights"])
        self.members = self._weighted
        self._load_inputs(state)
        for number, name in enumerate(self.weights):
            if name in self.members:
                self.members[name].load(under(str(number), state))

    def _saved_inputs(self) -> dict[str, Any]:
        state: dict[str, Any] = {}
        for number, inputs in enumerate(self._inputs.values()):
            state |= nested(f"inputs {number}", inputs.save())
        return state

    def _load_inputs(self, state: State) -> None:
        for number, inputs in enumerate(self._inputs.values()):
            inputs.load(under(f"inputs {number}", state))

    @property
    def _weighted(self) -> dict[str, Member]:
        return {name: member for name, member in self.members.items() if self.weights.get(name)}

    # Predicting.

    def predict(self, source: BatchSource, roots: Roots) -> Iterator[Predictions]:
        if not self._weighted:
            yield from self.network.predict(source, roots)
        elif self.has_network:
            for parts in _gathered(self.network.predict(source, roots)):
                yield from self.blended(source, parts)
        else:
            for root_type, rows in own_parts(source, roots):
                yield from self.blended(source, [Predictions(root_type, rows)])

    def blended(self, source: BatchSource, parts: list[Predictions]) -> list[Predictions]:
        """The network's parts, which are all of one type, with the blend's predictions in place of its own."""
        root_type, sizes = parts[0].root_type, [len(part.rows) for part in parts]
        if not self._weighted or root_type not in self.run.target.root_types:
            return parts
        rows = np.concatenate([part.rows for part in parts])
        by_name = {name: member.predict_rows(source, root_type, rows) for name, member in self._weighted.items()}
        if of_network := [part.predictions.cpu() for part in parts if part.predictions is not None]:
            by_name[NETWORK] = torch.cat(of_network)
        return [replace(part, predictions=own) for part, own in zip(parts, self.mean(by_name).split(sizes))]

    def mean(self, predictions: Mapping[str, Tensor]) -> Tensor:
        weighted = [weight * predictions[name].double() for name, weight in self.weights.items() if weight]
        return torch.stack(weighted).sum(dim=0).float()

    def predict_links(
        self, source: BatchSource, nodes: Roots, embeddings: Mapping[str, Tensor] | None = None
    ) -> LinkPredictions:
        return self.network.predict_links(source, nodes, embeddings)

    def metrics(self, predictions: Tensor, labels: Tensor) -> Mapping[str, float]:
        return self.network.metrics(predictions, labels)

    def columns(self, part: Predictions) -> dict[str, Any]:
        return self.network.columns(part)

    @property
    def node_types(self) -> list[str]:
        return self.network.node_types if self.has_network else super().node_types

    def method(self, source: BatchSource) -> str:
        return self.network.method(source) if self.has_network else ""


def _gathered(parts: Iterable[Predictions]) -> Iterator[list[Predictions]]:
    """Runs of parts of one type. The other estimators share much of their work among many rows."""
    run: list[Predictions] = []
    count = 0
    for part in parts:
        if run and (part.root_type != run[0].root_type or count >= ROWS_AT_ONCE):
            yield run
            run, count = [], 0
        # The network may reuse its buffers for the next part.
        copies = {name: value.clone() for name, value in vars(part).items() if isinstance(value, Tensor)}
        run.append(replace(part, **copies))  # type: ignore[arg-type]
        count += len(part.rows)
    if run:
        yield run
