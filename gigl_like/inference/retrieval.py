"""Which destinations a source's ranking holds. Metrics, written lists and `Predictor` all rank through this."""

from dataclasses import dataclass

import numpy as np
import torch

from gigl_like.config.graph_types import EdgeType
from gigl_like.data.store.arrays import runs
from gigl_like.data.store.links import Lists


@dataclass(frozen=True)
class Catalogue:
    """The destinations of one link type, as they are known in a split."""

    link_type: EdgeType
    known: Lists
    split: int
    allows_repeats: bool

    def strike(self, scores: np.ndarray, sources: np.ndarray, linked: np.ndarray | None = None) -> None:
        """Sets NaN in `scores` [sources, destinations] for what is never listed.

        That is a source itself, and its known links unless repeats are allowed. For one new source, `linked` has the
        destinations of its links, in place of the stored ones.
        """
        count = scores.shape[1]  # A new node's number is past the last destination's.
        if self.link_type.src == self.link_type.dst:
            rows = np.flatnonzero(sources < count)
            scores[rows, sources[rows]] = np.nan
        if self.allows_repeats:
            return
        if linked is not None:
            scores[0, linked[linked < count]] = np.nan
            return
        ptr, links = runs(self.known.indptr[sources], self.known.indptr[sources + 1])
        rows, is_known = np.repeat(np.arange(len(sources)), np.diff(ptr)), self.known.split[links] <= self.split
        scores[rows[is_known], self.known.dst[links[is_known]]] = np.nan

    def top_k(
        self, scores: np.ndarray, sources: np.ndarray, k: int, linked: np.ndarray | None = None
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        """For each entry of the lists: its row of `scores`, its place from 0, its destination and its score."""
        self.strike(scores, sources, linked)
        best = torch.from_numpy(scores).nan_to_num_(-torch.inf, torch.inf, -torch.inf).topk(min(k, scores.shape[1]))
        rows, places = np.nonzero(best.values.numpy() > -np.inf)
        return rows, places, best.indices.numpy()[rows, places], best.values.numpy()[rows, places]
