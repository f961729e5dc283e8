"""Scores sources against a whole catalogue, a block of them at a time."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Protocol

import numpy as np
import torch
from torch import Tensor

from gigl_like.config.errors import InputError, RunError
from gigl_like.data.store.links import Pairs
from gigl_like.runtime.ranks import Ranks

_BLOCK = 1 << 24  # Scores that are held at once.
_TILE = 1 << 18  # Scores in a call of the spec's decoder, which may make a vector for each.
_PAIRS = 1 << 12


class Scorer(Protocol):
    """Both give new float32 arrays."""

    def rows(self, sources: np.ndarray) -> np.ndarray:
        """[sources, all destinations]."""

    def pairs(self, pairs: Pairs) -> np.ndarray: ...


@dataclass(frozen=True)
class ModelScorer:
    """A destination that is not `is_scored` ranks last."""

    decode: Callable[[Tensor, Tensor], Tensor]
    src: Tensor  # Embeddings, by node, on the host.
    dst: Tensor
    is_scored: np.ndarray
    device: torch.device

    def rows(self, sources: np.ndarray) -> np.ndarray:
        own, scores = self.src[torch.tensor(sources)].to(self.device), torch.empty(len(sources), len(self.dst))
        width = max(1, _TILE // len(own))
        for start in range(0, len(self.dst), width):
            part = slice(start, start + width)
            scores[:, part] = self._checked(self._decode(own, self.dst[part].to(self.device)), self.is_scored[part])
        return scores.numpy()

    def pairs(self, pairs: Pairs) -> np.ndarray:
        scores = torch.empty(len(pairs))
        for start in range(0, len(pairs), _PAIRS):
            part = pairs[start : start + _PAIRS]
            src = self.src[torch.tensor(part.src), None].to(self.device)
            dst = self.dst[torch.tensor(part.dst), None].to(self.device)
            scores[start : start + _PAIRS] = self._checked(self._decode(src, dst).flatten(), self.is_scored[part.dst])
        return scores.numpy()

    def _checked(self, scores: Tensor, is_scored: np.ndarray) -> Tensor:
        if not is_scored.all():
            scores = scores.float().where(torch.from_numpy(is_scored).to(self.device), -torch.inf)
        if scores.amax().isnan():
            raise RunError("the model's link scores hold NaN. Lower the optimizer's lr, or check the model.")
        return scores

    def _decode(self, src: Tensor, dst: Tensor) -> Tensor:
        scores, shape = self.decode(src, dst), (*src.shape[:-1], dst.shape[-2])
        if scores.shape != shape:
            given = f"from src {list(src.shape)} and dst {list(dst.shape)}, link_scores gave shape {list(scores.shape)}"
            raise InputError(f"{given}. It must give {list(shape)}: a score for each pair.")
        return scores


def own_blocks(num_sources: int, num_destinations: int, ranks: Ranks) -> Iterator[slice]:
    """Blocks are dealt to the ranks in turn. Their bounds do not depend on the number of ranks."""
    size = min(max(1, _BLOCK // max(num_destinations, 1)), 512)
    for start in range(ranks.rank * size, num_sources, ranks.size * size):
        yield slice(start, min(start + size, num_sources))
