"""Trains the networks of several tasks in one loop, on one encoder."""

import math
from collections.abc import Mapping
from typing import Any

import torch
from torch import Tensor, nn

from gigl_like.config.config import Config
from gigl_like.config.multi_task import OVERALL, about_task, tasks_of
from gigl_like.estimators.network.network import Network
from gigl_like.nn import Encoder
from gigl_like.nn.by_type import ByType
from gigl_like.runtime.trackers import Trackers
from gigl_like.sampling.batch.batch import Batch
from gigl_like.sampling.loaders.joint_loader import JointBatch, JointLoader
from gigl_like.sampling.seeds import derive_seed
from gigl_like.training.best import Score
from gigl_like.training.checkpoints import Checkpoints
from gigl_like.training.gradient import Gradient
from gigl_like.training.loop import Loop
from gigl_like.training.optimizer import make_optimizer
from gigl_like.training.profiling import profiling

_SHARED_PARTS = ("node_inputs", "edge_inputs", "layers")  # Of an `Encoder`. What reads an edge's ends is a task's own.
_LEAST_SCALE = 1e-3


class TaskNetwork(Network):
    """That of one task among several."""

    def fit(self) -> None:
        """`JointNetwork.fit` has done it."""

    @property
    def encoder(self) -> Encoder:
        if len(encoders := self._encoders()) != 1:
            problem = f"tasks share one gigl_like.nn.Encoder, and this model has {len(encoders)}. Give it one."
            raise self.run.config.error("trainer_config.cls_path", problem)
        return encoders[0]


class JointNetwork:
    """The networks have been built. All of them then use the encoder that the `lead` task built."""

    def __init__(self, config: Config, networks: Mapping[str, TaskNetwork], lead: str, trackers: Trackers) -> None:
        self.config, self.networks, self.trackers, self._run = config, networks, trackers, networks[lead].run
        self._weights = {name: task.weight for name, task in tasks_of(config.pb).items()}
        for name in [lead, *networks]:
            with about_task(name):
                for part in _SHARED_PARTS:
                    setattr(networks[name].encoder, part, getattr(networks[lead].encoder, part))
        self.model: nn.Module = ByType({name: network.spec.model for name, network in networks.items()})

    @property
    def num_parameters(self) -> int:
        return sum(weight.numel() for weight in self.model.parameters())

    def set_up_training(self) -> None:
        torch.manual_seed(derive_seed(self.config.pb.trainer_config.seed, self._run.ranks.rank))
        self.optimizer = make_optimizer(self.config, self.model, self._run.ranks)
        for name, network in self.networks.items():
            with about_task(name), torch.random.fork_rng([]):
                network.run.target.check_model(network, network.run.eval_source)

    def fit(self, checkpoints: Checkpoints) -> None:
        self.set_up_training()
        config, ranks, networks = self.config, self._run.ranks, self.networks
        loaders = {name: network.lifecycle.training_loader() for name, network in networks.items()}
        self._val_loaders = {name: network.spec.data_loader("val") for name, network in networks.items()}
        loader = JointLoader(self._run.training_source, loaders)
        gradient = Gradient(self._loss, config.pb.trainer_config, ranks)
        loop = Loop(self.model, self.optimizer, loader, gradient, self._validate, config, ranks, self.trackers)
        parts: dict[str, Any] = {f"monitor/{name}": own.lifecycle.validation.monitor for name, own in networks.items()}
        with profiling(config, ranks) as profiler:
            loop.run(checkpoints, parts | {"trackers": self.trackers}, profiler)

    def _loss(self, batch: Batch) -> Tensor:
        assert isinstance(batch, JointBatch)
        losses = [self._weights[name] * self.networks[name].spec.loss(own) for name, own in batch.by_task.items()]
        return sum(losses[1:], losses[0])

    def _validate(self) -> Score | None:
        scores = {}
        for name, network in self.networks.items():
            with about_task(name):
                if score := network.lifecycle.validation.validate(self._val_loaders[name]):
                    scores[name] = score
        task = self.config.pb.trainer_config.monitor.partition("/")[0]
        if task in scores:
            own = scores[task]
            return Score(f"{task}/{own.name}", own.value, own.is_higher_better, own.stands_in)
        if (value := self.overall({name: score.merit[1] for name, score in scores.items()})) is None:
            return None
        self.trackers.log("val", {OVERALL: value}, self.trackers.position)
        return Score(OVERALL, value, is_higher_better=True)

    def overall(self, merits: Mapping[str, float]) -> float | None:
        """The weighted mean of the logarithms of the tasks' metrics, so that a gain of 1% counts alike in any units.

        An error is given as its negative. The logarithm is an inverse hyperbolic sine, which is defined at 0 too.
        """
        if not merits:
            return None
        total = sum(self._weights[name] * math.asinh(merit / _LEAST_SCALE) for name, merit in merits.items())
        return total / sum(self._weights[name] for name in merits)
