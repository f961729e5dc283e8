"""The built-in metrics, for many resamples at once. `inference/metrics` is their reference.

A resample only changes how much each row counts, so the rows are sorted and grouped once. Each function here takes the
rows, and returns one that takes their weights, [rows, resamples], and gives [resamples], with NaN where undefined.
"""

from collections.abc import Callable, Sequence

import numpy as np
from scipy import sparse

Metric = Callable[[np.ndarray], np.ndarray]


def ratio(numerator: np.ndarray, denominator: np.ndarray) -> np.ndarray:
    return numerator / np.where(denominator > 0, denominator, np.nan)


def mean_of_defined(values: Sequence[np.ndarray] | np.ndarray) -> np.ndarray:
    """Over the first axis."""
    return ratio(np.nansum(values, axis=0), (~np.isnan(values)).sum(axis=0))


def mean(values: np.ndarray) -> Metric:
    values = values.astype(np.float64)
    return lambda weights: ratio(values @ weights, weights.sum(axis=0))


def share(is_counted: np.ndarray, is_among: np.ndarray) -> Metric:
    return lambda weights: ratio(weights[is_counted & is_among].sum(axis=0), weights[is_among].sum(axis=0))


def f1(truth: np.ndarray, predicted: np.ndarray, only: int | None) -> Metric:
    classes, places = np.unique(np.r_[truth, predicted], return_inverse=True)
    true_places, predicted_places = np.split(places, 2)
    hits = _summing(true_places, 2 * (truth == predicted), len(classes))
    sizes = _summing(true_places, 1, len(classes)) + _summing(predicted_places, 1, len(classes))
    counted = slice(None) if only is None else classes == only
    return lambda weights: mean_of_defined(ratio(hits @ weights, sizes @ weights)[counted])


def calibration_error(bins: np.ndarray, gaps: np.ndarray) -> Metric:
    by_bin = _summing(bins, gaps, bins.max(initial=0) + 1)
    return lambda weights: ratio(np.abs(by_bin @ weights).sum(axis=0), weights.sum(axis=0))


def ranking(is_positive: np.ndarray, scores: np.ndarray, min_precision: float = 1) -> Metric:
    """Its result is [3, resamples]: ROC-AUC, average precision, and the most recall at that precision."""
    # A curve turns only at the score of a positive. Negatives are summed by the next such score at or below theirs.
    levels = np.unique(-scores[is_positive])
    places = levels.searchsorted(-scores)
    is_tied = np.append(levels, np.nan)[places] == -scores
    masks = (is_positive, ~is_positive, ~is_positive & is_tied)
    sums = [_summing(places, mask, len(levels) + 1) for mask in masks]

    def metrics(weights: np.ndarray) -> np.ndarray:
        positives, negatives, tied = (by_level @ weights for by_level in sums)
        caught, wrong = positives.cumsum(axis=0), negatives.cumsum(axis=0)
        precision = np.nan_to_num(ratio(caught, caught + wrong))
        total = np.where(wrong[-1] > 0, caught[-1], 0)
        roc_auc = ratio((positives * (wrong[-1] - wrong + tied / 2)).sum(axis=0), total * wrong[-1])
        most_caught = (caught * (precision >= min_precision)).max(axis=0)
        return np.stack([roc_auc, ratio((positives * precision).sum(axis=0), total), ratio(most_caught, total)])

    return metrics


def _summing(groups: np.ndarray, values: np.ndarray | float, size: int) -> sparse.csr_array:
    """Times weights, it gives each group's weighted sum of the values."""
    entries = np.broadcast_to(values, len(groups)).astype(np.float64)
    matrix = sparse.csr_array((entries, (groups, np.arange(len(groups)))), (size, len(groups)))
    matrix.eliminate_zeros()
    return matrix
