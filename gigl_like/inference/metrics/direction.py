"""Tells whether more or less of a metric is better. Each function gives `max`, `min`, or None if it cannot tell."""

import math
import re
from collections.abc import Callable, Mapping

import torch
from torch import Tensor

_ERRORS = {
    *("loss", "error", "err", "rmse", "mae", "mse", "mape", "smape", "rmsle", "logloss", "nll", "pinball"),
    *("brier", "ece", "crps", "cost", "deviance", "regret", "perplexity"),
}
_MERITS = {"acc", "accuracy", "auc", "f", "precision", "recall", "mrr", "hits", "ndcg"}
_CUT_OFF_MERITS = ("map@", "coverage@")


def direction_by_name(name: str) -> str | None:
    words = set(re.findall("[a-z]+", name.lower()))
    if words & _ERRORS or name == "flag_rate":
        return "min"
    return "max" if words & _MERITS or name.startswith(_CUT_OFF_MERITS) else None


def direction_by_trial(
    metrics: Callable[[Tensor, Tensor], Mapping[str, float]], name: str, predictions: Tensor, labels: Tensor
) -> str | None:
    """Scores right predictions and wrong ones, which have the shape and type of `predictions`."""
    if labels.is_floating_point():
        right = labels.nan_to_num()
        wrong = right.max() + right.std().nan_to_num() + (right.max() - right)
    else:
        right = labels.clamp(min=0)
        wrong = (right == 0).long()
    if predictions.shape[:-1] == labels.shape and predictions.shape[-1] > 1 and not labels.is_floating_point():
        classes = torch.arange(predictions.shape[-1])  # A score for each class.
        right, wrong = ((3.0 * (chosen[..., None] == classes)).softmax(dim=-1) for chosen in (right, wrong))
    elif predictions.shape[:-1] == labels.shape:  # Several numbers for each label, such as quantiles.
        right, wrong = (trial[..., None].expand_as(predictions).contiguous() for trial in (right, wrong))
    if right.numel() != predictions.numel():
        return None
    scores = [metrics(trial.to(predictions).view_as(predictions), labels.clone()).get(name) for trial in (right, wrong)]
    best, worst = (math.nan if score is None else float(score) for score in scores)
    if best > worst:
        return "max"
    return "min" if best < worst else None
