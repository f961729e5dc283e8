"""The model of a job with labels: a weighted mean of its estimators' predictions."""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from torch import Tensor

from gigl_like.estimators.blend import NETWORK, Blend
from gigl_like.estimators.estimator import Estimator, Unsuited
from gigl_like.estimators.inputs.table import Inputs
from gigl_like.estimators.member import ROWS_AT_ONCE, Member, own_parts
from gigl_like.estimators.network.network import Network
from gigl_like.estimators.state import State, nested, under
from gigl_like.sampling.loaders.source import BatchSource, Roots
from gigl_like.targets.model import Predictions


class LabelBlend(Blend):
    members: dict[str, Member]  # type: ignore[assignment]

    def __init__(self, network: Network, makers: Mapping[str, Callable[[], Estimator]], has_network: bool) -> None:
        super().__init__(network, has_network)
        self._inputs = {
            root_type: Inputs(self.run, root_type) for root_type in sorted(self.run.target.root_types, key=str)
        }
        self.members = {name: Member(self.run, make, self._inputs, self.metrics) for name, make in makers.items()}

    def fit(self) -> None:
        super().fit()
        self._share_inputs()

    def _refit_members(self, first: Blend) -> None:
        self.weights = first.weights
        self.members = self._weighted
        for name, member in self.members.items():
            try:
                member.refit(first.members[name].save())
            except Unsuited as reason:
                problem = f"{name} cannot be fitted again, since {reason}. Leave it out of estimators, or remove refit."
                raise self.run.config.error("trainer_config.refit", problem) from None
        self._share_inputs()

    def _share_inputs(self) -> None:
        if self.members:  # The first rank has fitted them.
            self._load_inputs(self.run.ranks.broadcast_object(self._saved_inputs()))

    def useful_inputs(self) -> dict[str, dict[str, float]]:
        inputs = {}
        for name, member in self.members.items():
            for root_type, estimator in member.estimators.items():
                if shares := estimator.useful_inputs():
                    inputs[f"{name} for {root_type}" if len(member.estimators) > 1 else name] = shares
        return inputs

    def save(self) -> State:
        if list(self.weights) == [NETWORK]:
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

    def _predict(self, source: BatchSource, roots: Roots) -> Iterator[Predictions]:
        if not self._weighted:
            yield from self.network.predict(source, roots)
        elif self.has_network:
            for parts in _gathered(self.network.predict(source, roots)):
                yield from self.blended(source, parts)
        else:
            for root_type, rows in own_parts(source, roots):
                yield from self.blended(source, [Predictions(root_type, rows)])

    def blended(self, source: BatchSource, parts: list[Predictions]) -> list[Predictions]:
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
