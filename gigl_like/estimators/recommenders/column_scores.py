"""The scores of an estimator that models some of the destinations, and gives each of those a score for every source."""

from collections.abc import Callable
from functools import cached_property

import numpy as np
from scipy import sparse

from gigl_like.estimators.recommenders.past import Past
from gigl_like.estimators.recommenders.recommender import OwnScores
from gigl_like.inference.scores import Query
from gigl_like.inference.selection import Best, best_of_columns

Array = np.ndarray
_ROUNDING = 1e-5  # A smaller score varies with the size of the query, and must not decide what is proposed.


def most_linked(past: Past, count: int) -> Array:
    """At most so many destinations, ascending. Each has a link."""
    degrees = np.diff(past.reverse_links.indptr)
    return np.sort(np.lexsort((past.keys("dst"), -degrees))[: min(count, np.count_nonzero(degrees))]).astype(np.int32)


class ColumnScores(OwnScores):
    """`apply` takes the sources' profiles of the `columns`, and gives their scores for those."""

    def __init__(
        self, query: Query, past: Past, columns: Array, memory: float, apply: Callable[[sparse.csr_array], Array]
    ) -> None:
        super().__init__(query, past)
        self._columns, self._memory, self._apply = columns, memory, apply

    @cached_property
    def _values(self) -> Array:
        profiles = self.past.histories(self.query).profiles(self._memory)[:, self._columns]
        values = np.ascontiguousarray(self._apply(profiles))
        values[np.abs(values) < _ROUNDING] = 0
        return values

    def own_at(self, rows: Array, dst: Array) -> Array:
        places, scores = self._columns.searchsorted(dst), np.zeros(len(rows), np.float32)
        is_modelled = np.r_[self._columns, -1][places] == dst
        scores[is_modelled] = self._values[rows[is_modelled], places[is_modelled]]
        return scores

    def row_maxima(self) -> Array:
        return self._values.max(axis=1, initial=0)

    def _dense(self) -> Array:
        scores = np.zeros((len(self.query), self.past.shape[1]), np.float32)
        scores[:, self._columns] = self._values
        scores += self.background[0]
        return scores

    def best(self, k: int) -> Best:
        return best_of_columns(self._values, self._columns, *self.background, self.query.listable, k)
