"""The contract between a task and the pipeline."""

import dataclasses
from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import Any, ClassVar, Literal, Protocol

import torch
from torch import Tensor, nn

from gigl_like.config.config import Config
from gigl_like.data.store.config_wrapper import GbmlConfigPbWrapper
from gigl_like.data.store.graph import Graph
from gigl_like.inference.class_values import class_values
from gigl_like.nn import Encoder
from gigl_like.runtime.trackers import Trackers
from gigl_like.sampling.batch.batch import Batch
from gigl_like.tasks.results import EvalMetric, EvalMetricsCollection, InferBatchResults


class RunView(Protocol):
    """What a spec is lent of its run, for its default methods. `estimators/network/lifecycle.py` provides it."""

    config: Config
    graph: Graph
    trackers: Trackers
    has_classes: bool

    def data_loader(self, split: str) -> Collection[Batch]: ...
    def make_optimizer(self) -> torch.optim.Optimizer: ...
    def register_state(self, parts: Mapping[str, Any]) -> None: ...
    def epochs(self, count: int) -> Iterator[int]: ...
    def train(self, profiler: Any) -> None: ...
    def monitored(self, loader: Iterable[Batch]) -> float: ...
    def measure(self, loader: Iterable[Batch]) -> Mapping[str, float | None]: ...


class ModelingTaskSpec:
    """A task: its model, loss, predictions and metrics.

    A new task usually writes `build_model`, `loss`, `infer_batch` and `metrics`, and no distributed code. The
    lifecycle methods, which are GiGL's, have working defaults. On every rank, the trainer calls `init_model`,
    `setup_for_training`, `train` and `eval`; the inferencer calls `init_model`, then `infer_batch` for each batch.

    Attributes:
        label_kind: Whether labels are read as `"classes"` or `"numbers"`. By default, as numbers if any is fractional.
            With `"none"` they are not read, and every node or graph outside validation and test is for training.
        args: An instance of the nested dataclass `Args`, filled from `trainer_args`.
        config: The resolved config and the data's sizes. It is set before `init_model`.
        model: The model, on the run's device. For a spec that overrides `train`, it is wrapped in DDP from
            `setup_for_training` until `eval` ends.
        optimizer: The optimizer that the config names, once `setup_for_training` has run.
    """

    @dataclasses.dataclass
    class Args:
        """A subclass declares its own arguments by replacing this class."""

    label_kind: ClassVar[Literal["classes", "numbers", "none"] | None] = None
    args: Any
    config: GbmlConfigPbWrapper
    model: nn.Module
    optimizer: torch.optim.Optimizer
    _run: RunView
    _takes_text_args: ClassVar[bool] = False

    def __init__(self, **trainer_args: Any) -> None:
        self.args = self.Args(**trainer_args)

    def _bind(self, run: RunView) -> None:
        self._run, self.config = run, GbmlConfigPbWrapper(run.config, run.graph)

    # What a new task writes.

    def build_model(self, config: GbmlConfigPbWrapper) -> nn.Module:
        """A new model, with no lazy parameters. By default, the encoder that `model_config` describes."""
        return Encoder(config)

    def loss(self, batch: Any) -> Tensor:
        """The mean loss over the batch's roots. Ranks are weighted by their numbers of roots.

        By the task, the batch is a `Batch`, a `LinkBatch`, an `EdgeBatch` or a `GraphBatch`.
        """
        raise self._run.config.error("trainer_config.cls_path", f"{type(self).__name__} must define loss or train.")

    def infer_batch(self, batch: Batch, device: torch.device) -> InferBatchResults:
        """Called in eval mode, with no gradients and no labels. By default, the model's output is the embedding."""
        return InferBatchResults(embeddings=self.model(batch))

    def metrics(self, predictions: Tensor, labels: Tensor) -> Mapping[str, float]:
        """Called with a whole split's rows, from all ranks, on the CPU. NaN means undefined.

        The first metric is monitored unless the config names another. A class that training lacks has the number
        after the last class. A link task's ranking metrics are built in, and these are added: from the scores that
        `roc_auc` compares, with label 1 for a link and 0 for a negative.

        An override that has a parameter `weights` or `carry` is given it, in the form that a batch has.
        """
        return {}

    def link_scores(self, src: Tensor, dst: Tensor, edge_type: tuple[str, str, str]) -> Tensor:
        """For a link task: from embeddings [..., S, width] and [..., D, width], a score for each pair, [..., S, D].

        Metrics and top-k rank by it. By default it is the dot product.
        """
        return src @ dst.mT

    def prediction_columns(self, predictions: Tensor) -> Mapping[str, Any]:
        """The output columns for a batch's predictions, as tensors, arrays or lists.

        By default there is one, `prediction`. Where labels are classes, integers become the user's own class values.
        """
        is_class = self._run.has_classes and not predictions.is_floating_point()
        return {"prediction": class_values(predictions, self.config.classes) if is_class else predictions}

    # For a spec that runs its own loop or its own evaluation.

    def data_loader(self, split: str) -> Collection[Batch]:
        """This rank's batches of `train`, `val` or `test`. Ranks may get different numbers of them, or none.

        Each pass over `train` is a new epoch. A pass over another split must be begun on all ranks, outside Join.
        """
        return self._run.data_loader(split)

    def register_state(self, **parts: Any) -> None:
        """Has checkpoints keep each part: a dict, or an object with `state_dict` and `load_state_dict`.

        Call it before the first epoch. The first rank's values are saved, and must be tensors or plain values.
        """
        self._run.register_state(parts)

    def epochs(self, count: int) -> Iterator[int]:
        """As `range(count)`, with a checkpoint between epochs. A resumed run begins after the last one that was saved.

        It holds the model, `self.optimizer`, what was registered, the place in the data and the random state.
        """
        return self._run.epochs(count)

    # The lifecycle.

    def init_model(
        self, gbml_config_pb_wrapper: GbmlConfigPbWrapper, state_dict: Mapping[str, Tensor] | None = None
    ) -> nn.Module:
        """Builds the model, with the saved weights if there are any."""
        self.model = self.build_model(gbml_config_pb_wrapper)
        if state_dict is not None:
            self.model.load_state_dict(state_dict)
        return self.model

    def setup_for_training(self) -> None:
        """Makes `self.optimizer`."""
        self.optimizer = self._run.make_optimizer()

    def train(self, gbml_config_pb_wrapper: GbmlConfigPbWrapper, device: torch.device, profiler: Any = None) -> None:
        """Minimises `loss`, checks `score` at each validation, and leaves the best weights in the model."""
        self._run.train(profiler)

    def score(self, data_loader: Iterable[Batch], device: torch.device) -> float:
        """The monitored metric over all ranks' batches, or NaN if undefined. Call it on all ranks, outside Join."""
        return self._run.monitored(data_loader)

    def eval(self, gbml_config_pb_wrapper: GbmlConfigPbWrapper, device: torch.device) -> EvalMetricsCollection:
        """The metrics of the test split."""
        metrics = self._run.measure(self.data_loader("test"))
        return EvalMetricsCollection(EvalMetric(name, value) for name, value in metrics.items())


def is_built_in(spec: ModelingTaskSpec) -> bool:
    return type(spec).__module__.startswith("gigl_like.tasks.")


def overrides(spec: ModelingTaskSpec, method: str) -> bool:
    return getattr(type(spec), method) is not getattr(ModelingTaskSpec, method)
