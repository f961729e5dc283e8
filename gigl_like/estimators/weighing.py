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
