"""GiGL's base classes and metric types."""

import functools
from collections.abc import Callable, Mapping
from enum import Enum
from typing import Any

import torch
from torch import Tensor

from gigl_like.compat.data import GiglConfigWrapper
from gigl_like.compat.models import LinkPredictionDecoder, LinkPredictionGNN
from gigl_like.compat.runtime import tf
from gigl_like.tasks import results
from gigl_like.tasks.spec import ModelingTaskSpec, RunView
from gigl_like.training.modes import evaluating
from gigl_like.training.own_loop import unwrapped


class EvalMetricType(Enum):
    acc = "acc"
    hits = "hits"
    loss = "loss"
    mrr = "mrr"


class EvalMetric(results.EvalMetric):
    @classmethod
    def from_eval_metric_type(cls, eval_metric_type: EvalMetricType, value: float) -> "EvalMetric":
        return cls(eval_metric_type.value, float(value))


class _GiglSpec(ModelingTaskSpec):
    """Its constructor takes any argument, as text, as in GiGL. So a misspelt one cannot be noticed."""

    label_kind = "classes"
    _takes_text_args = True

    def __init__(self, **kwargs: Any) -> None:
        super().__init__()

    def metrics(self, predictions: Tensor, labels: Tensor) -> Mapping[str, float]:
        is_class = predictions.shape == labels.shape and not predictions.is_floating_point()
        return {"acc": (predictions == labels).double().mean().item()} if is_class else {}

    def prediction_columns(self, predictions: Tensor) -> Mapping[str, Any]:
        # GiGL's labels are class numbers already, and its `out_dim` may be more than there are classes.
        are_numbers = all(own == list(range(len(own))) and type(own[0]) is int for own in self.config.classes)
        return {"prediction": predictions} if are_numbers else super().prediction_columns(predictions)

    def _bind(self, run: RunView) -> None:
        self._run, tf.summary.trackers = run, run.trackers
        self.config = wrapper = GiglConfigWrapper(run.config, run.graph)
        wrapper._spec = self


class BaseTrainer(_GiglSpec): ...


class BaseInferencer(_GiglSpec): ...


class SupervisedNodeClassificationBaseInferencer(BaseInferencer): ...


class NodeAnchorBasedLinkPredictionBaseInferencer(BaseInferencer):
    def link_scores(self, src: Tensor, dst: Tensor, edge_type: tuple[str, str, str]) -> Tensor:
        """By the model's `decode`, which takes two matrices."""
        model = unwrapped(self.model)
        if not isinstance(model, LinkPredictionGNN) or type(model.decoder) is LinkPredictionDecoder:
            return super().link_scores(src, dst, edge_type)
        if src.dim() == 2:
            return model.decode(src, dst)
        return torch.stack([self.link_scores(*pair, edge_type) for pair in zip(src, dst)])


def no_grad_eval(method: Callable[..., Any]) -> Callable[..., Any]:
    """Runs a spec's method in eval mode, with no gradients."""

    @functools.wraps(method)
    def wrapped(self: ModelingTaskSpec, *args: Any, **kwargs: Any) -> Any:
        with evaluating(self.model):
            return method(self, *args, **kwargs)

    return wrapped
