"""Scores each estimator of a blend, weighs them on validation, and scores the blend. All ranks take part."""

from collections.abc import Callable, Mapping
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from gigl_like.estimators.blend import Blend
from gigl_like.estimators.weighing import greedy_weights
from gigl_like.targets.record import Evaluation, defined
from gigl_like.training.best import Monitor

# With fewer validation labels outside the commonest class, a metric is too noisy to choose by, and the loss is used.
_LEAST_FOR_METRIC = 500
_MOST_ROWS = 50_000


def evaluate_estimators(blend: Blend, split: str, monitor: Monitor) -> dict[str, Evaluation]:
    run = blend.run
    evaluations = {name: run.target.evaluate(own, run.eval_source, split) for name, own in blend.estimators.items()}
    return {name: _with_loss(blend, evaluation, monitor) for name, evaluation in evaluations.items()}


def evaluate_blend(blend: Blend, evaluations: Mapping[str, Evaluation], monitor: Monitor) -> Evaluation:
    """From those of its estimators. The first is the network's if there is one, and its record has the embeddings."""
    first = next(iter(evaluations.values()))
    if not first.scored:
        return first
    scored = blend.mean({name: own.scored[0] for name, own in evaluations.items()}), first.scored[1]
    record = first.record
    if record and record.predicted:
        recorded = {name: own.record.predicted.predictions for name, own in evaluations.items()}  # type: ignore[union-attr]
        record = replace(record, predicted=replace(record.predicted, predictions=blend.mean(recorded)))
    return _with_loss(blend, Evaluation(defined(blend.metrics(*scored)), scored, record), monitor)


def choose_weights(blend: Blend, on_val: Mapping[str, Evaluation], monitor: Monitor) -> dict[str, float]:
    """With no validation labels, the weights stay equal."""
    first = next(iter(on_val.values()))
    if len(on_val) == 1 or not first.scored:
        return blend.weights
    step = len(first.scored[1]) // _MOST_ROWS + 1
    candidates = [own.scored[0][::step].numpy() for own in on_val.values()]
    criterion = _criterion(blend, first.scored[1][::step], first, monitor)
    weights = greedy_weights(candidates, lambda mean: criterion(torch.from_numpy(mean)))
    return blend.run.ranks.broadcast_object(dict(zip(on_val, weights.tolist())))


def _criterion(blend: Blend, labels: Tensor, evaluation: Evaluation, monitor: Monitor) -> Callable[[Tensor], float]:
    """What the weights minimise."""
    count = len(labels)
    if not labels.is_floating_point():
        count = int((labels[labels >= 0] != labels.flatten().mode().values).sum())
    if count < _LEAST_FOR_METRIC or monitor.name == "loss" or evaluation.metrics.get(monitor.name) is None:
        return lambda predictions: _loss(blend, predictions, labels)
    sign = 1 if monitor.mode == "min" else -1
    return lambda predictions: sign * blend.metrics(predictions, labels.clone())[monitor.name]


def _with_loss(blend: Blend, evaluation: Evaluation, monitor: Monitor) -> Evaluation:
    if monitor.name != "loss" or not evaluation.scored:
        return evaluation
    return replace(evaluation, metrics=evaluation.metrics | defined({"loss": _loss(blend, *evaluation.scored)}))


def _loss(blend: Blend, predictions: Tensor, labels: Tensor) -> float:
    """The log loss of classes, or the squared error of standardised amounts."""
    target = blend.run.target
    if target.label_kind == "numbers":
        stds = torch.tensor([label.std or 1 for label in target.graph.schema.labels])
        return float(((predictions - labels) / stds).square().nanmean())
    labels = target.known_labels(labels)
    of_truth = predictions.gather(-1, labels.clamp(min=0)[..., None])[..., 0][labels >= 0]
    return float(-of_truth.clamp(min=1e-6).log().mean()) if len(of_truth) else np.nan
