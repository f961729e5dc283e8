"""Scores a baseline on the metrics of a user's spec, which expect predictions in that spec's form."""

from collections.abc import Sequence

import torch
from torch import Tensor

from gigl_like.runtime import terminal
from gigl_like.targets.model import MetricsOf
from gigl_like.targets.record import Evaluation, Metrics, defined


def own_metrics(metrics: MetricsOf, baseline: Evaluation, spec: Sequence[Tensor]) -> Metrics:
    """`spec` is some of that spec's predictions, and the labels that they were scored against."""
    predictions, labels = baseline.scored
    try:
        return defined(metrics(_in_form_of(predictions, labels, *spec), labels.clone(), baseline.extras))
    except Exception as error:  # The model is not saved yet, and no baseline is worth losing it.
        terminal.say(f"A baseline is not scored on the spec's metrics, which do not fit its predictions: {error}")
        return {}


def _in_form_of(predictions: Tensor, labels: Tensor, example: Tensor, example_labels: Tensor) -> Tensor:
    shape = (len(predictions), *example.shape[1:])
    if labels.is_floating_point():
        known = example_labels[~example_labels.isnan()]
        if abs(example.float().mean() - known.mean()) > known.std() / 2:
            raise ValueError("the spec's seem not to be in the label's unit")
    if predictions.shape == labels.shape:  # Numbers, or the scores of links. A number stands for each of its quantiles.
        return (
            predictions.reshape(*labels.shape, 1)
            .expand(*labels.shape, example[0].numel() // labels[0].numel())
            .reshape(shape)
        )
    if example.numel() == example_labels.numel() and (example == example.long()).all():  # Class numbers.
        return predictions.argmax(dim=-1).reshape(shape).to(example.dtype)
    are_probabilities = example.min() >= 0 and example.max() <= 1
    if example[0].numel() == predictions[0].numel():
        return (predictions if are_probabilities else predictions.clamp(min=1e-12).log()).reshape(shape)
    if predictions.shape[-1] != 2:
        raise ValueError(f"the spec's have shape {list(example.shape)}")
    # One score for two classes. It is of the class whose rows the spec scores higher.
    scores = example.view_as(example_labels)
    chosen = predictions[..., int(scores[example_labels == 1].mean() >= scores[example_labels == 0].mean())]
    return (chosen if are_probabilities else torch.logit(chosen, eps=1e-7)).reshape(shape)
