"""Refuses a feature that gives a label away: one column from which a small tree predicts it almost perfectly."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

from gigl_like.config.config import Config
from gigl_like.config.errors import quote
from gigl_like.config.graph_types import RootType, label_task, task_path
from gigl_like.config.query.settings import TABLES_PATH
from gigl_like.data.store.graph import Attributes, Graph
from gigl_like.data.store.schema import Features, Label
from gigl_like.data.tables.column_patterns import matches_any

if TYPE_CHECKING:
    from gigl_like.runtime.ranks import Ranks

LEAST_ROWS = 60
_SCREENED_ROWS, _CONFIRMED_ROWS = 2000, 200_000
_MOST_TREES, _LEAST_LABELS = 4000, 8
_LEAST_VALUES = 20  # On each side of a threshold, for a column to count as continuous.
# The errors that a giveaway makes at most, as a share of those of a guess. For numbers they are squared, and of ranks.
_CLASS_ERRORS, _NUMBER_ERRORS, _SCREENING_ERRORS = 0.1, 0.02, 0.3


def refuse_giveaways(config: Config, graph: Graph, ranks: "Ranks", label_kind: str) -> list[str]:
    """Returns a sentence on each giveaway that is trusted. All ranks take part."""
    is_checked = ranks.is_first and label_kind != "none"
    giveaways = ranks.broadcast_object(
        list(dict.fromkeys(_giveaways(graph, label_kind == "numbers"))) if is_checked else []
    )
    trusted = label_task(config.pb).trusted_features
    refused = [(column, label) for column, label in giveaways if not matches_any(column, trusted)]
    if refused:
        claims = "; ".join(f"{quote(column)} alone predicts {quote(label)}" for column, label in refused[:10])
        columns = ", ".join(dict.fromkeys(quote(column) for column, _ in refused[:10]))
        removal = "remove it from the features"
        if config.compiled:
            removal = f"list it under its table's ignore or known_at, in {TABLES_PATH}"
        raise config.error(
            task_path(config.pb),
            f"{claims} almost perfectly. If such a column is made from the label, or filled in only once the label is "
            f"known, the scores would be false: {removal}. If it is known beforehand, set "
            f"{task_path(config.pb)}.trusted_features: [{columns}].",
        )
    return [
        f"{quote(column)} alone predicts {quote(label)} almost perfectly. It is in trusted_features."
        for column, label in giveaways
    ]


def gives_away(x: np.ndarray, y: np.ndarray, are_numbers: bool, is_code: bool = False) -> bool:
    """Whether a column, `x` [rows, inputs], predicts `y` [rows] almost perfectly, on enough rows to rule out chance.

    The rows must be in random order. `y` has numbers or the codes of classes. `is_code` says that `x` has categories.
    """
    _, counts = np.unique(y, return_counts=True)
    if len(y) < LEAST_ROWS or len(y) - counts.max() < 10:
        return False
    errors, of_guess = np.sum([_errors(x, y, are_numbers, is_code, fold) for fold in (0, 1)], axis=0)
    if are_numbers:
        return errors <= _NUMBER_ERRORS * of_guess
    # With so many errors here, about this many are the most to expect on other rows.
    return (np.sqrt(errors) + 1) ** 2 + 1 <= _CLASS_ERRORS * of_guess


def checked_labels(graph: Graph) -> list[Label]:
    """All of them, unless there are both many labels and many columns."""
    columns = sum(len(_columns(graph.schema.root_features(root_type))) for root_type in graph.labels)
    return graph.schema.labels[: max(_LEAST_LABELS, _MOST_TREES // max(columns, 1))]


def _giveaways(graph: Graph, are_numbers: bool) -> Iterator[tuple[str, str]]:
    """Each column with its label. A small sample screens the columns, and a large one decides."""
    for root_type, labels in graph.labels.items():
        features = graph.schema.root_features(root_type)
        if not (columns := _columns(features)):
            continue
        rows, attributes, places = _examples(graph, root_type)
        for number, label in enumerate(checked_labels(graph)):
            y = (labels.numbers if are_numbers else labels.classes)[rows, number]
            has_label = ~np.isnan(y) if are_numbers else y >= 0
            y, labelled = y[has_label], places[has_label]
            if len(y) < LEAST_ROWS:
                continue
            screened = _screened(y)
            dense, codes = attributes.dense[labelled[screened]], attributes.codes[labelled[screened]]
            for name, span, is_code in columns:
                errors, of_guess = _errors((codes if is_code else dense)[:, span], y[screened], are_numbers, is_code, 0)
                if errors >= _SCREENING_ERRORS * of_guess:
                    continue
                stored = attributes.codes if is_code else attributes.dense
                parts = np.array_split(labelled, len(labelled) // _SCREENED_ROWS + 1)
                x = np.concatenate([stored[part][:, span].copy() for part in parts])
                if not are_numbers and _is_only_input(name, features) and _is_cut_from(x, y):
                    continue
                if gives_away(x, y, are_numbers, is_code):
                    yield name, label.name


def _is_only_input(name: str, features: Features) -> bool:
    """Whether this number is all that varies between the examples, so that it cannot have slipped in among others."""
    varying = [column.name for column in features.numeric if not column.is_constant]
    return varying == [name] and not (features.categorical or features.text or features.computed_dim)


def _is_cut_from(x: np.ndarray, y: np.ndarray) -> bool:
    """Whether two classes are just the two sides of a threshold on a continuous measurement.

    A column that is filled in after the label has gaps, few values, or a distance between the classes.
    """
    if x.shape[1] > 1 or len(classes := np.unique(y)) != 2:
        return False
    low, high = sorted((np.unique(x[y == label]) for label in classes), key=np.min)
    if min(len(low), len(high)) < _LEAST_VALUES:
        return False
    return bool(0 <= high[0] - low[-1] <= min(np.ptp(low), np.ptp(high)) / _LEAST_VALUES)


def _columns(features: Features) -> list[tuple[str, slice, bool]]:
    """The numbers and categories: each one's name, its inputs, and whether those are among the codes."""
    names = {column.name for column in features.numeric if len(column.shift) == 1}
    names |= {column.name for column in features.categorical}
    columns = [(name, span, False) for name, span in features.spans if name in names]
    if not features.identity:
        columns += [(column.name, slice(number, number + 1), True) for number, column in enumerate(features.coded)]
    return columns


def _examples(graph: Graph, root_type: RootType) -> tuple[np.ndarray, Attributes, np.ndarray]:
    """Training rows in random order, and where their features are.

    A node with several examples gives one, since a tree could otherwise learn each node's label by heart.
    """
    train = graph.labels[root_type].splits["train"]
    rows = np.random.default_rng(0).choice(train, min(len(train), _CONFIRMED_ROWS), replace=False)
    attributes, places = graph.own_attributes(root_type, rows)
    firsts = np.sort(np.unique(places, return_index=True)[1])
    return rows[firsts], attributes, places[firsts]


def _screened(y: np.ndarray) -> np.ndarray:
    """Some of the rows, of which at most half have the commonest label, so that a rare class is among them."""
    labels, counts = np.unique(y, return_counts=True)
    is_common, half = y == labels[counts.argmax()], _SCREENED_ROWS // 2
    return np.concatenate([np.flatnonzero(is_common)[:half], np.flatnonzero(~is_common)[:half]])


def _errors(x: np.ndarray, y: np.ndarray, are_numbers: bool, is_code: bool, fold: int) -> tuple[float, float]:
    """Those of a tree that the other half of the rows fitted, and those that a guess would make."""
    from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

    _, y, counts = np.unique(y, return_inverse=True, return_counts=True)
    size: dict[str, Any] = {}  # A tree with no limit is a table of each category's label.
    if not is_code:
        size = {"max_leaf_nodes": 64 if are_numbers else max(64, 2 * min(len(counts), 500)), "min_samples_leaf": 2}
    if are_numbers:
        y = (np.cumsum(counts) - counts / 2)[y]
    tree = (DecisionTreeRegressor if are_numbers else DecisionTreeClassifier)(random_state=0, **size)
    predicted, truth = tree.fit(x[1 - fold :: 2], y[1 - fold :: 2]).predict(x[fold::2]), y[fold::2]
    if are_numbers:
        return float(np.square(predicted - truth).sum()), float(truth.var() * len(truth))
    return float((predicted != truth).sum()), float(len(truth) * (1 - np.square(counts / len(y)).sum()))
