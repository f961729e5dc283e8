"""Weighs several sets of predictions by greedy selection with replacement (Caruana et al., 2004)."""

from collections.abc import Callable, Sequence

import numpy as np

_STEPS = 20


def greedy_weights(candidates: Sequence[np.ndarray], loss: Callable[[np.ndarray], float]) -> np.ndarray:
    """Weights that sum to 1. Each step adds the candidate that helps the mean most, and the best mean wins."""
    counts, total = np.zeros(len(candidates)), np.zeros_like(candidates[0])
    best_loss, best_counts = np.inf, np.ones(len(candidates))
    for step in range(1, _STEPS + 1):
        losses = np.nan_to_num([loss((total + candidate) / step) for candidate in candidates], nan=np.inf)
        chosen = int(losses.argmin())
        counts[chosen] += 1
        total = total + candidates[chosen]
        if losses[chosen] < best_loss - 1e-9:
            best_loss, best_counts = losses[chosen], counts.copy()
    return best_counts / best_counts.sum()


def equal_among_the_best(losses: Sequence[np.ndarray], most_ratio: float) -> np.ndarray:
    """Equal weights for the candidates whose mean loss is within two standard errors, and a ratio, of the least.

    Each array has a loss for each label. Few labels cannot rank such candidates, and their plain mean is then safer.
    """
    if len(losses[0]) < 2:
        return np.full(len(losses), 1 / len(losses))
    by_label = np.nan_to_num(np.array(losses, np.float64), nan=1e30, posinf=1e30)
    gaps = by_label - by_label[by_label.mean(axis=1).argmin()]
    is_close = gaps.mean(axis=1) <= 2 * gaps.std(axis=1) / np.sqrt(gaps.shape[1])
    is_close &= by_label.mean(axis=1) / most_ratio <= by_label.mean(axis=1).min()
    return is_close / is_close.sum()
