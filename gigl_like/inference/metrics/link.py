"""Metrics of ranked links. A tie is never settled in the model's favour, nor by the order of ids."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numba import prange

from gigl_like.runtime.jit import parallel_kernel

Array = np.ndarray

_MOST_SCANS = 64  # For a source with more positives, one sort of its row is cheaper.


class Places(NamedTuple):
    """Where each positive stands among its rivals."""

    above: Array  # Rivals that score higher.
    level: Array  # Rivals that score the same.
    rivals: Array

    @property
    def rank(self) -> Array:
        """From 1. Tied scores share their mean rank."""
        return 1 + self.above + self.level / 2


def places(positives: Array, negatives: Array) -> Places:
    """With the same negatives for every positive."""
    ordered = np.sort(negatives)
    low, high = ordered.searchsorted(positives), ordered.searchsorted(positives, "right")
    return Places(len(ordered) - high, high - low, np.full(len(positives), len(ordered)))


def ranking(placed: Places, cutoffs: Sequence[int]) -> dict[str, float]:
    """A positive with no rival says nothing, and is left out."""
    rank = placed.rank[placed.rivals > 0]
    return {"mrr": _mean(1 / rank)} | {f"hits@{k}": _mean(rank <= k) for k in cutoffs}


def roc_auc(placed: Places) -> float:
    has_rival = placed.rivals > 0
    return _mean(1 - (placed.rank - 1)[has_rival] / placed.rivals[has_rival])


def retrieval(above: Array, level: Array, source: Array, cutoffs: Sequence[int]) -> dict[str, float]:
    """Means over sources, numbered from 0, of their expected values when ties fall in random order.

    Here `above` and `level` count a source's other positives too.
    """
    sizes = np.bincount(source)
    gains = np.r_[0, np.cumsum(1 / np.log2(np.arange(min(max(cutoffs), (above + level).max(initial=0) + 1)) + 2))]
    recall, ndcg = {}, {}
    for k in cutoffs:
        first, last = above.clip(max=k), (above + level + 1).clip(max=k)
        recall[f"recall@{k}"] = _mean(np.bincount(source, (last - first) / (level + 1)) / sizes)
        ideal = gains[sizes.clip(max=k)]
        ndcg[f"ndcg@{k}"] = _mean(np.bincount(source, (gains[last] - gains[first]) / (level + 1)) / ideal)
    return recall | ndcg


def count_rivals(scores: Array, ptr: Array, positives: Array, candidates: Array, draws: Array, out: Array) -> None:
    """`scores` is [sources, destinations], with NaN for what is no rival. Source i has `positives[ptr[i]:ptr[i + 1]]`.

    Each positive's row of `out` gets: the three fields of `Places`; how many of its source's other positives are above
    it, and level with it; and the score of a rival that its entry of `draws` picks at random, or NaN.
    """
    is_hub = np.diff(ptr) > _MOST_SCANS
    _scan(scores, ptr, positives, candidates, draws, is_hub, out)
    for source in np.flatnonzero(is_hub):
        rows, row = slice(ptr[source], ptr[source + 1]), scores[source]
        out[rows, 0], out[rows, 1], _ = places(positives[rows], row[~np.isnan(row)])
        among_own = places(positives[rows], positives[rows])
        out[rows, 3], out[rows, 4] = among_own.above, among_own.level - 1


@parallel_kernel
def _scan(
    scores: Array, ptr: Array, positives: Array, candidates: Array, draws: Array, is_hub: Array, out: Array
) -> None:
    """As `count_rivals`, by a pass over the row for each positive. A hub gets only its rivals' number and its draws."""
    for i in prange(len(scores)):
        row, rivals = scores[i], 0
        for j in range(len(row)):
            rivals += row[j] == row[j]
        for own in range(ptr[i], ptr[i + 1]):
            drawn, state = np.nan, draws[own]
            while rivals and drawn != drawn:  # Knuth's generator has a full period, so this ends.
                state = state * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
                drawn = row[candidates[np.int64(state >> np.uint64(11)) % len(candidates)]]
            out[own, 2], out[own, 5] = rivals, drawn
            if is_hub[i]:
                continue
            value, above, level = positives[own], 0, 0
            for j in range(len(row)):
                above += row[j] > value
                level += row[j] == value
            out[own, 0], out[own, 1] = above, level
            above, level = 0, -1
            for other in range(ptr[i], ptr[i + 1]):
                above += positives[other] > value
                level += positives[other] == value
            out[own, 3], out[own, 4] = above, level


def _mean(values: Array) -> float:
    return float(values.mean()) if len(values) else float("nan")
