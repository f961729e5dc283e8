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


def pr_auc(positives: Array, negatives: Array) -> float:
    """Average precision. A positive is taken to come after all that tie with it."""
    as_high = [len(scores) - np.sort(scores).searchsorted(positives) for scores in (positives, negatives)]
    return _mean(as_high[0] / (as_high[0] + as_high[1])) if len(negatives) else float("nan")


def of_lists(is_hit: Array, num_links: Array, cutoffs: Sequence[int]) -> dict[str, Array]:
    """For each source, from `is_hit` [sources, places in its list] and its number of links."""
    gains, hits = 1 / np.log2(np.arange(max(is_hit.shape[1], min(max(cutoffs), num_links.max()))) + 2), is_hit.cumsum(1)
    places = np.arange(is_hit.shape[1])
    discounted, precisions = (is_hit * gains[places]).cumsum(1), (is_hit * hits / (places + 1)).cumsum(1)
    last, most = {k: min(k, len(places)) - 1 for k in cutoffs}, {k: num_links.clip(max=k) for k in cutoffs}
    return (
        {f"recall@{k}": hits[:, last[k]] / num_links for k in cutoffs}
        | {f"ndcg@{k}": discounted[:, last[k]] / gains.cumsum()[most[k] - 1] for k in cutoffs}
        | {f"map@{k}": precisions[:, last[k]] / most[k] for k in cutoffs}
    )


def count_rivals(scores: Array, ptr: Array, positives: Array, candidates: Array, draws: Array) -> tuple[Places, Array]:
    """`scores` is [sources, destinations], with NaN for what is no rival. Source i has `positives[ptr[i]:ptr[i + 1]]`.

    Returns each positive's place, and a rival that its entry of `draws` picks at random from `candidates`, or -1.
    """
    is_hub, out = np.diff(ptr) > _MOST_SCANS, np.empty((4, len(positives)), np.int64)
    _scan(scores, ptr, positives, candidates, draws, is_hub, out)
    for source in np.flatnonzero(is_hub):
        links, row = slice(ptr[source], ptr[source + 1]), scores[source]
        out[0, links], out[1, links], _ = places(positives[links], row[~np.isnan(row)])
    return Places(*out[:3]), out[3]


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
            drawn, state = -1, draws[own]
            while rivals and (drawn < 0 or row[drawn] != row[drawn]):  # Knuth's generator has a full period.
                state = state * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
                drawn = candidates[np.int64(state >> np.uint64(11)) % len(candidates)]
            out[2, own], out[3, own] = rivals, drawn
            if is_hub[i]:
                continue
            value, above, level = positives[own], 0, 0
            for j in range(len(row)):
                above += row[j] > value
                level += row[j] == value
            out[0, own], out[1, own] = above, level


def _mean(values: Array) -> float:
    return float(values.mean()) if len(values) else float("nan")
