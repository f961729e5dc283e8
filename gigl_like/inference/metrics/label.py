"""Metrics of predicted labels. One that is undefined is NaN.

With several label columns, each metric is the mean over the columns for which it is defined.
"""

from collections.abc import Iterable, Sequence

import numpy as np

RANKING = ["roc_auc", "pr_auc", "recall_at_precision"]


def classification(
    probabilities: np.ndarray,
    labels: np.ndarray,
    positives: Sequence[int | None],
    min_precision: float,
    ranks_each_class: bool = False,
    predicted_classes: np.ndarray | None = None,
) -> dict[str, float]:
    """`probabilities` is [rows, columns, classes] and `labels` is [rows, columns], -1 where missing.

    `positives` has the positive class of each binary column, and None for any other. Ranking metrics are given if all
    columns are binary, or if `ranks_each_class` asks for each class against the rest. `predicted_classes` is
    [rows, columns], and by default has the most probable ones.
    """
    is_binary = None not in positives
    names = ["acc", "macro_f1"]
    if is_binary:
        names = RANKING + names
    elif ranks_each_class:
        names += RANKING
    by_name: dict[str, list[float]] = {name: [] for name in names}
    for column, positive in enumerate(positives):
        is_there = labels[:, column] >= 0
        truth, scores = labels[is_there, column], probabilities[is_there, column]
        if not len(truth):
            continue
        predicted = scores.argmax(axis=1) if predicted_classes is None else predicted_classes[is_there, column]
        by_name["acc"].append(float((predicted == truth).mean()))
        # Among several tags, what counts is finding each one: that is the F1 of its positive class.
        by_name["macro_f1"].append(_f1(truth, predicted, positive if is_binary and len(positives) > 1 else None))
        if "roc_auc" in by_name:
            classes = [positive] if positive is not None else range(scores.shape[1])
            by_class = [_ranking(truth == code, scores[:, code], min_precision) for code in classes]
            for name, values in zip(RANKING, zip(*by_class)):
                by_name[name].append(_mean(values))
    return {name: _mean(values) for name, values in by_name.items()}


def regression(predictions: np.ndarray, labels: np.ndarray, stds: Sequence[float]) -> dict[str, float]:
    """Both are [rows, columns]; a missing label is NaN. `stds` has each column's standard deviation in training.

    With several columns the first metric is `scaled_rmse`, in those deviations, so that no column's unit decides it.
    """
    errors = [column[~np.isnan(column)] for column in (predictions.astype(np.float64) - labels).T]
    rmses = [np.sqrt(np.square(column).mean()) if len(column) else np.nan for column in errors]
    in_units = {"rmse": _mean(rmses), "mae": _mean(np.abs(column).mean() for column in errors if len(column))}
    if len(errors) == 1:
        return in_units
    return {"scaled_rmse": _mean(rmse / std for rmse, std in zip(rmses, stds) if std)} | in_units


def _f1(truth: np.ndarray, predicted: np.ndarray, only: int | None) -> float:
    """Over the classes that are true or predicted somewhere, or `only` that one."""
    from sklearn.metrics import f1_score

    classes = None if only is None else [only]
    return _mean(f1_score(truth, predicted, labels=classes, average=None, zero_division=np.nan))


def _ranking(is_positive: np.ndarray, scores: np.ndarray, min_precision: float) -> tuple[float, float, float]:
    if is_positive.all() or not is_positive.any():
        return np.nan, np.nan, np.nan
    from sklearn.metrics import precision_recall_curve, roc_auc_score

    precision, recall, _ = precision_recall_curve(is_positive, scores)  # It ends at precision 1 and recall 0.
    pr_auc = -np.diff(recall) @ precision[:-1]
    return roc_auc_score(is_positive, scores), pr_auc, recall[precision >= min_precision].max()


def _mean(values: Iterable[float]) -> float:
    defined = [value for value in values if not np.isnan(value)]
    return float(np.mean(defined)) if defined else float("nan")
