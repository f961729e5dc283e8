"""`ease`: a ridge regression of each destination on all the others, in closed form (Steck, 2019).

With X the links and P = (XᵀX + λI)⁻¹, a source whose links are x scores x - xP / diag(P). With fewer sources than
destinations, P = (I - XᵀKX) / λ for K = (XXᵀ + λI)⁻¹, which is the smaller inverse.
"""

import dataclasses
from collections.abc import Callable
from typing import ClassVar

import numpy as np
import torch
from scipy import sparse
from scipy.linalg import lapack

from gigl_like.config.errors import InputError
from gigl_like.data.store.arrays import chunks
from gigl_like.estimators.recommenders.column_scores import ColumnScores, most_linked
from gigl_like.estimators.recommenders.past import Past
from gigl_like.estimators.recommenders.recommender import MEMORIES, Recommender
from gigl_like.inference.scores import Query

Array = np.ndarray
# The destinations that are modelled, ascending, and a function from sources' links to them to their scores.
Solution = tuple[Array, Callable[[sparse.csr_array], Array]]

_MOST_COLUMNS = 100_000  # With few sources.
_MOST_PRODUCTS = 2e9  # In the Gram matrix. Past it, a sample of the sources is used.
_LEAST_PENALTY = 1e-6  # Of the Gram matrix's norm, for float32 to hold the inverse.


class Ease(Recommender):
    @dataclasses.dataclass
    class Args:
        # The side of the matrix that is inverted. If there are more sources and more destinations than this, only the
        # most linked destinations are modelled.
        max_size: int = 6000

        def __post_init__(self) -> None:
            if not 1 <= self.max_size <= 40_000:
                raise InputError(f"model_config.estimators: max_size is {self.max_size}, and must be from 1 to 40,000.")

    choices: ClassVar = {"penalty": (4, (1, 3, 10, 30, 100, 300, 1000, 3000, 10_000)), "memory": (0, MEMORIES)}

    def scores(self, past: Past, query: Query) -> ColumnScores:
        settings = self.settings["penalty"], self.args.max_size  # type: ignore[attr-defined]
        columns, apply = past.shared("ease", settings, lambda: solve(past, *settings))
        return ColumnScores(query, past, columns, self.settings["memory"], apply)


def solve(past: Past, penalty: float, max_size: int) -> Solution:
    is_linked, columns = np.diff(past.links.indptr) > 0, most_linked(past, max(_MOST_COLUMNS, max_size))
    if is_linked.sum() <= min(max_size, len(columns)):
        return columns, _by_sources(past.links[is_linked][:, columns], penalty)
    columns = most_linked(past, max_size)
    links = past.links[:, columns]
    if (share := _MOST_PRODUCTS / np.square(np.diff(links.indptr), dtype=np.float64).sum()) < 1:
        links = links[past.keys("src") < share * 2.0**64]
    return columns, _by_destinations(links, penalty)


def _by_destinations(links: sparse.csr_array, penalty: float) -> Callable[[sparse.csr_array], Array]:
    weights = _inverse((links.T.tocsr() @ links).toarray(), penalty)
    weights /= -weights.diagonal()
    np.fill_diagonal(weights, 0)
    return lambda profiles: profiles @ weights


def _by_sources(links: sparse.csr_array, penalty: float) -> Callable[[sparse.csr_array], Array]:
    reverse = links.T.tocsr()
    inverse, diagonal = _inverse((links @ reverse).toarray(), penalty), np.empty(reverse.shape[0], np.float32)
    for part in chunks(len(diagonal), 4096):
        diagonal[part] = 1 - reverse[part].multiply(reverse[part] @ inverse).sum(axis=1)
    diagonal = diagonal.clip(min=_LEAST_PENALTY)
    scaled = sparse.diags_array(1 / diagonal) @ reverse

    def apply(profiles: sparse.csr_array) -> Array:
        overlaps = torch.from_numpy(links @ profiles.T.toarray(order="C"))
        scores = (scaled @ (torch.from_numpy(inverse) @ overlaps).numpy()).T
        own = profiles.tocoo()
        scores[own.row, own.col] += own.data * (1 - 1 / diagonal[own.col])
        return scores

    return apply


def _inverse(gram: Array, penalty: float) -> Array:
    gram[np.diag_indices(len(gram))] += max(penalty, _LEAST_PENALTY * gram.sum(axis=1).max(initial=0))
    if not len(gram):
        return gram
    # Between distant nodes, the inverse would fade into subnormal numbers, on which a CPU is many times slower.
    gram += 1e-6
    factor, _ = lapack.spotrf(gram.T, overwrite_a=True)
    inverse = lapack.spotri(factor, overwrite_c=True)[0].T  # Its upper triangle is 0.
    inverse[np.diag_indices(len(inverse))] /= 2
    return inverse + inverse.T
