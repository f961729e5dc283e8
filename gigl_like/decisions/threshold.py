"""Chooses the score from which a row is flagged.

A threshold lies midway between two scores of validation, so that rounding in a later run cannot move a row across it.
Precision and recall count rows by their weights. The flag rate is a budget of reviews, and counts each row once.
"""

import numpy as np

RATES = ("precision", "recall", "flag_rate")


def for_flag_rate(scores: np.ndarray, flag_rate: float) -> float:
    """Rows that tie are flagged together or not at all, and the budget is never exceeded."""
    first_over_budget = np.sort(scores)[::-1][min(int(flag_rate * len(scores) + 1e-9), len(scores) - 1)]
    flagged = scores[scores > first_over_budget]
    if not len(flagged):
        return max((float(first_over_budget) + 1) / 2, float(first_over_budget) + 1e-6)
    return _just_below(scores, flagged.min())


def for_precision(
    scores: np.ndarray, is_positive: np.ndarray, weights: np.ndarray, min_precision: float
) -> tuple[float, float]:
    """The threshold with the most recall at that precision, or else that of the best precision; and its precision."""
    from sklearn.metrics import precision_recall_curve

    if not weights[is_positive].any():
        return 1.0, 0.0
    counts = weights > 0
    precision, recall, cuts = precision_recall_curve(is_positive[counts], scores[counts], sample_weight=weights[counts])
    precision, recall = precision[:-1], recall[:-1]
    reaches = precision >= min(min_precision, precision.max())
    best = np.flatnonzero(reaches & (recall == recall[reaches].max()))[-1]
    return _just_below(scores, cuts[best]), float(precision[best])


def rates(is_flagged: np.ndarray, is_positive: np.ndarray, weights: np.ndarray) -> dict[str, float]:
    """One that is undefined is NaN."""
    caught = weights[is_flagged & is_positive].sum()
    with np.errstate(invalid="ignore"):
        shares = caught / weights[is_flagged].sum(), caught / weights[is_positive].sum(), is_flagged.mean()
    return dict(zip(RATES, shares))


def _just_below(scores: np.ndarray, lowest_flagged: float) -> float:
    return (float(lowest_flagged) + float(scores[scores < lowest_flagged].max(initial=0))) / 2
