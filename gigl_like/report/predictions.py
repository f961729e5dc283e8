"""Predictions against the truth: confusion, precision and recall, errors, or the ranks of links."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import torch

from gigl_like.data.store.schema import Label
from gigl_like.report.charts import Axis, Series, chart
from gigl_like.report.markup import Html, card, grid, join, note, short, table, tag
from gigl_like.report.probabilities import budgets, reliability
from gigl_like.report.subject import Omitted, Subject
from gigl_like.targets.record import Ranked

_MOST_COLUMNS, _MOST_CLASSES, _MOST_POINTS = 4, 12, 1500
_SHARE = (0, 1)


def section(subject: Subject) -> Html:
    if subject.label_kind == "none":
        raise Omitted("the task reads no labels")
    record, labels = subject.record, subject.graph.schema.labels
    if record.ranked:
        count = sum(len(ranks) for _, _, ranks in record.ranked.links)
        return join(note(subject.coverage(count, "links")), grid(*_links(record.ranked, subject.metrics["baselines"])))
    if not record.predicted:
        raise Omitted("infer_batch gives no predictions")
    given, count = record.predicted.predictions.detach(), len(record.predicted.labels)
    truth = record.predicted.labels.numpy().reshape(count, -1)
    outputs = (given.float() if given.is_floating_point() else given.long()).numpy()
    are_classes, width = subject.label_kind == "classes", max(len(label.classes) for label in labels)
    per_label = (width,) if are_classes and given.is_floating_point() else ()
    is_one_column = len(labels) == 1 and outputs.shape[1:] == per_label
    if not is_one_column and outputs.shape[1:] != (len(labels), *per_label):
        expected = "a class, or a score for each class," if are_classes else "one number"
        raise Omitted(f"the spec's predictions have shape {list(outputs.shape)}, and not {expected} for each label")
    predicted = outputs = outputs.reshape(count, len(labels), *per_label)
    if per_label:
        is_padding = np.arange(width) >= np.array([len(label.classes) for label in labels])[:, None]
        predicted = subject.decide(torch.from_numpy(np.where(is_padding, -np.inf, outputs))).numpy()
    cards: list[Html] = []
    if (weights := record.predicted.extras.weight_array) is None:
        weights = np.ones(count)
    for column, label in enumerate(labels[:_MOST_COLUMNS]):
        is_there = truth[:, column] >= 0 if are_classes else np.isfinite(truth[:, column])
        if is_there.any() and are_classes:
            own_outputs, own_truth = outputs[is_there, column], truth[is_there, column]
            cards += _classes(label, own_outputs, predicted[is_there, column], own_truth, weights[is_there])
            cards += _probabilities(subject, column, own_outputs, own_truth, weights[is_there])
        elif is_there.any():
            cards += _numbers(label, outputs[is_there, column], truth[is_there, column])
    text = subject.coverage(count, "examples")
    if are_classes and record.predicted.extras.weights is not None:
        text += " The curves count each row by its weight."
    if len(labels) > _MOST_COLUMNS:
        text += f" The first {_MOST_COLUMNS} of {len(labels):,} label columns are shown."
    return join(note(text), grid(*cards))


def _classes(
    label: Label, outputs: np.ndarray, predicted: np.ndarray, truth: np.ndarray, weights: np.ndarray
) -> Iterator[Html]:
    if predicted.min() < 0 or predicted.max() >= len(label.classes):
        raise Omitted("the spec's predictions are not the numbers of classes")
    yield _confusion(label, predicted, truth)
    if outputs.ndim == 2 and len(label.classes) == 2:
        scores = outputs[:, label.positive]
        if not np.allclose(outputs[:, :2].sum(axis=1), 1, atol=1e-2):  # Logits mean something only beside each other.
            scores = scores - outputs[:, 1 - label.positive]
        title = f"Precision and recall: {short(label.name)} = {short(label.classes[label.positive])}"
        counts = weights > 0
        yield card(title, _precision_recall(scores[counts], truth[counts] == label.positive, weights[counts]))


def _probabilities(
    subject: Subject, column: int, outputs: np.ndarray, truth: np.ndarray, weights: np.ndarray
) -> Iterator[Html]:
    """A spec's own scores need not be probabilities."""
    if (
        outputs.ndim != 2
        or outputs.min() < 0
        or not np.allclose(outputs.sum(axis=1), 1, atol=1e-2)
        or not weights.any()
    ):
        return
    label, policy = subject.graph.schema.labels[column], subject.policy
    yield reliability(label, outputs, truth, weights, policy.is_calibrated and policy.scalings[column] is not None)
    is_positive = truth == label.positive
    if subject.graph.schema.has_one_binary_label and weights[is_positive].any():
        yield budgets(outputs[:, label.positive], is_positive, weights, policy.threshold)


def _confusion(label: Label, predicted: np.ndarray, truth: np.ndarray) -> Html:
    size = len(label.classes)
    commonest = np.argsort(-np.bincount(truth, minlength=size + 1)[:size], kind="stable")
    shown = np.sort(commonest[:_MOST_CLASSES])
    place = np.r_[np.full(size, len(shown)), len(shown) + 1]
    place[shown] = np.arange(len(shown))
    names = [*(label.classes[code] for code in shown), f"({size - len(shown):,} others)", "(not in training)"]
    titles = [tag("span", short(name, 24), title=short(name, 200)) for name in names]
    cells = place[truth] * len(names) + place[predicted]
    counts = np.bincount(cells, minlength=len(names) ** 2).reshape(len(names), -1)
    columns = len(shown)
    key = "Counts, shaded by their share of the row. "
    key += "The predicted class follows any threshold, or else has the highest score, after any class weights."
    if size > len(shown):
        columns += 1
        key += " The commonest classes are shown; among the others, right and wrong share a cell."
    rows = [
        [title, *(_shaded(count, row.sum()) for count in row[:columns])]
        for number, (title, row) in enumerate(zip(titles, counts))
        if number < columns or row.any()
    ]
    style = "matrix"
    if columns <= 3:
        style += " few"
    elif sum(len(str(name)[:24]) for name in names[:columns]) > 60:
        style += " turned"
    matrix = table(["Actual ↓ Predicted →", *titles[:columns]], rows, style)
    return card(f"Confusion matrix: {short(label.name)}", matrix, note(key), is_wide=columns > 5)


def _shaded(count: int, total: int) -> Html:
    share, style = count / max(total, 1), "heat" if count else "heat zero"
    return tag("span", f"{count:,}", style=f"--share:{share:.2f}", title=f"{share:.1%}", class_=style)


def _precision_recall(scores: np.ndarray, is_positive: np.ndarray, weights: np.ndarray | None = None) -> Html:
    if is_positive.all() or not is_positive.any():
        return note("It needs both positives and negatives, and the split has only one kind.")
    from sklearn.metrics import precision_recall_curve

    curve = precision_recall_curve(is_positive, scores, sample_weight=weights)
    precision, recall = (values[-2::-1] for values in curve[:2])
    is_step = np.diff(recall, prepend=0) > 0
    precision, recall = precision[is_step], recall[is_step]
    area, rate = np.diff(recall, prepend=0) @ precision, float(np.average(is_positive, weights=weights))
    series = [  # Steps, whose area is the average precision.
        Series(f"model (average precision {area:.3f})", np.r_[0, recall.repeat(2)[:-1]], precision.repeat(2)),
        Series(f"chance ({rate:.3f})", _SHARE, [rate, rate], None, "guide"),
    ]
    return chart(Axis("Recall", _SHARE), Axis("Precision", _SHARE), series)


def _numbers(label: Label, predicted: np.ndarray, truth: np.ndarray) -> Iterator[Html]:
    kept, name = np.random.default_rng(0).permutation(len(truth))[:_MOST_POINTS], short(label.name, 24)
    both = np.r_[truth[kept], predicted[kept]].astype(float)
    ends = [both[np.isfinite(both)].min(), both[np.isfinite(both)].max()]
    points = Series(f"{len(kept):,} examples", truth[kept], predicted[kept], style="points")
    series = [points, Series("predicted = true", ends, ends, None, "guide")]
    yield card(f"Predicted against true: {name}", chart(Axis(f"True {name}"), Axis(f"Predicted {name}"), series))
    errors = np.sort(np.abs(predicted.astype(float) - truth))
    within = Series("model", errors, np.arange(1, len(errors) + 1) / len(errors))
    yield card(f"Size of the errors: {name}", chart(Axis("Absolute error"), Axis("Share within it", _SHARE), [within]))


def _links(ranked: Ranked, baselines: dict[str, dict[str, Any]]) -> Iterator[Html]:
    ranks = np.sort(np.concatenate([part for _, _, part in ranked.links]))
    series = []
    for colour, (name, values) in enumerate(baselines.items(), 1):
        hits = {int(key[5:]): value for key, value in values.items() if key.startswith("hits@") and value is not None}
        series.append(Series(name, list(hits), list(hits.values()), colour, "marked"))
    last = max(10, np.ceil(ranks[-1]), *(cutoff for baseline in series for cutoff in baseline.x))
    cutoffs = np.unique(np.geomspace(1, last, 200).round())
    series.insert(0, Series("model", cutoffs, ranks.searchsorted(cutoffs, "right") / len(ranks)))
    x, y = Axis("Cut-off K (log scale)", (1, last), "log"), Axis("Share of links in the top K", _SHARE)
    yield card("Hits by cut-off", chart(x, y, series))
    if not len(ranked.positives):
        return
    scores = np.unique(np.r_[ranked.positives, ranked.negatives], return_inverse=True)[1]  # Some may be infinite.
    text = note(
        f"{len(ranked.positives):,} links against {len(ranked.negatives):,} negatives, as for roc_auc. "
        "Where links are rarer than that, precision is lower."
    )
    yield card("Precision and recall", _precision_recall(scores, np.arange(len(scores)) < len(ranked.positives)), text)
