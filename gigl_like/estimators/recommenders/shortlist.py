"""Scores in two stages: some estimators propose destinations, and a costlier function orders those."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gigl_like.config.config import Config
from gigl_like.data.store.arrays import is_among, sorted_distinct
from gigl_like.data.store.links import pair_keys, unpack
from gigl_like.estimators.recommenders.past import Past
from gigl_like.estimators.recommenders.recommender import RECENT
from gigl_like.inference.retrieval import is_held
from gigl_like.inference.scores import Query, Scores
from gigl_like.inference.selection import Best, best_of_pairs

Array = np.ndarray
LEAST_PROPOSED = 100  # By each estimator.


def shortlist_depth(config: Config) -> int:
    return max(LEAST_PROPOSED, config.pb.inferencer_config.top_k)


def propose(proposers: Iterable[Scores], depth: int) -> Array:
    """The `pair_keys` of rows and destinations that are in any of their lists, ascending."""
    return sorted_distinct(np.concatenate([pair_keys(*scores.best(depth).pairs()) for scores in proposers]))


class Shortlist(Scores):
    """What nobody proposed comes after the shortlist, in order of popularity. `at` gives any pair its own score."""

    def __init__(
        self,
        query: Query,
        past: Past,
        proposed: Callable[[], Array],
        pair_scores: Callable[[Array, Array], Array],
        depth: int,
    ) -> None:
        super().__init__(query)
        self._past, self._proposed, self.pair_scores, self._depth = past, proposed, pair_scores, depth

    @cached_property
    def keys(self) -> Array:
        return self._proposed()

    @cached_property
    def _scores(self) -> Array:
        return self.at(*unpack(self.keys))

    def _at(self, rows: Array, dst: Array) -> Array:
        return self.pair_scores(rows, dst)

    def _dense(self) -> Array:
        (rows, dst), order = unpack(self.keys), self._past.popular(RECENT)[1]
        lowest, steps = np.zeros(len(self.query), np.float32), np.empty(len(order), np.float32)
        np.minimum.at(lowest, rows, self._scores)
        steps[order] = np.log(np.arange(len(order)) + 2)
        scores = lowest[:, None] - steps
        scores[rows, dst] = self._scores
        return scores

    def best(self, k: int) -> Best:
        if k > self._depth:
            return super().best(k)
        return best_of_pairs(len(self.query), *unpack(self.keys), self._scores, self.query.listable, k)


@dataclass(frozen=True)
class PairSample:
    """A query's links, and a sample of its other pairs, in order of row and destination."""

    rows: Array
    dst: Array
    is_link: Array
    stands_for: Array  # The inverse of the chance that the pair would be in the sample if it were no link.

    @classmethod
    def draw(
        cls,
        query: Query,
        proposed: Array,
        links: Array,
        since: Array,
        share: float,
        num_uniform: int,
        random: np.random.Generator,
    ) -> "PairSample":
        """A share of the proposed pairs, and for each row some that are drawn from all.

        `proposed` and `links` are keys, and `since` is the destinations' time of arrival.
        """
        listed = np.flatnonzero(query.listable.is_listed)
        uniform = pair_keys(
            np.repeat(np.arange(len(query)), num_uniform), random.choice(listed, len(query) * num_uniform)
        )
        kept = proposed[random.random(len(proposed)) < share]
        keys = sorted_distinct(np.r_[links, kept, uniform[~is_among(uniform, proposed)]])
        keys = keys[~is_among(keys, query.listable.struck) & query.listable.is_listed[unpack(keys)[1]]]
        if query.times is not None:
            keys = keys[is_held(since[unpack(keys)[1]], query.times[unpack(keys)[0]])]
        uniform_share = 1 - (1 - 1 / len(listed)) ** num_uniform
        return cls(
            *unpack(keys),
            is_among(keys, np.sort(links)),
            np.where(is_among(keys, proposed), 1 / share, 1 / uniform_share),
        )
