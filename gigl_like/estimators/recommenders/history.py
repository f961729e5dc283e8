"""`history`: a source's own destinations, the latest first, and those that are popular now."""

from typing import ClassVar

import numpy as np
from scipy import sparse

from gigl_like.config.graph_types import link_task
from gigl_like.estimators.recommenders.past import Past
from gigl_like.estimators.recommenders.recommender import Recommender, SparseScores
from gigl_like.inference.scores import Query

# As shares of the span of training, where 0 is none.
_HALF_LIVES = (0, 1 / 2, 1 / 4, 1 / 8, 1 / 16, 1 / 64, 1 / 256, 1 / 1024)


class History(Recommender):
    choices: ClassVar = {
        "half_life": (2, _HALF_LIVES),
        "popularity_half_life": (4, _HALF_LIVES),
        "popularity_weight": (1, (0.1, 1, 10, 100)),
    }

    def tunable(self) -> list[str]:
        if not any(self.pasts.relations(link_type).is_timed for link_type in self.run.graph.links):
            return []
        return list(self.choices) if link_task(self.run.config.pb).repeats == "allow" else ["popularity_half_life"]

    def scores(self, past: Past, query: Query) -> SparseScores:
        def decayed_counts() -> sparse.csr_array:
            own, half_life = past.histories(query), self.settings["half_life"] * past.span
            return own.matrix(
                np.exp2(-own.age / half_life) if half_life and own.age is not None else np.ones(len(own.dst))
            )

        return SparseScores(
            query,
            past,
            decayed_counts,
            half_life=self.settings["popularity_half_life"],
            popularity_weight=self.settings["popularity_weight"],
        )
